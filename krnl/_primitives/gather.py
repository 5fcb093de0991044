"""Elements at the places that arrays of integers give."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

from .. import _table
from .._base.dtypes import I64, U64
from .._base.layout import Layout, Shape, broadcast_shapes, expanded_key, index_item, to_shape
from .._base.tracing import active
from .._codegen import kernel
from .._core.device import Device
from .._core.view import View, empty_view, unfused, upload
from .._launch import elementwise as launch
from .._launch import segments, variants
from . import copy, reduce
from . import map as elementwise
from .map import Scalar

Indices: TypeAlias = View | npt.NDArray[Any]
Mode: TypeAlias = Literal["raise", "clip", "wrap"]
_REST_SPAN = 1 << 30  # The kernel steps along the other axes in 32 bits.


class _Axis(NamedTuple):
    length: int
    stride: int


def index(x: View, key: Sequence[Any], mode: Mode = "raise") -> View:
    """NumPy's advanced indexing, for a key that holds `Indices` among its basic items."""
    layout, chosen, first = _basic_part(x.layout, key)
    indices = {axis: item for axis, item in chosen.items() if not isinstance(item, int)}
    index_shape = common_shape([item.shape for item in indices.values()])
    rest = layout.axes(axis for axis in range(len(layout.shape)) if axis not in chosen)
    shape = to_shape((*rest.shape[:first], *index_shape, *rest.shape[first:]))
    if active.get():

        def run(source: View, *remote: View) -> View:
            given = iter(remote)
            return index(source, [next(given) if at in remote_at else item for at, item in enumerate(local)], mode)

        remote_at = [at for at, item in enumerate(key) if isinstance(item, View)]
        local = [
            None if at in remote_at else item.copy() if isinstance(item, np.ndarray) else item
            for at, item in enumerate(key)
        ]
        return unfused("take", run, [x, *(key[at] for at in remote_at)], shape, x.dtype)
    axes = [_Axis(layout.shape[axis], layout.strides[axis]) for axis in indices]
    places = checked(x.device, list(indices.values()), [axis.length for axis in axes], mode)
    out = empty_view(x.device, shape, x.dtype)
    if out.size:
        place, axis, lowest = (places[0], axes[0], 0) if len(places) == 1 else _joined(places, axes, mode)
        place = place.with_layout(place.layout.index((..., *[None] * (len(rest.shape) - first))))
        strides = (*rest.strides[:first], *[0] * len(index_shape), *rest.strides[first:])
        _move(x, Layout(shape, strides, rest.offset), lowest, place, axis, mode != "clip", out, is_put=False)
    return out


def scattered(background: View, shape: Shape, places: View, values: View) -> View:
    """An array of one value, but for `values` at distinct `places` among its flattened elements."""

    def run(background: View, places: View, values: View) -> View:
        x = copy.copy(background, shape=shape)
        if values.size:
            rest = Layout(values.shape, (0,) * len(values.shape))
            _move(x, rest, 0, places, _Axis(x.size, 1), False, values, is_put=True)
        return x

    return unfused("scatter", run, [background, places, values], shape, values.dtype)


def checked(device: Device, indices: Sequence[Indices], lengths: Sequence[int], mode: Mode) -> list[View]:
    """As i64 on the device. In the mode "raise", all that are there already cost one wait together."""
    if not all(item.size for item in indices):
        # Together they pick nothing, so as in NumPy only single integers need be in range.
        shape = common_shape([item.shape for item in indices])
        indices = [np.empty(shape, np.int64) if item.shape else item for item in indices]
    if any(item.size and not length for item, length in zip(indices, lengths, strict=True)):
        raise IndexError("no index is in range for an axis of length 0")
    if mode == "raise" and active.get():
        return [_checked_later(device, item, length) for item, length in zip(indices, lengths, strict=True)]
    if mode == "raise":
        for extremes, length in zip(_extremes(device, indices), lengths, strict=True):
            for extreme in extremes:
                if not -length <= extreme < length:
                    raise IndexError(f"index {extreme} is out of range for an axis of length {length}")
    places = []
    for item, length in zip(indices, lengths, strict=True):
        place = item if isinstance(item, View) else upload(device, item)
        if place.dtype is U64 and mode != "raise" and length:
            place = _apply("minimum", place, length - 1) if mode == "clip" else _apply("remainder", place, length)
        place = place if place.dtype is I64 else copy.copy(place, I64)
        places.append(_apply("remainder", place, length) if mode == "wrap" else place)
    return places


def _checked_later(device: Device, item: Indices, length: int) -> View:
    def run(remote: View) -> View:
        return copy.copy(checked(remote.device, [remote], [length], "raise")[0])

    return unfused(
        "a check of indices", run, [item if isinstance(item, View) else upload(device, item)], item.shape, I64
    )


def common_shape(shapes: Sequence[Shape]) -> Shape:
    """Of index arrays."""
    try:
        return broadcast_shapes(shapes)
    except ValueError as error:
        raise IndexError(f"the index arrays do not fit together: {error}") from None


