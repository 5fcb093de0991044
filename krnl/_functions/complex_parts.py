"""The parts of complex numbers."""

from __future__ import annotations

import math
from typing import Any

from .._core import shapes
from .._core.array import Array, wrap
from .._core.convert import asarray
from .like import zeros_like
from .table_ops import BUILTIN


def real(val: Any) -> Array:
    """Return the real part, as a view that can be written to. For a real dtype it is the array itself.

    Args:
        val: An array.

    Example:
        >>> krnl.real([1 + 2j, -3j + 4]).tolist()
        [1.0, 4.0]
    """
    x = asarray(val)
    return wrap(shapes.part(x._view, 0)) if x._view.dtype.is_complex else x


def imag(val: Any) -> Array:
    """Return the imaginary part, as a view that can be written to. For a real dtype it is new zeros.

    Args:
        val: An array.

    Example:
        >>> krnl.imag([1 + 2j, -3j + 4]).tolist()
        [2.0, -3.0]
    """
    x = asarray(val)
    return wrap(shapes.part(x._view, 1)) if x._view.dtype.is_complex else zeros_like(x)


def angle(z: Any, deg: bool = False) -> Array:
    """Return the angle from the positive real axis, in [-π, π], as `atan2` gives it.

    Args:
        z: An array. A real number has the angle 0 or π.
        deg: Whether the result is in degrees.

    Example:
        >>> krnl.angle([1j, -1], deg=True).tolist()
        [90.0, 180.0]
    """
    x = asarray(z)
    radians = BUILTIN["atan2"](x.imag if x._view.dtype.is_complex else 0, x.real)
    return radians * (180 / math.pi) if deg else radians
