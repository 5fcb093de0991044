"""count_tiles and compact: the elements where a mask is true, or their places, side by side and in order.

The first counts each tile of the mask, a scan turns the counts into where each tile's part of the result ends, and the
second writes those parts. So no workgroup waits for another.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _table
from .._base.dtypes import BITS_DTYPES, BOOL, I64, U64, DType, bits_dtype
from .._base.layout import Layout
from .._codegen.kernel import VECTOR_BYTES, KernelSpec, halves
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.guesses import Meanwhile, at_guessed_size
from .._core.primitive import Applied, Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._core.shortcuts import remembered
from .._core.view import View, download
from .._launch.plan import Capabilities, Dispatch, KernelPlan, Operand, wide
from .copy import copy
from .fill import FILL
from .gather import GatherParams
from .samples import numbers
from .scan import scan
from .scatter import scatter_into

INVOCATIONS = 128  # As many as every device has. A tile's places then take half of the least shared memory.
TILE = INVOCATIONS * VECTOR_BYTES
_ROOM_BITS = 5  # The significant bits of a result's room, which is so at most a 16th too large.

_SHARED = {"invocations": INVOCATIONS, "count_dtype": I64}
_COUNT_KERNEL = KernelSpec("compact_count", "compact/count", 2, ["elements"], values=_SHARED)


class CountTiles(Primitive[None]):
    """The input is a vector of bools, and the output has the number of true ones in each of its tiles."""

    name = "count_tiles"
    takes_segments = True

    def infer(self, inputs: Sequence[Shaped], params: None) -> Sequence[Spec]:
        return [Spec((_tiles(inputs[0].shape[0]),), I64)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: None
    ) -> KernelPlan:
        (mask,), (counts,), plan = inputs, outputs, KernelPlan()
        for first, length in _pieces(mask.shape[0], caps.segment_bytes):
            buffers = [_from(mask, first), _from(counts, first // TILE)]
            plan.dispatches.append(
                Dispatch(_COUNT_KERNEL, buffers, {"elements": length}, _tiles(length), INVOCATIONS, cost=length)
            )
        return plan

    def samples(self, dtype: DType) -> Iterator[Sample]:
        yield Sample(lambda x: ops.flatnonzero(x, size=9), lambda x: np.flatnonzero(x)[:9], numbers(dtype, 70, 90))

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        yield "compact", _COUNT_KERNEL


class CompactParams(NamedTuple):
    """The inputs are a vector of bools and its `tile_ends`. The output has elements of a third, or else the places."""

    size: int  # Of the output. What does not fit is dropped.
    is_padded: bool = False  # Whether the mask may have too few, after which the call's scalar follows.


class Compact(Primitive[CompactParams]):
    name = "compact"
    takes_views = takes_segments = True

    def infer(self, inputs: Sequence[Shaped], params: CompactParams) -> Sequence[Spec]:
        return [Spec((params.size,), inputs[2].dtype if inputs[2:] else I64)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: CompactParams
    ) -> KernelPlan | None:
        (mask, ends, *values), (out,) = inputs, outputs
        if not all(x.is_whole for x in (mask, ends, out)):
            return None
        if values and caps.spans_segments(values[0]) and not (values[0].is_whole and _holds_a_tile(caps, out.dtype)):
            return None
        plan = FILL.plan(caps, (), outputs, Spec(out.shape, out.dtype)) if params.is_padded else KernelPlan()
        assert plan is not None
        spec, per_segment = _kernel(bits_dtype(out.dtype), bool(values)), caps.segment_bytes // out.dtype.size
        step = per_segment if values and values[0].is_whole else caps.segment_bytes
        for first, length in _pieces(mask.shape[0], step):
            own = {"stride": values[0].layout.strides[0]} if values else wide("first", first)
            # Only the device knows which segments of the output a piece reaches. No element moves to a later place.
            for window, room in _pieces(min(params.size, first + length), per_segment):
                buffers = [_from(mask, first), _from(ends, first // TILE), _from(out, window)]
                buffers += [_from(x, first) for x in values]
                constants = {"elements": length, "window_length": room, **wide("window", window), **own}
                cost = length + 2 * out.dtype.size * min(length, room)
                plan.dispatches.append(Dispatch(spec, buffers, constants, _tiles(length), INVOCATIONS, cost=cost))
        return plan

    def pack(self, params: CompactParams, scalars: Scalars) -> bytes:
        return FILL.pack(Spec((), I64), scalars)

    def decompose(self, inputs: Sequence[Array], params: CompactParams, scalars: Scalars) -> Sequence[Array]:
        device, views = inputs[0].device, [_whole(x._view) for x in inputs]
        if inputs[2:] and not _holds_a_tile(device._executor.caps, views[2].dtype):
            (places,) = bind(self, device, views[:2], params, scalars)
            return [ops.take(inputs[2], wrap(places), mode="clip")]  # Those past the mask's count are undefined.
        return [wrap(bind(self, device, views, params, scalars)[0])]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        (mask, ends, values), (cotangent,) = call.inputs, cotangents
        assert cotangent is not None
        places = bind(self, values.device, (mask._view, ends._view), call.params)
        gradient = ops.zeros(values.shape, cotangent.dtype)
        scatter_into(gradient._view, places, cotangent._view, GatherParams((0,), 0, False, are_distinct=True), None)
        return [None, None, gradient]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def padded(x: Any) -> Any:
            return np.append(np.flatnonzero(x), np.full(x.size, -1))[: x.size]

        x, mask = numbers(dtype, 70, 90), numbers(BOOL, 70, 90, seed=1)
        yield Sample(lambda x: x[mask], lambda x: x[mask], x)
        if not dtype.is_inexact:
            yield Sample(lambda x: ops.flatnonzero(x, size=x.size, fill_value=-1), padded, x)

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        yield "compact", _kernel(U64, False)
        yield from (("compact", _kernel(dtype, True)) for dtype in BITS_DTYPES)


COUNT_TILES, COMPACT = CountTiles(), Compact()


def tile_ends(mask: View) -> View:
    """For each tile of a vector of bools, how many are true up to its end."""
    return remembered((tile_ends, mask.place), [mask], _scanned_counts, mask)._view


def _scanned_counts(mask: View) -> Array:
    (counts,) = bind(COUNT_TILES, mask.device, (mask,))
    return wrap(scan(_table.builtin_reductions()["cumsum"], counts, 0, None, (), None) if counts.size > 1 else counts)


def true_count(ends: View, meanwhile: Meanwhile = None) -> int:
    """Wait for the last of a mask's `tile_ends`."""
    return int(download(ends.with_layout(Layout((), (), ends.size - 1)), meanwhile))


