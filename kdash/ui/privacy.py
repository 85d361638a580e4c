"""Where the work on an upload is kept, and how its memory is given back."""

import ctypes
import gc
import sys
import threading
from collections.abc import Iterable
from typing import Any

import pyarrow

from kdash.engine.cache import MISSING, SHARED, MemoryCache

_CACHE_BYTES = 128 * 2**20


class PrivateCache(MemoryCache):
    """One visitor's results. It reads the shared cache too, but never adds to it."""

    def __init__(self) -> None:
        super().__init__(_CACHE_BYTES)

    def get(self, key: str) -> Any:
        value = super().get(key)
        return SHARED.get(key) if value is MISSING else value


def reclaim_after(threads: Iterable[threading.Thread]) -> None:
    """Free a visitor's data once these threads, which still refer to it, have ended."""

    def reclaim() -> None:
        for thread in threads:
            thread.join()
        gc.collect()  # views and their state form cycles, and an idle server never collects
        _shrink_heaps()

    threading.Thread(target=reclaim, daemon=True, name="kdash reclaim").start()


def _shrink_heaps() -> None:
    """Allocators keep freed memory for reuse unless asked to return it to the system."""
    pyarrow.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)  # glibc only
