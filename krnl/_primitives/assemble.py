"""assemble: a new array, to places of which each input is written in turn. A trace records writes to slices so."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._base.dtypes import DType
from .._base.layout import Layout, Shape, bounding_box
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.device import Device, default_device
from .._core.primitive import Applied, Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._core.view import View
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners import joins
from .copy import assign, plan_copy
from .samples import numbers


class AssembleParams(NamedTuple):
    shape: Shape
    dtype: DType
    places: tuple[Layout, ...] = ()  # What none of them covers is undefined.
    rows: int = 0  # If it is not 0, the places are those of a join: side by side in each of so many rows.


class Assemble(Primitive[AssembleParams]):
    name = "assemble"
    takes_views = takes_segments = True

    def infer(self, inputs: Sequence[Shaped], params: AssembleParams) -> Sequence[Spec]:
        return [Spec(params.shape, params.dtype)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: AssembleParams
    ) -> KernelPlan | None:
        (out,), plan = outputs, KernelPlan()
        if not out.is_whole or not (caps.can_compile or all(x.dtype is out.dtype for x in inputs)):
            return None
        if params.rows and (in_one_pass := joins.plan(caps, inputs, out, params.rows)):
            return in_one_pass
        for part, place in zip(inputs, params.places, strict=True):
            if 0 not in place.shape:
                plan.extend(plan_copy(caps, part, out.at(place)))
        return plan

    def decompose(self, inputs: Sequence[Array], params: AssembleParams, scalars: Scalars) -> Sequence[Array]:
        whole = empty(default_device(), params.shape, params.dtype)
        for part, place in zip(inputs, params.places, strict=True):
            assign(whole.with_layout(place), part._view)
        return [wrap(whole)]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        """Undo the writes from the last to the first. What a write covers no longer depends on the earlier ones."""
        left, gradients = ops.copy(cotangents[0])._view, list[Array | None]()
        for place, may_cover in reversed(list(zip(call.params.places, _may_cover(call.params), strict=True))):
            gradients.append((part := wrap(left.with_layout(place))).copy())
            if may_cover:
                part[...] = 0
        return gradients[::-1]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        x, y = numbers(dtype, 3, 2000), numbers(dtype, 3, 5)
        yield Sample(lambda x, y: ops.concatenate([x, y[:, :0], y], 1), lambda x, y: np.concatenate([x, y], 1), x, y)


ASSEMBLE = Assemble()


def empty(device: Device, shape: Shape, dtype: DType) -> View:
    return bind(ASSEMBLE, device, (), AssembleParams(shape, dtype))[0]


def _may_cover(params: AssembleParams) -> Iterator[bool]:
    """Yield whether each place meets the box around the earlier ones."""
    so_far: list[tuple[int, int]] | None = None
    for place in params.places:
        box = bounding_box(place, params.shape) if 0 not in place.shape else None
        sides = list(zip(box, so_far or box, strict=True)) if box is not None else []
        yield box is not None and so_far is not None and all(a[0] <= b[1] and b[0] <= a[1] for a, b in sides)
        if box is not None:
            so_far = [(min(a[0], b[0]), max(a[1], b[1])) for a, b in sides]
