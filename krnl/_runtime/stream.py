"""The command stream: commands run in order, are submitted in batches, and are waited for only on demand.

A command is a step in a list until its batch is submitted. So an interrupt cannot leave half of one.
"""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from . import captures
from .bindings import Bindings
from .captures import OPEN
from .drivers.interface import Batch, Buffer, DriverError, Handle, WatchedDriver
from .recording import Recording
from .repeats import Repeats
from .steps import Launch, Step, Transfer, encode, is_validated
from .timeline import Timeline

# A batch that moves this much is worth starting at once, while the host goes on.
SUBMIT_BYTES = 64 << 20
# A submit can cost the host 50 µs and the device 10, so in a burst of calls each batch may be a few times the
# size of the one that keeps the device busy meanwhile. Small batches grow slowly, as the device is soon done with one.
_BURST_SECONDS, _BURST_GROWTH, _SLOW_GROWTH = 0.001, 3, 1.25
MAX_IN_FLIGHT = 32
MAX_BINDINGS = 4096
# A thread that sleeps on a fence can wake 0.3 ms late, so a short wait polls instead, as CUDA's does.
POLL_SECONDS = 0.02
_WAIT_SLICE_NANOSECONDS = 100_000_000  # Between slices, Python can handle Ctrl-C.


@dataclass(slots=True, kw_only=True)
class Stats:
    """Counts since the device was opened."""

    dispatches: int = 0
    submits: int = 0
    compiles: int = 0
    """Runs of the shader compiler that a call waited for. Prebuilt and cached kernels need none."""


