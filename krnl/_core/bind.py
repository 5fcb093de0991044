"""bind: the one way to call a primitive. It records the call if a function is being traced, and else runs it."""

from __future__ import annotations

import contextlib
import math
import operator
from collections.abc import Hashable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, Protocol

from .._base.errors import CompileError, DeviceError
from .._base.layout import contiguous
from .._launch.executor import sizes_of
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._runtime.captures import OPEN
from . import notices
from .array import wrap
from .device import Device
from .prepared import Prepared
from .primitive import Primitive, Scalars
from .registry import hooks
from .view import View, addresses_of, check_writeable


class Tracer(Protocol):
    """What takes the calls of primitives in place of the device."""

    def bind(
        self, primitive: Primitive[Any], inputs: Sequence[View], params: Any, scalars: Scalars, out: Sequence[View]
    ) -> Sequence[View]: ...


class _FastTierFailed(CompileError):
    pass


_form_of = operator.attrgetter("form")
_tracer: ContextVar[Tracer | None] = ContextVar("krnl_tracer", default=None)
current_tracer = _tracer.get  # For `fuse` and `grad`, which join a trace that is under way.


@contextlib.contextmanager
def tracing(tracer: Tracer | None) -> Iterator[None]:
    """Give this thread's calls to a tracer. With None, they run as usual."""
    token = _tracer.set(tracer)
    try:
        yield
    finally:
        _tracer.reset(token)


def bind(
    primitive: Primitive[Any],
    device: Device,
    inputs: Sequence[View],
    params: Any = None,
    scalars: Scalars = (),
    out: Sequence[View] = (),
    shortcut: Hashable = None,
) -> Sequence[View]:
    """The primitive's outputs: `out` if that is given, and else new whole views.

    If the call has a plan as it stands, its Prepared can later be found among the device's plans by the `shortcut`.
    """
    if (tracer := _tracer.get()) is not None:
        return tracer.bind(primitive, inputs, params, scalars, out)
    if primitive.updates and not (out and out[0] is inputs[0]):
        return _updated_copy(primitive, device, inputs, params, scalars, out)
    for target in out:
        check_writeable(target)
        for x in inputs:
            if x.storage is target.storage and _is_hazard(primitive, x, target):
                return _apart(primitive, device, inputs, params, scalars, out)

    operands = [*inputs, *out]
    key = (primitive, params, len(out), *map(_form_of, operands))
    if (prepared := device._executor.plans.find(key)) is None:
        with device._engine.lock:
            device._executor.plans.put(key, prepared := _prepare_best(primitive, device, inputs, params, out))
    if prepared.executable is None:
        return _indirectly(primitive, device, inputs, params, scalars, out)
    if shortcut:
        device._executor.plans.put(shortcut, prepared)
    start(prepared, device, operands, prepared.pack(scalars) if scalars else b"")
    return out or operands[len(inputs) :]


def start(prepared: Prepared, device: Device, operands: list[View], scalars: bytes) -> None:
    """Queue or launch a call that has a plan. Outputs that it allocates are appended to the operands."""
    engine = device._engine
    with engine.lock:
        if engine.driver.failure is not None:
            raise DeviceError(engine.driver.failure)
        if not (may_wait := prepared.is_queued and not OPEN) and engine.launch_queued:
            engine.launch_queued()
        for shape, dtype, size in prepared.new:
            operands.append(View(device, engine.pool.allocate(size), dtype, shape))
        if engine.recorder:
            engine.recorder.note(prepared, operands, scalars)
        if not (may_wait and device._queue.add(prepared, operands, scalars)):
            device._executor.run(prepared.executable, addresses_of(operands), scalars)  # type: ignore[arg-type]


def _prepare_best(
    primitive: Primitive[Any], device: Device, inputs: Sequence[View], params: Any, out: Sequence[View]
) -> Prepared:
    """Prepare a call on the fastest tier that the driver can compile."""
    executor = device._executor
    if executor.engine.failure is not None:
        raise DeviceError(executor.engine.failure)
    try:
        prepared = _prepare(primitive, device, inputs, params, out, executor.caps)
    except _FastTierFailed as failed:
        prepared = _prepare(primitive, device, inputs, params, out, executor.caps.plain)
        notices.warn_of_plain_tier(failed)
    if executor.pipelines.with_software_f64:
        notices.check_software_f64(device, prepared, [*inputs, *out])
    return prepared


