"""raw: one dispatch of a user's own GLSL. Its first inputs are what its outputs hold before."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._base.dtypes import DType
from .._base.errors import DeviceError
from .._base.layout import contiguous
from .._codegen.raw_kernels import ARRAY_DTYPES, RawSpec
from .._core.array import Array
from .._core.primitive import Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._launch.plan import Capabilities, Dispatch, KernelPlan, Operand, divided
from .._launch.scalars import pack_named
from .copy import plan_copy
from .samples import numbers


class RawParams(NamedTuple):
    kernel: RawSpec
    grid: tuple[int, ...]  # Along x, y and z.


class Raw(Primitive[RawParams]):
    name = "raw"
    takes_views = takes_segments = works_in_place = updates = True

    def infer(self, inputs: Sequence[Shaped], params: RawParams) -> Sequence[Spec]:
        return [Spec(x.shape, x.dtype) for x in inputs[: len(params.kernel.outputs)]]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: RawParams
    ) -> KernelPlan:
        kernel, plan = params.kernel, KernelPlan()
        if kernel.buffers > (limit := caps.limits.storage_buffers):
            raise DeviceError(f"the raw kernel has {kernel.buffers} arrays, and this device can bind {limit}")
        if (block_size := math.prod(kernel.workgroup)) > (limit := caps.limits.workgroup_invocations):
            raise DeviceError(f"the raw kernel's workgroup has {block_size} invocations; this device allows {limit}")
        arrays = [*outputs, *(_contiguous(caps, plan, x) for x in inputs[len(outputs) :])]
        for name, x in zip((*kernel.outputs, *kernel.inputs), arrays, strict=True):
            if caps.spans_segments(x):
                raise DeviceError(
                    f"{name} does not lie within one binding of {caps.segment_bytes:,} bytes, as a raw kernel needs; "
                    "call it on parts that do"
                )
        sizes = [math.prod(x.shape) for x in arrays]
        constants = {f"size{at}": size for at, size in enumerate(sizes)}
        constants |= {"length0": params.grid[2], **divided(params.grid[::-1])}
        stand_in = next(x for x in outputs if 0 not in x.shape)  # An empty array has no memory to bind.
        buffers = [x if size else stand_in for x, size in zip(arrays, sizes, strict=True)]
        cost = sum(size * x.dtype.size for x, size in zip(arrays, sizes, strict=True))
        plan.dispatches.append(Dispatch(kernel, buffers, constants, math.prod(params.grid), block_size, cost=cost))
        return plan

    def pack(self, params: RawParams, scalars: Scalars) -> bytes:
        return pack_named(params.kernel.parameters.items(), scalars)

    def samples(self, dtype: DType) -> Iterator[Sample]:
        source = "void main() { uint i = gl_GlobalInvocationID.x; if (i < n) y[i] = x[x.length() - 1 - i]; }"
        name = dtype.name if dtype in ARRAY_DTYPES else "f32"

        def reverse_start(x: Array) -> Array:
            kernel = ops.RawKernel(source, {"x": name}, {"y": name}, {"n": "u32"})
            kernel(x.astype(name), y := x.astype(name), n=70, grid=2)
            return y.astype(x.dtype)

        yield Sample(reverse_start, lambda x: np.concatenate([x[::-1][:70], x[70:]]), numbers(dtype, 90))

    def label(self, params: RawParams) -> str:
        return "a raw kernel"


RAW = Raw()


def _contiguous(caps: Capabilities, plan: KernelPlan, x: Operand) -> Operand:
    """The input if it can be bound as it is, and else a copy that the plan makes first."""
    if not x.nbytes or (x.layout.is_contiguous and not caps.spans_segments(x)):
        return x
    if x.nbytes > caps.segment_bytes:
        return x.at(contiguous(x.shape))  # No copy could be bound either.
    copy = plan.temporary_array(x.shape, x.dtype, is_whole=True)
    plan.dispatches += plan_copy(caps, x, copy).dispatches
    return copy
