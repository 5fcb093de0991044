"""Dispatches of shaders/kernels/rows.comp, worked out once and then run on any storage."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from .._base.layout import Layout, Shape, contiguous
from .._codegen.kernel import Kernel
from .._codegen.program import CARRY, RUNS, ReduceProgram, ReduceVariant
from .._runtime.engine import Engine
from .._runtime.pool import Storage
from .._runtime.stream import Pipeline
from . import elementwise as launch
from . import variants
from .reduce_config import ReduceConfig


class Placed(NamedTuple):
    storage: int  # Its number among the operands. Temporaries have negative ones.
    layout: Layout


@dataclass(frozen=True)
class IterationSpace:
    """Operands by port, of one shape. Its first `kept` axes count rows, and the others lie along a row."""

    operands: Mapping[str, Placed]
    shape: Shape
    kept: int
    first_index: int = 0

    @property
    def length(self) -> int:
        return math.prod(self.shape[self.kept :])

    def changed(self, change: Callable[[Layout], Layout]) -> IterationSpace:
        operands = {name: Placed(x.storage, change(x.layout)) for name, x in self.operands.items()}
        return replace(self, operands=operands, shape=change(contiguous(self.shape)).shape)

    def narrow(self, axis: int, start: int, count: int) -> IterationSpace:
        part = self.changed(lambda layout: layout.narrow(axis, start, count))
        return replace(part, first_index=self.first_index + start) if axis >= self.kept else part

    def with_operand(self, name: str, storage: int, kept_strides: Sequence[int], offset: int = 0) -> IterationSpace:
        """With one more that has a value for each row."""
        layout = Layout(self.shape, (*kept_strides, *[0] * (len(self.shape) - self.kept)), offset)
        return replace(self, operands={**self.operands, name: Placed(storage, layout)})


class _Step(NamedTuple):
    program: ReduceProgram
    variant: ReduceVariant
    config: ReduceConfig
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

    def add(
        self, program: ReduceProgram, space: IterationSpace, config: ReduceConfig, chunk_strides: Mapping[str, int] = {}
    ) -> None:
        """One dispatch, in which each row group takes a chunk of a row. No operand may cross a segment."""

        def with_chunks(along_rows: Sequence[int], for_chunks: int) -> list[int]:
            at = space.kept - (config.rows_interleaved > 1)  # ReduceConfig that are interleaved take neighbouring rows.
            return [*along_rows[:at], for_chunks, *along_rows[at:]]

        lengths = with_chunks(space.shape, -(-space.length // config.chunk))
        places: list[tuple[int, int, int]] = []
        grid, starts, strides, moved = lengths[: space.kept + 1], [], [], 0
        for port in program.ports:
            # A scan without a carry ignores what it reads there.
            unused = Placed(places[0][0] if places else 0, Layout(space.shape, (0,) * len(space.shape)))
            (storage, layout), size = space.operands.get(port.name, unused), port.value.dtype.size
            segment, start = divmod(layout.offset, self._segment_length(size))
            places.append((storage, segment, size))
            starts.append(start)
            strides += with_chunks(layout.strides, chunk_strides.get(port.name, 0))
            moved += size * math.prod(space.shape[: space.kept] if port.per_row else space.shape)
        words = [
            *starts,
            math.prod(grid),
            config.size.bit_length() - 1,
            config.rows_interleaved.bit_length() - 1,
            space.length,
        ]
        words += variants.dividers(grid) + variants.dividers(space.shape[space.kept :])
        words += [stride & 0xFFFFFFFF for stride in strides] + with_chunks([0] * space.kept, config.chunk)
        words += [CARRY in space.operands] if program.is_scan else []
        variant = ReduceVariant(len(grid), len(space.shape) - space.kept, is_listed=RUNS in space.operands)
        first_index = [space.first_index & 0xFFFFFFFF, space.first_index >> 32] if program.function.uses_index else []
        groups = -(-math.prod(grid) // (config.block_size // config.size))
        self._steps.append(
            _Step(program, variant, config, is_aligned(program, space), places, words, first_index, groups, moved)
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
        return list(dict.fromkeys(step.program.kernel(step.variant) for step in self._steps))

    @cached_property
    def _pipelines(self) -> list[Pipeline]:
        return [_pipeline(self._engine, step) for step in self._steps]

    def _segment_length(self, size: int) -> int:
        return self._engine.pool.segment_bytes // size


def _pipeline(engine: Engine, step: _Step) -> Pipeline:
    program, variant, config = step.program, step.variant, step.config
    variant = variant._replace(in_uniform=launch.needs_uniform(engine, program.name, len(program.words(variant))))
    # The smallest row groups spend much of their time on finding their place, unless the compiler knows their size.
    small_group = config.size if config.size <= 2 and config.rows_interleaved == 1 else 0
    return engine.pipelines.get(
        program.kernel(variant), config.block_size, config.repeats, step.is_aligned, small_group
    )


def is_aligned(program: ReduceProgram, space: IterationSpace) -> bool:
    """Whether every row of every operand consists of whole vectors."""

    def has_vectors(layout: Layout) -> bool:
        return variants.has_vectors(layout.canonical(), len(layout.shape) - 1, program.vector_width)

    # The length counts by itself, as there may be no operand that changes along the row.
    counts = (space.length, space.first_index if program.function.uses_index else 0)
    if RUNS in space.operands or any(count % program.vector_width for count in counts):
        return False
    return all(
        port.value.dtype.kind != "record" and has_vectors(space.operands[port.name].layout)
        for port in program.element_ports
    )
