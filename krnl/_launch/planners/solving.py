"""Planning Cholesky's and the LU factorization and triangular solves: kernels for panels, and products between them."""

from __future__ import annotations

from collections.abc import Mapping

from ..._base.dtypes import U32, DType
from ..._base.errors import DeviceError
from ..._codegen.product_kernels import subtraction
from ..._codegen.solving_kernels import LINES_BYTES, MAX_ROW_BYTES, UPDATE_SIDE, kernel, panel_width
from ..plan import Capabilities, Dispatch, KernelPlan, Operand, ceil_power_of_two, floor_power_of_two, strides_of
from .products import plan_product

_MAX_SMALL_ROWS = 32  # The bits of a mask.
_SMALL_BLOCK = _CPU_BLOCK = 128
_TINY_ROWS, _TINY_BLOCK = 8, 32  # Each triangle has a workgroup, so those of a stack of tiny ones are small.
_MIN_PANEL_BLOCK, _MAX_PANEL_BLOCK = 64, 1024
_PANEL_BYTES = 128  # Of an LU panel, in the registers of one invocation.
_MAX_OWN_ROWS = 1024  # Of one invocation, which has them in memory once they are too many for that.
_STEP_BYTES, _CPU_STEP = 64, 4  # The depth that update.comp takes at a time.
_MAX_SHALLOW = 128  # A deeper update is a matrix product, where that can do it.
_MAX_DEPTH = 512  # Of one dispatch of update.comp in single precision, which keeps it short of a watchdog's time.
_LATENCY_BYTES = 8 << 20  # However little a dispatch does, a GPU could move this much in its time.


def is_small(rows: int, columns: int, dtype: DType) -> bool:
    """Whether one workgroup can eliminate a whole matrix in its registers."""
    return rows <= min(columns, _MAX_SMALL_ROWS) and columns * dtype.size <= MAX_ROW_BYTES


def part(x: Operand, rows: range, columns: range) -> Operand:
    return x.at(x.layout.narrow(1, rows.start, len(rows)).narrow(2, columns.start, len(columns)))


def transposed(x: Operand) -> Operand:
    return x.at(x.layout.axes((0, 2, 1)))


