"""General powers."""

from typing import Any

import ml_dtypes
import mpmath as mp
import numpy as np

from ..reference import Reference

_EXPONENTS = (3, 2, 1, 0, -1, -2, -3, 7, 10, 63, -63, 64, -101, 1000, 2**24 + 1, -(10**9) - 1, 2**31 - 1, -(2**31))


def _pow(x: Any, y: Any) -> Any:
    """A negative x comes only with a whole y."""
    sign = -1 if x < 0 and int(y) % 2 else 1
    # A power that is clamped stays far outside the range of f64.
    return sign * mp.exp(max(-2000, min(y * mp.log(abs(x)), 2000)))


def _pow_operands(random: np.random.Generator, count: int, dtype: np.dtype[Any]) -> list[Any]:
    """Results all over the range, mostly of bases near 1, whose logarithm's error is magnified most."""
    info = ml_dtypes.finfo(dtype)
    least, greatest = int(info.minexp) - int(info.nmant), int(info.maxexp)
    bases = [
        random.uniform(0.5, 2, count),
        random.choice([0.5**0.5, 2**0.5], count) * random.uniform(0.98, 1.02, count),
        1 + random.choice([-1, 1], count) * np.exp2(random.uniform(-int(info.nmant), -1, count)),
        np.exp2(random.uniform(least, greatest, count)),
    ]
    x = np.choose(random.integers(len(bases), size=count), bases).astype(dtype).astype(np.float64)
    y = random.uniform(least - 2, greatest + 1, count) / np.log2(x)
    negative = random.random(count) < 0.25
    return [np.where(negative, -x, x), np.where(negative, np.round(y), y)]


REFERENCES = {
    "pow": Reference(lambda xp, x, y: xp.pow(x, y), _pow, hard=[1.0, (0, 40)], hard_operands=_pow_operands),
    "powi": Reference(
        lambda xp, x, n: xp.pow(x, xp.full_like(x, n)) if n else xp.ones_like(x),  # Even of a signalling NaN.
        lambda x, n: _pow(x, n),
        # Beside the bases near 1, those whose square or reciprocal is near an end of f32 or f64.
        hard=[1.0, 2.0**63, 2.0**64, 2.0**-64, 2.0**127, 2.0**512, 2.0**-512, 2.0**1023, (0.5, 2), (0.9, 1.1)],
        parameters=[{"n": n} for n in _EXPONENTS],
    ),
}
