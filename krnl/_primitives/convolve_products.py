"""A convolution and its two gradients as contractions, of overlapping views that stand for the matrix of windows."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from .._base.dtypes import DType
from .._base.layout import Layout, Shape, contiguous
from .._codegen.kernel import VECTOR_BYTES
from .._launch.plan import Operand
from .._launch.planners.windows import Slide, Window, slid
from .contract import CONTRACT, Contraction
from .recipe import Recipe

_STORE_WIDTH = 4  # The elements that a product stores at once.


def output(recipe: Recipe, x: Operand, weight: Operand, out: Operand, window: Window, groups: int) -> None:
    staged = _staged(recipe, x, groups, window, out.shape[2:], wants_channels_last=weight.shape[2:] != (1, 1))
    sums = _channels_last(recipe, out.shape, out.dtype) if _stores_by_channel(out, groups, 1) else out
    _multiply(recipe, _filters(weight, groups), staged, window, sums.at(_by_channel(sums, groups)))
    if sums is not out:
        recipe.copy(sums, out)


def weight_gradient(recipe: Recipe, x: Operand, y: Operand, out: Operand, window: Window, groups: int) -> None:
    size = y.shape[2:]
    x = _staged(recipe, x, groups, window, size, wants_channels_last=out.shape[2:] != (1, 1))
    # The windows keep the axes of y apart, so its rows alone would have to be whole vectors.
    y = _staged(recipe, y, groups, (Slide(1), Slide(1)), size, size[1] * y.dtype.size % VECTOR_BYTES != 0)
    windows = x.at(_windows(x.layout, window, size).axes((0, 1, 2, 3, 5, 6, 4)))
    rows = y.at(y.layout.axes((0, 4, 1, 2, 3)))
    # A product takes its columns in the order of its output, and the windows' vectors lie along the channels.
    sums = out if _filters(out, groups).layout.is_contiguous else _channels_last(recipe, out.shape, out.dtype)
    recipe.call(CONTRACT, Contraction(1, 3, out.dtype), rows, windows, _filters(sums, groups))
    if sums is not out:
        recipe.copy(sums, out)


def input_gradient(recipe: Recipe, weight: Operand, y: Operand, out: Operand, window: Window, groups: int) -> None:
    """Each phase of the stride is a convolution with a stride of 1, so no zeros are put between the elements of y."""
    size = out.shape[2:]
    phases = [list(_phases(slide, length)) for slide, length in zip(window, size, strict=True)]
    if not all(phases):
        recipe.clear(out)
        return
    # Phases that are computed together may overhang the result, which is then cut out of a larger array.
    top, left = (max(0, *(-x.places.offset for x in each)) for each in phases)
    bottom, right = (max(n, *(x.places.extent[1] + 1 for x in each)) for n, each in zip(size, phases, strict=True))
    shape = (*out.shape[:2], top + bottom, left + right)
    if _stores_by_channel(out, groups, window[1].stride):
        whole = _channels_last(recipe, shape, out.dtype)
    else:
        whole = out if shape == out.shape else recipe.empty(shape, out.dtype)
    inside = whole.at(whole.layout.narrow(2, top, size[0]).narrow(3, left, size[1]))
    if any(slide.taps < slide.stride or math.gcd(slide.stride, slide.dilation) > 1 for slide in window):
        recipe.clear(whole._replace(layout=contiguous(shape), is_whole=True))  # Some phases have no taps.

    spans = tuple(map(_span, phases))
    staged = _staged(recipe, y, groups, spans, (1, 1), wants_channels_last=weight.shape[2:] != (1, 1))
    for down, across in itertools.product(*phases):
        # To (group, channel, phase down, phase across), and then the summed axes, or else the places.
        filters = _split(_grouped(weight.layout, 0, groups), down.taps, across.taps).axes((0, 2, 3, 5, 4, 6, 1))
        target = _split(_by_channel(inside, groups), down.places, across.places).axes((0, 1, 3, 5, 2, 4, 6))
        top, left = spans[0].before - down.slide.before, spans[1].before - across.slide.before
        source = staged.at(staged.layout.index((..., slice(top, None), slice(left, None), slice(None))))
        _multiply(recipe, weight.at(filters), source, (down.slide, across.slide), whole.at(target))
    if whole is not out:
        recipe.copy(inside, out)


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


def _span(phases: list[_Phases]) -> Slide:
    """One window over all of y that any of them reads."""
    before = max(x.slide.before for x in phases)
    return Slide(before + max(x.slide.reach(x.places.shape[1]) - x.slide.before for x in phases), 1, 1, before)


def _multiply(recipe: Recipe, filters: Operand, staged: Operand, window: Window, out: Operand) -> None:
    """The filters' last axes are (tap down, tap across, channel), and those of `out` are (image, y, x)."""
    windows = staged.at(_windows(staged.layout, window, out.shape[-2:]).axes((0, 5, 6, 4, 1, 2, 3)))
    filters = filters if filters.layout.is_contiguous else recipe.copy(filters)
    recipe.call(CONTRACT, Contraction(1, 3, out.dtype), filters, windows, out)


