"""Executor: runs plans on a device, for eager and fused calls alike. A capture records what it dispatches."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from .._base.cache import BoundedCache
from .._base.dtypes import DType
from .._base.errors import DeviceError
from .._runtime.blocks import Block
from .._runtime.capabilities import Features
from .._runtime.drivers.interface import Buffer
from .._runtime.engine import Engine
from .._runtime.stream import Pipeline
from .matrix_units import MatrixUnits
from .pipelines import Pipelines
from .plan import Capabilities, Dispatch, KernelPlan

_REMEMBERED_PLANS = 4096

# The arguments of `Stream.dispatch`.
Launch: TypeAlias = tuple[Pipeline, tuple[Buffer, ...], bytes, int, int]


class Command(NamedTuple):
    """A dispatch with its pipeline made and its constants packed."""

    pipeline: Pipeline
    buffers: list[tuple[int, int, int, int]]  # The slot, the segment, the start within it, and an element's bytes.
    pack_starts: Callable[..., bytes]
    constants: bytes
    scalar_bytes: int
    in_uniform: bool
    groups: int
    cost: int


class Executable(NamedTuple):
    commands: list[Command]
    temporaries: list[int]  # Their bytes, in the order of their slots, which end with -1.
    lifetimes: list[tuple[list[int], list[int]]]  # For each command, the temporaries that begin and end with it.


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
        self._runs_backward = True

    def link(self, plan: KernelPlan) -> Executable:
        """Make a plan ready to run, which compiles the kernels that are new."""
        lifetimes: list[tuple[list[int], list[int]]] = [([], []) for _ in plan.dispatches]
        for slot in range(-len(plan.temporaries), 0):
            users = [at for at, each in enumerate(plan.dispatches) if any(x.slot == slot for x in each.buffers)]
            lifetimes[users[0]][0].append(slot)
            lifetimes[users[-1]][1].append(slot)
        return Executable(list(map(self._linked, plan.dispatches)), plan.temporaries[::-1], lifetimes)

    def run(self, executable: Executable, blocks: list[Sequence[Block]], scalars: bytes) -> None:
        """Start the dispatches on the memory of each slot."""
        (commands, temporaries, lifetimes), dispatch, held = executable, self.engine.stream.dispatch, {}
        if not temporaries:
            for command in commands:
                dispatch(*self.addressed(command, blocks, scalars))
            return
        blocks += [()] * len(temporaries)
        for command, (begin, end) in zip(commands, lifetimes, strict=True):
            for slot in begin:
                held[slot] = self.engine.pool.allocate(temporaries[slot])
                blocks[slot] = held[slot].blocks
            dispatch(*self.addressed(command, blocks, scalars))
            for slot in end:
                del held[slot]

    def addressed(self, command: Command, blocks: Sequence[Sequence[Block]], scalars: bytes) -> Launch:
        """Give a command its memory and its scalars. This starts nothing."""
        pipeline, places, pack_starts, constants, scalar_bytes, in_uniform, groups, cost = command
        buffers, starts = [], []
        for slot, segment, start, size in places:
            block = blocks[slot][segment]
            buffers.append(block.buffer)
            starts.append(start + block.offset // size)
        if in_uniform:
            buffers.append(self.engine.uniform_buffer)
        # Every other dispatch runs backward, and so starts with memory that is still cached.
        self._runs_backward = backward = not self._runs_backward
        data = pack_starts(*starts, backward) + constants + scalars[:scalar_bytes]
        return pipeline, tuple(buffers), data, groups, cost

    def _linked(self, dispatch: Dispatch) -> Command:
        spec, segment_bytes = dispatch.kernel, self.caps.segment_bytes
        in_uniform = 4 * len(spec.push_layout) > self.caps.limits.push_constant_bytes
        if in_uniform and not self.caps.has_uniform_buffers:
            raise DeviceError(f"{spec.name} has too many parameters for a stock Kompute; run `krnl build-kompute`")
        words = [dispatch.constants[name] & 0xFFFFFFFF for name in spec.constants]
        return Command(
            self.pipelines.get(spec, dispatch.block_size, dispatch.specialization, in_uniform),
            [(x.slot, *divmod(x.layout.offset, segment_bytes // x.dtype.size), x.dtype.size) for x in dispatch.buffers],
            struct.Struct(f"{spec.buffers + 1}I").pack,
            struct.pack(f"{len(words)}I", *words),
            4 * (len(spec.push_layout) - spec.buffers - 1 - len(words)),
            in_uniform,
            dispatch.groups,
            dispatch.cost,
        )
