"""A convolution and its two gradients as contractions, of overlapping views that stand for the matrix of windows."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .._base.dtypes import DType
from .._base.layout import Layout, Shape, contiguous
from .._core.array import wrap
from .._core.registry import ops
from .._core.view import View
from .._launch.windows import Slide, Window, slid
from .assemble import empty
from .contract import contract
from .copy import assign, copy


def output(x: View, weight: View, shape: Shape, dtype: DType, window: Window, groups: int) -> View:
    out = empty(x.device, shape, dtype)
    filters = weight.with_layout(_grouped(weight.layout, 0, groups).axes((0, 1, 3, 4, 2)))
    _multiply(filters, _staged(x, groups, window, shape[2:]), window, out.with_layout(_by_channel(out, groups)))
    return out


def weight_gradient(x: View, y: View, shape: Shape, dtype: DType, window: Window, groups: int) -> View:
    out, size = empty(x.device, shape, dtype), y.shape[2:]
    x = _staged(x, groups, window, size)
    # The windows keep the axes of y apart, so its rows alone would have to be whole vectors.
    y = _staged(y, groups, (Slide(1), Slide(1)), size, wants_channels_last=size[1] * y.dtype.size % 16 != 0)
    windows = x.with_layout(_windows(x.layout, window, size).axes((0, 1, 2, 3, 5, 6, 4)))
    target = out.with_layout(_grouped(out.layout, 0, groups).axes((0, 1, 3, 4, 2)))
    contract(wrap(y).transpose(0, 4, 1, 2, 3), wrap(windows), 1, 3, dtype, wrap(target))
    return out


def input_gradient(weight: View, y: View, shape: Shape, dtype: DType, window: Window, groups: int) -> View:
    """Each phase of the stride is a convolution with a stride of 1, so no zeros are put between the elements of y."""
    phases = [list(_phases(slide, length)) for slide, length in zip(window, shape[2:], strict=True)]
    if not all(phases):
        return _zeros(y, shape, dtype)
    # Phases that are computed together may overhang the result, which is then cut out of a larger array.
    margins = [max(0, *(-phase.places.offset for phase in each)) for each in phases]
    ends = [max(n, *(phase.places.extent[1] + 1 for phase in each)) for n, each in zip(shape[2:], phases, strict=True)]
    whole = (*shape[:2], margins[0] + ends[0], margins[1] + ends[1])
    has_gaps = any(slide.taps < slide.stride or math.gcd(slide.stride, slide.dilation) > 1 for slide in window)
    out = _zeros(y, whole, dtype) if has_gaps else empty(y.device, whole, dtype)
    out = out.with_layout(out.layout.narrow(2, margins[0], shape[2]).narrow(3, margins[1], shape[3]))

    befores = [max(phase.slide.before for phase in each) for each in phases]
    spans = [
        Slide(
            before + max(phase.slide.reach(phase.places.shape[1]) - phase.slide.before for phase in each), 1, 1, before
        )
        for before, each in zip(befores, phases, strict=True)
    ]
    staged = _staged(y, groups, tuple(spans), (1, 1), wants_channels_last=weight.shape[2:] != (1, 1))
    for down, across in itertools.product(*phases):
        # To (group, channel, phase down, phase across), and then the summed axes, or else the places.
        filters = _split(_grouped(weight.layout, 0, groups), down.taps, across.taps).axes((0, 2, 3, 5, 4, 6, 1))
        target = _split(_by_channel(out, groups), down.places, across.places).axes((0, 1, 3, 5, 2, 4, 6))
        source = staged.layout.index(
            (
                slice(None),
                slice(None),
                *(slice(n - x.slide.before, None) for n, x in zip(befores, (down, across), strict=True)),
            )
        )
        slides = down.slide, across.slide
        _multiply(weight.with_layout(filters), staged.with_layout(source), slides, out.with_layout(target))
    return out


def padded(x: View, axes: Sequence[int], window: Window, counts: Shape, value: float = 0) -> View:
    """A copy in which `axes` hold just what so many windows span."""
    shape, source, kept = list(x.shape), x.layout, []
    for axis, slide, count in zip(axes, window, counts, strict=True):
        shape[axis], cut, start = slide.reach(count), max(-slide.before, 0), max(slide.before, 0)
        kept.append((axis, start, length := max(0, min(x.shape[axis] - cut, shape[axis] - start))))
        source = source.narrow(axis, cut, length)
    if source.shape == tuple(shape):
        return copy(x.with_layout(source))
    target = contiguous(tuple(shape))
    out: View = ops.full(target.shape, value, x.dtype.numpy, device=x.device)._view
    for part in kept:
        target = target.narrow(*part)
    assign(out.with_layout(target), x.with_layout(source))
    return out


class _Phases(NamedTuple):
    """Along one axis of a transposed convolution, phases that have the same number of taps."""

    slide: Slide  # Over y.
    taps: Layout  # Indices into the weight, by phase and tap.
    places: Layout  # Indices into the result, by phase and window.


def _phases(slide: Slide, length: int) -> Iterator[_Phases]:
    """Taps that are a period apart reach the same places, from windows that are `skip` apart."""
    taps, stride, dilation, before = slide
    period, skip = (n // math.gcd(stride, dilation) for n in (stride, dilation))
    fewest, longer = divmod(taps, period)
    for first, count, own in ((0, longer, fewest + 1), (longer, period - longer, fewest)):
        start = first * dilation - before
        low, high = -((start + (count - 1) * dilation) // stride), (length - 1 - start) // stride
        if count and own and low <= high:
            yield _Phases(
                Slide(own, 1, skip, (own - 1) * skip - low),
                Layout((count, own), (1, -period), first + (own - 1) * period),
                Layout((count, high - low + 1), (dilation, stride), start + low * stride),
            )


def _multiply(filters: View, staged: View, window: Window, out: View) -> None:
    """The filters' last axes are (tap down, tap across, channel), and those of `out` are (image, y, x)."""
    windows = staged.with_layout(_windows(staged.layout, window, out.shape[-2:]).axes((0, 5, 6, 4, 1, 2, 3)))
    filters = filters if filters.layout.is_contiguous else copy(filters)
    contract(wrap(filters), wrap(windows), 1, 3, out.dtype, wrap(out))


