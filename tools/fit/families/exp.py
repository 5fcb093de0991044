"""The exponential family."""

import mpmath as mp

from ..items import Constant, Item, Polynomial

# A little more than ln(2) / 2, since the multiple of ln(2) is chosen by a rounded product.
_REDUCED = (-0.3468, 0.3468)


def _tail(name: str, degree: int) -> Polynomial:
    return Polynomial(
        name,
        "(e^x - 1 - x) / x². The error is relative to e^x - 1.",
        lambda x: (mp.expm1(x) - x) / x**2,
        _REDUCED,
        degree,
        weight=lambda x: x**2 / mp.expm1(x),
    )


FILES: dict[str, list[Item]] = {
    "half_exp": [
        Polynomial("expm1_near_zero", "(e^x - 1) / x.", lambda x: mp.expm1(x) / x, (-0.25, 0.25), 4, fixed=[1])
    ],
    # The first part of ln(2) is short enough for its product with any exponent to be exact.
    "f32_exp": [Constant("LOG2_E", 1 / mp.ln2), Constant("LN_2", mp.ln2, (15, 24)), _tail("exp_tail", 4)],
    "f64_exp": [
        Constant("LOG2_E64", 1 / mp.ln2),
        Constant("LN_2_64", mp.ln2, (41, 53)),
        _tail("exp_tail", 10),
    ],
}
