"""Division, remainders, fma and lerp."""

import math
from fractions import Fraction
from typing import Any

import ml_dtypes
import mpmath as mp
import numpy as np

from ..reference import Reference

# Where the routines of f32 and f64 start to scale their operands.
_SCALED = (2.0**-48, 2.0**48, 2.0**-400, 2.0**400)
_TINY = ((0, 2.0**-123), (0, 2.0**-1019))
_HUGE = ((2.0**125, 2.0**127.99), (2.0**1021, 2.0**1023.99))


def _precision(dtype: np.dtype[Any]) -> int:
    return int(ml_dtypes.finfo(dtype).nmant) + 1


def _signs(random: np.random.Generator, count: int) -> Any:
    return random.choice([-1.0, 1.0], count)


def _exponents(random: np.random.Generator, count: int, dtype: np.dtype[Any]) -> Any:
    """Draw exponents in equal shares: near 0, anywhere, around the subnormals, and next to overflow."""
    info = ml_dtypes.finfo(dtype)
    least, normal, top = int(info.minexp - info.nmant), int(info.minexp), int(info.maxexp)
    ranges = np.array([(-4, 4), (least, top), (least - 1, normal + 3), (top - 2, top + 1)])
    return random.integers(*random.choice(ranges, count).T)


def _significands(random: np.random.Generator, count: int, dtype: np.dtype[Any]) -> Any:
    """Signed numbers in [1, 2). Half of them are short, which makes for exact results and ties."""
    precision = _precision(dtype)
    bits = np.minimum(random.integers(0, 2 * precision, count), precision - 1)
    return _signs(random, count) * np.ldexp(np.floor(np.ldexp(random.uniform(1, 2, count), bits)), -bits)


def _nudged(random: np.random.Generator, values: Any, dtype: np.dtype[Any]) -> Any:
    """Round numbers to the dtype, and move them by up to two places."""
    bits = values.astype(dtype).view(f"int{8 * dtype.itemsize}")
    return (bits + random.integers(-2, 3, len(bits), dtype=bits.dtype)).view(dtype).astype(np.float64)


