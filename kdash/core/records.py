"""What algorithms, criteria and rules hand on, and the tasks that they run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np

from kdash.core.stopping import stop_if_unwanted

NOISE = -1
FEWEST_AVERAGED = 5  # a mean or a median of fewer rows would give those rows away


@dataclass(frozen=True, eq=False)
class Fit:
    """One algorithm's partitions of one space.

    `labels[k]` holds 0..k-1 per row, or NOISE. A k the algorithm could not give is absent, and
    `holes` says why. `tree` is a SciPy linkage matrix; `models[k]` is the model behind labels[k].
    """

    labels: dict[int, np.ndarray]
    tree: np.ndarray | None = None
    models: dict[int, Any] = field(default_factory=dict)
    holes: dict[int, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    own_k: int = 0  # one that the algorithm settles on by itself, to which an open range widens

    @property
    def ks(self) -> np.ndarray:
        return np.array(sorted(self.labels), dtype=int)


@dataclass(frozen=True, eq=False)
class Curve:
    """A criterion against k. Undefined values are NaN.

    `details` holds further series over the same k (first axis), for rules and plots.
    `note` is appended to the pick's reason, for instance to say that a sample was used.
    """

    k: np.ndarray
    value: np.ndarray
    se: np.ndarray | None = None
    details: dict[str, np.ndarray] = field(default_factory=dict)
    note: str = ""

    def where(self, keep: np.ndarray) -> Curve:
        se = None if self.se is None else self.se[keep]
        details = {name: series[keep] for name, series in self.details.items()}
        return Curve(self.k[keep], self.value[keep], se, details, self.note)

    def defined(self) -> Curve:
        return self.where(~np.isnan(self.value))

    def at(self, k: int) -> float:
        """The value at k, or NaN."""
        return float(self.value[self.k == k][0]) if k in self.k else float("nan")

    def shifted(self, step: int) -> np.ndarray:
        """The value at k + step, NaN where that k was not fitted."""
        return np.array([self.at(k + step) for k in self.k])


Status = Literal["picked", "undecided", "does not apply", "failed"]


@dataclass(frozen=True)
class Pick:
    """A k, or an abstention, always with a reason."""

    k: int | None
    reason: str
    abstention: Status = "undecided"

    @property
    def status(self) -> Status:
        return self.abstention if self.k is None else "picked"


@dataclass(frozen=True, eq=False)
class Score:
    """One criterion applied to one algorithm. `curve` is None if it could not be computed."""

    algorithm: str
    criterion: str
    curve: Curve | None
    pick: Pick


class Tasks(Protocol):
    """Runs tasks: cached, in parallel, with progress and cancellation.

    A task is a short, pure, module-level function. Its arguments must have a content key, and its
    result be made of arrays, numbers, strings, containers and kdash's dataclasses. It may run in
    another process, never starts tasks itself, and its result must not be changed. One that can
    take long calls `stop_if_unwanted` between its steps.
    """

    def map[T](
        self, label: str, task: Callable[..., T], arguments: Iterable[tuple[object, ...]]
    ) -> list[T]: ...

    def call[T](self, label: str, task: Callable[..., T], *arguments: object) -> T: ...


class _Inline:
    def map[T](
        self, label: str, task: Callable[..., T], arguments: Iterable[tuple[object, ...]]
    ) -> list[T]:
        return [self.call(label, task, *call) for call in arguments]

    def call[T](self, label: str, task: Callable[..., T], *arguments: object) -> T:
        stop_if_unwanted()
        return task(*arguments)


INLINE: Tasks = _Inline()  # for work that is itself a task
