"""Planning the kernel that reads an array at indices along one axis."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence

from ..._base.dtypes import BITS_DTYPES, I64, DType, bits_dtype
from ..._base.layout import Layout
from ..._base.shader_interface import Needs
from ..._codegen.kernel import NARROW_STORAGE, VECTOR_BYTES, KernelSpec, halves, strided_constants
from ..plan import Capabilities, Dispatch, KernelPlan, Operand, wide
from . import segments, variants

_RANK = 3  # The kernel's push constants then fit any device.
_STRIP_BYTES = 64  # Of each row in a strip. Narrower ones stay in the cache better, down to what a GPU reads at once.
_REST_SPAN = 1 << 30  # The kernel steps along the other axes in 32 bits.


@functools.cache
def _kernel(dtype: DType, vector_width: int, narrow_storage: bool) -> KernelSpec:
    constants = ["work_items", *strided_constants(range(3), range(_RANK)), "last_column", "rest", "segment_length"]
    constants += [half for name in ("last", "step", "base") for half in halves(name)]
    return KernelSpec(
        f"take_{dtype}_{vector_width}{'_narrow' * narrow_storage}",
        "gather",
        4,
        constants,
        specialization={"REPEATS": 1, "STRIP": 1, "COUNTS_BACK": False, "SEVERAL_SEGMENTS": False, "CHECKS": False},
        values={"rank": _RANK, "dtype": dtype, "index_dtype": I64, "vector_width": vector_width},
        needs=NARROW_STORAGE if narrow_storage else Needs(),
    )


def kernels() -> Iterator[KernelSpec]:
    for dtype in BITS_DTYPES:
        for width in sorted({1, VECTOR_BYTES // dtype.size}):
            yield from (_kernel(dtype, width, narrow) for narrow in sorted({False, dtype.size < 4}))


def plan(
    caps: Capabilities,
    x: Operand,
    axis: int,
    rest: Layout,
    indices: Operand,
    out: Operand,
    counts_back: bool,
    fault: Operand | None = None,
) -> KernelPlan:
    """Copy the elements of `x` at `rest` plus `indices` along `axis`. An index out of range sets the word `fault`."""
    per_segment, (low, high) = caps.segment_bytes // x.dtype.size, x.layout.extent
    lengths, dispatches = [caps.segment_bytes // I64.size, _REST_SPAN, per_segment], []
    starts = range(low - low % per_segment, high + 1, per_segment)
    flags = {"COUNTS_BACK": counts_back, "SEVERAL_SEGMENTS": len(starts) > 1, "CHECKS": fault is not None}
    for piece in segments.split(segments.simplify([indices.layout, rest, out.layout]), lengths, _RANK):
        places, others, moved = piece = [layout.padded(_RANK) for layout in piece]
        width, repeats = _work_item(caps, x.dtype, piece, len(starts) > 1)
        kernel = _kernel(bits_dtype(x.dtype), width, caps.has_narrow_storage and x.dtype.size < 4)
        within, strip = others.offset % _REST_SPAN, _strip(x.dtype, piece)
        shared = _strip_constants(piece, strip) if strip > 1 else variants.span_constants(piece, width)
        shared |= {"rest": within} | wide("last", x.shape[axis] - 1) | wide("step", x.layout.strides[axis])
        groups = -(-shared["work_items"] // (caps.block_size * repeats))
        cost = shared["work_items"] * (2 * width * x.dtype.size + I64.size)
        for start in starts:
            constants = {"segment_length": min(per_segment, high + 1 - start), **shared}
            constants |= wide("base", others.offset - within - start)
            buffers = [indices.at(places), x.at(Layout((), (), start)), out.at(moved), fault or out.at(moved)]
            specialization = flags | {"REPEATS": repeats, "STRIP": strip}
            dispatches.append(Dispatch(kernel, buffers, constants, groups, caps.block_size, specialization, cost))
    return KernelPlan(dispatches)


def _strip(dtype: DType, piece: Sequence[Layout]) -> int:
    """The width of the strips of columns to work down, or 1 to work along rows."""
    (indices, rest, _), strip = piece, max(_STRIP_BYTES // dtype.size, 32)
    picks_in_columns = indices.strides[-1] and rest.strides[-1] and not rest.strides[-2]
    return strip if picks_in_columns and rest.shape[-1] >= 4 * strip else 1


def _strip_constants(piece: Sequence[Layout], strip: int) -> dict[str, int]:
    outer, rows, columns = piece[0].shape
    grid, layouts = (outer, -(-columns // strip), rows), [layout.axes((0, 2, 1)) for layout in piece]
    return variants.grid_constants(math.prod(grid) * strip, grid, layouts) | {"last_column": columns - 1}


def _work_item(caps: Capabilities, dtype: DType, piece: Sequence[Layout], spans_segments: bool) -> tuple[int, int]:
    """The vector width, and how many work items an invocation takes."""
    width = VECTOR_BYTES // dtype.size
    has_rows = [layout.strides[-1] for layout in piece] == [0, 1, 1] and not spans_segments
    if has_rows and piece[0].shape[-1] >= 2 * width:
        return width, 1 if caps.is_cpu else 2
    return 1, 1 if caps.is_cpu else 8
