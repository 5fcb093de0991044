"""bitcast: the bytes of an array as another dtype and shape. A trace records views of another dtype so."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .._base.dtypes import U8, DType
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Primitive, Sample, Shaped, Spec
from .._launch.plan import Capabilities, KernelPlan, Operand
from .copy import plan_copy
from .samples import numbers


class Bitcast(Primitive[Spec]):
    name = "bitcast"
    takes_segments = True

    def infer(self, inputs: Sequence[Shaped], params: Spec) -> Sequence[Spec]:
        return [params]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: Spec
    ) -> KernelPlan:
        return plan_copy(caps, outputs[0]._replace(slot=inputs[0].slot), outputs[0])

    def label(self, params: Spec) -> str:
        return "view"

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def as_bytes(x: Array) -> Array:
            return wrap(bind(self, x.device, (x._view,), Spec((x.nbytes,), U8))[0])

        yield Sample(as_bytes, lambda x: x.ravel().view(U8.numpy), numbers(dtype, 7, 999))


BITCAST = Bitcast()
