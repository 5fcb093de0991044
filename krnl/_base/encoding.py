"""Numbers to and from their bit patterns, exactly: the host's side of the casting rules."""

import math
import struct
from fractions import Fraction
from typing import Any

from .dtypes import BF16, BOOL, C128, F32, DType, check_cast
from .errors import RangeError

_FLOAT_CODES = {2: "<e", 4: "<f", 8: "<d"}
_F32_MAX = F32.largest


def decode(bits: int, dtype: DType) -> Any:
    if dtype.is_complex:
        imag, real = divmod(bits, 1 << dtype.real_dtype.bits)
        return complex(decode(real, dtype.real_dtype), decode(imag, dtype.real_dtype))
    if dtype is BF16:
        return float(struct.unpack("<f", (bits << 16).to_bytes(4, "little"))[0])
    if dtype.is_float:
        return float(struct.unpack(_FLOAT_CODES[dtype.size], bits.to_bytes(dtype.size, "little"))[0])
    return bits - (1 << dtype.bits) if bits > dtype.max else bits


def cast(value: Any, dtype: DType) -> int:
    """The bits of `value` as `dtype`: integers wrap, floats saturate, and a float result rounds once."""
    if dtype is BOOL:
        return int(value != 0)
    if dtype.is_complex:
        part = dtype.real_dtype
        return _round_to_float(value.real, part) | _round_to_float(value.imag, part) << part.bits
    if isinstance(value, complex):
        check_cast(C128, dtype)
    if dtype.is_float:
        return _round_to_float(value, dtype)
    if not isinstance(value, int):
        value = 0 if value != value else int(max(dtype.min, min(dtype.max, value)))
    return int(value) % (1 << dtype.bits)


def encode(value: Any, dtype: DType) -> int:
    """Return a number's bits as `cast` does, but raise if an integer type cannot hold it as it is."""
    if not (dtype.is_inexact or isinstance(value, complex)):
        if value != value or value in (math.inf, -math.inf) or value != int(value):
            raise ValueError(f"{value} is not a whole number, as {dtype.numpy} needs")
        if not dtype.min <= value <= dtype.max:
            raise RangeError(f"{value} is outside the range of {dtype.numpy}, {dtype.min} to {dtype.max}")
    return cast(value, dtype)


def _round_to_float(value: float | Fraction, dtype: DType) -> int:
    # The quick way, for parameters. An integer must be an f64 exactly, or it would be rounded twice.
    most = 2.0**53 if type(value) is int else _F32_MAX
    if dtype.size >= 4 and type(value) in (float, int) and -most <= value <= most:
        return int.from_bytes(struct.pack(_FLOAT_CODES[dtype.size], value), "little")
    fraction_bits = dtype.precision - 1
    infinity = (1 << (dtype.bits - 1)) - (1 << fraction_bits)
    negative = math.copysign(1, value) < 0 if isinstance(value, float) else value < 0
    sign = negative << (dtype.bits - 1)
    if isinstance(value, float) and not math.isfinite(value):
        return sign | infinity | (math.isnan(value) << (fraction_bits - 1))
    if value == 0:
        return sign

    magnitude = abs(Fraction(value))
    exponent = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
    exponent -= magnitude < Fraction(2) ** exponent
    min_exponent = 2 - (1 << (dtype.bits - dtype.precision - 1))
    exponent = max(exponent, min_exponent)
    significand = round(magnitude / Fraction(2) ** (exponent - fraction_bits))
    # The significand's leading one adds itself to the exponent field, and so does a carry.
    return sign | min(((exponent - min_exponent) << fraction_bits) + significand, infinity)
