"""Planning Cholesky's and the LU factorization and triangular solves: kernels for blocks, and products for the rest."""

from __future__ import annotations

import math

from .._base.dtypes import U32, DType
from .._base.layout import Layout, contiguous
from .._codegen.product_kernels import accumulation
from .._codegen.solving_kernels import TILE_BYTES, kernel, panel_width
from .plan import Capabilities, Dispatch, KernelPlan, Operand, floor_power_of_two, strides_of
from .products import plan_product

MAX_SMALL_ROWS = 32  # The bits of a mask.
MAX_TEAM_BLOCK = 256  # TILE_BYTES leaves room for so many words.
MIN_PANEL_BLOCK, MAX_PANEL_BLOCK = 64, 1024
PANEL_LOADS = 8  # That an invocation has under way.
SWAP_BLOCK = 64  # Small, to spread the scattered loads over many cores.
_CPU_BLOCK = 128
# Of one invocation. lavapipe silently ends a shader after 65,535 iterations of all its loops together.
_MAX_STEPS = 40_000


def fits_tile(rows: int, columns: int, dtype: DType) -> bool:
    """Whether one workgroup can eliminate a whole matrix."""
    return rows <= min(columns, MAX_SMALL_ROWS) and rows * (columns | 1) * dtype.size <= TILE_BYTES


def part(x: Operand, rows: range, columns: range) -> Operand:
    return x.at(x.layout.narrow(1, rows.start, len(rows)).narrow(2, columns.start, len(columns)))


def transposed(x: Operand) -> Operand:
    return x.at(x.layout.axes((0, 2, 1)))


