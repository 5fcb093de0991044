"""Replaying a fused function of tensors, where its shapes repeat and the host's time would count."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from torch import Tensor

from ..._base.cache import BoundedCache
from ..._core.array import Array
from ..._core.capture import Graph, capture
from ..._primitives.copy import assign
from ..._runtime import captures
from .tensors import array_of, device

# The results; whether an index was out of range, if there are any; and the bytes of all that was computed.
Outcome: TypeAlias = tuple[Sequence[Array | None], Array | None, int]

_REMEMBERED_SHAPES = 4
_MAX_BYTES = 256 << 20  # A capture keeps its memory, and beyond this the device's time hides the host's.
_DISPATCHES_PER_COPY = 2  # With fewer, the copies into and out of a capture cost what it saves.


class Replayer:
    def __init__(self, function: Callable[..., Outcome]) -> None:
        self._function, self._histories = function, BoundedCache(_REMEMBERED_SHAPES)

    def run(self, numbers: tuple[Any, ...], tensors: Sequence[Tensor]) -> tuple[Sequence[Array | None], Array | None]:
        """The results, which are new arrays, and the fault."""
        arrays, place = list(map(array_of, tensors)), device()
        if captures.current() is not None or not place._executor.caps.can_compile:
            return self._function(numbers, *arrays)[:2]
        key = (place._engine, numbers, *[x._view.shape for x in arrays])
        with place._engine:  # A capture's arrays serve one thread at a time.
            if (history := self._histories.find(key)) is None:
                before = place.stats.dispatches
                results, fault, size = self._function(numbers, *arrays)
                copies = (place.stats.dispatches - before) // _DISPATCHES_PER_COPY - len(results)
                self._histories.put(key, _History(tensors, copies if size <= _MAX_BYTES else -1))
                return results, fault
            if not history.is_worth_replaying(tensors, arrays):
                return self._function(numbers, *arrays)[:2]
            results, fault, _ = history.replay(arrays, lambda given: self._function(numbers, *given))
            return [None if x is None else x.copy() for x in results], None if fault is None else fault.copy()


class _History:
    """Calls with the same shapes. A capture reads the inputs that stay in place, and the others from copies."""

    def __init__(self, tensors: Sequence[Tensor], spare_copies: int) -> None:
        self._spare_copies = spare_copies
        self._captured: list[tuple[Graph, dict[int, Array], Outcome]] = []  # At most one.
        captured = self._captured  # It would keep the memory of a dropped model.
        self._staying = {
            at: (weakref.ref(x.untyped_storage(), lambda _: captured.clear()), array_of(x)._view.layout)
            for at, x in enumerate(tensors if spare_copies >= 0 else ())
        }

    def is_worth_replaying(self, tensors: Sequence[Tensor], arrays: Sequence[Array]) -> bool:
        if self._spare_copies < 0:
            return False
        for at, (storage, layout) in list(self._staying.items()):
            if storage() is not tensors[at].untyped_storage() or arrays[at]._view.layout != layout:
                del self._staying[at]
                self._spare_copies -= 1 if arrays[at].nbytes <= _MAX_BYTES // 8 else self._spare_copies + 1
                self._captured.clear()
        return self._spare_copies >= 0

    def replay(self, arrays: Sequence[Array], function: Callable[[Sequence[Array]], Outcome]) -> Outcome:
        """The next replay overwrites the outcome."""
        if self._captured:
            graph, copies, outcome = self._captured[0]
            for at, copy in copies.items():
                assign(copy._view, arrays[at]._view)
            graph.replay()
            return outcome
        copies = {at: x.copy() for at, x in enumerate(arrays) if at not in self._staying}
        with capture() as graph:
            outcome = function([copies.get(at, x) for at, x in enumerate(arrays)])
        self._captured.append((graph, copies, outcome))
        return outcome
