"""Planning a program over rows of any number, length and layout."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ..._base.layout import Layout, contiguous, merge
from ..._codegen.program import CARRY, EARLIER, PARTIAL, ReduceProgram
from ..plan import Capabilities, KernelPlan, Operand
from . import reduce_config, segments
from .reduce_config import ReduceConfig, Rows
from .row_dispatch import IterationSpace, Placed, row_dispatch

_MAX_ELEMENTS = 1 << 30  # Of a dispatch, whose indices must stay below 2^31. Only broadcasting gives more.


class DoesNotFit(Exception):
    """A program needs each row whole in one workgroup, and some row cannot be."""


def plan_rows(
    caps: Capabilities,
    program: ReduceProgram,
    operands: Mapping[str, Operand],
    axes: Sequence[int],
    plan: KernelPlan | None = None,
) -> KernelPlan:
    """Plan a program on operands by port, which all have one shape with no length of 0. Rows lie along `axes`.

    If the program is a scan or reads the index, there is one such axis. The dispatches go after those of `plan`.
    """
    shape = next(iter(operands.values())).shape
    order = [*(axis for axis in range(len(shape)) if axis not in axes), *axes]
    space = IterationSpace(
        {name: Placed(x.slot, x.layout) for name, x in operands.items()}, shape, len(shape) - len(axes)
    )
    planner = _Planner(caps, plan or KernelPlan())
    planner.add(program, space.changed(lambda layout: layout.axes(order)))
    return planner.plan


@dataclass
class _Planner:
    caps: Capabilities
    plan: KernelPlan

    def add(self, program: ReduceProgram, space: IterationSpace) -> None:
        path, space = _path_along_row(program, space), _simplified(program, space)
        config = reduce_config.choose(program, self.caps, _rows(program, space))
        chunks, rows = -(-space.length // config.chunk), math.prod(space.shape[: space.kept])
        cut = self._cut(program, space)
        row_group = config.width, config.size, config.repeats, config.chunk, config.holds
        self.plan.summation_order.append((path, rows, space.length, row_group, cut and (cut, space.shape)))
        parts = list(self._parts(program, space, *cut)) if cut else []
        states = 1 if cut and cut[0] < space.kept else len(parts) or chunks  # For each row.
        max_states = self.caps.segment_bytes // (4 * program.state_words or 4)
        # The states must lie in one segment, unless they are those of the parts of a single row.
        if states > 1 and rows * states > max_states and (rows > 1 or not cut):
            cut = _halves(space)
            parts = list(self._parts(program, space, *cut))
        if cut and cut[0] < space.kept:
            for part in parts:
                self.add(program, part)
        elif not cut and chunks == 1:
            self.plan.dispatches.append(row_dispatch(self.caps, program, space, config))
        elif program.can_split:
            self._add_in_parts(program, space, parts, config, len(parts) or chunks)
        else:
            raise DoesNotFit

    def _add_in_parts(
        self,
        program: ReduceProgram,
        space: IterationSpace,
        parts: Sequence[IterationSpace],
        config: ReduceConfig,
        count: int,
    ) -> None:
        """Reduce each of `parts`, or else each chunk, into a state; then reduce the states."""
        rows = space.shape[: space.kept]
        slot = self.plan.temporary(math.prod(rows) * count * 4 * program.state_words)
        # The states lie as the rows do, so that neighbouring row groups write neighbouring ones.
        is_across = config.rows_interleaved > 1
        states = (
            contiguous((count, *rows)).axes([*range(1, space.kept + 1), 0]) if is_across else contiguous((*rows, count))
        )
        *row_strides, part_stride = states.strides

        def on_each_part(stage: ReduceProgram, port: str) -> None:
            for number, part in enumerate(parts):
                self.add(stage, part.with_operand(port, slot, row_strides, number * part_stride))
            if not parts:
                whole = space.with_operand(port, slot, row_strides)
                self.plan.dispatches.append(row_dispatch(self.caps, stage, whole, config, {port: part_stride}))

        on_each_part(program.head, PARTIAL)
        per_row = space.changed(lambda x: Layout(states.shape, (*x.strides[: space.kept], 0), x.offset)).operands
        passed = dict.fromkeys([EARLIER, PARTIAL] if program.is_scan else [EARLIER], Placed(slot, states))
        self.add(program.tail, IterationSpace({**per_row, **passed}, states.shape, space.kept))
        if program.is_scan:
            on_each_part(program, CARRY)

    def _cut(self, program: ReduceProgram, space: IterationSpace) -> tuple[int, int] | None:
        """An axis, and where to cut it, if one dispatch cannot take the space."""
        for port in program.ports:
            length = self.caps.segment_bytes // port.value.dtype.size
            if port.name in space.operands and (
                cut := segments.cut_at_segment(space.operands[port.name].layout, length)
            ):
                return cut
        return _halves(space) if math.prod(space.shape) > _MAX_ELEMENTS else None

    def _parts(self, program: ReduceProgram, space: IterationSpace, axis: int, count: int) -> Iterator[IterationSpace]:
        """Go on cutting along that axis for as long as it is the one that needs it."""
        cut: tuple[int, int] | None = axis, count
        while cut and cut[0] == axis:
            yield space.narrow(axis, 0, cut[1])
            space = space.narrow(axis, cut[1], space.shape[axis] - cut[1])
            cut = self._cut(program, space) if space.shape[axis] > 1 else None
        yield space


def _halves(space: IterationSpace) -> tuple[int, int]:
    """A cut in the middle: between rows, if there are several."""
    has_several_rows = math.prod(space.shape[: space.kept]) > 1
    axis = max(range(space.kept if has_several_rows else len(space.shape)), key=space.shape.__getitem__)
    return axis, space.shape[axis] // 2


def _leading(program: ReduceProgram, space: IterationSpace) -> Layout:
    """The operand that moves the most memory."""

    def traffic(layout: Layout) -> int:
        return math.prod(length for length, stride in zip(layout.shape, layout.strides, strict=True) if stride)

    return max((space.operands[port.name].layout for port in program.element_ports or program.ports), key=traffic)


def _simplified(program: ReduceProgram, space: IterationSpace) -> IterationSpace:
    """The space with the program's operands alone, and the fewest axes on either side, in the order of memory."""
    space = replace(
        space, operands={port.name: space.operands[port.name] for port in program.ports if port.name in space.operands}
    )
    strides, kept = _leading(program, space).strides, space.kept
    is_ordered = program.is_scan or program.function.uses_index
    for axis, stride in enumerate(strides):
        if stride < 0 and (axis < kept or not is_ordered):
            space = space.changed(lambda layout, axis=axis: layout.flip(axis))  # type: ignore[misc]
    rows, along = (
        merge([x.layout.axes(sorted(axes, key=lambda axis: -abs(strides[axis]))) for x in space.operands.values()])
        for axes in (range(kept), range(kept, len(strides)))
    )
    operands = {
        name: Placed(x.slot, row.followed_by(part))
        for (name, x), row, part in zip(space.operands.items(), rows, along, strict=True)
    }
    return IterationSpace(operands, rows[0].shape + along[0].shape, len(rows[0].shape), space.first_index)


