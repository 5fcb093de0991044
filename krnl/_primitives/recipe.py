"""Recipe: a fixed run of calls of other primitives, which can be a primitive's plan as well as its decomposition."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._base.dtypes import DType
from .._base.layout import Shape, contiguous
from .._core.bind import bind
from .._core.primitive import Primitive, Scalars, Spec
from .._core.view import View
from .._launch.plan import Capabilities, KernelPlan, Operand
from .assemble import empty
from .copy import COPY, CopyParams
from .fill import FILL


class _Call(NamedTuple):
    primitive: Primitive[Any]
    params: Any
    operands: Sequence[Operand]  # The last is the output.
    scalars: Scalars


class Recipe:
    """As one plan, the calls cost the host no more than one does. Each primitive in it must take views."""

    def __init__(self) -> None:
        self._calls, self._temporaries = list[_Call](), list[Spec]()

    def call(self, primitive: Primitive[Any], params: Any, *operands: Operand, scalars: Scalars = ()) -> Operand:
        self._calls.append(_Call(primitive, params, operands, scalars))
        return operands[-1]

    def empty(self, shape: Shape, dtype: DType) -> Operand:
        self._temporaries.append(Spec(shape, dtype))
        return Operand(-len(self._temporaries), contiguous(shape), dtype, True)

    def clear(self, out: Operand) -> Operand:
        """Write zeros. A plan with this in it must be run with scalars that pack to 8 bytes of zeros."""
        return self.call(FILL, Spec(out.shape, out.dtype), out, scalars=(0,))

    def copy(self, x: Operand, out: Operand | None = None) -> Operand:
        return self.call(COPY, CopyParams(x.shape, x.dtype), x, out or self.empty(x.shape, x.dtype))

    def plan(self, caps: Capabilities) -> KernelPlan | None:
        """All the dispatches, if each call has a plan."""
        plan = KernelPlan([], [math.prod(shape) * dtype.size for shape, dtype in self._temporaries])
        for primitive, params, operands, _ in self._calls:
            own = [x._replace(slot=slot) for slot, x in enumerate(operands)]
            fits = primitive.takes_segments or not any(map(caps.spans_segments, own))
            if not fits or (part := primitive.plan(caps, own[:-1], own[-1:], params)) is None:
                return None
            slots = [*(x.slot for x in operands), *reversed([plan.temporary(size) for size in part.temporaries])]
            for dispatch in part.dispatches:
                plan.dispatches.append(
                    dispatch._replace(buffers=[x._replace(slot=slots[x.slot]) for x in dispatch.buffers])
                )
        return plan

    def run(self, views: Sequence[View]) -> None:
        """Make the calls one by one, on the memory of each slot."""
        device = views[0].device
        views = [*views, *(empty(device, *spec) for spec in reversed(self._temporaries))]
        for primitive, params, operands, scalars in self._calls:
            *inputs, out = (views[x.slot].with_layout(x.layout) for x in operands)
            bind(primitive, device, inputs, params, scalars, [out])
