"""Reductions and scans."""

from __future__ import annotations

import functools
import math
from typing import Any

from ...._base.dtypes import BOOL, F64, I64, U8
from ...._core.array import Array
from ...._core.registry import ops
from ..dtypes import from_torch, result_dtype
from .operands import along, axes_of, axis_of, cast, like, lines, sliced, wide
from .table import implements


def _accumulated(function: Any, x: Array, dtype: Any, *arguments: Any, **keywords: Any) -> Array:
    """Integers and bools accumulate as i64, unless a dtype is given."""
    wanted = from_torch(dtype, x._view.dtype if x._view.dtype.is_float else I64)
    return cast(function(x if dtype is None else cast(x, wanted), *arguments, **keywords), wanted)


def _floats(x: Array, dtype: Any = None) -> Array:
    if not (wanted := from_torch(dtype, x._view.dtype)).is_float:
        raise TypeError(f"expected a floating point dtype, not {wanted.numpy}")
    return cast(x, wanted)


@implements("sum sum.dim_IntList")
def total(x: Array, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Array:
    return _accumulated(ops.sum, x, dtype, axes_of(x, dim), keepdims=keepdim)


@implements("nansum")
def nansum(x: Array, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Array:
    return total(ops.where(ops.isnan(x), False, x), dim, keepdim, dtype=dtype)


@implements("prod prod.dim_int")
def prod(x: Array, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Array:
    return _accumulated(ops.prod, x, dtype, axes_of(x, dim), keepdims=keepdim)


@implements("mean mean.dim")
def mean(x: Array, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Array:
    return _floats(x, dtype).mean(axes_of(x, dim), keepdims=keepdim)


@implements("var.correction")
def var(x: Array, dim: Any = None, *, correction: Any = None, keepdim: bool = False, root: bool = False) -> Array:
    axes, correction = axes_of(x, dim), 1 if correction is None else correction
    count = math.prod(x.shape[axis] for axis in axes)
    result = wide(_floats(x)).var(axes, keepdims=keepdim)
    if correction:
        result = result * (count / (count - correction) if count > correction else math.inf)
    return like(ops.sqrt(result) if root else result, x)


implements("std.correction")(functools.partial(var, root=True))


@implements("var_mean.correction")
def var_mean(x: Array, dim: Any = None, **options: Any) -> tuple[Array, Array]:
    return var(x, dim, **options), mean(x, dim, options.get("keepdim", False))


implements("std_mean.correction")(functools.partial(var_mean, root=True))


@implements("logsumexp")
def logsumexp(x: Array, dim: Any, keepdim: bool = False) -> Array:
    return ops.logsumexp(cast(x, result_dtype((x, 1.0))), axes_of(x, dim), keepdims=keepdim)


@implements("linalg_vector_norm")
def vector_norm(x: Array, order: Any = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Array:
    x, axes = _floats(x, dtype), axes_of(x, dim)
    if order == 2:
        result = ops.sqrt(ops.sum_squares(wide(x), axes, keepdims=keepdim))
    elif order == 0:
        result = ops.count_nonzero(x, axes, keepdims=keepdim)
    elif math.isinf(order):
        result = (ops.max if order > 0 else ops.min)(abs(x), axes, keepdims=keepdim)
    elif order == 1:
        result = abs(x).sum(axes, keepdims=keepdim)
    else:
        result = ops.pow(ops.pow(abs(wide(x)), float(order)).sum(axes, keepdims=keepdim), 1 / order)
    return like(result, x)


@implements("count_nonzero.dim_IntList")
def count_nonzero(x: Array, dim: Any) -> Array:
    return ops.count_nonzero(x, axes_of(x, dim))


def _truth(name: str, x: Array, dim: Any = None, keepdim: bool = False) -> Array:
    axes = () if isinstance(dim, tuple | list) and not dim else axes_of(x, dim)
    return cast(getattr(ops, name)(x, axes, keepdims=keepdim), U8 if x._view.dtype is U8 else BOOL)


def _extreme(name: str, x: Array, dim: Any = None, keepdim: bool = False) -> Array:
    return getattr(ops, name)(x, axes_of(x, dim), keepdims=keepdim)


def _arg_extreme(name: str, x: Array, dim: int | None = None, keepdim: bool = False) -> Array:
    axis = None if dim is None else axis_of(x, dim)
    return getattr(ops, f"arg{name}")(lines(x), axis, keepdims=keepdim and x.ndim > 0)


def _extreme_and_place(name: str, *arguments: Any) -> tuple[Array, Array]:
    return _extreme(name, *arguments), _arg_extreme(name, *arguments)


def _scan(name: str, x: Array, dim: int, *, dtype: Any = None) -> Array:
    return _accumulated(getattr(ops, name), lines(x), dtype, axis_of(x, dim)).reshape(x.shape)


def _running_extreme(name: str, x: Array, dim: int) -> tuple[Array, Array]:
    """Of ties, the last is the one whose index is given."""
    axis, rows = axis_of(x, dim), lines(x)
    values = getattr(ops, f"cum{name}")(rows, axis)
    places = ops.where((rows == values) | ops.isnan(rows), along(ops.arange(rows.shape[axis]), axis, rows.ndim), 0)
    return values.reshape(x.shape), ops.cummax(places, axis).reshape(x.shape)


for _name in ("any", "all"):
    implements(f"{_name} {_name}.dim {_name}.dims")(functools.partial(_truth, _name))
for _name in ("cumsum", "cumprod"):
    implements(_name)(functools.partial(_scan, _name))
for _name in ("min", "max"):
    implements(f"{_name} a{_name}")(functools.partial(_extreme, _name))
    implements(f"arg{_name}")(functools.partial(_arg_extreme, _name))
    implements(f"{_name}.dim")(functools.partial(_extreme_and_place, _name))
    implements(f"cum{_name}")(functools.partial(_running_extreme, _name))


@implements("logcumsumexp _logcumsumexp")
def logcumsumexp(x: Array, dim: int) -> Array:
    """By doubling, since no one shift would keep all the sums in range. In f64, the many roundings do not show."""
    axis, sums, step = axis_of(x, dim), lines(cast(_floats(x), F64)), 1
    while step < sums.shape[axis]:
        later = ops.logaddexp(sliced(sums, axis, step, None), sliced(sums, axis, -step))
        sums, step = ops.concatenate([sliced(sums, axis, step), later], axis), 2 * step
    return like(sums, x).reshape(x.shape)


@implements("equal")
def equal(x: Array, y: Array) -> bool:
    dtype = result_dtype((x, y))
    return ops.array_equal(cast(x, dtype), cast(y, dtype))
