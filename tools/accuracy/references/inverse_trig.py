"""The inverses of sine, cosine and tangent."""

from typing import Any

import ml_dtypes
import mpmath as mp
import numpy as np

from ..reference import Reference

_ARC: list[float | tuple[float, float]] = [2.0**-27, 0.5, 1.0, (0.4, 0.6), (0.85, 1)]
_SCALES = (2.0**-400, 2.0**-40, 2.0**40, 2.0**400)  # Where f32 and f64 start to rescale their operands.


def _hard_slopes(random: np.random.Generator, count: int, dtype: np.dtype[Any]) -> list[Any]:
    """Points at any distance, whose slopes are moderate, at the ends of an interval, extreme, or about to underflow."""
    info = ml_dtypes.finfo(dtype)
    least, most = info.minexp - info.nmant, info.maxexp
    slopes = [
        random.uniform(-2, 2, count),
        random.choice([-1, 0, 1], count) + random.normal(0, 0.01, count),
        random.uniform(-80, 80, count),
        random.uniform(least - 2, info.minexp + 2 * info.nmant, count),
    ]
    log_slope = np.choose(random.integers(len(slopes), size=count), slopes)
    log_x = np.where(random.random(count) < 0.5, random.uniform(least, most, count), random.uniform(-8, 8, count))
    # The last factor fills the low bits, and gives the sign.
    return [
        np.exp2(log) * random.uniform(0.999, 1, count) * random.choice([-1, 1], count)
        for log in (log_x + log_slope, log_x)
    ]


REFERENCES = {
    "asin": Reference(lambda xp, x: xp.asin(x), mp.asin, hard=_ARC),
    "acos": Reference(lambda xp, x: xp.acos(x), mp.acos, hard=_ARC),
    "atan": Reference(lambda xp, x: xp.atan(x), mp.atan, hard=[0.5, 1.0, 2.0, (0.4, 0.6), (0, 100), *_SCALES]),
    "atan2": Reference(lambda xp, y, x: xp.atan2(y, x), mp.atan2, hard=_SCALES, hard_operands=_hard_slopes),
}
