"""Sorting, selecting, searching and counting. PyTorch counts NaN as the largest, also when descending."""

from __future__ import annotations

import functools
import math
from typing import Any

from ...._base.dtypes import DTYPES_BY_NAME, F64, I32, I64
from ...._core.array import Array
from ...._core.registry import ops
from ...._functions.indices import picked
from ..dtypes import result_dtype
from .operands import as_array, axis_of, cast, like, lines, sliced
from .table import implements


def _keys(x: Array) -> Array:
    """Integers in the order of the floats, with NaN on top."""
    if not x._view.dtype.is_float:
        return x
    signed = DTYPES_BY_NAME[f"i{x._view.dtype.bits}"]
    sizes = abs(x).view(signed.name)
    return ops.where(x < 0, -sizes, ops.where(ops.isnan(x), signed.max, sizes))


@implements("sort sort.stable")
def sort(x: Array, dim: int = -1, descending: bool = False, *, stable: bool | None = None) -> tuple[Array, Array]:
    axis, rows = axis_of(x, dim), lines(x)
    order = ops.argsort(_keys(rows) if descending else rows, axis, descending=descending)
    return picked(rows, order, axis).reshape(x.shape), order.reshape(x.shape)


@implements("topk")
def topk(x: Array, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> tuple[Array, Array]:
    axis, rows = axis_of(x, dim), lines(x)
    _, places = ops.topk(_keys(rows) if largest else rows, k, axis, largest=largest)
    shape = places.shape if x.ndim else ()
    return picked(rows, places, axis).reshape(shape), places.reshape(shape)


def _kept(x: Array, axis: int, keepdim: bool, *results: Array) -> tuple[Array, ...]:
    return tuple(each if keepdim and x.ndim else each.squeeze(axis) for each in results)


@implements("kthvalue")
def kthvalue(x: Array, k: int, dim: int = -1, keepdim: bool = False) -> tuple[Array, ...]:
    axis = axis_of(x, dim)
    if not 1 <= k <= lines(x).shape[axis]:
        raise ValueError(f"selected number k out of range for dimension {axis}")
    return _kept(x, axis, keepdim, *(sliced(each, axis, k - 1, k) for each in sort(lines(x), axis)))


def _median(skips_nan: bool, x: Array, dim: int | None = None, keepdim: bool = False) -> Any:
    """The lower of the two in the middle."""
    if dim is None:
        return _median(skips_nan, x.ravel(), 0)[0] if x.size else as_array(math.nan, x._view.dtype)
    axis, rows = axis_of(x, dim), lines(x)
    if not (length := rows.shape[axis]):
        raise IndexError(f"expected reduction dim {axis} to have non-zero size")
    numbers = ops.count_nonzero(rows == rows, axis, keepdims=True)
    rank = ops.maximum(numbers - 1, 0) // 2
    if not skips_nan:
        rank = ops.where(numbers < length, numbers, rank)
    return _kept(x, axis, keepdim, *(picked(each, rank, axis) for each in sort(rows, axis)))


implements("median median.dim")(functools.partial(_median, False))
implements("nanmedian nanmedian.dim")(functools.partial(_median, True))


@implements("searchsorted.Tensor searchsorted.Scalar")
def searchsorted(
    edges: Array, values: Any, *, out_int32: bool = False, right: bool = False, side: Any = None, sorter: Any = None
) -> Array:
    if side not in (None, "left", "right") or (right and side == "left"):
        raise ValueError(f"side is 'left' or 'right', and must agree with right={right}; it is {side!r}")
    dtype, right = result_dtype((edges, values)), right or side == "right"
    edges, values = cast(edges, dtype), as_array(values, dtype)
    if sorter is not None:
        edges = ops.take_along_axis(edges, sorter, -1)
    if edges.ndim == 1:
        return cast(ops.searchsorted(edges, values, "right" if right else "left"), I32 if out_int32 else I64)
    if edges.shape[:-1] != values.shape[:-1]:
        raise ValueError(f"the shapes {edges.shape} and {values.shape} must agree but for their last axes")
    length, places = edges.shape[-1], ops.zeros(values.shape, "i64")
    for bit in reversed(range(length.bit_length())):  # A binary search in all rows at once.
        tried = places + (1 << bit)
        edge = picked(edges, tried - 1, edges.ndim - 1)
        places = ops.where((tried > length) | (edge > values if right else edge >= values), places, tried)
    return cast(places, I32 if out_int32 else I64)


@implements("bucketize.Tensor bucketize.Scalar")
def bucketize(values: Any, edges: Array, **options: Any) -> Array:
    if edges.ndim != 1:
        raise ValueError(f"the boundaries must be a vector, not of the shape {edges.shape}")
    return searchsorted(edges, values, **options)


@implements("isin.Tensor_Tensor isin.Tensor_Scalar isin.Scalar_Tensor")
def isin(x: Any, members: Any, *, assume_unique: bool = False, invert: bool = False) -> Array:
    dtype = result_dtype((x, members))
    return ops.isin(as_array(x, dtype), as_array(members, dtype), invert=invert)


@implements("_unique2")
def unique(x: Array, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False) -> Any:
    values, inverse, counts = ops.unique(x.ravel(), False, True, True, equal_nan=False)
    return values, inverse.reshape(x.shape), counts


implements("_unique")(lambda x, *options: unique(x)[:2])


@implements("unique_dim")
def unique_dim(x: Array, dim: int, *options: bool) -> tuple[Array, ...]:
    values, inverse, counts = ops.unique(x, False, True, True, axis_of(x, dim), equal_nan=False)
    return values, inverse.ravel(), counts


@implements("unique_consecutive")
def unique_consecutive(x: Array, return_inverse: bool = False, return_counts: bool = False, dim: Any = None) -> Any:
    items = x.ravel() if dim is None else ops.moveaxis(lines(x), dim, 0)
    is_first = ops.ones(items.shape[0], "bool")
    is_first[1:] = (items[1:] != items[:-1]).any(tuple(range(1, items.ndim)))
    starts, inverse = ops.flatnonzero(is_first), is_first.cumsum() - 1
    values, counts = items.take(starts, 0, mode="clip"), ops.diff(starts, append=items.shape[0])
    return (
        (values, inverse.reshape(x.shape), counts) if dim is None else (ops.moveaxis(values, 0, dim), inverse, counts)
    )


@implements("bincount")
def bincount(x: Array, weights: Array | None = None, minlength: int = 0) -> Array:
    counts = ops.bincount(x, weights, minlength)
    return like(counts, weights) if weights is not None and weights.dtype == "float32" else counts


@implements("histc")
def histc(x: Array, bins: int = 100, low: Any = 0, high: Any = 0) -> Array:
    if low == high and x.size:
        low, high = x.min().item(), x.max().item()
    if low == high:
        low, high = low - 1, high + 1
    if bins < 1 or not -math.inf < low < high < math.inf:
        raise ValueError(f"{bins} bins cannot span the range from {low} to {high}")
    values = x.ravel() if x._view.dtype.is_float else cast(x.ravel(), F64)
    places = ops.minimum(cast((values - low) * bins / (high - low), I64), bins - 1)
    return like(ops.bincount(ops.where((values >= low) & (values <= high), places, -1), length=bins), x)
