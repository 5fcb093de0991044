"""fused: one kernel that the planner made of several nodes."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..._base.dtypes import DType
from ..._base.layout import Layout
from ..._codegen.function import ScalarFunction
from ..._codegen.program import Accumulator, Port, ReduceProgram
from ..._codegen.samplers import Sampler
from ..._core.primitive import Primitive, Sample, Scalars, Shaped, Spec
from ..._core.registry import ops
from ..._launch.plan import Capabilities, KernelPlan, Operand
from ..._launch.planners.draws import draw_policy, with_states
from ..._launch.planners.elementwise import plan_elementwise
from ..._launch.planners.rows import DoesNotFit, plan_rows
from ..._primitives.samples import numbers


class Access(NamedTuple):
    """The elements that a kernel reads or writes of one of its operands, counted from that one's first."""

    operand: int
    layout: Layout


@dataclass(frozen=True, eq=False)
class FusedParams:
    """The params of a fused kernel, whose scalars are the packed scalars of its nodes."""

    function: ScalarFunction
    accesses: Sequence[Access]  # One for each of the function's inputs and results.
    outputs: Sequence[Spec]
    accumulators: Sequence[Accumulator]
    axes: tuple[int, ...] | None  # Along which its rows lie, if it reduces.
    description: str
    name: str  # Of its kernels, which a profile lists.

    @functools.cached_property
    def program(self) -> ReduceProgram:
        inputs, axes = len(self.function.inputs), self.axes or ()
        ports = [
            Port(str(number), value, not any(access.layout.strides[axis] for axis in axes), number >= inputs)
            for number, (access, value) in enumerate(zip(self.accesses, self.function.operands, strict=True))
        ]
        return ReduceProgram(self.name, self.function, self.accumulators, ports)


class FusedKernel(Primitive[FusedParams]):
    name = "fused"
    takes_views = takes_segments = True

    def infer(self, inputs: Sequence[Shaped], params: FusedParams) -> Sequence[Spec]:
        return params.outputs

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: FusedParams
    ) -> KernelPlan:
        """Plan the kernel, or raise DoesNotFit if the device cannot run it as one."""
        given = [*inputs, *outputs]
        operands = [
            Operand(given[number].slot, layout, x.dtype)
            if isinstance(x.dtype, Sampler)
            else accessed(given[number], layout)
            for (number, layout), x in zip(params.accesses, params.function.operands, strict=True)
        ]
        if len(operands) > caps.max_buffers and (params.axes is not None or len(outputs) > 1):
            raise DoesNotFit
        if params.axes is None:
            policy = draw_policy(params.function, operands)
            return with_states(plan_elementwise(caps, params.name, params.function, operands, policy))
        by_port = {str(number): x for number, x in enumerate(operands)}
        return with_states(plan_rows(caps, params.program, by_port, params.axes))

    def pack(self, params: FusedParams, scalars: Scalars) -> bytes:
        return b"".join(scalars)

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def function(x: Any, row: Any) -> Any:
            return x * row, (x.real > row.real).sum(1)

        yield Sample(ops.fuse(function), function, numbers(dtype, 70, 90), numbers(dtype, 90))

    def label(self, params: FusedParams) -> str:
        return params.description


FUSED = FusedKernel()


def accessed(operand: Operand, layout: Layout) -> Operand:
    """Return the elements of an operand that a layout counts from its first."""
    is_all = layout.offset == 0 and layout.is_contiguous and math.prod(layout.shape) == math.prod(operand.shape)
    return Operand(operand.slot, layout.shifted(operand.layout.offset), operand.dtype, operand.is_whole and is_all)