def compacted_at_once(mask: View, values: Sequence[View]) -> View:
    """Count and compact a vector of bools that is not empty, outside any trace or capture.

    Each mask has another count. So a result gets a little room to spare, and near counts share a plan and their memory.
    """
    inputs, count = (mask, ends := tile_ends(mask), *values), 0

    def wait_for_room(meanwhile: Meanwhile) -> int:
        nonlocal count
        count = true_count(ends, meanwhile)
        return count + -count % (1 << max(count.bit_length() - _ROOM_BITS, _ROOM_BITS))

    (result,) = at_guessed_size(
        COMPACT, mask, wait_for_room, lambda room: bind(COMPACT, mask.device, inputs, CompactParams(room))
    )
    return View(mask.device, result.storage, result.dtype, (count,))


@functools.cache
def _kernel(dtype: DType, has_values: bool) -> KernelSpec:
    constants = ["elements", "window_length", *halves("window"), *(["stride"] if has_values else halves("first"))]
    values = {**_SHARED, "dtype": dtype, "vector_width": VECTOR_BYTES // dtype.size, "has_values": has_values}
    name = f"compact_{dtype if has_values else 'places'}"
    return KernelSpec(name, "compact/write", 3 + has_values, constants, values=values)


def _holds_a_tile(caps: Capabilities, dtype: DType) -> bool:
    """Whether a segment does. Values can be cut only between tiles, as `tile_ends` knows nothing finer."""
    return TILE * dtype.size <= caps.segment_bytes


def _tiles(length: int) -> int:
    return -(-length // TILE)


def _pieces(length: int, step: int) -> Iterator[tuple[int, int]]:
    """The start and the length of each piece."""
    return ((first, min(step, length - first)) for first in range(0, length, step))


def _from(vector: Operand, first: int) -> Operand:
    return vector.at(Layout((), (), vector.layout.offset + first * vector.layout.strides[0]))


def _whole(x: View) -> View:
    return x if x.is_whole else copy(x)
