"""Methods are declared once, here; controls, help texts, the manual and tests read the tables."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from kdash.core.algorithm import (
    ALGORITHM_FAMILIES,
    ALGORITHMS,
    OWN_FAMILY,
    Algorithm,
    Output,
    Settings,
)
from kdash.core.options import OPTIONS, Option
from kdash.core.records import Curve, Fit, Pick
from kdash.core.study import Spec, Sweep

# In the order in which they are shown. Criteria of one family share a vote.
FAMILIES = (
    "Variance",
    "Scatter matrices",
    "Cohesion and separation",
    "Concordance",
    "Fuzzy memberships",
    "Hierarchies and splits",
    "Mixtures",
    "Agreement and stability",
    "Starting centres",
    "Known classes",
    "The user's view",
)
Rule = Callable[[Curve, Spec], Pick]
Basis = Literal["data", "other algorithms", "truth", "user"]


@dataclass(frozen=True, eq=False)
class Criterion:
    """A curve over k and, apart from it, the rule that reads it. See `criterion` for its fields."""

    name: str
    curve: Callable[[Sweep], Curve]
    rule: Rule
    label: str
    family: str
    formula: str
    reading: str
    misleads: str
    cite: str
    doi: str = ""
    answers_one: bool = False
    best: Literal["high", "low"] | None = None
    ranks_models: bool = False
    judges_by: Basis = "data"
    versus_r: str = ""
    checked: str = ""
    needs: Output = "partitions"
    tied_to: str | None = None
    quadratic: bool = False
    refits: bool = False
    sample_rows: int | None = None
    options: tuple[Option, ...] = ()
    reading_under: Callable[[Spec], str] | None = None


CRITERIA: dict[str, Criterion] = {}


def register(method: Algorithm | Criterion) -> None:
    if isinstance(method, Algorithm):
        ALGORITHMS[method.name] = method
    else:
        CRITERIA[method.name] = method
    OPTIONS.update({option.name: option for option in method.options})


def by_family[M: Algorithm | Criterion](methods: Iterable[M]) -> dict[str, list[M]]:
    """Algorithms or criteria, by label, under their headings. Any that a user made up come last."""
    groups: dict[str, list[M]] = {}
    for method in sorted(methods, key=lambda method: method.label.lower()):
        groups.setdefault(method.family, []).append(method)
    of_criteria = any(isinstance(group[0], Criterion) for group in groups.values())
    order = [*(FAMILIES if of_criteria else ALGORITHM_FAMILIES), *groups]
    return {family: groups[family] for family in order if family in groups}


def algorithm[F: Callable[..., Fit]](
    *,
    label: str,
    summary: str,
    family: str = OWN_FAMILY,
    cite: str = "",
    doi: str = "",
    misleads: str = "",
    checked: str = "",
    gives: Output = "partitions",
    uses_distances: bool = False,
    quadratic: bool = False,
    refits: bool = True,
    rerun_rows: float = math.inf,
    takes_tasks: bool = False,
    options: tuple[Option, ...] = (),
    on_uniform: Settings | None = None,
    bind: Callable[..., dict[str, Any]] | None = None,
) -> Callable[[F], F]:
    """Declare a function of (space, k_max, seed) as the algorithm of its name.

    It returns a `Fit`. The keywords are the fields of `Algorithm`, and are explained there.
    """
    fields = dict(locals())

    # Not F, which would then be among the locals above.
    def declare[G: Callable[..., Fit]](function: G) -> G:
        register(Algorithm(name=function.__name__, function=function, **fields))
        return function

    return declare


def criterion[F: Callable[[Sweep], Curve]](
    *,
    label: str,
    family: str,
    formula: str,
    reading: str,
    misleads: str,
    cite: str,
    rule: Rule,
    doi: str = "",
    answers_one: bool = False,
    best: Literal["high", "low"] | None = None,
    ranks_models: bool = False,
    judges_by: Basis = "data",
    versus_r: str = "",
    checked: str = "",
    needs: Output = "partitions",
    tied_to: str | None = None,
    quadratic: bool = False,
    refits: bool = False,
    sample_rows: int | None = None,
    options: tuple[Option, ...] = (),
    reading_under: Callable[[Spec], str] | None = None,
) -> Callable[[F], F]:
    """Declare a function from a `Sweep` to a `Curve` as the criterion of its name.

    Parameters
    ----------
    label, formula, reading, misleads, cite : str
        For people: its name, what it measures, its rule in words, its weakness and its source.
    family : str
        Its heading, usually one of `FAMILIES`.
    rule : callable
        From the curve and the `Spec` to a `Pick`.
    doi : str, optional
        Of the first work cited that has one.
    answers_one : bool, default=False
        Whether it can say that there are no clusters.
    best : {"high", "low"}, optional
        The better end of its scale, if it can rank algorithms at one k.
    ranks_models : bool, default=False
        Whether a lower value means a better mixture, whatever the form of its covariances.
    judges_by : {"data", "other algorithms", "truth", "user"}, default="data"
        What it holds a partition against.
    versus_r, checked : str, optional
        How it differs from R's, and the other implementation that it was tested against.
    needs : {"partitions", "tree", "likelihood"}, default="partitions"
        What the algorithm must give.
    tied_to : str, optional
        The one algorithm that it is defined for.
    quadratic : bool, default=False
        Whether it compares all pairs of rows, so that a large table must be sampled.
    refits : bool, default=False
        Whether it reruns the algorithm on references or resamples. Such criteria run last.
    sample_rows : int, optional
        Its budget: on more rows it may work on a sample, which its curve's note must then say.
    options : tuple of Option, optional
        The keywords of `analyze` that it reads, as `spec[name]`.
    reading_under : callable, optional
        From the `Spec` to its rule in words, if options change the rule.

    Returns
    -------
    callable
        A decorator, which leaves the function as it is.

    Examples
    --------
    >>> import kdash
    >>> from kdash.core.records import Curve
    >>> from kdash.criteria.rules import lowest
    >>> from kdash.evidence.scatter import scatter
    >>> @criterion(
    ...     label="Marriott", family="Variance", formula="k² W_k", reading="The minimum.",
    ...     misleads="Assumes two columns.", cite="After Marriott (1971)", rule=lowest,
    ... )
    ... def marriott(sweep):
    ...     w = scatter(sweep)
    ...     return Curve(w.k, w.k**2 * w.within)
    >>> kdash.analyze(kdash.example("faithful"), criteria="marriott").k
    2
    >>> del CRITERIA["marriott"]
    """
    fields = dict(locals())

    # Not F, which would then be among the locals above.
    def declare[G: Callable[[Sweep], Curve]](function: G) -> G:
        register(Criterion(name=function.__name__, curve=function, **fields))
        return function

    return declare
