"""Reading and writing by indices and masks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ...._base.dtypes import BOOL, I64, U8, DType
from ...._core.array import Array, wrap
from ...._core.registry import ops
from ...._functions.assignment import apply_at
from ...._functions.indexing import checked
from ...._functions.indices import along_lines, picked
from ...._primitives.scatter import scatter_into
from .operands import along, as_array, axis_of, cast, element, fitting, like, lines, same_dtype, wide
from .table import implements

_REDUCTIONS = {"sum": "add", "mean": "add", "prod": "multiply", "amin": "minimum", "amax": "maximum"}


def in_range(indices: Array, length: int) -> Array:
    """Check indices that may not count from the end. This waits for the device."""
    if indices.size and not indices._view.dtype.is_integer:
        raise TypeError(f"indices must be integers, not {indices.dtype}")
    if not (places := cast(indices, I64)).size:
        return places
    try:
        return wrap(checked(places.device, [ops.where(places < 0, length, places)._view], [length], "raise")[0])
    except IndexError:
        raise IndexError(f"an index is out of range: each must be at least 0 and less than {length}") from None


def added_at(shape: Sequence[int], indices: Array, values: Array, axis: int) -> Array:
    """The gradient of `take`, with indices that need no check."""
    totals = ops.zeros(shape, values.dtype)
    if values.size:
        ops.scatter(totals, indices, values, axis, reduce="add", mode="clip")
    return totals


def _corner(x: Array, shape: Sequence[int], whole_axis: int | None = None) -> Array:
    """The first elements along each axis, which are all that an index of this shape reaches."""
    if x.ndim != len(shape) or any(n > x.shape[axis] for axis, n in enumerate(shape) if axis != whole_axis):
        raise ValueError(f"an index of the shape {shape} does not fit a tensor of {x.shape}")
    return x[tuple(slice(None if axis == whole_axis else n) for axis, n in enumerate(shape))]


def _key(indices: Sequence[Array | None]) -> tuple[Any, ...]:
    return tuple(slice(None) if x is None else cast(x, BOOL) if x._view.dtype is U8 else x for x in indices)


@implements("index.Tensor _unsafe_index.Tensor")
def index(x: Array, indices: Sequence[Array | None]) -> Array:
    return x[_key(indices)]


@implements("index_put _unsafe_index_put")
def index_put(
    x: Array, indices: Any, values: Any, accumulate: bool = False, unsafe: bool = False, *, out: Array | None = None
) -> Array:
    result, values = x.copy() if out is None else out, as_array(values, x._view.dtype)
    if values.size == 1:
        values = values.reshape(())
    if accumulate:
        apply_at("add", result, _key(indices), values)
    else:
        result[_key(indices)] = values
    return result


@implements("index_select")
def index_select(x: Array, dim: int, indices: Array) -> Array:
    axis = axis_of(x, dim)
    if indices.ndim > 1:
        raise IndexError(f"the index must be a vector, not of the shape {indices.shape}")
    result = lines(x).take(in_range(lines(indices), lines(x).shape[axis]), axis, mode="clip")
    return result if x.ndim else result.reshape(())


@implements("embedding")
def embedding(weight: Array, indices: Array, *options: Any) -> Array:
    return weight.take(in_range(indices, weight.shape[0]), 0, mode="clip")


@implements("embedding_dense_backward")
def embedding_backward(grad: Array, indices: Array, count: int, padding_idx: int, scale_grad_by_freq: bool) -> Array:
    totals = added_at((count, grad.shape[-1]), indices, grad, 0)
    if scale_grad_by_freq:
        totals = totals / like(ops.maximum(ops.bincount(indices.ravel(), length=count), 1), totals)[:, None]
    if padding_idx >= 0:
        totals[padding_idx] = 0
    return totals


@implements("gather")
def gather(x: Array, dim: int, indices: Array, *, sparse_grad: bool = False) -> Array:
    axis, places = axis_of(x, dim), lines(indices)
    if not indices.size:
        return ops.empty(indices.shape, x.dtype)
    source = _corner(lines(x), places.shape, axis)
    return picked(source, in_range(places, source.shape[axis]), axis).reshape(indices.shape)


def _scatter_into(target: Array, axis: int, places: Array, values: Any, reduce: str | None) -> Array:
    """The places are checked, and have at least one axis."""
    if places.size:
        values = _corner(lines(values), places.shape) if type(values) is Array else as_array(values, target._view.dtype)
        region, indices, params = along_lines(
            _corner(lines(target), places.shape, axis)._view, places._view, axis, "clip"
        )
        scatter_into(region, indices, values._view, params, reduce)
    return target


@implements("scatter.src scatter.value scatter.reduce scatter.value_reduce")
def scatter(x: Array, dim: int, indices: Array, values: Any, *, reduce: Any = None, out: Array | None = None) -> Array:
    if reduce not in (None, "add", "multiply"):
        raise ValueError(f"reduce is 'add' or 'multiply', not {reduce!r}")
    axis = axis_of(x, dim)
    if type(values) is Array:
        same_dtype(x, values)
    else:
        values = fitting(values, x._view.dtype)
    places = in_range(lines(indices), lines(x).shape[axis])
    return _scatter_into(x.copy() if out is None else out, axis, places, values, reduce)


@implements("scatter_add")
def scatter_add(x: Array, dim: int, indices: Array, values: Array, *, out: Array | None = None) -> Array:
    return scatter(x, dim, indices, values, reduce="add", out=out)


def _identity(reduce: str, dtype: DType) -> Any:
    least, greatest = (-math.inf, math.inf) if dtype.is_float else (dtype.min, dtype.max)
    return {"add": 0, "multiply": 1, "minimum": greatest, "maximum": least}[reduce]


@implements("scatter_reduce.two")
def scatter_reduce(x: Array, dim: int, indices: Array, values: Array, reduce: str, *, include_self: bool = True) -> Any:
    if reduce not in _REDUCTIONS:
        raise ValueError(f"reduce is one of {', '.join(_REDUCTIONS)}, not {reduce!r}")
    same_dtype(x, values)
    axis, how, result = axis_of(x, dim), _REDUCTIONS[reduce], x.copy()
    places = in_range(lines(indices), lines(x).shape[axis])
    if not include_self:
        _scatter_into(result, axis, places, _identity(how, x._view.dtype), None)
    _scatter_into(result, axis, places, values, how)
    if reduce != "mean":
        return result
    counts = ops.maximum(_scatter_into(ops.full(x.shape, int(include_self), "i32"), axis, places, 1, "add"), 1)
    return like(wide(result) / like(counts, wide(result)) if x._view.dtype.is_float else result // counts, x)


@implements("index_reduce")
def index_reduce(x: Array, dim: int, indices: Array, values: Array, reduce: str, *, include_self: bool = True) -> Array:
    places = ops.broadcast_to(along(indices, axis_of(x, dim), max(x.ndim, 1)), lines(values).shape)
    return scatter_reduce(x, dim, places, values, reduce, include_self=include_self)


def _write_slices(x: Array, dim: int, indices: Array, values: Array, reduce: str | None, out: Array | None) -> Array:
    same_dtype(x, values)
    result, axis, shape = x.copy() if out is None else out, axis_of(x, dim), lines(x).shape
    if lines(values).shape != (expected := (*shape[:axis], indices.size, *shape[axis + 1 :])):
        raise ValueError(f"the source must have the shape {expected}, not {values.shape}")
    ops.scatter(lines(result), in_range(lines(indices), shape[axis]), lines(values), axis, reduce=reduce, mode="clip")
    return result


@implements("index_add")
def index_add(x: Array, dim: int, indices: Array, values: Array, *, alpha: Any = 1, out: Array | None = None) -> Array:
    return _write_slices(x, dim, indices, values if alpha == 1 else values * element(alpha, x._view.dtype), "add", out)


@implements("index_copy")
def index_copy(x: Array, dim: int, indices: Array, values: Array, *, out: Array | None = None) -> Array:
    return _write_slices(x, dim, indices, values, None, out)


@implements("index_fill.int_Scalar index_fill.int_Tensor")
def index_fill(x: Array, dim: int, indices: Array, value: Any, *, out: Array | None = None) -> Array:
    result, dtype = x.copy() if out is None else out, x._view.dtype
    ops.scatter(lines(result), lines(indices), as_array(fitting(value, dtype), dtype), axis_of(x, dim))
    return result


implements("take")(lambda x, indices: lines(x).take(indices))


@implements("put")
def put(x: Array, indices: Array, values: Array, accumulate: bool = False) -> Array:
    result = x.copy()
    ops.scatter(result.reshape(-1), indices.ravel(), values.ravel(), reduce="add" if accumulate else None)
    return result


@implements("nonzero")
def nonzero(x: Array) -> Array:
    return ops.argwhere(x) if x.ndim else ops.argwhere(x[None])[:, :0]


@implements("nonzero_static")
def nonzero_static(x: Array, *, size: int, fill_value: int = -1) -> Array:
    return ops.argwhere(lines(x), size=size, fill_value=fill_value)[:, : x.ndim]


@implements("masked_select")
def masked_select(x: Array, mask: Array) -> Array:
    if mask._view.dtype is not BOOL:
        raise TypeError(f"the mask must hold bools, not {mask.dtype}")
    x, mask = ops.broadcast_arrays(lines(x), mask)
    return x[mask]


@implements("masked_scatter")
def masked_scatter(x: Array, mask: Array, values: Array) -> Array:
    same_dtype(x, values)
    x, mask = ops.broadcast_arrays(x, mask)
    if not x.size:
        return x
    # Place 0 is for the elements before the first true one.
    places = in_range(mask.ravel().cumsum(), values.size + 1).reshape(x.shape) - 1
    return ops.where(mask, values.ravel().take(places, mode="clip"), x) if values.size else x


@implements("repeat_interleave.Tensor")
def repeat_interleave(repeats: Array, *, output_size: int | None = None) -> Array:
    if output_size is None:
        return like(ops.repeat(ops.arange(repeats.size), repeats), repeats)
    return like(ops.searchsorted(repeats.cumsum(), ops.arange(output_size), "right"), repeats)
