"""A second process, which compiles the later kernels of an analysis while k-means compiles here.

numba compiles one function at a time in a process. The other one leaves its work in the cache, and
nothing waits for it: a kernel that is not there when it is needed is compiled as usual.
"""

import atexit
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import numpy as np
from numba.core import event

from kdash.kernels.descent import search


def first_use() -> bool:
    """Whether the compiling is still to come. Every analysis begins with k-means."""
    return not search.signatures and (not search.stats.cache_path or search._cache.is_empty())


def compile_later_kernels() -> None:
    """In the order in which an analysis needs them, and with the types that it gives them."""
    from kdash.kernels import em, linkages, nearest, sums, valleys
    from kdash.kernels.tiles import LANES, tiled

    X, cells = np.eye(4), np.zeros(1, np.intp)
    valleys.deepest_valley(X[0], X[1], 1, 1, (1,))
    em.iterate(X, X[:1], em.FULL, np.ones(1), np.ones((1, 4)), np.ones((1, 4, 4)), 0.0, 0, 0.0)
    nearest.nearest_others(X, 1)
    sums.pairs_together(*np.zeros((2, 1, 1), np.int32))
    sums.add_distance_sums(tiled(X, float), X, cells, cells[None], np.zeros((1, 1, LANES)))
    linkages.ward_tree(X)


class _Starter(event.Listener):
    def on_start(self, compiling: Any) -> None:
        first = compiling.data["dispatcher"] is search and first_use()
        # Where Python is built into an application, `sys.executable` would start that.
        python = Path(sys.executable or "").name.lower().startswith("python")
        if first and python and search.stats.cache_path and (os.process_cpu_count() or 1) > 1:
            quiet = subprocess.DEVNULL
            helper = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                **dict.fromkeys(("stdin", "stdout", "stderr"), quiet),
            )
            threading.Thread(target=helper.wait, daemon=True).start()
            atexit.register(helper.kill)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Starter())

if __name__ == "__main__":
    compile_later_kernels()
