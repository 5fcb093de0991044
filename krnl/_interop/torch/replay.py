"""Replaying a fused function of tensors, where its shapes repeat and the host's time would count.

A capture works on fixed memory. Inputs that stay in place are read there, and results that are dropped before the next
call are lent. The others are copied. So a backward graph finds what its forward graph saved where it was last time.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from torch import Tensor

from ..._base.cache import BoundedCache
from ..._core.array import Array, wrap
from ..._core.capture import Graph, capture
from ..._core.view import View
from ..._primitives.copy import assign
from ..._runtime import captures
from ..._runtime.pool import Storage
from .tensors import array_of, device

# The results; whether an index was out of range, if there are any; and the bytes of all that was computed.
Outcome: TypeAlias = tuple[Sequence[Array | None], Array | None, int]

_REMEMBERED_SHAPES = 4
_MAX_BYTES = 256 << 20  # A capture keeps its memory, and beyond this the device's time hides the host's.
_DISPATCHES_PER_COPY = 2  # With fewer, the copies into and out of a capture cost what it saves.
_MAX_CAPTURES = 8  # Of one history. Each costs about as much as ten calls.


class Replayer:
    def __init__(self, function: Callable[..., Outcome]) -> None:
        self._function, self._histories = function, BoundedCache(_REMEMBERED_SHAPES)

    def run(self, numbers: tuple[Any, ...], tensors: Sequence[Tensor]) -> tuple[Sequence[Array | None], Array | None]:
        """The results, which nothing else writes to while they are alive, and the fault."""
        arrays, place = list(map(array_of, tensors)), device()
        if captures.current() is not None or not place._executor.caps.can_compile:
            return self._function(numbers, *arrays)[:2]
        key = (place._engine, numbers, *[x._view.shape for x in arrays])
        with place._engine:  # A capture's arrays serve one thread at a time.
            if (history := self._histories.find(key)) is None:
                before = place.stats.dispatches
                results, fault, size = self._function(numbers, *arrays)
                copies = (place.stats.dispatches - before) // _DISPATCHES_PER_COPY
                self._histories.put(key, _History(tensors, results, copies if size <= _MAX_BYTES else -1))
                return results, fault
            if not history.is_worth_replaying(tensors, arrays):
                return self._function(numbers, *arrays)[:2]
            return history.replay(arrays, lambda given: self._function(numbers, *given))


class _History:
    """Calls with the same shapes."""

    def __init__(self, tensors: Sequence[Tensor], results: Sequence[Array | None], spare_copies: int) -> None:
        self._spare_copies, self._spare_captures = spare_copies, _MAX_CAPTURES
        self._captured: list[tuple[Graph, dict[int, Array], Outcome]] = []  # At most one.
        self._staying = {at: self._whereabouts(x) for at, x in enumerate(tensors if spare_copies >= 0 else ())}
        self._lent = {at: x._view.storage.lease for at, x in enumerate(results) if x is not None}

    def is_worth_replaying(self, tensors: Sequence[Tensor], arrays: Sequence[Array]) -> bool:
        if self._spare_copies < 0:
            return False
        for at, (owner, layout, _) in list(self._staying.items()):
            view = arrays[at]._view
            if owner() is view.storage.owner and layout == (view.is_whole or view.layout):
                continue
            self._captured.clear()
            if view.storage.owner is not view.storage and self._spare_captures > 1:  # Another capture has lent it.
                self._staying[at] = self._whereabouts(tensors[at])
            else:
                del self._staying[at]
                self._spare_copies -= 1 if arrays[at].nbytes <= _MAX_BYTES // 8 else self._spare_copies + 1
        for at in [at for at, lease in self._lent.items() if lease() is not None]:
            self._captured.clear()
            del self._lent[at]
            self._spare_copies -= 1
        if not (self._captured or self._spare_captures):
            self._spare_copies = -1
        return self._spare_copies >= 0

    def replay(
        self, arrays: Sequence[Array], function: Callable[[Sequence[Array]], Outcome]
    ) -> tuple[Sequence[Array | None], Array | None]:
        if self._captured:
            graph, copies, outcome = self._captured[0]
            for at, copy in copies.items():
                assign(copy._view, arrays[at]._view)
            graph.replay()
        else:
            self._spare_captures -= 1
            copies = {at: x.copy() for at, x in enumerate(arrays) if at not in self._staying}
            # The graph keeps what it reads, and a loan that is kept could never be made again.
            given = [copies[at] if at in copies else _over(x._view.storage.owner, x) for at, x in enumerate(arrays)]
            with capture() as graph:
                outcome = function(given)
            self._captured.append((graph, copies, outcome))
        results, fault, _ = outcome
        results = [None if x is None else self._handed_out(at, x) for at, x in enumerate(results)]
        return results, None if fault is None else fault.copy()

    def _handed_out(self, at: int, result: Array) -> Array:
        if at not in self._lent:
            return result.copy()
        loan = result._view.storage.loan()
        self._lent[at] = loan.lease
        return _over(loan, result)

    def _whereabouts(self, tensor: Tensor) -> tuple[Any, Any, Any]:
        """The memory and the layout of an input, and a watch that ends the capture when the user drops that input."""
        view, captured = array_of(tensor)._view, self._captured
        is_lent = view.storage.owner is not view.storage
        watch = None if is_lent else weakref.ref(tensor.untyped_storage(), lambda _: captured.clear())
        return weakref.ref(view.storage.owner), view.is_whole or view.layout, watch


def _over(storage: Storage, model: Array) -> Array:
    """The same elements, through another name for their memory."""
    old = model._view
    view = View(old.device, storage, old.dtype, old.shape)
    view.is_whole = old.is_whole
    return wrap(view if old.is_whole else view.with_layout(old.layout))
