"""The exponential family."""

import mpmath as mp

from ..reference import Reference

# Where f32 and f64 overflow, turn subnormal and vanish.
_LIMITS = (88.72284, 87.33655, 103.97208, 709.782712893384, 708.3964185322641, 745.1332191019411)

REFERENCES = {
    "exp": Reference(lambda xp, x: xp.exp(x), mp.exp, hard=[*_LIMITS, (0, 1), (0, 105), (0, 746), (708, 746)]),
}
