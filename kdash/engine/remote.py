"""Tasks on a Dask cluster."""

import asyncio
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import kdash
from kdash.core.keys import content_key
from kdash.engine.cache import size_of
from kdash.engine.threads import on_one_core
from kdash.errors import DataError

_SMALL_BYTES, _HUGE_BYTES = 4096, 64 * 2**20
_QUIET = {"distributed.admin.large-graph-warning-threshold": 2 * _HUGE_BYTES}
_REPORT_SECONDS = 0.1
_LOOK_SECONDS = 1.0  # between questions to the scheduler about its workers
# How long a cluster may be without workers: enough for one to restart, or for a queue to grant one.
_EMPTY_SECONDS, _STARTING_SECONDS = 10.0, 600.0
_CLOSED = "The Dask cluster closed, or its client did, so the run was stopped."


class Cluster:
    """Submits the tasks of one run through a Client, sending each large argument once.

    A lost cluster ends the run with a DataError: a verdict on what is left could differ unnoticed.
    """

    def __init__(self, client: Any) -> None:
        distributed = sys.modules.get("distributed")  # whoever has a Client has imported it
        if distributed is None or not isinstance(client, distributed.Client):
            raise DataError(f"executor must be a dask.distributed.Client, not {client!r}.")
        self.client = client
        self._killed_worker = distributed.KilledWorker
        self._sent: dict[str, object] = {}
        self._pending: dict[Future, Any] = {}  # Dask's future behind each of ours
        self._workers: set[str] = set()
        self._looked = 0.0
        self._empty_since: float | None = None

    def suits(self, calls: list[tuple[object, ...]]) -> bool:
        """A lone task gains nothing from a cluster, nor does a pass over a huge table."""
        return len(calls) > 1 and size_of(calls[0]) < _HUGE_BYTES

    @property
    def is_open(self) -> bool:
        return bool(self.client.status == "running")

    def require_open(self) -> None:
        if not self.is_open:
            raise DataError(_CLOSED)

    def submit(self, task: Callable[..., object], arguments: tuple[object, ...]) -> Future:
        with self._connected():
            sent = map(self._once, arguments)
            remote = self.client.submit(partial(on_one_core, task), *sent, pure=False)
            return self._followed(remote)

    def compute(self, final: Any, steps: list[Any], report: Callable[[int], None]) -> Any:
        """The value of a Delayed. Its `steps` are only counted: theirs stay on the workers."""
        self.watch()
        with self._connected():
            remote, *waiting = self.client.compute([final, *steps], optimize_graph=False)
            future = self._followed(remote)
        try:
            while not wait([future], _REPORT_SECONDS).done:
                waiting = [step for step in waiting if not step.done()]
                report(len(steps) - len(waiting))
                self.watch()
            return self.result(future)
        finally:
            with suppress(DataError), self._connected():
                self.client.cancel([self._pending.pop(future, remote), *waiting])

    def _followed(self, remote: Any) -> Future:
        """Dask's own executor logs a traceback for each task that a closing client drops."""
        future = asyncio.run_coroutine_threadsafe(_value(remote), self.client.loop.asyncio_loop)
        self._pending[future] = remote
        return future

    def watch(self) -> bool:
        """Whether there are workers. Call it while waiting, since Dask itself waits for ever.

        Having none is no fault at first: an adaptive cluster starts them only once it has tasks.
        """
        self.require_open()
        now = time.monotonic()
        if self._workers and now - self._looked < _LOOK_SECONDS:
            return True
        with self._connected():
            workers = set(self.client.nthreads())
            self._check_versions(workers - self._workers)
        self._workers, self._looked = workers, now
        if workers:
            self._empty_since = None
            return True
        if self._empty_since is None:
            self._empty_since = now
        patience = _STARTING_SECONDS if _expects_workers(self.client.cluster) else _EMPTY_SECONDS
        if now - self._empty_since >= patience:
            raise DataError(
                f"The Dask cluster has had no workers for {patience:g} seconds, so the run was "
                "stopped. Start some, or run without the cluster."
            )
        return False

    def result(self, future: Future) -> Any:
        del self._pending[future]
        try:
            return future.result()
        except CancelledError as error:
            raise DataError(_CLOSED) from error
        except self._killed_worker as error:
            raise DataError("The Dask cluster kept losing workers, so the run stopped.") from error
        except Exception:
            self.require_open()  # otherwise the error is the task's own
            raise

    def cancel(self, futures: Iterable[Future]) -> None:
        if dropped := [self._pending.pop(future) for future in futures]:
            with suppress(DataError), self._connected():  # a lost cluster has dropped them already
                self.client.cancel(dropped)

    @contextmanager
    def _connected(self) -> Iterator[None]:
        """The client can close at any moment, and its calls then fail in many ways."""
        self.require_open()
        try:
            yield
        except (OSError, CancelledError) as error:
            raise DataError(_CLOSED) from error
        except Exception:
            self.require_open()
            raise

    def _check_versions(self, workers: set[str]) -> None:
        if not workers:
            return
        answers = self.client.run(_version, workers=list(workers), on_error="return")
        for address, answer in answers.items():
            # An OSError is a worker that has just died, which the scheduler works around.
            if answer != kdash.__version__ and not isinstance(answer, OSError):
                raise DataError(
                    f"Every Dask worker needs kdash {kdash.__version__}; {address} has: {answer}"
                )

    def _once(self, argument: object) -> object:
        if size_of(argument) <= _SMALL_BYTES:
            return argument
        key = content_key(argument)
        if key not in self._sent:
            # As a task, the scheduler keeps it. Scattered data would die with its worker.
            import dask  # slow to load

            with dask.config.set(_QUIET):
                self._sent[key] = self.client.submit(partial(_given, argument), pure=False)
        return self._sent[key]


def _expects_workers(manager: Any) -> bool:
    """Whether a cluster's manager adapts to the load, or has asked for workers that may yet come.

    A client that was given only an address has no manager to ask.
    """
    adaptive = getattr(manager, "_adaptive", None)  # Dask has no public way to tell
    if adaptive is not None and adaptive.periodic_callback is not None and adaptive.maximum:
        return True
    launched = getattr(manager, "workers", None)
    if not isinstance(launched, dict):
        return bool(getattr(manager, "plan", None))
    ended = ("closing", "closed", "failed")
    return any(worker.status.name not in ended for worker in list(launched.values()))


async def _value(remote: Any) -> object:
    return await remote


def _given(value: object) -> object:
    return value


def _version() -> str:
    return kdash.__version__
