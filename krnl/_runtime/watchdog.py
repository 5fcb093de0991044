"""How much work goes into one submit. A display driver resets a GPU that takes about two seconds over one.

Vulkan does not tell a device's speed, but a discrete GPU's grows with its memory. Any other is taken to be slow.
"""

from __future__ import annotations

from .capabilities import DeviceInfo

_MIN_SEGMENT_BYTES = 128 << 20
_MAX_BURST_BYTES = 8 << 30


def segment_bytes(info: DeviceInfo) -> int:
    """The most that one dispatch may take of an array."""
    return max(info.memory_bytes // 16 if info.kind == "discrete" else 0, _MIN_SEGMENT_BYTES)


def dispatch_cost(segment_bytes: int) -> int:
    """The bytes that could be moved in the time of one dispatch: a few tenths of a second at worst."""
    return 32 * max(segment_bytes, _MIN_SEGMENT_BYTES)


def burst_bytes(info: DeviceInfo) -> int:
    """The bytes moved at which a batch is submitted even in a burst of calls."""
    return min(info.memory_bytes // 8, _MAX_BURST_BYTES) if info.kind == "discrete" else 0
