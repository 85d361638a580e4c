"""The threads of this process, which all runs share."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from kdash.core.stopping import WANTED

CORES = cpu_count()  # within the limits of the container and the affinity mask


@dataclass(frozen=True, eq=False)
class _Work:
    future: Future = field(default_factory=Future)
    waiters: set[object] = field(default_factory=set)


_lock = threading.Lock()
_running: dict[str, _Work] = {}


def running() -> int:
    """How many tasks have a thread now, over all runs."""
    return len(_running)


def start_or_join(key: str, job: Callable[[], object], waiter: object) -> tuple[Future, bool]:
    """The future of the job under this key, and whether this call started it.

    The job is wanted until all its waiters `leave`, so one visitor's Cancel never fails another's
    run. Its thread is a daemon, so Ctrl-C does not wait for it.
    """
    with _lock:
        work = _running.get(key) or _Work()
        work.waiters.add(waiter)
        if started := key not in _running:
            work.future.set_running_or_notify_cancel()
            threading.Thread(target=_run, args=(key, job, work), daemon=True, name="kdash").start()
            _running[key] = work
    return work.future, started


def leave(waiter: object) -> None:
    with _lock:
        for work in _running.values():
            work.waiters.discard(waiter)


def _run(key: str, job: Callable[[], Any], work: _Work) -> None:
    WANTED.set(lambda: bool(work.waiters))
    settle: Callable[[Any], None]
    try:
        settle, outcome = work.future.set_result, job()
    except BaseException as error:
        settle, outcome = work.future.set_exception, error
    with _lock:
        del _running[key]
    settle(outcome)


@lru_cache(maxsize=1)
def _libraries(modules_loaded: int) -> ThreadpoolController:
    """Finding them takes milliseconds, so it is repeated only after an import."""
    return ThreadpoolController()


class _SerialBlas:
    """OpenBLAS has one thread count per process, so the last task to finish restores it."""

    def __init__(self) -> None:
        self.lock, self.users, self.limit = threading.Lock(), 0, ExitStack()
        # threadpoolctl ignores a restore from any thread but the one that set the limit.
        self.keeper = ThreadPoolExecutor(1, "kdash limits")

    @contextmanager
    def held(self, libraries: ThreadpoolController) -> Iterator[None]:
        def lower() -> None:
            self.limit.enter_context(libraries.limit(limits=1))

        with self.lock:
            if not self.users:
                self.keeper.submit(lower).result()
            self.users += 1
        try:
            yield
        finally:
            with self.lock:
                self.users -= 1
                if not self.users:
                    self.keeper.submit(self.limit.close).result()


_blas = _SerialBlas()


def on_one_core[T](task: Callable[..., T], *arguments: object) -> T:
    """Run a task with BLAS and OpenMP on one thread.

    The tasks fill the cores already, and sums then round alike however many cores there are.
    """
    libraries = _libraries(len(sys.modules))
    with _blas.held(libraries), libraries.limit(limits=1):  # OpenMP and MKL count per thread
        return task(*arguments)


def _forget_threads() -> None:
    """A forked child inherits the records of threads, but not the threads."""
    global _lock, _blas
    _lock, _blas = threading.Lock(), _SerialBlas()
    _running.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)
