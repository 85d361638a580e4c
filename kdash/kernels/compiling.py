"""How every kernel is compiled and cached."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from inspect import getfile
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import event

from kdash.core.keys import content_key


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile on first use, to run without the GIL. Options are those of `numba.njit`.

    numba caches beside the source or, where that is read-only, in the user's cache folder.
    """
    if function is None:
        return partial(kernel, **options)
    compiled = njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        compiled.enable_caching()
        # A kernel holds the code of those it calls, but numba watches only the kernel's own file.
        index = compiled._cache._cache_file
        index._source_stamp = index._source_stamp, _digest(Path(getfile(function)).parent)
    return compiled


@cache
def _digest(folder: Path) -> str:
    return content_key([path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.py"))])


class _Announcer(event.Listener):
    """Explains the pause, once per process. Loading from the cache raises no event."""

    announced = False

    def on_start(self, compiling: Any) -> None:
        if not self.announced and compiling.data["dispatcher"].__module__.startswith("kdash."):
            self.announced = True
            logging.getLogger("kdash").warning(
                "kdash is compiling for this machine. It can take half a minute, once."
            )

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
