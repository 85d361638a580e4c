"""One pass over the pieces of a table, on Dask's local scheduler or on a cluster."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched
from typing import Any

from kdash.engine.runner import Progress, Runner
from kdash.engine.threads import on_one_core

_MOST_THREADS = 6  # each holds a batch in several forms, so this bounds the memory
_MERGED = 16


def over_pieces[T](
    runner: Runner,
    label: str,
    task: Callable[..., T],
    calls: Iterable[tuple[object, ...]],
    merge: Callable[[list[T]], T],
) -> T:
    """The results of the calls, merged in their order. An argument may be a Dask Delayed.

    Unlike a Runner's tasks these are never cached: they read and write files.
    """
    import dask
    from dask.threaded import get

    # In a partial, Dask does not take the records among the arguments apart.
    step = dask.delayed(partial(on_one_core, task), name="kdash-piece", pure=False)
    level = steps = [step(*call) for call in calls]
    while len(level) > 1:
        groups = batched(level, _MERGED, strict=False)
        level = [dask.delayed(merge, pure=False)(list(group)) for group in groups]

    def report(done: int) -> None:
        runner.report(Progress(label, done, len(steps)))

    report(0)
    if (cluster := runner.cluster) is not None:
        return cluster.compute(level[0], steps, report)

    waiting = {each.key for each in steps}

    def finished(key: object, *_: Any) -> None:
        if key in waiting:
            waiting.remove(key)
            report(len(steps) - len(waiting))

    threads = ThreadPoolExecutor(min(runner.n_jobs, _MOST_THREADS), "kdash")
    try:
        callbacks = [(None, None, None, finished, None)]
        return get(level[0].dask, level[0].key, pool=threads, callbacks=callbacks)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
