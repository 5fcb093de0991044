"""Planning a product of two strided operands, with elementwise work in its store."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

from ..._base.dtypes import F64, DType, unsigned_dtype
from ..._base.layout import Layout, contiguous, merge
from ..._codegen import cache
from ..._codegen.elementwise import cast_function, kernel_name
from ..._codegen.function import ScalarFunction
from ..._codegen.kernel import KernelSpec
from ..._codegen.product_kernels import INDICES, NATIVE_F64, RANKS, no_epilogue, product_kernel
from ..plan import Capabilities, Dispatch, KernelPlan, Operand, divided
from . import product_config, segments
from .elementwise import plan_elementwise
from .product_config import MAX_DIRECT_COLUMNS, Config, Sizes

_PACKING_PAYS = 1 << 21  # From so many elements of the larger operand on.
_MAX_DEPTH = 1 << 30  # Kernels count in 31 bits.
# In the time that a device moves a byte, it does about so many f32 multiplications.
_PRODUCTS_PER_BYTE = 8
_SEGMENTS_PER_DISPATCH = 32  # A dispatch may take as long as moving these would: a few tenths of a second at worst.


class _Product(NamedTuple):
    """All operands have one shape, with stride 0 along the axes that they lack."""

    indices: tuple[str, ...]  # For each axis, the one of INDICES that it is part of.
    operands: Sequence[Operand]  # The two factors, the epilogue's other inputs, and the output.
    epilogue: ScalarFunction

    @property
    def shape(self) -> tuple[int, ...]:
        return self.operands[0].shape

    @property
    def sizes(self) -> Sizes:
        return Sizes(*(math.prod(self.shape[axis] for axis in self.axes(index)) for index in INDICES))

    def axes(self, index: str) -> list[int]:
        return [axis for axis, own in enumerate(self.indices) if own == index]

    def narrow(self, axis: int, start: int, length: int) -> _Product:
        return self._replace(operands=[x.at(x.layout.narrow(axis, start, length)) for x in self.operands])

    def transposed(self) -> _Product:
        a, b, *others = self.operands
        swapped = tuple({"row": "column", "column": "row"}.get(index, index) for index in self.indices)
        return _Product(swapped, [b, a, *others], self.epilogue)

    def merged(self) -> _Product:
        """Describe it with the fewest axes, and at least one for each index, the finest in memory last."""
        a, b, out = (self.operands[at].layout for at in (0, 1, -1))
        groups = []
        for index in INDICES:
            model = out if index != "depth" else a if self.sizes.rows >= self.sizes.columns else b
            order = sorted(self.axes(index), key=lambda axis: -abs(model.strides[axis]))
            groups.append(merge([x.layout.axes(order) for x in self.operands]))
        indices = tuple(index for index, group in zip(INDICES, groups, strict=True) for _ in group[0].shape)
        layouts = [functools.reduce(Layout.followed_by, parts).canonical() for parts in zip(*groups, strict=True)]
        return _Product(indices, list(map(Operand.at, self.operands, layouts)), self.epilogue)

    def stride(self, operand: int, index: str) -> float:
        """The distance between an operand's neighbours along an index, which is endless if there are none."""
        return abs(self.operands[operand].layout.strides[self.axes(index)[-1]]) or math.inf

    def is_aligned(self, operand: int, index: str, width: int) -> bool:
        """Whether an operand is made of whole vectors along an index."""
        return self.operands[operand].layout.has_vectors(self.axes(index)[-1], width)


def summed_dtype(dtype: DType) -> DType:
    """The dtype whose kernels serve this one. Signed products have the bits of unsigned ones."""
    return unsigned_dtype(dtype) if dtype.kind == "signed" else dtype


def plan_product(
    caps: Capabilities, operands: Sequence[Operand], batch: int, summed: int, epilogue: ScalarFunction | None = None
) -> KernelPlan:
    """Plan the contraction of the first two operands. The others have the result's shape, and the last is written."""
    a, b, *others = operands
    rows, columns = len(a.shape) - batch - summed, len(b.shape) - batch - summed
    indices = ("batch",) * batch + ("row",) * rows + ("column",) * columns + ("depth",) * summed
    shape, b_strides = others[-1].shape + a.shape[batch + rows :], b.layout.strides
    strides = [
        (*a.layout.strides[: batch + rows], *[0] * columns, *a.layout.strides[batch + rows :]),
        (*b_strides[:batch], *[0] * rows, *b_strides[batch + summed :], *b_strides[batch : batch + summed]),
        *((*x.layout.strides, *[0] * summed) for x in others),
    ]
    spread = [x.at(Layout(shape, own, x.layout.offset)) for x, own in zip(operands, strides, strict=True)]
    if 0 in shape:  # Nothing is read, and the factors have no memory to bind.
        spread[:2] = [Operand(others[-1].slot, Layout(shape, (0,) * len(shape)), a.dtype)] * 2
    planner = _Planner(caps, summed_dtype(a.dtype))
    planner.add(_Product(indices, spread, epilogue or no_epilogue(summed_dtype(others[-1].dtype))))
    return planner.plan


