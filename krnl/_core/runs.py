"""Runs: which sequences of queued calls repeat, and the merged kernels of those that do."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeAlias
from weakref import ref

from .._base.cache import BoundedCache
from .._launch.executor import Executable, Executor, Launch
from .._runtime.background import Worker
from .._runtime.blocks import Block
from .._runtime.pool import Storage
from .prepared import Prepared
from .registry import hooks

REPEATS = 3  # A run is merged once it has been seen so often.
_REMEMBERED_RUNS = 1024
_MAX_WAITING = 64


# A queued call: its kind, a name for each operand, their memory, its packed scalars, and its output, weakly.
# Equal names mean the same elements. The last item keeps alive those operands that no queued call made.
Call: TypeAlias = tuple[Prepared, list[Hashable], list[Sequence[Block]], bytes, ref[Storage], list[Storage]]


class Run(NamedTuple):
    """Calls that feed one another, without their memory and scalars."""

    kinds: tuple[Prepared, ...]
    wiring: tuple[int, ...]  # For each operand and temporary of each call in turn, the first that has the same name.
    is_dropped: tuple[bool, ...]  # Each call's output.


class Step(NamedTuple):
    executable: Executable
    slots: Sequence[int]  # Each is one of the run's operands, or past those, one of the scratch arrays.
    scalars: Sequence[int | bytes]  # The scalars of a call, by its number, or constants.


class Merged(NamedTuple):
    """Fewer kernels that do what a run does."""

    steps: Sequence[Step]
    scratch: Sequence[int]  # The bytes of each array.


class Runs:
    def __init__(self, executor: Executor, owner: Callable[[], object]) -> None:
        """`owner` gives the device, which closes once it is dropped, or else None."""
        self._executor, self._owner = executor, owner
        self._counts, self._merged = BoundedCache(_REMEMBERED_RUNS), BoundedCache(_REMEMBERED_RUNS)
        self._waiting: dict[Run, int] = {}  # To be merged, with their counts.
        self.worker = Worker(self._merge_one)

    def launches(self, calls: Sequence[Call]) -> list[Launch] | None:
        """The merged dispatches of these calls, or None if there are none yet."""
        kinds, names, blocks, scalars, weak_outputs, _ = zip(*calls, strict=True)
        outputs = [output() for output in weak_outputs]  # Held, so that no scratch array takes the place of one.
        firsts: dict[Hashable, int] = {}
        wiring = tuple(map(firsts.setdefault, itertools.chain(*names), itertools.count()))
        run = Run(kinds, wiring, tuple([output is None for output in outputs]))
        if not (merged := self._merged.find(run)):
            if merged is None:
                self._count(run)
            return None
        scratch = list(map(self._executor.engine.pool.allocate, merged.scratch))
        memory, launches = [*itertools.chain(*blocks), *[storage.blocks for storage in scratch]], []
        for executable, slots, parts in merged.steps:
            own = [memory[slot] for slot in slots]
            packed = b"".join([scalars[part] if type(part) is int else part for part in parts])
            launches += [self._executor.addressed(command, own, packed) for command in executable.commands]
        return launches

    def _count(self, run: Run) -> None:
        self._counts.put(run, count := (self._counts.find(run) or 0) + 1)
        if run in self._waiting:
            self._waiting[run] = count
        elif count >= REPEATS and len(self._waiting) < _MAX_WAITING:
            self._waiting[run] = count
            self.worker.wake()

    def _merge_one(self) -> bool:
        waiting, device = self._waiting.copy(), self._owner()
        if not waiting or device is None or self._executor.engine.failure:
            return False
        run = max(waiting, key=waiting.__getitem__)
        if self._merged.find(run) is None:
            self._merged.put(run, False)  # So it stays, if it cannot be merged.
            self._merged.put(run, hooks.merge(self._executor, run) or False)
        del self._waiting[run]
        return True
