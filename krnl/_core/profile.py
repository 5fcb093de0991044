"""Profiling: where a device's time goes."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from .._base.errors import DeviceError
from .._runtime import captures
from .._runtime.timeline import Span, Timeline
from .device import Device, DeviceLike, resolve

# Perfetto drops an event that overlaps the one before, as rounding to its nanoseconds could make it.
_GAP_MICROSECONDS = 0.002


class KernelTime(NamedTuple):
    """All runs of one kernel, or all uploads, downloads or copies."""

    name: str
    calls: int
    seconds: float
    bytes: int


class Profile:
    """The device's work in a `with krnl.profile()` block. Printed, it is a table.

    Example:
        >>> with krnl.profile() as p:
        ...     x = krnl.ones(2)
        >>> isinstance(p, krnl.Profile)
        True
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self._timeline: Timeline | None = None

    @property
    def kernels(self) -> list[KernelTime]:
        """A named tuple of `name`, `calls`, `seconds` and `bytes` for each kernel, with the longest time first."""
        by_name = defaultdict(list)
        for span in self._spans():
            by_name[span.name].append(span)
        rows = [
            KernelTime(name, len(own), sum(x.seconds for x in own), sum(x.bytes for x in own))
            for name, own in by_name.items()
        ]
        return sorted(rows, key=lambda row: -row.seconds)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a trace in Chrome's JSON format, which Perfetto opens.

        Args:
            path: The file to write.

        Example:
            >>> import json, pathlib, tempfile
            >>> with krnl.profile() as p:
            ...     x = krnl.ones(2)
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     p.save(path := pathlib.Path(folder, "trace.json"))
            ...     list(json.loads(path.read_text()))
            ['traceEvents']
        """
        track = {"pid": 1, "tid": 1}
        events = [{"ph": "M", "name": "thread_name", "args": {"name": self._device.name}, **track}]
        for name, size, start, seconds in self._spans():
            times = {"ts": start * 1e6, "dur": max(seconds * 1e6 - _GAP_MICROSECONDS, 0)}
            events.append({"ph": "X", "name": name, "args": {"bytes": size}, **times, **track})
        Path(path).write_text(json.dumps({"traceEvents": events}), encoding="utf-8")

    def __repr__(self) -> str:
        rows = self.kernels
        total = KernelTime("total", *(sum(row[at] for row in rows) for at in (1, 2, 3)))  # type: ignore[misc]
        width = max(len(row.name) for row in (*rows, total)) + 1
        lines = [f"{'Kernel':{width}}{'Calls':>8}{'ms':>11}{'Share':>8}{'GB/s':>9}"]
        for name, calls, seconds, size in (*rows, total):
            share, speed = (seconds / total.seconds, size / seconds / 1e9) if seconds else (0, 0)
            lines.append(f"{name:{width}}{calls:8}{seconds * 1e3:11.3f}{share:8.1%}{speed:9.1f}")
        return "\n".join(lines)

    def __enter__(self) -> Profile:
        with self._device._engine as engine:
            captures.refuse_waiting("profile")
            if not engine.clock.bits:
                cause = self._device.name if engine.driver.has_uniform_buffers else "a stock Kompute"
                raise DeviceError(f"{cause} has no timestamps for compute work, so it cannot be profiled")
            if engine.stream.timeline:
                raise RuntimeError("this device is being profiled already, and profiles do not nest")
            engine.stream.synchronize()
            engine.stream.timeline = self._timeline = Timeline(engine.clock)
        return self

    def __exit__(self, *exception: object) -> None:
        engine = self._device._engine
        with engine.lock:  # Or another thread could submit timed work that no timeline would take.
            try:
                self._spans()
            finally:
                engine.stream.timeline = None

    def _spans(self) -> list[Span]:
        """All that has run. Inside the block, this first waits for the work so far."""
        if self._timeline is None:
            return []
        engine = self._device._engine
        if engine.stream.timeline is self._timeline and engine.failure is None:
            self._device.synchronize()
        return self._timeline.spans


def profile(device: DeviceLike | None = None) -> Profile:
    """Time each kernel and transfer on a device, in a `with` block, by Vulkan's timestamps.

    It takes in the work of all threads, and waits for the device at both ends. Meanwhile, no two kernels overlap.

    Args:
        device: The device to watch, by default `krnl.default_device()`.

    Example:
        >>> x = krnl.ones(1000, "f32")
        >>> with krnl.profile() as p:
        ...     y = krnl.exp(x)
        >>> [(kernel.name, kernel.calls) for kernel in p.kernels]
        [('exp_f32', 1)]
    """
    return Profile(resolve(device))
