"""Recording: captured steps as the driver's reusable recordings, with bindings of their own."""

from __future__ import annotations

from collections.abc import Sequence

from .bindings import Bindings
from .drivers.interface import Driver, Handle
from .steps import Launch, Step, encode

COMMANDS_PER_RECORDING = 4096


class Recording:
    def __init__(self, driver: Driver) -> None:
        self.parts: list[tuple[Handle, int]] = []  # One a submit, each with its number of dispatches.
        self.steps: Sequence[Step] = ()
        self.ticket = 0  # The last submit that uses it.
        self._driver, self._bindings = driver, Bindings(driver)

    def record(self, steps: Sequence[Step], bytes_per_recording: int, always_waits: bool) -> None:
        self.steps, start, moved = steps, 0, 0
        for end, step in enumerate(steps, start=1):
            moved += step.cost
            if moved >= bytes_per_recording or end - start == COMMANDS_PER_RECORDING or end == len(steps):
                part = steps[start:end]
                recording = self._driver.create_recording(encode(part, self._bindings, start, always_waits))
                self.parts.append((recording, sum(type(each) is Launch for each in part)))
                start, moved = end, 0

    def free(self) -> None:
        while self.parts:
            self._driver.free_recording(self.parts.pop()[0])
        self._bindings.free()
