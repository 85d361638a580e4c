"""A second process, which compiles the later kernels of an analysis while the first compile here.

numba compiles one function at a time in a process. The other one leaves its work in the cache, and
nothing waits for it: a kernel that is not there when it is needed is compiled as usual.
"""

import atexit
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numba.core import event

from kdash.kernels.descent import search


def first_use() -> bool:
    """Whether the compiling is still to come. Every analysis needs k-means."""
    return not search.signatures and (not search.stats.cache_path or search._cache.is_empty())


def compile_later_kernels() -> None:
    """About half of the work, in the order and with the types of a default analysis."""
    from kdash.kernels import em, linkages, sums
    from kdash.kernels.tiles import LANES, tiled

    X, cells = np.eye(4), np.zeros(1, np.intp)
    em.iterate(X, X[:1], em.FULL, np.ones(1), np.ones((1, 4)), np.ones((1, 4, 4)), 0.0, 0, 0.0)
    sums.pairs_together(*np.zeros((2, 1, 1), np.int32))
    linkages.ward_tree(X)
    sums.add_distance_sums(tiled(X, float), X, cells, cells[None], np.zeros((1, 1, LANES)))


def _start_helper() -> None:
    helper = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    threading.Thread(target=helper.wait, daemon=True).start()
    atexit.register(helper.kill)


class _Starter(event.Listener):
    """Decides when the first of kdash's kernels is compiled."""

    decided = False

    def on_start(self, compiling: Any) -> None:
        if self.decided or not compiling.data["dispatcher"].__module__.startswith("kdash.kernels"):
            return
        self.decided = True
        # Where Python is built into an application, `sys.executable` would start that.
        python = Path(sys.executable or "").name.lower().startswith("python")
        if first_use() and python and search.stats.cache_path and (os.process_cpu_count() or 1) > 1:
            with suppress(OSError):  # no process to be had, so this one does it all
                _start_helper()

    def on_end(self, compiling: Any) -> None:
        pass


if __name__ == "__main__":  # the helper, which must start no other
    compile_later_kernels()
else:
    event.register("numba:compile", _Starter())
