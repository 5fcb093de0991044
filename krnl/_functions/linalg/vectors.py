"""The functions of linear algebra that need no factorization, and differ from those of `krnl` itself."""

from __future__ import annotations

from typing import Any

from ..._base.dtypes import DTypeLike
from ..._base.layout import to_axis
from ..._core.array import Array
from .. import diagonals, elementwise, products
from ..axes import moveaxis
from ..manipulation import stack
from ..operands import dense


def cross(x1: Any, x2: Any, /, *, axis: int = -1) -> Array:
    """Return the cross product of each pair of vectors.

    Args:
        x1, x2: Vectors of three elements, or stacks of them whose other axes broadcast.
        axis: The axis along which the vectors lie, in each operand and in the result.

    Example:
        >>> krnl.linalg.cross([1, 0, 0], [0, 1, 0]).tolist()
        [0, 0, 1]
    """
    given = dense([x1, x2])
    a, b = (moveaxis(x, to_axis(axis, x.ndim), -1) for x in given)
    if (a.shape[-1], b.shape[-1]) != (3, 3):
        shapes = " and ".join(str(x.shape) for x in given)
        raise ValueError(f"cross takes vectors of three elements along axis {axis}, not the shapes {shapes}")
    return stack([a[..., i - 2] * b[..., i - 1] - a[..., i - 1] * b[..., i - 2] for i in range(3)], axis)


def diagonal(x: Any, /, *, offset: int = 0) -> Array:
    """Return a diagonal of each matrix, as a read-only view.

    Args:
        x: A matrix, or a stack of them.
        offset: How far above the main diagonal it lies.

    Example:
        >>> krnl.linalg.diagonal([[1, 2], [3, 4]]).tolist()
        [1, 4]
    """
    return diagonals.diagonal(x, offset, -2, -1)


def trace(x: Any, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """Return the sum of a diagonal of each matrix.

    Args:
        x: A matrix, or a stack of them.
        offset: How far above the main diagonal it lies.
        dtype: The dtype of the sum.

    Example:
        >>> krnl.linalg.trace([[1, 2], [3, 4]]).item()
        5
    """
    return diagonals.trace(x, offset, -2, -1, dtype)


def outer(x1: Any, x2: Any, /) -> Array:
    """Return the product of each element of one vector with each of another.

    Args:
        x1, x2: Vectors.

    Example:
        >>> krnl.linalg.outer([1, 2], [1, 10]).tolist()
        [[1, 10], [2, 20]]
    """
    a, b = dense([x1, x2])
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"linalg.outer takes two vectors, not the shapes {a.shape} and {b.shape}")
    return elementwise.outer(a, b)


def tensordot(x1: Any, x2: Any, /, *, axes: Any = 2) -> Array:
    """Multiply along pairs of axes, as `krnl.tensordot` does.

    Args:
        x1, x2: Arrays.
        axes: A count of the last axes of `x1` and the first of `x2`, or the axes of each that meet.

    Example:
        >>> krnl.linalg.tensordot([1, 2], [3, 4], axes=1).item()
        11
    """
    return products.tensordot(x1, x2, axes)
