"""The sigmoid, its inverse, its integral, and the activations that multiply by it."""

import math
from typing import Any

import mpmath as mp

from ..reference import Reference

# Where the routines change their method, and the tails in which f32 and f64 turn subnormal and vanish.
_GATE = (1e-9, 2.0**-60, 30.0, 60.0, 300.0, 600.0, (0, 1), (0, 40), (80, 125), (700, 760))


def _gated(xp: Any, x: Any, gate: Any) -> Any:
    """x·gate, but -0 for -inf."""
    return xp.where(gate == 0, -gate, x * gate)


def _gelu_tanh(xp: Any, x: Any) -> Any:
    return _gated(xp, x, xp.expit(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)))


def _exact_gelu_tanh(x: Any) -> Any:
    twice = mp.sqrt(8 / mp.pi) * (x + mp.mpf("0.044715") * x**3)
    return x / (1 + _exp(-twice))


def _exp(x: Any) -> Any:
    """e^x, held where it is far out of any range, since mpmath is slow there."""
    return mp.exp(max(-5000, min(x, 5000)))


def _softplus(xp: Any, x: Any, beta: float) -> Any:
    rest = xp.log1p(xp.exp(-xp.abs(beta * x))) / beta
    return xp.where(beta * x > 0, x + rest, rest)


def _exact_softplus(x: Any, beta: float) -> Any:
    return (max(beta * x, 0) + mp.log1p(_exp(-abs(beta * x)))) / beta


def _logit(xp: Any, x: Any, eps: float | None) -> Any:
    def unclamped(p: Any) -> Any:
        return xp.where(xp.abs(p - 0.5) < 0.25, 2 * xp.atanh(2 * p - 1), xp.log(p) - xp.log1p(-p))

    if eps is None:
        return unclamped(x)
    lowest = unclamped(xp.full_like(x, eps))
    return xp.where(x < eps, lowest, xp.where(1 - x < eps, 0 - lowest, unclamped(x)))


def _exact_logit(x: Any, eps: float | None) -> Any:
    odds = (x, 1 - x)
    if eps is not None and min(odds) < eps:
        odds = (mp.mpf(eps), 1 - mp.mpf(eps))[:: 1 if x < eps else -1]
    return mp.log(odds[0]) - mp.log(odds[1])


REFERENCES = {
    "sigmoid": Reference(lambda xp, x: xp.expit(x), lambda x: 1 / (1 + _exp(-x)), hard=_GATE),
    "silu": Reference(lambda xp, x: _gated(xp, x, xp.expit(x)), lambda x: x / (1 + _exp(-x)), hard=_GATE),
    "gelu_tanh": Reference(_gelu_tanh, _exact_gelu_tanh, hard=[6e-10, 8.65, 13.24, (0, 1), (4, 12), (19, 22)]),
    "mish": Reference(
        lambda xp, x: _gated(xp, x, xp.tanh(_softplus(xp, x, 1.0))),
        lambda x: x * mp.tanh(_exact_softplus(x, 1.0)),
        hard=_GATE,
    ),
    "softplus": Reference(
        _softplus,
        _exact_softplus,
        hard=[*_GATE, math.log(2), (0, 400), (0, 2500), (0, 2e32), (0, 1e-36)],
        parameters=[{}, {"beta": 0.3}, {"beta": -7.7}, {"beta": 1e-30}, {"beta": 1e38}],
    ),
    "logit": Reference(
        _logit,
        _exact_logit,
        hard=[0.5, 1.0, 1e-30, 2.0**-100, 1e-6, 1 - 1e-6, 0.3, 0.7, (0.35, 0.65)],
        parameters=[{}, {"eps": 1e-6}, {"eps": 0.3}, {"eps": 0.0}, {"eps": 0.5}, {"eps": 0.7}],
    ),
}