class Stream:
    def __init__(self, driver: WatchedDriver, max_burst_bytes: int, polls: bool) -> None:
        self.stats = Stats()
        self.max_bytes = max(max_burst_bytes, SUBMIT_BYTES)  # No batch grows once it moves this much.
        self.discarded: deque[Recording] = deque()  # Any thread may add to it. They are freed once they are idle.
        self.timeline: Timeline | None = None  # While it is set, commands are timed.
        self.always_waits = is_validated()
        self._driver, self._max_commands = driver, driver.commands_per_batch
        self._poll_seconds = POLL_SECONDS if polls else 0
        self._burst_bytes, self._burst_ends = 0, 0.0
        self._bindings = Bindings(driver)
        self._repeats = Repeats(driver, self._bindings)
        self._idle: list[Batch] = []
        self._in_flight: dict[int, Batch] = {}  # By ticket, which counts submits from 1.
        self._pending: list[Step] = []
        self._bytes = 0  # The cost of those.
        self._submitted = self._finished = 0  # The last ticket of each kind.
        self._taken = 0  # The commands before the pending ones.

    @property
    def next_ticket(self) -> int:
        """The ticket that stands for the next command and all before it, for `wait`."""
        return self._submitted + 1

    @property
    def position(self) -> int:
        """How many commands it has been given. After an interrupt, this tells whether one was taken."""
        return self._taken + len(self._pending)

    def dispatch(self, launches: Sequence[Launch]) -> None:
        if OPEN and (capture := captures.current_on(self)):
            capture.steps += launches
        self.stats.dispatches += len(launches)
        for launch in launches:
            self._pending.append(launch)
            self._bytes += launch.cost
            if self._bytes >= SUBMIT_BYTES or len(self._pending) >= self._max_commands:
                self._submit_if_due()

    def copy(self, source: Buffer, source_offset: int, target: Buffer, target_offset: int, size: int) -> None:
        if OPEN and (capture := captures.current_on(self)):
            capture.steps.append(Transfer((source, target, (source_offset, target_offset, size)), 2 * size))
        self.copy_uncaptured(source, source_offset, target, target_offset, size)

    def copy_uncaptured(
        self, source: Buffer, source_offset: int, target: Buffer, target_offset: int, size: int
    ) -> None:
        self._pending.append(Transfer((source, target, (source_offset, target_offset, size)), 2 * size))
        self._bytes += 2 * size
        self._submit_if_due()

    def submit(self) -> None:
        if self._pending:
            growth = _BURST_GROWTH if self._bytes >= 4 * SUBMIT_BYTES else _SLOW_GROWTH
            self._burst_bytes = min(int(growth * self._bytes), self.max_bytes)
            self._start(None)
            self._burst_ends = time.monotonic() + _BURST_SECONDS

    def replay(self, recording: Recording) -> None:
        if self.timeline:  # Its parts have no timestamps.
            for step in recording.steps:
                self._pending.append(step)
                self._bytes += step.cost
                self.stats.dispatches += type(step) is Launch
                self._submit_if_due()
            return self.submit()
        self.submit()
        for part, dispatches in recording.parts:
            recording.ticket = self._submitted + 1
            self._start(part)
            self.stats.dispatches += dispatches

    def wait(self, ticket: int) -> None:
        if ticket > self._submitted:
            if self._pending:
                self._start(None)
            ticket = self._submitted
        self._burst_bytes = 0
        poll_until = time.monotonic() + self._poll_seconds
        while self._finished < ticket:
            self._retire_oldest(0 if time.monotonic() < poll_until else _WAIT_SLICE_NANOSECONDS)
        if self._repeats.is_full and self._finished == self._submitted:
            self._repeats.free()
        if self.discarded:
            self._free_discarded()

    def synchronize(self) -> None:
        self.wait(self._submitted + 1)

    def unbind(self, buffer: Buffer | None = None) -> None:
        """Finish all work, and forget the bindings of a buffer or of all."""
        self.synchronize()
        self._repeats.free()
        self._bindings.free(buffer)

    def _submit_if_due(self) -> None:
        if len(self._pending) >= self._max_commands or (
            self._bytes >= SUBMIT_BYTES and (self._bytes >= self._burst_bytes or time.monotonic() > self._burst_ends)
        ):
            self.submit()

    def _start(self, recording: Handle | None) -> None:
        """Submit a recording, or else the pending commands. If this fails, they are either started or still pending."""
        if self._submitted - self._finished >= MAX_IN_FLIGHT:
            self.wait(self._submitted - MAX_IN_FLIGHT + 1)
        elif not self._idle and self._finished < self._submitted:
            self._retire_oldest(0)
        if len(self._bindings) >= MAX_BINDINGS:
            self.wait(self._submitted)
            self._repeats.free()
            self._bindings.free()
        if self.discarded:
            self._free_discarded()
        if recording is None and len(self._pending) < self._max_commands and not self.timeline:
            recording = self._repeats.recording(self._pending, self._taken, self.always_waits)
        ticket, taken = self._submitted + 1, self.position
        batch = self._in_flight[ticket] = self._idle.pop() if self._idle else self._driver.create_batch()
        try:
            if recording is None:
                if self.timeline:
                    self.timeline.batches[ticket] = self._pending
                commands = encode(self._pending, self._bindings, self._taken, self.always_waits or bool(self.timeline))
                batch.record(commands, self.timeline is not None)
                batch.submit()
            else:
                batch.submit_recording(recording)
            self._pending, self._taken, self._bytes, self._submitted = [], taken, 0, ticket
        except BaseException as error:
            if batch.is_running():
                self._pending, self._taken, self._bytes, self._submitted = [], taken, 0, ticket
            if isinstance(error, DriverError):
                self._driver.failure = str(error)
            raise
        self.stats.submits += 1

    def _retire_oldest(self, nanoseconds: int) -> None:
        oldest = self._finished + 1
        try:
            is_done = self._in_flight[oldest].wait(nanoseconds)
        except DriverError as error:
            self._driver.failure = str(error)
            raise
        if is_done:
            if self.timeline and (steps := self.timeline.batches.pop(oldest, None)):
                self.timeline.add(steps, self._in_flight[oldest].timestamps(len(steps) + 1))
            self._finished = oldest
            self._idle.append(self._in_flight.pop(oldest))

    def _free_discarded(self) -> None:
        while self.discarded and self.discarded[0].ticket <= self._finished:
            self.discarded.popleft().free()
