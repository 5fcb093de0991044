"""Checking, planning and compiling a call, which `bind` does once for each kind of call."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from .._base.errors import CompileError, DeviceError
from .._base.layout import contiguous
from .._launch.executor import sizes_of
from .._launch.plan import Capabilities, KernelPlan, Operand
from . import notices
from .device import Device
from .prepared import Prepared
from .primitive import Primitive
from .view import View


class _FastTierFailed(CompileError):
    """A kernel of a faster tier does not compile, so the plain tier is worth a try."""


def prepare(
    primitive: Primitive[Any], device: Device, inputs: Sequence[View], params: Any, out: Sequence[View]
) -> Prepared:
    """Prepare a call on the fastest tier that the driver can compile."""
    executor = device._executor
    if executor.engine.failure is not None:
        raise DeviceError(executor.engine.failure)
    try:
        prepared = _prepare_for(primitive, device, inputs, params, out, executor.caps)
    except _FastTierFailed as failed:
        prepared = _prepare_for(primitive, device, inputs, params, out, executor.caps.plain)
        notices.warn_of_plain_tier(failed)
    if executor.pipelines.with_software_f64:
        notices.check_software_f64(device, prepared, [*inputs, *out])
    return prepared


def _prepare_for(
    primitive: Primitive[Any],
    device: Device,
    inputs: Sequence[View],
    params: Any,
    out: Sequence[View],
    caps: Capabilities,
) -> Prepared:
    specs, executor = primitive.infer(inputs, params), device._executor
    for spec, target in zip(specs, out, strict=False):
        primitive.check_out(params, spec, target)
    operands = [x.operand(slot) for slot, x in enumerate((*inputs, *out))]
    sizes = [math.prod(x.shape) * x.dtype.size for x in specs]
    if not out:
        operands += [Operand(slot, contiguous(x.shape), x.dtype, True) for slot, x in enumerate(specs, len(inputs))]
    outputs, plan = operands[len(inputs) :], None
    has_plans = type(primitive).plan is not Primitive.plan
    if has_plans and all(0 in x.shape for x in outputs):
        plan = KernelPlan()
    elif (
        (primitive.takes_views or all(x.is_whole for x in operands))
        and (primitive.takes_segments or not any(map(executor.caps.spans_segments, operands)))
        and (primitive.is_elementwise or all(x.dtype is spec.dtype for x, spec in zip(outputs, specs, strict=True)))
    ):
        if has_plans and not out:
            executor.engine.pool.check_limit(max(sizes))
        plan = primitive.plan(caps, operands[: len(inputs)], outputs, params)
    new = [] if out else [(*spec, size) for spec, size in zip(specs, sizes, strict=True)]
    if plan is None:
        return Prepared(primitive, params, operands, new)
    try:
        executable = executor.link(plan, sizes_of(operands[: len(inputs)]), sizes_of(outputs))
    except CompileError as error:
        if plan.is_plain or caps is not executor.caps:
            raise
        raise _FastTierFailed(error) from None
    # A stock Kompute would have no room for a merged kernel's constants.
    can_merge = device._queue.is_on and executor.caps.can_compile and executor.caps.has_uniform_buffers
    is_queued = can_merge and primitive.is_queued and bool(plan.dispatches)
    cost = sum(dispatch.cost for dispatch in plan.dispatches)
    return Prepared(primitive, params, operands, new, plan, executable, is_queued, cost)
