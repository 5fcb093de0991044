"""Planning a scatter. An entry is one index with its row of values, and a column is a place in such a row.

Entries that are few or distinct take the kernel `direct`, and single integers that are added take `atomic`. Single
values that are reduced to few places take `private` and `join`, and single floats that are added to more take
`fixed_point` and `round`. All others are sorted by `keys`, and then take `runs`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .._base import encoding
from .._base.dtypes import I64, U32, DType
from .._base.layout import Layout, contiguous
from .._codegen.scatter_kernels import (
    BATCH,
    CLEAR,
    FIXED_POINT_DIGITS,
    MODES,
    RANK,
    TILE_LOG2,
    family_of,
    index_specialization,
    scatter_kernel,
    specialized,
)
from .._launch.plan import (
    Capabilities,
    Dispatch,
    KernelPlan,
    Operand,
    ceil_power_of_two,
    divided,
    floor_power_of_two,
    strides_of,
    wide,
)
from .._launch.planners import segments
from .._launch.planners.order import Order
from .._launch.planners.sorting import Results, SortPlanner
from .recipe import Recipe

# The direct kernel compares every pair of entries, for each column. Within these bounds that is quicker than a sort.
FEW_ENTRIES, MAX_DIRECT_ENTRIES, MAX_COMPARISONS = 4, 512, 1 << 24
# The private and atomic kernels aim at this many workgroups, with this range of entries for each invocation.
GROUPS, MIN_ENTRIES_EACH, MAX_ENTRIES_EACH = 2048, 32, 512
MIN_PRIVATE_BLOCK, MAX_PRIVATE_BYTES = 32, 32 << 10
# Atomics on few places queue up, so those get more slots. Few such workgroups run at once, so they are larger.
FEW_PLACES, MIN_SLOTS, MAX_SLOTS, SLOTS_EACH = 8192, 1024, 4096, 4
_SLOT_BYTES = 12
MIN_FIXED_POINT_SHARE = 2  # With fewer entries for each place, its words take much more memory than a sort.
MAX_KEYS = 1 << 31  # A longer axis is taken in parts.
_ROW_SPAN = 1 << 30  # The kernels step along a row in 32 bits.
_SECTOR_BYTES = 32  # What touching one element moves.


class Method(NamedTuple):
    reduce: str | None
    mode: str  # One of MODES.
    are_distinct: bool


def plan_scatter(caps: Capabilities, target: Operand, indices: Operand, values: Operand, method: Method) -> KernelPlan:
    """Plan `target[indices] = values`, where `values` has the indices' axes and then all but the target's first."""
    recipe, row = Recipe(caps), target.layout.axes(range(1, len(target.shape)))
    count = math.prod(indices.shape)
    indices, values = _reshaped(recipe, indices, (count,)), _reshaped(recipe, values, (count, *row.shape))
    capacity = caps.segment_bytes // values.dtype.size
    # The kernels take entries that fit in one segment. Later ones follow earlier ones, as they must.
    rows = segments.simplify([values.layout.axes(range(1, len(values.shape))), row])
    for _, source, place in segments.split([contiguous(rows[0].shape), *rows], [capacity, 1 << 62, _ROW_SPAN], RANK):
        most = min(caps.segment_bytes // I64.size, capacity // math.prod(source.shape))
        all_values = _stacked(values.layout, source)
        for start in range(0, count, most):
            some_indices, some_values = (
                _in_one_segment(recipe, caps, x.at(layout.narrow(0, start, min(most, count - start))))
                for x, layout in ((indices, indices.layout), (values, all_values))
            )
            for first in range(0, target.shape[0], MAX_KEYS):
                part = target.at(_stacked(target.layout, place))
                _Planner(recipe, caps, part, first, some_indices, some_values, method).add()
    return recipe.plan


def _reshaped(recipe: Recipe, x: Operand, shape: tuple[int, ...]) -> Operand:
    layout = x.layout.reshape(shape)
    return x.at(layout) if layout else recipe.copy(x).at(contiguous(shape))


def _in_one_segment(recipe: Recipe, caps: Capabilities, x: Operand) -> Operand:
    return recipe.copy(x) if caps.spans_segments(x) else x


def _stacked(layout: Layout, row: Layout) -> Layout:
    """Repeat a row along the first axis of a layout."""
    return Layout((layout.shape[0], *row.shape), (layout.strides[0], *row.strides), row.offset)


class _Planner:
    """The dispatches for entries that lie in one segment, and for the places from `first` on that keys can name."""

    def __init__(
        self,
        recipe: Recipe,
        caps: Capabilities,
        target: Operand,
        first: int,
        indices: Operand,
        values: Operand,
        method: Method,
    ) -> None:
        self.recipe, self.caps, self.method, self.indices, self.values = recipe, caps, method, indices, values
        self.entries, self.columns = values.shape[0], math.prod(values.shape[1:])
        self.places = min(target.shape[0] - first, MAX_KEYS)
        self.target = target.at(target.layout.narrow(0, first, self.places))
        may_miss = method.mode == "drop" or self.places < target.shape[0]
        self.largest_key = self.places if may_miss else self.places - 1
        self.family = family_of(target.dtype, method.reduce)
        self.total_bytes = max(target.dtype.size, 4)

        value_row, target_row = (x.layout.axes(range(1, len(x.shape))).padded(RANK) for x in (values, target))
        self.constants = {
            "entries": self.entries,
            "columns": self.columns,
            "places": self.places,
            "mode": MODES.index(method.mode),
            "index_stride": indices.layout.strides[0],
            "value_stride": values.layout.strides[0],
            **wide("first", first),
            **wide("last", target.shape[0] - 1),
            **wide("step", target.layout.strides[0]),
            **divided(target_row.shape),
            **strides_of("_values", value_row.strides),
            **strides_of("_target", target_row.strides),
        }
        # Neighbouring invocations should touch neighbouring elements, as when the indices are along the last axis.
        self.entries_are_minor = self.columns > 1 and abs(target.layout.strides[0]) < target_row.strides[-1]
        self.specialization = specialized(target.dtype, method.reduce) | index_specialization(indices.dtype)
        self.specialization["ENTRIES_ARE_MINOR"] = self.entries_are_minor

    def add(self) -> None:
        dtype, reduce, entries = self.target.dtype, self.method.reduce, self.entries
        is_small = entries <= MAX_DIRECT_ENTRIES and entries * entries * self.columns <= MAX_COMPARISONS
        adds_singles, block = self.columns == 1 and reduce == "add", self._private_block()
        if self.method.are_distinct or entries <= FEW_ENTRIES or is_small:
            self._direct()
        elif adds_singles and dtype.is_integer and dtype.size >= 4:
            self._atomic()
        elif adds_singles and dtype.is_float and self._fits_fixed_point() and block < self._power_of_two_block():
            self._fixed_point()
        elif self.columns == 1 and reduce and block >= MIN_PRIVATE_BLOCK:
            self._private(reduce, block)
        else:
            self._sorted()

    def _direct(self) -> None:
        reach = 0 if self.method.are_distinct else self.entries
        for segment, where in self._segments():
            self._for_columns("direct", [self.indices, self.values, segment], self.entries, where | {"reach": reach})

    def _atomic(self) -> None:
        for segment, where in self._segments():
            self._tally("atomic", segment, where | {"addresses": self.places})

    def _fits_fixed_point(self) -> bool:
        most = min(self.entries // MIN_FIXED_POINT_SHARE, self.caps.segment_bytes // (4 * FIXED_POINT_DIGITS + 4))
        return self.family == "u32" and self.places <= most

    def _fixed_point(self) -> None:
        vectors, block = -(-self.places * (FIXED_POINT_DIGITS + 1) // 4), self.caps.block_size
        words = self.recipe.empty((4 * vectors,), U32)
        clearing = Dispatch(CLEAR, [words], {"vectors": vectors}, -(-vectors // block), block, cost=16 * vectors)
        self.recipe.plan.dispatches.append(clearing)
        self._tally("fixed_point", words, {"addresses": self.places * FIXED_POINT_DIGITS})
        for segment, where in self._segments():
            self._dispatch("round", [words, segment], where, -(-self.places // block))

    def _tally(self, template: str, sums: Operand, constants: dict[str, int]) -> None:
        """Dispatch a kernel that adds by atomics."""
        limits, slots = self.caps.limits, MIN_SLOTS
        if self.places <= FEW_PLACES:
            most = min(MAX_SLOTS, floor_power_of_two(limits.shared_memory_bytes // _SLOT_BYTES))
            slots = min(max(ceil_power_of_two(constants["addresses"]), MIN_SLOTS), most)
        tile = self._tile(block := min(slots // SLOTS_EACH, limits.workgroup_invocations))
        buffers, groups = [self.indices, self.values, sums], -(-self.entries // tile)
        self._dispatch(template, buffers, constants | {"tile": tile}, groups, block, slots)

    def _private_block(self) -> int:
        """The invocations for which shared memory can hold a total of every place. It is a power of two."""
        room = min(self.caps.limits.shared_memory_bytes, MAX_PRIVATE_BYTES) // self.total_bytes
        return min(floor_power_of_two(room) >> (self.places - 1).bit_length(), self._power_of_two_block())

    def _private(self, reduce: str, block: int) -> None:
        tile = self._tile(block)
        groups = -(-self.entries // tile)
        parts = self.recipe.empty((self.places, groups), U32 if self.total_bytes == 4 else I64)
        constants = {"tile": tile, "parts": groups, **wide("identity", _identity(self.target.dtype, reduce))}
        slots = block << (self.places - 1).bit_length()
        self._dispatch("private", [self.indices, self.values, parts], constants, groups, block, slots)
        for segment, where in self._segments():
            self._dispatch("join", [parts, segment], constants | where, self.places, self._power_of_two_block())

    def _sorted(self) -> None:
        entries, tiles = self.entries, -(-self.entries >> TILE_LOG2)
        first_head = entries + entries % 2  # Heads may have two words.
        head_words = tiles * self.columns * self.total_bytes // 4 if self.method.reduce else 0
        table = self.recipe.empty((first_head + head_words,), U32)
        order = self._sort(table.at(contiguous((1, entries))))

        # Each pass but the last finds the heads of blocks, from parts that span so many entries.
        span, buffers, parts = 1, [table, order, self.values], list(self._segments())
        while self.method.reduce and span << TILE_LOG2 < entries:
            (unused, where), blocks = parts[0], -(-entries // (span << TILE_LOG2))
            self._for_columns("runs", [*buffers, unused], blocks, where | {"first_head": first_head, "span": span})
            span <<= TILE_LOG2
        for segment, where in parts:
            self._for_columns("runs", [*buffers, segment], tiles, where | {"first_head": first_head, "span": 0})

    def _sort(self, sorted_keys: Operand) -> Operand:
        """Write the keys in order, and return where each came from."""
        keys, order = (self.recipe.empty(sorted_keys.shape, U32) for _ in range(2))
        self._dispatch("keys", [self.indices, keys], {}, -(-self.entries // (self.caps.block_size * BATCH[None])))
        sorter = SortPlanner(self.caps)
        sorter.plan = self.recipe.plan
        sorter.sort(
            keys, Order(U32, low_bits=max(self.largest_key.bit_length(), 1)), Results(sorted_keys, order, self.entries)
        )
        return order

    def _segments(self) -> Iterator[tuple[Operand, dict[str, int]]]:
        """Yield each segment of the target, with the push constants that find its elements."""
        per_segment, (low, high) = self.caps.segment_bytes // self.target.dtype.size, self.target.layout.extent
        for start in range(low - low % per_segment, high + 1, per_segment):
            where = {"segment_length": min(per_segment, high + 1 - start)}
            yield self.target.at(Layout((), (), start)), where | wide("base", self.target.layout.offset - start)

    def _power_of_two_block(self) -> int:
        return floor_power_of_two(self.caps.block_size)

    def _tile(self, block: int) -> int:
        """The entries that a workgroup takes."""
        each = min(max(self.entries // (block * GROUPS), MIN_ENTRIES_EACH), MAX_ENTRIES_EACH)
        return block * (each - each % BATCH[self.family])

    def _for_columns(self, template: str, buffers: Sequence[Operand], count: int, constants: dict[str, int]) -> None:
        """Dispatch a work item for each column of `count` entries or tiles."""
        minor, work_items = count if self.entries_are_minor else self.columns, count * self.columns
        constants = constants | {"work_items": work_items, "minor": minor}
        constants["minor_divider"] = divided((1, minor))["divider1"]
        self._dispatch(template, buffers, constants, -(-work_items // self.caps.block_size))

    def _dispatch(
        self,
        template: str,
        buffers: Sequence[Operand],
        constants: Mapping[str, int],
        groups: int,
        block: int = 0,
        slots: int = 0,
    ) -> None:
        kernel = scatter_kernel(template, None if template == "keys" else self.family)
        cost = self.entries * max(3 * self.columns * self.values.dtype.size, _SECTOR_BYTES)
        cost //= constants.get("span") or 1  # A pass over heads reads one for each span.
        specialization = self.specialization | {"SLOTS": slots}
        self.recipe.plan.dispatches.append(
            Dispatch(
                kernel,
                buffers,
                {**self.constants, **constants},
                groups,
                block or self.caps.block_size,
                specialization,
                cost,
            )
        )


def _identity(dtype: DType, reduce: str) -> int:
    """The bits, as the kernels hold them, of the value that changes no other."""
    if dtype.is_float:
        number = {"add": -0.0, "multiply": 1.0, "minimum": math.inf, "maximum": -math.inf}[reduce]
        return encoding.encode(number, dtype.compute)
    most = 0xFF if dtype.kind == "bool" else dtype.max
    return {"add": 0, "multiply": most if dtype.kind == "bool" else 1, "minimum": most, "maximum": dtype.min}[reduce]
