"""How a long task finds out that no run waits for it any more."""

from collections.abc import Callable
from contextvars import ContextVar

from kdash.errors import Cancelled

# Set on a task's own thread. Elsewhere, as on a Dask worker, work is always wanted.
WANTED: ContextVar[Callable[[], bool]] = ContextVar("wanted", default=lambda: True)


def stop_if_unwanted() -> None:
    """Call between the steps of a task. It changes no result: it raises, or does nothing."""
    if not WANTED.get()():
        raise Cancelled
