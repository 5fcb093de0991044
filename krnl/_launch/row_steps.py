"""Dispatches of shaders/kernels/rows.comp, worked out once and then run on any storage."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from .._base.layout import Layout, Shape, contiguous
from .._codegen.kernel import Kernel
from .._codegen.program import CARRY, RUNS, Program, RowWalk
from .._runtime.engine import Engine
from .._runtime.pool import Storage
from .._runtime.stream import Pipeline
from . import elementwise as launch
from . import variants
from .reduce_config import Teams


class Placed(NamedTuple):
    storage: int  # Its number among the operands. Temporaries have negative ones.
    layout: Layout


@dataclass(frozen=True)
class Box:
    """Operands by port, of one shape. Its first `kept` axes count rows, and the others lie along a row."""

    operands: Mapping[str, Placed]
    shape: Shape
    kept: int
    first_index: int = 0

    @property
    def length(self) -> int:
        return math.prod(self.shape[self.kept :])

    def changed(self, change: Callable[[Layout], Layout]) -> Box:
        operands = {name: Placed(x.storage, change(x.layout)) for name, x in self.operands.items()}
        return replace(self, operands=operands, shape=change(contiguous(self.shape)).shape)

    def narrow(self, axis: int, start: int, count: int) -> Box:
        part = self.changed(lambda layout: layout.narrow(axis, start, count))
        return replace(part, first_index=self.first_index + start) if axis >= self.kept else part

    def with_operand(self, name: str, storage: int, kept_strides: Sequence[int], offset: int = 0) -> Box:
        """With one more that has a value for each row."""
        layout = Layout(self.shape, (*kept_strides, *[0] * (len(self.shape) - self.kept)), offset)
        return replace(self, operands={**self.operands, name: Placed(storage, layout)})


class _Step(NamedTuple):
    program: Program
    walk: RowWalk
    team: Teams
    is_aligned: bool
    places: list[tuple[int, int, int]]  # For each port: the storage, the segment and the size of an element.
    words: list[int]  # With each port's start counted from its segment's.
    first_index: list[int]
    groups: int
    moved_bytes: int


class RowSteps:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._temporaries: list[int] = []
        self._steps: list[_Step] = []

    def temporary(self, size: int) -> int:
        """The number of a storage of so many bytes, which each run allocates."""
        self._temporaries.insert(0, size)
        return -len(self._temporaries)

    def add(self, program: Program, box: Box, team: Teams, chunk_strides: Mapping[str, int] = {}) -> None:
        """One dispatch, in which each team takes a chunk of a row. No operand may cross a segment."""

        def with_chunks(along_rows: Sequence[int], for_chunks: int) -> list[int]:
            at = box.kept - (team.side > 1)  # Teams that are interleaved take neighbouring rows.
            return [*along_rows[:at], for_chunks, *along_rows[at:]]

        lengths = with_chunks(box.shape, -(-box.length // team.chunk))
        places: list[tuple[int, int, int]] = []
        grid, starts, strides, moved = lengths[: box.kept + 1], [], [], 0
        for port in program.ports:
            # A scan without a carry ignores what it reads there.
            unused = Placed(places[0][0] if places else 0, Layout(box.shape, (0,) * len(box.shape)))
            (storage, layout), size = box.operands.get(port.name, unused), port.value.dtype.size
            segment, start = divmod(layout.offset, self._segment_length(size))
            places.append((storage, segment, size))
            starts.append(start)
            strides += with_chunks(layout.strides, chunk_strides.get(port.name, 0))
            moved += size * math.prod(box.shape[: box.kept] if port.per_row else box.shape)
        words = [*starts, math.prod(grid), team.size.bit_length() - 1, team.side.bit_length() - 1, box.length]
        words += variants.dividers(grid) + variants.dividers(box.shape[box.kept :])
        words += [stride & 0xFFFFFFFF for stride in strides] + with_chunks([0] * box.kept, team.chunk)
        words += [CARRY in box.operands] if program.is_scan else []
        walk = RowWalk(len(grid), len(box.shape) - box.kept, is_listed=RUNS in box.operands)
        first_index = [box.first_index & 0xFFFFFFFF, box.first_index >> 32] if program.function.uses_index else []
        groups = -(-math.prod(grid) // (team.block_size // team.size))
        self._steps.append(
            _Step(program, walk, team, is_aligned(program, box), places, words, first_index, groups, moved)
        )

    def run(self, operands: Sequence[Storage], parameters: bytes) -> None:
        storages = [*operands, *map(self._engine.pool.allocate, self._temporaries)]
        for step, pipeline in zip(self._steps, self._pipelines, strict=True):
            buffers, words = [], [*step.words, self._engine.stream.runs_backward, *step.first_index]
            for port, (storage, segment, size) in enumerate(step.places):
                block = storages[storage].blocks[segment]
                buffers.append(block.buffer)
                words[port] += block.offset // size
            launch.dispatch(self._engine, pipeline, buffers, words, parameters, step.groups, step.moved_bytes)

    def kernels(self) -> list[Kernel]:
        return list(dict.fromkeys(step.program.kernel(step.walk) for step in self._steps))

    @cached_property
    def _pipelines(self) -> list[Pipeline]:
        return [_pipeline(self._engine, step) for step in self._steps]

    def _segment_length(self, size: int) -> int:
        return self._engine.pool.segment_bytes // size


def _pipeline(engine: Engine, step: _Step) -> Pipeline:
    program, walk, team = step.program, step.walk, step.team
    walk = walk._replace(in_uniform=launch.needs_uniform(engine, program.name, len(program.words(walk))))
    # The smallest teams spend much of their time on finding their place, unless the compiler knows their size.
    small_team = team.size if team.size <= 2 and team.side == 1 else 0
    return engine.pipelines.get(program.kernel(walk), team.block_size, team.repeats, step.is_aligned, small_team)


def is_aligned(program: Program, box: Box) -> bool:
    """Whether every row of every operand consists of whole packets."""

    def has_packets(layout: Layout) -> bool:
        return variants.has_packets(layout.canonical(), len(layout.shape) - 1, program.lanes)

    # The length counts by itself, as there may be no operand that changes along the row.
    counts = (box.length, box.first_index if program.function.uses_index else 0)
    if RUNS in box.operands or any(count % program.lanes for count in counts):
        return False
    return all(
        port.value.dtype.kind != "record" and has_packets(box.operands[port.name].layout)
        for port in program.element_ports
    )
