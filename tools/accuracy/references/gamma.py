"""lgamma and digamma."""

import math
from typing import Any

import mpmath as mp

from ..reference import Namespace, Reference


def _quick_lgamma(xp: Namespace, x: Any) -> Any:
    return xp.where(xp.isinf(x), math.inf, xp.gammaln(x))


def _exact_lgamma(x: Any) -> Any:
    return mp.inf if x < 0 and mp.isint(x) else mp.re(mp.loggamma(x))


# Where the routines change method, in f32 and in f64.
_EDGES = (2.0**-60, 1.0, 3.0, 2.0**23, 2.0**52, 2.0**126, 2.0**1020)
_STRETCHES = ((0, 1), (0.5, 1), (1, 3), (3, 5), (0, 40))
# lgamma(-x) has a root on each side of each pole from 3 on, ever closer to it, until the floats are too far apart.
_LGAMMA_CANCELS = (2.4570247382208006, 2.7476826467274127, 4.0, 6.0, 8.0, 9.0, 10.0, 16.0, 17.0, 18.0, 32.0)
_LGAMMA_OVERFLOWS = (4.0850034e36, 2.5599833278516383e305)
# digamma(-x) has a root between any two poles. Its terms cancel most at the largest x that can be near one.
_DIGAMMA_CANCELS = (0.5040830082644554, 1.5734984731623905, (1e3, 1e4), (1e5, 1e6), (1e13, 1e14))
_DIGAMMA_OVERFLOWS = (2.0**-128, 2.0**-1024)

REFERENCES = {
    "lgamma": Reference(
        _quick_lgamma, _exact_lgamma, hard=[2.0, *_EDGES, *_STRETCHES, *_LGAMMA_CANCELS, *_LGAMMA_OVERFLOWS]
    ),
    "digamma": Reference(
        lambda xp, x: xp.digamma(x),
        mp.digamma,
        hard=[1.4616321449683622, *_EDGES, *_STRETCHES, *_DIGAMMA_CANCELS, *_DIGAMMA_OVERFLOWS],
    ),
}
