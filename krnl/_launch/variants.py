"""Choosing the fastest skeleton that can walk a piece, and the words that tell it how.

The words come in the order of `launch_words` in krnl/_codegen/kernel.py. The last layout is the output's.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from .._base.layout import Layout, Shape
from .._codegen.elementwise import PREBUILT_RANKS
from .._codegen.kernel import Read, Walk

# A turn holds a square of elements in registers, which limits its side.
_MAX_SQUARE = 8
# A tile is 2^8 turns, 2^3 across where the array is that wide: runs of 128 bytes and more on both sides.
TILE_LOG2, TILE_WIDTH_LOG2 = 8, 3
# A row of more packets than this falls out of the cache. Each part of it then serves up to 2^8 rows in succession.
MOST_CACHED_PACKETS = 1 << 12
COMMON_TILE_LOG2, COMMON_TILE_WIDTH_LOG2 = 16, 8


def choose(layouts: Sequence[Layout], lanes: int, owns_tail: bool) -> tuple[Walk, list[int]]:
    """`owns_tail` says that the output may be written up to the end of its last packet."""
    return _dense(layouts, lanes, owns_tail) or _tiled(layouts, lanes) or _general(layouts, lanes)


def choose_prebuilt(layouts: Sequence[Layout], lanes: int, owns_tail: bool) -> tuple[Walk, list[int]]:
    """As `choose`, among the walks that the base set has for copies."""
    rank = len(layouts[0].shape)
    padded = [layout.padded(next(ready for ready in PREBUILT_RANKS if ready >= rank)) for layout in layouts]
    may_gather = len(padded[0].shape) < PREBUILT_RANKS[-1]
    return _dense(layouts, lanes, owns_tail) or _general(padded, lanes, may_gather)


def _dense(layouts: Sequence[Layout], lanes: int, owns_tail: bool) -> tuple[Walk, list[int]] | None:
    length = layouts[0].shape[0]
    if (length % lanes and not owns_tail) or any(x.strides != (1,) or x.offset % lanes for x in layouts):
        return None
    return Walk("dense", lanes), [-(-length // lanes), *(layout.offset for layout in layouts)]


def _tiled(layouts: Sequence[Layout], lanes: int) -> tuple[Walk, list[int]] | None:
    *inputs, output = layouts
    rank, side = len(output.shape), min(lanes, _MAX_SQUARE)
    columns = [axis for x in inputs for axis in range(rank - 1) if x.strides[-1] and has_packets(x, axis, side)]
    lanes = side if columns else lanes
    if not has_packets(output, rank - 1, lanes):
        return None
    if columns:
        order = [*(axis for axis in range(rank - 1) if axis != columns[0]), columns[0], rank - 1]
        layouts = [layout.axes(order) for layout in layouts]
    walk = Walk("tiled", lanes, rank, tuple(_read(layout, lanes, bool(columns)) for layout in layouts[:-1]))
    grid = (*layouts[0].shape[:-1], layouts[0].shape[-1] // lanes)
    if not walk.has_tiles:
        return walk, _strided_words(math.prod(grid), grid, layouts)

    *outer, down, across = grid
    down //= lanes if columns else 1
    size, narrowest = (TILE_LOG2, TILE_WIDTH_LOG2) if columns else (COMMON_TILE_LOG2, COMMON_TILE_WIDTH_LOG2)
    height = min((down - 1).bit_length(), size - min((across - 1).bit_length(), narrowest))
    width = min((across - 1).bit_length(), size - height)
    grid = (*outer, -(-down >> height), -(-across >> width))
    return walk, [*_strided_words(math.prod(grid) << (height + width), grid, layouts), down, across, height, width]


def _general(layouts: Sequence[Layout], lanes: int, may_gather: bool = True) -> tuple[Walk, list[int]]:
    output = layouts[-1]
    rank, elements = len(output.shape), math.prod(output.shape)
    if not (may_gather and output.is_contiguous):
        return Walk("strided_store", 1, rank), elements_words(layouts)
    packets = -(-(output.offset % lanes + elements) // lanes)
    return Walk("strided_load", lanes, rank), [*_strided_words(packets, output.shape, layouts), elements]


def has_packets(layout: Layout, axis: int, lanes: int) -> bool:
    """Whether every line along `axis` consists of whole packets."""
    others = layout.strides[:axis] + layout.strides[axis + 1 :]
    return layout.strides[axis] == 1 and not any(n % lanes for n in (layout.shape[axis], layout.offset, *others))


def _read(layout: Layout, lanes: int, transposes: bool) -> Read:
    rank = len(layout.shape)
    if layout.strides[-1] == 0:
        return "repeated"
    if transposes and has_packets(layout, rank - 2, lanes):
        return "column"
    if not has_packets(layout, rank - 1, lanes):
        return "element"
    is_common = rank > 1 and layout.strides[-2] == 0 and layout.shape[-1] > MOST_CACHED_PACKETS * lanes
    return "common" if is_common and not transposes else "row"


def dividers(lengths: Sequence[int]) -> list[int]:
    """What `coordinates` needs: each length but the first, with its divider."""
    # Granlund and Montgomery's multiplier, less its top bit, which `take_remainder` adds back.
    return [word for n in lengths[1:] for word in (n, (((1 << (n - 1).bit_length()) - n) << 32) // n + 1)]


def elements_words(layouts: Sequence[Layout]) -> list[int]:
    """For a kernel whose turn takes one element."""
    return _strided_words(math.prod(layouts[0].shape), layouts[0].shape, layouts)


def _strided_words(turns: int, grid: Shape, layouts: Sequence[Layout]) -> list[int]:
    strides = (stride & 0xFFFFFFFF for layout in layouts for stride in layout.strides)
    return [turns, *(layout.offset for layout in layouts), *dividers(grid), *strides]
