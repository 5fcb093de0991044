"""Elementwise functions that are composed of the table's ops."""

from __future__ import annotations

import math
import operator
from typing import Any

from .._base import host
from .._base.dtypes import check_real, to_dtype
from .._core.array import Array
from .._primitives.complex_parts import by_parts
from .dtype_info import result_type
from .manipulation import broadcast_to
from .operands import delivered, dense, operand
from .table_ops import BUILTIN


def round(x: Any, decimals: int = 0, *, out: Array | None = None) -> Array:
    """Round to the nearest multiple of 10**-decimals, with ties to even.

    Args:
        x: An array. Integers keep their dtype.
        decimals: The number of decimal places, which may be negative. Unless it is 0, `x` is scaled, rounded and
            scaled back, and the scaling is inexact.
        out: An array to write the result to.

    Example:
        >>> krnl.round(np.float32([0.5, 1.5])).tolist(), krnl.round(np.float32(1.46), 1).item()
        ([0.0, 2.0], 1.5)
    """
    decimals, whole = operator.index(decimals), BUILTIN["round"]
    if decimals == 0:
        return whole(x, out=out)
    x = operand(x, out)
    if decimals > 0 and x.dtype.kind in "iu":
        return whole(x, out=out)
    scale = 10.0 ** abs(decimals)
    rounded = by_parts(lambda part: whole(part * scale) / scale if decimals > 0 else whole(part / scale) * scale, x)
    return _broadcast_into("round", rounded.astype(x.dtype, copy=False), out)


def rint(x: Any, /, *, out: Array | None = None) -> Array:
    """Round to the nearest whole number, with ties to even, as a float.

    Args:
        x: An array. Integers are promoted as for `exp`.
        out: An array to write the result to.

    Example:
        >>> krnl.rint(np.float32([0.5, 1.5])).tolist()
        [0.0, 2.0]
    """
    return BUILTIN["round"](_floats(x, out), out=out)


def fabs(x: Any, /, *, out: Array | None = None) -> Array:
    """Return the absolute value, as a float.

    Args:
        x: An array. Integers are promoted as for `exp`.
        out: An array to write the result to.

    Example:
        >>> krnl.fabs([-1, 2]).tolist()
        [1.0, 2.0]
    """
    x = _floats(x, out)
    check_real("fabs", to_dtype(x.dtype))
    return BUILTIN["abs"](x, out=out)


def deg2rad(x: Any, /, *, out: Array | None = None) -> Array:
    """Convert angles from degrees to radians.

    Args:
        x: An array. Integers are promoted as for `exp`.
        out: An array to write the result to.

    Example:
        >>> krnl.deg2rad(180).item()
        3.141592653589793
    """
    return _scaled(x, math.pi / 180, out)


def rad2deg(x: Any, /, *, out: Array | None = None) -> Array:
    """Convert angles from radians to degrees.

    Args:
        x: An array. Integers are promoted as for `exp`.
        out: An array to write the result to.

    Example:
        >>> krnl.rad2deg(krnl.pi).item()
        180.0
    """
    return _scaled(x, 180 / math.pi, out)


def float_power(x1: Any, x2: Any, /, *, out: Array | None = None) -> Array:
    """Raise to a power in f64 or c128, whatever the operands' dtypes.

    Args:
        x1, x2: The base and the exponent, which broadcast.
        out: An array to write the result to.

    Example:
        >>> krnl.float_power([2, 4], -1).tolist()
        [0.5, 0.25]
    """
    exponent = x2 if host.is_scalar(x2) else _widest(operand(x2, x1, out))
    return BUILTIN["pow"](_widest(operand(x1, x2, out)), exponent, out=out)


def bitwise_count(x: Any, /, *, out: Array | None = None) -> Array:
    """Count the bits that are set in the absolute value, as u8.

    Args:
        x: An array of integers.
        out: An array to write the result to.

    Example:
        >>> krnl.bitwise_count([7, -1]).tolist()
        [3, 1]
    """
    x = operand(x, out)
    counts = x if x.dtype == bool else BUILTIN["popcount"](abs(x))
    return _broadcast_into("bitwise_count", counts.astype("u8", copy=False), out)


def divmod(x1: Any, x2: Any, /) -> tuple[Array, Array]:
    """Return the pair of `x1 // x2` and `x1 % x2`.

    Args:
        x1, x2: The dividend and the divisor, which broadcast.

    Example:
        >>> [x.tolist() for x in krnl.divmod([7, -7], 2)]
        [[3, -4], [1, 1]]
    """
    return BUILTIN["floor_divide"](x1, x2), BUILTIN["remainder"](x1, x2)


def positive(x: Any, /, *, out: Array | None = None) -> Array:
    """Return +x, which is a copy.

    Args:
        x: An array.
        out: An array to write the result to.

    Example:
        >>> krnl.positive([1, -2]).tolist()
        [1, -2]
    """
    x = operand(x, out)
    return _broadcast_into("positive", +x if out is None else x, out)


def outer(a: Any, b: Any, out: Array | None = None) -> Array:
    """Multiply each element of one vector by each of another.

    Args:
        a, b: The factors of the rows and of the columns. Each is flattened.
        out: An array to write the result to.

    Example:
        >>> krnl.outer([1, 2], [3, 4]).tolist()
        [[3, 4], [6, 8]]
    """
    x, y = dense([a, b, out], 2)
    return BUILTIN["multiply"](x.ravel()[:, None], y.ravel(), out=out)


def _floats(x: Any, out: Array | None) -> Any:
    x = operand(x, out)
    return x.astype(result_type(x, "f16")) if x.dtype.kind in "biu" else x


def _widest(x: Any) -> Any:
    return x.astype(result_type(x, "f64"), copy=False)


def _scaled(x: Any, factor: float, out: Array | None) -> Array:
    # A parameter is not rounded to a half, as an operand would be. Adding -0 keeps either zero.
    return BUILTIN["affine"](_floats(x, out), factor, -0.0, out=out)


def _broadcast_into(name: str, result: Array, out: Array | None) -> Array:
    return delivered(name, broadcast_to(result, out.shape) if isinstance(out, Array) else result, out)
