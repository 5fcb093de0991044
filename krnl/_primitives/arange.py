"""arange: start + i·step for each index i, worked out in the compute type."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from .._base.dtypes import BOOL, REAL_DTYPES, DType
from .._codegen.elementwise import arange_function, kernel_name
from .._codegen.kernel import KernelSpec
from .._codegen.map_kernels import map_kernel
from .._core.primitive import Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners.elementwise import plan_elementwise
from .._launch.scalars import pack


class Arange(Primitive[Spec]):
    name = "arange"
    takes_segments = True

    def infer(self, inputs: Sequence[Shaped], params: Spec) -> Sequence[Spec]:
        return [params]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: Spec
    ) -> KernelPlan:
        return plan_elementwise(caps, kernel_name("arange", params.dtype), arange_function(params.dtype), outputs)

    def pack(self, params: Spec, scalars: Scalars) -> bytes:
        (start, step), dtype = scalars, params.dtype.compute
        if dtype.is_integer:
            step = (int(step) - dtype.min) % (1 << dtype.bits) + dtype.min  # A negative step wraps back.
        return pack(start, dtype) + pack(step, dtype)

    def samples(self, dtype: DType) -> Iterator[Sample]:
        for ends in () if dtype is BOOL else ((0,), (100, 1, -3), (9000 if dtype.size >= 4 else 99,)):
            yield Sample(
                lambda e=ends: ops.arange(*e, dtype=dtype.name), lambda e=ends: np.arange(*e).astype(dtype.numpy)
            )

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        numeric = (dtype for dtype in REAL_DTYPES if dtype is not BOOL)
        return (("arange", map_kernel(kernel_name("arange", dtype), arange_function(dtype))) for dtype in numeric)


ARANGE = Arange()
