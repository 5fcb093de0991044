"""The activations that are not built on the sigmoid."""

import mpmath as mp

from ..items import Constant, Item, Polynomial

_SELU_SCALE = mp.mpf("1.0507009873554804934193349852946")
_SELU_ALPHA = mp.mpf("1.6732632423543772848170429916717")


def _selu(suffix: str) -> list[Item]:
    return [Constant(f"SELU_SLOPE{suffix}", _SELU_SCALE), Constant(f"SELU_DEPTH{suffix}", _SELU_SCALE * _SELU_ALPHA)]


def _tanhshrink(name: str, degree: int) -> Polynomial:
    return Polynomial(
        name,
        "(u - tanh u) / u³, for x = u².",
        lambda x: (mp.sqrt(x) - mp.tanh(mp.sqrt(x))) / mp.sqrt(x) ** 3,
        (0, 1),
        degree,
    )


FILES: dict[str, list[Item]] = {
    "half_activation": [
        _tanhshrink("half_tanhshrink_ratio", 5),
        Polynomial("half_elu_ratio", "(e^x - 1) / x.", lambda x: mp.expm1(x) / x, (-0.25, 0), 3, fixed=[1]),
    ],
    "f32_activation": [*_selu(""), _tanhshrink("tanhshrink_ratio", 7)],
    "f64_activation": [*_selu("64"), _tanhshrink("tanhshrink_ratio", 15)],
}
