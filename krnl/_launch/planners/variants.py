"""Choosing the fastest variant for a piece, with the push constants that it needs. The last layout is the output's."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..._base.layout import Layout, Shape
from ..._codegen.function import ScalarFunction
from ..._codegen.kernel import VECTOR_BYTES
from ..._codegen.map_kernels import PREBUILT_RANKS, KernelVariant, Read
from ..._codegen.samplers import samplers_of
from ..plan import Capabilities, divided, divider, strides_of
from . import transposes

# A work item holds a square of elements in registers, which limits its side.
_MAX_SQUARE = 8
# A tile is 2^8 work items, 2^3 across where the array is that wide: runs of 128 bytes and more on both sides.
TILE_LOG2, TILE_WIDTH_LOG2 = 8, 3
# A row of more vectors than this falls out of the cache. Each part of it then serves up to 2^8 rows in succession.
MAX_CACHED_VECTORS = 1 << 12
COMMON_TILE_LOG2, COMMON_TILE_WIDTH_LOG2 = 16, 8
# Shorter rows lose more by the partial stores at their ends than they gain by vectors, with gaps between them or none.
MIN_SPANNED_LENGTH, MIN_SPANNED_WITHOUT_GAPS = 256, 128


class Choice(NamedTuple):
    variant: KernelVariant
    constants: dict[str, int]
    tile: transposes.Tile | None = None  # If it is set, a whole workgroup takes one as its work item.


class Task(NamedTuple):
    """What the choice depends on, besides the layouts."""

    caps: Capabilities
    function: ScalarFunction
    vector_width: int
    block_size: int

    @property
    def narrow_storage(self) -> bool:
        return self.caps.has_narrow_storage and any(x.dtype.size < 4 for x in self.function.operands)


def choose(task: Task, layouts: Sequence[Layout], owns_tail: bool) -> Choice:
    """The fastest variant. `owns_tail` says that the output may be written up to the end of its last vector."""
    width = task.vector_width
    if dense := _dense(layouts, width, owns_tail):
        return dense
    tiled = _tiled(layouts, width)
    if samplers_of(task.function):  # Only these make each group of a draw once.
        return tiled or _by_elements(task, layouts, width)
    if tiled and "element" not in tiled.variant.reads:
        return _widened(task, layouts, tiled)
    return _transposed(task, layouts) or _by_rows(task, layouts)


def choose_prebuilt(task: Task, layouts: Sequence[Layout], owns_tail: bool) -> Choice:
    """Choose as `choose` does, among the variants that are prebuilt for copies."""
    rank = next(ready for ready in PREBUILT_RANKS if ready >= len(layouts[0].shape))
    padded = [layout.padded(rank) for layout in layouts]
    if dense := _dense(layouts, task.vector_width, owns_tail):
        return dense
    if rank < PREBUILT_RANKS[-1] and layouts[-1].is_contiguous:
        return _strided_load(padded, task.vector_width)
    return Choice(KernelVariant("strided_store", 1, rank), span_constants(padded, 1))


def _dense(layouts: Sequence[Layout], vector_width: int, owns_tail: bool) -> Choice | None:
    length = layouts[0].shape[0]
    if (length % vector_width and not owns_tail) or any(x.strides != (1,) or x.offset % vector_width for x in layouts):
        return None
    return Choice(KernelVariant("dense", vector_width), {"work_items": -(-length // vector_width)})


def _tiled(layouts: Sequence[Layout], vector_width: int) -> Choice | None:
    *inputs, output = layouts
    rank, side = len(output.shape), min(vector_width, _MAX_SQUARE)
    columns = [axis for x in inputs for axis in range(rank - 1) if x.strides[-1] and x.has_vectors(axis, side)]
    vector_width = side if columns else vector_width
    if not output.has_vectors(rank - 1, vector_width):
        return None
    if columns:
        order = [*(axis for axis in range(rank - 1) if axis != columns[0]), columns[0], rank - 1]
        layouts = [layout.axes(order) for layout in layouts]
    variant = KernelVariant(
        "tiled", vector_width, rank, tuple(_read(layout, vector_width, bool(columns)) for layout in layouts[:-1])
    )
    grid = (*layouts[0].shape[:-1], layouts[0].shape[-1] // vector_width)
    if not variant.has_tiles:
        return Choice(variant, grid_constants(math.prod(grid), grid, layouts))

    *outer, down, across = grid
    down //= vector_width if columns else 1
    size, narrowest = (TILE_LOG2, TILE_WIDTH_LOG2) if columns else (COMMON_TILE_LOG2, COMMON_TILE_WIDTH_LOG2)
    height = min((down - 1).bit_length(), size - min((across - 1).bit_length(), narrowest))
    width = min((across - 1).bit_length(), size - height)
    grid = (*outer, -(-down >> height), -(-across >> width))
    tiles = {"vectors_down": down, "vectors_across": across, "tile_height_log2": height, "tile_width_log2": width}
    return Choice(variant, grid_constants(math.prod(grid) << (height + width), grid, layouts) | tiles)


def _widened(task: Task, layouts: Sequence[Layout], tiled: Choice) -> Choice:
    """An input with one value for a row need not shorten the vectors, though its elements are the widest."""
    function, reads = task.function, tiled.variant.reads
    moving = [x for x, read in zip(function.inputs, reads, strict=False) if read != "repeated"]
    width = VECTOR_BYTES // max(x.dtype.size for x in (*moving, *function.results))
    is_light = not any(x.value.dtype.size >= 8 for x in function.statements.values())
    wider = _tiled(layouts, min(width, 8)) if is_light and width > task.vector_width and "column" not in reads else None
    return wider if wider and "element" not in wider.variant.reads else tiled


def _by_rows(task: Task, layouts: Sequence[Layout]) -> Choice:
    *inputs, output = layouts
    width, length = task.vector_width, output.shape[-1]
    # Where an input steps over elements, a narrower vector keeps the loads of neighbouring work items together.
    if width >= 8 and any(1 < abs(x.strides[-1]) < width for x in inputs):
        width //= 2
    is_long = length >= (MIN_SPANNED_WITHOUT_GAPS if output.is_contiguous else MIN_SPANNED_LENGTH)
    if (is_long and output.strides[-1] == 1) or output.has_vectors(len(output.shape) - 1, width):
        return _strided_store(task, layouts, width)
    return _by_elements(task, layouts, width)


def _by_elements(task: Task, layouts: Sequence[Layout], vector_width: int) -> Choice:
    return _strided_load(layouts, vector_width) if layouts[-1].is_contiguous else _strided_store(task, layouts, 1)


def _transposed(task: Task, layouts: Sequence[Layout]) -> Choice | None:
    sizes, output = [x.dtype.size for x in task.function.inputs], layouts[-1]
    columns = [n for n, size in enumerate(sizes) if transposes.is_scattered(layouts[n], size)]
    takes_atomics = not task.narrow_storage and any(x.dtype.size < 4 for x in task.function.results)
    if not columns or task.caps.is_cpu or (takes_atomics and output.is_contiguous):
        return None
    matrix, rank = transposes.as_matrix(layouts[columns[0]]), len(output.shape)
    height, width = matrix.sides(output.shape)
    per_element, per_line = sum(max(sizes[n], 4) for n in columns), 4 * len(layouts) * (rank > 2)
    tiles = transposes.tiles(height, width, task.block_size)
    fitting = (x for x in tiles if x.shared_bytes(per_element, per_line) <= task.caps.limits.shared_memory_bytes)
    if not (tile := next(fitting, None)):
        return None
    layouts, across = [layout.axes(matrix.down + matrix.across) for layout in layouts], -(-width // tile.width)
    constants = grid_constants(-(-height // tile.height) * across, layouts[0].shape, layouts)
    constants |= {"height": height, "width": width, "tiles_across": across, "tiles_divider": divider(across)}
    reads: tuple[Read, ...] = tuple("column" if n in columns else "element" for n in range(len(sizes)))
    return Choice(KernelVariant("transposed", 1, rank, reads, task.narrow_storage), constants, tile)


def _strided_load(layouts: Sequence[Layout], vector_width: int) -> Choice:
    output = layouts[-1]
    elements = math.prod(output.shape)
    vectors = -(-(output.offset % vector_width + elements) // vector_width)
    constants = grid_constants(vectors, output.shape, layouts) | {"elements": elements}
    return Choice(KernelVariant("strided_load", vector_width, len(output.shape)), constants)


def _strided_store(task: Task, layouts: Sequence[Layout], vector_width: int) -> Choice:
    by_stride: dict[int, Read] = {0: "repeated", 1: "row"} if vector_width > 1 else {}
    reads = tuple(by_stride.get(x.strides[-1], "element") for x in layouts[: len(task.function.inputs)])
    variant = KernelVariant("strided_store", vector_width, len(layouts[0].shape), reads, task.narrow_storage)
    return Choice(variant, span_constants(layouts, vector_width))


def _read(layout: Layout, vector_width: int, transposes: bool) -> Read:
    rank = len(layout.shape)
    if layout.strides[-1] == 0:
        return "repeated"
    if transposes and layout.has_vectors(rank - 2, vector_width):
        return "column"
    if not layout.has_vectors(rank - 1, vector_width):
        return "element"
    is_common = rank > 1 and layout.strides[-2] == 0 and layout.shape[-1] > MAX_CACHED_VECTORS * vector_width
    return "common" if is_common and not transposes else "row"


def span_constants(layouts: Sequence[Layout], vector_width: int) -> dict[str, int]:
    """The push constants of a kernel whose work item is one span of a row; see shaders/lib/spans.jinja."""
    (*outer, length), strides, offset = layouts[-1]
    step = math.gcd(vector_width, *strides[:-1])  # All rows start at the same place within so many elements.
    most_before = vector_width - step + offset % step
    grid = (*outer, -(-(most_before + length) // vector_width))
    return grid_constants(math.prod(grid), grid, layouts) | {"last_column": length - 1}


def grid_constants(work_items: int, grid: Shape, layouts: Sequence[Layout]) -> dict[str, int]:
    """The push constants with which a kernel finds a work item's place in a grid, and so in each operand."""
    constants = {"work_items": work_items, **divided(grid)}
    for operand, layout in enumerate(layouts):
        constants |= strides_of(operand, layout.strides)
    return constants
