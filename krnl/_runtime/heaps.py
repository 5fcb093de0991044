"""Heaps: where the pool's buffers come from."""

from __future__ import annotations

import mmap
from collections.abc import Iterable

from .._base.errors import OutOfMemoryError
from .capabilities import DeviceInfo
from .drivers.interface import Buffer, Driver


class Heaps:
    """The device's own memory, and `overflow_bytes` of the host's, which some integrated GPUs need beside it."""

    def __init__(self, driver: Driver, info: DeviceInfo, overflow_bytes: int) -> None:
        self._driver, self._is_cpu = driver, info.kind == "cpu"
        self._local_bytes, self._can_overflow = info.memory_bytes - overflow_bytes, overflow_bytes > 0

    def allocate(self, size: int, others: Iterable[Buffer]) -> Buffer:
        """Make a buffer beside the others, or raise OutOfMemoryError."""
        if self._can_overflow:
            return self._in_either_heap(size, others)
        # Lavapipe 26 reports success when the host refuses it memory, and crashes at the first use.
        has_room = not self._is_cpu or _host_can_map(size)
        buffer = self._driver.allocate(size, on_host=False)
        if not has_room:
            self._driver.free(buffer)
            raise OutOfMemoryError
        return buffer

    def _in_either_heap(self, size: int, others: Iterable[Buffer]) -> Buffer:
        """Leave a quarter of the device's own heap to the display while the host's has room.

        This counts the bytes, since a driver may page rather than refuse.
        """
        local = size + sum(buffer.size for buffer in others if buffer.mapped is None)
        on_host = local > self._local_bytes * 3 // 4
        try:
            return self._driver.allocate(size, on_host)
        except OutOfMemoryError:
            if local > self._local_bytes:
                raise
            return self._driver.allocate(size, not on_host)


def _host_can_map(size: int) -> bool:
    try:
        mmap.mmap(-1, size).close()
    except OSError:
        return False
    return True
