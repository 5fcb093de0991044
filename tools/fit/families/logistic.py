"""The sigmoid, its inverse, its integral, and the activations that multiply by it."""

import mpmath as mp

from ..items import Constant, Item, Polynomial

# gelu_tanh(x) = x·sigmoid(linear·x + cubic·x³).
_LINEAR = 2 * mp.sqrt(2 / mp.pi)
_CUBIC = _LINEAR * mp.mpf("0.044715")

FILES: dict[str, list[Item]] = {
    "half_logistic": [
        Constant("GELU_TANH_LINEAR_BASE_2", _LINEAR / mp.ln2),
        Constant("GELU_TANH_CUBIC_BASE_2", _CUBIC / mp.ln2),
        Polynomial("half_softplus_ratio", "ln(1 + x) / x.", lambda x: mp.log1p(x) / x, (0, 1), 6, fixed=[1]),
    ],
    # The first part of the linear term has no bits below the last place of any sum that it goes into.
    "f32_logistic": [
        Constant("GELU_TANH_LINEAR", _LINEAR, (20, 24)),
        Constant("GELU_TANH_CUBIC", _CUBIC, (24, 24)),
        Polynomial(
            "softplus_tail",
            "(ln(1 + x) - x) / x². The error is relative to ln(1 + x).",
            lambda x: (mp.log1p(x) - x) / x**2,
            (0, 1),
            8,
            weight=lambda x: x**2 / mp.log1p(x),
        ),
    ],
    "f64_logistic": [
        Constant("GELU_TANH_LINEAR64", _LINEAR, (47, 53)),
        Constant("GELU_TANH_CUBIC64", _CUBIC, (53, 53)),
    ],
}
