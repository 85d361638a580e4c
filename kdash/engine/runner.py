"""Runs tasks: from a cache where possible, otherwise on threads or a Dask cluster."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np

from kdash.core.keys import content_key
from kdash.engine import threads
from kdash.engine.cache import MISSING, SHARED, DiskCache, MemoryCache
from kdash.engine.remote import Cluster
from kdash.errors import Cancelled, DataError

_Calls = dict[str, tuple[object, ...]]  # arguments by key
_PATIENCE = 0.1  # seconds between looks at Cancel while tasks run


@dataclass(frozen=True)
class Progress:
    """`done` of the `total` tasks of the step named `label` have finished."""

    label: str
    done: int
    total: int


class Runner:
    """The tasks of one run. After `cancel`, from any thread, it raises Cancelled.

    `n_jobs` counts threads; -1 or None is one per core, -2 one fewer. `executor` is a Dask
    Client, and `cache` a folder that keeps results across restarts.
    """

    def __init__(
        self,
        n_jobs: int | None = None,
        executor: object = None,
        cache: str | os.PathLike[str] | None = None,
        memory: MemoryCache = SHARED,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> None:
        n_jobs = -1 if n_jobs is None else n_jobs
        if not isinstance(n_jobs, int | np.integer) or n_jobs == 0:
            raise DataError(f"n_jobs must be a number of threads, or -1 for all, not {n_jobs!r}.")
        self.n_jobs = n_jobs if n_jobs > 0 else max(1, threads.CORES + 1 + n_jobs)
        self.memory = memory
        self.on_progress = on_progress
        self.computed = 0  # tasks that were neither in a cache nor under way in another run
        self._disk = None if cache is None else DiskCache(cache)
        self._cluster = None if executor is None else Cluster(executor)
        self._outlives_cluster = False
        self._cancelled = threading.Event()
        self._started: set[Future] = set()  # on a thread, and not yet seen to finish

    def renewed(self, on_progress: Callable[[Progress], None] | None = None) -> Runner:
        """One for another run on the same threads, caches and cluster."""
        client = self._cluster and self._cluster.client
        runner = Runner(self.n_jobs, client, memory=self.memory, on_progress=on_progress)
        runner._disk, runner._outlives_cluster = self._disk, self._outlives_cluster
        return runner

    def successor(self) -> Runner:
        """The same for a finished result, which goes on without the cluster once that is closed."""
        runner = self.renewed()
        runner._outlives_cluster = True
        return runner

    @property
    def cluster(self) -> Cluster | None:
        """The one that takes its tasks now, if any does."""
        cluster = self._cluster
        if cluster is None or (self._outlives_cluster and not cluster.is_open):
            return None
        cluster.require_open()
        return cluster

    def __reduce__(self) -> tuple[object, ...]:
        """A pickled result takes along neither connections nor a folder of this machine."""
        return Runner, (self.n_jobs,)

    def cancel(self) -> None:
        self._cancelled.set()

    def confine(self, memory: MemoryCache) -> None:
        """From now on, tasks stay in this process and their results in `memory` alone."""
        self.memory, self._disk, self._cluster = memory, None, None

    def wait(self) -> None:
        """Block until the threads of its tasks are done, which can be a while after `cancel`."""
        wait(list(self._started))

    def call[T](self, label: str, task: Callable[..., T], *arguments: object) -> T:
        return self.map(label, task, [arguments])[0]

    def map[T](
        self, label: str, task: Callable[..., T], arguments: Iterable[tuple[object, ...]]
    ) -> list[T]:
        self._stop_if_cancelled()
        code = content_key(task)  # read once: a user's function may refer to large globals
        keyed = [(content_key(code, call), call) for call in arguments]
        results = {key: self._recall(key) for key, _ in keyed}
        missing = {key: call for key, call in keyed if results[key] is MISSING}
        if missing:
            done = len(results) - len(missing)
            self.report(Progress(label, done, len(results)))
            cluster = self.cluster
            if cluster is not None and cluster.suits(list(missing.values())):
                outcomes = self._on_cluster(cluster, task, missing)
            else:
                outcomes = self._on_threads(task, missing)
            with closing(outcomes):
                for count, (key, value) in enumerate(outcomes, done + 1):
                    results[key] = value
                    self._keep(key, value)
                    self.report(Progress(label, count, len(results)))
        return [results[key] for key, _ in keyed]

    def _on_threads[T](self, task: Callable[..., T], calls: _Calls) -> Generator[tuple[str, T]]:
        """Every run may have one thread, and more only while cores are idle: none is starved."""
        waiting, limit = deque(calls), max(self.n_jobs, threads.CORES)
        keys: dict[Future, str] = {}
        own: set[Future] = set()
        waiter = object()
        try:
            while waiting or keys:
                while waiting and (
                    not own or (len(own) < self.n_jobs and threads.running() < limit)
                ):
                    self._stop_if_cancelled()
                    key = waiting.popleft()
                    job = partial(_compute, self.memory, key, task, calls[key])
                    future, started = threads.start_or_join(key, job, waiter)
                    keys[future] = key
                    if started:
                        own.add(future)
                        self._started.add(future)
                for future in self._finished(keys):
                    self._started.discard(future)
                    if future not in own and isinstance(future.exception(), Cancelled):
                        waiting.append(keys.pop(future))  # joined as it was giving up
                        continue
                    value, computed = future.result()
                    self.computed += computed and future in own
                    own.discard(future)
                    yield keys.pop(future), value
        finally:
            threads.leave(waiter)

    def _on_cluster[T](
        self, cluster: Cluster, task: Callable[..., T], calls: _Calls
    ) -> Generator[tuple[str, T]]:
        keys: dict[Future, str] = {}
        try:
            cluster.watch()
            for key, call in calls.items():
                self._stop_if_cancelled()
                keys[cluster.submit(task, call)] = key
            while keys:
                finished = self._finished(keys)
                if not cluster.watch():
                    self.report(Progress("Waiting for Dask workers", 0, 1))
                for future in finished:
                    self.computed += 1
                    yield keys.pop(future), cluster.result(future)
        finally:
            cluster.cancel(keys)

    def _finished(self, futures: Iterable[Future]) -> list[Future]:
        wait(futures, _PATIENCE, FIRST_COMPLETED)
        self._stop_if_cancelled()
        return [future for future in futures if future.done()]

    def _recall(self, key: str) -> Any:
        value = self.memory.get(key)
        if value is MISSING and (disk := self._disk) is not None:
            value = disk.get(key)
        if value is not MISSING:
            self._keep(key, value)
        return value

    def _keep(self, key: str, value: object) -> None:
        self.memory.put(key, value)
        if (disk := self._disk) is not None:
            disk.put(key, value)

    def report(self, progress: Progress) -> None:
        if self.on_progress is not None:
            self.on_progress(progress)

    def _stop_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled


def _compute[T](
    memory: MemoryCache, key: str, task: Callable[..., T], call: tuple[object, ...]
) -> tuple[T, bool]:
    """The result, and whether it had to be computed: another run may have got there first."""
    if (value := memory.get(key)) is not MISSING:
        return cast(T, value), False
    value = threads.on_one_core(task, *call)
    memory.put(key, value)
    return value, True
