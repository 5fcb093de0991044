"""The standard's reductions, scans and differences.

Beyond the standard, they take the arguments that libraries send out of habit from NumPy.
"""

from __future__ import annotations

import math

from .._base.dtypes import DTypeLike
from .._base.layout import ShapeLike, to_axes
from .._core.array import Array
from .._core.convert import asarray
from .._functions import cumulative
from .._functions.creation import full
from .._functions.manipulation import concatenate
from .._functions.reductions import chosen_ddof
from .._functions.table_ops import BUILTIN
from ._spellings import unambiguous


def sum(x: Array, /, axis: ShapeLike | None = None, *, dtype: DTypeLike | None = None, keepdims: bool = False) -> Array:
    """The sum."""
    return BUILTIN["sum"](x, axis, dtype=unambiguous(dtype), keepdims=keepdims)


def prod(
    x: Array, /, axis: ShapeLike | None = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Array:
    """The product."""
    return BUILTIN["prod"](x, axis, dtype=unambiguous(dtype), keepdims=keepdims)


def max(x: Array, /, axis: ShapeLike | None = None, *, keepdims: bool = False) -> Array:
    """The largest element."""
    return BUILTIN["max"](x, axis, keepdims=keepdims)


def min(x: Array, /, axis: ShapeLike | None = None, *, keepdims: bool = False) -> Array:
    """The smallest element."""
    return BUILTIN["min"](x, axis, keepdims=keepdims)


def mean(
    x: Array, /, axis: ShapeLike | None = None, *, keepdims: bool = False, dtype: DTypeLike | None = None
) -> Array:
    """The sum over the count."""
    return BUILTIN["mean"](x, axis, dtype=unambiguous(dtype), keepdims=keepdims)


def all(x: Array, /, axis: ShapeLike | None = None, *, keepdims: bool = False) -> Array:
    """Whether every element is other than zero."""
    return BUILTIN["all"](x, axis, keepdims=keepdims)


def any(x: Array, /, axis: ShapeLike | None = None, *, keepdims: bool = False) -> Array:
    """Whether any element is other than zero."""
    return BUILTIN["any"](x, axis, keepdims=keepdims)


def count_nonzero(x: Array, /, axis: ShapeLike | None = None, *, keepdims: bool = False) -> Array:
    """How many elements are other than zero."""
    return BUILTIN["count_nonzero"](x, axis, keepdims=keepdims)


def argmax(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The index of the first largest element."""
    return BUILTIN["argmax"](x, axis, keepdims=keepdims)


def argmin(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The index of the first smallest element."""
    return BUILTIN["argmin"](x, axis, keepdims=keepdims)


def var(
    x: Array,
    /,
    axis: ShapeLike | None = None,
    *,
    correction: float = 0.0,
    keepdims: bool = False,
    dtype: DTypeLike | None = None,
    ddof: float = 0,
) -> Array:
    """The variance. It is NaN unless there are more elements than `correction`, which NumPy calls `ddof`."""
    return _var_or_std("var", asarray(x), axis, correction, keepdims, dtype, ddof)


def std(
    x: Array,
    /,
    axis: ShapeLike | None = None,
    *,
    correction: float = 0.0,
    keepdims: bool = False,
    dtype: DTypeLike | None = None,
    ddof: float = 0,
) -> Array:
    """The square root of the variance."""
    return _var_or_std("std", asarray(x), axis, correction, keepdims, dtype, ddof)


def cumulative_sum(
    x: Array, /, *, axis: int | None = None, dtype: DTypeLike | None = None, include_initial: bool = False
) -> Array:
    """The sum of the elements up to each one, along an axis that only a vector may leave out."""
    return cumulative.cumulative_sum(x, axis=axis, dtype=unambiguous(dtype), include_initial=include_initial)


def cumulative_prod(
    x: Array, /, *, axis: int | None = None, dtype: DTypeLike | None = None, include_initial: bool = False
) -> Array:
    """The product of the elements up to each one, along an axis that only a vector may leave out."""
    return cumulative.cumulative_prod(x, axis=axis, dtype=unambiguous(dtype), include_initial=include_initial)


def cumsum(x: Array, /, axis: int | None = None, *, dtype: DTypeLike | None = None) -> Array:
    """The sum of the elements up to each one, by default of the flattened array. The name is NumPy's."""
    return BUILTIN["cumsum"](x, axis, dtype=unambiguous(dtype))


def cumprod(x: Array, /, axis: int | None = None, *, dtype: DTypeLike | None = None) -> Array:
    """The product of the elements up to each one, by default of the flattened array. The name is NumPy's."""
    return BUILTIN["cumprod"](x, axis, dtype=unambiguous(dtype))


def diff(
    x: Array, /, n: int = 1, axis: int = -1, *, prepend: Array | None = None, append: Array | None = None
) -> Array:
    """Each element less the one before it, taken n times. Of bools, whether they differ."""
    if n == 0:  # NumPy leaves the ends out then.
        return concatenate([part for part in (prepend, x, append) if part is not None], axis)
    return cumulative.diff(x, n, axis, prepend, append)


def _var_or_std(
    name: str, x: Array, axis: ShapeLike | None, correction: float, keepdims: bool, dtype: DTypeLike | None, ddof: float
) -> Array:
    correction = chosen_ddof(ddof, correction)
    result = BUILTIN[name](x, axis, dtype=unambiguous(dtype), keepdims=keepdims, ddof=correction)
    count = math.prod(x.shape[each] for each in to_axes(axis, x.ndim))
    return result if count > correction else full(result.shape, math.nan, result.dtype, result.device)
