"""The exponential family."""

import mpmath as mp

from ..reference import Reference

# Where f32 and f64 overflow, turn subnormal and vanish.
_LIMITS = (88.72284, 87.33655, 103.97208, 709.782712893384, 708.3964185322641, 745.1332191019411)
_BINARY_LIMITS = (128.0, 126.0, 150.0, 1024.0, 1022.0, 1075.0)
# Where the multiple of ln(2) first changes, and where expm1 changes its method.
_EXPM1_JOINS = (0.34657359, 1.03972077, 0.25, 16.9, 37.0, 2.0**-54)

REFERENCES = {
    "exp": Reference(lambda xp, x: xp.exp(x), mp.exp, hard=[*_LIMITS, (0, 1), (0, 105), (0, 746), (708, 746)]),
    "exp2": Reference(
        lambda xp, x: xp.exp2(x),
        lambda x: mp.exp(x * mp.ln2),
        hard=[*_BINARY_LIMITS, 0.5, 125.0, (0, 1), (0, 161), (0, 1081), (1021, 1076)],
    ),
    "expm1": Reference(
        lambda xp, x: xp.expm1(x),
        mp.expm1,
        hard=[*_EXPM1_JOINS, _LIMITS[0], _LIMITS[3], (0.3, 0.45), (0, 1.1), (15, 19), (35, 39), (0, 90), (0, 711)],
    ),
}
