"""Letting a step that updates an array, as a scatter does, take that array over instead of copying it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .._base.layout import Layout, Shape, bounding_box, contiguous
from .._launch.plan import Operand
from .._primitives.assemble import ASSEMBLE
from .._primitives.check_indices import CHECK_INDICES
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

    for step in updates:
        (old, layout), (new,) = step.inputs[0], step.outputs
        shape = arrays[old].shape
        is_all = layout is None or (layout.is_contiguous and math.prod(layout.shape) == math.prod(shape))
        spare[new] = _Memory(frozenset([new]))
        if old not in spare or old in kept or not is_all or not arrays[old].layout.is_contiguous:
            continue
        slots, home = spare[old]
        is_given_away = new in results and home not in (None, results.index(new))
        if not is_given_away and slots.isdisjoint(step.reads[1:]) and _put_after_readers(steps, step, slots, shape):
            step.is_in_place, spare[new] = True, _Memory(slots | {new}, home)
            del spare[old]


def _put_after_readers(steps: list[Step], update: Step, slots: frozenset[int], shape: Shape) -> bool:
    """Move an update behind the steps that read what it may change of these arrays, unless one needs it done."""
    at, window = steps.index(update), update.params.window or contiguous(shape)
    readers = (
        place
        for place in range(at + 1, len(steps))
        if any(_may_meet(layout, window, shape) for layout in _parts_read(steps[place], slots))
    )
    last = max(readers, default=at)
    if any(step.is_in_place or update.outputs[0] in step.reads for step in steps[at + 1 : last + 1]):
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


def _may_meet(first: Layout | None, second: Layout, shape: Shape) -> bool:
    if first is None or 0 in (*first.shape, *second.shape):
        return True
    sides = zip(bounding_box(first, shape), bounding_box(second, shape), strict=True)
    return all(a[0] <= b[1] and b[0] <= a[1] for a, b in sides)
