"""`np.empty` and `np.zeros` for kernels.

numba compiles numpy's as functions of their own, a tenth of a second for each shape and type.
These are written straight into the kernel.
"""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.npydecl import parse_dtype, parse_shape
from numba.extending import intrinsic


def _allocator(zeroed: bool) -> Callable[..., Any]:
    def write(context: Any, builder: Any, signature: Any, values: list) -> Any:
        from numba.np.arrayobj import _empty_nd_impl, _parse_empty_args  # slow to import

        shape = _parse_empty_args(context, builder, signature, values)
        array = _empty_nd_impl(context, builder, *shape)
        if zeroed:
            cgutils.memset(builder, array.data, builder.mul(array.itemsize, array.nitems), 0)
        return array._getvalue()

    @intrinsic
    def allocate(typing: object, shape: types.Type, dtype: types.Type = None) -> tuple:
        element = parse_dtype(dtype) if dtype else types.float64
        return types.Array(element, parse_shape(shape), "C")(shape, dtype or types.none), write

    return allocate


empty, zeros = _allocator(zeroed=False), _allocator(zeroed=True)
