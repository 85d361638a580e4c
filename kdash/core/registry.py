"""Methods are declared once, here; controls, help texts, the manual and tests read the tables."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from kdash.core.fingerprint import fingerprint
from kdash.core.keys import content_key
from kdash.core.records import Curve, Fit, Pick
from kdash.core.space import Space
from kdash.errors import DataError, unknown_name

if TYPE_CHECKING:
    from kdash.core.spec import Spec
    from kdash.core.study import Sweep

Family = Literal[
    "Variance",
    "Cohesion and separation",
    "Hierarchies and splits",
    "Mixtures",
    "Agreement and stability",
    "Starting centres",
    "Known classes",
    "The user's view",
]
Output = Literal["partitions", "tree", "likelihood"]
Rule = Callable[[Curve, "Spec"], Pick]


@dataclass(frozen=True)
class Option:
    """A keyword of `analyze` that belongs to a method.

    One with `choices` or `bounds` also gets a control; any other is for the library alone.
    """

    name: str
    default: Any
    label: str
    help: str
    choices: tuple[Any, ...] = ()
    bounds: tuple[float, float] | None = None
    of_table: bool = False  # names the rows or columns of one table, or is in its units

    def checked(self, value: Any) -> Any:
        if self.choices and value not in self.choices:
            raise unknown_name(self.name, value, map(str, self.choices))
        if self.bounds is None or (value is None and self.default is None):
            return value
        low, high = self.bounds
        if not (isinstance(value, Real) and low <= float(value) <= high):
            span = f"of at least {low:g}" if math.isinf(high) else f"from {low:g} to {high:g}"
            raise DataError(f"{self.name} must be a number {span}, not {value!r}.")
        return value


@dataclass(frozen=True, eq=False)
class Algorithm:
    """A way to partition a space at every k from 1 to k_max."""

    name: str
    label: str
    function: Callable[..., Fit]  # (space, k_max, seed, **settings)
    summary: str
    cite: str = ""
    misleads: str = ""
    checked: str = ""  # the other implementation it was checked against, if any
    gives: Output = "partitions"
    uses_distances: bool = False  # honours the metric, instead of working on coordinates
    quadratic: bool = False  # in rows, so that a large table is sampled
    refits: bool = True  # False if tied to these very rows: no references, no resamples
    options: tuple[Option, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    identity: str = ""  # of one that is not registered; tells apart those that share a name
    # For settings that refer to the user's rows or units: (settings, Dataset) -> new settings.
    # One named "marks" holds integers, a row for each of the Dataset's, and follows the sample.
    bind: Callable[..., dict[str, Any]] | None = None

    @cached_property
    def key(self) -> str:
        """Each sweep has a copy of its own, and so reads the code and its globals afresh."""
        return content_key(self.name, self.identity or fingerprint(self.function), self.settings)

    def fit(self, space: Space, k_max: int, seed: int) -> Fit:
        return self.function(space, min(k_max, space.distinct), seed, **self.settings)


@dataclass(frozen=True, eq=False)
class Criterion:
    """A curve over k and, apart from it, the rule that reads it."""

    name: str
    curve: Callable[["Sweep"], Curve]
    rule: Rule
    label: str
    family: Family
    formula: str
    reading: str  # the rule in words: how to read the curve
    misleads: str
    cite: str
    answers_one: bool = False
    best: Literal["high", "low"] | None = None  # set if algorithms can be ranked by it at one k
    versus_r: str = ""
    checked: str = ""  # the other implementation it was checked against, if any
    needs: Output = "partitions"
    tied_to: str | None = None  # the one algorithm it is defined for
    quadratic: bool = False  # in rows, so that a large table is sampled
    refits: bool = False  # reruns the algorithm on references or resamples: slow, so it runs last
    options: tuple[Option, ...] = ()


ALGORITHMS: dict[str, Algorithm] = {}
CRITERIA: dict[str, Criterion] = {}
OPTIONS: dict[str, Option] = {}

_Function = TypeVar("_Function", bound=Callable[..., Any])


def register(method: Algorithm | Criterion) -> None:
    table: dict[str, Any] = ALGORITHMS if isinstance(method, Algorithm) else CRITERIA
    table[method.name] = method
    OPTIONS.update({option.name: option for option in method.options})


def algorithm(**declaration: Any) -> Callable[[_Function], _Function]:
    """Declare the decorated function as the Algorithm of its name."""

    def declare(function: _Function) -> _Function:
        register(Algorithm(name=function.__name__, function=function, **declaration))
        return function

    return declare


def criterion(**declaration: Any) -> Callable[[_Function], _Function]:
    """Declare the decorated function as the curve of the Criterion of its name."""

    def declare(function: _Function) -> _Function:
        register(Criterion(name=function.__name__, curve=function, **declaration))
        return function

    return declare
