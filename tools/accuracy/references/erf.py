"""The error functions, and gelu."""

from typing import Any

import mpmath as mp
import scipy.special

from ..reference import Namespace, Reference

_FAR = 100  # Every tail has long underflowed here, and mpmath is still quick.


def _erfc(x: Any) -> Any:
    return mp.erfc(max(-_FAR, min(x, _FAR)))


def _erfinv(x: Any) -> Any:
    """Newton's method from SciPy's value. Each step doubles the digits."""
    if abs(x) == 1:
        return x * mp.inf
    y = mp.mpf(float(scipy.special.erfinv(float(x))))
    for _ in range(2):
        y -= (mp.erf(y) - x) * mp.exp(y**2) * mp.sqrt(mp.pi) / 2
    return y


def _quick_gelu(xp: Namespace, x: Any) -> Any:
    return xp.clip(x, -_FAR, None) * (xp.erfc(-x * 0.5**0.5) / 2)


def _exact_gelu(x: Any) -> Any:
    return max(x, -_FAR) * _erfc(-x / mp.sqrt(2)) / 2


# The least normal f32 and f64, where a flushed input or term would show.
_LEAST = (2.0**-126, 2.0**-1022)
# Where f32 and f64 results turn subnormal and vanish.
_ERFC_LIMITS = (9.194549, 10.054195, 26.543258454250981, 27.226017111108362)
_GELU_LIMITS = (13.146246, 14.356093, 37.615868, 38.580157)

REFERENCES = {
    "erf": Reference(
        lambda xp, x: xp.erf(x), mp.erf, hard=[*_LEAST, 1e-30, 2.0**-60, 0.875, 4.0, 6.0, (0, 1), (0.7, 1.2), (1, 6)]
    ),
    "erfc": Reference(
        lambda xp, x: xp.erfc(x), _erfc, hard=[*_ERFC_LIMITS, (0, 1), (0, 4), (0, 10.3), (0, 28), (26, 28)]
    ),
    "erfinv": Reference(
        lambda xp, x: xp.copysign(xp.erfinv(x), x),  # SciPy loses the sign of -0.
        _erfinv,
        hard=[*_LEAST, 1.0, 0.999034, (0, 0.5), (0.5, 1), (0.99, 1), (0.999, 1)],
    ),
    "gelu": Reference(
        _quick_gelu, _exact_gelu, hard=[*_LEAST, *_GELU_LIMITS, 2.0**-60, (0, 1), (0, 6), (0, 15), (0, 40), (37, 40)]
    ),
}
