"""Choosing the fastest variant for a piece, with the push constants that it needs. The last layout is the output's."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeAlias

from .._base.layout import Layout, Shape
from .._codegen.map_kernels import PREBUILT_RANKS, KernelVariant, Read
from .plan import divided, strides_of

Choice: TypeAlias = tuple[KernelVariant, dict[str, int]]

# A work item holds a square of elements in registers, which limits its side.
_MAX_SQUARE = 8
# A tile is 2^8 work items, 2^3 across where the array is that wide: runs of 128 bytes and more on both sides.
TILE_LOG2, TILE_WIDTH_LOG2 = 8, 3
# A row of more vectors than this falls out of the cache. Each part of it then serves up to 2^8 rows in succession.
MAX_CACHED_VECTORS = 1 << 12
COMMON_TILE_LOG2, COMMON_TILE_WIDTH_LOG2 = 16, 8


def choose(layouts: Sequence[Layout], vector_width: int, owns_tail: bool) -> Choice:
    """The fastest variant. `owns_tail` says that the output may be written up to the end of its last vector."""
    return _dense(layouts, vector_width, owns_tail) or _tiled(layouts, vector_width) or _general(layouts, vector_width)


def choose_prebuilt(layouts: Sequence[Layout], vector_width: int, owns_tail: bool) -> Choice:
    """Choose as `choose` does, among the variants that are prebuilt for copies."""
    rank = len(layouts[0].shape)
    padded = [layout.padded(next(ready for ready in PREBUILT_RANKS if ready >= rank)) for layout in layouts]
    may_load_strided = len(padded[0].shape) < PREBUILT_RANKS[-1]
    return _dense(layouts, vector_width, owns_tail) or _general(padded, vector_width, may_load_strided)


def _dense(layouts: Sequence[Layout], vector_width: int, owns_tail: bool) -> Choice | None:
    length = layouts[0].shape[0]
    if (length % vector_width and not owns_tail) or any(x.strides != (1,) or x.offset % vector_width for x in layouts):
        return None
    return KernelVariant("dense", vector_width), {"work_items": -(-length // vector_width)}


def _tiled(layouts: Sequence[Layout], vector_width: int) -> Choice | None:
    *inputs, output = layouts
    rank, side = len(output.shape), min(vector_width, _MAX_SQUARE)
    columns = [axis for x in inputs for axis in range(rank - 1) if x.strides[-1] and has_vectors(x, axis, side)]
    vector_width = side if columns else vector_width
    if not has_vectors(output, rank - 1, vector_width):
        return None
    if columns:
        order = [*(axis for axis in range(rank - 1) if axis != columns[0]), columns[0], rank - 1]
        layouts = [layout.axes(order) for layout in layouts]
    variant = KernelVariant(
        "tiled", vector_width, rank, tuple(_read(layout, vector_width, bool(columns)) for layout in layouts[:-1])
    )
    grid = (*layouts[0].shape[:-1], layouts[0].shape[-1] // vector_width)
    if not variant.has_tiles:
        return variant, _strided(math.prod(grid), grid, layouts)

    *outer, down, across = grid
    down //= vector_width if columns else 1
    size, narrowest = (TILE_LOG2, TILE_WIDTH_LOG2) if columns else (COMMON_TILE_LOG2, COMMON_TILE_WIDTH_LOG2)
    height = min((down - 1).bit_length(), size - min((across - 1).bit_length(), narrowest))
    width = min((across - 1).bit_length(), size - height)
    grid = (*outer, -(-down >> height), -(-across >> width))
    tiles = {"vectors_down": down, "vectors_across": across, "tile_height_log2": height, "tile_width_log2": width}
    return variant, _strided(math.prod(grid) << (height + width), grid, layouts) | tiles


def _general(layouts: Sequence[Layout], vector_width: int, may_load_strided: bool = True) -> Choice:
    output = layouts[-1]
    rank, elements = len(output.shape), math.prod(output.shape)
    if not (may_load_strided and output.is_contiguous):
        return KernelVariant("strided_store", 1, rank), element_constants(layouts)
    vectors = -(-(output.offset % vector_width + elements) // vector_width)
    return KernelVariant("strided_load", vector_width, rank), _strided(vectors, output.shape, layouts) | {
        "elements": elements
    }


def has_vectors(layout: Layout, axis: int, vector_width: int) -> bool:
    """Whether every line along `axis` consists of whole vectors."""
    others = layout.strides[:axis] + layout.strides[axis + 1 :]
    return layout.strides[axis] == 1 and not any(n % vector_width for n in (layout.shape[axis], layout.offset, *others))


def _read(layout: Layout, vector_width: int, transposes: bool) -> Read:
    rank = len(layout.shape)
    if layout.strides[-1] == 0:
        return "repeated"
    if transposes and has_vectors(layout, rank - 2, vector_width):
        return "column"
    if not has_vectors(layout, rank - 1, vector_width):
        return "element"
    is_common = rank > 1 and layout.strides[-2] == 0 and layout.shape[-1] > MAX_CACHED_VECTORS * vector_width
    return "common" if is_common and not transposes else "row"


def element_constants(layouts: Sequence[Layout]) -> dict[str, int]:
    """The push constants of a kernel whose work item is one element."""
    return _strided(math.prod(layouts[0].shape), layouts[0].shape, layouts)


def _strided(work_items: int, grid: Shape, layouts: Sequence[Layout]) -> dict[str, int]:
    constants = {"work_items": work_items, **divided(grid)}
    for operand, layout in enumerate(layouts):
        constants |= strides_of(operand, layout.strides)
    return constants
