"""Kernels that take one of the core's shortcuts when they are called again with the same kind of arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor

from ..._base.cache import BoundedCache
from ..._base.errors import OutOfMemoryError
from ..._base.layout import Layout, contiguous
from ..._core.array import wrap
from ..._core.bind import current_tracer
from ..._core.device import Device
from ..._core.shortcuts import MAX_STEPS, SETTINGS, Recorder, Shortcut, recorder_if_due
from ..._core.view import View
from .aten import random
from .dtypes import TO_TORCH
from .tensors import device, tensor_of

Kernel: TypeAlias = Callable[..., Any]

_REMEMBERED_CALLS = 1024  # For each op.
_SETTINGS = {*SETTINGS, torch.dtype, torch.device, torch.layout, torch.memory_format}


class _Known(NamedTuple):
    shortcut: Shortcut  # It gives the memory of the new tensors.
    # For each result: None, the number of an argument, or else a new tensor's layout, which is () if it is plain.
    results: Sequence[int | Layout | tuple[()] | None]
    container: type | None  # Of several results.

    def run(self, place: Device, views: list[View], arguments: Sequence[Any]) -> Any:
        try:
            made = self.shortcut.run(place, views)
        except OutOfMemoryError as error:
            raise torch.OutOfMemoryError(str(error)) from error
        results = []
        for x in self.results:
            if isinstance(x, tuple):
                results.append(tensor_of(wrap(made.pop(0)), x or None))
            else:
                results.append(x if x is None else arguments[x])
        return self.container(results) if self.container else results[0]


def with_shortcuts(kernel: Kernel, draws: bool = False) -> Kernel:
    """The kernel may write to its arguments' elements, but not change their shapes. One that `draws` is random."""
    calls = BoundedCache(_REMEMBERED_CALLS)

    def run(*arguments: Any, **keywords: Any) -> Any:
        place = device()
        key: list[Any] = [place._engine, torch.get_default_dtype(), *keywords]
        views: list[View] = []
        if current_tracer() or not _describe((*arguments, *keywords.values()), place, key, views):
            return kernel(*arguments, **keywords)
        if draws:
            with place:
                views.append(random.words()._view)
        if known := calls.find(frozen := tuple(key)):
            return known.run(place, views, arguments)
        if known is False or not (recorder := recorder_if_due(calls, frozen, place, views)):
            return kernel(*arguments, **keywords)
        result = recorder.record(lambda: kernel(*arguments, **keywords))
        calls.put(frozen, _known(recorder, result, arguments) or False)
        return result

    return run


def _describe(values: Sequence[Any], place: Device, key: list[Any], views: list[View]) -> bool:
    """Add the values to a key, and their tensors' memory to a list. Returns whether that could be done.

    The core has such a loop for Arrays. To share it would cost every op a call for each of its tensors.
    """
    for x in values:
        if (kind := type(x)) in _SETTINGS:
            key += kind, x
        elif isinstance(x, Tensor):
            array = getattr(x.untyped_storage(), "array", None)
            if array is None or (view := array._view).device is not place or not view.is_writeable:
                return False
            key += x.dtype, x.shape, x.stride(), x.storage_offset(), x.is_neg(), view.place
            for at, other in enumerate(views):
                if other.storage is view.storage:
                    key.append(at)
            views.append(view)
        elif kind is float:
            key += kind, x or str(x)  # The two zeros are equal.
        elif kind is list and len(x) <= MAX_STEPS:
            key += kind, len(x)
            if not _describe(x, place, key, views):
                return False
        else:
            return False
    return True


def _known(recorder: Recorder, result: Any, arguments: Sequence[Any]) -> _Known | None:
    container = type(result) if type(result) in (tuple, list) else None
    results: list[Any] = []
    made = []
    for x in result if container else [result]:
        if x is None or any(x is each for each in arguments):
            results.append(None if x is None else [x is each for each in arguments].index(True))
            continue
        array = getattr(x.untyped_storage(), "array", None) if isinstance(x, Tensor) else None
        if array is None or x.dtype is not TO_TORCH[array._view.dtype]:
            return None
        layout = Layout(tuple(x.shape), x.stride(), x.storage_offset())
        results.append(() if array._view.is_whole and layout == contiguous(array.shape) else layout)
        made.append(array._view)
    shortcut = recorder.shortcut(made)
    return shortcut and _Known(shortcut, results, container)