def from_front(place: View, length: int, mode: Mode) -> View:
    """Checked indices, with none negative or past the end."""
    if mode == "clip":
        return _apply("clip", place, 0, length - 1)
    return _apply("where", _apply("less", place, 0), _apply("add", place, length), place)


def expanded(key: Sequence[Any], shape: Shape) -> list[Any]:
    """With an item for every axis."""
    return expanded_key([x if isinstance(x, View | np.ndarray) else index_item(x) for x in key], shape)


def _basic_part(layout: Layout, key: Sequence[Any]) -> tuple[Layout, dict[int, Any], int]:
    """The layout after all else in the key, the axes that integers and arrays pick, and where their shape goes."""
    items = expanded(key, layout.shape)
    chosen = {axis: item for axis, item in enumerate(items) if item is not None and not isinstance(item, slice)}
    integers = tuple(x if isinstance(x, int) or axis not in chosen else slice(None) for axis, x in enumerate(items))
    whole = layout.index(tuple(slice(None) if axis in chosen else item for axis, item in enumerate(items)))
    offset = layout.index(integers).offset
    # As in NumPy, their shape goes first if anything stands between them, even a `...` of no axes.
    positions = [at for at, x in enumerate(key) if x is not None and x is not ... and not isinstance(x, slice)]
    return whole._replace(offset=offset), chosen, min(chosen) if positions[-1] - positions[0] < len(positions) else 0


def _extremes(device: Device, indices: Sequence[Indices]) -> list[list[int]]:
    found = [[] if isinstance(x, View) or not x.size else [int(x.min()), int(x.max())] for x in indices]
    remote = [(number, x) for number, x in enumerate(indices) if isinstance(x, View) and x.size]
    if remote:
        both = empty_view(device, (len(remote), 2), I64)
        for row, (_, x) in enumerate(remote):
            for column, name in enumerate(("min", "max")):
                cell = both.with_layout(both.layout.index((row, column)))
                reduce.reduce(_table.builtin_reductions()[name], x, tuple(range(len(x.shape))), False, None, (), cell)
        for (number, x), pair in zip(remote, copy.download(both), strict=True):
            found[number] = pair.view(np.uint64 if x.dtype is U64 else np.int64).tolist()
    return found


def _joined(places: Sequence[View], axes: Sequence[_Axis], mode: Mode) -> tuple[View, _Axis, int]:
    """Several indices as one, along a made-up axis of single elements, and the offset at which that starts."""
    low, high = Layout(tuple(axis.length for axis in axes), tuple(axis.stride for axis in axes)).extent
    total: View | int = -low
    for place, axis in zip(places, axes, strict=True):
        total = _apply("add", _apply("multiply", from_front(place, axis.length, mode), axis.stride), total)
    assert isinstance(total, View)
    return total, _Axis(high - low + 1, 1), low


def _apply(name: str, first: View, *others: View | int) -> View:
    operands = [x if isinstance(x, View) else Scalar(x) for x in (first, *others)]
    return elementwise.apply(_table.builtin()[name], operands, (), None, first.device)


def _move(x: View, rest: Layout, bias: int, places: View, axis: _Axis, wraps: bool, other: View, is_put: bool) -> None:
    """Between `other` and the elements of `x` at `rest` + `bias` + `places` along `axis`."""
    size, rank = x.dtype.size, kernel.GATHER_RANK
    with x.device._engine as engine:
        key = ("lookup", size, is_put)
        if key not in engine.plans:
            engine.plans[key] = engine.pipelines.get(kernel.lookup(x.as_bits().dtype, is_put))
        pipeline, per_segment = engine.plans[key], engine.pool.segment_bytes // size
        lengths = [engine.pool.segment_bytes // I64.size, _REST_SPAN, per_segment]
        low, high = x.layout.extent
        for piece in segments.split(
            segments.simplify([places.layout.broadcast_to(other.shape), rest, other.layout]), lengths, rank
        ):
            numbers, placed = segments.within_segments([layout.padded(rank) for layout in piece], lengths)
            index_block, other_block = places.storage.blocks[numbers[0]], other.storage.blocks[numbers[2]]
            work_items, index_start, rest_start, other_start, *variant = variants.elements_words(placed)
            for segment in range(low // per_segment, high // per_segment + 1):
                block = x.storage.blocks[segment]
                starts = [
                    index_start + index_block.offset // I64.size,
                    block.offset // size,
                    other_start + other_block.offset // size,
                ]
                words = [
                    work_items,
                    *starts,
                    *variant,
                    rest_start,
                    block.size // size,
                    wraps,
                    engine.stream.runs_backward,
                ]
                wide = struct.pack(
                    "3q", axis.length - 1, axis.stride, bias + numbers[1] * _REST_SPAN - segment * per_segment
                )
                buffers = [index_block.buffer, block.buffer, other_block.buffer]
                launch.dispatch(
                    engine, pipeline, buffers, words, wide, -(-work_items // pipeline.block_size), 2 * size * work_items
                )
