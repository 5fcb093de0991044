"""From the operands' layouts to pieces that one dispatch can take. The last layout is always the output's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._base.layout import Layout, merge


def simplify(layouts: Sequence[Layout]) -> list[Layout]:
    """Describe the same work with the fewest axes, in the order in which the output lies in memory."""
    for axis, stride in enumerate(layouts[-1].strides):
        if stride < 0:
            layouts = [layout.flip(axis) for layout in layouts]
    strides = layouts[-1].strides
    order = sorted(range(len(strides)), key=lambda axis: -strides[axis])
    return merge([layout.axes(order) for layout in layouts])


def split(layouts: list[Layout], segment_lengths: Sequence[int], max_rank: int) -> Iterator[list[Layout]]:
    """Pieces of at most `max_rank` axes, in which every operand stays within one of its segments."""
    pending = [layouts]
    while pending:
        piece = pending.pop()
        shape = piece[0].shape
        cut = next(filter(None, map(cut_at_segment, piece, segment_lengths)), None)
        if cut is None and len(shape) > max_rank:
            cut = shape.index(min(shape)), 1
        if cut is None:
            yield piece
            continue
        axis, count = cut
        pending.append(merge([layout.narrow(axis, count, shape[axis] - count) for layout in piece]))
        pending.append(merge([layout.narrow(axis, 0, count) for layout in piece]))


def cut_at_segment(layout: Layout, segment_length: int) -> tuple[int, int] | None:
    """The coarsest axis, and how many of its slices lie in the first one's segment; None if all do.

    Where even the first slice straddles two segments it is cut off alone, to be cut along a finer axis.
    """
    low, high = layout.extent
    if low // segment_length == high // segment_length:
        return None
    axis = max(range(len(layout.shape)), key=lambda axis: abs(layout.strides[axis]) * (layout.shape[axis] > 1))
    stride = layout.strides[axis]
    low, high = layout.narrow(axis, 0, 1).extent
    if low // segment_length != high // segment_length:
        return axis, 1
    room = segment_length - 1 - high % segment_length if stride > 0 else low % segment_length
    return axis, 1 + room // abs(stride)
