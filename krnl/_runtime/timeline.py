"""Timeline: when the device ran each command, from Vulkan's timestamps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .steps import Step


class Clock(NamedTuple):
    """A queue's counter. It has no bits if the queue cannot write timestamps."""

    bits: int = 0
    nanoseconds_per_tick: float = 0


class Span(NamedTuple):
    name: str
    bytes: int
    start: float  # In seconds, from the first command's.
    seconds: float


class Timeline:
    def __init__(self, clock: Clock) -> None:
        self.spans: list[Span] = []
        self.batches: dict[int, Sequence[Step]] = {}  # The unfinished ones, by ticket.
        self._clock = clock
        self._origin: int | None = None

    def add(self, steps: Sequence[Step], ticks: Sequence[int]) -> None:
        """Note a finished batch, which has a timestamp before its first command and after each."""
        if self._origin is None:
            self._origin = ticks[0]
        bits, period = self._clock
        times = [(tick - self._origin) % (1 << bits) * period * 1e-9 for tick in ticks]
        for step, start, end in zip(steps, times, times[1:], strict=False):
            self.spans.append(Span(step.name, step.moved_bytes, start, end - start))
