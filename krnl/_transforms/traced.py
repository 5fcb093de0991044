"""Traced: one trace of a function, which serves every call that has the same key."""

from __future__ import annotations

import copy
import functools
import weakref
from collections.abc import Callable, Container, Hashable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from .._base.cache import BoundedCache
from .._base.layout import Layout
from .._base.scalar import ScalarElem
from .._base.traced_numbers import Formulas, TracedNumber, value_of
from .._core.array import Array, Compressed, wrap
from .._core.bind import tracing
from .._core.convert import asarray
from .._core.device import Device
from .._core.view import View
from .._primitives.copy import assign
from .arguments import Call
from .graph import Ref, toposort
from .mirror import Maker, Mirror, Outcome
from .scheduling.schedule import Packing, Program
from .scheduling.structure import fixed_offset, program_for
from .trace import Symbol, Trace

_REMEMBERED_OFFSETS = 64
_CONSTANTS = int | float | complex | str | np.generic | np.ndarray | np.dtype | ScalarElem | None


def trace_call(
    function: Callable[..., Any], given: Any, call: Call, device: Device, views: list[View], once: bool = False
) -> Bound:
    """Trace one call. `given` are the function's owners, arguments and keywords, and `views` its arrays' views."""
    recording = _Recording(call, device, views := list(views))
    recording.trace.serves_one_call = once
    with device._engine as engine:
        existing = engine.pool.live()
    with device, tracing(recording.trace):
        with recording.mirror.watcher:
            _, arguments, keywords = recording.mirror.of(given)
            result = function(*arguments, **keywords)
        changes = list(recording.mirror.changes(recording.stored))
        makers = changes, recording.mirror.maker(result, recording.returned, is_result=True)
    numbers = recording.formulas.evaluate(call.numbers)
    traced = Traced(recording, *makers, recording.formulas.guard(numbers), existing)
    leaves = [
        views[recording.slots[slot]] if slot in recording.slots else x for slot, x in enumerate(recording.trace.leaves)
    ]
    recording.close()
    return Bound(traced, device, call.things, views, leaves, numbers)


class Traced:
    """A finished trace, which keeps alive no argument and no array that the function found elsewhere."""

    def __init__(
        self, recording: _Recording, changes: list[Maker], result: Maker, guard: Hashable, existing: Container[Any]
    ) -> None:
        self.changes, self.result, self.guard = changes, result, guard
        self.formulas, self.reads = recording.formulas, tuple(recording.mirror.reads)
        self.written = [at for at, view in recording.inputs.items() if cast(Symbol, view.storage).is_written]
        # Such an argument gets either its changed parts, each at a layout from its first element, or all new values.
        self.parts: list[tuple[int, Layout]] = []
        self.replaced: list[int] = []
        self.refs, slots = list(recording.results), {at: slot for slot, at in recording.slots.items()}
        for at in self.written:
            if parts := recording.trace.written_parts(recording.inputs[at], slots[at]):
                self.refs += [ref for ref, _ in parts]
                self.parts += [(at, place) for _, place in parts]
            else:
                self.replaced.append(at)
        carried = dict(recording.trace.carried.values())
        self.carried = list(carried)  # The slots of the other leaves that it writes to.
        self.refs += map(recording.trace.ref, [*(recording.inputs[at] for at in self.replaced), *carried.values()])
        # For each leaf: its number among the call's arrays, or what gives it.
        self.sources: list[int | Callable[[], View | None]] = [
            recording.slots[slot] if slot in recording.slots else _found(view, weakref.ref(view.storage) in existing)
            for slot, view in enumerate(recording.trace.leaves)
        ]
        # These arguments were also reached in another way, which may lead elsewhere in a later call.
        found = {view.storage for slot, view in enumerate(recording.trace.leaves) if slot not in recording.slots}
        self._shared = {at: weakref.ref(x.storage) for at, x in enumerate(recording.views) if x.storage in found}
        # Ops whose results are not used still refuse the numbers that the plain function's would.
        used = set(toposort([ref.node for ref in self.refs]))
        unused = [x for x in recording.trace.with_scalars if x not in used and TracedNumber in map(type, x.scalars)]
        self.checks = [Packing(x.primitive, x.params, x.scalars) for x in unused if x.primitive]
        self._programs = BoundedCache(_REMEMBERED_OFFSETS)

    def leaves(self, views: Sequence[View]) -> list[View] | None:
        """The arrays that its graph reads, or None if one that it found is gone or was replaced."""
        if self._shared and any(views[at].storage is not storage() for at, storage in self._shared.items()):
            return None
        leaves: list[Any] = [views[source] if isinstance(source, int) else source() for source in self.sources]
        return None if None in leaves else leaves

    def bound(self, arrays: Sequence[Array], arguments: Sequence[Any]) -> Bound | None:
        """A flat call with its key, if this serves that as it is."""
        views, numbers = [x._view for x in arrays], self.formulas.evaluate(arguments) if arguments else ()
        if (numbers and self.formulas.guard(numbers) != self.guard) or (leaves := self.leaves(views)) is None:
            return None
        bound = Bound(self, views[0].device, arrays, views, leaves, numbers)
        return None if self.written and bound.writes_are_seen_elsewhere() else bound

    def program(self, device: Device, leaves: Sequence[View]) -> Program:
        if program := self._programs.find(key := tuple(map(fixed_offset, leaves))):
            return program  # type: ignore[no-any-return]
        written = [*map(self.sources.index, self.replaced), *self.carried]
        return self._programs.get(key, lambda: program_for(device, leaves, self.refs, written))