def _nearly_tied_quotients(random: np.random.Generator, count: int, precision: int) -> Any:
    """Whole a and b, where a·2^precision misses b times a midpoint by only 1 or 3: as near as can be."""
    modulus = 1 << precision
    pairs: list[tuple[int, int]] = []
    while len(pairs) < count:
        b, miss = int(random.integers(modulus // 2, modulus)) | 1, int(random.choice([-3, -1, 1, 3]))
        midpoint = miss * pow(b, -1, modulus) % modulus + modulus
        a = (midpoint * b - miss) // modulus
        if a < modulus or a % 2 == 0:
            pairs.append((a, b))
    return np.array(pairs, np.float64).T / modulus


def _hard_quotients(random: np.random.Generator, count: int, dtype: np.dtype[Any]) -> list[Any]:
    tied = min(count // 2, 20_000)
    a, b = _significands(random, count, dtype), _significands(random, count, dtype)
    a[:tied], b[:tied] = _nearly_tied_quotients(random, tied, _precision(dtype)) * _signs(random, tied)
    of_a, of_quotient = _exponents(random, count, dtype), _exponents(random, count, dtype)
    return [np.ldexp(a, of_a), np.ldexp(b, of_a - of_quotient)]


def _near_multiples(random: np.random.Generator, count: int, dtype: np.dtype[Any]) -> list[Any]:
    y = np.ldexp(_significands(random, count, dtype), _exponents(random, count, dtype))
    multiples = np.floor(np.exp2(random.uniform(0, _precision(dtype) + 4, count))) * _signs(random, count)
    return [_nudged(random, multiples * y, dtype), y]


def _hard_sums(random: np.random.Generator, count: int, dtype: np.dtype[Any]) -> list[Any]:
    """Addends that cancel the product, that overlap it, and that only break its ties or have theirs broken."""
    of_x, of_product = _exponents(random, count, dtype), _exponents(random, count, dtype)
    x = np.ldexp(_significands(random, count, dtype), of_x)
    y = np.ldexp(_significands(random, count, dtype), of_product - of_x)
    gap = random.integers(-3 * _precision(dtype), 2 * _precision(dtype), count)
    z = np.ldexp(_significands(random, count, dtype), of_product + gap)
    return [x, y, np.where(random.random(count) < 0.25, _nudged(random, -x * y, dtype), z)]


def _hard_lerps(random: np.random.Generator, count: int, dtype: np.dtype[Any]) -> list[Any]:
    """Ends that are alike in size or neighbours, with weights in and around [0, 1] and far outside it."""
    exponents = _exponents(random, count, dtype)
    start = np.ldexp(_significands(random, count, dtype), exponents)
    end = np.ldexp(_significands(random, count, dtype), exponents + random.integers(-3, 4, count))
    end = np.where(random.random(count) < 0.25, _nudged(random, start, dtype), end)
    far = np.ldexp(_significands(random, count, dtype), random.integers(0, 2 * _precision(dtype), count))
    return [start, end, np.where(random.random(count) < 0.25, far, random.uniform(-1, 2, count))]


def _floor_quotient(x: Any, y: Any) -> int:
    return Fraction(float(x)) // Fraction(float(y))


def _exact_fma(x: Any, y: Any, z: Any) -> Any:
    return mp.fadd(mp.fmul(x, y, exact=True), z, exact=True)


def _lost(a: Any, b: Any) -> Any:
    """The rounding error of a + b."""
    from_b = (a + b) - a
    return (a - ((a + b) - from_b)) + (b - from_b)


def _fma(xp: Any, x: Any, y: Any, z: Any) -> Any:
    """The product of two f32 is exact here. Their sum is rounded to odd, so that it stays on its side of a tie."""
    ordinary = xp.isfinite(x) & xp.isfinite(y) & (x != 0) & (y != 0)
    product = xp.where(ordinary & xp.isinf(z), 0.0, x * y)
    total, lost = product + z, _lost(product, z)
    inexact = xp.isfinite(lost) & (lost != 0) & (total.view(xp.int64) & 1 == 0)
    total = xp.where(inexact, xp.nextafter(total, lost * math.inf), total)
    # A product that underflows keeps its sign next to a zero.
    return xp.where(ordinary & (z == 0), product, total)


def _lerp(xp: Any, start: Any, end: Any, weight: Any) -> Any:
    span, lost = end - start, _lost(end, -start)
    offset = xp.where(weight < 0.5, weight, weight - 1)
    inside = xp.where(weight < 0.5, start, end) + offset * span
    inside = xp.where(xp.isfinite(inside) & (lost != 0), inside + offset * lost, inside)
    inside = xp.where(xp.isinf(span) & xp.isfinite(weight), 2 * (start / 2 + weight * (end / 2 - start / 2)), inside)
    inside = xp.where(start == 0, weight * end, xp.where(end == 0, (1 - weight) * start, inside))
    inside = xp.where((span == 0) & xp.isfinite(weight), start, inside)
    limit = xp.where(xp.isinf(start), (1 - weight) * start, 0.0) + xp.where(xp.isinf(end), weight * end, 0.0)
    result = xp.where(xp.isinf(start) | xp.isinf(end), limit, inside)
    result = xp.where(weight == 0, start, xp.where(weight == 1, end, result))
    return xp.where(xp.isnan(start) | xp.isnan(end), math.nan, result)


def _exact_lerp(start: Any, end: Any, weight: Any) -> Any:
    return mp.fadd(start, mp.fmul(weight, mp.fsub(end, start, exact=True), exact=True), exact=True)


_ENDS: list[float | tuple[float, float]] = [*_SCALED, *_TINY, *_HUGE]

REFERENCES = {
    "divide": Reference(lambda xp, x, y: x / y, lambda x, y: x / y, _ENDS, _hard_quotients),
    # Just below a power of two, the reciprocal is as near to a midpoint as it can be.
    "reciprocal": Reference(lambda xp, x: 1 / x, lambda x: 1 / x, [1.0, 2.0**-128, 2.0**-1024, *_ENDS]),
    "fmod": Reference(lambda xp, x, y: xp.fmod(x, y), None, _ENDS, _near_multiples),
    "remainder": Reference(
        lambda xp, x, y: xp.remainder(x, y),
        lambda x, y: _exact_fma(-_floor_quotient(x, y), y, x),
        _ENDS,
        _near_multiples,
    ),
    "floor_divide": Reference(lambda xp, x, y: xp.floor_divide(x, y), _floor_quotient, _ENDS, _near_multiples),
    "fma": Reference(_fma, _exact_fma, _ENDS, _hard_sums),
    "lerp": Reference(_lerp, _exact_lerp, [1.0, *_ENDS], _hard_lerps),
}
