"""Planning a scalar function over operands that may broadcast, be strided and span segments."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..._base.layout import broadcast_shapes
from ..._codegen.function import ScalarFunction
from ..._codegen.kernel import VECTOR_BYTES, KernelSpec
from ..._codegen.map_kernels import PREBUILT_RANKS, KernelVariant, map_kernel, vector_width
from ..._codegen.partition import partition
from ..plan import BLOCK_SIZE, Capabilities, Dispatch, KernelPlan, Operand, wide
from . import segments, variants

_partition = functools.lru_cache(maxsize=1024)(partition)


@dataclass(frozen=True)
class Policy:
    """The way a kernel divides its work. No choice here changes a result.

    Args:
        block_size: The invocations in a workgroup, lowered to the device's limit.
        vector_width: The neighbouring elements that an invocation takes at once: by default 16 bytes of the widest
            operand, and at least 4 bytes of the output.
        repeats: How many times it does so: by default up to four, where that hides arithmetic behind the loads.

    Example:
        >>> problem = krnl.Problem({"x": "f32"}, operation="x + 1")
        >>> krnl.ElementwiseKernel(problem, krnl.Policy(block_size=64)).block_size
        64
    """

    block_size: int = BLOCK_SIZE
    vector_width: int | None = None
    repeats: int | None = None

    def __post_init__(self) -> None:
        allowed = {"block_size": range(1, 1025), "vector_width": (1, 2, 4, 8, 16), "repeats": range(1, 17)}
        for name, choices in allowed.items():
            value = getattr(self, name)
            if value is None and name != "block_size":
                continue
            if type(value) is not int:
                raise TypeError(f"{name} is an int, not {value!r}")
            if value not in choices:
                shown = f"from 1 to {choices[-1]}" if isinstance(choices, range) else f"one of {choices}"
                raise ValueError(f"{name} must be {shown}, not {value}")


DEFAULT_POLICY = Policy()


def plan_elementwise(
    caps: Capabilities,
    name: str,
    function: ScalarFunction,
    operands: Sequence[Operand],
    policy: Policy = DEFAULT_POLICY,
) -> KernelPlan:
    """Plan a function on its inputs, which broadcast to its outputs, and then those outputs, which none overlaps.

    A function with more inputs than the device can bind runs in parts.
    """
    plan = KernelPlan()
    *earlier, last = _partition(function, caps.max_buffers - 1)
    if last is not function:
        known = {value.glsl: operand for value, operand in zip(function.inputs, operands, strict=False)}
        for part in earlier:
            inputs = [known[value.glsl] for value in part.inputs]
            shape, dtype = broadcast_shapes([x.shape for x in inputs]), part.result.dtype
            known[part.result.glsl] = plan.temporary_array(shape, dtype, is_whole=True)
            plan.dispatches += _dispatches(caps, name, part, [*inputs, known[part.result.glsl]], policy)
        operands = [*(known[value.glsl] for value in last.inputs), operands[-1]]
    plan.dispatches += _dispatches(caps, name, last, operands, policy)
    return plan


def _dispatches(
    caps: Capabilities, name: str, function: ScalarFunction, operands: Sequence[Operand], policy: Policy
) -> list[Dispatch]:
    out, width = operands[-1], vector_width(function, policy.vector_width)
    size, lengths = math.prod(out.shape), [caps.segment_bytes // x.dtype.size for x in operands]
    block_size = min(policy.block_size, caps.limits.workgroup_invocations)
    element_cost = caps.cost_of([function], sum(x.dtype.size for x in operands), lengths[-1])

    def dispatch(choice: variants.Choice, buffers: Sequence[Operand]) -> Dispatch:
        variant, constants, tile = choice
        kernel, work_items = map_kernel(name, function, variant), constants["work_items"]
        if tile:
            area = math.prod(tile)
            sizes = {"REPEATS": area // block_size, "TILE_HEIGHT": tile.height, "TILE_WIDTH": tile.width}
            return Dispatch(kernel, buffers, constants, work_items, block_size, sizes, work_items * area * element_cost)
        repeats = policy.repeats or _repeats(caps, kernel, function, variant)
        if function.uses_index:
            constants |= wide("first_index", buffers[-1].layout.offset)
        # A work item that transposes takes a square of elements, and its grid is padded to whole tiles.
        elements = math.prod(buffers[-1].shape) if "column" in variant.reads else work_items * variant.vector_width
        groups, cost = -(-work_items // (block_size * repeats)), elements * element_cost
        return Dispatch(kernel, buffers, constants, groups, block_size, {"REPEATS": repeats}, cost)

    # The usual case first, with no layout arithmetic.
    if size <= min(lengths) and all(x.is_whole and x.shape == out.shape for x in operands):
        return [dispatch(variants.Choice(KernelVariant("dense", width), {"work_items": -(-size // width)}), operands)]
    dispatches, choose = [], variants.choose if caps.can_compile else variants.choose_prebuilt
    task = variants.Task(caps, function, width, block_size)
    layouts = segments.simplify([x.layout.broadcast_to(out.shape) for x in operands])
    for piece in segments.split(layouts, lengths, _max_rank(caps, name, function)):
        owns_tail = out.is_whole and piece[-1].extent[1] == size - 1
        dispatches.append(dispatch(choose(task, piece, owns_tail), list(map(Operand.at, operands, piece))))
    return dispatches


def _max_rank(caps: Capabilities, name: str, function: ScalarFunction) -> int:
    """The most axes of a dispatch. Without uniform buffers, their strides must fit the push constants."""
    if caps.has_uniform_buffers:
        return PREBUILT_RANKS[-1]

    def fits(rank: int) -> bool:
        widest = map_kernel(name, function, KernelVariant("tiled", 1, rank, ("column",)))
        return 4 * len(widest.push_layout) <= caps.limits.push_constant_bytes

    return max(filter(fits, range(1, PREBUILT_RANKS[-1]) if caps.can_compile else PREBUILT_RANKS), default=1)


def _repeats(caps: Capabilities, kernel: KernelSpec, function: ScalarFunction, variant: KernelVariant) -> int:
    """Work items for each invocation, measured on an H100. More hide arithmetic behind loads, but cost registers."""
    if not variant.stores_once:
        return 1
    if variant.template == "strided_store" and not (caps.is_cpu or kernel.values["has_fast_path"]):
        loaded = variant.vector_width * sum(x.dtype.size for x in function.inputs)
        return 1 if loaded >= VECTOR_BYTES else 2 if loaded > 4 else 4
    if kernel.values["has_fast_path"]:
        return 4 if variant.vector_width * len(function.inputs) <= 4 and len(function.statements) <= 8 else 2
    return 1 if caps.is_cpu or any(x.dtype.size >= 8 for x in function.operands) else 2
