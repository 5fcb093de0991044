"""Windows that slide over images, and the dispatches of the kernels in shaders/kernels/windows/."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from ..._base.dtypes import BF16, F16, F32, F64, DType
from ..._base.layout import Layout, Shape
from ..._codegen.kernel import KernelSpec, strided_constants
from ..plan import Capabilities, Dispatch, KernelPlan, Operand, divided

DTYPES = (F16, BF16, F32, F64)
MAX_TERMS = 4096  # Of one result, which keeps an invocation's loops within lavapipe's limit.
LANES = 32  # The neighbouring work items that share a stretch of a weight's sum.
_TILE, _MAX_TILED_TERMS = 4, 512  # The results of a work item. On an H100, 8 are slower.
_DISPATCH_TERMS = 1 << 31  # So that no watchdog fires.
_SIZES = ("source_channels", "source_height", "source_width", "height", "width", "top", "left")
_GEOMETRY = [f"{name}_{axis}" for axis in "YX" for name in ("TAPS", "STRIDE", "DILATION")]


class Slide(NamedTuple):
    """A window along one axis. Tap t of window i lies at `i * stride + t * dilation - before`, or in the padding."""

    taps: int
    stride: int = 1
    dilation: int = 1
    before: int = 0

    def reach(self, windows: int = 1) -> int:
        """The length that so many windows span."""
        return (windows - 1) * self.stride + (self.taps - 1) * self.dilation + 1

    def steps(self, is_transposed: bool) -> int:
        """The taps that a kernel visits. Of those that could lie on an element, only some are in step with it."""
        return -(-self.taps // self.stride) if is_transposed and self.dilation == 1 else self.taps


Window: TypeAlias = tuple[Slide, ...]  # Down, and across.


def steps(window: Window, is_transposed: bool = False) -> int:
    return math.prod(slide.steps(is_transposed) for slide in window)


def slid(padded: Layout, axis: int, slide: Slide, count: int) -> Layout:
    """With `count` windows in place of an axis that has its padding, and their taps as a new last axis."""
    starts = padded.narrow(axis, 0, count, slide.stride)
    return Layout((*starts.shape, slide.taps), (*starts.strides, padded.strides[axis] * slide.dilation), starts.offset)


@functools.cache
def kernel(template: str, buffers: int, dtype: DType, result: DType) -> KernelSpec:
    constants = ["first", "end", *strided_constants((), range(4)), *_SIZES]
    if template == "weight":
        constants += ["channels", "places", "steps"]
    fixed = dict.fromkeys([*_GEOMETRY, "SOURCES", "RESULTS", "ROWS", "COLUMNS"], 1) | {"TRANSPOSED": False}
    if template == "mean":
        fixed |= {"COUNTS_PADDING": False, "DIVISOR": 0}
    values = {"dtype": dtype, "result": result, "lanes": LANES, "tile_rows": _TILE}
    return KernelSpec(
        f"window_{template}_{dtype}_{result}", f"windows/{template}", buffers, constants, (), fixed, values
    )


def plan_tiles(
    caps: Capabilities,
    template: str,
    operands: Sequence[Operand],
    window: Window,
    is_transposed: bool,
    sources: int = 1,
    results: int = 1,
    **options: int,
) -> KernelPlan:
    """From the first operand to the last, each group of `sources` channels giving `results` channels."""
    source, out = operands[0], operands[-1]
    (images, channels, height, width), terms = out.shape, sources * steps(window, is_transposed)
    columns = 2 if out.dtype.is_half and width % 2 == 0 else 1
    rows = min(_TILE // columns, height) if source.dtype is not F64 and terms <= _MAX_TILED_TERMS else 1
    grid = (images, channels, -(-height // rows), width // columns)
    fixed = {"SOURCES": sources, "RESULTS": results, "ROWS": rows, "COLUMNS": columns, "TRANSPOSED": is_transposed}
    constants = divided(grid) | _sizes(source.shape, out.shape, window)
    work = math.prod(grid), terms * rows * columns
    return KernelPlan(list(_dispatches(caps, template, operands, window, constants, fixed | options, *work)))


def plan_weight(caps: Capabilities, x: Operand, y: Operand, out: Operand, window: Window, groups: int) -> KernelPlan:
    """Partial sums of a weight's gradient, whose axes are (stretch, the weight's four, lane)."""
    images, channels, *size = y.shape
    places = images * math.prod(size)
    terms = -(-places // (out.shape[0] * LANES))
    constants = divided((1, 1, *size)) | _sizes(x.shape, y.shape, window)
    constants |= {"channels": channels, "places": places, "steps": terms}
    fixed = {"SOURCES": x.shape[1] // groups, "RESULTS": channels // groups}
    work = math.prod(out.shape), terms
    return KernelPlan(list(_dispatches(caps, "weight", (x, y, out), window, constants, fixed, *work)))


def _sizes(source: Shape, result: Shape, window: Window) -> dict[str, int]:
    return dict(zip(_SIZES, (*source[1:], *result[2:], *(slide.before for slide in window)), strict=True))


def _dispatches(
    caps: Capabilities,
    template: str,
    operands: Sequence[Operand],
    window: Window,
    constants: Mapping[str, int],
    fixed: Mapping[str, int],
    work_items: int,
    terms: int,
) -> Iterator[Dispatch]:
    spec = kernel(template, len(operands), operands[0].dtype, operands[-1].dtype)
    fixed = {**fixed, **dict(zip(_GEOMETRY, (n for slide in window for n in slide[:3]), strict=True))}
    cost = terms * max(caps.slowdown(operands[0].dtype) // 4, 1) + 2 * operands[0].dtype.size
    for first in range(0, work_items, _DISPATCH_TERMS // terms):
        count = min(_DISPATCH_TERMS // terms, work_items - first)
        own, groups = {**constants, "first": first, "end": first + count}, -(-count // caps.block_size)
        yield Dispatch(spec, operands, own, groups, caps.block_size, fixed, count * cost)
