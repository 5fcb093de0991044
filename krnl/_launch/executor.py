"""Executor: runs plans on a device, for eager and fused calls alike. A capture records what it dispatches."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .._base.cache import BoundedCache
from .._base.dtypes import DType
from .._base.errors import DeviceError
from .._runtime.blocks import Block
from .._runtime.capabilities import Features
from .._runtime.engine import Engine
from .._runtime.stream import Pipeline
from .matrix_units import MatrixUnits
from .pipelines import Pipelines
from .plan import Capabilities, Dispatch, KernelPlan

_REMEMBERED_PLANS = 4096


class _Command(NamedTuple):
    """A dispatch with its pipeline made and its constants packed."""

    pipeline: Pipeline
    buffers: list[tuple[int, int, int, int]]  # The slot, the segment, the start within it, and an element's bytes.
    pack_starts: Callable[..., bytes]
    constants: bytes
    scalar_bytes: int
    in_uniform: bool
    groups: int
    cost: int
    allocates: list[tuple[int, int]]  # Temporaries: the slot and the bytes.
    frees: list[int]


class Executable(NamedTuple):
    commands: list[_Command]
    temporaries: int


class Executor:
    """Use it inside `with engine:`."""

    def __init__(
        self,
        engine: Engine,
        features: Features,
        matrix_units: Callable[[DType], MatrixUnits | None] = lambda _: None,
        ranks_by_ballot: Callable[[], bool] = lambda: False,
    ) -> None:
        self.engine, self.pipelines = engine, Pipelines(engine, features)
        segment_bytes, has_uniform = engine.pool.segment_bytes, engine.driver.has_uniform_buffers
        self.caps = Capabilities(
            features, engine.limits, segment_bytes, engine.is_cpu, has_uniform, matrix_units, ranks_by_ballot
        )
        self.plans = BoundedCache(_REMEMBERED_PLANS)  # For the layers above to remember how they launch a call.

    def link(self, plan: KernelPlan) -> Executable:
        """Make a plan ready to run, which compiles the kernels that are new."""
        commands = [self._command(dispatch) for dispatch in plan.dispatches]
        for number, size in enumerate(plan.temporaries, start=1):
            users = [x for x in commands if any(buffer[0] == -number for buffer in x.buffers)]
            users[0].allocates.append((-number, size))
            users[-1].frees.append(-number)
        return Executable(commands, len(plan.temporaries))

    def run(self, executable: Executable, blocks: list[Sequence[Block]], scalars: bytes) -> None:
        """Start the dispatches on the memory of each slot."""
        stream, held = self.engine.stream, {}
        blocks += [()] * executable.temporaries
        for pipeline, places, pack_starts, constants, scalar_bytes, in_uniform, groups, cost, new, old in executable[0]:
            for slot, size in new:
                held[slot] = self.engine.pool.allocate(size)
                blocks[slot] = held[slot].blocks
            buffers, starts = [], []
            for slot, segment, start, size in places:
                block = blocks[slot][segment]
                buffers.append(block.buffer)
                starts.append(start + block.offset // size)
            data = pack_starts(*starts, stream.runs_backward) + constants + scalars[:scalar_bytes]
            if in_uniform:
                buffers.append(self.engine.uniform_buffer(data))
                data = bytes(4)
            stream.dispatch(pipeline, tuple(buffers), data, groups, cost)
            for slot in old:
                del held[slot]

    def _command(self, dispatch: Dispatch) -> _Command:
        spec, segment_bytes = dispatch.kernel, self.caps.segment_bytes
        in_uniform = 4 * len(spec.push_layout) > self.caps.limits.push_constant_bytes
        if in_uniform and not self.caps.has_uniform_buffers:
            raise DeviceError(f"{spec.name} has too many parameters for a stock Kompute; run `krnl build-kompute`")
        words = [dispatch.constants[name] & 0xFFFFFFFF for name in spec.constants]
        return _Command(
            self.pipelines.get(spec, dispatch.block_size, dispatch.specialization, in_uniform),
            [(x.slot, *divmod(x.layout.offset, segment_bytes // x.dtype.size), x.dtype.size) for x in dispatch.buffers],
            struct.Struct(f"{spec.buffers + 1}I").pack,
            struct.pack(f"{len(words)}I", *words),
            4 * (len(spec.push_layout) - spec.buffers - 1 - len(words)),
            in_uniform,
            dispatch.groups,
            dispatch.cost,
            [],
            [],
        )
