"""The memory pool: arrays are blocks cut from a few large buffers, by best fit.

Commands run in order, so a block can be reused as soon as its array is dropped, with no wait.
"""

from __future__ import annotations

import bisect
import gc
import itertools
from collections import deque
from dataclasses import dataclass

from .._errors import OutOfMemoryError
from .capabilities import Limits
from .driver import Buffer, Driver
from .stream import Stream

# Blocks start and end on this, so a kernel may treat an array's last packet as a whole one.
ALIGNMENT = 256
SLAB_BYTES = 64 << 20
# Offsets within a buffer must fit a signed word.
_MAX_BUFFER_BYTES = 1 << 31
# A block that is this many times smaller than a buffer does not keep it from being released.
_MAX_PINNING = 16
_OTHER_ALLOCATIONS = 16  # Left for staging and the driver.


@dataclass(eq=False, slots=True)
class Block:
    buffer: Buffer
    offset: int
    size: int
    before: Block | None = None
    after: Block | None = None
    free_key: tuple[int, int] | None = None  # Its entry in the free list, if it is free.


class Storage:
    """The memory of an array. Every block but the last is one whole segment."""

    __slots__ = ("_dropped", "blocks")

    def __init__(self, dropped: deque[list[Block]]) -> None:
        self._dropped = dropped
        self.blocks: list[Block] = []

    def __del__(self) -> None:
        # This can run on any thread, in the middle of anything, so it only leaves a note.
        self._dropped.append(self.blocks)


class Pool:
    def __init__(self, driver: Driver, stream: Stream, limits: Limits, limit: int) -> None:
        largest = min(limits.binding_bytes, limits.allocation_bytes, _MAX_BUFFER_BYTES)
        self.segment_bytes = 1 << (largest.bit_length() - 1)
        self.limit = limit
        self.reserved = 0
        self.used = 0  # Up to date after `collect`.
        self._peak = 0
        self._driver, self._stream = driver, stream
        self._slab_bytes = min(SLAB_BYTES, self.segment_bytes)
        self._buffers_left = limits.allocations - _OTHER_ALLOCATIONS
        self._dropped: deque[list[Block]] = deque()
        self._free_keys: list[tuple[int, int]] = []  # (size, serial), sorted.
        self._free: dict[tuple[int, int], Block] = {}
        self._serials = itertools.count()

    def allocate(self, size: int) -> Storage:
        size += -size % ALIGNMENT
        try:
            return self._allocate(size)
        except OutOfMemoryError:
            pass
        if size <= self.limit:
            gc.collect()  # Arrays may be held by nothing but a cycle.
            self.release_idle()
            try:
                return self._allocate(size)
            except OutOfMemoryError:
                pass
        self.release_idle()
        raise OutOfMemoryError(
            f"no room on the device for {size:,} more bytes: {self.used:,} are in use, and the limit is "
            f"{self.limit:,}; drop some arrays, work in pieces, or raise Device.memory.limit"
        )

    def collect(self) -> None:
        """Take back the blocks of dropped arrays."""
        while self._dropped:
            for block in self._dropped.popleft():
                self.used -= block.size
                if block.before is not None and block.before.free_key:
                    block = self._merge(self._unlist(block.before), block)
                if block.after is not None and block.after.free_key:
                    block = self._merge(block, self._unlist(block.after))
                self._list(block)

    def release_idle(self, keep: int = 0) -> None:
        """Give unused buffers back to the device, the largest first, until only `keep` bytes are reserved."""
        self.collect()
        for key in self._free_keys[::-1]:
            buffer = self._free[key].buffer
            if self.reserved > keep and key[0] == buffer.size:
                self._stream.unbind(buffer)
                self._unlist(self._free[key])
                self._driver.free(buffer)
                self.reserved -= buffer.size
                self._buffers_left += 1

    def _allocate(self, size: int) -> Storage:
        self.collect()
        if self.used + size > self.limit:
            raise OutOfMemoryError
        storage = Storage(self._dropped)
        for start in range(0, size, self.segment_bytes):
            storage.blocks.append(self._cut(min(size - start, self.segment_bytes)))
        if self.used > self._peak:
            self._peak = self.used
        return storage

    def _cut(self, size: int) -> Block:
        keys = self._free_keys
        for index in range(bisect.bisect_left(keys, (size, 0)), len(keys)):
            block = self._free[keys[index]]
            if block.buffer.size <= self._slab_bytes or block.buffer.size <= _MAX_PINNING * size:
                self._unlist(block)
                break
        else:
            block = self._grow(size)
        if block.size > size:
            rest = Block(block.buffer, block.offset + size, block.size - size, block, block.after)
            if block.after is not None:
                block.after.before = rest
            block.after, block.size = rest, size
            self._list(rest)
        self.used += size
        return block

    def _grow(self, size: int) -> Block:
        # Large blocks get buffers of their own, as they would leave much of a slab unusable.
        wanted = self._slab_bytes if size <= self._slab_bytes // 8 else size
        # Idle buffers are kept only while the total stays near the most that was ever needed.
        budget = max(self._peak, self.used + size) * 11 // 10 + self._slab_bytes
        self.release_idle(keep=min(budget, self.limit) - wanted)
        room = self.limit - self.reserved
        wanted = min(wanted, room - room % ALIGNMENT)
        if wanted < size or self._buffers_left <= 0:
            raise OutOfMemoryError
        buffer = self._driver.allocate(wanted, on_host=False)
        self.reserved += wanted
        self._buffers_left -= 1
        return Block(buffer, 0, wanted)

    def _merge(self, first: Block, second: Block) -> Block:
        first.size += second.size
        first.after = second.after
        if second.after is not None:
            second.after.before = first
        return first

    def _list(self, block: Block) -> None:
        block.free_key = key = (block.size, next(self._serials))
        self._free[key] = block
        bisect.insort(self._free_keys, key)

    def _unlist(self, block: Block) -> Block:
        key, block.free_key = block.free_key, None
        assert key is not None
        del self._free[key], self._free_keys[bisect.bisect_left(self._free_keys, key)]
        return block
