"""Square roots, cube roots and hypot."""

import math
from typing import Any

import ml_dtypes
import mpmath as mp
import numpy as np

from ..reference import Reference

# Where the routines of f32 and f64 start to scale their operands.
_SQUARE_SCALED = (2.0**-72, 2.0**126, 2.0**-900, 2.0**1000)
_SCALED = (2.0**-48, 2.0**48, 2.0**-400, 2.0**400)


def _nearly_tied_squares(precision: int) -> list[float]:
    """Numbers that miss the square of a midpoint by as little as can be."""
    squares = []
    for miss in range(-31, 34, 8):
        for bits in (precision + 1, precision + 2):
            # Solve root² = miss modulo 2^bits, a bit at a time.
            root = 1
            for bit in range(3, bits):
                root += (root * root - miss) >> 1 & 1 << bit - 1
            for midpoint in (root, 2 ** (bits - 1) - root, 2 ** (bits - 1) + root, 2**bits - root):
                if midpoint.bit_length() == precision + 1 and (midpoint**2).bit_length() <= precision + bits:
                    squares.append(math.ldexp(midpoint**2 - miss, -2 * precision))
    return squares


def _cbrt(xp: Any, x: Any) -> Any:
    return xp.copysign(xp.abs(x) ** (1 / 3), x)


def _hypot(xp: Any, x: Any, y: Any) -> Any:
    """An infinity wins over every NaN. In C's hypot it loses to a signalling one."""
    return xp.where(xp.isinf(x) | xp.isinf(y), math.inf, xp.hypot(x, y))


def _like_sizes(random: np.random.Generator, count: int, dtype: np.dtype[Any]) -> list[Any]:
    """Operands that both count, at every size."""
    info = ml_dtypes.finfo(dtype)
    x = np.exp2(random.uniform(info.minexp - info.nmant, info.maxexp, count))
    return [x, x * np.exp2(random.uniform(-info.nmant / 2 - 2, 1, count))]


REFERENCES = {
    "sqrt": Reference(
        lambda xp, x: xp.sqrt(x),
        mp.sqrt,
        hard=[1.0, 4.0, *_SQUARE_SCALED, *_nearly_tied_squares(24), *_nearly_tied_squares(53)],
    ),
    "rsqrt": Reference(lambda xp, x: 1 / xp.sqrt(x), lambda x: 1 / mp.sqrt(x), hard=[1.0, (1, 4), *_SQUARE_SCALED]),
    "cbrt": Reference(_cbrt, lambda x: mp.sign(x) * mp.cbrt(abs(x)), hard=[1.0, 8.0, 27.0, (1, 8), *_SCALED]),
    "hypot": Reference(_hypot, mp.hypot, _SCALED, _like_sizes),
}
