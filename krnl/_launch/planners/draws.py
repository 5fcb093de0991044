"""Planning kernels that read draws. Each is planned as an array, in the slot of its generator's state."""

from __future__ import annotations

from collections.abc import Sequence

from ..._base.dtypes import U64
from ..._base.layout import contiguous
from ..._codegen.function import ScalarFunction
from ..._codegen.map_kernels import vector_width
from ..._codegen.samplers import Sampler, samplers_of
from ..plan import Dispatch, KernelPlan, Operand, wide
from .elementwise import DEFAULT_POLICY, Policy

STATE_SHAPE = (5,)  # Of u64; see Generator in shaders/lib/philox.glsl.


def draw_policy(function: ScalarFunction, operands: Sequence[Operand]) -> Policy:
    """Widen an elementwise kernel's vectors to whole groups, unless its rows would then not consist of vectors."""
    group = max((sampler.group for sampler in samplers_of(function)), default=0)
    if group <= vector_width(function):
        return DEFAULT_POLICY
    is_flat = all(x.layout.is_contiguous for x in operands)
    return Policy(vector_width=group) if is_flat or operands[-1].shape[-1] % group == 0 else DEFAULT_POLICY


def with_states(plan: KernelPlan) -> KernelPlan:
    """Bind the generator's state in place of each draw, and pass that one's offset as a constant."""
    return KernelPlan(list(map(_with_states, plan.dispatches)), plan.temporaries)


def _with_states(dispatch: Dispatch) -> Dispatch:
    buffers, constants = list(dispatch.buffers), dict(dispatch.constants)
    for n, x in enumerate(dispatch.buffers):
        if isinstance(x.dtype, Sampler):
            buffers[n] = Operand(x.slot, contiguous(STATE_SHAPE), U64)
            constants |= wide(f"drawn{n}", x.layout.offset)
    return dispatch._replace(buffers=buffers, constants=constants)
