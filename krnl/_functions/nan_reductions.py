"""Reductions and scans that leave NaN out."""

from __future__ import annotations

import contextlib
import math
from typing import Any, SupportsIndex

from .._base.dtypes import DTypeLike, to_dtype
from .._base.errors import CaptureError
from .._base.layout import ShapeLike
from .._base.scalar import to_number
from .._core.array import Array
from .dtype_info import result_type
from .operands import delivered, operand
from .reductions import chosen_ddof, reduce
from .table_ops import BUILTIN


def nansum(
    a: Any,
    axis: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """Sum the elements that are not NaN.

    Args:
        a: An array.
        axis: The axes to reduce, by default all.
        dtype: The result's dtype, by default as for `sum`.
        out: An array to write the result to.
        keepdims: Whether the reduced axes stay, with length 1.
        initial: A value to start from.
        where: A mask of the elements to include.

    Example:
        >>> krnl.nansum(np.float32([2, np.nan, 3])).item()
        5.0
    """
    return reduce("sum", _filled(operand(a, where, out), False), axis, dtype, out, keepdims, initial, where)


def nanprod(
    a: Any,
    axis: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """Multiply the elements that are not NaN.

    Args:
        a: An array.
        axis: The axes to reduce, by default all.
        dtype: The result's dtype, by default as for `prod`.
        out: An array to write the result to.
        keepdims: Whether the reduced axes stay, with length 1.
        initial: A value to start from.
        where: A mask of the elements to include.

    Example:
        >>> krnl.nanprod(np.float32([2, np.nan, 3])).item()
        6.0
    """
    return reduce("prod", _filled(operand(a, where, out), True), axis, dtype, out, keepdims, initial, where)


def nancumsum(
    a: Any, axis: SupportsIndex | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """Return the running sum, with NaN counted as 0.

    Args:
        a: An array.
        axis: The axis to scan. By default the array is flattened.
        dtype: The result's dtype, by default as for `cumsum`.
        out: An array to write the result to.

    Example:
        >>> krnl.nancumsum(np.float32([2, np.nan, 3])).tolist()
        [2.0, 2.0, 5.0]
    """
    return BUILTIN["cumsum"](_filled(operand(a, out), False), axis, dtype=dtype, out=out)


def nancumprod(
    a: Any, axis: SupportsIndex | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """Return the running product, with NaN counted as 1.

    Args:
        a: An array.
        axis: The axis to scan. By default the array is flattened.
        dtype: The result's dtype, by default as for `cumprod`.
        out: An array to write the result to.

    Example:
        >>> krnl.nancumprod(np.float32([2, np.nan, 3])).tolist()
        [2.0, 2.0, 6.0]
    """
    return BUILTIN["cumprod"](_filled(operand(a, out), True), axis, dtype=dtype, out=out)


def nanmax(a: Any, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """Return the largest element that is not NaN, or NaN if all are.

    Args:
        a: An array.
        axis: The axes to reduce, by default all.
        out: An array to write the result to.
        keepdims: Whether the reduced axes stay, with length 1.

    Example:
        >>> krnl.nanmax(np.float32([2, np.nan, 3])).item()
        3.0
    """
    return _extreme("max", -math.inf, operand(a, out), axis, out, keepdims)


def nanmin(a: Any, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """Return the smallest element that is not NaN, or NaN if all are.

    Args:
        a: An array.
        axis: The axes to reduce, by default all.
        out: An array to write the result to.
        keepdims: Whether the reduced axes stay, with length 1.

    Example:
        >>> krnl.nanmin(np.float32([2, np.nan, 3])).item()
        2.0
    """
    return _extreme("min", math.inf, operand(a, out), axis, out, keepdims)


def nanargmax(a: Any, axis: SupportsIndex | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
    """Return the index of the first largest element that is not NaN.

    If all are NaN it raises ValueError, for which it waits. Under `fuse`, `grad` or `capture` the index is then -1.

    Args:
        a: An array.
        axis: The axis to search. By default the array is flattened.
        out: An array to write the result to.
        keepdims: Whether the axis stays, with length 1.

    Example:
        >>> krnl.nanargmax(np.float32([2, np.nan, 3])).item()
        2
    """
    return _index_of_extreme("argmax", -math.inf, operand(a, out), axis, out, keepdims)


def nanargmin(a: Any, axis: SupportsIndex | None = None, out: Array | None = None, *, keepdims: bool = False) -> Array:
    """Return the index of the first smallest element that is not NaN.

    If all are NaN it raises ValueError, for which it waits. Under `fuse`, `grad` or `capture` the index is then -1.

    Args:
        a: An array.
        axis: The axis to search. By default the array is flattened.
        out: An array to write the result to.
        keepdims: Whether the axis stays, with length 1.

    Example:
        >>> krnl.nanargmin(np.float32([2, np.nan, 3])).item()
        0
    """
    return _index_of_extreme("argmin", math.inf, operand(a, out), axis, out, keepdims)


def nanmean(
    a: Any,
    axis: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """Return the mean of the elements that are not NaN, or NaN if all are.

    Args:
        a: An array.
        axis: The axes to reduce, by default all.
        dtype: The result's dtype, by default as for `mean`.
        out: An array to write the result to.
        keepdims: Whether the reduced axes stay, with length 1.

    Example:
        >>> krnl.nanmean(np.float32([2, np.nan, 3])).item()
        2.5
    """
    x = operand(a, out)
    if _has_no_nan(x):
        return BUILTIN["mean"](x, axis, dtype=dtype, out=out, keepdims=keepdims)
    present, dtype = x == x, x.dtype if dtype is None else dtype
    total = BUILTIN["where"](present, x, 0).sum(axis, dtype=result_type(dtype, "f32"), keepdims=keepdims)
    return delivered("nanmean", (total / present.sum(axis, keepdims=keepdims)).astype(dtype, copy=False), out)


def nanvar(
    a: Any,
    axis: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float = 0,
) -> Array:
    """Return the variance of the elements that are not NaN, or NaN if there are no more than `ddof`.

    Args:
        a: An array.
        axis: The axes to reduce, by default all.
        dtype: The result's dtype, by default as for `var`.
        out: An array to write the result to.
        ddof: What to subtract from the count, for the divisor.
        keepdims: Whether the reduced axes stay, with length 1.
        correction: Another name for `ddof`.

    Example:
        >>> krnl.nanvar(np.float32([1, np.nan, 5])).item()
        4.0
    """
    return _spread("var", operand(a, out), axis, dtype, out, chosen_ddof(ddof, correction), keepdims)


def nanstd(
    a: Any,
    axis: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float = 0,
) -> Array:
    """Return the standard deviation of the elements that are not NaN, or NaN if there are no more than `ddof`.

    Args:
        a: An array.
        axis: The axes to reduce, by default all.
        dtype: The result's dtype, by default as for `std`.
        out: An array to write the result to.
        ddof: What to subtract from the count, for the divisor.
        keepdims: Whether the reduced axes stay, with length 1.
        correction: Another name for `ddof`.

    Example:
        >>> krnl.nanstd(np.float32([1, np.nan, 5])).item()
        2.0
    """
    return _spread("std", operand(a, out), axis, dtype, out, chosen_ddof(ddof, correction), keepdims)


def _has_no_nan(x: Array) -> bool:
    return x.dtype.kind in "biu"


def _filled(x: Array, filler: bool) -> Array:
    """Replace NaN by a bool, which promotes no dtype."""
    return x if _has_no_nan(x) else BUILTIN["where"](x != x, filler, x)


def _extreme(name: str, filler: float, x: Array, axis: ShapeLike | None, out: Array | None, keepdims: bool) -> Array:
    if _has_no_nan(x):
        return BUILTIN[name](x, axis, out=out, keepdims=keepdims)
    where, missing = BUILTIN["where"], BUILTIN["isnan"](x)
    extreme = BUILTIN[name](where(missing, filler, x), axis, keepdims=keepdims)
    return delivered(f"nan{name}", where(missing.all(axis, keepdims=keepdims), math.nan, extreme), out)


def _index_of_extreme(name: str, filler: float, x: Array, axis: Any, out: Array | None, keepdims: bool) -> Array:
    if _has_no_nan(x):
        return BUILTIN[name](x, axis, out=out, keepdims=keepdims)
    where, missing = BUILTIN["where"], BUILTIN["isnan"](x)
    place = BUILTIN[name](where(missing, filler, x), axis, keepdims=keepdims)
    is_void = missing.all(axis, keepdims=keepdims)
    with contextlib.suppress(TypeError, CaptureError):  # A traced or captured call cannot wait.
        if is_void.any():
            raise ValueError(f"nan{name}: all elements of a slice are NaN")
    return delivered(f"nan{name}", where(is_void, -1, place), out)


def _spread(
    name: str, x: Array, axis: ShapeLike | None, dtype: DTypeLike | None, out: Array | None, ddof: float, keepdims: bool
) -> Array:
    if _has_no_nan(x):
        return BUILTIN[name](x, axis, dtype=dtype, out=out, keepdims=keepdims, ddof=ddof)
    where, dtype = BUILTIN["where"], to_dtype(x.dtype).real_dtype.numpy if dtype is None else dtype
    x = x.astype(result_type(x, dtype, "f32"), copy=False)
    present = x == x
    distances = where(present, x - nanmean(x, axis, keepdims=True), 0)
    square = BUILTIN["square"]
    terms = square(distances.real) + square(distances.imag) if x.dtype.kind == "c" else square(distances)
    squares = terms.sum(axis, keepdims=keepdims)
    freedom = present.sum(axis, keepdims=keepdims).astype(squares.dtype) - to_number(ddof)
    variance = where(freedom > 0, squares / freedom, math.nan)
    result = BUILTIN["sqrt"](variance) if name == "std" else variance
    return delivered(f"nan{name}", result.astype(dtype, copy=False), out)
