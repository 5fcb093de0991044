"""Shortcuts: a kernel that is called again with the same kind of arguments repeats only its calls of primitives.

All else that it does, such as checking, promoting and reshaping, would come out as before. A shortcut makes the same
calls as its kernel, so it gives the same bits.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor

from ..._base.cache import BoundedCache
from ..._base.dtypes import DType
from ..._base.errors import OutOfMemoryError
from ..._base.layout import Layout, contiguous
from ..._core.array import wrap
from ..._core.bind import bind, current_tracer, tracing
from ..._core.device import Device
from ..._core.primitive import Primitive, Scalars
from ..._core.view import View
from ..._runtime import captures
from .aten import random
from .dtypes import TO_TORCH
from .tensors import device, tensor_of

Kernel: TypeAlias = Callable[..., Any]
# The number of a slot that holds a view, with another layout and dtype to give that, if any.
Place: TypeAlias = tuple[int, Layout | None, DType]

_REMEMBERED_CALLS = 1024  # For each op.
_MAX_STEPS, _MAX_ITEMS = 64, 32  # Of a shortcut, and of a list among its arguments.
_SETTINGS = {int, bool, str, type(None), torch.dtype, torch.device, torch.layout, torch.memory_format}
_SEEN_ONCE, _NO_SHORTCUT = object(), object()


class _Unrepeatable(Exception):
    """The call depends on more than its key and its tensors' memory."""


def with_shortcuts(kernel: Kernel, draws: bool = False) -> Kernel:
    """The kernel may write to its arguments' elements, but not change their shapes. One that `draws` is random."""
    known = BoundedCache(_REMEMBERED_CALLS)

    def run(*arguments: Any, **keywords: Any) -> Any:
        place = device()
        key: list[Any] = [place._engine, torch.get_default_dtype(), *keywords]
        slots: list[View] = []
        if not _describe((*arguments, *keywords.values()) if keywords else arguments, place, key, slots):
            return kernel(*arguments, **keywords)
        if draws:
            with place:
                slots.append(random.words()._view)
        if type(shortcut := known.find(frozen := tuple(key))) is _Shortcut:
            try:
                return shortcut.run(place, slots, arguments)
            except OutOfMemoryError as error:
                raise torch.OutOfMemoryError(str(error)) from error
            except (IndexError, ValueError):
                pass  # The kernel will raise it again, in its own words.
        elif shortcut is None:  # Many calls never come again, such as those with a learning rate that changes.
            known.put(frozen, _SEEN_ONCE)
        elif shortcut is _SEEN_ONCE and current_tracer() is None and not captures.OPEN:
            with place._engine.lock, tracing(recorder := _Recorder(place, slots)):
                result = kernel(*arguments, **keywords)
                known.put(frozen, recorder.shortcut(result, arguments) or _NO_SHORTCUT)
            return result
        return kernel(*arguments, **keywords)

    return run


def _describe(values: Sequence[Any], place: Device, key: list[Any], slots: list[View]) -> bool:
    """Add the values to a key, and their tensors' memory to the slots. Returns whether that could be done."""
    for x in values:
        if (kind := type(x)) in _SETTINGS:
            key += kind, x
        elif isinstance(x, Tensor):
            array = getattr(x.untyped_storage(), "array", None)
            if array is None or (view := array._view).device is not place:
                return False
            key += x.dtype, x.shape, x.stride(), x.storage_offset(), x.is_neg()
            key += view.dtype, view.is_whole and view.shape
            for at, other in enumerate(slots):
                if other.storage is view.storage:
                    key.append(at)
            slots.append(view)
        elif kind is float:
            key += kind, x or str(x)  # The two zeros are equal.
        elif kind is list and len(x) <= _MAX_ITEMS:
            key += kind, len(x)
            if not _describe(x, place, key, slots):
                return False
        else:
            return False
    return True


class _Step(NamedTuple):
    primitive: Primitive[Any]
    inputs: Sequence[Place]
    params: Any
    scalars: Scalars
    out: Sequence[Place]
    frees: list[int]


