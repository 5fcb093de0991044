"""Layer, group and batch norm. Each is one formula over some axes of its reshaped input."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ...._core.array import Array
from ...._core.registry import ops
from .operands import fused, like, wide
from .table import implements

Axes = tuple[int, ...]


def _scaled(x: Array, mean: Array, rstd: Array, weight: Any, bias: Any) -> Array:
    y = (wide(x) - mean) * rstd
    y = y if weight is None else y * wide(weight)
    return like(y if bias is None else y + wide(bias), x)


@fused("axes")
def _normalized(x: Array, weight: Any, bias: Any, eps: float, axes: Axes) -> tuple[Array, ...]:
    """The result, the mean, 1 / the standard deviation, and the variance."""
    mean = wide(x).mean(axes, keepdims=True)
    var = ((wide(x) - mean) ** 2).mean(axes, keepdims=True)
    rstd = ops.rsqrt(var + eps)
    return _scaled(x, mean, rstd, weight, bias), mean, rstd, var


@fused()
def _normalized_by(x: Array, weight: Any, bias: Any, mean: Array, var: Array, eps: float) -> Array:
    return _scaled(x, wide(mean), ops.rsqrt(wide(var) + eps), weight, bias)


@fused("axes", "shared", "needed")
def _gradients(
    grad: Array, x: Array, mean: Array, rstd: Array, weight: Any, axes: Axes, shared: Axes, needed: tuple[bool, ...]
) -> tuple[Array | None, ...]:
    """The statistics are taken along `axes`, or are constants if there are none. A weight serves all along `shared`."""
    g, normal = wide(grad), (wide(x) - wide(mean)) * wide(rstd)
    scaled = g if weight is None else g * wide(weight)
    if axes:
        scaled = scaled - scaled.mean(axes, keepdims=True) - normal * (scaled * normal).mean(axes, keepdims=True)
    model = x if weight is None else weight
    return (
        like(scaled * wide(rstd), x) if needed[0] else None,
        like((g * normal).sum(shared), model) if needed[1] else None,
        like(g.sum(shared), model) if needed[2] else None,
    )


def _shaped(shape: Sequence[int], *arrays: Array | None) -> list[Any]:
    return [None if x is None else x.reshape(shape) for x in arrays]


def _rows(x: Array, normalized_shape: Sequence[int]) -> tuple[int, int]:
    count = len(normalized_shape)
    if not count or x.shape[-count:] != tuple(normalized_shape):
        raise ValueError(f"the input's shape {x.shape} does not end with normalized_shape {normalized_shape}")
    return math.prod(x.shape[:-count]), math.prod(normalized_shape)


@implements("native_layer_norm")
def layer_norm(x: Array, normalized_shape: Sequence[int], weight: Any, bias: Any, eps: float) -> tuple[Array, ...]:
    rows, count = _rows(x, normalized_shape), len(normalized_shape)
    if any(each is not None and each.shape != tuple(normalized_shape) for each in (weight, bias)):
        raise ValueError(f"the weight and the bias must have the shape {normalized_shape}")
    y, mean, rstd, _ = _normalized(x.reshape(rows), *_shaped(rows[1:], weight, bias), eps, (1,))
    return y.reshape(x.shape), *_shaped(
        x.shape[:-count] + (1,) * count, mean if rows[1] else ops.zeros_like(mean), rstd
    )


@implements("native_layer_norm_backward")
def layer_norm_backward(
    grad: Array,
    x: Array,
    shape: Sequence[int],
    mean: Array,
    rstd: Array,
    weight: Any,
    bias: Any,
    needed: Sequence[bool],
) -> tuple[Array | None, ...]:
    rows = _rows(x, shape)
    given = *_shaped(rows, grad, x), *_shaped((rows[0], 1), mean, rstd), *_shaped(rows[1:], weight)
    by_x, *others = _gradients(*given, (1,), (0,), tuple(needed))
    return *_shaped(x.shape, by_x), *_shaped(shape, *others)


@implements("native_group_norm")
def group_norm(
    x: Array, weight: Any, bias: Any, batch: int, channels: int, area: int, groups: int, eps: float
) -> tuple[Array, ...]:
    shape = (batch, groups, channels // groups, area)
    y, mean, rstd, _ = _normalized(x.reshape(shape), *_shaped((*shape[1:3], 1), weight, bias), eps, (2, 3))
    return y.reshape(x.shape), *_shaped(shape[:2], like(mean, x), like(rstd, x))


@implements("native_group_norm_backward")
def group_norm_backward(
    grad: Array, x: Array, mean: Array, rstd: Array, weight: Any, *sizes_and_needed: Any
) -> tuple[Array | None, ...]:
    batch, channels, area, groups, needed = sizes_and_needed
    shape = (batch, groups, channels // groups, area)
    given = *_shaped(shape, grad, x), *_shaped((*shape[:2], 1, 1), mean, rstd), *_shaped((*shape[1:3], 1), weight)
    by_x, *others = _gradients(*given, (2, 3), (0, 3), tuple(needed))
    return *_shaped(x.shape, by_x), *_shaped((channels,), *others)


def _planes(x: Array) -> tuple[int, ...]:
    return *x.shape[:2], math.prod(x.shape[2:])


@implements("_native_batch_norm_legit_functional")
def batch_norm(
    x: Array, weight: Any, bias: Any, old_mean: Any, old_var: Any, training: bool, momentum: float, eps: float
) -> tuple[Array | None, ...]:
    """The result, the batch's mean and 1 / standard deviation, and the new running mean and variance."""
    batch, channels, area = shape = _planes(x)
    if not training:
        y = _normalized_by(x.reshape(shape), *_shaped((channels, 1), weight, bias, old_mean, old_var), eps)
        return y.reshape(x.shape), *[ops.empty(0, x._view.dtype.compute)] * 2, old_mean, old_var
    y, *statistics = _normalized(x.reshape(shape), *_shaped((channels, 1), weight, bias), eps, (0, 2))
    mean, rstd, var = _shaped((channels,), *statistics)
    if old_mean is None:
        return y.reshape(x.shape), mean, rstd, None, None
    unbiased = var * (batch * area / (batch * area - 1) if batch * area > 1 else math.nan)
    running = (like(ops.lerp(wide(old), new, momentum), old) for old, new in ((old_mean, mean), (old_var, unbiased)))
    return y.reshape(x.shape), mean, rstd, *running


@implements("_native_batch_norm_legit.no_stats")
def batch_norm_without_statistics(x: Array, weight: Any, bias: Any, *options: Any) -> tuple[Array | None, ...]:
    return batch_norm(x, weight, bias, None, None, *options)[:3]


@implements("_native_batch_norm_legit_no_training")
def batch_norm_in_evaluation(x: Array, weight: Any, bias: Any, mean: Array, var: Array, *options: float) -> Any:
    return batch_norm(x, weight, bias, mean, var, False, *options)[:3]


@implements("native_batch_norm_backward")
def batch_norm_backward(
    grad: Array,
    x: Array,
    weight: Any,
    running_mean: Any,
    running_var: Any,
    mean: Any,
    rstd: Any,
    training: bool,
    eps: float,
    needed: Sequence[bool],
) -> tuple[Array | None, ...]:
    if not training:
        mean, rstd = running_mean, ops.rsqrt(wide(running_var) + eps)
    given = *_shaped(_planes(x), grad, x), *_shaped((x.shape[1], 1), mean, rstd, weight)
    by_x, *others = _gradients(*given, (0, 2) if training else (), (0, 2), tuple(needed))
    return *_shaped(x.shape, by_x), *others
