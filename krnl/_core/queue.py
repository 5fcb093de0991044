"""Queue: plain calls wait here briefly, so that those which feed one another can share a kernel.

A queued call is complete but for its dispatch: it is checked, and its output has memory. So the queue can always be
launched call by call, with nothing left that could fail.

The calls fall into runs, between which no value passes that a call in the queue made. A dropped array's memory serves
later calls at once, as it does without a queue. That is safe because its value never has to outlast its own run.
"""

from __future__ import annotations

import itertools
import sys
import time
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any
from weakref import ref

from .._base.errors import OutOfMemoryError
from .._launch.executor import Executor, Launch
from .._runtime import captures, stream
from .._runtime.background import Worker
from .._runtime.blocks import Block
from .._runtime.pool import Storage
from .prepared import Prepared
from .runs import Call, Runs

if TYPE_CHECKING:
    from .view import View

# From the first length on, the queue is launched where it was last time, so that a loop's runs repeat.
LONG, MAX_CALLS = 48, 128
_LANDMARK_CALLS = 6
_MAX_LARGE_RUNS = 8  # Each may hold an input that the program has dropped.
_IDLE_SECONDS, _LINGERING_STEPS = 0.002, 50

# How the queued calls use an array: the last that wrote it, and the dtype and name of the one view that all take.
_UNWRITTEN = sys.maxsize
_READ_IN_SEVERAL_WAYS = (_UNWRITTEN, None, None)


