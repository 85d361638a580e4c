"""How every kernel is compiled."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

from numba import types
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompileResult, Flags, compile_extra
from numba.core.registry import CPUDispatcher
from numba.core.typing import make_concrete_template

from kdash.kernels.caching import KernelCache

COMPILING = "kdash is compiling for this machine. It takes about ten seconds, once."
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(
    function: Callable[..., Any] | None = None, *, inner: bool = False, **options: Any
) -> Any:
    """Compile on first use, to run without the GIL. Other options are those of `numba.njit`.

    numba optimises a kernel and makes machine code of it alone, and then again in each kernel that
    calls it. An `inner` one is spared the first, which suits those that Python seldom calls.
    """
    if function is None:
        return partial(kernel, inner=inner, **options)
    compiled = (_Inner if inner else CPUDispatcher)(function, targetoptions=_OPTIONS | options)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        compiled._cache = KernelCache(function)
    return compiled


class _Inner(CPUDispatcher):
    """numba asks these two when it types a call from another kernel, and when it writes it."""

    def get_call_template(self, arguments: tuple, keywords: dict) -> tuple:
        parameters, given = self._compiler.fold_argument_types(arguments, keywords)
        signature = _unfinished(self, *map(types.unliteral, given)).signature
        return make_concrete_template(self.__name__, self, [signature]), parameters, given, {}

    def get_overload(self, arguments: tuple) -> _Unfinished:
        return _unfinished(self, *arguments).library


class _Unfinished(JITCodeLibrary):
    """Code that is only ever linked into other code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@cache
def _unfinished(called: _Inner, *arguments: types.Type) -> CompileResult:
    flags, context = Flags(), called.targetctx
    called.targetdescr.options.parse_as_flags(flags, called.targetoptions)
    flags.no_compile = flags.no_cpython_wrapper = True
    library = _Unfinished(context.codegen(), called.__name__)
    code = compile_extra(
        called.typingctx, context, called.py_func, arguments, None, flags, {}, library
    )
    context.insert_user_function(library, code.fndesc, [library])
    return code


class _Announcer(event.Listener):
    """Explains the pause, once per process. Loading from the cache raises no event."""

    announced = False

    def on_start(self, compiling: Any) -> None:
        if not self.announced and compiling.data["dispatcher"].__module__.startswith("kdash."):
            self.announced = True
            logging.getLogger("kdash").warning(COMPILING)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
