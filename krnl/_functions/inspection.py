"""Questions about an array that need none of its elements."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._base import host
from .._base.layout import ShapeLike, to_axes
from .._base.traced_numbers import example_of
from .._core.array import ArrayBase
from .operands import described


def shape(a: Any) -> tuple[int, ...]:
    """Return the length of each axis.

    Args:
        a: An array, nested lists or a number.

    Example:
        >>> krnl.shape([[1, 2, 3]])
        (1, 3)
    """
    return () if host.is_scalar(a) else tuple(described(a).shape)


def ndim(a: Any) -> int:
    """Return the number of axes.

    Args:
        a: An array, nested lists or a number.

    Example:
        >>> krnl.ndim([[1, 2, 3]])
        2
    """
    return len(shape(a))


def size(a: Any, axis: ShapeLike | None = None) -> int:
    """Return the number of elements.

    Args:
        a: An array, nested lists or a number.
        axis: The axes to count along, by default all.

    Example:
        >>> krnl.size(krnl.empty((2, 3)))
        6
    """
    lengths = shape(a)
    return math.prod(lengths[each] for each in to_axes(axis, len(lengths)))


def iscomplexobj(x: Any) -> bool:
    """Return whether the dtype is complex.

    Args:
        x: An array, nested lists or a number.

    Example:
        >>> krnl.iscomplexobj(krnl.empty(2))
        False
    """
    return x.dtype.kind == "c" if isinstance(x, ArrayBase) else np.iscomplexobj(example_of(x))


def isrealobj(x: Any) -> bool:
    """Return whether the dtype is not complex.

    Args:
        x: An array, nested lists or a number.

    Example:
        >>> krnl.isrealobj(krnl.empty(2))
        True
    """
    return not iscomplexobj(x)
