"""Functions that make arrays on the device."""

from __future__ import annotations

import math
from typing import Any

from . import _bits, _dtypes, _host, _tracing, _view
from ._array import Array, asarray, wrap
from ._dtypes import DType, DTypeLike
from ._layout import ShapeLike, to_shape
from ._ops import copy
from ._runtime import device as devices
from ._runtime.device import DeviceLike
from ._scalar import to_number
from ._view import View


def empty(shape: ShapeLike, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """An array with whatever its memory held before. The default dtype is float64."""
    return wrap(_view.empty(devices.resolve(device), to_shape(shape), _dtype(dtype, 0.0)))


def zeros(shape: ShapeLike, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """An array of zeros. The default dtype is float64."""
    return full(shape, 0.0, dtype, device)


def ones(shape: ShapeLike, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """An array of ones. The default dtype is float64."""
    return full(shape, 1.0, dtype, device)


def full(shape: ShapeLike, fill_value: Any, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """An array of one number, by default of that number's dtype. An integer dtype truncates a float."""
    if isinstance(fill_value, Array):
        return wrap(copy.copy(asarray(fill_value, dtype, device)._view, shape=to_shape(shape)))
    resolved = _dtype(dtype, fill_value)
    if trace := _tracing.active.get():
        return wrap(trace.full(to_shape(shape), fill_value, resolved))
    bits = _host.element_bits(fill_value, resolved)
    view = _view.empty(devices.resolve(device), to_shape(shape), resolved)
    copy.fill(view, bits)
    return wrap(view)


def arange(
    start: Any,
    stop: Any = None,
    step: Any = 1,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Numbers from `start` up to but without `stop`, as `numpy.arange` gives them."""
    start, stop, step = map(to_number, (0, start, step) if stop is None else (start, stop, step))
    is_whole = all(isinstance(number, int) for number in (start, stop, step))
    resolved = _dtype(dtype, 0 if is_whole else 0.0)
    if resolved is _dtypes.BOOL:
        raise TypeError("arange cannot count in bool; choose a numeric dtype")
    if step == 0 or not (is_whole or math.isfinite((stop - start) / step)):
        raise ValueError(f"arange needs finite ends and a step other than 0, not {start}, {stop}, {step}")
    length = max(-((start - stop) // step) if is_whole else math.ceil((stop - start) / step), 0)

    def element(number: float) -> float:
        return _bits.decode(_host.element_bits(number, resolved), resolved)

    # NumPy's rule: the step is the difference of the first two elements, as the dtype holds them.
    first = element(start) if length else 0
    difference = element(start + step) - first if length > 1 else 0

    def counted() -> View:
        copy.arange(view := _view.empty(target, (length,), resolved), first, difference)
        return view

    target = devices.resolve(device)
    return wrap(_view.unfused("arange", counted, [], (length,), resolved))


def _dtype(dtype: DTypeLike | None, example: Any) -> DType:
    if dtype is None and not hasattr(example, "dtype"):
        return _dtypes.promote_weak(None, _tracing.example_of(example))
    return _dtypes.resolve(example.dtype if dtype is None else dtype)
