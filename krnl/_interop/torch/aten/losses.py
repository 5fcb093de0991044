"""The negative log likelihood, of which PyTorch makes cross entropy. Other losses have decompositions."""

from __future__ import annotations

from typing import Any

from ...._core.array import Array
from ...._core.registry import ops
from ...._functions.indices import picked
from .indexing import in_range
from .operands import along, fused, like, wide
from .table import implements

_NONE, _MEAN = 0, 1


def _weights(target: Array, weight: Any, ignored: int, model: Array) -> Array:
    counts = target != ignored
    if weight is None:
        return wide(like(counts, model))
    return ops.where(counts, wide(weight).take(target, mode="clip"), 0)


@implements("nll_loss_forward nll_loss2d_forward")
def nll_loss(x: Array, target: Array, weight: Any, reduction: int, ignored: int) -> tuple[Array, Array]:
    axis = min(x.ndim - 1, 1)
    if not axis and target.shape == (1,):
        target = target[0]
    if target.shape != x.shape[:axis] + x.shape[axis + 1 :] or target._view.dtype.is_float:
        raise ValueError(f"scores of the shape {x.shape} do not fit targets of {target.shape} and {target.dtype}")
    if weight is not None and weight.shape != (x.shape[axis],):
        raise ValueError(f"expected one weight for each of {x.shape[axis]} classes, not the shape {weight.shape}")
    classes = in_range(ops.where(target == ignored, 0, target), x.shape[axis])
    chosen = picked(x, ops.expand_dims(classes, axis), axis).reshape(target.shape)
    weights = _weights(target, weight, ignored, x)
    losses = ops.where(target == ignored, 0, -wide(chosen) * weights)
    if reduction == _NONE:
        return like(losses, x), ops.zeros((), x.dtype) if axis else like(weights, x)
    total = weights.sum()
    return like(losses.sum() / total if reduction == _MEAN else losses.sum(), x), like(total, x)


@fused()
def _one_hot(classes: Array, target: Array, values: Array) -> Array:
    return ops.where(classes == target, values, 0)


@implements("nll_loss_backward nll_loss2d_backward")
def nll_loss_backward(
    grad: Array, x: Array, target: Array, weight: Any, reduction: int, ignored: int, total: Array
) -> Array:
    axis = min(x.ndim - 1, 1)
    scaled = wide(grad) / wide(total) if reduction == _MEAN else wide(grad)
    values = like(ops.where(target == ignored, 0, -scaled * _weights(target, weight, ignored, x)), x)
    shape = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
    return _one_hot(along(ops.arange(x.shape[axis]), axis, x.ndim), target.reshape(shape), values.reshape(shape))
