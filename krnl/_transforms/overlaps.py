"""The gradient of a view in which elements overlap, as sliding windows do."""

from __future__ import annotations

import math

from .._base.layout import Layout, contiguous
from .._core.array import Array, wrap
from .._core.registry import ops


def overlaps_added(values: Array, place: Layout) -> tuple[Array, Layout]:
    """Add up the values that `place` puts on the same element. Return the sums, and their place, which repeats none.

    Only axes of length 1 may have the stride 0.
    """
    for axis in [axis for axis, stride in enumerate(place.strides) if stride < 0]:
        values, place = ops.flip(values, axis), place.flip(axis)
    while place.may_repeat_elements:
        long_axes = [axis for axis, length in enumerate(place.shape) if length > 1]
        order = sorted(long_axes, key=lambda axis: (place.strides[axis], -place.shape[axis]))
        # The finest axis that does not step over all finer ones is merged with the next finer.
        count = next(count for count in range(2, len(order) + 1) if place.axes(order[:count]).may_repeat_elements)
        fine, coarse = order[count - 2 : count]
        others = place.axes(axis for axis in range(values.ndim) if axis not in (fine, coarse))
        unit = math.gcd(place.strides[fine], place.strides[coarse])
        windows = ops.moveaxis(values, (coarse, fine), (-2, -1))
        values = _overlap_add(windows, place.strides[coarse] // unit, place.strides[fine] // unit)
        place = Layout(values.shape, (*others.strides, unit), place.offset)
    return values, place


def _overlap_add(windows: Array, hop: int, step: int) -> Array:
    """Add the element at [..., i, j] to the place `i * hop + j * step` of a line.

    The windows are dealt out to as few lines as keep them apart, which are then summed.
    """
    *batch, count, taps = windows.shape
    reach = (taps - 1) * step + 1
    lines = min(-(-reach // hop), count)
    rounds = -(-count // lines)
    if spare := rounds * lines - count:
        windows = ops.pad(windows, {-2: (0, spare)})
    length = (rounds * lines - 1) * hop + reach
    apart = ops.zeros((*batch, lines, length), windows.dtype)
    strides = (*contiguous(apart.shape).strides[:-2], lines * hop, length + hop, step)
    target = Layout((*batch, rounds, lines, taps), strides)
    wrap(apart._view.with_layout(target))[...] = windows.reshape(target.shape)
    return apart[..., : (count - 1) * hop + reach].sum(-2)  # type: ignore[no-any-return]
