"""Sine, cosine and tangent."""

import math

import mpmath as mp

from ..reference import Reference

_BITS = 1280  # Of 2/π: enough for the largest f64.
with mp.workprec(_BITS + 64):
    _TWO_OVER_PI = int(mp.ldexp(2 / mp.pi, _BITS))


def _nearest_to_an_axis(precision: int, exponent: int) -> tuple[float, float]:
    """Find the m·2^exponent with 0 < m < 2^precision that is nearest to a multiple of π/2, as (distance, number).

    m is the last denominator that fits, among the convergents of the continued fraction of 2^exponent·2/π.
    """
    one = 1 << _BITS - exponent
    earlier_distance, distance, earlier, m = one, _TWO_OVER_PI % one, 0, 1
    while (later := earlier + earlier_distance // distance * m) < 1 << precision:
        earlier_distance, distance, earlier, m = distance, earlier_distance % distance, m, later
    return distance / one, math.ldexp(m, exponent)


def _worst_reductions(precision: int, binades: range) -> list[float]:
    """The numbers below 2^b, for b in `binades`, that lose most to cancellation when they are reduced."""
    nearest = {_nearest_to_an_axis(precision, binade - precision) for binade in binades}
    return [number for _, number in sorted(nearest)[:4]]


_HARD: list[float | tuple[float, float]] = [
    # For f32 and for f64: within the Cody-Waite range, at its end, and beyond it.
    *(x for binades in (range(1, 14), range(14, 18), range(18, 129)) for x in _worst_reductions(24, binades)),
    *(x for binades in (range(1, 27), range(27, 32), range(32, 1025)) for x in _worst_reductions(53, binades)),
    *(eighths * math.pi / 4 for eighths in (1, 2, 3, 4, 5)),
    *(2.0**-27, 2.0**17, 2.0**31),
    *((0.7, 0.9), (0, 100), (0, 2.0**17), (2.0**16, 2.0**18), (2.0**30, 2.0**32)),
]

REFERENCES = {
    "sin": Reference(lambda xp, x: xp.sin(x), mp.sin, hard=_HARD),
    "cos": Reference(lambda xp, x: xp.cos(x), mp.cos, hard=_HARD),
    "tan": Reference(lambda xp, x: xp.tan(x), mp.tan, hard=_HARD),
}
