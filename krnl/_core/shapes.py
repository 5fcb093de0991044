"""Views of other shapes."""

from __future__ import annotations

import functools
from typing import Any

from .._base.dtypes import DType
from .._base.layout import Layout, contiguous, to_axes, to_shape
from .registry import hooks
from .view import View


def reshape(x: View, shape: Any, must_copy: bool | None) -> View:
    shape = to_shape(shape, x.size)
    layout = None if must_copy else contiguous(shape) if x.is_whole else x.layout.reshape(shape)
    if layout is not None:
        return x.with_layout(layout)
    if must_copy is False:
        raise ValueError(f"this view cannot have the shape {shape} without a copy; pass copy=None")
    return hooks.copy(x).with_layout(contiguous(shape))  # type: ignore[no-any-return]


def transpose(x: View, axes: Any) -> View:
    count = len(x.shape)
    order = tuple(range(count - 1, -1, -1)) if axes is None else to_axes(axes, count)
    if len(order) != count:
        raise ValueError(f"name all {count} axes in their new order, not just {order}")
    return x.with_layout(x.layout.axes(order))


def squeeze(x: View, axes: Any) -> View:
    dropped = to_axes(axes, len(x.shape))
    if axes is not None and any(x.shape[axis] != 1 for axis in dropped):
        raise ValueError(f"only axes of length 1 can be squeezed, and the shape is {x.shape}")
    return x.with_layout(x.layout.axes(i for i, length in enumerate(x.shape) if length != 1 or i not in dropped))


def flip(x: View, axes: Any) -> View:
    return x.with_layout(functools.reduce(Layout.flip, to_axes(axes, len(x.shape)), x.layout))


def broadcast_to(x: View, shape: Any) -> View:
    view = x.with_layout(x.layout.broadcast_to(to_shape(shape)))
    view.is_writeable = False
    return view


def part(x: View, index: int) -> View:
    """View the real parts of complex elements, with the index 0, or their imaginary parts, with 1."""
    shape, strides, offset = x.layout
    return x.with_layout(Layout(shape, tuple(2 * stride for stride in strides), 2 * offset + index), x.dtype.real_dtype)


def reinterpret(x: View, dtype: DType) -> View:
    """View the same bytes as another dtype. If its size differs, the last axis changes length."""
    old, new = x.dtype.size, dtype.size
    if old == new:
        return x.with_layout(x.layout, dtype)
    shape, strides, offset = x.layout
    if not shape or (x.size and shape[-1] != 1 and strides[-1] != 1):
        raise ValueError(f"a view as {dtype.numpy} needs a contiguous last axis; copy or reshape the array first")
    steps = [stride * (length > 1) for length, stride in zip(shape[:-1], strides, strict=False)]
    if any(count * old % new for count in (shape[-1], *((offset, *steps) if x.size else ()))):
        raise ValueError(f"a view as {dtype.numpy} needs rows that start and end on multiples of {new} bytes")
    shape, strides = (*shape[:-1], shape[-1] * old // new), (*(step * old // new for step in steps), 1)
    return x.with_layout(Layout(shape, strides, offset * old // new), dtype)