def _staged(x: View, groups: int, window: Window, counts: Shape, wants_channels_last: bool | None = None) -> View:
    """As (group, image, y, x, channel), with its padding. Adjacent channels load as vectors wherever a window lies."""
    x = x.with_layout(_grouped(x.layout, 1, groups).axes((1, 0, 3, 4, 2)))
    if wants_channels_last is None:
        wants_channels_last = any(slide.taps > 1 for slide in window)
    sides = zip(window, counts, x.shape[2:4], strict=True)
    fits = all(slide.before == 0 and slide.reach(count) <= length for slide, count, length in sides)
    is_ready = not wants_channels_last or x.layout.strides[4] == 1 or x.shape[4] == 1
    return x if fits and is_ready else padded(x, (2, 3), window, counts)


def _windows(staged: Layout, window: Window, counts: Shape) -> Layout:
    return slid(slid(staged, 2, window[0], counts[0]), 3, window[1], counts[1])


def _grouped(layout: Layout, axis: int, groups: int) -> Layout:
    """With an axis of channels as two: the group, and the channel within it."""
    (shape, strides, offset), members = layout, layout.shape[axis] // groups
    shape = (*shape[:axis], groups, members, *shape[axis + 1 :])
    return Layout(shape, (*strides[:axis], strides[axis] * members, *strides[axis:]), offset)


def _by_channel(x: View, groups: int) -> Layout:
    return _grouped(x.layout, 1, groups).axes((1, 2, 0, 3, 4))


def _split(layout: Layout, down: Layout, across: Layout) -> Layout:
    """With the last two axes each taken at a layout of indices."""
    *strides, y, x = layout.strides
    strides += [n * y for n in down.strides] + [n * x for n in across.strides]
    offset = layout.offset + down.offset * y + across.offset * x
    return Layout(layout.shape[:-2] + down.shape + across.shape, tuple(strides), offset)


def _zeros(like: View, shape: Shape, dtype: DType) -> View:
    return ops.zeros(shape, dtype.numpy, device=like.device)._view  # type: ignore[no-any-return]
