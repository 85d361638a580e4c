"""What to compute."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

from kdash.core.registry import ALGORITHMS, OPTIONS, Algorithm
from kdash.errors import DataError

MAX_K = 200
MAX_REPLICATES = 10_000


@dataclass(frozen=True, eq=False)
class Spec:
    """The checked options of one analysis. None leaves the choice to kdash."""

    k_min: int = 1
    k_max: int | None = None
    algorithms: tuple[Algorithm, ...] | None = None
    criteria: tuple[str, ...] | None = None
    references: int = 20
    resamples: int = 50
    seed: int = 0
    max_rows: int = 10_000
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_whole("k_min", self.k_min, 1, MAX_K)
        if self.k_max is not None:
            check_whole("k_max", self.k_max, max(2, self.k_min), MAX_K)
        check_whole("references", self.references, 2, MAX_REPLICATES)
        check_whole("resamples", self.resamples, 2, MAX_REPLICATES)
        check_whole("seed", self.seed, 0, 2**63 - 1)
        check_whole("max_rows", self.max_rows, 100, 100_000)

    def __getitem__(self, option: str) -> Any:
        """The value of a method's option."""
        return self.options.get(option, OPTIONS[option].default)

    @property
    def searches(self) -> bool:
        """Whether the answer is kdash's own, and not that of methods which the user named."""
        return self.algorithms is None and self.criteria is None

    def configured(self, algorithm: Algorithm | str) -> Algorithm:
        """The algorithm with its options set as this spec has them."""
        if isinstance(algorithm, str):
            algorithm = ALGORITHMS[algorithm]
        chosen = {option.name: self[option.name] for option in algorithm.options}
        return replace(algorithm, settings={**chosen, **algorithm.settings})


def check_whole(name: str, value: object, low: int, high: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise DataError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")