class _Shortcut(NamedTuple):
    """The slots hold the arguments' memory, and then the new outputs of each step."""

    steps: Sequence[_Step]
    # For each result: None, the number of an argument, or the place of a new storage and the tensor's layout in that.
    results: Sequence[Any]
    container: type | None  # Of several results.

    def run(self, place: Device, slots: list[Any], arguments: Sequence[Any]) -> Any:
        for primitive, inputs, params, scalars, out, frees in self.steps:
            views = _views(inputs, slots)
            if not out:
                slots += bind(primitive, place, views, params, scalars)
            elif inputs and out[0] == inputs[0]:  # A primitive that updates must be given one view as both.
                bind(primitive, place, views, params, scalars, [views[0], *_views(out[1:], slots)])
            else:
                bind(primitive, place, views, params, scalars, _views(out, slots))
            for at in frees:
                slots[at] = None
        results = []
        for result in self.results:
            if type(result) is tuple:
                (at, layout, dtype), own = result
                results.append(tensor_of(wrap(slots[at].with_layout(layout, dtype) if layout else slots[at]), own))
            else:
                results.append(None if result is None else arguments[result])
        return self.container(results) if self.container else results[0]


def _views(places: Sequence[Place], slots: Sequence[View]) -> list[View]:
    views = []
    for at, layout, dtype in places:
        views.append(slots[at].with_layout(layout, dtype) if layout else slots[at])
    return views


class _Recorder:
    """A tracer that runs each call, and notes it."""

    def __init__(self, place: Device, given: Sequence[View]) -> None:
        self._device, self._given = place, len(given)
        self._slots: list[tuple[Any, ...]] = []  # What `_place` needs of each view, which it must not keep alive.
        self._numbers: dict[Any, int] = {}  # Of the slots, by the leases of their memory.
        self._steps: list[_Step] = []
        self._is_repeatable, self._activity = True, self._activity_now()
        self._add_slots(given)

    def bind(
        self, primitive: Primitive[Any], inputs: Sequence[View], params: Any, scalars: Scalars, out: Sequence[View]
    ) -> Sequence[View]:
        try:
            self._check_activity()
            places = [[self._place(x) for x in views] for views in (inputs, out)]
            self._steps.append(_Step(primitive, places[0], params, scalars, places[1], []))
        except _Unrepeatable:
            self._is_repeatable = False
        with tracing(None):
            outputs = bind(primitive, self._device, inputs, params, scalars, out)
        self._add_slots(() if out else outputs)
        self._activity = self._activity_now()
        return outputs

    def shortcut(self, result: Any, arguments: Sequence[Any]) -> _Shortcut | None:
        container = type(result) if type(result) in (tuple, list) else None
        try:
            self._check_activity()
            results = [self._result(x, arguments) for x in (result if container else [result])]
        except _Unrepeatable:
            return None
        last_uses = {at: step for step in self._steps for at, _, _ in (*step.inputs, *step.out)}
        for at in last_uses.keys() - range(self._given) - {x[0][0] for x in results if type(x) is tuple}:
            last_uses[at].frees.append(at)
        is_short = len(self._steps) <= _MAX_STEPS
        return _Shortcut(self._steps, results, container) if self._is_repeatable and is_short else None

    def _activity_now(self) -> tuple[int, int]:
        engine = self._device._engine
        engine.catch_up()  # Merging queued calls would change the count.
        return engine.staging.downloads, engine.stream.stats.dispatches

    def _check_activity(self) -> None:
        """Between calls of primitives, the kernel may neither look at values nor compute any."""
        if self._activity_now() != self._activity:
            raise _Unrepeatable

    def _add_slots(self, views: Sequence[View]) -> None:
        for view in views:
            self._numbers[view.storage.lease] = len(self._slots)
            self._slots.append((view.dtype, view.is_whole and view.shape))

    def _place(self, view: View) -> Place:
        if (at := self._numbers.get(view.storage.lease)) is None:
            raise _Unrepeatable
        is_same = view.is_whole and self._slots[at] == (view.dtype, view.shape)
        return at, None if is_same else view.layout, view.dtype

    def _result(self, value: Any, arguments: Sequence[Any]) -> Any:
        if value is None:
            return None
        if not isinstance(value, Tensor) or (array := getattr(value.untyped_storage(), "array", None)) is None:
            raise _Unrepeatable
        for at, argument in enumerate(arguments):
            if value is argument:
                return at
        if (place := self._place(array._view))[0] < self._given or value.dtype is not TO_TORCH[array._view.dtype]:
            raise _Unrepeatable
        layout = Layout(tuple(value.shape), value.stride(), value.storage_offset())
        return place, None if array._view.is_whole and layout == contiguous(array.shape) else layout