class _Planner:
    def __init__(self, caps: Capabilities, dtype: DType) -> None:
        self.plan, self._caps, self._dtype = KernelPlan(), caps, dtype
        self._partial = dtype.compute if dtype.is_float else dtype

    def add(self, product: _Product) -> None:
        product = product.merged()
        if cut := self._needed_cut(product):
            return self._add_parts(product, *cut)
        product, config = self._configured(product)
        if config.slices == 1:
            return self._add_dispatches(product, config)
        if not self._has_room(product, config.slices):
            return self._add_parts(product, *_in_half(product, INDICES[:3] if _outputs(product) > 1 else INDICES))
        partials = self._partials(product, config.slices)
        self._add_dispatches(self._into(product, partials, 0), config)
        return self._join(product, partials)

    def _needed_cut(self, product: _Product) -> tuple[int, int] | None:
        """Find an axis and a place on it at which to cut a product that no dispatch can take."""
        for x in reversed(product.operands):  # The output first, as a join is never cut.
            layout, length = x.layout.unbroadcast(), self._caps.segment_bytes // x.dtype.size
            if cut := 0 not in layout.shape and segments.cut_at_segment(layout, length):
                (axis, count), (low, high) = cut, layout.extent
                return axis, layout.shape[axis] // 2 if high - low > 4 * length else count
        if product.sizes.depth > _MAX_DEPTH:
            return _in_half(product, ["depth"])
        for axes in map(product.axes, INDICES):
            if len(axes) > RANKS[-1 if self._caps.has_uniform_buffers else 0]:
                axis = min(axes, key=product.shape.__getitem__)
                return axis, product.shape[axis] // 2
        return None

    def _add_parts(self, product: _Product, axis: int, count: int) -> None:
        is_summed = product.indices[axis] == "depth"
        if is_summed and not self._has_room(product, 2):
            return self._add_parts(product, *_in_half(product, INDICES[:3]))
        parts = product.narrow(axis, 0, count), product.narrow(axis, count, product.shape[axis] - count)
        partials = self._partials(product, 2) if is_summed else None
        for number, part in enumerate(parts):
            self.add(self._into(part, partials, number) if partials else part)
        return self._join(product, partials) if partials else None

    def _has_room(self, product: _Product, slices: int) -> bool:
        return slices * _outputs(product) * self._partial.size <= self._caps.segment_bytes

    def _partials(self, product: _Product, slices: int) -> Operand:
        """Make a temporary with an output for each slice. Its last axis counts the slices."""
        shape = tuple(n for n, index in zip(product.shape, product.indices, strict=True) if index != "depth")
        layout = Layout((*shape, slices), (*contiguous(shape).strides, math.prod(shape)))
        return Operand(self.plan.temporary(math.prod(layout.shape) * self._partial.size), layout, self._partial)

    def _into(self, product: _Product, partials: Operand, number: int) -> _Product:
        """Make the product write its plain sums to one of the partial outputs."""
        *strides, between = partials.layout.canonical().strides
        layout = Layout(product.shape, (*strides, *[0] * len(product.axes("depth"))), number * between)
        return _Product(product.indices, [*product.operands[:2], partials.at(layout)], no_epilogue(self._partial))

    def _join(self, product: _Product, partials: Operand) -> None:
        count = len(partials.shape) - 1
        outputs = [
            x.at(Layout(partials.shape, (*x.layout.strides[:count], 0), x.layout.offset)) for x in product.operands[2:]
        ]
        joined = _Product((*product.indices[:count], "depth"), [partials, partials, *outputs], product.epilogue)
        self._add_dispatches(joined, product_config.join(self._caps, joined.sizes))

    def _configured(self, product: _Product) -> tuple[_Product, Config]:
        """Choose the kernel, and turn the product the way that this wants it."""
        caps, (_, rows, columns, depth) = self._caps, product.sizes
        few, many = sorted((rows, columns))
        is_large = min(many, depth) >= 256
        units = caps.matrix_units(self._dtype) if depth >= 8 and few > (3 if is_large else MAX_DIRECT_COLUMNS) else None
        if units and not cache.is_available(self._kernel(product, "matrix_units").kernel):
            units = None
        if units or few > MAX_DIRECT_COLUMNS:
            if product.stride(-1, "row") < product.stride(-1, "column"):
                product = product.transposed().merged()
            return product, product_config.tiled(caps, product.sizes, self._dtype, units)
        if rows < columns and (columns > MAX_DIRECT_COLUMNS or rows == 1):
            product = product.transposed().merged()
        along_depth = _is_along_depth(product, 0)
        if along_depth and is_large and many * depth >= _PACKING_PAYS and not _is_along_depth(product, 1):
            product = self._with_packed_columns(product)
        return product, product_config.direct(caps, product.sizes, self._dtype, along_depth)

    def _with_packed_columns(self, product: _Product) -> _Product:
        """Copy a few columns to lie along the depth, as each is read for every row."""
        a, b, *others = product.operands
        shape = tuple(1 if index == "row" else n for n, index in zip(b.shape, product.indices, strict=True))
        if math.prod(shape) * b.dtype.size > self._caps.segment_bytes:
            return product
        bits = unsigned_dtype(b.dtype)
        packed = self.plan.temporary_array(shape, bits, is_whole=True)
        source, name = Operand(b.slot, b.layout._replace(shape=shape), bits), kernel_name("cast", bits, bits)
        self.plan.dispatches += plan_elementwise(
            self._caps, name, cast_function(bits, bits), [source, packed]
        ).dispatches
        return product._replace(operands=[a, packed.at(packed.layout.broadcast_to(b.shape)), *others])

    def _kernel(self, product: _Product, template: str) -> KernelSpec:
        rank = RANKS[0] if len(product.indices) == len(INDICES) else RANKS[-1]
        if template == "matrix_units" and (units := self._caps.matrix_units(self._dtype)):
            return product_kernel(template, self._dtype, product.epilogue, rank, units.needs, units.glsl)
        if template == "tiled" and self._dtype is F64 and self._caps.features.float64:
            return product_kernel(template, F64, product.epilogue, rank, NATIVE_F64)
        return product_kernel(template, self._partial if template == "join" else self._dtype, product.epilogue, rank)

    def _add_dispatches(self, product: _Product, config: Config) -> None:
        kernel, sizes = self._kernel(product, config.template), product.sizes
        constants = sizes._asdict() | {"slice_depth": config.slice_depth(sizes), "slice_stride": _outputs(product)}
        constants |= _axis_constants(product, kernel.values["rank"])
        specialization = config.specialization | _layout_flags(product, config)
        tiles = config.tiles(sizes) * config.slices
        cost = self._group_cost(config, constants["slice_depth"])
        most = max(_SEGMENTS_PER_DISPATCH * self._caps.segment_bytes // cost, 1)
        wave = 6 * product_config.cores(self._caps)  # The workgroups that run at once.
        # A whole number of waves, as a dispatch ends only when its last workgroup does.
        at_once = (most // wave * wave or most) * config.tiles_per_group
        for first in range(0, tiles, at_once):
            end = min(first + at_once, tiles)
            groups, own = -(-(end - first) // config.tiles_per_group), {"first_tile": first, "end_tile": end}
            self.plan.dispatches.append(
                Dispatch(
                    kernel, product.operands, constants | own, groups, config.block_size, specialization, groups * cost
                )
            )

    def _group_cost(self, config: Config, depth: int) -> int:
        """Estimate a workgroup's time as bytes moved."""
        slowdown = self._caps.slowdown(self._dtype)
        arithmetic = config.rows * config.columns * (depth * slowdown // _PRODUCTS_PER_BYTE + 4)
        memory = config.rows * depth * self._dtype.size
        return config.tiles_per_group * (
            arithmetic // 4 if config.template == "matrix_units" else max(arithmetic, memory)
        )


def _outputs(product: _Product) -> int:
    return math.prod(product.sizes[:3])


def _in_half(product: _Product, indices: Sequence[str]) -> tuple[int, int]:
    """Cut the longest axis of these indices."""
    axis = max((axis for index in indices for axis in product.axes(index)), key=product.shape.__getitem__)
    return axis, product.shape[axis] // 2


def _is_along_depth(product: _Product, factor: int) -> bool:
    return product.stride(factor, "depth") <= product.stride(factor, ("row", "column")[factor])


def _layout_flags(product: _Product, config: Config) -> dict[str, int]:
    flags: dict[str, int] = {f"{index.upper()}_RANK": len(product.axes(index)) for index in INDICES}
    width = 8 if config.template == "matrix_units" else 4
    for factor, (name, line) in enumerate((("A", "row"), ("B", "column"))):
        along_depth = config.template != "join" and _is_along_depth(product, factor)
        flags[f"{name}_ALONG_DEPTH"] = along_depth
        flags[f"{name}_ALIGNED"] = product.is_aligned(factor, "depth" if along_depth else line, width)
    return flags | {"OUT_ALIGNED": product.is_aligned(-1, "column", 4)}


def _axis_constants(product: _Product, rank: int) -> dict[str, int]:
    """Give each index `rank` axes, of which a kernel skips the last that it lacks."""
    constants: dict[str, int] = {}
    for number, index in enumerate(INDICES):
        axes, first = product.axes(index), number * rank
        axes += axes[-1:] * (rank - len(axes))
        constants |= divided([product.shape[axis] or 1 for axis in axes], first)
        for operand, x in enumerate(product.operands):
            constants |= {f"stride{operand}_{at}": x.layout.strides[axis] for at, axis in enumerate(axes, first)}
    return constants
