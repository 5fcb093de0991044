"""gather: the elements at the places that arrays of indices give."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._base.dtypes import U32, DType
from .._base.layout import Layout, Shape, broadcast_shapes, to_shape
from .._codegen.kernel import KernelSpec
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Applied, Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import hooks, ops
from .._core.view import View
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners import gathers
from .fill import FILL
from .samples import numbers


class GatherParams(NamedTuple):
    """The inputs are an array, and i64 indices for each of `axes`. An index past either end takes that end."""

    axes: tuple[int, ...]
    position: int  # Of the indices' shape, among the other axes.
    counts_back: bool  # Whether a negative index counts from the end.
    are_distinct: bool = False  # Whether no element is picked twice, which spares a scatter to them its sort.
    # The rest is for gathers alone, with one array of indices.
    along_lines: bool = False  # The indices have the array's axes, and each picks from its own line.
    checks: bool = False  # A second output is not 0 if any index is out of range. The first must have elements.


Selection: TypeAlias = tuple[View, list[View], GatherParams]


class Gather(Primitive[GatherParams]):
    name = "gather"
    takes_views = takes_segments = True

    def infer(self, inputs: Sequence[Shaped], params: GatherParams) -> Sequence[Spec]:
        x, *indices = inputs
        rest, at = [length for axis, length in enumerate(x.shape) if axis not in params.axes], params.position
        if params.along_lines:
            shape = lines_shape(x.shape, indices[0].shape, params.axes[0])
        else:
            shape = to_shape((*rest[:at], *common_shape([i.shape for i in indices]), *rest[at:]))
        return [Spec(shape, x.dtype), *[Spec((), U32)] * params.checks]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: GatherParams
    ) -> KernelPlan | None:
        if len(params.axes) > 1:
            return None
        (x, indices), (out, *fault), (axis,), at = inputs, outputs, params.axes, params.position
        if params.along_lines:
            others, spread = x.layout.narrow(axis, 0, 1).broadcast_to(out.shape), indices.layout
        else:
            _, steps, offset = x.layout.axes(other for other in range(len(x.shape)) if other != axis)
            others = Layout(out.shape, (*steps[:at], *[0] * len(indices.shape), *steps[at:]), offset)
            spread = indices.layout.index((..., *[None] * (len(steps) - at)))
        plan = FILL.plan(caps, (), fault, Spec((), U32)) if fault else KernelPlan()
        assert plan is not None, "a whole array can always be filled"
        places = indices.at(spread.broadcast_to(out.shape))
        plan.extend(gathers.plan(caps, x, axis, others, places, out, params.counts_back, *fault))
        return plan

    def pack(self, params: GatherParams, scalars: Scalars) -> bytes:
        """A call that checks has one scalar: the 0 that its second output starts with."""
        return bytes(4 * len(scalars))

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
        gradient, places = ops.zeros(x.shape, cotangent.dtype), [index._view for index in indices]
        chosen: Selection = gradient._view, places, call.params
        if call.params.along_lines:
            chosen = by_coordinates(gradient._view, places[0], call.params.axes[0], call.params.counts_back)
        hooks.scatter_into(chosen[0], chosen[1], cotangent._view, chosen[2], "add")
        return [gradient, *[None] * len(indices)]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        x, rows, columns = numbers(dtype, 70, 90), np.array([[69], [-70], [3]]), np.array([0, -1, 5, 5])
        yield Sample(lambda x, i: x.take(i, 1, mode="wrap"), lambda x, i: x.take(i, 1), x, columns)
        yield Sample(lambda x: x[rows, columns], lambda x: x[rows, columns], x)
        yield Sample(lambda x, i: ops.take_along_axis(x, i, 0), lambda x, i: np.take_along_axis(x, i, 0), x, rows)

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        return (("take", kernel) for kernel in gathers.kernels())

    def label(self, params: GatherParams) -> str:
        return "take"


GATHER = Gather()


def common_shape(shapes: Sequence[Shape]) -> Shape:
    """The shape to which index arrays broadcast."""
    try:
        return broadcast_shapes(shapes)
    except ValueError as error:
        raise IndexError(f"the index arrays do not fit together: {error}") from None


def lines_shape(shape: Shape, indices: Shape, axis: int) -> Shape:
    """The shape of what indices pick from the lines along an axis."""
    if len(indices) != len(shape):
        raise ValueError(f"indices must have {len(shape)} axes, as the array has, not {len(indices)}")
    return common_shape([(*shape[:axis], 1, *shape[axis + 1 :]), indices])


def by_coordinates(x: View, indices: View, axis: int, counts_back: bool) -> Selection:
    """Say what indices pick along lines with one array of indices for each axis, as a scatter needs."""
    places, lines = {axis: indices}, (*x.shape[:axis], 1, *x.shape[axis + 1 :])
    for each, length in enumerate(lines):
        if length != 1:
            places[each] = ops.arange(length, device=x.device).reshape(length, *[1] * (len(lines) - 1 - each))._view
    axes, are_distinct = sorted(places), lines_shape(x.shape, indices.shape, axis) == lines
    params = GatherParams(tuple(range(len(axes))), 0, counts_back, are_distinct)
    return x.with_layout(x.layout.axes(axes)), [places[each] for each in axes], params


def from_front(index: Array, length: int, counts_back: bool) -> Array:
    """Return indices of the same places, with none negative or past the end."""
    return ops.where(index < 0, index + length, index) if counts_back else ops.clip(index, 0, length - 1)  # type: ignore[no-any-return]
