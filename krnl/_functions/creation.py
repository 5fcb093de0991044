"""Functions that make arrays on the device."""

from __future__ import annotations

import math
from typing import Any

from .._base import encoding, host
from .._base.dtypes import BOOL, DType, DTypeLike, promote_weak, to_dtype
from .._base.layout import ShapeLike, to_shape
from .._base.scalar import to_number
from .._base.traced_numbers import example_of
from .._core import device as devices
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.convert import asarray
from .._core.device import DeviceLike
from .._core.primitive import Spec
from .._primitives import assemble, copy, fill
from .._primitives.arange import ARANGE
from .._transforms.present import needed_on_host


def empty(shape: ShapeLike, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """Make an array with whatever its memory held before.

    Args:
        shape: A length, or one for each axis.
        dtype: The result's dtype, by default f64.
        device: The result's device.

    Example:
        >>> krnl.empty((2, 3)).shape
        (2, 3)
    """
    return wrap(assemble.empty(devices.resolve(device), to_shape(shape), _dtype(dtype, 0.0)))


def zeros(shape: ShapeLike, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """Make an array of zeros.

    Args:
        shape: A length, or one for each axis.
        dtype: The result's dtype, by default f64.
        device: The result's device.

    Example:
        >>> krnl.zeros(2, "f32").tolist()
        [0.0, 0.0]
    """
    return full(shape, 0.0, dtype, device)


def ones(shape: ShapeLike, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """Make an array of ones.

    Args:
        shape: A length, or one for each axis.
        dtype: The result's dtype, by default f64.
        device: The result's device.

    Example:
        >>> krnl.ones(2, "f32").tolist()
        [1.0, 1.0]
    """
    return full(shape, 1.0, dtype, device)


def full(shape: ShapeLike, fill_value: Any, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """Make an array of one number.

    Args:
        shape: A length, or one for each axis.
        fill_value: A number, or an array that broadcasts to the shape.
        dtype: The result's dtype, by default that of `fill_value`. An integer dtype truncates a float.
        device: The result's device.

    Example:
        >>> krnl.full(2, 7).tolist()
        [7, 7]
    """
    if isinstance(fill_value, Array | list | tuple) or getattr(fill_value, "ndim", 0) > 0:
        return wrap(copy.copy(asarray(fill_value, dtype, device)._view, shape=to_shape(shape)))
    return wrap(fill.full(devices.resolve(device), to_shape(shape), fill_value, _dtype(dtype, fill_value)))


def arange(
    start: Any,
    stop: Any = None,
    step: Any = 1,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Make the numbers from `start` up to but without `stop`, as `numpy.arange` does.

    Args:
        start: The first number. Given alone, it is `stop`, and the first is 0.
        stop: The end.
        step: The spacing, which may be negative.
        dtype: The result's dtype, by default i64 for integers and otherwise f64.
        device: The result's device.

    Example:
        >>> krnl.arange(1, 7, 2).tolist()
        [1, 3, 5]
    """
    start, stop, step = map(_bound, (0, start, step) if stop is None else (start, stop, step))
    is_whole = all(isinstance(number, int) for number in (start, stop, step))
    resolved = _dtype(dtype, 0 if is_whole else 0.0)
    if resolved is BOOL:
        raise TypeError("arange cannot count in bool; choose a numeric dtype")
    if resolved.is_complex:
        return arange(start, stop, step, resolved.real_dtype.name, device).astype(resolved.name)
    if step == 0 or not (is_whole or math.isfinite((stop - start) / step)):
        raise ValueError(f"arange needs finite ends and a step other than 0, not {start}, {stop}, {step}")
    length = max(-((start - stop) // step) if is_whole else math.ceil((stop - start) / step), 0)

    def element(number: float) -> Any:
        return encoding.decode(host.element_bits(number, resolved), resolved)

    # NumPy's rule: the step is the difference of the first two elements, as the dtype holds them.
    first = element(start) if length else 0
    difference = element(start + step) - first if length > 1 else 0
    return wrap(bind(ARANGE, devices.resolve(device), (), Spec((length,), resolved), (first, difference))[0])


def _bound(value: Any) -> float:
    """A number of `arange`. One in a 0-d Array is waited for, since the length depends on it."""
    if isinstance(value, Array) and value.ndim == 0:
        value = needed_on_host(value._view, "give arange Python numbers")
    return to_number(value)


def _dtype(dtype: DTypeLike | None, example: Any) -> DType:
    if dtype is None and not hasattr(example, "dtype"):
        return promote_weak(None, example_of(example))
    return to_dtype(example.dtype if dtype is None else dtype)
