"""Recording: captured steps as the driver's reusable recordings, with bindings of their own."""

from __future__ import annotations

from collections.abc import Sequence

from .captures import Launch
from .drivers.interface import Buffer, Command, Copy, Driver, Handle

COMMANDS_PER_RECORDING = 4096


class Recording:
    def __init__(self, driver: Driver) -> None:
        self.recordings: list[tuple[Handle, int]] = []  # One a submit, each with its number of dispatches.
        self.ticket = 0  # The last submit that uses it.
        self._driver = driver
        self._bindings: dict[tuple[int, tuple[Buffer, ...]], Handle] = {}

    def record(self, steps: Sequence[tuple[Launch | Copy, int]], bytes_per_recording: int) -> None:
        commands: list[Command] = []
        moved = dispatches = 0
        for count, (step, moved_bytes) in enumerate(steps, start=1):
            if isinstance(step, Launch):
                commands.append((self._bind(step), step.push_constants, step.groups_x, step.groups_y))
                dispatches += 1
            else:
                commands.append(step)
            moved += moved_bytes
            if moved >= bytes_per_recording or len(commands) == COMMANDS_PER_RECORDING or count == len(steps):
                self.recordings.append((self._driver.create_recording(commands), dispatches))
                commands, moved, dispatches = [], 0, 0

    def free(self) -> None:
        while self.recordings:
            self._driver.free_recording(self.recordings.pop()[0])
        while self._bindings:
            self._driver.unbind(self._bindings.popitem()[1])

    def _bind(self, launch: Launch) -> Handle:
        key = (id(launch.pipeline), launch.buffers)
        if key not in self._bindings:
            self._bindings[key] = self._driver.bind(launch.pipeline, launch.buffers)
        return self._bindings[key]
