"""NumPy's reductions and scans, with all of their options."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import array_api as xp
from ..._base import host
from ..._core.array import Array, asarray, device_of
from ..._functions.table_ops import BUILTIN
from .shared import IMPLEMENTED, delivered, implements, numpy_dtype, register

# For each reduction: the op that joins two results, and the element that changes nothing, if all dtypes have one.
REDUCTIONS = {
    "sum": ("add", False),
    "prod": ("multiply", True),
    "any": ("logical_or", False),
    "all": ("logical_and", True),
    "max": ("maximum", None),
    "min": ("minimum", None),
}


def reduce(
    name: str,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """One of `REDUCTIONS`, with all of NumPy's options."""
    dtype, fold = numpy_dtype(dtype), BUILTIN[name]
    if initial is None and where is True:
        return fold(a, axis, dtype=dtype, out=out, keepdims=keepdims)
    join, identity = REDUCTIONS[name]
    x = asarray(a, device=device_of([a, where, out]))
    if identity is None:
        if initial is None:
            raise ValueError(f"{name} with where= needs initial=, for the places where nothing is chosen")
        identity = initial = _element(initial, x)
    if where is not True:
        x = BUILTIN["where"](where, x, identity, out=x.copy())  # `out` keeps the mask from enlarging x.
    if x.size or name not in ("max", "min"):
        result = fold(x, axis, dtype=dtype, keepdims=keepdims)
    else:
        result = x.any(axis, keepdims=keepdims).astype(x.dtype if dtype is None else dtype)
        result[...] = initial
    return delivered(name, result if initial is None else BUILTIN[join](result, _element(initial, result)), out)


def _element(scalar: Any, like: Array) -> Any:
    return like.dtype.type(scalar) if host.is_scalar(scalar) else asarray(scalar, like.dtype, like.device)


def _extreme(
    name: str, a: Any, axis: Any = None, out: Any = None, keepdims: bool = False, initial: Any = None, where: Any = True
) -> Array:
    return reduce(name, a, axis, None, out, keepdims, initial, where)


def _place(name: str, a: Any, axis: Any = None, out: Any = None, *, keepdims: bool = False) -> Array:
    return BUILTIN[name](a, axis, out=out, keepdims=keepdims)


def _spread(
    name: str,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float = 0,
) -> Array:
    return BUILTIN[name](a, axis, dtype=numpy_dtype(dtype), out=out, keepdims=keepdims, ddof=ddof or correction)


def _scan(name: str, a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Array:
    return BUILTIN[name](a, axis, dtype=numpy_dtype(dtype), out=out)


def _ignoring_nan(function: Callable[..., Array], filler: bool) -> Callable[..., Array]:
    return lambda a, *arguments, **options: function(xp.where(a != a, filler, a), *arguments, **options)


def _nan_extreme(name: str, filler: float, a: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> Array:
    if a.dtype.kind in "biu":
        return BUILTIN[name](a, axis, out=out, keepdims=keepdims)
    missing = xp.isnan(a)
    extreme = BUILTIN[name](xp.where(missing, filler, a), axis, keepdims=keepdims)
    return delivered(name, xp.where(missing.all(axis, keepdims=keepdims), math.nan, extreme), out)


for _shared, _names in (
    (reduce, "sum prod"),
    (_extreme, "max min amax amin any all"),
    (_place, "argmax argmin"),
    (_spread, "var std"),
    (_scan, "cumsum cumprod"),
):
    for _name in _names.split():
        register(_name, functools.partial(_shared, BUILTIN[_name].__name__))

for _name in ("sum", "prod", "cumsum", "cumprod"):
    register(f"nan{_name}", _ignoring_nan(IMPLEMENTED[getattr(np, _name)], _name.endswith("prod")))

register("nanmax", functools.partial(_nan_extreme, "max", -math.inf))
register("nanmin", functools.partial(_nan_extreme, "min", math.inf))
register("cumulative_sum", xp.cumulative_sum)
register("cumulative_prod", xp.cumulative_prod)
register("count_nonzero", lambda a, axis=None, *, keepdims=False: xp.count_nonzero(a, axis=axis, keepdims=keepdims))


@implements("mean")
def _mean(a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False) -> Array:
    return BUILTIN["mean"](a, axis, dtype=numpy_dtype(dtype), out=out, keepdims=keepdims)


@implements("nanmean")
def _nanmean(a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False) -> Array:
    if a.dtype.kind in "biu":
        return _mean(a, axis, dtype, out, keepdims)
    present, dtype = a == a, a.dtype if dtype is None else np.dtype(dtype)
    total = xp.where(present, a, 0).sum(axis, dtype=xp.result_type(dtype, xp.float32), keepdims=keepdims)
    return delivered("nanmean", (total / present.sum(axis, keepdims=keepdims)).astype(dtype, copy=False), out)


def _nan_spread(
    name: str,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float = 0,
) -> Array:
    if a.dtype.kind in "biu":
        return _spread(name, a, axis, dtype, out, ddof, keepdims, correction=correction)
    dtype = a.dtype if dtype is None else np.dtype(dtype)
    x = a.astype(xp.result_type(a, dtype, xp.float32), copy=False)
    present = x == x
    squares = xp.square(xp.where(present, x - _nanmean(x, axis, keepdims=True), 0)).sum(axis, keepdims=keepdims)
    freedom = present.sum(axis, keepdims=keepdims).astype(x.dtype) - float(ddof or correction)
    variance = xp.where(freedom > 0, squares / freedom, math.nan)
    return delivered(f"nan{name}", (xp.sqrt(variance) if name == "std" else variance).astype(dtype, copy=False), out)


register("nanvar", functools.partial(_nan_spread, "var"))
register("nanstd", functools.partial(_nan_spread, "std"))


@implements("ptp")
def _ptp(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> Array:
    return BUILTIN["subtract"](a.max(axis, keepdims=keepdims), a.min(axis, keepdims=keepdims), out=out)
