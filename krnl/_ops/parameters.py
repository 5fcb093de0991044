"""Scalar parameters: checked on the host, then packed as push constants."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence

from .. import _bits, _expression
from .._dtypes import F32, F64, DType
from .._op import Op
from .._scalar import to_number

_F32_MAX = 3.4028234663852886e38


def pack(number: float, dtype: DType) -> bytes:
    """One or two words. An integer type must hold the number as it is."""
    if type(number) is float and (dtype is F64 or (dtype is F32 and abs(number) <= _F32_MAX)):
        return struct.pack("d" if dtype is F64 else "f", number)
    return _bits.encode(number, dtype).to_bytes(max(dtype.size, 4), "little")


def pack_for(op: Op, dtype: DType, values: Sequence[object]) -> bytes:
    """The parameters of a call of `op` that runs in `dtype`."""
    numbers, packed = {}, b""
    for parameter, value in zip(op.parameters, values, strict=True):
        held_as = parameter.dtype or dtype.compute
        try:
            is_absent = value is None and parameter.default is None and not parameter.required
            number = numbers[parameter.name] = math.nan if is_absent else to_number(value)
            if number == parameter.default and held_as.is_integer:
                number = max(number, held_as.min)  # So that hardtanh's -1 serves unsigned arrays too.
            packed += pack(number, held_as)
        except (TypeError, ValueError) as error:
            hint = "" if parameter.dtype or isinstance(error, TypeError) else "; cast the array to a float dtype"
            raise type(error)(f"{op.name}: {parameter.name}: {error}{hint}") from None
    if op.requires is not None and not _expression.evaluate(op.requires, numbers):
        given = ", ".join(f"{name}={number}" for name, number in numbers.items())
        raise ValueError(f"{op.name} requires {op.requires.text}, but got {given}")
    return packed
