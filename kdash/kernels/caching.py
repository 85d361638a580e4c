"""How compiled kernels are kept: beside the source or else in the user's cache folder."""

from collections.abc import Callable
from functools import cache
from inspect import getfile
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

from kdash.core.keys import content_key


class KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # A kernel holds the code of those it calls, but numba watches only the kernel's own file.
        stamp = _digest(Path(getfile(function)).parent)
        self._cache_file = _Files(self.cache_path, self._impl.filename_base, stamp)
        self._cache_file._version += stamp  # read first, so an old index is never unpickled

    def is_empty(self) -> bool:
        return not self._cache_file._load_index()

    def load_overload(self, signature: object, context: object) -> Any:
        """numba would first import all that it can compile, which finished code does not need."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class _Files(IndexDataCacheFile):
    """Each entry says what it holds.

    numba reuses the files' names, and writes the index first. So a second process could be handed
    the code of an earlier version, or for other types.
    """

    def save(self, key: object, code: object) -> None:
        super().save(key, (self._source_stamp, key, code))

    def load(self, key: object) -> object:
        entry = super().load(key)
        return entry[2] if entry and entry[:2] == (self._source_stamp, key) else None


@cache
def _digest(folder: Path) -> str:
    return content_key([path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.py"))])
