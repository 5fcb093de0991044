"""Executor: runs plans on a device, for eager and fused calls alike. A capture records what it dispatches."""

from __future__ import annotations

import struct
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from .._base.cache import BoundedCache
from .._base.dtypes import DType
from .._base.errors import DeviceError
from .._runtime.capabilities import Features
from .._runtime.engine import Engine
from .._runtime.pool import ALIGNMENT, OFFSET_BITS, Address
from .._runtime.steps import ALL_MEMORY, Launch, Pipeline, Spans, Target
from .matrix_units import MatrixUnits
from .pipelines import Pipelines
from .plan import Capabilities, Dispatch, KernelPlan, Operand

_REMEMBERED_PLANS = 4096
_REMEMBERED_LAUNCHES = 16384
_OFFSETS = (1 << OFFSET_BITS) - 1
# Up to so many bytes, a call's temporaries all exist at once. Larger ones take turns, and a barrier is nothing to them.
_SMALL_TEMPORARIES = 4 << 20

# An Executable, its packed scalars, and the Address of each slot. It is flat, since it is hashed for each call.
Call: TypeAlias = tuple[Any, ...]
Sizes: TypeAlias = Sequence[tuple[int, int]]  # Slots, each with the bytes that it spans.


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
    first_group: int


@dataclass(eq=False, slots=True)
class Executable:
    commands: Sequence[Command]
    reads: Sizes = ()
    writes: Sizes | None = None  # None if they are not known.
    temporaries: Sequence[int] = ()  # Their bytes, in the order of their slots, which end with -1.
    # If they take turns: for each command, the temporaries that begin and end with it.
    lifetimes: Sequence[tuple[list[int], list[int]]] = ()


class Launches(OrderedDict[Call, list[Launch]]):
    """The launches of each call, worked out when it is first looked up. A loop's arrays soon repeat their addresses."""

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine, self._count = engine, 0

    def __missing__(self, call: Call) -> list[Launch]:
        while self and self._count >= _REMEMBERED_LAUNCHES:
            self._count -= len(self.popitem(last=False)[1]) + 1
        executable, scalars, *addresses = call
        if scalars:  # They may change when nothing else does.
            pairs = zip(self[(executable, b"", *addresses)], executable.commands, strict=True)
            launches = [_with_scalars(launch, scalars[: command.scalar_bytes]) for launch, command in pairs]
        else:
            reads = self._spans(executable.reads, addresses)
            writes = ALL_MEMORY if executable.writes is None else self._spans(executable.writes, addresses)
            launches = [self.addressed(command, addresses, reads, writes) for command in executable.commands]
        self[call] = launches
        self._count += len(launches) + 1
        return launches

    def addressed(self, command: Command, addresses: Sequence[Any], reads: Spans, writes: Spans) -> Launch:
        """Give a command its memory. The grid may get a few more groups; kernels check their index."""
        _, _, pack_starts, constants, _, in_uniform, groups, cost, first = command
        target, starts = self.located(command, addresses)
        both = pack_starts(*starts, 2 * first) + constants, pack_starts(*starts, 2 * first + 1) + constants
        rows = -(-groups // self._engine.limits.workgroup_count) or 1
        return Launch(target, both, -(-groups // rows), rows, cost, reads, ALL_MEMORY if in_uniform else writes)

    def located(self, command: Command, addresses: Sequence[Any]) -> tuple[Target, list[int]]:
        """A command's pipeline with its buffers, and the element of each at which it starts."""
        numbered, buffers, starts = self._engine.pool.buffers, [], []
        for slot, segment, start, size in command.buffers:
            if type(address := addresses[slot]) is not int:
                address = address[segment]
            buffers.append(numbered[address >> OFFSET_BITS])
            starts.append(start + (address & _OFFSETS) // size)
        if command.in_uniform:
            buffers.append(self._engine.uniform_buffer)
        return (command.pipeline, tuple(buffers)), starts

    def _spans(self, sizes: Sizes, addresses: Sequence[Address]) -> Spans:
        """Return whole multiples of the pool's alignment, since a kernel may touch all of a word or of a vector."""
        spans = []
        for slot, size in sizes:
            if isinstance(start := addresses[slot], int):
                spans.append((start & -ALIGNMENT, start + size + ALIGNMENT - 1 & -ALIGNMENT))
            else:
                spans += [(each, each + self._engine.pool.segment_bytes) for each in start]
        return spans


def _with_scalars(x: Launch, scalars: bytes) -> Launch:
    forward, backward = x.constants
    return Launch(x.target, (forward + scalars, backward + scalars), x.groups_x, x.groups_y, x.cost, x.reads, x.writes)


def sizes_of(operands: Iterable[Operand]) -> Sizes:
    return [(x.slot, (x.layout.extent[1] + 1) * x.dtype.size) for x in operands]


class Executor:
    """Use it inside `with engine:`."""

    def __init__(
        self,
        engine: Engine,
        features: Features,
        matrix_units: Callable[[DType], MatrixUnits | None] = lambda _: None,
        ranks_by_ballot: Callable[[], bool] = lambda: False,
    ) -> None:
        self.engine, self.pipelines, self.launches = engine, Pipelines(engine, features), Launches(engine)
        segment_bytes, has_uniform = engine.pool.segment_bytes, engine.driver.has_uniform_buffers
        self.caps = Capabilities(
            features,
            engine.limits,
            segment_bytes,
            engine.is_cpu,
            engine.driver_id,
            has_uniform,
            matrix_units,
            ranks_by_ballot,
        )
        self.plans = BoundedCache(_REMEMBERED_PLANS)  # For the layers above to remember how they launch a call.

    def link(self, plan: KernelPlan, reads: Sizes = (), writes: Sizes | None = None) -> Executable:
        """Make a plan ready to run, which compiles the kernels that are new."""
        temporaries, dispatches = plan.temporaries[::-1], [x for whole in plan.dispatches for x in whole.cut(self.caps)]
        lifetimes: list[tuple[list[int], list[int]]] = []
        if len(temporaries) > 1 and sum(temporaries) > _SMALL_TEMPORARIES:
            lifetimes += [([], []) for _ in dispatches]
            for slot in range(-len(temporaries), 0):
                users = [at for at, each in enumerate(dispatches) if any(x.slot == slot for x in each.buffers)]
                lifetimes[users[0]][0].append(slot)
                lifetimes[users[-1]][1].append(slot)
        if writes is not None:
            writes = [*writes, *enumerate(temporaries, -len(temporaries))]
        return Executable(list(map(self._linked, dispatches)), reads, writes, temporaries, lifetimes)

    def run(self, executable: Executable, addresses: Sequence[Address], scalars: bytes) -> None:
        """Start the dispatches on the memory of each slot."""
        allocate, dispatch = self.engine.pool.allocate, self.engine.stream.dispatch
        if not executable.lifetimes:
            if temporaries := list(map(allocate, executable.temporaries)):
                addresses = [*addresses, *[x.address for x in temporaries]]
            return dispatch(self.launches[(executable, scalars, *addresses)])
        addresses, held = [*addresses, *[0] * len(executable.temporaries)], {}
        for command, (begin, end) in zip(executable.commands, executable.lifetimes, strict=True):
            for slot in begin:
                held[slot] = allocate(executable.temporaries[slot])
                addresses[slot] = held[slot].address
            launch = self.launches.addressed(command, addresses, [], ALL_MEMORY)
            dispatch([_with_scalars(launch, scalars[: command.scalar_bytes])])
            for slot in end:
                del held[slot]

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
            dispatch.first_group,
        )
