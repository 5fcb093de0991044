"""Planning the kernel that joins a few arrays in one pass."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

from ..._base.dtypes import DType, bits_dtype
from ..._base.shader_interface import Needs
from ..._codegen.kernel import NARROW_STORAGE, VECTOR_BYTES, KernelSpec
from ..plan import Capabilities, Dispatch, KernelPlan, Operand, divider

_SHORT_PART = 8  # Parts with fewer elements in a row than this, on average, are read one element at a time.
_MAX_PARTS = 6  # Each costs every work item a test. The push constants of so many fit any device.


@functools.cache
def _kernel(dtype: DType, count: int, narrow_storage: bool) -> KernelSpec:
    constants = ["work_items", "row_length", "row_divider", "last_row"]
    constants += [f"{name}{n}" for n in range(count) for name in ("first", "length", "stride")]
    values = {"dtype": dtype, "count": count, "vector_width": VECTOR_BYTES // dtype.size}
    needs = NARROW_STORAGE if narrow_storage else Needs()
    return KernelSpec(f"join{count}_{dtype}", "join", count + 1, constants, (), {"SHORT_PARTS": False}, values, needs)


def plan(caps: Capabilities, parts: Sequence[Operand], out: Operand, rows: int) -> KernelPlan | None:
    """Put the parts side by side in each of the rows of the whole array `out`, if one kernel can."""
    dtype, parts = bits_dtype(out.dtype), [x for x in parts if 0 not in x.shape]
    if not (caps.can_compile and 2 <= len(parts) <= min(_MAX_PARTS, caps.max_buffers - 1)):
        return None
    if any(x.dtype is not out.dtype or caps.spans_segments(x) for x in (*parts, out)) or dtype.size > 8:
        return None
    size, constants, first = math.prod(out.shape), {"last_row": rows - 1}, 0
    for n, part in enumerate(parts):
        length = math.prod(part.shape) // rows
        if (matrix := part.layout.reshape((rows, length))) is None or (length > 1 and matrix.strides[1] != 1):
            return None
        constants |= {f"first{n}": first, f"length{n}": length, f"stride{n}": matrix.strides[0]}
        first += length
    work_items = -(-size * dtype.size // VECTOR_BYTES)
    constants |= {"work_items": work_items, "row_length": first, "row_divider": divider(first)}
    kernel = _kernel(dtype, len(parts), caps.has_narrow_storage and dtype.size < 4)
    groups, cost = -(-work_items // caps.block_size), 2 * size * dtype.size
    choice = {"SHORT_PARTS": first < _SHORT_PART * len(parts)}
    return KernelPlan([Dispatch(kernel, [*parts, out], constants, groups, caps.block_size, choice, cost)])
