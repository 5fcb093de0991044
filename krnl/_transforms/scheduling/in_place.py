"""Letting a step that updates an array, as a scatter does, take that array over instead of copying it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._base.layout import Layout, Shape, bounding_box
from ..._launch.plan import Operand
from ..._primitives.assemble import ASSEMBLE
from ..._primitives.check_indices import CHECK_INDICES
from .fused_kernel import FUSED
from .schedule import Step


class _Memory(NamedTuple):
    """Memory that may be overwritten."""

    slots: frozenset[int]  # The arrays that have lain in it so far.
    home: int | None = None  # If it is the caller's, the one result that may lie in it.


def update_in_place(
    steps: list[Step], arrays: Sequence[Operand], results: Sequence[int], homes: Mapping[int, int]
) -> None:
    """Mark the updates after which nothing needs the old values. One may be put off until they have been read.

    `homes` has the slots of the leaves that the caller overwrites in the end, each with the number of that result.
    """
    updates = [step for step in steps if step.primitive.updates]
    if not updates:
        return
    # A leaf has an offset only if it spans segments, and then not as the array that later steps were planned for.
    spare = {slot: _Memory(frozenset([slot]), home) for slot, home in homes.items() if not arrays[slot].layout.offset}
    made = (slot for step in steps if step.primitive in (FUSED, ASSEMBLE) for slot in step.outputs)
    spare |= {slot: _Memory(frozenset([slot])) for slot in made}
    # A check of indices may give back the very array that it got.
    kept = {*results, *(slot for step in steps if step.primitive is CHECK_INDICES for slot in step.reads)}

    def can_take_over(step: Step, at: int) -> bool:
        """Whether an output may lie in the memory of its input, if that is read first."""
        (old, layout), new = step.inputs[at], step.outputs[at]
        is_all = layout is None or (layout.is_contiguous and math.prod(layout.shape) == math.prod(arrays[old].shape))
        if old not in spare or old in kept or not is_all or not arrays[old].layout.is_contiguous:
            return False
        slots, home = spare[old]
        is_given_away = new in results and home not in (None, results.index(new))
        return not is_given_away and slots.isdisjoint(step.reads[:at] + step.reads[at + 1 :])

    for step in updates:
        olds = step.reads[: len(step.outputs)]
        spare |= {new: _Memory(frozenset([new])) for new in step.outputs}
        if not all(can_take_over(step, at) for at in range(len(olds))):
            continue
        slots = frozenset(slot for old in olds for slot in spare[old].slots)
        if _put_after_readers(steps, step, slots, arrays[olds[0]].shape):
            step.is_in_place = True
            for old, new in zip(olds, step.outputs, strict=True):
                memory = spare.pop(old)
                spare[new] = _Memory(memory.slots | {new}, memory.home)


def _put_after_readers(steps: list[Step], update: Step, slots: frozenset[int], shape: Shape) -> bool:
    """Move an update behind the steps that read what it may change of these arrays, unless one needs it done."""
    at, window = steps.index(update), update.params.window if update.primitive.has_window else None
    readers = (
        place
        for place in range(at + 1, len(steps))
        if any(_may_meet(layout, window, shape) for layout in _parts_read(steps[place], slots))
    )
    last = max(readers, default=at)
    if any(step.is_in_place or set(update.outputs) & set(step.reads) for step in steps[at + 1 : last + 1]):
        return False
    steps.insert(last, steps.pop(at))
    return True


def _parts_read(step: Step, slots: frozenset[int]) -> Iterator[Layout | None]:
    """Yield the elements that a step reads of some arrays, with None for all."""
    for number, (slot, layout) in enumerate(step.inputs):
        if slot in slots and step.primitive is FUSED:
            yield from (access.layout for access in step.params.accesses if access.operand == number)
        elif slot in slots:
            yield layout


def _may_meet(first: Layout | None, second: Layout | None, shape: Shape) -> bool:
    if first is None or second is None or 0 in (*first.shape, *second.shape):
        return True
    sides = zip(bounding_box(first, shape), bounding_box(second, shape), strict=True)
    return all(a[0] <= b[1] and b[0] <= a[1] for a, b in sides)
