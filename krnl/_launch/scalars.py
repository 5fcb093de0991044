"""Scalar operands and parameters: checked on the host, then packed as words."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from .._base import encoding
from .._base.dtypes import BOOL, DType
from .._base.scalar import to_any_number, to_number
from .._table.op import Loop, Op


def words(bits: int, dtype: DType) -> bytes:
    return bits.to_bytes(max(dtype.size, 4), "little")


def pack(number: float, dtype: DType) -> bytes:
    """Pack a number into whole words. An integer type must hold it as it is."""
    return words(encoding.encode(number, dtype), dtype)


def pack_named(declared: Iterable[tuple[str, DType]], values: Sequence[object]) -> bytes:
    """Pack the parameters of a user's kernel."""
    packed = b""
    for (name, dtype), value in zip(declared, values, strict=True):
        try:
            packed += pack(to_any_number(value), dtype)
        except (TypeError, ValueError) as error:
            raise type(error)(f"parameter {name}: {error}") from None
    return packed


def for_kernel(op: Op, loop: Loop, scalars: Mapping[str, float | None], values: Sequence[object]) -> bytes:
    """Pack the scalars of a kernel that takes the scalar operands as parameters too, before the op's own."""
    bits, packed = for_call(op, loop, scalars, values)
    operands = (
        words(bits[name], dtype) for name, dtype in zip(op.input_names, loop.inputs, strict=True) if name in bits
    )
    return b"".join(operands) + packed


def for_call(
    op: Op, loop: Loop, scalars: Mapping[str, float | None], values: Sequence[object]
) -> tuple[dict[str, int], bytes]:
    """The bits of each scalar operand, and the packed parameters."""
    numbers: dict[str, float] = {}
    scalar_bits, packed = {}, b""
    for operand, dtype in zip(op.inputs, loop.inputs, strict=True):
        if operand.name in scalars:
            numbers[operand.name] = number = operand.held(
                given if (given := scalars[operand.name]) is None else to_any_number(given), dtype
            )
            scalar_bits[operand.name] = encoding.encode(number != 0 if dtype is BOOL else number, dtype)

    for parameter, value in zip(op.parameters, values, strict=True):
        dtype = parameter.dtype or loop.dtype.parameter
        try:
            is_absent = value is None and parameter.default is None and not parameter.required
            numbers[parameter.name] = number = parameter.held(None if is_absent else to_number(value), dtype)
            packed += pack(number, dtype)
        except (TypeError, ValueError) as error:
            hint = "" if parameter.dtype or isinstance(error, TypeError) else "; cast the array to a float dtype"
            raise type(error)(f"{op.name}: {parameter.name}: {error}{hint}") from None

    op.check(loop.dtype, numbers)
    return scalar_bits, packed
