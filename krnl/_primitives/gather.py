"""gather: the elements at the places that arrays of indices give."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.dtypes import BITS_DTYPES, I64, DType, bits_dtype
from .._base.layout import Layout, Shape, broadcast_shapes, to_shape
from .._codegen.kernel import KernelSpec, halves, strided_constants
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Applied, Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import hooks, ops
from .._launch import segments, variants
from .._launch.plan import Capabilities, Dispatch, KernelPlan, Operand, wide
from .samples import numbers

_RANK = 3  # The kernel's push constants then fit any device.
_REST_SPAN = 1 << 30  # The kernel steps along the other axes in 32 bits.


class GatherParams(NamedTuple):
    """The inputs are an array, and i64 indices for each of `axes`. An index past either end takes that end."""

    axes: tuple[int, ...]
    position: int  # Of the indices' shape, among the other axes.
    counts_back: bool  # Whether a negative index counts from the end.
    are_distinct: bool = False  # Whether no element is picked twice, which spares a scatter to them its sort.


class Gather(Primitive[GatherParams]):
    name = "gather"
    takes_views = takes_segments = True

    def infer(self, inputs: Sequence[Shaped], params: GatherParams) -> Sequence[Spec]:
        x, *indices = inputs
        rest, at = [length for axis, length in enumerate(x.shape) if axis not in params.axes], params.position
        return [Spec(to_shape((*rest[:at], *common_shape([i.shape for i in indices]), *rest[at:])), x.dtype)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: GatherParams
    ) -> KernelPlan | None:
        if len(params.axes) > 1:
            return None
        (x, indices), (out,), (axis,), at = inputs, outputs, params.axes, params.position
        rest = x.layout.axes(other for other in range(len(x.shape)) if other != axis)
        others = Layout(out.shape, (*rest.strides[:at], *[0] * len(indices.shape), *rest.strides[at:]), rest.offset)
        spread = indices.layout.index((..., *[None] * (len(rest.shape) - at))).broadcast_to(out.shape)
        return KernelPlan(list(_moves(caps, x, axis, others, indices.at(spread), out, params.counts_back)))

    def decompose(self, inputs: Sequence[Array], params: GatherParams, scalars: Scalars) -> Sequence[Array]:
        """Several indices become one, along a made-up axis whose step is one element."""
        x, *indices = inputs
        chosen = x._view.layout.axes(params.axes)
        low, high = chosen.extent
        joined: Any = chosen.offset - low
        for index, length, stride in zip(indices, chosen.shape, chosen.strides, strict=True):
            joined = from_front(index, length, params.counts_back) * stride + joined
        rest = x._view.layout.axes(axis for axis in range(x.ndim) if axis not in params.axes)
        source = x._view.with_layout(Layout((high - low + 1, *rest.shape), (1, *rest.strides), low))
        return [wrap(bind(self, x.device, (source, joined._view), params._replace(axes=(0,)))[0])]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        (x, *indices), (cotangent,) = call.inputs, cotangents
        assert cotangent is not None
        gradient = ops.zeros(x.shape, cotangent.dtype)
        hooks.scatter_into(gradient._view, [index._view for index in indices], cotangent._view, call.params, "add")
        return [gradient, *[None] * len(indices)]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        x, rows, columns = numbers(dtype, 70, 90), np.array([[69], [-70], [3]]), np.array([0, -1, 5, 5])
        yield Sample(lambda x, i: x.take(i, 1, mode="wrap"), lambda x, i: x.take(i, 1), x, columns)
        yield Sample(lambda x: x[rows, columns], lambda x: x[rows, columns], x)

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        return (("take", _kernel(dtype)) for dtype in BITS_DTYPES)

    def label(self, params: GatherParams) -> str:
        return "take"


GATHER = Gather()


@functools.cache
def _kernel(dtype: DType) -> KernelSpec:
    constants = ["work_items", *strided_constants(range(3), range(_RANK)), "rest", "segment_length", "wraps"]
    constants += [half for name in ("last", "step", "base") for half in halves(name)]
    values = {"rank": _RANK, "dtype": dtype, "index_dtype": I64}
    return KernelSpec(f"take_{dtype}", "gather", 3, constants, values=values)


def _moves(
    caps: Capabilities, x: Operand, axis: int, rest: Layout, indices: Operand, out: Operand, wraps: bool
) -> Iterator[Dispatch]:
    """Dispatches that copy the elements of `x` at `rest` plus `indices` along `axis`."""
    per_segment, (low, high) = caps.segment_bytes // x.dtype.size, x.layout.extent
    lengths, spec = [caps.segment_bytes // I64.size, _REST_SPAN, per_segment], _kernel(bits_dtype(x.dtype))
    for piece in segments.split(segments.simplify([indices.layout, rest, out.layout]), lengths, _RANK):
        places, others, moved = piece = [layout.padded(_RANK) for layout in piece]
        within = others.offset % _REST_SPAN
        shared = variants.element_constants(piece) | {"rest": within, "wraps": wraps}
        shared |= wide("last", x.shape[axis] - 1) | wide("step", x.layout.strides[axis])
        count = shared["work_items"]
        for start in range(low - low % per_segment, high + 1, per_segment):
            constants = {"segment_length": min(per_segment, high + 1 - start), **shared}
            constants |= wide("base", others.offset - within - start)
            buffers = [indices.at(places), x.at(Layout((), (), start)), out.at(moved)]
            groups = -(-count // caps.block_size)
            yield Dispatch(spec, buffers, constants, groups, caps.block_size, cost=2 * x.dtype.size * count)


def common_shape(shapes: Sequence[Shape]) -> Shape:
    """The shape to which index arrays broadcast."""
    try:
        return broadcast_shapes(shapes)
    except ValueError as error:
        raise IndexError(f"the index arrays do not fit together: {error}") from None


def from_front(index: Array, length: int, counts_back: bool) -> Array:
    """Return indices of the same places, with none negative or past the end."""
    return ops.where(index < 0, index + length, index) if counts_back else ops.clip(index, 0, length - 1)  # type: ignore[no-any-return]
