"""Planning a sort of contiguous rows: by merging in a workgroup, by radix, or for a few of many by selection."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..._base.dtypes import I64, U32, DType
from ..._base.layout import Shape, contiguous
from ..._codegen import sort_kernels as kernels
from ..._codegen.elementwise import cast_function, kernel_name
from ..._codegen.kernel import KernelSpec
from ..._codegen.sort_kernels import DIGIT_BITS, DIGITS, MERGE_ITEMS, RADIX_ITEMS, SECTION_LANES
from ..plan import Capabilities, Dispatch, KernelPlan, Operand, floor_power_of_two, wide
from .elementwise import plan_elementwise
from .order import Order, packed, packing

MAX_MERGE_BLOCK = 512  # Times MERGE_ITEMS, the longest row that one workgroup sorts.
RADIX_BLOCK = 128  # Small workgroups hide each other's barriers.
MAX_TEAMS = 8  # In such a workgroup. Each has DIGITS counters.
PLAIN_TEAM = 32  # The bits of a mask.
MAX_OFFSETS_BLOCK = 1024
MIN_OFFSETS_WIDTH = 8  # The digits of a workgroup, whose counts are neighbours in memory.
STRETCHES, MAX_STRETCH = 2048, 64  # Counting aims at so many workgroups, each with at most so many tiles.
MIN_NARROW_STRETCH = 4  # With fewer tiles, the counts would take too much memory beside elements of 8 or 16 bits.
OFFSETS_SHARE = 8  # The stretches of one invocation, while there are invocations to spare.
MIN_SELECTION_RATIO = 32  # Selection pays for a row that is so many times longer than what is kept of it.
MAX_SECTION = 64


class Results(NamedTuple):
    """Where the first `count` of each sorted row go. One of the two may be left out."""

    values: Operand | None
    indices: Operand | None  # u32 or i64.
    count: int  # type: ignore[assignment]

    @property
    def buffers(self) -> list[Operand]:
        """Both bindings of a kernel, which does not touch the one that is left out."""
        given = [x for x in (self.values, self.indices) if x is not None]
        return [given[0], given[-1]]

    @property
    def constants(self) -> dict[str, int]:
        return {
            "count": self.count,
            "writes_values": self.values is not None,
            "target_packing": packing(self.values) if self.values else 0,
            "index_words": self.indices.dtype.size // 4 if self.indices else 0,
        }


class _Tiling(NamedTuple):
    """How the passes of a radix sort divide their work."""

    by_ballot: bool  # Whether teams are subgroups.
    team: int  # Its invocations.
    block: int
    tiles: int  # Of a row.
    stretch: int  # Its tiles.
    stretches: int  # Of a row.


def record_bytes(order: Order, has_indices: bool) -> int:
    """What an element takes between two radix passes. All of a call's must fit one segment."""
    return order.word.size + 4 * has_indices