class Bound(NamedTuple):
    """A call, with the trace that serves it."""

    traced: Traced
    device: Device
    things: Sequence[Any]
    views: Sequence[View]
    leaves: Sequence[View]
    numbers: Sequence[Any]

    def writes_are_seen_elsewhere(self) -> bool:
        """A trace takes its arrays to be apart, and writes to the arguments last."""
        written, leaves = self.traced.written, self.leaves
        if not written or len({view.storage for view in leaves}) == len(leaves):
            return False
        others = list(zip(self.traced.sources, leaves, strict=True))
        return any(self.views[at].may_overlap(view) for at in written for source, view in others if source != at)

    def run(self) -> Any:
        traced = self.traced
        for check in traced.checks:
            check.packed(self.numbers)
        with self.device._engine:  # No other thread may come between the reads and the writes.
            results = traced.program(self.device, self.leaves).run(self.device, self.leaves, self.numbers)
            if traced.written or traced.carried:
                targets = [*(self.views[at] for at in traced.replaced), *(self.leaves[at] for at in traced.carried)]
                if traced.parts:
                    targets[:0] = [self.views[at].within(place) for at, place in traced.parts]
                for target, value in zip(targets, results[-len(targets) :], strict=True):
                    assign(target, value)
        outcome = Outcome(self.things, results, self.numbers)
        for change in traced.changes:
            change(outcome)
        return traced.result(outcome)

    def explain(self) -> str:
        return self.traced.program(self.device, self.leaves).schedule.explain()


class _Recording:
    """What is needed only while the function runs."""

    def __init__(self, call: Call, device: Device, views: list[View]) -> None:
        self.trace, self.formulas = Trace(device), Formulas(call.numbers, functools.partial(asarray, device=device))
        self.mirror = Mirror(call, self._stand_in, iter(self.formulas.arguments).__next__, watches=True)
        self.inputs: dict[int, View] = {}  # The traced arrays, by their number among the call's.
        self.slots: dict[int, int] = {}  # Those numbers, by the slot of the leaf.
        self.results: list[Ref] = []
        self._call, self.views = call, views
        self._stored: dict[int, Maker] = {}

    def close(self) -> None:
        """Break the reference cycles, which would keep the call's arrays alive until Python's collector runs."""
        for part in (self.trace, self.mirror, self):
            vars(part).clear()

    def returned(self, value: Any) -> Maker:
        if not isinstance(value, Array | Compressed | TracedNumber | _CONSTANTS):
            raise TypeError(
                f"a traced function returns arrays and scalars, in tuples, lists or dicts, not a {type(value).__name__}"
            )
        return self._new(value)

    def stored(self, value: Any) -> Maker:
        """Return the maker of a value that the function put into an argument."""
        if type(value) is Array:
            symbol, layout, dtype = value._view.storage, value._view.layout, value._view.dtype
            if not isinstance(symbol, Symbol):
                return lambda outcome: value
            for at, traced in self.inputs.items():
                if traced.storage is symbol and traced.dtype is dtype and type(self._array(at)) is Array:
                    return _viewing(self._call.arrays[at], layout.shifted(-traced.layout.offset))
        if id(value) not in self._stored:
            self._stored[id(value)] = self._new(value)
        return self._stored[id(value)]

    def _array(self, at: int) -> Any:
        return self._call.things[self._call.arrays[at]]

    def _stand_in(self, place: int) -> Any:
        at, array = self._call.arrays.index(place), self._call.things[place]
        if at == len(self.views):  # An attribute, which is read only now.
            self.views.append(view_of(array))
        self.slots[len(self.trace.leaves)] = at
        traced = self.inputs[at] = self.trace.argument(self.views[at])
        return array._with_data(traced) if isinstance(array, Compressed) else wrap(traced)

    def _new(self, value: Any) -> Maker:
        at, value = len(self.results), value._settled() if isinstance(value, Compressed) else value
        if isinstance(value, Array | Compressed):
            self.results.append(self.trace.ref(view_of(value)))
            model = value._with_data(None) if isinstance(value, Compressed) else None
            return lambda outcome: wrap(outcome.views[at]) if model is None else model._with_data(outcome.views[at])
        if isinstance(value, np.ndarray):
            kept = value.copy()
            return lambda outcome: copy.copy(kept)
        return lambda outcome: value_of(value, outcome.numbers)


def view_of(array: Array | Compressed) -> View:
    return array._data if isinstance(array, Compressed) else array._view


def _viewing(place: int, relative: Layout) -> Maker:
    """Return the maker of a view of an argument, whose layout counts from that one's first element."""

    return lambda outcome: wrap(outcome.things[place]._view.within(relative))


def _found(view: View, has_owner: bool) -> Callable[[], View | None]:
    """What gives an array from outside again. One that was made while tracing, as an upload is, has no other owner."""
    if not has_owner:
        return lambda: view
    device, storage, dtype, layout = view.device, weakref.ref(view.storage), view.dtype, view.layout
    is_whole = view.is_whole

    def again() -> View | None:
        if (alive := storage()) is None:
            return None
        found = View(device, alive, dtype, layout.shape)
        found.is_whole, found.name = is_whole, (alive.lease, dtype)
        return found.with_layout(layout)

    return again
