"""Comparisons of whole arrays, and with infinities."""

from __future__ import annotations

import math
from typing import Any

from .._core.array import Array
from .operands import dense
from .table_ops import BUILTIN


def allclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> bool:
    """Return whether all elements of two arrays are close. This waits for the device; `isclose(a, b).all()` does not.

    Args:
        a, b: Arrays that broadcast.
        rtol, atol: Two elements may differ by `atol + rtol * abs(b)`.
        equal_nan: Whether NaN is close to NaN.

    Example:
        >>> krnl.allclose(np.float32([1, 2]), np.float32([1, 2.1]), rtol=0.1)
        True
    """
    return bool(BUILTIN["isclose"](a, b, rtol, atol, equal_nan).all())


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    """Return whether two arrays have the same shape and elements. This waits for the device.

    Args:
        a1, a2: Arrays.
        equal_nan: Whether NaN equals NaN.

    Example:
        >>> krnl.array_equal(krnl.arange(3), [0, 1, 2])
        True
    """
    x, y = dense([a1, a2])
    return x.shape == y.shape and bool(((x == y) | ((x != x) & (y != y)) if equal_nan else x == y).all())


def isposinf(x: Any, out: Array | None = None) -> Array:
    """Return whether each element is +inf.

    Args:
        x: An array.
        out: An array to write the result to.

    Example:
        >>> krnl.isposinf(np.float32([np.inf, -np.inf])).tolist()
        [True, False]
    """
    return BUILTIN["greater_equal"](x, math.inf, out=out)


def isneginf(x: Any, out: Array | None = None) -> Array:
    """Return whether each element is -inf.

    Args:
        x: An array.
        out: An array to write the result to.

    Example:
        >>> krnl.isneginf(np.float32([np.inf, -np.inf])).tolist()
        [False, True]
    """
    return BUILTIN["less_equal"](x, -math.inf, out=out)
