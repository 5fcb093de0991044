"""Planning QR: panels of Householder reflectors, each reduced by a tree of tiles, so that a tall one fills the device.

This is the communication-avoiding QR of Demmel, Grigori, Hoemmen and Langou. See kernels/linalg/householder.jinja.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import NamedTuple

from ..._base.dtypes import DType
from ..._codegen.kernel import KernelSpec
from ..._codegen.linalg_kernels import linalg_kernel
from ..plan import Capabilities, Dispatch, KernelPlan, Operand, ceil_power_of_two, floor_power_of_two

TEMPLATES = ("qr_panel", "qr_apply")
_REGISTER_BYTES = 128  # Of the column that an invocation keeps.
_SHORT_ROWS, _SHORT_DEPTH = 32, 4  # In matrices of up to so many rows, it keeps only so many elements.
_MIN_WIDTH, _MAX_WIDTH = 4, 32  # Of a panel.
_MAX_BANDS = 16  # Every invocation adds up so many partial sums.
_MIN_FAN_IN = 4  # A tile joins at least so many triangles, or all there are.
_PRODUCTS_PER_BYTE = 2  # In the time that a device moves a byte, these kernels do about so many multiplications.


@functools.cache
def kernel(template: str, dtype: DType) -> KernelSpec:
    shape = ["rows", "columns", "width", "bands", "down", "across", "tasks"]
    constants = [*shape, "top", "stride", "first_column", "steps", "builds"]
    return linalg_kernel(template, dtype, 2, constants, {"DEPTH": 4, "UNROLLED": False}, min_width=_MIN_WIDTH)


class _Level(NamedTuple):
    """The tiles that reduce one panel at one level of its tree."""

    top: int
    stride: int
    down: int
    steps: int
    reflectors: Operand


class HouseholderPlanner:
    """Adds to a plan the dispatches for a stack of matrices of one shape."""

    def __init__(self, caps: Capabilities, plan: KernelPlan, matrices: Operand) -> None:
        self._caps, self._plan, self._matrices = caps, plan, matrices
        _, rows, columns = matrices.shape
        self._depth = _SHORT_DEPTH if rows <= _SHORT_ROWS else _REGISTER_BYTES // matrices.dtype.size
        self._threads, self._width = floor_power_of_two(caps.block_size), _MIN_WIDTH
        while self._width < min(columns, _MAX_WIDTH) and self._suits(2 * self._width):
            self._width *= 2
        self._bands = self._bands_at(self._width)
        self._levels: list[_Level] = []

    def reduce(self) -> None:
        """Replace the matrices by R."""
        _, rows, columns = self._matrices.shape
        for top in range(0, min(rows, columns), self._width):
            for level in self._tree(top, min(self._width, rows - top, columns - top)):
                self._levels.append(level)
                self._add("qr_panel", self._matrices, level, range(top, top + self._width))
                self._add("qr_apply", self._matrices, level, range(top + self._width, columns))

    def build(self, q: Operand) -> None:
        """After `reduce`, write the first columns of Q. Those left of a panel are still zero in its rows."""
        self._add("qr_apply", q, self._levels[0]._replace(steps=0), range(q.shape[2]))
        for level in reversed(self._levels):
            self._add("qr_apply", q, level, range(level.top, q.shape[2]), builds=True)

    def _bands_at(self, width: int) -> int:
        needed = -(-self._matrices.shape[1] // self._depth)
        return min(self._threads // width, _MAX_BANDS, ceil_power_of_two(needed))

    def _suits(self, width: int) -> bool:
        return self._bands_at(width) * self._depth >= min(_MIN_FAN_IN * width, self._matrices.shape[1])

    def _tree(self, top: int, steps: int) -> Iterator[_Level]:
        (count, rows, _), dtype = self._matrices.shape, self._matrices.dtype
        height, stride, down = self._bands * self._depth, self._width, 0
        while down != 1:
            span = stride * height // self._width
            down = -(-(rows - top) // span)
            reflectors = self._plan.temporary_array((count * down * steps * (height + 1),), dtype)
            yield _Level(top, stride, down, steps, reflectors)
            stride = span

    def _add(self, template: str, target: Operand, level: _Level, columns: range, builds: bool = False) -> None:
        (count, rows, length), dtype, threads = target.shape, target.dtype, self._width * self._bands
        across = -(-len(columns) // self._width)
        if tasks := count * level.down * across:
            constants = {"rows": rows, "columns": length, "width": self._width, "bands": self._bands, "tasks": tasks}
            constants |= {"down": level.down, "across": across, "top": level.top, "stride": level.stride}
            constants |= {"first_column": columns.start, "steps": level.steps, "builds": builds}
            groups = -(-tasks * threads // self._threads)
            special = {"DEPTH": self._depth, "UNROLLED": self._caps.unrolls(dtype)}
            passes = 2 + level.steps // _PRODUCTS_PER_BYTE
            cost = tasks * threads * self._depth * self._caps.cost_of_element(dtype) * passes
            buffers = [target, level.reflectors]
            self._plan.dispatches.append(
                Dispatch(kernel(template, dtype), buffers, constants, groups, self._threads, special, cost)
            )