def _staged(
    recipe: Recipe, x: Operand, groups: int, window: Window, counts: Shape, wants_channels_last: bool
) -> Operand:
    """As (group, image, y, x, channel), with its padding. Adjacent channels load as vectors wherever a window lies."""
    source = _grouped(x.layout, 1, groups).axes((1, 0, 3, 4, 2))
    height, width = (slide.reach(count) for slide, count in zip(window, counts, strict=True))
    fits = height <= source.shape[2] and width <= source.shape[3] and not any(slide.before for slide in window)
    if fits and (not wants_channels_last or source.strides[4] == 1 or source.shape[4] == 1):
        return x.at(source)
    staged = recipe.empty((*source.shape[:2], height, width, source.shape[4]), x.dtype)
    target = staged.layout
    for axis, slide in enumerate(window, start=2):
        cut, start = max(-slide.before, 0), max(slide.before, 0)
        length = max(0, min(source.shape[axis] - cut, target.shape[axis] - start))
        source, target = source.narrow(axis, cut, length), target.narrow(axis, start, length)
    if target != staged.layout:
        recipe.clear(staged)
    if 0 not in target.shape:
        recipe.copy(x.at(source), staged.at(target))
    return staged


def _stores_by_channel(out: Operand, groups: int, step: int) -> bool:
    """Whether to store vectors along the channels and transpose them, as halves that are stored singly cost more."""
    return (
        out.dtype.is_half
        and (step > 1 or out.shape[3] % _STORE_WIDTH != 0)
        and out.shape[1] // groups % _STORE_WIDTH == 0
    )


def _channels_last(recipe: Recipe, shape: Shape, dtype: DType) -> Operand:
    """A temporary of this shape, whose second axis is the finest in memory."""
    memory = recipe.empty((shape[0], *shape[2:], shape[1]), dtype)
    return memory.at(memory.layout.axes((0, 3, 1, 2)))


def _filters(weight: Operand, groups: int) -> Operand:
    """As (group, filter, tap down, tap across, channel)."""
    return weight.at(_grouped(weight.layout, 0, groups).axes((0, 1, 3, 4, 2)))


def _windows(staged: Layout, window: Window, counts: Shape) -> Layout:
    return slid(slid(staged, 2, window[0], counts[0]), 3, window[1], counts[1])


def _grouped(layout: Layout, axis: int, groups: int) -> Layout:
    """With an axis of channels as two: the group, and the channel within it."""
    (shape, strides, offset), members = layout, layout.shape[axis] // groups
    shape = (*shape[:axis], groups, members, *shape[axis + 1 :])
    return Layout(shape, (*strides[:axis], strides[axis] * members, *strides[axis:]), offset)


def _by_channel(x: Operand, groups: int) -> Layout:
    return _grouped(x.layout, 1, groups).axes((1, 2, 0, 3, 4))


def _split(layout: Layout, down: Layout, across: Layout) -> Layout:
    """With the last two axes each taken at a layout of indices."""
    *strides, y, x = layout.strides
    strides += [n * y for n in down.strides] + [n * x for n in across.strides]
    offset = layout.offset + down.offset * y + across.offset * x
    return Layout(layout.shape[:-2] + down.shape + across.shape, tuple(strides), offset)
