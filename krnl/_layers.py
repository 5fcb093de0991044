"""Normalizations and gated activations, written plainly and fused."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

from . import _layout, _table
from ._array import Array, asarray
from ._functions import BUILTIN
from ._fusion.fused import Fused
from ._fusion.gradients import held_fixed

F = TypeVar("F", bound=Callable[..., Array])
exp, log, rsqrt = BUILTIN["exp"], BUILTIN["log"], BUILTIN["rsqrt"]


def _fused(function: F) -> F:
    function.__module__ = "krnl"
    return cast(F, Fused(function, ["axis"]))


def _floats(x: Any) -> Array:
    """Integers are promoted as they are for exp."""
    array = asarray(x)
    return array.astype(_table.builtin()["exp"].loop([array._view.dtype]).dtype.name, copy=False)


def _shifted(x: Array, axis: Any) -> Array:
    return x - held_fixed(x.max(axis, keepdims=True)) if x.size else x


@_fused
def softmax(x: Any, axis: Any = -1) -> Array:
    """exp(x) over its sum along `axis`."""
    powers = exp(_shifted(_floats(x), axis))
    return powers * (1 / powers.sum(axis, keepdims=True))


@_fused
def log_softmax(x: Any, axis: Any = -1) -> Array:
    """The logarithm of softmax, which stays finite where that underflows."""
    shifted = _shifted(_floats(x), axis)
    return shifted - log(exp(shifted).sum(axis, keepdims=True))


def _scaled(x: Array, weight: Any, bias: Any, eps: Any, axis: Any) -> Array:
    y = x * rsqrt(BUILTIN["affine"]((x**2).mean(axis, keepdims=True), 1, eps))  # A parameter is not rounded to a half.
    y = y if weight is None else y * weight
    return y if bias is None else y + bias


@_fused
def layer_norm(x: Any, weight: Any = None, bias: Any = None, eps: float = 1e-5, axis: Any = -1) -> Array:
    """(x - mean) / sqrt(var + eps) · weight + bias, with the mean and the variance along `axis`."""
    x = _floats(x)
    return _scaled(x - x.mean(axis, keepdims=True), weight, bias, eps, axis)


@_fused
def rms_norm(x: Any, weight: Any = None, eps: float = 1e-5, axis: Any = -1) -> Array:
    """x / sqrt(mean(x²) + eps) · weight, with the mean along `axis`."""
    return _scaled(_floats(x), weight, None, eps, axis)


def _gated(activation: str, data: Any, gate: Any, axis: Any) -> Array:
    x = asarray(data)
    if gate is None:
        axis = _layout.to_axis(axis, x.ndim)
        if x.shape[axis] % 2:
            raise ValueError(f"with no gate, x is cut in two along axis {axis}, and its length {x.shape[axis]} is odd")
        before, half = (slice(None),) * axis, x.shape[axis] // 2
        x, gate = x[(*before, slice(half))], x[(*before, slice(half, None))]
    return x * BUILTIN[activation](gate)


@_fused
def glu(x: Any, gate: Any = None, *, axis: Any = -1) -> Array:
    """x · sigmoid(gate). Without a gate, they are the first and the second half of `x` along `axis`."""
    return _gated("sigmoid", x, gate, axis)


@_fused
def reglu(x: Any, gate: Any = None, *, axis: Any = -1) -> Array:
    """As `glu`, with relu."""
    return _gated("relu", x, gate, axis)


@_fused
def swiglu(x: Any, gate: Any = None, *, axis: Any = -1) -> Array:
    """As `glu`, with silu."""
    return _gated("silu", x, gate, axis)


@_fused
def geglu(x: Any, gate: Any = None, *, axis: Any = -1) -> Array:
    """As `glu`, with gelu."""
    return _gated("gelu", x, gate, axis)