def _prepare(
    primitive: Primitive[Any],
    device: Device,
    inputs: Sequence[View],
    params: Any,
    out: Sequence[View],
    caps: Capabilities,
) -> Prepared:
    """Check a call and plan it, which is done once for each kind of call."""
    specs, executor = primitive.infer(inputs, params), device._executor
    for spec, target in zip(specs, out, strict=False):
        primitive.check_out(params, spec, target)
    operands = [x.operand(slot) for slot, x in enumerate((*inputs, *out))]
    sizes = [math.prod(x.shape) * x.dtype.size for x in specs]
    if not out:
        operands += [Operand(slot, contiguous(x.shape), x.dtype, True) for slot, x in enumerate(specs, len(inputs))]
    outputs, plan = operands[len(inputs) :], None
    if all(0 in x.shape for x in outputs) and type(primitive).plan is not Primitive.plan:
        plan = KernelPlan()
    elif (
        (primitive.takes_views or all(x.is_whole for x in operands))
        and (primitive.takes_segments or not any(map(executor.caps.spans_segments, operands)))
        and (primitive.is_elementwise or all(x.dtype is spec.dtype for x, spec in zip(outputs, specs, strict=True)))
    ):
        if not out and type(primitive).plan is not Primitive.plan:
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


def _is_hazard(primitive: Primitive[Any], x: View, target: View) -> bool:
    """Whether writing the target could change an element of an input before it is read."""
    return not (primitive.works_in_place and x.is_same(target)) and x.may_overlap(target)


def _updated_copy(
    primitive: Primitive[Any],
    device: Device,
    inputs: Sequence[View],
    params: Any,
    scalars: Scalars,
    out: Sequence[View],
) -> Sequence[View]:
    """Run a primitive that `updates`, where its inputs must stay as they are."""
    if out:
        return _indirectly(primitive, device, inputs, params, scalars, out)
    targets = [hooks.copy(x) for x in inputs[: len(primitive.infer(inputs, params))]]
    return bind(primitive, device, (*targets, *inputs[len(targets) :]), params, scalars, targets)


def _apart(
    primitive: Primitive[Any],
    device: Device,
    inputs: Sequence[View],
    params: Any,
    scalars: Scalars,
    out: Sequence[View],
) -> Sequence[View]:
    """Run a call whose output overlaps an input, through a copy of whichever is likely to be the smaller."""
    if not primitive.is_elementwise:
        for spec, target in zip(primitive.infer(inputs, params), out, strict=True):
            primitive.check_out(params, spec, target)
        return _indirectly(primitive, device, inputs, params, scalars, out)
    inputs = [hooks.copy(x) if any(_is_hazard(primitive, x, target) for target in out) else x for x in inputs]
    return bind(primitive, device, inputs, params, scalars, out)


def _indirectly(
    primitive: Primitive[Any],
    device: Device,
    inputs: Sequence[View],
    params: Any,
    scalars: Scalars,
    out: Sequence[View],
) -> Sequence[View]:
    """Run a call that has no plan as it stands: into new arrays, on copies, or else as its decomposition."""
    if out:
        for target, result in zip(out, bind(primitive, device, inputs, params, scalars), strict=True):
            hooks.assign(target, result)
        return out
    if not (primitive.takes_views or all(x.is_whole for x in inputs)):
        return bind(primitive, device, [x if x.is_whole else hooks.copy(x) for x in inputs], params, scalars)
    with device:
        results = primitive.decompose(list(map(wrap, inputs)), params, scalars)
    if results is None:
        limit = f"{device._executor.caps.segment_bytes:,}"
        raise DeviceError(
            f"{primitive.label(params)} cannot run here: it needs a shader compiler, or arrays of at most {limit} bytes"
        )
    return [x._view if x._view.is_whole else hooks.copy(x._view) for x in results]
