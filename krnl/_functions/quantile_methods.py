"""Quantiles from sorted rows, by each of NumPy's methods."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.dtypes import F64, DType, check_real, promote, promote_weak, to_dtype
from .._base.layout import ShapeLike, to_axes
from .._base.traced_numbers import TracedNumber
from .._core.array import Array
from .._core.convert import on_host
from .._core.registry import ops
from .._transforms.present import known_on_host
from .axes import moveaxis
from .creation import full
from .indexing import take
from .indices import picked
from .manipulation import broadcast_to
from .moments import aligned_weights
from .operands import dense, dense_operand, is_on_device
from .sorting import argsort, sort
from .table_ops import BUILTIN


def _plotting_position(alpha: float, beta: float, xp: Any, n: Any, q: Any) -> Any:
    return n * q + (alpha + q * (1 - alpha - beta)) - 1


def _averaged_inverted_cdf(xp: Any, n: Any, q: Any) -> Any:
    position = n * q - 1
    return xp.where(position == xp.floor(position), position + 0.5, xp.ceil(position))


# Where the quantile q lies among n sorted elements, as Hyndman and Fan (1996) define it. `xp` is NumPy or krnl.
_CHOOSING: dict[str, Callable[..., Any]] = {
    "lower": lambda xp, n, q: xp.floor((n - 1) * q),
    "higher": lambda xp, n, q: xp.ceil((n - 1) * q),
    "nearest": lambda xp, n, q: xp.rint((n - 1) * q),
    "inverted_cdf": lambda xp, n, q: xp.ceil(n * q - 1),
    "closest_observation": lambda xp, n, q: xp.rint(n * q) - 1,
}


METHODS: dict[str, Callable[..., Any]] = _CHOOSING | {
    "linear": lambda xp, n, q: (n - 1) * q,
    "midpoint": lambda xp, n, q: (xp.floor((n - 1) * q) + xp.ceil((n - 1) * q)) / 2,
    "averaged_inverted_cdf": _averaged_inverted_cdf,
    "interpolated_inverted_cdf": functools.partial(_plotting_position, 0, 1),
    "hazen": functools.partial(_plotting_position, 1 / 2, 1 / 2),
    "weibull": functools.partial(_plotting_position, 0, 0),
    "median_unbiased": functools.partial(_plotting_position, 1 / 3, 1 / 3),
    "normal_unbiased": functools.partial(_plotting_position, 3 / 8, 3 / 8),
}


def quantiles_of(
    x: Array,
    q: Any,
    axis: ShapeLike | None,
    keepdims: bool,
    method: str = "linear",
    weights: Any = None,
    *,
    top: int = 1,
    skips_nan: bool = False,
) -> Array:
    """Return the quantiles `q / top`, where `top` is 1, or 100 for percentiles."""
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f'only the method "inverted_cdf" takes weights, not {method!r}')
    check_real("a quantile", x._view.dtype)
    given = dense_operand(q, x) if is_on_device(q) or type(q) is TracedNumber else on_host(q, None)
    _check_range(given, top)
    is_weak = type(q) in (int, float, TracedNumber)
    dtype = _result_dtype(x._view.dtype, to_dtype(given.dtype), is_weak, top, method)

    axes = to_axes(axis, x.ndim)
    kept = [each for each in range(x.ndim) if each not in axes]
    lengths = [1 if each in axes else length for each, length in enumerate(x.shape) if keepdims or each in kept]
    if not x.size:
        return full((*given.shape, *lengths), math.nan, promote_weak(dtype, math.nan).name, x.device)

    def as_rows(x: Array) -> Array:
        return x.transpose([*kept, *axes]).reshape(math.prod(lengths), -1)

    fractions, skips_nan = given.astype("float64").reshape(-1) / top, skips_nan and x._view.dtype.is_float
    if weights is None:
        rows = sort(as_rows(x))
        result = _of_sorted(rows, fractions, method, dtype, skips_nan)
    else:
        spread = aligned_weights(dense_operand(weights, x), x.shape, None if axis is None else axes)
        order = argsort(rows := as_rows(x))
        rows, amounts = (picked(each, order, 1) for each in (rows, as_rows(broadcast_to(spread, x.shape))))
        # As in NumPy, the shares are compared in q's own precision.
        fractions = dense_operand(fractions.astype(given.dtype) if to_dtype(given.dtype).is_float else fractions, x)
        result = _first_reaching(rows, _shares(rows, amounts, skips_nan).astype(fractions.dtype, copy=False), fractions)
    if x._view.dtype.is_float and not skips_nan:
        result = BUILTIN["where"](BUILTIN["isnan"](rows[:, -1:]), math.nan, result)
    return moveaxis(result, 1, 0).reshape((*given.shape, *lengths))


def _of_sorted(rows: Array, fractions: Any, method: str, dtype: DType, skips_nan: bool) -> Array:
    """A column for each fraction. Their positions are worked out on the host, unless they depend on the device."""
    count: Any = rows.shape[1]
    if skips_nan:
        count = (count - BUILTIN["count_nonzero"](BUILTIN["isnan"](rows), 1, keepdims=True)).astype("f64")
        fractions = dense_operand(fractions, rows)
    xp = ops if isinstance(fractions, Array) else np
    positions = xp.maximum(xp.minimum(METHODS[method](xp, count, fractions), count - 1), 0)

    def at(places: Any) -> Array:
        places = places.astype("int64")
        return picked(rows, places, 1) if skips_nan else take(rows, places, 1, mode="clip")

    below = xp.floor(positions)
    if method in _CHOOSING or not dtype.is_float:
        return at(below)
    parts = dense([at(below), at(xp.ceil(positions)), positions - below])
    blend = BUILTIN["lerp"](*(part.astype(dtype.compute.name, copy=False) for part in parts))
    return blend.astype(dtype.name, copy=False)


def _shares(rows: Array, weights: Array, skips_nan: bool) -> Array:
    """The share of a row's weight that lies up to each element, or -1 before any does."""
    check_real("a quantile", weights._view.dtype)
    counted = weights.astype("f64", copy=False)
    if skips_nan:
        counted = BUILTIN["where"](BUILTIN["isnan"](rows), 0, counted)
    # A parallel sum may round differently from one element to the next, even where that adds nothing.
    sums = BUILTIN["cummax"](BUILTIN["where"](counted == 0, 0, counted.cumsum(1)), 1)
    totals = sums[:, -1:]
    is_valid = ((totals > 0) & (totals < math.inf)) | (skips_nan & BUILTIN["isnan"](rows[:, :1]))
    if (known := known_on_host((is_valid.all() & (weights >= 0).all())._view)) is not None and not known:
        raise ValueError("weights must be finite and not negative, and each quantile needs one that is not zero")
    return BUILTIN["where"](sums == 0, -1, sums / totals)


def _first_reaching(rows: Array, shares: Array, fractions: Array) -> Array:
    """A column for each fraction, with the first element whose share is at least that. It is a binary search."""
    places = full((len(rows), fractions.size), 0, "i64", rows.device)
    for bit in reversed(range((rows.shape[1] - 1).bit_length())):
        further = places + (1 << bit)
        places = BUILTIN["where"](picked(shares, further - 1, 1) < fractions, further, places)
    return picked(rows, places, 1)


def _result_dtype(elements: DType, q: DType, is_weak: bool, top: int, method: str) -> DType:
    if method in _CHOOSING or (method == "linear" and top == 1 and not q.is_float):
        return elements
    return promote_weak(elements, 0.5) if is_weak else promote(elements, q if q.is_float else F64)


def _check_range(q: Any, top: int) -> None:
    """A fused or captured q has no value to check, and takes the nearest end."""
    known = known_on_host(q._view) if isinstance(q, Array) else q
    if known is not None and not ((known >= 0) & (known <= top)).all():
        raise ValueError(f"{'quantiles' if top == 1 else 'percentiles'} must be from 0 to {top}")
