"""Repeats: batches that a loop submits again and again, which are then recorded only once."""

from __future__ import annotations

from collections.abc import Sequence

from .bindings import Bindings
from .drivers.interface import Driver, Handle
from .steps import Step, encode

MAX_BATCHES = 128
_SIGHTINGS = 64  # A recording that lasts can take a driver as long to make as this many that do not.


class Repeats:
    def __init__(self, driver: Driver, bindings: Bindings) -> None:
        self._driver, self._bindings = driver, bindings
        self._counts: dict[int, int] = {}  # By hash, so that a batch which never repeats is not kept.
        self._recordings: dict[tuple[object, ...], Handle] = {}

    @property
    def is_full(self) -> bool:
        return len(self._counts) + len(self._recordings) >= MAX_BATCHES

    def recording(self, steps: Sequence[Step], first: int, always_waits: bool) -> Handle | None:
        """A recording of these steps, if they have come often enough. `first` is as for `encode`."""
        if (found := self._recordings.get(key := (first % 2, *steps))) is None and not self.is_full:
            self._counts[name] = count = self._counts.get(name := hash(key), 0) + 1
            if count >= _SIGHTINGS:
                commands = encode(steps, self._bindings, first, always_waits)
                found = self._recordings[key] = self._driver.create_recording(commands)
        return found

    def free(self) -> None:
        """Forget all. None may be running."""
        self._counts.clear()
        while self._recordings:
            self._driver.free_recording(self._recordings.popitem()[1])
