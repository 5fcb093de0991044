"""bind: the one way to call a primitive. It records the call if a function is being traced, and else runs it."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Hashable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, Protocol

from .._base.errors import DeviceError
from .._runtime.captures import OPEN
from .array import wrap
from .device import Device
from .planning import prepare
from .prepared import Prepared
from .primitive import Primitive, Scalars
from .registry import hooks
from .view import View, addresses_of, check_writeable


class Tracer(Protocol):
    """What takes the calls of primitives in place of the device."""

    def bind(
        self, primitive: Primitive[Any], inputs: Sequence[View], params: Any, scalars: Scalars, out: Sequence[View]
    ) -> Sequence[View]: ...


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
        return _Detour(primitive, device, inputs, params, scalars, out).update_a_copy()
    for target in out:
        check_writeable(target)
        for x in inputs:
            if x.storage is target.storage and _is_hazard(primitive, x, target):
                return _Detour(primitive, device, inputs, params, scalars, out).avoid_overlap()

    operands = [*inputs, *out]
    key = (primitive, params, len(out), *map(_form_of, operands))
    if (prepared := device._executor.plans.find(key)) is None:
        with device._engine.lock:
            device._executor.plans.put(key, prepared := prepare(primitive, device, inputs, params, out))
    if prepared.executable is None:
        return _Detour(primitive, device, inputs, params, scalars, out).do_without_plan()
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


def _is_hazard(primitive: Primitive[Any], x: View, target: View) -> bool:
    """Whether writing the target could change an element of an input before it is read."""
    return not (primitive.works_in_place and x.is_same(target)) and x.may_overlap(target)


class _Detour(NamedTuple):
    """A call that cannot start as it stands. Each method gets its outputs by other calls."""

    primitive: Primitive[Any]
    device: Device
    inputs: Sequence[View]
    params: Any
    scalars: Scalars
    out: Sequence[View]

    def update_a_copy(self) -> Sequence[View]:
        """Run a primitive that `updates`, where its inputs must stay as they are."""
        if self.out:
            return self._assign_new_arrays()
        count = len(self.primitive.infer(self.inputs, self.params))
        targets = [hooks.copy(x) for x in self.inputs[:count]]
        return self._bind((*targets, *self.inputs[count:]), targets)

    def avoid_overlap(self) -> Sequence[View]:
        """Run a call whose output overlaps an input, through a copy of whichever is likely to be the smaller."""
        primitive, _, inputs, params, _, out = self
        if primitive.is_elementwise:
            return self._bind(
                [hooks.copy(x) if any(_is_hazard(primitive, x, y) for y in out) else x for x in inputs], out
            )
        for spec, target in zip(primitive.infer(inputs, params), out, strict=True):
            primitive.check_out(params, spec, target)
        return self._assign_new_arrays()

    def do_without_plan(self) -> Sequence[View]:
        """Run it into new arrays, or else on whole copies of its inputs, or else as its decomposition."""
        primitive, device, inputs, params, scalars, out = self
        if out:
            return self._assign_new_arrays()
        if not (primitive.takes_views or all(x.is_whole for x in inputs)):
            return self._bind([x if x.is_whole else hooks.copy(x) for x in inputs])
        with device:
            results = primitive.decompose(list(map(wrap, inputs)), params, scalars)
        if results is None:
            raise DeviceError(
                f"{primitive.label(params)} cannot run here: it needs a shader compiler, "
                f"or arrays of at most {device._executor.caps.segment_bytes:,} bytes"
            )
        return [x._view if x._view.is_whole else hooks.copy(x._view) for x in results]

    def _assign_new_arrays(self) -> Sequence[View]:
        for target, result in zip(self.out, self._bind(self.inputs), strict=True):
            hooks.assign(target, result)
        return self.out

    def _bind(self, inputs: Sequence[View], out: Sequence[View] = ()) -> Sequence[View]:
        return bind(self.primitive, self.device, inputs, self.params, self.scalars, out)
