"""Matrices that are zero off a diagonal, or on one side of it."""

from __future__ import annotations

import operator
from typing import Any

from .._base.dtypes import DTypeLike
from .._base.layout import to_shape
from .._core.array import Array, asarray
from .._core.device import DeviceLike
from .creation import arange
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
    diagonal, columns = _diagonal(to_shape((N, N if M is None else M)), k, device)
    return (columns == diagonal).astype("f64" if dtype is None else dtype, copy=False)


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
    diagonal, columns = _diagonal(x.shape, k, x.device)
    return BUILTIN["where"](columns <= diagonal, x, False)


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
    diagonal, columns = _diagonal(x.shape, k, x.device)
    return BUILTIN["where"](columns >= diagonal, x, False)


def _diagonal(shape: tuple[int, ...], k: int, device: DeviceLike | None) -> tuple[Array, Array]:
    """Return for each row the column in which the diagonal k meets it, and the number of each column."""
    if not shape:
        raise ValueError("a 0-d array has no diagonal")
    rows, columns = (shape * 2)[-2:]
    k = min(max(operator.index(k), -rows), columns)
    return arange(k, k + rows, device=device)[:, None], arange(columns, device=device)
