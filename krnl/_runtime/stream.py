"""The command stream: commands run in order, are submitted in batches, and are waited for only on demand."""

from __future__ import annotations

import time
from collections import deque
from dataclasses import dataclass

from .driver import Batch, Buffer, Driver, Handle

# A batch that moves this much is worth starting at once, while the host goes on.
SUBMIT_BYTES = 64 << 20
# A submit can cost the host 50 µs and the device 10, so in a burst of calls each batch may be a few times the
# size of the one that keeps the device busy meanwhile. Only a discrete GPU is quick enough for large ones.
_BURST_SECONDS, _BURST_GROWTH, _BURST_BYTES = 0.001, 3, 8 << 30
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
    """Runs of the shader compiler. Prebuilt and cached kernels need none."""


@dataclass(frozen=True, eq=False, slots=True)
class Pipeline:
    handle: Handle
    block_size: int
    repeats: int


class Stream:
    def __init__(self, driver: Driver, max_groups: int, device_kind: str) -> None:
        self.stats = Stats()
        self._driver = driver
        self._max_groups = max_groups
        self._poll_seconds = 0 if device_kind == "cpu" else POLL_SECONDS  # Polling would take a core from it.
        self._most_bytes = _BURST_BYTES if device_kind == "discrete" else 0
        self._burst_bytes, self._burst_ends = 0, 0.0
        self._bindings: dict[tuple[Pipeline, tuple[Buffer, ...]], Handle] = {}
        self._idle: list[Batch] = []
        self._in_flight: deque[Batch] = deque()
        self._open: Batch | None = None
        self._commands = self._bytes = 0
        self._submitted = 0

    @property
    def ticket(self) -> int:
        """Stands for all the commands so far, for `wait`."""
        return self._submitted + (self._commands > 0)

    def dispatch(
        self,
        pipeline: Pipeline,
        buffers: tuple[Buffer, ...],
        push_constants: bytes,
        groups: int,
        moved_bytes: int,
    ) -> None:
        """The grid may hold a few more groups than asked for; kernels check their index."""
        binding = self._bindings.get((pipeline, buffers))
        if binding is None:
            if len(self._bindings) == MAX_BINDINGS:
                self.unbind()
            binding = self._bindings[pipeline, buffers] = self._driver.bind(pipeline.handle, buffers)
        rows = -(-groups // self._max_groups)
        (self._open or self._begin()).dispatch(binding, push_constants, -(-groups // rows), rows)
        self.stats.dispatches += 1
        self._recorded(moved_bytes)

    def copy(self, source: Buffer, source_offset: int, target: Buffer, target_offset: int, size: int) -> None:
        (self._open or self._begin()).copy(source, source_offset, target, target_offset, size)
        self._recorded(2 * size)

    def submit(self) -> None:
        if self._open is not None and self._commands:
            self._burst_bytes = min(_BURST_GROWTH * self._bytes, self._most_bytes)
            batch, self._open, self._commands, self._bytes = self._open, None, 0, 0
            batch.submit()
            self._burst_ends = time.monotonic() + _BURST_SECONDS
            self._in_flight.append(batch)
            self._submitted += 1
            self.stats.submits += 1

    def wait(self, ticket: int) -> None:
        if ticket > self._submitted:
            self.submit()
        self._burst_bytes = 0
        poll_until = time.monotonic() + self._poll_seconds
        while self._in_flight and self._submitted - len(self._in_flight) < ticket:
            self._retire_oldest(0 if time.monotonic() < poll_until else _WAIT_SLICE_NANOSECONDS)

    def synchronize(self) -> None:
        self.wait(self.ticket)

    def unbind(self, buffer: Buffer | None = None) -> None:
        """Finish all work, and forget the bindings of a buffer or of all."""
        self.synchronize()
        for key in [key for key in self._bindings if buffer is None or buffer in key[1]]:
            self._driver.unbind(self._bindings.pop(key))

    def _begin(self) -> Batch:
        if len(self._in_flight) == MAX_IN_FLIGHT:
            self.wait(self._submitted - MAX_IN_FLIGHT + 1)
        elif self._in_flight and not self._idle:
            self._retire_oldest(0)
        self._open = self._idle.pop() if self._idle else self._driver.create_batch()
        return self._open

    def _recorded(self, moved_bytes: int) -> None:
        self._commands += 1
        self._bytes += moved_bytes
        if self._commands >= self._driver.commands_per_batch or (
            self._bytes >= SUBMIT_BYTES and (self._bytes >= self._burst_bytes or time.monotonic() > self._burst_ends)
        ):
            self.submit()

    def _retire_oldest(self, nanoseconds: int) -> None:
        if self._in_flight[0].wait(nanoseconds):
            self._idle.append(self._in_flight.popleft())
