"""fill: an array of one number."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._base import host
from .._base.dtypes import BITS_DTYPES, DType, bits_dtype
from .._base.layout import Shape
from .._codegen.elementwise import fill_function, kernel_name
from .._codegen.kernel import KernelSpec
from .._codegen.map_kernels import map_kernel
from .._core.bind import bind
from .._core.device import Device
from .._core.primitive import Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._core.view import View
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners.elementwise import plan_elementwise
from .._launch.scalars import words


class Fill(Primitive[Spec]):
    name, fusion = "fill", "map"
    takes_views = takes_segments = is_elementwise = is_queued = True

    def infer(self, inputs: Sequence[Shaped], params: Spec) -> Sequence[Spec]:
        return [params]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: Spec
    ) -> KernelPlan | None:
        bits = bits_dtype(params.dtype)
        if outputs[0].dtype is not params.dtype or not (caps.can_compile or outputs[0].is_whole):
            return None
        return plan_elementwise(caps, kernel_name("fill", bits), fill_function(bits), outputs)

    def pack(self, params: Spec, scalars: Scalars) -> bytes:
        return words(host.element_bits(scalars[0], params.dtype), params.dtype)

    def samples(self, dtype: DType) -> Iterator[Sample]:
        for shape in ((), (0, 2), (3, 3001)):
            yield Sample(lambda s=shape: ops.full(s, 1, dtype.name), lambda s=shape: np.ones(s, dtype.numpy))

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        return (("fill", map_kernel(kernel_name("fill", dtype), fill_function(dtype))) for dtype in BITS_DTYPES)


FILL = Fill()


def full(device: Device, shape: Shape, number: Any, dtype: DType) -> View:
    return bind(FILL, device, (), Spec(shape, dtype), (number,))[0]


def fill(out: View, number: Any) -> None:
    bind(FILL, out.device, (), Spec((), out.dtype), (number,), (out,))
