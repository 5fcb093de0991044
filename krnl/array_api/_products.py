"""The standard's products."""

from __future__ import annotations

from collections.abc import Sequence

from .._core.array import Array
from .._functions import products


def matmul(x1: Array, x2: Array, /) -> Array:
    """The matrix product."""
    return products.matmul(x1, x2)


def tensordot(x1: Array, x2: Array, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2) -> Array:
    """The sums of products along pairs of axes."""
    return products.tensordot(x1, x2, axes)


def vecdot(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The dot product of each pair of vectors."""
    return products.vecdot(x1, x2, axis=axis)
