"""The ops that select, round, or do a step or two of arithmetic."""

from typing import Any

from ..reference import Reference

_TINY = ((0, 2.0**-120), (0, 2.0**-1015))
_WHOLE = (0.5, 1.0, 1.5, 2.5, 2.0**22, 2.0**23, 2.0**24, 2.0**51, 2.0**52, 2.0**53, (0, 64))


def _frac(xp: Any, x: Any) -> Any:
    return (x - xp.trunc(x)) + 0.0


def _softshrink(xp: Any, x: Any, lambd: float) -> Any:
    return xp.where(x > lambd, x - lambd, xp.where(x < -lambd, x + lambd, xp.where(xp.isnan(x), x, 0.0)))


def _round_half_up(xp: Any, x: Any) -> Any:
    below = xp.floor(x)
    return xp.copysign(xp.where(x - below >= 0.5, below + 1, below), x)


def _either_zero(choose: str) -> Reference:
    """Where 0 meets -0, NumPy's choice varies with the processor; krnl gives the second operand."""
    return Reference(lambda xp, x, y: xp.where(x == y, y, getattr(xp, choose)(x, y)))


REFERENCES = {
    "neg": Reference(lambda xp, x: -x),
    "conj": Reference(lambda xp, x: x),
    "abs": Reference(lambda xp, x: xp.abs(x)),
    "sign": Reference(lambda xp, x: xp.where(xp.isnan(x), x, xp.sign(x) + 0.0)),
    "square": Reference(lambda xp, x: x * x, lambda x: x * x, hard=[(1e-23, 1e-18), (1e-163, 1e-153)]),
    "cube": Reference(lambda xp, x: x * x * x, lambda x: x**3, hard=[(1e-16, 1e-12), (1e-109, 1e-102)]),
    "affine": Reference(
        lambda xp, x, a, b: a * x + b,
        lambda x, a, b: a * x + b,
        parameters=[{"a": 0.7, "b": -1.3}, {"a": -0.5, "b": 3.0}],
    ),
    "floor": Reference(lambda xp, x: xp.floor(x), hard=_WHOLE),
    "ceil": Reference(lambda xp, x: xp.ceil(x), hard=_WHOLE),
    "round": Reference(lambda xp, x: xp.round(x), hard=_WHOLE),
    "trunc": Reference(lambda xp, x: xp.trunc(x), hard=_WHOLE),
    "frac": Reference(_frac, hard=_WHOLE),
    "relu": Reference(lambda xp, x: xp.where((x > 0) | xp.isnan(x), x, 0.0)),
    "relu6": Reference(lambda xp, x: xp.clip(x, 0.0, 6.0) + 0.0, hard=[6.0]),
    "hardtanh": Reference(
        lambda xp, x, min_val, max_val: xp.clip(x, min_val, max_val),
        hard=[1.0, 0.1],
        parameters=[{}, {"min_val": 0.1, "max_val": 2.5}],
    ),
    "step": Reference(lambda xp, x: xp.where(x > 0, xp.ones_like(x), 0.0)),
    "threshold": Reference(
        lambda xp, x, threshold, value: xp.where((x > threshold) | xp.isnan(x), x, value),
        hard=[0.1],
        parameters=[{"threshold": 0.1, "value": 20.0}, {"threshold": 0.0, "value": -0.3}],
    ),
    "leaky_relu": Reference(
        lambda xp, x, alpha: xp.where(x > 0, x, alpha * x),
        lambda x, alpha: x if x > 0 else alpha * x,
        parameters=[{}, {"alpha": -0.3}],
    ),
    "hardshrink": Reference(
        lambda xp, x, lambd: xp.where((xp.abs(x) > lambd) | xp.isnan(x), x, 0.0),
        hard=[0.5],
        parameters=[{}, {"lambd": 0.0}],
    ),
    "softshrink": Reference(
        _softshrink,
        lambda x, lambd: x - lambd if x > lambd else x + lambd if x < -lambd else 0,
        hard=[0.5, 0.3],
        parameters=[{}, {"lambd": 0.3}],
    ),
    "mult2": Reference(lambda xp, x: 2 * x, is_arithmetic=True),
    "round_half_up": Reference(_round_half_up, hard=_WHOLE),
    "add": Reference(lambda xp, x, y: x + y, lambda x, y: x + y, _TINY, is_arithmetic=True),
    "subtract": Reference(lambda xp, x, y: x - y, lambda x, y: x - y, _TINY, is_arithmetic=True),
    "multiply": Reference(lambda xp, x, y: x * y, lambda x, y: x * y, _TINY, is_arithmetic=True),
    "copysign": Reference(lambda xp, x, y: xp.copysign(x, y)),
    **{name: _either_zero(name) for name in ("minimum", "maximum", "fmin", "fmax")},
}
