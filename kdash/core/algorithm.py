"""What an algorithm is, and the table of all that are declared."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from kdash.core.keys import content_key, fingerprint
from kdash.core.options import Option
from kdash.core.records import INLINE, Fit, Tasks
from kdash.core.space import Space

Output = Literal["partitions", "tree", "likelihood"]
Settings = Mapping[str, Any]
# In the order in which they are shown.
ALGORITHM_FAMILIES = (
    "Centres",
    "Trees",
    "Mixtures",
    "Density and graphs",
    "Ensembles",
    "Guided by the user",
)
OWN_FAMILY = "Your own"


@dataclass(frozen=True, eq=False)
class Algorithm:
    """A way to partition a space at every k from 1 to k_max."""

    name: str
    label: str
    function: Callable[..., Fit]  # (space, k_max, seed, **settings)
    summary: str
    family: str = OWN_FAMILY  # its heading in lists, usually one of ALGORITHM_FAMILIES
    cite: str = ""
    doi: str = ""  # of the first work cited that has one
    misleads: str = ""
    checked: str = ""  # the other implementation it was checked against, if any
    gives: Output = "partitions"
    uses_distances: bool = False  # honours the metric, instead of working on coordinates
    quadratic: bool = False  # in rows, so that a large table is sampled
    refits: bool = True  # False if tied to these very rows: no references, no resamples
    rerun_rows: float = math.inf  # on more rows, it is too slow to be rerun unasked
    takes_tasks: bool = False  # runs its steps as tasks, and takes the keyword `tasks`
    options: tuple[Option, ...] = ()
    settings: Settings = field(default_factory=dict)
    on_uniform: Settings | None = None  # further settings, for the gap's references
    identity: str = ""  # of one that is not registered; tells apart those that share a name
    # For settings that refer to the user's rows or units: (settings, Dataset) -> new settings.
    # One named "marks" holds integers, a row for each of the Dataset's, and follows the sample.
    # So does one named "guide", but it has no say in how the other rows are labelled.
    # One named "min_size" is a share of the rows, and is raised in a sample.
    bind: Callable[..., dict[str, Any]] | None = None

    @cached_property
    def key(self) -> str:
        """Each sweep has a copy of its own, and so reads the code and its globals afresh."""
        return content_key(self.name, self.identity or fingerprint(self.function), self.settings)

    def fit(self, space: Space, k_max: int, seed: int, tasks: Tasks = INLINE) -> Fit:
        given = {"tasks": tasks} if self.takes_tasks else {}
        return self.function(space, min(k_max, space.distinct), seed, **self.settings, **given)


ALGORITHMS: dict[str, Algorithm] = {}
