"""Activations whose arguments are not a row's, the backward ops of the usual ones, and softmax."""

from __future__ import annotations

import functools
import math
from typing import Any

from ...._base.dtypes import F32
from ...._core.array import Array
from ...._core.registry import ops
from ..dtypes import from_torch
from .operands import axis_of, cast, fused, like, lines, pointwise, wide
from .table import implements

_CUBIC, _TANH_SCALE = 0.044715, math.sqrt(2 / math.pi)


def _is_tanh(approximate: str) -> bool:
    if approximate not in ("none", "tanh"):
        raise ValueError(f"approximate is 'none' or 'tanh', not {approximate!r}")
    return approximate == "tanh"


@implements("gelu")
@pointwise(1, floats=True, widens=False)
def gelu(x: Array, *, approximate: str = "none", out: Array | None) -> Array:
    return (ops.gelu_tanh if _is_tanh(approximate) else ops.gelu)(x, out=out)


@implements("elu")
@pointwise(1, floats=True)
def elu(x: Array, alpha: Any = 1, scale: Any = 1, input_scale: Any = 1, *, out: Array | None) -> Array:
    if scale == input_scale == 1:
        return ops.elu(x, alpha, out=out)
    return ops.where(x > 0, x * scale, ops.expm1(x * input_scale) * (alpha * scale), out=out)


@implements("softplus")
@pointwise(1, floats=True)
def softplus(x: Array, beta: Any = 1, threshold: Any = 20, *, out: Array | None) -> Array:
    return ops.where(x * beta > threshold, x, ops.softplus(x, beta), out=out)


@implements("threshold_backward")
@pointwise(2, widens=False)
def threshold_backward(grad: Array, x: Array, threshold: Any, out: Array | None) -> Array:
    return ops.where(x <= threshold, 0, grad, out=out)


@implements("hardshrink_backward softshrink_backward")
@pointwise(2)
def shrink_backward(grad: Array, x: Array, limit: Any, out: Array | None) -> Array:
    return ops.where(abs(x) <= limit, 0, grad, out=out)


@implements("sigmoid_backward")
@pointwise(2)
def sigmoid_backward(grad: Array, y: Array, out: Array | None) -> Array:
    return ops.multiply(grad, ops.sprop(y), out=out)


@implements("tanh_backward")
@pointwise(2)
def tanh_backward(grad: Array, y: Array, out: Array | None) -> Array:
    return ops.multiply(grad, 1 - y * y, out=out)


@fused()
def _gelu_gradient(grad: Array, data: Array, is_tanh: bool) -> Array:
    x = wide(data)
    if is_tanh:
        share = ops.sigmoid(2 * _TANH_SCALE * (x + _CUBIC * ops.cube(x)))
        density = ops.sprop(share) * (2 * _TANH_SCALE) * (1 + 3 * _CUBIC * x * x)
    else:
        share, density = 0.5 * ops.erfc(x * -math.sqrt(0.5)), ops.exp(-0.5 * x * x) * (0.5 * _TANH_SCALE)
    return like(wide(grad) * (share + x * density), grad)


@implements("gelu_backward")
def gelu_backward(grad: Array, x: Array, *, approximate: str = "none") -> Array:
    return _gelu_gradient(grad, x, _is_tanh(approximate))


def _along_dim(function: Any, x: Array, dim: int, half_to_float: bool) -> Array:
    if not x._view.dtype.is_float:
        raise TypeError(f"expected floats, not {x.dtype}")
    return function(lines(cast(x, F32) if half_to_float else x), axis_of(x, dim)).reshape(x.shape)


implements("_softmax")(lambda x, dim, half_to_float: _along_dim(ops.softmax, x, dim, half_to_float))
implements("_log_softmax")(lambda x, dim, half_to_float: _along_dim(ops.log_softmax, x, dim, half_to_float))


@fused("axis")
def _zero_where_hidden(x: Array, axis: int) -> Array:
    return ops.where(x.max(axis, keepdims=True) == -math.inf, 0, ops.softmax(x, axis)) if x.size else x.copy()


@implements("_safe_softmax")
def safe_softmax(x: Array, dim: int, dtype: Any = None) -> Array:
    return _along_dim(_zero_where_hidden, cast(x, from_torch(dtype, x._view.dtype)), dim, False)


@fused("axis")
def _softmax_gradient(grad: Array, y: Array, axis: int, is_log: bool) -> Array:
    g, wide_y = wide(grad), wide(y)
    if is_log:
        return like(g - ops.exp(wide_y) * g.sum(axis, keepdims=True), grad)
    return like(wide_y * (g - (g * wide_y).sum(axis, keepdims=True)), grad)


@implements("_softmax_backward_data")
def softmax_backward(grad: Array, y: Array, dim: int, input_dtype: Any, is_log: bool = False) -> Array:
    result = _softmax_gradient(lines(grad), lines(y), axis_of(y, dim), is_log)
    return cast(result, from_torch(input_dtype)).reshape(y.shape)


implements("_log_softmax_backward_data")(functools.partial(softmax_backward, is_log=True))


@implements("glu")
def glu(x: Array, dim: int = -1) -> Array:
    return ops.glu(x, axis=dim)
