"""The error functions, and gelu."""

import mpmath as mp

from ..items import Constant, Item, Polynomial
from ..minimax import Real

_ERF_SPLIT = 0.875  # Where erf changes polynomials.
_GELU_END = 15  # gelu(-x) has underflowed in f32 by here.


def _normal_tail(a: Real) -> Real:
    return mp.erfc(a / mp.sqrt(2)) / 2


def _erf_ratio(square: Real) -> Real:
    return mp.erf(mp.sqrt(square)) / mp.sqrt(square)


def _erfinv_ratio(w: Real) -> Real:
    """erfinv(a) / a, where w = -ln(1 - a²)."""
    a = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(a) / a


def _erf_near(degree: int) -> Polynomial:
    return Polynomial(
        "erf_near",
        "erf(a) / a - 1, for x = a². The error is relative to erf(a) / a.",
        lambda x: _erf_ratio(x) - 1,
        (0, _ERF_SPLIT**2),
        degree,
        weight=lambda x: 1 / _erf_ratio(x),
    )


def _erf_far(end: float, degree: int) -> Polynomial:
    return Polynomial(
        "erf_far",
        f"ln erfc({_ERF_SPLIT} + x). The error is that of erfc.",
        lambda x: mp.log(mp.erfc(_ERF_SPLIT + x)),
        (0, end - _ERF_SPLIT),
        degree,
        weight=lambda x: mp.erfc(_ERF_SPLIT + x) + 1e-10,  # The floor keeps the fit well conditioned.
    )


def _normal_bend(centre: int, end: float, degree: int) -> Polynomial:
    def argument(x: Real) -> Real:
        return centre * (1 + x) / (1 - x)

    def divisor(a: Real) -> Real:
        return mp.exp(-(a**2) / 2) / (2 * _normal_tail(a))

    return Polynomial(
        "normal_bend",
        f"The k in 2Φ(-a) = e^(-a²/2) / (1 + a + ak), for x = (a - {centre}) / (a + {centre}). "
        "The error is relative to Φ(-a).",
        lambda x: (divisor(argument(x)) - 1) / argument(x) - 1,
        (-1, (end - centre) / (end + centre)),
        degree,
        weight=lambda x: argument(x) / divisor(argument(x)),
    )


def _erfinv_body(degree: int) -> Polynomial:
    return Polynomial(
        "erfinv_body", "erfinv(a) / a, for x = -ln(1 - a²) - 2.", lambda x: _erfinv_ratio(x + 2), (-2, 4.25), degree
    )


def _erfinv_tail(centre: int, end: float, degree: int) -> Polynomial:
    return Polynomial(
        "erfinv_tail",
        f"erfinv(a) / a - sqrt(w), for w = -ln(1 - a²) and x = sqrt(w) - {centre}. The error is relative to sqrt(w).",
        lambda x: _erfinv_ratio((x + centre) ** 2) - (x + centre),
        (2.49 - centre, end - centre),
        degree,
        weight=lambda x: 1 / (x + centre),
    )


def _half_erf(dtype: str, reach: float, degree: int) -> list[Item]:
    return [
        Constant(f"ERF_{dtype.upper()}_REACH", reach),
        Polynomial(
            f"erf_{dtype}_ratio",
            f"erf(a) / a, for x = a² - {reach}.",
            lambda x: _erf_ratio(x + reach),
            (-reach, reach),
            degree,
        ),
    ]


def _half_gelu(dtype: str, lift: int, least_normal: int, degree: int) -> Polynomial:
    def weight(a: Real) -> Real:
        # A subnormal needs fewer bits. Below those, the floor keeps the polynomial falling.
        return max(min(1, mp.ldexp((a + 1) * _normal_tail(a), -least_normal)), mp.ldexp(1, -20))

    return Polynomial(
        f"gelu_{dtype}_exponent",
        f"log2 Φ(-x) + {lift}. The error is absolute, and counts for less where gelu(-x) is subnormal.",
        lambda x: mp.log(_normal_tail(x), 2) + lift,
        (0, _GELU_END),
        degree,
        weight=weight,
        fixed=[lift - 1],  # So that Φ(0) is exactly 1/2.
    )


FILES: dict[str, list[Item]] = {
    "half_erf": [
        *_half_erf("f16", 4.5, 10),
        *_half_erf("bf16", 3.0, 7),
        _half_gelu("f16", 8, -14, 9),
        _half_gelu("bf16", 64, -126, 10),
        Polynomial(
            "erfinv_half_ratio",
            "erfinv(a) / a, for x = log2(1 - a²).",
            lambda x: _erfinv_ratio(-x * mp.ln2),
            (-10.1, 0),
            8,
        ),
    ],
    "f32_erf": [
        Constant("ERF_SPLIT", _ERF_SPLIT),
        Constant("GELU_END", _GELU_END),
        Constant("ERFC_ROOT_2", mp.sqrt(2), (24, 24)),
        _erf_near(5),
        _erf_far(4, 6),
        _normal_bend(4, _GELU_END, 8),
        _erfinv_body(10),
        _erfinv_tail(3, 4, 8),
    ],
    "f64_erf": [
        Constant("ERF_SPLIT64", _ERF_SPLIT),
        Constant("ERF_SLOPE64", 2 / mp.sqrt(mp.pi)),
        Constant("ERFC_ROOT_2_64", mp.sqrt(2), (53, 53)),
        _erf_near(11),
        _erf_far(6, 19),
        _normal_bend(4, 39, 23),
        _erfinv_body(23),
        _erfinv_tail(4, 6.01, 28),
    ],
}
