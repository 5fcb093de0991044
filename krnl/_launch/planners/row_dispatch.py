"""One dispatch of a program along rows, and the space of operands that it covers."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..._base.layout import Layout, Shape, contiguous
from ..._codegen.program import CARRY, RUNS, ReduceProgram, ReduceVariant
from ..plan import Capabilities, Dispatch, Operand, divided, strides_of, wide
from . import reduce_config
from .reduce_config import ReduceConfig


class Placed(NamedTuple):
    slot: int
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
        operands = {name: Placed(x.slot, change(x.layout)) for name, x in self.operands.items()}
        return replace(self, operands=operands, shape=change(contiguous(self.shape)).shape)

    def narrow(self, axis: int, start: int, count: int) -> IterationSpace:
        part = self.changed(lambda layout: layout.narrow(axis, start, count))
        return replace(part, first_index=self.first_index + start) if axis >= self.kept else part

    def with_operand(self, name: str, slot: int, kept_strides: Sequence[int], offset: int = 0) -> IterationSpace:
        """The space with one more operand, which has a value for each row."""
        layout = Layout(self.shape, (*kept_strides, *[0] * (len(self.shape) - self.kept)), offset)
        return replace(self, operands={**self.operands, name: Placed(slot, layout)})


def row_dispatch(
    caps: Capabilities,
    program: ReduceProgram,
    space: IterationSpace,
    config: ReduceConfig,
    chunk_strides: Mapping[str, int] = {},
) -> Dispatch:
    """A dispatch in which each row group takes a chunk of a row. No operand may cross a segment."""

    def with_chunks(along_rows: Sequence[int], for_chunks: int) -> list[int]:
        at = space.kept - (config.rows_interleaved > 1)  # Interleaved row groups take neighbouring rows.
        return [*along_rows[:at], for_chunks, *along_rows[at:]]

    grid = with_chunks(space.shape, -(-space.length // config.chunk))[: space.kept + 1]
    constants = {
        "row_groups": math.prod(grid),
        "group_size_log2": config.size.bit_length() - 1,
        "interleaved_log2": config.rows_interleaved.bit_length() - 1,
        "row_length": space.length,
        "chunk": config.chunk,
        "has_carry": CARRY in space.operands,
        **divided(grid),
        **divided(space.shape[space.kept :], len(grid)),
        **strides_of("_position", with_chunks([0] * space.kept, config.chunk)),
        **wide("first_index", space.first_index),
    }
    buffers, cost = list[Operand](), 0
    for number, port in enumerate(program.ports):
        # A scan without a carry ignores what it reads there.
        unused = Placed(buffers[0].slot if buffers else 0, Layout(space.shape, (0,) * len(space.shape)))
        slot, layout = space.operands.get(port.name, unused)
        buffers.append(Operand(slot, layout, port.value.dtype))
        constants |= strides_of(number, with_chunks(layout.strides, chunk_strides.get(port.name, 0)))
        cost += port.value.dtype.size * math.prod(space.shape[: space.kept] if port.per_row else space.shape)
    element_bytes = sum(port.value.dtype.size for port in program.element_ports)
    elements = math.prod(space.shape)
    cost = max(cost, elements * caps.cost_of(program.functions, element_bytes, elements))
    is_narrow = any(port.value.dtype.size < 4 for port in program.ports)
    variant = ReduceVariant(
        len(grid),
        len(space.shape) - space.kept,
        is_listed=RUNS in space.operands,
        holds=config.holds and (program.is_scan or not program.can_split),  # A scan's head shares the scan's config.
        has_narrow_storage=is_narrow and caps.has_narrow_storage and caps.can_compile,
        shuffles=reduce_config.shuffles(program, caps, config),
    )
    groups = -(-math.prod(grid) // (config.block_size // config.size))
    specialization = _specialization(caps, space, config, variant)
    return Dispatch(program.kernel(variant), buffers, constants, groups, config.block_size, specialization, cost)


def _specialization(
    caps: Capabilities, space: IterationSpace, config: ReduceConfig, variant: ReduceVariant
) -> dict[str, int]:
    """Only what a kernel reads, and only for large rows their exact shape, since each new set costs a pipeline."""
    constants = {
        "WIDTH": config.width,
        "REPEATS": config.repeats,
        "ALONG_MEMORY": config.rows.is_along_memory,
        "ALIGNED": config.rows.is_aligned,
        "STARTS_ROW": space.first_index == 0,
    }
    if variant.holds:
        elements = min(config.chunk // config.size, config.repeats * config.width)
        step, run = config.size * elements, 1 if config.is_spread else config.width
        sure = ((space.length - 1) % step + 1) // (config.size * run) * run if config.rows.is_large else 0
        constants |= {"ELEMENTS": elements, "SURE_ELEMENTS": sure, "STEPS": config.chunk // step}
        constants["SPREAD"] = config.is_spread
    else:
        has_left_over = config.is_shifted or space.length % config.width > 0
        constants |= {"SHIFTED": config.is_shifted, "HAS_LEFT_OVER": has_left_over}
    if config.rows.is_large:
        constants |= {"GROUP_SIZE": config.size, "INTERLEAVED": config.rows_interleaved}
    return constants | ({"SUBGROUP_SIZE": caps.shuffle_size} if variant.shuffles else {})
