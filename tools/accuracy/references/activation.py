"""The activations that are not built on the sigmoid."""

from typing import Any

import mpmath as mp

from ..reference import Reference

_SELU_SCALE = "1.0507009873554804934193349852946"
_SELU_ALPHA = "1.6732632423543772848170429916717"
# Where the routines change their method, e^x - 1 is mostly a low part, and a multiple of x turns normal.
_ELU = (1e-30, 2.0**-60, 80.0, 700.0, 0.34657359, 2.0**-24, 2.0**-53, (0, 1), (0, 40), (0, 3e-38), (0, 5e-308))


def _tanhshrink(xp: Any, x: Any) -> Any:
    series = x**3 * (1 / 3 - x**2 * (2 / 15 - x**2 * (17 / 315 - x**2 * 62 / 2835)))
    return xp.where(xp.abs(x) < 0.03, series, x - xp.tanh(x))


def _exact_tanhshrink(x: Any) -> Any:
    return x**3 / 3 if abs(x) < 1e-14 else x - mp.tanh(x)


def _elu(xp: Any, x: Any, alpha: float) -> Any:
    return xp.where(x > 0, x, alpha * xp.expm1(x))


def _exact_elu(x: Any, alpha: Any) -> Any:
    return x if x > 0 else alpha * mp.expm1(max(x, -5000))


def _hardsigmoid(xp: Any, x: Any) -> Any:
    return xp.clip(x + 3, 0.0, 6.0) / 6


def _exact_hardsigmoid(x: Any) -> Any:
    return (max(-3, min(x, 3)) + mp.mpf(3)) / 6


REFERENCES = {
    "softsign": Reference(
        lambda xp, x: xp.where(xp.isinf(x), xp.sign(x), x / (1 + xp.abs(x))),
        lambda x: x / (1 + abs(x)),
        hard=[1e-9, 1e9, 2.0**-60, 2.0**60, 2.0**24, 2.0**53],
    ),
    "tanhshrink": Reference(
        _tanhshrink,
        _exact_tanhshrink,
        hard=[1.0, 30.0, 300.0, 2.0**-300, (0, 1), (0.8, 1.3), (0, 1e-12), (0, 1e-102), (0, 1e-107)],
    ),
    "elu": Reference(_elu, _exact_elu, hard=_ELU, parameters=[{}, {"alpha": 1.9}, {"alpha": -0.3}]),
    "selu": Reference(
        lambda xp, x: float(_SELU_SCALE) * _elu(xp, x, float(_SELU_ALPHA)),
        lambda x: mp.mpf(_SELU_SCALE) * _exact_elu(x, mp.mpf(_SELU_ALPHA)),
        hard=_ELU,
    ),
    "hardswish": Reference(
        lambda xp, x: xp.where(x < -3, -3.0, x) * _hardsigmoid(xp, x),
        lambda x: x * _exact_hardsigmoid(x),
        hard=[3.0, 1e-9, 2.0**-60],
    ),
    "hardsigmoid": Reference(_hardsigmoid, _exact_hardsigmoid, hard=[3.0]),
    "sprop": Reference(lambda xp, x: x * (1 - x), lambda x: x * (1 - x), hard=[1.0, 2.0**24, 2.0**64, 2.0**512]),
}
