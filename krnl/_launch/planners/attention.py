"""Planning attention: which kernel of shaders/kernels/attention/ runs, with what tiles, on which chunks of the keys."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..._base.dtypes import BF16, BOOL, F16, F32, DType
from ..._base.layout import Layout, merge
from ..._base.shader_interface import Needs
from ..._codegen import cache
from ..._codegen.function import Value
from ..._codegen.kernel import VECTOR_BYTES, KernelSpec
from ..._runtime.capabilities import lacking
from .. import matrix_units
from ..plan import Capabilities, Dispatch, KernelPlan, Operand, ceil_power_of_two, strides_of

_MASKS = {BOOL: 1, F16: 2, BF16: 3, F32: 4}  # As base.jinja numbers them.
_INPUTS = (0, 1, 2, 4)  # The buffers of q, k, v and the mask.
_RANK = 3  # Of the batch. The push constants then fit any device.
_MAX_SIZE, _MAX_LENGTH = 256, 1 << 29
_PLAIN_KEYS, _PLAIN_QUERIES = 128, 8
_MAX_ITERATIONS = 60_000  # Lavapipe 22 ends an invocation's loops soon after so many.
_MATRIX_CHUNK, _PLAIN_CHUNK = 1 << 17, 1 << 15  # The most keys of one workgroup, which bounds its time.
_MAX_STATE_BYTES = 128 << 20
_CPU_MATRIX_SIZE = 32  # With larger heads, lavapipe takes up to a minute to compile the kernel.
_SEGMENTS_A_DISPATCH = 8  # It takes no longer than moving so many would, which is far short of a watchdog's time.
_BUSY_GROUPS = 512  # So many fill a large GPU.
_FILLING_CHUNKS = 64  # More take longer to join than they save.


class _Tiling(NamedTuple):
    kernel: KernelSpec
    queries: int
    keys: int
    block_size: int
    longest_chunk: int
    work_per_byte: int  # The multiplications that take as long as moving a byte.
    specialization: dict[str, int]


def plan_attention(
    caps: Capabilities, inputs: Sequence[Operand], out: Operand, diagonal: int | None
) -> KernelPlan | None:
    """A plan for q, k, v and perhaps a mask, or None where products of blocks must serve."""
    (q, k, v, *masks), dtype = inputs, out.dtype
    size, value_size, keys = q.shape[-1], v.shape[-1], k.shape[-2]
    if (
        dtype not in (F16, BF16, F32)
        or not out.is_whole
        or not (0 < size <= _MAX_SIZE and value_size <= _MAX_SIZE and 0 < keys < _MAX_LENGTH - q.shape[-2])
        or any(mask.dtype not in _MASKS or caps.max_buffers < 5 for mask in masks)
        or (layouts := _arranged(inputs, out, diagonal)) is None
    ):
        return None
    *batch, queries, _ = layouts[0].shape
    heads, depth = math.prod(batch), size + value_size
    problem = caps, dtype, bool(masks), queries, size, value_size
    tiling = _on_matrix_units(*problem) or _plain(*problem)
    if tiling is None:
        return None

    groups = heads * -(-queries // tiling.queries)
    wanted = min(_FILLING_CHUNKS, _BUSY_GROUPS // groups) if keys >= 8 * queries else 1
    chunk_keys = min(tiling.longest_chunk, _rounded_up(max(-(-keys // max(wanted, 1)), 2 * tiling.keys), tiling.keys))
    chunks, plan, target = -(-keys // chunk_keys), KernelPlan(), out
    if chunks > 1:
        states = heads * queries * chunks * (value_size + 2)
        if F32.size * states > min(caps.segment_bytes, _MAX_STATE_BYTES) or 3 * chunks > _MAX_ITERATIONS:
            return None
        target = plan.temporary_array((states,), F32)

    constants = {"heads": heads, "length1": batch[1], "length2": batch[2], "queries": queries, "keys": keys}
    constants |= {"diagonal": keys if diagonal is None else diagonal, "chunk_keys": chunk_keys}
    fixed = {"SIZE": size, "VALUE_SIZE": value_size, "QUERIES": tiling.queries, "KEYS": tiling.keys}
    fixed |= {"IS_CHUNKED": chunks > 1, "MASK": _MASKS[masks[0].dtype] if masks else 0, **tiling.specialization}
    for n, layout in zip(_INPUTS, layouts, strict=False):
        constants |= strides_of(n, layout.strides[:-1])
        fixed[f"STEP{n}"] = layout.strides[-1] & 0xFFFFFFFF
        fixed[f"ALIGNED{n}"] = layout.has_vectors(_RANK + 1, VECTOR_BYTES // dtype.size)

    # Of one workgroup: the bytes of its keys and values, or its arithmetic if that takes longer.
    cost = min(keys, chunk_keys) * depth * max(dtype.size, tiling.queries // tiling.work_per_byte)
    step, buffers = max(1, _SEGMENTS_A_DISPATCH * caps.segment_bytes // cost), [q, k, v, target, *masks]
    for first in range(0, groups * chunks, step):
        count = min(step, groups * chunks - first)
        own = constants | {"first_group": first, "end_group": first + count}
        plan.dispatches.append(Dispatch(tiling.kernel, buffers, own, count, tiling.block_size, fixed, count * cost))
    if chunks > 1:
        count, block = math.prod(out.shape), caps.block_size
        own = {"count": count, "chunks": chunks, "value_size": value_size}
        plan.dispatches.append(Dispatch(_join(dtype), [target, out], own, -(-count // block), block, {}, 4 * states))
    return plan


def kernels() -> Iterator[KernelSpec]:
    for dtype in (F16, BF16, F32):
        yield _join(dtype)
        for has_mask in (False, True):
            yield _kernel("plain", dtype, has_mask)
            if dtype.is_half:
                yield _kernel("matrix", dtype, has_mask)


def _arranged(inputs: Sequence[Operand], out: Operand, diagonal: int | None) -> list[Layout] | None:
    """The inputs' layouts with a batch of `_RANK` axes, if it can be merged into so few."""
    (*batch, queries, _), keys = out.shape, inputs[1].shape[-2]
    ends = [*(x.shape[-2:] for x in inputs[:3]), (queries, keys)]
    layouts = [x.layout.broadcast_to((*batch, *end)) for x, end in zip(inputs, ends, strict=False)]
    heads = merge([x.axes(range(len(batch))) for x in layouts])
    matrices = [x.axes((-2, -1)) for x in layouts]
    if queries == 1 and diagonal is None and heads[1].strides[-1] == heads[2].strides[-1] == 0:
        # Heads that share their keys become the queries of one head, so that the keys are read once.
        for at in (0, 3)[: len(inputs) - 2]:
            matrices[at] = heads[at].axes([-1]).followed_by(matrices[at].axes([-1]))
        heads = [x.axes(range(len(x.shape) - 1)) for x in heads]
    if len(heads[0].shape) > _RANK:
        return None
    return [head.padded(_RANK).followed_by(matrix).canonical() for head, matrix in zip(heads, matrices, strict=True)]