class SolvePlanner:
    """Adds dispatches to a plan. Its operands are stacks of matrices, with three axes."""

    def __init__(self, caps: Capabilities, plan: KernelPlan | None = None) -> None:
        self.caps, self.plan = caps, plan or KernelPlan()
        self._block = _CPU_BLOCK if caps.is_cpu else floor_power_of_two(caps.block_size)

    # ---- Whole matrices in a workgroup

    def small_lu(self, a: Operand, factors: Operand, order: Operand, status: Operand) -> None:
        self._small("lu_small", [a, factors, order, status], a.shape[2])

    def small_solve(self, a: Operand, b: Operand, x: Operand, failed: Operand) -> None:
        self._small("solve_small", [a, b, x, failed], a.shape[2] + b.shape[2])

    def _small(self, template: str, buffers: list[Operand], width: int) -> None:
        (batches, rows, _), dtype, block, special = buffers[0].shape, buffers[0].dtype, _SMALL_BLOCK, {}
        per_group = min(block // rows, LINES_BYTES // (2 * width * dtype.size))
        constants = {"batches": batches, "rows": rows, "width": width, "per_group": per_group} | _strides(*buffers[:2])
        if self.caps.unrolls(dtype):
            block, special = per_group * rows, {"FIXED_ROWS": rows, "MAX_WIDTH": width}
            special["CAPACITY"] = per_group * 2 * width
        self._add(template, buffers, constants, -(-batches // per_group), block, batches * rows * rows * width, special)

    # ---- Blocked algorithms

    def cholesky(self, a: Operand, factor: Operand, failed: Operand, span: range) -> None:
        """Finish these columns. All earlier ones have been subtracted from them in `a`, which is overwritten."""
        size = a.shape[1]
        if len(span) <= panel_width(a.dtype):
            rows = range(span.start, size)
            return self._cholesky_panel(part(a, rows, span), part(factor, rows, span), failed, span.start == 0)
        left, right = _halves(span, panel_width(a.dtype))
        below = range(right.start, size)
        self.cholesky(a, factor, failed, left)
        beside = transposed(part(factor, right, left))
        self._subtract(part(a, below, right), part(factor, below, left), beside, is_hermitian=True)
        return self.cholesky(a, factor, failed, right)

    def _cholesky_panel(self, a: Operand, factor: Operand, failed: Operand, is_first: bool) -> None:
        (batches, rows, width), block = a.shape, self._block
        # A team has twice the rows of a panel's top square.
        depth = min(floor_power_of_two(width), 2 * panel_width(a.dtype) ** 2 // block)
        bands = min(-(-rows // depth), block // width)
        teams = -(-(rows - width) // (bands * depth - width)) if rows > width else 1
        constants = {"batches": batches, "rows": rows, "width": width, "teams": teams, "bands": bands}
        constants |= _strides(a, factor) | {"is_first": is_first}
        groups = -(-batches * teams // (block // (bands * width)))
        self._add("cholesky", [a, factor, failed], constants, groups, block, groups * block * width, {"DEPTH": depth})

    def triangular(self, a: Operand, x: Operand, is_lower: bool, is_unit: bool) -> None:
        """Turn the right sides `x` into solutions."""
        size, columns = a.shape[1], range(x.shape[2])
        if size <= panel_width(a.dtype):
            if not is_lower:
                a, x = a.at(a.layout.flip(1).flip(2)), x.at(x.layout.flip(1))
            return self._substitute(a, x, is_unit)
        first, second = _halves(range(size), panel_width(a.dtype))[:: 1 if is_lower else -1]
        self.triangular(part(a, first, first), part(x, first, columns), is_lower, is_unit)
        self._subtract(part(x, second, columns), part(a, second, first), part(x, first, columns))
        return self.triangular(part(a, second, second), part(x, second, columns), is_lower, is_unit)

    def lu(self, a: Operand, order: Operand, status: Operand) -> None:
        """The matrices lie in Fortran order, so that a panel's invocations read neighbouring elements."""
        (_, rows, columns), step = a.shape, panel_width(a.dtype)
        moves = self.plan.temporary_array((a.shape[0], 2, step), U32)
        for first in range(0, min(rows, columns), step):
            span = range(first, min(first + step, rows, columns))
            self._lu_columns([a, moves, order, status], span)
            self._eliminate(a, span, range(span.stop, columns))

    def _lu_columns(self, buffers: list[Operand], span: range) -> None:
        """Factor these columns, and swap rows in all. They are halved until a workgroup's registers hold them."""
        a, width = buffers[0], len(span)
        batches, rows, columns = a.shape
        block, own_rows, most = self._panel_shape(rows, rows - span.start, a.dtype)
        if width > most:
            left, right = _halves(span, most)
            self._lu_columns(buffers, left)
            self._eliminate(a, left, right)
            return self._lu_columns(buffers, right)
        constants = {"batches": batches, "rows": rows, "columns": columns, "stride": rows * columns}
        constants |= {"first": span.start, "width": width}
        steps, special = batches * block * own_rows * width**2, {"PANEL": most, "ROWS": own_rows}
        if own_rows * a.dtype.size > _PANEL_BYTES:
            special["UNROLLED"] = False
        self._add("lu_panel", buffers, constants, batches, block, steps, special)
        groups = -(-batches * (columns + 1) // (self._block // width))
        return self._add("lu_swap", buffers[:3], constants, groups, self._block, 32 * batches * columns * width)

    def _eliminate(self, a: Operand, done: range, right: range) -> None:
        """Bring later columns up to date with those that have just been factored."""
        if right:
            self.triangular(part(a, done, done), part(a, done, right), is_lower=True, is_unit=True)
            if below := range(done.stop, a.shape[1]):
                self._subtract(part(a, below, right), part(a, below, done), part(a, done, right))

    def _panel_shape(self, rows: int, height: int, dtype: DType) -> tuple[int, int, int]:
        """The invocations of an LU panel's workgroup, the rows of each, and the columns that their registers hold."""
        most = _CPU_BLOCK if self.caps.is_cpu else min(_MAX_PANEL_BLOCK, self.caps.limits.workgroup_invocations)
        block = min(floor_power_of_two(most), max(_MIN_PANEL_BLOCK, ceil_power_of_two(rows)))
        own_rows = ceil_power_of_two(-(-height // block))
        if own_rows > _MAX_OWN_ROWS:
            raise DeviceError(f"LU takes at most {block * _MAX_OWN_ROWS:,} rows on this device, not {rows:,}")
        return block, own_rows, max(min(panel_width(dtype), _PANEL_BYTES // (own_rows * dtype.size)), 1)

    def _substitute(self, a: Operand, x: Operand, is_unit: bool) -> None:
        (batches, rows, columns), block, special = x.shape, self._block, {}
        if rows <= _TINY_ROWS and rows * columns <= _TINY_BLOCK:
            block, special = _TINY_BLOCK, {"PANEL": _TINY_ROWS}
        constants = {"batches": batches, "rows": rows, "columns": columns, "per_group": block // rows}
        constants |= _strides(a, x) | {"is_unit": is_unit}
        groups = batches * -(-columns // (block // rows))
        self._add("substitute", [a, x], constants, groups, block, groups * block * rows, special)

    def _subtract(self, target: Operand, a: Operand, b: Operand, is_hermitian: bool = False) -> None:
        """Subtract a @ b. Of a Hermitian target only the lower triangle counts, and it is a @ conj(b)."""
        dtype, depth = a.dtype, a.shape[2]
        if depth > _MAX_SHALLOW and not (dtype.is_complex or is_hermitian):
            return self.plan.extend(plan_product(self.caps, [a, b, target, target], 1, 1, subtraction(dtype)))
        if not is_hermitian and abs(target.layout.strides[1]) < abs(target.layout.strides[2]):
            target, a, b = transposed(target), transposed(b), transposed(a)
        (batches, rows, columns), block, tile = target.shape, UPDATE_SIDE**2, 4 * UPDATE_SIDE
        groups = batches * -(-rows // tile) * -(-columns // tile)
        special = {"STEP": _CPU_STEP if self.caps.is_cpu else _STEP_BYTES // dtype.size}
        special |= {"ALONG_DEPTH0": abs(a.layout.strides[2]) == 1, "ALONG_DEPTH1": abs(b.layout.strides[1]) == 1}
        special |= {"UNROLLED": not self.caps.is_software(dtype)}  # A CPU gains by that too.
        most = _MAX_DEPTH // (16 if self.caps.is_software(dtype) else dtype.real_dtype.size // 4)
        for first in range(0, depth, most):
            span = range(first, min(first + most, depth))
            buffers = [part(a, range(rows), span), part(b, span, range(columns)), target]
            constants = {"batches": batches, "rows": rows, "columns": columns, "depth": len(span)}
            constants |= _strides(*buffers) | {"is_hermitian": is_hermitian}
            self._add("update", buffers, constants, groups, block, groups * block * (32 + len(span)), special)
        return None

    def _add(
        self,
        template: str,
        buffers: list[Operand],
        constants: Mapping[str, int],
        groups: int,
        block: int,
        steps: int,
        special: Mapping[str, int] = {},
    ) -> None:
        """A step takes about as long as moving an element would."""
        dtype = buffers[0].dtype
        cost = _LATENCY_BYTES + steps * self.caps.cost_of_element(dtype)
        special = {"UNROLLED": self.caps.unrolls(dtype), **special}
        self.plan.dispatches.append(Dispatch(kernel(template, dtype), buffers, constants, groups, block, special, cost))


def _halves(span: range, width: int) -> tuple[range, range]:
    """Cut between two panels of a width."""
    count = -(-len(span) // (2 * width)) * width
    return span[:count], span[count:]


def _strides(*operands: Operand) -> dict[str, int]:
    return {name: stride for n, x in enumerate(operands) for name, stride in strides_of(n, x.layout.strides).items()}
