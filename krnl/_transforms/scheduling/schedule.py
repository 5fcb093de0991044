"""Schedule: the calls of primitives that compute a graph, as data that serves every graph of the same structure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..._base.layout import Layout
from ..._base.traced_numbers import TracedNumber, value_of
from ..._core.bind import bind
from ..._core.device import Device
from ..._core.primitive import Primitive, Scalars
from ..._core.view import View
from ..._launch.plan import KernelPlan


class Packing(NamedTuple):
    """The scalars of one node in a fused kernel."""

    primitive: Primitive[Any]
    params: Any
    scalars: Scalars

    def packed(self, numbers: Sequence[Any]) -> bytes:
        return self.primitive.pack(self.params, tuple([value_of(x, numbers) for x in self.scalars]))


@dataclass(eq=False)
class Step:
    """One call. Arrays are given by slot: the leaves come first, and then those that the steps make."""

    primitive: Primitive[Any]
    params: Any
    inputs: Sequence[tuple[int, Layout | None]]  # With the elements to take, counted from the array's first.
    outputs: Sequence[int]
    scalars: Sequence[int | Packing] = ()  # Each scalar is given by its place among those of the graph.
    is_update: bool = False  # Whether its outputs exist already.
    frees: list[int] = field(default_factory=list)  # The slots that no later step needs.
    plan: KernelPlan | None = None  # Of a fused kernel, for `explain`.
    is_in_place: bool = False  # Whether its outputs take the memory of its first inputs.

    @property
    def reads(self) -> list[int]:
        return [slot for slot, _ in self.inputs]


@dataclass
class Schedule:
    steps: list[Step]
    slot_count: int
    results: list[int]

    def explain(self) -> str:
        """The steps that do work, with the GLSL of their kernels."""
        parts, steps = [], [step for step in self.steps if step.inputs or step.scalars]
        for number, step in enumerate(steps, start=1):
            remark = "" if step.plan else ", in place" if step.is_in_place else ", which is not fused"
            parts.append(f"Step {number} of {len(steps)}: {step.primitive.label(step.params)}{remark}")
            kernels = dict.fromkeys(x.kernel.kernel for x in step.plan.dispatches) if step.plan else ()
            parts += [f"The kernel {kernel.name}:\n{kernel.own_source}" for kernel in kernels]
        return "\n\n".join(parts)


class Program:
    """A schedule with the scalars of one graph. Those that are not traced are packed once."""

    def __init__(self, schedule: Schedule, scalars: Sequence[Any]) -> None:
        self.schedule = schedule
        self._scalars = [tuple([_with_values(x, scalars) for x in step.scalars]) for step in schedule.steps]
        self._varying = [at for at, own in enumerate(self._scalars) if any(type(x) in _VARYING for x in own)]

    def run(self, device: Device, leaves: Sequence[View], numbers: Sequence[Any]) -> list[View]:
        """The results, from the leaves' arrays and the traced numbers."""
        scalars = self._scalars.copy() if self._varying else self._scalars
        for at in self._varying:  # All are checked before anything runs.
            scalars[at] = tuple(
                [x.packed(numbers) if type(x) is Packing else value_of(x, numbers) for x in scalars[at]]
            )
        slots: list[Any] = [*leaves, *[None] * (self.schedule.slot_count - len(leaves))]
        for step, own in zip(self.schedule.steps, scalars, strict=True):
            inputs = [slots[slot] if layout is None else slots[slot].within(layout) for slot, layout in step.inputs]
            out = inputs[: len(step.outputs)] if step.is_in_place else ()
            if step.is_update:
                out = [slots[slot] for slot in step.outputs]
            for slot, view in zip(
                step.outputs, bind(step.primitive, device, inputs, step.params, own, out), strict=True
            ):
                slots[slot] = view
            for slot in step.frees:
                slots[slot] = None
        return [slots[slot] for slot in self.schedule.results]


_VARYING = (Packing, TracedNumber)


def _with_values(scalar: int | Packing, scalars: Sequence[Any]) -> Any:
    if isinstance(scalar, int):
        return scalars[scalar]
    packing = scalar._replace(scalars=tuple([scalars[place] for place in scalar.scalars]))
    return packing if TracedNumber in map(type, packing.scalars) else packing.packed(())