class SolvePlanner:
    """Adds dispatches to a plan. Its operands are stacks of matrices, with three axes."""

    def __init__(self, caps: Capabilities, plan: KernelPlan | None = None) -> None:
        self.caps, self.plan = caps, plan or KernelPlan()
        self._team_block = _CPU_BLOCK if caps.is_cpu else min(caps.limits.workgroup_invocations, MAX_TEAM_BLOCK)

    # ---- Whole matrices in a workgroup

    def small_cholesky(self, a: Operand, factor: Operand, failed: Operand, is_first: bool = True) -> None:
        """`factor` may have more columns, which get zeros."""
        self._teams("cholesky", [a, factor, failed], a.shape[2], columns=factor.shape[2], is_first=is_first)

    def small_lu(self, a: Operand, factors: Operand, order: Operand, status: Operand) -> None:
        self._teams("lu_small", [a, factors, order, status], a.shape[2])

    def small_solve(self, a: Operand, b: Operand, x: Operand, failed: Operand) -> None:
        self._teams("solve_small", [a, b, x, failed], a.shape[2] + b.shape[2])

    def _teams(self, template: str, buffers: list[Operand], width: int, **own: int) -> None:
        (batches, rows, _), dtype, block = buffers[0].shape, buffers[0].dtype, self._team_block
        per_group = min(batches, block // rows, TILE_BYTES // (rows * (width | 1) * dtype.size))
        constants = {"batches": batches, "rows": rows, "width": width, "per_group": per_group}
        constants |= own | _strides(*buffers[:2]) | {"lanes": block // (rows * per_group)}
        cost = self._cost(dtype, batches * rows * rows * width)
        groups = -(-batches // per_group)
        self.plan.dispatches.append(Dispatch(kernel(template, dtype), buffers, constants, groups, block, {}, cost))

    # ---- Blocked algorithms, which work in place

    def cholesky(self, a: Operand, failed: Operand, span: range) -> None:
        """Finish these columns, from which all earlier ones have been subtracted."""
        size = a.shape[1]
        if len(span) <= panel_width(a.dtype):
            block = part(a, span, span)
            self.small_cholesky(block, part(a, span, range(span.start, size)), failed, span.start == 0)
            if below := range(span.stop, size):
                self._substitute(block, transposed(part(a, below, span)), conjugates=True)
            return
        left, right = _halves(span, a.dtype)
        below = range(right.start, size)
        self.cholesky(a, failed, left)
        self._subtract(part(a, below, right), part(a, below, left), transposed(part(a, right, left)), conjugates=True)
        self.cholesky(a, failed, right)

    def triangular(self, a: Operand, x: Operand, is_lower: bool, is_unit: bool) -> None:
        """Turn the right sides `x` into solutions."""
        size, columns = a.shape[1], range(x.shape[2])
        if size <= panel_width(a.dtype):
            if not is_lower:
                a, x = a.at(a.layout.flip(1).flip(2)), x.at(x.layout.flip(1))
            return self._substitute(a, x, is_unit)
        first, second = _halves(range(size), a.dtype)[:: 1 if is_lower else -1]
        self.triangular(part(a, first, first), part(x, first, columns), is_lower, is_unit)
        self._subtract(part(x, second, columns), part(a, second, first), part(x, first, columns))
        return self.triangular(part(a, second, second), part(x, second, columns), is_lower, is_unit)

    def lu(self, a: Operand, order: Operand, status: Operand) -> None:
        """The matrices lie in Fortran order, so that a panel's invocations read neighbouring elements."""
        (batches, rows, columns), dtype = a.shape, a.dtype
        block, loads = self._panel_shape(rows, dtype)
        step = max(1, min(panel_width(dtype), math.isqrt(_MAX_STEPS * block // rows)))
        shape = (batches, panel_width(dtype))
        swaps = Operand(self.plan.temporary(math.prod(shape) * U32.size), contiguous(shape), U32)
        for first in range(0, min(rows, columns), step):
            span = range(first, min(first + step, rows, columns))
            constants = {"batches": batches, "rows": rows, "stride": rows * columns, "first": first, "width": len(span)}
            buffers, cost = [a, swaps, order, status], self._cost(dtype, batches * (rows - first) * len(span) ** 2)
            self.plan.dispatches.append(
                Dispatch(kernel("lu_panel", dtype), buffers, constants, batches, block, {"LOADS": loads}, cost)
            )
            if others := columns - len(span):
                groups, cost = -(-batches * others // SWAP_BLOCK), 128 * batches * others * len(span)
                constants = constants | {"others": others}
                self.plan.dispatches.append(
                    Dispatch(kernel("lu_swap", dtype), [a, swaps], constants, groups, SWAP_BLOCK, {}, cost)
                )
            if right := range(span.stop, columns):
                self._substitute(part(a, span, span), part(a, span, right), is_unit=True)
                if below := range(span.stop, rows):
                    self._subtract(part(a, below, right), part(a, below, span), part(a, span, right))

    def _panel_shape(self, rows: int, dtype: DType) -> tuple[int, int]:
        """The invocations of a panel's workgroup, and the loads that each unrolls."""
        if self.caps.is_cpu:
            return _CPU_BLOCK, 1
        limits, width = self.caps.limits, panel_width(dtype)
        fitting = (limits.shared_memory_bytes - width * (width + 1) * dtype.size) // (dtype.real_dtype.size + 4)
        most = floor_power_of_two(min(MAX_PANEL_BLOCK, limits.workgroup_invocations, fitting))
        loads = 1 if self._is_software(dtype) else PANEL_LOADS * 4 // dtype.size
        return min(most, max(MIN_PANEL_BLOCK, 1 << (rows - 1).bit_length())), loads

    def _substitute(self, a: Operand, x: Operand, is_unit: bool = False, conjugates: bool = False) -> None:
        (batches, rows, columns), block = x.shape, self._team_block
        constants = {"batches": batches, "rows": rows, "columns": columns, "per_group": block // rows}
        constants |= _strides(a, x) | {"is_unit": is_unit, "conjugates": conjugates}
        groups, cost = -(-batches * columns // (block // rows)), self._cost(a.dtype, batches * rows * rows * columns)
        self.plan.dispatches.append(Dispatch(kernel("substitute", a.dtype), [a, x], constants, groups, block, {}, cost))

    def _subtract(self, target: Operand, a: Operand, b: Operand, conjugates: bool = False) -> None:
        """Subtract a @ b, or a @ conj(b). A complex product is four real ones."""
        if not target.dtype.is_complex:
            return self._accumulate("subtract", target, a, b)
        (real, imag), (a_real, a_imag), (b_real, b_imag) = map(_parts, (target, a, b))
        self._accumulate("subtract", real, a_real, b_real)
        self._accumulate("subtract" if conjugates else "add", real, a_imag, b_imag)
        self._accumulate("subtract", imag, a_imag, b_real)
        return self._accumulate("add" if conjugates else "subtract", imag, a_real, b_imag)

    def _accumulate(self, operation: str, target: Operand, a: Operand, b: Operand) -> None:
        self.plan.extend(plan_product(self.caps, [a, b, target, target], 1, 1, accumulation(operation, a.dtype)))

    def _is_software(self, dtype: DType) -> bool:
        return dtype.real_dtype.size == 8 and not self.caps.features.float64

    def _cost(self, dtype: DType, steps: int) -> int:
        """As bytes moved. A step takes about as long as moving its element would."""
        return steps * dtype.size * (16 if self._is_software(dtype) else 1)


def _halves(span: range, dtype: DType) -> tuple[range, range]:
    """Cut between two panels."""
    width = panel_width(dtype)
    count = -(-len(span) // (2 * width)) * width
    return span[:count], span[count:]


def _strides(*operands: Operand) -> dict[str, int]:
    return {name: stride for n, x in enumerate(operands) for name, stride in strides_of(n, x.layout.strides).items()}


def _parts(z: Operand) -> tuple[Operand, Operand]:
    shape, strides, offset = z.layout
    doubled = tuple(2 * stride for stride in strides)
    real, imag = (Operand(z.slot, Layout(shape, doubled, 2 * offset + n), z.dtype.real_dtype) for n in range(2))
    return real, imag
