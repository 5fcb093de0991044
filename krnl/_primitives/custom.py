"""custom: a user's scalar function, applied to each element with the user's policy."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._base.dtypes import BOOL, DType
from .._base.layout import broadcast_shapes
from .._codegen.function import ScalarFunction
from .._core.primitive import Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners.elementwise import Policy, plan_elementwise
from .._launch.scalars import pack_named
from .samples import numbers


class CustomParams(NamedTuple):
    function: ScalarFunction
    policy: Policy
    parameter_names: tuple[str, ...]


class Custom(Primitive[CustomParams]):
    name = "custom"
    takes_views = takes_segments = is_elementwise = works_in_place = True

    def infer(self, inputs: Sequence[Shaped], params: CustomParams) -> Sequence[Spec]:
        return [Spec(broadcast_shapes([x.shape for x in inputs]), params.function.result.dtype)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: CustomParams
    ) -> KernelPlan | None:
        if outputs[0].dtype is not params.function.result.dtype:
            return None
        return plan_elementwise(caps, "custom", params.function, [*inputs, *outputs], params.policy)

    def pack(self, params: CustomParams, scalars: Scalars) -> bytes:
        dtypes = [parameter.dtype for parameter in params.function.parameters]
        return pack_named(zip(params.parameter_names, dtypes, strict=True), scalars)

    def samples(self, dtype: DType) -> Iterator[Sample]:
        if dtype is not BOOL:
            kernel = ops.ElementwiseKernel(ops.Problem(dict.fromkeys("ab", dtype.name), None, None, "a * b + c", ["c"]))
            x, row = numbers(dtype, 70, 90), numbers(dtype, 90)
            yield Sample(lambda a, b: kernel(a, b, 2), lambda a, b: np.asarray(a * b + 2, dtype.numpy), x, row)

    def label(self, params: CustomParams) -> str:
        return "a custom kernel"


CUSTOM = Custom()
