"""Functions that make an array after the model of another."""

from __future__ import annotations

from typing import Any

from .._base.dtypes import DTypeLike
from .._base.layout import ShapeLike
from .._core.array import Array
from .._core.convert import asarray, device_of
from .._core.device import DeviceLike
from .axes import with_ndim
from .creation import empty, full, ones, zeros
from .operands import described


def array(
    object: Any,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    ndmin: int = 0,
    device: DeviceLike | None = None,
) -> Array:
    """Make an Array as `asarray` does, but copy by default.

    Args:
        object: An Array, another library's array, a number or nested lists.
        dtype: The result's dtype, by default that of `object`.
        copy: True always copies, None only if it must, and False raises ValueError if it must.
        ndmin: The least number of axes. Those that are missing go in front.
        device: The result's device, by default that of an Array, or else the default one.

    Example:
        >>> krnl.array([1, 2], ndmin=2).tolist()
        [[1, 2]]
    """
    x = asarray(object, dtype, device, copy)
    return x if x.ndim >= ndmin else with_ndim(x, ndmin)


def empty_like(
    prototype: Any, dtype: DTypeLike | None = None, *, shape: ShapeLike | None = None, device: DeviceLike | None = None
) -> Array:
    """Make an array like another, with whatever its memory held before.

    Args:
        prototype: The array whose dtype, shape and device the result has.
        dtype, shape, device: Each overrides that of `prototype`.

    Example:
        >>> krnl.empty_like([[1, 2, 3]]).shape
        (1, 3)
    """
    return empty(**_like(prototype, dtype, shape, device))


def zeros_like(
    a: Any, dtype: DTypeLike | None = None, *, shape: ShapeLike | None = None, device: DeviceLike | None = None
) -> Array:
    """Make an array of zeros like another.

    Args:
        a: The array whose dtype, shape and device the result has.
        dtype, shape, device: Each overrides that of `a`.

    Example:
        >>> krnl.zeros_like([1, 2]).tolist()
        [0, 0]
    """
    return zeros(**_like(a, dtype, shape, device))


def ones_like(
    a: Any, dtype: DTypeLike | None = None, *, shape: ShapeLike | None = None, device: DeviceLike | None = None
) -> Array:
    """Make an array of ones like another.

    Args:
        a: The array whose dtype, shape and device the result has.
        dtype, shape, device: Each overrides that of `a`.

    Example:
        >>> krnl.ones_like([5, 6], "f32").tolist()
        [1.0, 1.0]
    """
    return ones(**_like(a, dtype, shape, device))


def full_like(
    a: Any,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    *,
    shape: ShapeLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Make an array of one number like another.

    Args:
        a: The array whose dtype, shape and device the result has.
        fill_value: A number, or an array that broadcasts to the shape.
        dtype, shape, device: Each overrides that of `a`.

    Example:
        >>> krnl.full_like([1, 2], 7).tolist()
        [7, 7]
    """
    return full(fill_value=fill_value, **_like(a, dtype, shape, device))


def _like(a: Any, dtype: DTypeLike | None, shape: ShapeLike | None, device: DeviceLike | None) -> dict[str, Any]:
    a = described(a)
    return {
        "shape": a.shape if shape is None else shape,
        "dtype": a.dtype if dtype is None else dtype,
        "device": device_of([a]) if device is None else device,
    }
