"""Diagonals, and matrices that are zero off a diagonal or on one side of it."""

from __future__ import annotations

import operator
from typing import Any, SupportsIndex

from .._base.dtypes import DTypeLike
from .._base.layout import Layout, to_axis, to_shape
from .._core.array import Array, wrap
from .._core.convert import asarray
from .._core.device import DeviceLike
from .creation import arange, zeros
from .operands import operand
from .table_ops import BUILTIN


def eye(
    N: int, M: int | None = None, k: int = 0, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """Make a matrix with ones on a diagonal and zeros elsewhere.

    Args:
        N: The number of rows.
        M: The number of columns, by default N.
        k: How far the diagonal is above the main one.
        dtype: The result's dtype, by default f64.
        device: The result's device.

    Example:
        >>> krnl.eye(2, 3, k=1, dtype="i64").tolist()
        [[0, 1, 0], [0, 0, 1]]
    """
    on_diagonal, columns = _diagonal_columns(to_shape((N, N if M is None else M)), k, device)
    return (columns == on_diagonal).astype("f64" if dtype is None else dtype, copy=False)


def tril(m: Any, k: int = 0) -> Array:
    """Copy each matrix with zeros above a diagonal.

    Args:
        m: A matrix or a stack of them. A vector stands for each row of a square matrix.
        k: How far the diagonal is above the main one.

    Example:
        >>> krnl.tril([[1, 2], [3, 4]]).tolist()
        [[1, 0], [3, 4]]
    """
    x = asarray(m)
    on_diagonal, columns = _diagonal_columns(x.shape, k, x.device)
    return BUILTIN["where"](columns <= on_diagonal, x, False)


def triu(m: Any, k: int = 0) -> Array:
    """Copy each matrix with zeros below a diagonal.

    Args:
        m: A matrix or a stack of them. A vector stands for each row of a square matrix.
        k: How far the diagonal is above the main one.

    Example:
        >>> krnl.triu([[1, 2], [3, 4]]).tolist()
        [[1, 2], [0, 4]]
    """
    x = asarray(m)
    on_diagonal, columns = _diagonal_columns(x.shape, k, x.device)
    return BUILTIN["where"](columns >= on_diagonal, x, False)


def diagonal(a: Any, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1) -> Array:
    """View a diagonal of each matrix, along a new last axis. The view is read-only.

    Args:
        a: An array of at least two axes.
        offset: How far the diagonal is above the main one.
        axis1, axis2: The axes of the matrices' rows and columns.

    Example:
        >>> krnl.diagonal([[1, 2], [3, 4]]).tolist()
        [1, 4]
    """
    view = _diagonal_view(asarray(a), operator.index(offset), axis1, axis2)
    view._view.is_writeable = False
    return view


def diag(v: Any, k: SupportsIndex = 0) -> Array:
    """Make a matrix with a vector on a diagonal, or view a matrix's diagonal as `diagonal` does.

    Args:
        v: A vector or a matrix.
        k: How far the diagonal is above the main one.

    Example:
        >>> krnl.diag([1, 2]).tolist()
        [[1, 0], [0, 2]]
    """
    x, offset = asarray(v), operator.index(k)
    if x.ndim == 2:
        return diagonal(x, offset)
    if x.ndim != 1:
        raise ValueError(f"diag takes a vector or a matrix, not the shape {x.shape}")
    matrix = zeros((len(x) + abs(offset),) * 2, x.dtype, x.device)
    _diagonal_view(matrix, offset, 0, 1)[...] = x
    return matrix


def trace(
    a: Any,
    offset: SupportsIndex = 0,
    axis1: SupportsIndex = 0,
    axis2: SupportsIndex = 1,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """Sum a diagonal of each matrix.

    Args:
        a, offset, axis1, axis2: The diagonals, as for `diagonal`.
        dtype: The result's dtype, by default as for `sum`.
        out: An array to write the result to.

    Example:
        >>> krnl.trace([[1, 2], [3, 4]]).item()
        5
    """
    return diagonal(operand(a, out), offset, axis1, axis2).sum(-1, dtype=dtype, out=out)


def _diagonal_view(x: Array, offset: int, axis1: SupportsIndex, axis2: SupportsIndex) -> Array:
    if x.ndim < 2:
        raise ValueError(f"a diagonal needs at least two axes, and the shape is {x.shape}")
    down, across = to_axis(axis1, x.ndim), to_axis(axis2, x.ndim)
    if down == across:
        raise ValueError(f"axis1 and axis2 must differ, and both are {down}")
    top, left = max(-offset, 0), max(offset, 0)
    length = max(min(x.shape[down] - top, x.shape[across] - left), 0)
    square = x._view.layout.narrow(down, top, length).narrow(across, left, length)
    shape, strides, start = square.axes(axis for axis in range(x.ndim) if axis not in (down, across))
    step = square.strides[down] + square.strides[across]
    return wrap(x._view.with_layout(Layout((*shape, length), (*strides, step), start)))


def _diagonal_columns(shape: tuple[int, ...], k: int, device: DeviceLike | None) -> tuple[Array, Array]:
    """Return for each row the column in which the diagonal k meets it, and the number of each column."""
    if not shape:
        raise ValueError("a 0-d array has no diagonal")
    rows, columns = (shape * 2)[-2:]
    k = min(max(operator.index(k), -rows), columns)
    return arange(k, k + rows, device=device)[:, None], arange(columns, device=device)
