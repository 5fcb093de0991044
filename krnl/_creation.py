"""Functions that make arrays on the device."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

from . import _bits, _dtypes, _view
from ._array import Array, wrap
from ._dtypes import DType, DTypeLike
from ._ops import fill
from ._runtime import device as devices
from ._runtime.device import DeviceLike
from ._scalar import to_number

MAX_AXES = 64  # As in NumPy.
ShapeLike: TypeAlias = SupportsIndex | Sequence[SupportsIndex]


def empty(shape: ShapeLike, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """An array with whatever its memory held before. The default dtype is float64."""
    return wrap(_view.empty(devices.resolve(device), _shape(shape), _dtype(dtype, 0.0)))


def zeros(shape: ShapeLike, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """An array of zeros. The default dtype is float64."""
    return full(shape, 0.0, dtype, device)


def ones(shape: ShapeLike, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """An array of ones. The default dtype is float64."""
    return full(shape, 1.0, dtype, device)


def full(shape: ShapeLike, fill_value: Any, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """An array of one number, by default of that number's dtype. An integer dtype truncates a float."""
    resolved = _dtype(dtype, fill_value)
    bits = _bits.encode(_as_element(to_number(fill_value), resolved), resolved)
    view = _view.empty(devices.resolve(device), _shape(shape), resolved)
    fill.fill(view, bits)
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
        return _bits.decode(_bits.encode(_as_element(number, resolved), resolved), resolved)

    # NumPy's rule: the step is the difference of the first two elements, as the dtype holds them.
    first = element(start) if length else 0
    difference = element(start + step) - first if length > 1 else 0
    view = _view.empty(devices.resolve(device), (length,), resolved)
    fill.arange(view, first, difference)
    return wrap(view)


def _as_element(number: float, dtype: DType) -> float:
    if dtype is _dtypes.BOOL:
        return number != 0
    return int(number) if dtype.is_integer and isinstance(number, float) and math.isfinite(number) else number


def _dtype(dtype: DTypeLike | None, example: Any) -> DType:
    if dtype is None and not hasattr(example, "dtype"):
        return _dtypes.promote_weak(None, example)
    return _dtypes.resolve(example.dtype if dtype is None else dtype)


def _shape(shape: Any) -> tuple[int, ...]:
    try:
        lengths = tuple(map(operator.index, shape if hasattr(shape, "__iter__") else [shape]))
    except TypeError:
        raise TypeError(f"a shape is an integer or a sequence of them, not {shape!r}") from None
    if any(length < 0 for length in lengths):
        raise ValueError(f"a shape cannot have a negative length, and {lengths} has")
    if len(lengths) > MAX_AXES:
        raise ValueError(f"an array may have {MAX_AXES} axes, not {len(lengths)}")
    return lengths
