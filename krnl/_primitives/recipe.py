"""Recipe: a plan that is put together from those of other primitives. Its calls cost the host no more than one does."""

from __future__ import annotations

from typing import Any

from .._base.dtypes import DType
from .._base.layout import Shape
from .._core.primitive import Primitive, Spec
from .._launch.plan import Capabilities, KernelPlan, Operand
from .copy import COPY, CopyParams
from .fill import FILL


class Recipe:
    def __init__(self, caps: Capabilities) -> None:
        self._caps, self.plan = caps, KernelPlan()

    def call(self, primitive: Primitive[Any], params: Any, *operands: Operand) -> Operand:
        """Add a call that has a plan for any views and segments. The last operand is its output."""
        own = [x._replace(slot=slot) for slot, x in enumerate(operands)]
        part = primitive.plan(self._caps, own[:-1], own[-1:], params)
        assert part is not None
        slots = [*(x.slot for x in operands), *reversed([self.plan.temporary(size) for size in part.temporaries])]
        for dispatch in part.dispatches:
            buffers = [x._replace(slot=slots[x.slot]) for x in dispatch.buffers]
            self.plan.dispatches.append(dispatch._replace(buffers=buffers))
        return operands[-1]

    def empty(self, shape: Shape, dtype: DType) -> Operand:
        return self.plan.temporary_array(shape, dtype, is_whole=True)

    def clear(self, out: Operand) -> Operand:
        """Write zeros to a whole array. The plan must then be run with scalars that pack to 8 bytes of zeros."""
        return self.call(FILL, Spec(out.shape, out.dtype), out)

    def copy(self, x: Operand, out: Operand | None = None) -> Operand:
        return self.call(COPY, CopyParams(x.shape, x.dtype), x, out or self.empty(x.shape, x.dtype))
