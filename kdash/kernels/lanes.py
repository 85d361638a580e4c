"""Sixteen floats as one value inside kernels, which LLVM maps to the machine's vector registers.

numba vectorises simple loops by itself, but cannot keep running sums for several centres in
registers, which is where the time of k-means and silhouettes goes. Lanes support + - * /.
Wherever a function takes lanes after its first argument, a number stands for sixteen copies.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typing import Signature
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

Intrinsic = tuple[Signature, Callable[..., ir.Value]]  # its types, and what writes its code
LANES = 16


class Lanes(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


class _Call(NamedTuple):
    """What numba hands to the function that writes an intrinsic's code."""

    context: BaseContext
    builder: ir.IRBuilder
    signature: Signature
    values: Sequence[ir.Value]

    def as_lanes(self, value: ir.Value, given: types.Type, lanes: Lanes) -> ir.Value:
        if given == lanes:
            return value
        blank = self.context.get_value_type(lanes)(ir.Undefined)
        number = self.context.cast(self.builder, value, given, lanes.dtype)
        first = self.builder.insert_element(blank, number, cgutils.int32_t(0))
        everywhere = ir.VectorType(cgutils.int32_t, LANES)(None)
        return self.builder.shuffle_vector(first, blank, everywhere)

    def address(self) -> ir.Value:
        """Of the first argument, an array, at the second, a tuple."""
        context, builder, signature, values = self
        array_type, index_type = signature.args[:2]
        array = context.make_array(array_type)(context, builder, values[0])
        pairs = zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True)
        index = [context.cast(builder, value, given, types.intp) for value, given in pairs]
        return cgutils.get_item_pointer(context, builder, array_type, array, index)

    def lanes_address(self) -> ir.Value:
        vector = self.context.get_value_type(Lanes(self.signature.args[0].dtype))
        return self.builder.bitcast(self.address(), vector.as_pointer())


def _written(signature: Signature, write: Callable[[_Call], ir.Value]) -> Intrinsic:
    return signature, lambda *given: write(_Call(*given))


def _lanewise(
    emit: Callable[..., ir.Value], *given: types.Type, returns: types.Type = None
) -> Intrinsic:
    """The signature and code of `emit(builder, *vectors)`."""

    def write(call: _Call) -> ir.Value:
        pairs = zip(call.values, given, strict=True)
        return emit(call.builder, *(call.as_lanes(value, kind, given[0]) for value, kind in pairs))

    return _written((returns or given[0])(*given), write)


@intrinsic
def load(typing: object, array: types.Type, index: types.Type) -> Intrinsic:
    """The sixteen values of a C-ordered array that start at the index, a tuple."""
    signature = Lanes(array.dtype)(array, index)
    return _written(signature, lambda call: call.builder.load(call.lanes_address(), align=1))


@intrinsic
def spread(typing: object, array: types.Type, index: types.Type) -> Intrinsic:
    """Sixteen copies of `array[index]`, without the cost of allowing negative indices."""
    lanes = Lanes(array.dtype)

    def write(call: _Call) -> ir.Value:
        return call.as_lanes(call.builder.load(call.address()), array.dtype, lanes)

    return _written(lanes(array, index), write)


@intrinsic
def store(typing: object, array: types.Type, index: types.Type, value: types.Type) -> Intrinsic:
    def write(call: _Call) -> None:
        vector = call.as_lanes(call.values[2], value, Lanes(array.dtype))
        call.builder.store(vector, call.lanes_address(), align=1)

    return _written(types.none(array, index, value), write)


@intrinsic
def filled(typing: object, array: types.Type, number: types.Type) -> Intrinsic:
    """Sixteen copies of the number, in the precision of the array."""
    lanes = Lanes(array.dtype)
    return _written(lanes(array, number), lambda call: call.as_lanes(call.values[1], number, lanes))


def _define_arithmetic(symbol: Callable[..., object], instruction: str) -> None:
    def emit(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
        return getattr(builder, instruction)(a, b, flags=("contract",))

    # An `overload` would be compiled as a function of its own for each pair of types.
    @infer_global(symbol)
    class _Typing(AbstractTemplate):
        def generic(self, given: tuple, keywords: dict) -> Signature | None:
            return given[0](*given) if isinstance(given[0], Lanes) else None

    @lower_builtin(symbol, Lanes, types.Any)
    def _write(*given: Any) -> ir.Value:
        return _lanewise(emit, *_Call(*given).signature.args)[1](*given)


_define_arithmetic(operator.add, "fadd")
_define_arithmetic(operator.sub, "fsub")
_define_arithmetic(operator.mul, "fmul")
_define_arithmetic(operator.truediv, "fdiv")


def _chooser(comparison: str) -> Callable[..., object]:
    def emit(
        builder: ir.IRBuilder, a: ir.Value, b: ir.Value, then: ir.Value, otherwise: ir.Value
    ) -> ir.Value:
        return builder.select(builder.fcmp_ordered(comparison, a, b), then, otherwise)

    @intrinsic
    def choose(
        typing: object, a: types.Type, b: types.Type, then: types.Type, otherwise: types.Type
    ) -> Intrinsic:
        return _lanewise(emit, a, b, then, otherwise)

    return choose


if_less = _chooser("<")
if_equal = _chooser("==")


@intrinsic
def less_bits(typing: object, a: types.Type, b: types.Type) -> Intrinsic:
    """An integer whose bit i is set if lane i of a is less than that of b."""

    def emit(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
        bits = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return _lanewise(emit, a, b, returns=types.int64)


@intrinsic
def lowest_bit(typing: object, bits: types.Type) -> Intrinsic:
    return _written(bits(bits), lambda call: call.builder.cttz(call.values[0], cgutils.true_bit))


@intrinsic
def root(typing: object, a: types.Type) -> Intrinsic:
    def emit(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
        name = f"llvm.sqrt.v{LANES}f{a.dtype.bitwidth}"
        shape = ir.FunctionType(vector.type, [vector.type])
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), [vector])

    return _lanewise(emit, a)


@intrinsic
def total(typing: object, a: types.Type) -> Intrinsic:
    """The sum of the lanes, added by halves so that the order is the same on any machine."""

    def emit(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
        while half := vector.type.count // 2:
            mask = ir.VectorType(cgutils.int32_t, half)
            low = builder.shuffle_vector(vector, vector, mask(list(range(half))))
            high = builder.shuffle_vector(vector, vector, mask(list(range(half, 2 * half))))
            vector = builder.fadd(low, high)
        return builder.extract_element(vector, cgutils.int32_t(0))

    return _lanewise(emit, a, returns=a.dtype)
