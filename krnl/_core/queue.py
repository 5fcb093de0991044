"""Queue: plain calls wait here briefly, so that those which feed one another can share a kernel.

A queued call is complete but for its dispatch: it is checked, and its output has memory. So the queue can always be
launched call by call, with nothing left that could fail.

The calls fall into runs, between which no value passes that a call in the queue made. A dropped array's memory serves
later calls at once, as it does without a queue. That is safe because its value never has to outlast its own run.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any
from weakref import ref

from .._base.errors import OutOfMemoryError
from .._launch.executor import Call, Executor
from .._runtime import captures, stream
from .._runtime.background import Worker
from .._runtime.captures import OPEN
from .._runtime.pool import Storage
from .._runtime.steps import Launch
from .prepared import Prepared
from .runs import Queued, Runs, run_starts
from .view import View

# A loop's runs repeat only if the queue is always launched at the same place in it. So from the LONG length on, it is
# launched when its last few calls are a landmark: those before the start of a run, in the last queue that was full.
LONG, MAX_CALLS = 48, 128
_LANDMARK_CALLS = 6
_MAX_LARGE_RUNS = 8  # Each may hold an input that the program has dropped.
_IDLE_SECONDS = 0.002  # Large work that has waited so long is launched by a thread.
_LINGERING_STEPS = 50  # That thread ends after so many such times with no large call.

_CLOSED = object()  # In place of the view by which an array is used, if no call that uses it can be queued.


class Queue:
    """Use it under the engine's lock."""

    def __init__(self, executor: Executor, owner: Callable[[], object], is_on: bool) -> None:
        self.is_on, self.runs = is_on, Runs(executor, owner)
        self._executor, self._engine, self._owner = executor, executor.engine, owner
        self._stats = executor.engine.stream.stats
        self._calls: list[Queued] = []
        self._forget()
        self._landmark: list[Any] = []  # The params of the calls before a good place to launch.
        self._usual_length = LONG  # At which the landmark last came.
        self._ready: list[Launch] = []  # What a launch has yet to give to the stream.
        self._ready_from = 0  # The stream's position at which they begin.
        self._watcher, self._idle_steps = Worker(self._launch_if_idle), 0
        self._engine.pool.before_release = lambda: self.launch(may_merge=False)

    def _forget(self) -> None:
        # For each array, the first view of it, which keeps it alive; or only its lease, if a queued call made it.
        self._uses: dict[ref[Storage] | None, Any] = {None: _CLOSED}  # A traced array has no lease.
        self._written: set[ref[Storage]] = set()  # In place.
        self._read_in_several_ways: set[ref[Storage]] = set()
        self._ends: list[int] = []  # The last calls of large runs.
        self._bytes = 0  # The cost of the calls.
        self._checks_from = 0  # The length from which each call asks `_make_way`.

    def add_usual(self, kind: Prepared, a: View, b: View | None, scalars: bytes) -> View | None:
        """Do what `bind.start` and `add` would for an elementwise call on one or two arrays, and return its output.

        That is new, or else `a`. Most calls are such, so this is written out with no loop. None means nothing was done.
        """
        engine = self._engine
        with engine.lock:
            if OPEN or engine.recorder or engine.driver.failure is not None:
                return None
            if len(self._calls) >= self._checks_from:
                self._make_way((a, b or a))
            uses = self._uses
            fits = (use := uses.setdefault(a.storage.lease, a)) is a.name or use is a or self._fits(a, use)
            if b is not None and (use := uses.setdefault(b.storage.lease, b)) is not b.name and use is not b:
                fits = self._fits(b, use) and fits
            if fits and kind.new:
                shape, dtype, size = kind.new[0]
                output = View(a.device, engine.pool.allocate(size), dtype, shape)
                if uses is not self._uses:  # The pool had to launch the queue.
                    return None
                lease = output.storage.lease
                uses[lease] = lease
            elif fits and (lease := a.storage.lease) not in self._read_in_several_ways:
                self._written.add(lease)
                output = a
            else:
                had_calls = bool(self._calls)
                self.launch()
                return self.add_usual(kind, a, b, scalars) if had_calls else None
            if b is None:
                call: Call = kind.executable, scalars, a.address, output.address
                self._append((kind, call, (a.name, output.name), lease))
            else:
                call = kind.executable, scalars, a.address, b.address, output.address
                self._append((kind, call, (a.name, b.name, output.name), lease))
        return output

    def add(self, kind: Prepared, operands: Sequence[View], scalars: bytes) -> bool:
        """Queue a call whose last operand is its output. If it cannot be, launch the queue and return False."""
        if len(self._calls) >= self._checks_from:
            if not (self._calls or self._ready or kind.primitive.is_elementwise):
                return False
            self._make_way(operands)
        uses, output, fits = self._uses, operands[-1], True
        lease, call, names = output.storage.lease, [kind.executable, scalars], []
        for view in operands:
            call.append(view.address)  # type: ignore[arg-type]
            names.append(view.name)
            if (use := uses.setdefault(view.storage.lease, view)) is not view and use is not view.name:
                fits = self._fits(view, use) and fits
        if not kind.primitive.is_elementwise:
            if fits := fits and bool(kind.new) and operands[0].is_whole and self._continues_a_run(operands):
                scratch = list(map(self._engine.pool.allocate, kind.executable.temporaries))  # type: ignore[union-attr]
                call += [x.address for x in scratch]  # type: ignore[misc]
                names += [x.lease for x in scratch]
                uses[lease], fits = _CLOSED, uses is self._uses  # A reduction ends its kernel. The pool may launch.
        elif kind.new:
            uses[lease] = lease
        elif fits := fits and lease not in self._read_in_several_ways:
            self._written.add(lease)
        if fits:
            self._append((kind, tuple(call), names, lease))
            return True
        had_calls = bool(self._calls)
        self.launch()
        return had_calls and self.add(kind, operands, scalars)

    def _append(self, queued: Queued) -> None:
        self._calls.append(queued)
        self._stats.dispatches += 1  # For a program that holds on to the Stats.
        self._bytes += queued[0].cost
        if self._bytes >= stream.SUBMIT_BYTES:
            self._idle_steps = 0
            if self._checks_from:
                self._checks_from = 0
                self._watcher.wake()

    def launch(self, may_merge: bool = True) -> None:
        """Give the queued calls to the stream. After an interrupt, the next launch goes on where this one stopped."""
        commands = self._engine.stream
        if calls := self._calls:
            try:
                ready = self.runs.launches(calls) if may_merge and len(calls) > 1 else self.runs.unmerged(calls)
            except OutOfMemoryError:
                ready = self.runs.unmerged(calls)
            if calls is self._calls:  # Or else the pool has launched them.
                self._ready, self._ready_from, self._calls, self._checks_from = ready, commands.position, [], 0
                self._stats.dispatches -= len(calls)
        self._forget()
        if OPEN and captures.current():
            with captures.paused():  # They were made outside it.
                return self.launch()
        commands.dispatch(self._ready[commands.position - self._ready_from :])
        self._ready, self._engine.launch_queued = [], None

    def _make_way(self, operands: Sequence[View]) -> None:
        """Before a call on these operands, launch the queue if that is due."""
        if not self._calls:
            if self._ready or len(self._uses) > 1:  # A launch was interrupted.
                self.launch()
        elif (len(self._calls) >= LONG and self._is_full()) or self._has_finished_runs(operands):
            self.launch()
        else:
            return
        self._engine.launch_queued, self._checks_from = self.launch, self._usual_length

    def _fits(self, view: View, use: Any) -> bool:
        """Whether a call may read an array that others use by another View. What they write has only one name."""
        if use is _CLOSED or use is (lease := view.storage.lease):
            return False
        if use.name != view.name:
            self._read_in_several_ways.add(lease)
            return lease not in self._written
        return True

    def _continues_a_run(self, operands: Sequence[View]) -> bool:
        for view in operands:
            if self._uses.get(lease := view.storage.lease) is lease or lease in self._written:
                return True
        return False

    def _is_full(self) -> bool:
        """Whether a long queue has come to the landmark, or to its limit, where it takes a new landmark."""
        calls = self._calls
        if len(calls) >= MAX_CALLS:
            # The last runs may be unfinished, so one from the middle shows better where runs begin.
            middle = [start for start in run_starts(calls) if _LANDMARK_CALLS <= start <= MAX_CALLS // 2]
            self._landmark, self._usual_length = self._params_before(middle[-1] if middle else len(calls)), LONG
            return True
        is_likely = bool(self._landmark) and calls[-1][0].params is self._landmark[-1]
        if is_there := is_likely and self._params_before(len(calls)) == self._landmark:
            self._usual_length = len(calls)
        return is_there

    def _params_before(self, end: int) -> list[Any]:
        return [call[0].params for call in self._calls[end - _LANDMARK_CALLS : end]]

    def _has_finished_runs(self, operands: Sequence[View]) -> bool:
        """Whether large work should start. A run is over once its result is dropped unread, as between formulas."""
        if self._bytes < stream.SUBMIT_BYTES:
            return False
        calls = self._calls
        last, _, names, result = calls[-1]
        if not last.new and names[-1] not in names[:-1]:  # An assignment ends a formula too.
            return True
        if self._continues_a_run(operands):
            return False
        if result() is None:
            return True
        # A run has not ended if a later call uses its result, which is the last of its names.
        self._ends = [at for at in self._ends if not any(calls[at][2][-1] in later[2] for later in calls[at + 1 :])]
        self._ends.append(len(calls) - 1)
        return len(self._ends) >= _MAX_LARGE_RUNS or any(calls[at][3]() is None for at in self._ends)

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
