"""Planning a sweep of the two-sided block Jacobi method. See kernels/linalg/jacobi.jinja."""

from __future__ import annotations

import functools

from ..._base.dtypes import U32, DType
from ..._codegen.kernel import KernelSpec
from ..._codegen.linalg_kernels import linalg_kernel
from ..plan import Capabilities, Dispatch, KernelPlan, Operand

TEMPLATES = ("jacobi_pivot", "jacobi_apply")
# Random matrices take about 10 sweeps. Graded or clustered values take 20 to 35 in f64, at some hundreds of rows.
MAX_SWEEPS = 100
_MAX_TILE_SWEEPS = 50  # Of a matrix that is one tile, all in one dispatch.
_REACHES = (16, 8)  # The most indices in a block, by preference. A workgroup has the square of that many invocations.
_SHARED_PER_THREAD = 15  # The elements of shared memory that jacobi_pivot.comp needs, rounded up.
_PRODUCTS_PER_BYTE = 2  # In the time that a device moves a byte, these kernels do about so many multiplications.


@functools.cache
def kernel(template: str, dtype: DType) -> KernelSpec:
    constants = ["order", "pairs", "turn", "slots", "tasks", "sweeps"]
    buffers = 4 if template == "jacobi_pivot" else 3
    return linalg_kernel(template, dtype, buffers, constants, {"PLANES": 2, "REACH": 8, "UNROLLED": False})


def pair_count(caps: Capabilities, order: int, dtype: DType) -> int:
    """The pairs of blocks in a matrix. If there is one, a single plan does all sweeps."""
    return -(-order // (2 * _max_reach(caps, dtype)))


def unchecked_sweeps(caps: Capabilities, pairs: int) -> int:
    """The sweeps that most matrices outlast. A GPU would idle at each check, and a needless sweep costs it little."""
    return 0 if caps.is_cpu else pairs.bit_length() + 3


def add_sweep(caps: Capabilities, plan: KernelPlan, state: Operand, unsettled: Operand) -> None:
    """Add the dispatches in which each block meets every other. They change `state` in place."""
    (count, planes, order, _), dtype, pairs = state.shape, state.dtype, unsettled.shape[1]
    threads, reach = _max_reach(caps, dtype) ** 2, -(-order // (2 * pairs))
    slots, tile = threads // (reach * max(reach, 4)), 4 * reach**2
    rotations = plan.temporary_array((count, pairs, planes - 1, tile), dtype)
    moved = plan.temporary_array((count, pairs), U32)
    special = {"PLANES": planes, "REACH": reach, "UNROLLED": caps.unrolls(dtype)}
    sweeps = _MAX_TILE_SWEEPS if pairs == 1 else 1
    shared = {"order": order, "pairs": pairs, "slots": slots, "sweeps": sweeps}
    kinds = [
        ("jacobi_pivot", count * pairs, [state, rotations, moved, unsettled], 4 * planes * sweeps),
        ("jacobi_apply", count * planes * pairs**2, [state, rotations, moved], 2),
    ]
    for turn in range(2 * pairs - 1):
        for template, tasks, buffers, products in kinds:
            constants = shared | {"turn": turn, "tasks": tasks}
            cost = tasks * tile * caps.cost_of_element(dtype) * products * reach // _PRODUCTS_PER_BYTE
            plan.dispatches.append(
                Dispatch(kernel(template, dtype), buffers, constants, -(-tasks // slots), threads, special, cost)
            )


def _max_reach(caps: Capabilities, dtype: DType) -> int:
    threads = min(caps.block_size, caps.limits.shared_memory_bytes // (_SHARED_PER_THREAD * dtype.size))
    return next(reach for reach in _REACHES if reach**2 <= threads)
