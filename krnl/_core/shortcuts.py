"""Shortcuts: a function that is called again with the same kind of arguments repeats only the calls that it started.

All else that it does, such as checking, promoting and reshaping, would come out as before. So do the bits.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np

from .._base.cache import BoundedCache
from .._runtime.captures import OPEN
from .array import Array, wrap
from .bind import current_tracer, start
from .device import Device
from .prepared import Prepared
from .view import Part, View

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
Place: TypeAlias = tuple[int, Part | None]  # A slot, and the part of its memory if that is not the slot's own view.

MAX_STEPS, _MAX_KEY = 32, 256
SETTINGS = frozenset({int, bool, str, type(None)})  # The types whose values go into a key as they are.
_SEEN_ONCE = ()


class _Step(NamedTuple):
    prepared: Prepared
    operands: Sequence[Place]
    scalars: bytes
    frees: list[int]


class Shortcut(NamedTuple):
    """Its slots hold the arguments' views, and then the new outputs of each step."""

    steps: Sequence[_Step]
    results: Sequence[Place]

    def run(self, device: Device, slots: list[Any]) -> list[View]:
        for prepared, places, scalars, frees in self.steps:
            operands = []
            for at, part in places:
                operands.append(slots[at].with_part(part) if part else slots[at])
            start(prepared, device, operands, scalars)
            slots += operands[len(places) :]
            for at in frees:
                slots[at] = None
        return [slots[at].with_part(part) if part else slots[at] for at, part in self.results]


class Recorder:
    """Notes the calls that are started by a function."""

    def __init__(self, device: Device, arguments: Sequence[View]) -> None:
        self._device, self._given = device, len(arguments)
        self._slots: list[tuple[Hashable, Hashable]] = []  # The name and form of each. They must not be kept alive.
        self._numbers: dict[Any, int] = {}  # Of the slots, by the leases of their memory.
        self._steps: list[_Step] = []
        self._is_repeatable = True
        self._add_slots(arguments)

    def record(self, function: Callable[[], T]) -> T:
        with self._device._engine as engine:
            downloads = engine.staging.downloads
            try:
                engine.recorder = self
                return function()
            finally:
                engine.recorder = None
                self._is_repeatable &= engine.staging.downloads == downloads  # It may have branched on values.

    def note(self, prepared: Prepared, operands: Sequence[View], scalars: bytes) -> None:
        given = len(operands) - len(prepared.new)
        self._steps.append(_Step(prepared, list(map(self._place, operands[:given])), scalars, []))
        self._add_slots(operands[given:])

    def shortcut(self, results: Sequence[View]) -> Shortcut | None:
        """None unless the results are new, and come from nothing but the arguments."""
        places = list(map(self._place, results))
        if not self._is_repeatable or len(self._steps) > MAX_STEPS or any(at < self._given for at, _ in places):
            return None
        last_uses = {at: step for step in self._steps for at, _ in step.operands}
        for at in last_uses.keys() - range(self._given) - {at for at, _ in places}:
            last_uses[at].frees.append(at)
        return Shortcut(self._steps, places)

    def _add_slots(self, views: Sequence[View]) -> None:
        for view in views:
            self._numbers[view.storage.lease] = len(self._slots)
            self._slots.append((view.name, view.form))

    def _place(self, view: View) -> Place:
        if (view.name, view.form) in self._slots:
            return self._slots.index((view.name, view.form)), None
        if (at := self._numbers.get(view.storage.lease)) is None or type(view.address) is not int:
            self._is_repeatable = False
        return at or 0, view.part


def recorder_if_due(calls: BoundedCache, key: Hashable, device: Device, arguments: Sequence[View]) -> Recorder | None:
    """Count a call that has no shortcut, and give a Recorder at its second time, since many calls never come again.

    The caller then puts under the key what repeats the call, or False if nothing can. Until then it has ().
    """
    if (seen := calls.find(key)) is None:
        calls.put(key, _SEEN_ONCE)
    return Recorder(device, arguments) if seen is _SEEN_ONCE and device._engine.recorder is None and not OPEN else None


def remembered(key: Hashable, views: list[View], function: Callable[..., Array], *arguments: Any) -> Array:
    """Return `function(*arguments)`, which depends on nothing but the key and these views, all on one device."""
    if current_tracer() is not None:
        return function(*arguments)
    device = views[0].device
    if known := device._executor.plans.find(key):
        if type(known) is Shortcut:
            return wrap(known.run(device, views)[0])
        start(known[0], device, views, known[1])  # What `_only_call` gave.
        return wrap(views[-1])
    if known is False or not (recorder := recorder_if_due(device._executor.plans, key, device, views)):
        return function(*arguments)
    result = recorder.record(lambda: function(*arguments))
    is_plain = type(result) is Array and result._view.is_writeable and not any(x.is_traced for x in views)
    shortcut = recorder.shortcut([result._view]) if is_plain else None
    device._executor.plans.put(key, (shortcut and (_only_call(shortcut, views, result._view) or shortcut)) or False)
    return result


def _only_call(shortcut: Shortcut, views: list[View], result: View) -> tuple[Prepared, bytes] | None:
    """If it is one call on the arguments as they are: that, with the result's shape for its output, and its scalars."""
    if len(shortcut.steps) != 1 or not result.is_whole:
        return None
    ((prepared, places, scalars, _),) = shortcut.steps
    if places != [(at, None) for at in range(len(views))] or [x[1] for x in prepared.new] != [result.dtype]:
        return None
    return dataclasses.replace(prepared, new=[(result.shape, *prepared.new[0][1:])]), scalars


def with_shortcuts(function: F) -> F:
    """Decorate a function that depends on nothing but its arguments, and writes to none but `out`."""

    @functools.wraps(function)
    def shortened(*arguments: Any, **keywords: Any) -> Any:
        return shortened_call(function, arguments, keywords)

    return cast(F, shortened)


def shortened_call(function: Callable[..., Any], arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
    key: list[Any] = [function, *keywords]
    views: list[View] = []
    if _describe((*arguments, *keywords.values()) if keywords else arguments, key, views) and views:
        return remembered(tuple(key), views, lambda: function(*arguments, **keywords))
    return function(*arguments, **keywords)


def _describe(values: Sequence[Any], key: list[Any], views: list[View]) -> bool:
    """Add the values to a key, and their views to a list. Returns whether that could be done."""
    for x in values:
        if (kind := type(x)) is Array:
            key.append((view := x._view).place)
            for at, other in enumerate(views):
                if other.device is not view.device:
                    return False
                if other.storage is view.storage:
                    key.append(at)
            views.append(view)
        elif kind in SETTINGS or isinstance(x, np.dtype):
            key += kind, x
        elif kind is float:
            key += kind, x or str(x)  # The two zeros are equal.
        elif (kind is tuple or kind is list) and len(x) <= MAX_STEPS and len(key) < _MAX_KEY:
            key += kind, len(x)
            if not _describe(x, key, views):
                return False
        else:
            return False
    return True