def _path_along_row(program: ReduceProgram, space: IterationSpace) -> list[tuple[int, bool]]:
    """The order in which `_simplified` puts the row's axes, and whether it may flip each."""
    strides = _leading(program, space).strides
    axes = [axis for axis in range(space.kept, len(strides)) if space.shape[axis] > 1]
    return [(axis - space.kept, strides[axis] < 0) for axis in sorted(axes, key=lambda axis: -abs(strides[axis]))]


def _rows(program: ReduceProgram, space: IterationSpace) -> Rows:
    """What a config depends on, of a simplified space."""
    kept, strides = space.kept, _leading(program, space).strides
    layouts = [space.operands[port.name].layout.canonical() for port in program.element_ports]
    has_vectors = all(port.value.dtype.kind != "record" for port in program.element_ports)
    return Rows(
        math.prod(space.shape[:kept]),
        space.length,
        neighbours=space.shape[kept - 1] if 0 < strides[kept - 1] < abs(strides[-1]) else 1,
        is_aligned=has_vectors and _is_aligned(program, space, layouts),
        is_along_memory=has_vectors and bool(layouts) and all(x.strides[kept:] == (1,) for x in layouts),
    )


def _is_aligned(program: ReduceProgram, space: IterationSpace, layouts: Sequence[Layout]) -> bool:
    """Whether every row of every operand consists of whole vectors, but for what a sweep can leave over."""
    width, last = program.vector_width, len(space.shape) - 1
    may_leave_over = program.can_split and not program.is_scan and space.kept == last and space.length > width
    length = space.shape[last] - space.length % width * may_leave_over
    # The length counts by itself, as there may be no operand that changes along the row.
    return length % width == 0 and all(x.narrow(last, 0, length).has_vectors(last, width) for x in layouts)