class Queue:
    """Use it under the engine's lock."""

    def __init__(self, executor: Executor, owner: Callable[[], object], is_on: bool) -> None:
        self.is_on, self.runs = is_on, Runs(executor, owner)
        self._executor, self._engine, self._owner = executor, executor.engine, owner
        self._stats = executor.engine.stream.stats
        self._calls: list[Call] = []
        self._starts: list[int] = []  # The first call of each run.
        self._uses: dict[ref[Storage], tuple[int, Any, Hashable]] = {}
        self._bytes = self._counted = 0
        self._landmark: list[Any] = []  # The params of the calls before a good place to launch.
        self._ready: list[Launch] = []
        self._ready_from = 0  # The stream's position at which they begin.
        self._watcher, self._idle_steps = Worker(self._launch_if_idle), 0
        self._engine.pool.before_release = lambda: self.launch(may_merge=False)

    def add(
        self, kind: Prepared, operands: Sequence[View], output: Storage, blocks: list[Sequence[Block]], scalars: bytes
    ) -> bool:
        """Queue a call of one output. If it cannot be, launch the queue and return False."""
        if self._ready or (len(self._calls) >= LONG and self._is_full()):
            self.launch()
        if not (self._calls or kind.primitive.is_elementwise):
            return False
        calls, starts, uses = self._calls, self._starts, self._uses
        first = at = len(calls)
        names: list[Hashable] = []
        held, fits = [], True
        try:
            for view in operands:
                lease, dtype = view.storage.lease, view.dtype
                names.append(name := lease if view.is_whole else (lease, view._layout))
                if (use := uses.get(lease)) is None:
                    uses[lease] = _UNWRITTEN, dtype, name
                    held.append(view.storage)
                elif use[1] is not dtype or use[2] != name:
                    fits = fits and use[0] == _UNWRITTEN
                    uses[lease] = _READ_IN_SEVERAL_WAYS
                elif use[0] < first:
                    first = use[0]
            lease = output.lease
            if not kind.new:
                fits = fits and uses[lease] is not _READ_IN_SEVERAL_WAYS
            if kind.primitive.is_elementwise:
                if kind.new:
                    names.append(lease)
                uses[lease] = at, kind.operands[-1].dtype, names[-1]
            elif first < at and kind.new and operands[0].is_whole:  # A reduction ends its kernel, so no view fits.
                names.append(lease)
                uses[lease] = at, None, None
            else:
                self.launch()
                return False
            if first == at and self._bytes >= stream.SUBMIT_BYTES and self._has_finished_runs():
                fits = False
            if not fits:
                self.launch()
                return at > 0 and self.add(kind, operands, output, blocks, scalars)

            commands, temporaries, _ = kind.executable  # type: ignore[misc]
            if temporaries:
                scratch = list(map(self._engine.pool.allocate, temporaries))
                names, blocks = names + [x.lease for x in scratch], blocks + [x.blocks for x in scratch]
                if calls is not self._calls:  # The pool had to launch the queue.
                    self.launch()
                    return False
            while starts and starts[-1] > first:
                starts.pop()
            if first == at:
                starts.append(at)
            self._engine.launch_queued = self.launch
            calls.append((kind, names, blocks, scalars, lease, held))
        except BaseException:
            self.launch(may_merge=False)  # What is noted of the runs may be half done.
            raise
        self._counted += len(commands)
        self._stats.dispatches += len(commands)  # For a program that holds on to the Stats.
        self._bytes += kind.cost
        if self._bytes >= stream.SUBMIT_BYTES:
            self._idle_steps = 0
            self._watcher.wake()
        return True

    def launch(self, may_merge: bool = True) -> None:
        """Give the queued calls to the stream. After an interrupt, the next launch goes on where this one stopped."""
        commands = self._engine.stream
        if calls := self._calls:
            ready = self._merged() if may_merge else self._plain(calls)
            if calls is self._calls:  # Or else the pool has launched them.
                self._ready, self._ready_from, self._calls, self._starts = ready, commands.position, [], []
        self._uses = {}
        self._stats.dispatches, self._counted, self._bytes = self._stats.dispatches - self._counted, 0, 0
        if captures.OPEN and captures.current():
            with captures.paused():  # They were made outside it.
                return self.launch()
        for launch in self._ready[commands.position - self._ready_from :]:
            commands.dispatch(*launch)
        self._ready, self._engine.launch_queued = [], None

    def _merged(self) -> list[Launch]:
        calls, launches = self._calls, []
        if len(calls) == len(self._starts):
            return self._plain(calls)
        try:
            for start, end in itertools.pairwise([*self._starts, len(calls)]):
                run = calls[start:end]
                launches += (end - start > 1 and self.runs.launches(run)) or self._plain(run)
        except OutOfMemoryError:
            return self._plain(calls)
        return launches

    def _plain(self, calls: Sequence[Call]) -> list[Launch]:
        addressed = self._executor.addressed
        return [
            addressed(command, blocks, scalars)
            for kind, _, blocks, scalars, _, _ in calls
            for command in kind.executable.commands  # type: ignore[union-attr]
        ]

    def _is_full(self) -> bool:
        calls = self._calls
        if len(calls) < MAX_CALLS:
            is_likely = self._landmark and calls[-1][0].params is self._landmark[-1]
            return bool(is_likely) and self._params_before(len(calls)) == self._landmark
        # The last runs may be unfinished, so one from the middle shows better where runs begin.
        middle = [start for start in self._starts if _LANDMARK_CALLS <= start <= MAX_CALLS // 2]
        self._landmark = self._params_before(middle[-1] if middle else len(calls))
        return True

    def _params_before(self, end: int) -> list[Any]:
        return [call[0].params for call in self._calls[end - _LANDMARK_CALLS : end]]

    def _has_finished_runs(self) -> bool:
        """A run is over once its result is dropped, which a program does between its formulas."""
        starts = self._starts
        first_result = self._calls[starts[1] - 1 if len(starts) > 1 else -1][4]
        return first_result() is None or len(starts) >= _MAX_LARGE_RUNS

    def _launch_if_idle(self) -> bool:
        """Start large work when the program has turned to something else."""
        self._idle_steps += 1
        time.sleep(_IDLE_SECONDS)
        if self._idle_steps and self._bytes >= stream.SUBMIT_BYTES and (_device := self._owner()):
            with self._engine.lock:
                if self._idle_steps and self._engine.failure is None:
                    self.launch()
                    self._engine.stream.submit()
        return self._idle_steps < _LINGERING_STEPS
