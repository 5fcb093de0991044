"""draw: the random numbers that a generator's state gives. advance: the state that follows them."""

from __future__ import annotations

import functools
import math
import struct
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _table
from .._base.dtypes import F32, F64, U64, DType
from .._base.layout import Shape
from .._codegen.elementwise import op_function, op_kernel_name
from .._codegen.function import Value
from .._codegen.kernel import KernelSpec
from .._codegen.map_kernels import KernelVariant, map_kernel, vector_width
from .._codegen.samplers import SAMPLERS, Sampler, draw_function
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Primitive, Sample, Scalars, Shaped, Spec
from .._launch.plan import Capabilities, Dispatch, KernelPlan, Operand
from .._launch.planners.draws import STATE_SHAPE, draw_policy, with_states
from .._launch.planners.elementwise import plan_elementwise
from .._table.op import Op

# Elementwise ops that turn bits into other distributions. They are rows like those of ops.yaml, but not public.
_OPS = b"""
version: 1
ops:
  scaled:
    inputs: [high, low, last]
    dtypes: [u64]
    expr: shaders.scaled(high, low, last)
  standard_gamma:
    inputs: {shape: required, seed: {dtype: u64}}
    dtypes: [f32, f64]
    expr: shaders.standard_gamma(shape, seed, seed >> 32)
"""
_ADVANCE = KernelSpec("advance", "advance", 2, scalars=[Value("singles", U64), Value("doubles", U64)])


class DrawParams(NamedTuple):
    shape: Shape
    sampler: Sampler


class Draw(Primitive[DrawParams]):
    """The planner of `fuse` gives its result no memory: the kernels that read it compute it."""

    name = "draw"
    takes_segments = True

    def infer(self, inputs: Sequence[Shaped], params: DrawParams) -> Sequence[Spec]:
        return [Spec(params.shape, params.sampler.dtype)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: DrawParams
    ) -> KernelPlan:
        sampler, function = params.sampler, draw_function(params.sampler)
        operands = [outputs[0]._replace(slot=inputs[0].slot, dtype=sampler), outputs[0]]
        return with_states(
            plan_elementwise(caps, sampler.function, function, operands, draw_policy(function, operands))
        )

    def samples(self, dtype: DType) -> Iterator[Sample]:
        for shape in [(), (0, 2), (3, 3001)] if dtype in (F32, F64) else []:
            yield Sample(
                lambda state, shape=shape: draw(state, "uniform", shape, dtype),
                lambda state, shape=shape: np.random.Generator(_philox(state)).random(shape, dtype.numpy),
                _sample_state(),
            )

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        for sampler in SAMPLERS.values():
            function = draw_function(sampler)
            variant = KernelVariant("dense", max(vector_width(function), sampler.group))
            yield "random", map_kernel(sampler.function, function, variant)
        for op in sampling_ops().values():
            for loop in op.loops():
                yield "random", map_kernel(op_kernel_name(op, loop.inputs), op_function(op, loop))


class Advance(Primitive[None]):
    """Its scalars are how many f32 and how many f64 were taken from NumPy's stream."""

    name = "advance"
    works_in_place = True

    def infer(self, inputs: Sequence[Shaped], params: None) -> Sequence[Spec]:
        return [Spec(STATE_SHAPE, U64)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: None
    ) -> KernelPlan:
        return KernelPlan([Dispatch(_ADVANCE, [*inputs, *outputs], {}, groups=1, block_size=1)])

    def pack(self, params: None, scalars: Scalars) -> bytes:
        return struct.pack("<2Q", *scalars)

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def after_five(state: Any) -> Any:
            return np.array([*state[:2], 3, 1 << 32 | int(_philox(state).random_raw(3)[2]) >> 32, 1], np.uint64)

        if dtype is F32:
            yield Sample(lambda x: wrap(bind(self, x.device, (x._view,), None, (5, 0))[0]), after_five, _sample_state())

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        yield "random", _ADVANCE


DRAW, ADVANCE = Draw(), Advance()


@functools.cache
def sampling_ops() -> dict[str, Op]:
    return _table.parse("krnl.random", _OPS)


def draw(state: Array, distribution: str, shape: Shape, dtype: DType) -> Array:
    """The numbers that a state gives. It is left as it is."""
    return wrap(bind(DRAW, state.device, (state._view,), DrawParams(shape, SAMPLERS[distribution, dtype]))[0])


def advance(state: Array, shape: Shape, uniforms: DType | None) -> None:
    """Move a state past a draw of this shape. `uniforms` is the dtype of the uniforms that it took, if any."""
    words, count = (state._view,), math.prod(shape)
    bind(ADVANCE, words[0].device, words, None, (count * (uniforms is F32), count * (uniforms is F64)), words)


def _sample_state() -> Any:
    return np.array([0x0123456789ABCDEF, 0xFEDCBA9876543210, 0, 0, 0], np.uint64)


def _philox(state: Any) -> np.random.Philox:
    return np.random.Philox(key=state[:2])
