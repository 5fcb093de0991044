"""Schedule: the launches of a traced function, ready to run on new arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .._base.dtypes import DType
from .._base.layout import Shape
from .._codegen.kernel import Kernel
from .._codegen.program import Port, ReduceProgram
from .._core.device import Device
from .._core.view import View, empty_view
from .._launch.plan import Plan, max_buffers
from .._launch.rows import DoesNotFit, RowPlan
from .._runtime.engine import Engine
from .graph import Numbers, Opaque
from .lowering import Lowered, Packer, Place

Slots = list[View | None]


class Allocation(NamedTuple):
    slot: int
    shape: Shape
    dtype: DType


@dataclass
class Step:
    description: str
    reads: set[int]
    writes: set[int]
    run: Callable[[Slots, bytes, Numbers], None]
    kernels: Callable[[], list[Kernel]] = list
    packers: Sequence[bytes | Packer] = ()
    allocates: list[Allocation] = field(default_factory=list)
    frees: list[int] = field(default_factory=list)


@dataclass
class Schedule:
    """Its arrays are numbered: those that it is given, and then its own."""

    steps: list[Step]
    slot_count: int
    results: list[int]

    def run(self, device: Device, arguments: Sequence[View], numbers: Numbers) -> list[View]:
        # All scalars are checked before anything runs.
        packed = [b"".join([x if isinstance(x, bytes) else x(numbers) for x in step.packers]) for step in self.steps]
        slots: Slots = [*arguments, *[None] * (self.slot_count - len(arguments))]
        with device._engine:
            for step, parameters in zip(self.steps, packed, strict=True):
                for slot, shape, dtype in step.allocates:
                    slots[slot] = empty_view(device, shape, dtype)
                step.run(slots, parameters, numbers)
                for slot in step.frees:
                    slots[slot] = None
        return [_at(slots, slot) for slot in self.results]

    def explain(self) -> str:
        parts = []
        for number, step in enumerate(self.steps, start=1):
            parts.append(f"Step {number} of {len(self.steps)}: {step.description}")
            parts += [f"The kernel {kernel.name}:\n{kernel.own_source}" for kernel in step.kernels()]
        return "\n\n".join(parts)


def kernel_step(engine: Engine, lowered: Lowered) -> Step:
    """Raises DoesNotFit if the device cannot run it as one kernel. It compiles nothing yet."""
    places = [*lowered.inputs, *lowered.outputs]
    if len(places) > max_buffers(engine) and (lowered.axes is not None or len(lowered.outputs) > 1):
        raise DoesNotFit
    run, kernels = (_elementwise if lowered.axes is None else _rows)(engine, lowered, places)
    along = "" if lowered.axes is None else f", with rows along the axes {lowered.axes}"
    description = f"{', '.join(lowered.names) or 'copy'} over {lowered.shape}{along}"
    reads, writes = ({place.slot for place in some} for some in (lowered.inputs, lowered.outputs))
    return Step(description, reads, writes, run, kernels, lowered.packers)


def opaque_step(node: Opaque, inputs: Sequence[Place], slot: int) -> Step:
    compute = node.run

    def run(slots: Slots, parameters: bytes, numbers: Numbers) -> None:
        slots[slot] = compute([_placed(slots, place) for place in inputs], numbers)

    return Step(f"{node.name}, which is not fused", {place.slot for place in inputs}, {slot}, run)


_Launch = tuple[Callable[[Slots, bytes, Numbers], None], Callable[[], list[Kernel]]]


def _elementwise(engine: Engine, lowered: Lowered, places: Sequence[Place]) -> _Launch:
    plan, count = Plan(engine, "fused", lowered.function), len(lowered.inputs)

    def run(slots: Slots, parameters: bytes, numbers: Numbers) -> None:
        views = [_placed(slots, place) for place in places]
        plan.run(engine, views[:count], views[-1], parameters, views[count:-1])

    return run, lambda: plan.kernels([place.layout for place in places])


def _rows(engine: Engine, lowered: Lowered, places: Sequence[Place]) -> _Launch:
    axes = lowered.axes or ()
    ports = [
        Port(str(number), value, not any(place.layout.strides[axis] for axis in axes), number >= len(lowered.inputs))
        for number, (place, value) in enumerate(zip(places, lowered.function.operands, strict=True))
    ]
    program = ReduceProgram("fused", lowered.function, lowered.accumulators, ports)
    layouts = {port.name: place.layout for port, place in zip(ports, places, strict=True)}
    plan = RowPlan(engine, program, layouts, lowered.shape, axes)

    def run(slots: Slots, parameters: bytes, numbers: Numbers) -> None:
        plan.run([_at(slots, place.slot).storage for place in places], parameters)

    return run, plan.kernels


def _at(slots: Slots, slot: int) -> View:
    view = slots[slot]
    assert view is not None
    return view


def _placed(slots: Slots, place: Place) -> View:
    view = _at(slots, place.slot)
    return view if view.layout.canonical() == place.layout else view.with_layout(place.layout)