class SortPlanner:
    """Adds dispatches to one plan. Each method takes `x` with the shape (rows, length)."""

    def __init__(self, caps: Capabilities, by_ballot: bool | None = None) -> None:
        self.caps, self.plan, self._by_ballot = caps, KernelPlan(), by_ballot

    def sort(self, x: Operand, order: Order, results: Results) -> None:
        length = x.shape[1]
        if length <= self._longest_merge_block(order) * MERGE_ITEMS:
            self.merge(x, order, results)
        elif length >= MIN_SELECTION_RATIO * results.count:
            self.select(x, order, results)
        elif x.dtype.size == 2 and results.indices and results.indices.dtype is I64 and results.count == length:
            self._radix_within_indices(x, order, results)
        else:
            self.radix(x, order, results)

    # ---- Short rows

    def merge(self, x: Operand, order: Order, results: Results) -> None:
        rows, length = x.shape
        log_padded = (length - 1).bit_length()
        block = max((1 << log_padded) // MERGE_ITEMS, min(self.caps.block_size, self._longest_merge_block(order)))
        groups = -(-rows // (block * MERGE_ITEMS >> log_padded))
        constants = order.constants(x) | results.constants | {"rows": rows, "columns": length, "log_padded": log_padded}
        buffers, cost = [x, *results.buffers], 8 * log_padded * rows * length
        spec = kernels.merge(order.is_wide)
        self.plan.dispatches.append(Dispatch(spec, buffers, constants, groups, block, packed(x, results.values), cost))

    def _longest_merge_block(self, order: Order) -> int:
        limits = self.caps.limits
        per_invocation = (MERGE_ITEMS + 1) * record_bytes(order, True)  # One more item covers the gaps.
        return floor_power_of_two(
            min(MAX_MERGE_BLOCK, limits.workgroup_invocations, limits.shared_memory_bytes // per_invocation)
        )

    # ---- Long rows

    def radix(self, x: Operand, order: Order, results: Results, last_home: Operand | None = None) -> None:
        """A pass for each digit, from the lowest. They write to two homes in turn, of which one may be a result."""
        passes, has_indices = max(1, -(-order.bits // DIGIT_BITS)), results.indices is not None
        size = math.prod(x.shape) * record_bytes(order, has_indices)
        roomy = [each for each in results.buffers if each.nbytes >= size]
        homes = [last_home.slot if last_home else self.plan.temporary(size)] if passes > 1 else []
        if passes > 2:
            homes.append(roomy[0].slot if roomy else self.plan.temporary(size))
        tiling = self._tiling(x.shape, order)
        shape = (x.shape[0], tiling.tiles + tiling.stretches + 1, DIGITS)
        # With two temporaries the counts would be too much scratch. But the results then lie idle until the last pass,
        # and in that one the second home does.
        if passes > 2 and not roomy and (idle := results.buffers[-1]).nbytes >= math.prod(shape) * U32.size:
            counts, last_counts = (Operand(slot, contiguous(shape), U32) for slot in (idle.slot, homes[1]))
        else:
            counts = last_counts = self._temporary(shape, U32)

        source = x
        for done in range(passes - 1):
            target = _records(homes[(passes - done) % 2], x, order, has_indices)
            self._pass(source, order, done, target, tiling, counts)
            source = target.buffers[0]
        self._pass(source, order, passes - 1, results, tiling, last_counts)

    def _radix_within_indices(self, x: Operand, order: Order, results: Results) -> None:
        """Records would be four times as large as elements of 16 bits, so they lie where the indices will."""
        narrow, final = self._temporary(x.shape, U32), results.buffers[-1]
        self.radix(x, order, results._replace(indices=narrow), last_home=final)
        cast = plan_elementwise(self.caps, kernel_name("cast", U32, I64), cast_function(U32, I64), (narrow, final))
        self.plan.dispatches += cast.dispatches

    def _tiling(self, shape: Shape, order: Order) -> _Tiling:
        by_ballot = self.caps.ranks_by_ballot() if self._by_ballot is None else self._by_ballot
        team = self.caps.features.subgroup_size if by_ballot else PLAIN_TEAM
        fitting = (self.caps.limits.shared_memory_bytes // 4 - 4 * DIGITS) // (team * RADIX_ITEMS + DIGITS)
        block = team * floor_power_of_two(min(MAX_TEAMS, RADIX_BLOCK // team, fitting))
        tiles, least = -(-shape[1] // (block * RADIX_ITEMS)), MIN_NARROW_STRETCH if order.dtype.size < 4 else 1
        stretch = min(max(-(-shape[0] * tiles // STRETCHES), least), MAX_STRETCH)
        return _Tiling(by_ballot, team, block, tiles, stretch, -(-tiles // stretch))

    def _pass(
        self, source: Operand, order: Order, digit: int, target: Results, tiling: _Tiling, counts: Operand
    ) -> None:
        (rows, length), (by_ballot, team, block, tiles, stretch, stretches) = source.shape, tiling
        total = rows * length
        constants = order.constants(source) | target.constants | wide("last", order.last)
        constants |= {"rows": rows, "columns": length, "shift": digit * DIGIT_BITS}
        constants |= {"tiles": tiles, "stretch": stretch, "stretches": stretches}
        constants["earlier_indices"] = total * order.word.size // 4 if digit else 0
        counter, mover = kernels.count(order.is_wide), kernels.distribute(order.is_wide, by_ballot)
        moving = packed(source, target.values) | {"TEAM": team, "HAS_INDICES": target.indices is not None}
        self.plan.dispatches += [
            Dispatch(counter, [source, counts], constants, rows * stretches, block, packed(source), 8 * total),
            self._offsets(counts, tiles, stretches),
            Dispatch(mover, [source, counts, *target.buffers], constants, rows * tiles, block, moving, 32 * total),
        ]

    def _offsets(self, counts: Operand, tiles: int, stretches: int) -> Dispatch:
        rows, most = counts.shape[0], floor_power_of_two(min(MAX_OFFSETS_BLOCK, self.caps.limits.workgroup_invocations))
        parts = min(floor_power_of_two(max(1, stretches // OFFSETS_SHARE)), most // MIN_OFFSETS_WIDTH)
        block = most if parts * MIN_OFFSETS_WIDTH > self.caps.block_size else floor_power_of_two(self.caps.block_size)
        constants = {"rows": rows, "tiles": tiles, "stretches": stretches, "width": block // parts}
        return Dispatch(
            kernels.OFFSETS, [counts], constants, rows * DIGITS * parts // block, block, cost=3 * counts.nbytes
        )

    # ---- A few of a long row

    def select(self, x: Operand, order: Order, results: Results) -> None:
        """Cut rows into sections. The first k elements lie in the k sections whose own first elements come first.

        That holds with ties too, as long as sections and candidates keep their order.
        """
        (rows, length), count, block = x.shape, results.count, floor_power_of_two(self.caps.block_size)
        section = min(max(floor_power_of_two(math.isqrt(length // count)), SECTION_LANES), MAX_SECTION)
        sections = -(-length // section)
        constants = order.constants(x) | results.constants | wide("last", order.last)
        constants |= {"rows": rows, "columns": length, "section": section, "sections": sections}

        def run(spec: KernelSpec, buffers: list[Operand], invocations: int, cost: int) -> None:
            groups, specialization = -(-invocations // block), packed(x) | {"SECTION": section}
            self.plan.dispatches.append(Dispatch(spec, buffers, constants, groups, block, specialization, cost))

        leaders = self._temporary((rows, sections), order.word)
        best, chosen = self._temporary((rows, count), U32), self._temporary((rows, count), U32)
        run(kernels.leaders(order.is_wide), [x, leaders], rows * sections * SECTION_LANES, x.nbytes)
        self.sort(leaders, Order(order.word), Results(None, best, count))
        self.sort(best, Order(U32, low_bits=sections.bit_length()), Results(chosen, None, count))

        candidates = self._temporary((rows, count * section), order.word)
        run(kernels.candidates(order.is_wide), [x, chosen, candidates], rows * count * section, 2 * candidates.nbytes)
        winners = self._temporary((rows, count), U32) if results.indices else None
        self.sort(candidates, order, results._replace(indices=winners))
        if winners and results.indices:
            run(kernels.ORIGINS, [winners, chosen, results.indices], rows * count, 4 * winners.nbytes)

    def _temporary(self, shape: Shape, dtype: DType) -> Operand:
        return self.plan.temporary_array(shape, dtype, is_whole=True)


def _records(slot: int, x: Operand, order: Order, has_indices: bool) -> Results:
    """All the elements in words, and after them their indices."""
    layout = contiguous(x.shape)
    indices = Operand(slot, layout._replace(offset=math.prod(x.shape) * order.word.size // 4), U32)
    return Results(Operand(slot, layout, order.word), indices if has_indices else None, x.shape[1])
