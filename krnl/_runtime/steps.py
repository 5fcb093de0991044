"""Steps: the dispatches and copies that a stream takes, and the barriers between them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from .drivers.interface import Buffer, Command, Copy, Handle

Spans: TypeAlias = list[tuple[int, int]]  # Each from an address up to another.
ALL_MEMORY: Spans = [(0, 1 << 96)]
# With more spans between two barriers, looking through them would cost the host more than a barrier costs the device.
_MAX_SPANS = 24


@dataclass(frozen=True, eq=False, slots=True)
class Pipeline:
    handle: Handle
    name: str


Target: TypeAlias = tuple[Pipeline, tuple[Buffer, ...]]  # What a binding is made for.


@dataclass(eq=False, slots=True)
class Launch:
    """A dispatch with its memory. It holds no binding, so it can be kept and used again."""

    target: Target
    constants: Sequence[bytes]  # To run forward, and backward.
    groups_x: int
    groups_y: int
    cost: int
    reads: Spans
    writes: Spans

    @property
    def name(self) -> str:
        return self.target[0].name

    @property
    def moved_bytes(self) -> int:
        """What it moves. Its cost may count arithmetic too, and its spans may hold more than it touches."""
        return min(self.cost, sum(end - start for start, end in self.reads + self.writes))


class Transfer(NamedTuple):
    copy: Copy
    cost: int

    @property
    def name(self) -> str:
        source, target, _ = self.copy
        return "download" if target.mapped is not None else "upload" if source.mapped is not None else "copy"

    @property
    def moved_bytes(self) -> int:
        return self.cost if self.name == "copy" else self.cost // 2


Step: TypeAlias = Launch | Transfer


def is_validated() -> bool:
    """Whether the validation layer is on. It takes a kernel to touch all of each buffer, so it needs every barrier."""
    return any("validation" in os.environ.get(name, "") for name in ("VK_INSTANCE_LAYERS", "VK_LOADER_LAYERS_ENABLE"))


def encode(steps: Iterable[Step], bindings: Mapping[Target, Handle], first: int, always_waits: bool) -> list[Command]:
    """Return a driver's commands, in which a dispatch waits only for those that it conflicts with.

    `first` counts the steps before these. Every other one runs backward, and so starts with memory that is cached.
    """
    commands: list[Command] = []
    touched = written = ALL_MEMORY  # Since the last barrier.
    for count, step in enumerate(steps, first):
        if type(step) is not Launch:
            commands.append(step.copy)  # type: ignore[union-attr]
            touched = written = ALL_MEMORY
            continue
        reads, writes = step.reads, step.writes
        if waits := always_waits or len(touched) > _MAX_SPANS or _overlap(reads, written) or _overlap(writes, touched):
            touched, written = reads + writes, writes
        else:
            touched, written = touched + reads + writes, written + writes
        commands.append((bindings[step.target], step.constants[count & 1], step.groups_x, step.groups_y, waits))
    return commands


def _overlap(spans: Spans, others: Spans) -> bool:
    for start, end in spans:
        for other_start, other_end in others:
            if start < other_end and other_start < end:
                return True
    return False
