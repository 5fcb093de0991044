"""lgamma and digamma."""

from collections.abc import Callable

import mpmath as mp

from ..items import Constant, Item, Polynomial
from ..minimax import Real

_DIGAMMA_ROOT = mp.findroot(mp.digamma, 1.46)
_STIRLING_BASE = (mp.log(2 * mp.pi) - 1) / 2
_HALF_OCTAVES = (-7, 4)  # The half routines have one polynomial from 2^-7 to 2^4.


def _lgamma_without_roots(x: Real) -> Real:
    return mp.loggamma(x) / ((x - 1) * (x - 2))


def _digamma_without_root(x: Real) -> Real:
    return mp.digamma(x) / (x - _DIGAMMA_ROOT)


def _series(name: str, about: str, of: Callable[[Real], Real], degree: int, weight: Callable[[Real], Real]) -> Item:
    """A polynomial in 1 / a² for a >= 3, given as functions of a."""
    return Polynomial(
        name,
        f"{about}, for x = 1 / a².",
        lambda x: of(1 / mp.sqrt(x)),
        (0, mp.mpf(1) / 9),
        degree,
        weight=lambda x: weight(1 / mp.sqrt(x)),
    )


def _polynomials(*, near: tuple[int, int], far: tuple[int, int], sine: int, cotangent: int) -> list[Item]:
    """The arguments are degrees. In a pair, lgamma's comes first."""
    return [
        Polynomial(
            "lgamma_near", "lgamma(2 + x) / (x(x + 1)).", lambda x: _lgamma_without_roots(2 + x), (-1, 1), near[0]
        ),
        _series(
            "lgamma_far",
            "a·(lgamma(a) - (a - 1/2) ln a + a - ln(2π) / 2)",
            lambda a: a * (mp.loggamma(a) - (a - 0.5) * (mp.log(a) - 1) - _STIRLING_BASE),
            far[0],
            lambda a: 1 / (a * mp.loggamma(a)),
        ),
        Polynomial("lgamma_sinc", "sin(πr) / (πr), for x = r².", lambda x: mp.sincpi(mp.sqrt(x)), (0, 0.25), sine),
        Polynomial(
            "digamma_near", "digamma(2 + x) / (2 + x - root).", lambda x: _digamma_without_root(2 + x), (-1, 1), near[1]
        ),
        _series(
            "digamma_far",
            "a²·(digamma(a) - ln a + 1 / 2a)",
            lambda a: a**2 * (mp.digamma(a) - mp.log(a) + 1 / (2 * a)),
            far[1],
            lambda a: 1 / (a**2 * mp.digamma(a)),
        ),
        Polynomial(
            "digamma_cotangent",
            "(π cot(πr) - 1 / r) / r, for x = r².",
            lambda x: mp.pi * mp.cot(mp.pi * mp.sqrt(x)) / mp.sqrt(x) - 1 / x,
            (0, 0.25),
            cotangent,
        ),
    ]


def _half(dtype: str, lgamma: int, digamma: int) -> list[Item]:
    return [
        Polynomial(
            f"lgamma_{dtype}_factor",
            "lgamma(a) / ((a - 1)(a - 2)), for x = log2 a.",
            lambda x: _lgamma_without_roots(2**x),
            _HALF_OCTAVES,
            lgamma,
        ),
        Polynomial(
            f"digamma_{dtype}_factor",
            "a·digamma(a) / (a - root), for x = log2 a.",
            lambda x: 2**x * _digamma_without_root(2**x),
            _HALF_OCTAVES,
            digamma,
        ),
    ]


FILES: dict[str, list[Item]] = {
    "half_gamma": [Constant("DIGAMMA_ROOT", _DIGAMMA_ROOT, (24, 24)), *_half("f16", 13, 14), *_half("bf16", 10, 11)],
    # The first part of the gap from digamma's root to 2 is short enough for x - 2 + gap to be exact on [1, 3].
    "f32_gamma": [
        Constant("STIRLING_BASE", _STIRLING_BASE),
        Constant("DIGAMMA_GAP", 2 - _DIGAMMA_ROOT, (23, 24)),
        *_polynomials(near=(12, 13), far=(2, 2), sine=4, cotangent=6),
    ],
    "f64_gamma": [
        Constant("STIRLING_BASE64", _STIRLING_BASE),
        Constant("DIGAMMA_GAP64", 2 - _DIGAMMA_ROOT, (52, 53)),
        *_polynomials(near=(26, 28), far=(9, 10), sine=8, cotangent=14),
    ],
}
