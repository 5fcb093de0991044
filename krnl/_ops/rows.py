"""Running a program over rows of any number, length and layout."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from .._codegen.kernel import Kernel
from .._codegen.program import CARRY, EARLIER, PARTIAL, Program, RowWalk
from .._layout import Layout, Shape, contiguous, merge
from .._runtime.engine import Engine
from .._runtime.pool import Storage
from .._runtime.stream import Pipeline
from . import geometry, launch, paths, teams
from .teams import Teams

_MOST_ELEMENTS = 1 << 30  # Of a dispatch, whose indices must stay below 2^31. Only broadcasting gives more.


class DoesNotFit(Exception):
    """A program needs each row whole in one workgroup, and some row cannot be."""


class Placed(NamedTuple):
    storage: int  # Its number among the operands, and after them the temporaries.
    layout: Layout


@dataclass(frozen=True)
class _Box:
    """Operands by port, of one shape. Its first `kept` axes count rows, and the others lie along a row."""

    operands: Mapping[str, Placed]
    shape: Shape
    kept: int
    first_index: int = 0

    @property
    def length(self) -> int:
        return math.prod(self.shape[self.kept :])

    def changed(self, change: Callable[[Layout], Layout]) -> _Box:
        operands = {name: Placed(x.storage, change(x.layout)) for name, x in self.operands.items()}
        return replace(self, operands=operands, shape=change(contiguous(self.shape)).shape)

    def narrow(self, axis: int, start: int, count: int) -> _Box:
        part = self.changed(lambda layout: layout.narrow(axis, start, count))
        return replace(part, first_index=self.first_index + start) if axis >= self.kept else part

    def with_operand(self, name: str, storage: int, kept_strides: Sequence[int], offset: int = 0) -> _Box:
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


class RowPlan:
    """The dispatches of one program on certain layouts, which all have `shape`. Rows lie along `axes`.

    If the program is a scan or reads the index, there is one such axis. No length may be 0.
    """

    def __init__(
        self, engine: Engine, program: Program, layouts: Mapping[str, Layout], shape: Shape, axes: Sequence[int]
    ) -> None:
        self._engine, self._operand_count = engine, len(layouts)
        self._temporaries: list[int] = []
        self._steps: list[_Step] = []
        order = [*(axis for axis in range(len(shape)) if axis not in axes), *axes]
        box = _Box({name: Placed(n, x) for n, (name, x) in enumerate(layouts.items())}, shape, len(shape) - len(axes))
        self._plan(program, box.changed(lambda layout: layout.axes(order)))

    def run(self, operands: Sequence[Storage], parameters: bytes) -> None:
        """`operands` come in the order of the layouts."""
        storages = [*operands, *map(self._engine.pool.allocate, self._temporaries)]
        for step, pipeline in zip(self._steps, self._pipelines, strict=True):
            buffers, words = [], [*step.words, self._engine.stream.stats.dispatches & 1, *step.first_index]
            for port, (storage, segment, size) in enumerate(step.places):
                block = storages[storage].blocks[segment]
                buffers.append(block.buffer)
                words[port] += block.offset // size
            launch.dispatch(self._engine, pipeline, buffers, words, parameters, step.groups, step.moved_bytes)

    def kernels(self) -> list[Kernel]:
        return list(dict.fromkeys(step.program.kernel(step.walk) for step in self._steps))

    @cached_property
    def _pipelines(self) -> list[Pipeline]:
        return [row_pipeline(self._engine, x.program, x.walk, x.team, x.is_aligned) for x in self._steps]

    def _plan(self, program: Program, box: _Box) -> None:
        box = _simplified(program, box)
        team = teams.choose(program, self._engine, box.length, _neighbours(program, box), _is_aligned(program, box))
        chunks, rows = -(-box.length // team.chunk), math.prod(box.shape[: box.kept])
        cut = self._cut(program, box)
        parts = list(self._parts(program, box, *cut)) if cut else []
        states = 1 if cut and cut[0] < box.kept else len(parts) or chunks
        # The states must lie in one segment, unless they are those of the parts of a single row.
        if states > 1 and rows * states > self._segment_length(4 * program.state_words or 4) and (rows > 1 or not cut):
            cut = _halves(box)
            parts = list(self._parts(program, box, *cut))
        if cut and cut[0] < box.kept:
            for part in parts:
                self._plan(program, part)
        elif not cut and chunks == 1:
            self._add_step(program, box, team)
        elif program.can_split:
            self._plan_in_parts(program, box, parts, team, len(parts) or chunks)
        else:
            raise DoesNotFit

    def _plan_in_parts(self, program: Program, box: _Box, parts: Sequence[_Box], team: Teams, count: int) -> None:
        """Fold each of `parts`, or else each chunk, into a state; then fold the states."""
        rows, storage = box.shape[: box.kept], self._operand_count + len(self._temporaries)
        self._temporaries.append(math.prod(rows) * count * 4 * program.state_words)
        # The states lie as the rows do, so that neighbouring teams write neighbouring ones.
        is_across = team.side > 1
        states = (
            contiguous((count, *rows)).axes([*range(1, box.kept + 1), 0]) if is_across else contiguous((*rows, count))
        )
        *row_strides, part_stride = states.strides

        def on_each_part(stage: Program, port: str) -> None:
            for number, part in enumerate(parts):
                self._plan(stage, part.with_operand(port, storage, row_strides, number * part_stride))
            if not parts:
                self._add_step(stage, box.with_operand(port, storage, row_strides), team, {port: part_stride})

        on_each_part(program.head, PARTIAL)
        per_row = box.changed(lambda x: Layout(states.shape, (*x.strides[: box.kept], 0), x.offset)).operands
        passed = dict.fromkeys([EARLIER, PARTIAL] if program.is_scan else [EARLIER], Placed(storage, states))
        self._plan(program.tail, _Box({**per_row, **passed}, states.shape, box.kept))
        if program.is_scan:
            on_each_part(program, CARRY)

    def _segment_length(self, size: int) -> int:
        return self._engine.pool.segment_bytes // size

    def _cut(self, program: Program, box: _Box) -> tuple[int, int] | None:
        """An axis, and where to cut it, if one dispatch cannot take the box."""
        for port in program.ports:
            length = self._segment_length(port.value.dtype.size)
            if port.name in box.operands and (cut := geometry.cut_at_segment(box.operands[port.name].layout, length)):
                return cut
        return _halves(box) if math.prod(box.shape) > _MOST_ELEMENTS else None

    def _parts(self, program: Program, box: _Box, axis: int, count: int) -> Iterator[_Box]:
        """Go on cutting along that axis for as long as it is the one that needs it."""
        cut: tuple[int, int] | None = axis, count
        while cut and cut[0] == axis:
            yield box.narrow(axis, 0, cut[1])
            box = box.narrow(axis, cut[1], box.shape[axis] - cut[1])
            cut = self._cut(program, box) if box.shape[axis] > 1 else None
        yield box

    def _add_step(self, program: Program, box: _Box, team: Teams, chunk_strides: Mapping[str, int] = {}) -> None:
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
        words += paths.dividers(grid) + paths.dividers(box.shape[box.kept :])
        words += [stride & 0xFFFFFFFF for stride in strides] + with_chunks([0] * box.kept, team.chunk)
        words += [CARRY in box.operands] if program.is_scan else []
        walk = RowWalk(len(grid), len(box.shape) - box.kept)
        first_index = [box.first_index & 0xFFFFFFFF, box.first_index >> 32] if program.function.uses_index else []
        groups = -(-math.prod(grid) // (team.block_size // team.size))
        self._steps.append(
            _Step(program, walk, team, _is_aligned(program, box), places, words, first_index, groups, moved)
        )


def row_pipeline(engine: Engine, program: Program, walk: RowWalk, team: Teams, is_aligned: bool) -> Pipeline:
    walk = walk._replace(in_uniform=launch.needs_uniform(engine, program.name, len(program.words(walk))))
    return engine.pipelines.get(program.kernel(walk), team.block_size, team.repeats, is_aligned)


def _halves(box: _Box) -> tuple[int, int]:
    """Between rows, if there are several."""
    axis = max(range(box.kept if math.prod(box.shape[: box.kept]) > 1 else len(box.shape)), key=box.shape.__getitem__)
    return axis, box.shape[axis] // 2


def _leading(program: Program, box: _Box) -> Layout:
    """The operand that moves the most memory."""

    def traffic(layout: Layout) -> int:
        return math.prod(length for length, stride in zip(layout.shape, layout.strides, strict=True) if stride)

    return max((box.operands[port.name].layout for port in program.element_ports or program.ports), key=traffic)


def _simplified(program: Program, box: _Box) -> _Box:
    """With the program's operands alone, and the fewest axes on either side, in the order of memory."""
    box = replace(
        box, operands={port.name: box.operands[port.name] for port in program.ports if port.name in box.operands}
    )
    strides, kept = _leading(program, box).strides, box.kept
    is_ordered = program.is_scan or program.function.uses_index
    for axis, stride in enumerate(strides):
        if stride < 0 and (axis < kept or not is_ordered):
            box = box.changed(lambda layout, axis=axis: layout.flip(axis))  # type: ignore[misc]
    rows, along = (
        merge([x.layout.axes(sorted(axes, key=lambda axis: -abs(strides[axis]))) for x in box.operands.values()])
        for axes in (range(kept), range(kept, len(strides)))
    )
    operands = {
        name: Placed(x.storage, Layout(row.shape + part.shape, row.strides + part.strides, row.offset))
        for (name, x), row, part in zip(box.operands.items(), rows, along, strict=True)
    }
    return _Box(operands, rows[0].shape + along[0].shape, len(rows[0].shape), box.first_index)


def _neighbours(program: Program, box: _Box) -> int:
    strides = _leading(program, box).strides
    return box.shape[box.kept - 1] if 0 < strides[box.kept - 1] < abs(strides[-1]) else 1


def _is_aligned(program: Program, box: _Box) -> bool:
    """Whether every row of every operand consists of whole packets."""

    def has_packets(layout: Layout) -> bool:
        return paths.has_packets(layout.canonical(), len(layout.shape) - 1, program.lanes)

    # The length counts by itself, as there may be no operand that changes along the row.
    return box.length % program.lanes == 0 and all(
        port.value.dtype.kind != "record" and has_packets(box.operands[port.name].layout)
        for port in program.element_ports
    )
