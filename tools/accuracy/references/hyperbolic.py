"""The hyperbolic functions and their inverses."""

import mpmath as mp

from ..reference import Reference

# Below these, the odd functions return x.
_TINY = (2e-4, 2.0**-26, 2.0**-27, (1e-4, 1e-3), (5e-9, 1e-7))
# Where the reduction first changes its multiple of ln 2, where e^-x is dropped, and where f32 and f64 overflow.
_GROWING = (0.34657359, (0, 1.1), 40.0, 700.0, 89.415985, 710.4758600739439, (0, 90), (690, 712))
# Where the 1 under the root starts to round away, and where it is dropped.
_LARGE = (2.0**12, 2.0**26.5, 1e9, 2.0**30)

REFERENCES = {
    "sinh": Reference(lambda xp, x: xp.sinh(x), mp.sinh, hard=[*_TINY, *_GROWING]),
    "cosh": Reference(lambda xp, x: xp.cosh(x), mp.cosh, hard=_GROWING),
    "tanh": Reference(lambda xp, x: xp.tanh(x), mp.tanh, hard=[*_TINY, 0.1732868, (0, 0.6), (0, 20), 40.0]),
    "asinh": Reference(lambda xp, x: xp.asinh(x), mp.asinh, hard=[*_TINY, *_LARGE, 0.35355339, (0, 1)]),
    "acosh": Reference(lambda xp, x: xp.acosh(x), mp.acosh, hard=[*_LARGE, 1.0, 1.0606602, (1, 1.1), (1, 3)]),
    "atanh": Reference(lambda xp, x: xp.atanh(x), mp.atanh, hard=[*_TINY, 1.0, 0.5, (0.1, 0.3)]),
}