def _on_matrix_units(
    caps: Capabilities, dtype: DType, has_mask: bool, queries: int, size: int, value_size: int
) -> _Tiling | None:
    widest = max(size, value_size)
    units = None if not dtype.is_half or (caps.is_cpu and widest > _CPU_MATRIX_SIZE) else caps.matrix_units(dtype)
    # The kernel numbers a matrix's places in bf16, and gives each row an invocation.
    if units is None or units.m > min(16, units.subgroup_size):
        return None
    kernel, side = _kernel("matrix", dtype, has_mask), units.m
    if lacking(caps.features, kernel.needs) or not cache.is_available(kernel.kernel):
        return None
    subgroups, bands, span = _matrix_shape(caps, has_mask, queries, widest)
    subgroups = min(subgroups, caps.limits.workgroup_invocations // units.subgroup_size)
    pitches = sum(_rounded_up(x, side) * dtype.size | VECTOR_BYTES for x in (size, value_size))
    room = caps.limits.shared_memory_bytes - (4 * subgroups + 7) * side * side  # Less the scratch and the places.
    while span * side * pitches > room:
        if (span := span // 2) < bands:
            return None
    own = {"SIDE": side, "LANES": units.subgroup_size, "BANDS": bands, "IN_LOCKSTEP": caps.is_cpu}
    return _Tiling(
        kernel, subgroups * bands * side, span * side, subgroups * units.subgroup_size, _MATRIX_CHUNK, 64, own
    )


def _matrix_shape(caps: Capabilities, has_mask: bool, queries: int, size: int) -> tuple[int, int, int]:
    """The subgroups, the bands of each, and a tile's keys in matrices, measured on an H100. Registers bound them."""
    if caps.is_cpu:
        return 4, 1, 1
    if size > 128:
        return 8, 1, 1
    if has_mask or queries <= 64:
        return 4, 1, 2
    return (4, 2, 4) if size <= 64 else (8, 1, 4)


def _plain(
    caps: Capabilities, dtype: DType, has_mask: bool, queries: int, size: int, value_size: int
) -> _Tiling | None:
    kernel, width = _kernel("plain", dtype, has_mask), VECTOR_BYTES // dtype.size
    if not cache.is_available(kernel.kernel):
        return None
    count = min(_PLAIN_QUERIES, ceil_power_of_two(queries))
    room = caps.limits.shared_memory_bytes // F32.size - _PLAIN_KEYS * width
    while count * (_rounded_up(size, width) + _PLAIN_KEYS + 16) > room:  # As plain.comp declares them.
        count //= 2
    tiles = _MAX_ITERATIONS // ((count + 1) * (3 * (size + value_size) + 200))
    return _Tiling(kernel, count, _PLAIN_KEYS, _PLAIN_KEYS, tiles * _PLAIN_KEYS if caps.is_cpu else _PLAIN_CHUNK, 2, {})


@functools.cache
def _kernel(tier: str, dtype: DType, has_mask: bool) -> KernelSpec:
    inputs = _INPUTS[: 3 + has_mask]
    constants = ["first_group", "end_group", "heads", "length1", "length2", "queries", "keys", "diagonal", "chunk_keys"]
    constants += [f"stride{n}_{axis}" for n in inputs for axis in range(_RANK + 1)]
    fixed = {"SIZE": 64, "VALUE_SIZE": 64, "QUERIES": 64, "KEYS": 64, "MASK": 0, "IS_CHUNKED": False}
    fixed |= {f"STEP{n}": 1 for n in inputs} | {f"ALIGNED{n}": True for n in range(3)}
    values: dict[str, object] = {"dtype": dtype}
    if tier == "matrix":
        needs, values["element"] = matrix_units.NEEDS[dtype], matrix_units.GLSL_TYPES[dtype]
        needs = replace(needs, subgroup_operations=needs.subgroup_operations | {"vote"})
        fixed |= {"SIDE": 16, "LANES": 32, "BANDS": 1, "IN_LOCKSTEP": False, "TRUSTS_PLACES": True}
    else:
        needs = Needs()
        fixed |= {"QUERIES": 1}
    name, scale = f"attention_{tier}_{dtype}{'_masked' * has_mask}", Value("scale", F32)
    return KernelSpec(name, f"attention/{tier}", len(inputs) + 1, constants, [scale], fixed, values, needs)


@functools.cache
def _join(dtype: DType) -> KernelSpec:
    constants = ["count", "chunks", "value_size"]
    return KernelSpec(f"attention_join_{dtype}", "attention/join", 2, constants, values={"dtype": dtype})


def _rounded_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit
