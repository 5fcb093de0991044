"""Running sums and products that may start from the identity, and their inverse, differences."""

from __future__ import annotations

from typing import Any, SupportsIndex

from .._base.dtypes import DTypeLike
from .._base.layout import to_axis
from .._core.array import Array
from .axes import sliced
from .creation import full
from .manipulation import broadcast_to, concatenate
from .operands import delivered, dense, dense_operand, operand, to_count
from .table_ops import BUILTIN


def cumulative_sum(
    x: Any,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """Return the sum of the elements up to each one along an axis.

    Args:
        x: An array.
        axis: The axis to scan, which only a vector may leave out.
        dtype: The result's dtype, by default as for `cumsum`.
        out: An array to write the result to.
        include_initial: Whether the result starts with a 0, and so is one longer.

    Example:
        >>> krnl.cumulative_sum([1, 2, 3], include_initial=True).tolist()
        [0, 1, 3, 6]
    """
    return _scan("cumsum", operand(x, out), axis, dtype, out, 0 if include_initial else None)


def cumulative_prod(
    x: Any,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """Return the product of the elements up to each one along an axis.

    Args:
        x: An array.
        axis: The axis to scan, which only a vector may leave out.
        dtype: The result's dtype, by default as for `cumprod`.
        out: An array to write the result to.
        include_initial: Whether the result starts with a 1, and so is one longer.

    Example:
        >>> krnl.cumulative_prod([2, 3, 4], include_initial=True).tolist()
        [1, 2, 6, 24]
    """
    return _scan("cumprod", operand(x, out), axis, dtype, out, 1 if include_initial else None)


def diff(a: Any, n: int = 1, axis: SupportsIndex = -1, prepend: Any = None, append: Any = None) -> Array:
    """Subtract from each element the one before it along an axis. Bools give whether the two differ.

    Args:
        a: An array.
        n: How many times to do so. With 0 the result is a copy of `a` alone.
        axis: The axis.
        prepend, append: Values to join to the start and the end first. A scalar counts as one element of each line.

    Example:
        >>> krnl.diff([1, 4, 9], prepend=0).tolist()
        [1, 3, 5]
    """
    x = dense_operand(a, prepend, append)
    at = to_axis(axis, x.ndim)
    if to_count("n", n) == 0:
        return x.copy()
    parts = dense(part for part in (prepend, x, append) if part is not None)
    if len(parts) > 1:
        x = concatenate([part if part.ndim else broadcast_to(part, _one_along(x, at)) for part in parts], at)
    for _ in range(n):
        x = BUILTIN["not_equal" if x.dtype == bool else "subtract"](sliced(x, at, 1, None), sliced(x, at, 0, -1))
    return x


def _one_along(x: Array, axis: int) -> tuple[int, ...]:
    return (*x.shape[:axis], 1, *x.shape[axis + 1 :])


def _scan(
    name: str, x: Array, axis: int | None, dtype: DTypeLike | None, out: Array | None, initial: int | None
) -> Array:
    if axis is None and x.ndim > 1:
        raise ValueError(f"a cumulative function needs an axis for an array of shape {x.shape}")
    if initial is None:
        return BUILTIN[name](x, axis, dtype=dtype, out=out)
    result = BUILTIN[name](x, axis, dtype=dtype)
    axis = to_axis(axis or 0, result.ndim)
    first = full(_one_along(result, axis), initial, result.dtype, result.device)
    return delivered(name, concatenate([first, result], axis), out)
