"""The memory pool: arrays are blocks cut from a few large buffers.

Commands run in order, so a block can be reused as soon as its array is dropped, with no wait. It is first kept whole
as a spare, and a loop that finds a spare for each array repeats its addresses, for which its launches are remembered.

A request takes the first of: a spare of its size, a spare of nearly its size, a cut from the free list, a cut after
merging the spares into that list, and a new buffer. What counts as nearly its size depends on how large it is:

- Tiny, under 1 MiB: once the spares have many sizes, requests are rounded up to 8 steps an octave.
- Medium, from an 11th of a slab up to a slab: blocks are cut in 32 steps an octave, since slices make arrays of
  nearly one size. Only the bytes asked for count as used. If the spares must be merged again and again for such blocks,
  the loop needs more of them than there are, and gets a new buffer first.
- Any other size must match.
"""

from __future__ import annotations

import contextlib
import gc
import itertools
from collections import defaultdict
from collections.abc import Callable
from heapq import heappop, heappush
from typing import TypeAlias
from weakref import ref

from .._base.errors import OutOfMemoryError
from . import captures, watchdog
from .blocks import Block, FreeList
from .capabilities import DeviceInfo, Limits
from .captures import OPEN, Capture
from .drivers.interface import Buffer, Driver
from .heaps import Heaps
from .stream import Stream

# Blocks start and end on this, so a kernel may treat an array's last vector as a whole one.
ALIGNMENT = 256
SLAB_BYTES = 64 << 20
# Offsets within a buffer must fit a signed word.
_MAX_BUFFER_BYTES = 1 << 31
# A block that is this many times smaller than a buffer does not keep it from being released.
_MAX_PINNING = 16
_OTHER_ALLOCATIONS = 32  # Left for staging and the driver.
_TINY_BYTES = 1 << 20
_TINY_SIZE_BITS, _MEDIUM_SIZE_BITS = 4, 6  # The significant bits of a rounded size.
_MANY_SIZES = 16  # Of spares. With more, tiny requests are rounded.
_MAX_SPARE_SIZES = 256  # With more, the spares are merged.
_MAX_RECUTS = 32  # After so many merges for medium blocks, the pool grows instead, within its budget.
# Where memory starts: its buffer's number above these bits, and its offset in them. Several segments have one each.
OFFSET_BITS = 32
Address: TypeAlias = int | tuple[int, ...]
_Lease: TypeAlias = tuple[int, Address, list[Block]]  # The bytes that it is booked at, and its memory.


class Storage:
    """The memory of an array. Every block but the last is one whole segment."""

    __slots__ = ("__weakref__", "_blocks", "_lender", "address", "lease")
    address: Address
    lease: ref[Storage]  # Names it without keeping it alive.
    _blocks: list[Block]
    _lender: Storage  # The owner of the blocks, if the array was made in a capture.

    @property
    def blocks(self) -> list[Block]:
        """Read this for each command: that is how a capture learns what its graph must keep."""
        if OPEN and (capture := captures.current()) and ref(self) not in capture.lent:
            capture.held.add(self)
        return self._blocks

    @property
    def owner(self) -> Storage:
        """What keeps the memory: itself, unless that is borrowed."""
        return getattr(self, "_lender", self)

    def loan(self) -> Storage:
        """Another name for the memory, whose lease tells when its borrower is done."""
        other = Storage()
        other._lender, other._blocks, other.address, other.lease = self.owner, self._blocks, self.address, ref(other)
        return other


class Pool:
    def __init__(
        self, driver: Driver, stream: Stream, limits: Limits, limit: int, info: DeviceInfo, overflow_bytes: int
    ) -> None:
        largest = min(limits.binding_bytes, limits.allocation_bytes, watchdog.segment_bytes(info), _MAX_BUFFER_BYTES)
        self.segment_bytes = 1 << (largest.bit_length() - 1)
        self.limit = limit
        self.reserved = 0
        self.used = 0  # Up to date after `collect`.
        self.before_release: Callable[[], None] = lambda: None  # Queued calls may still use dropped arrays' blocks.
        self._peak = 0  # The most that was used, at times when few spares counted in that.
        self._driver, self._stream, self._heaps = driver, stream, Heaps(driver, info, overflow_bytes)
        self._slab_bytes = min(SLAB_BYTES, self.segment_bytes)
        # Larger blocks get buffers of their own, as they could leave a tenth of a slab unusable.
        self._small_bytes = self._slab_bytes // 11
        self._max_buffers = limits.allocations - _OTHER_ALLOCATIONS
        # These two are the truth. After an interrupt, all else is made again from them.
        self.buffers: dict[int, Buffer] = {}  # By number. None is used twice.
        self._leases: dict[ref[Storage], _Lease] = {}
        self._numbers = itertools.count(1)
        self._is_torn = False  # Set during each change, so that one which was interrupted is noticed.
        self._free = FreeList()
        # An array can be dropped on any thread, in the middle of anything, so that only leaves a note.
        self._dropped: list[ref[Storage]] = []
        self._note_dropped = self._dropped.append
        # Dropped arrays by size, not yet merged: the next array is most often of one of these sizes. It gets the lowest
        # address, so that a loop soon uses the same ones in each turn.
        self._spare: defaultdict[int, list[_Lease]] = defaultdict(list)
        self._recuts = 0

    def allocate(self, size: int, may_borrow: bool = True) -> Storage:
        size += -size % ALIGNMENT
        if OPEN and may_borrow and (capture := captures.current_on(self._stream)):
            return self._borrow(capture, size)
        storage, leases, dropped = Storage(), self._leases, self._dropped
        try:
            while dropped:
                if lease := leases.pop(dropped.pop(), None):
                    heappush(self._spare[lease[0]], lease)
            lease = heappop(spare) if (spare := self._spare.get(size)) else self._new_lease(size)
            _, storage.address, storage._blocks = lease
            self._leases[name := ref(storage, self._note_dropped)] = lease  # Hashed at once, as a dead one cannot be.
            storage.lease = name
            return storage
        except BaseException:
            self._is_torn = True
            raise

    def check_limit(self, size: int) -> None:
        """Raise if so many bytes can never fit. Ask before planning, whose time grows with the size."""
        if size > self.limit:
            raise self._no_room(size)

    def hold(self, capture: Capture, size: int) -> Storage:
        """Memory that no step of the capture has touched, and that its graph will keep."""
        storage = self.allocate(size, may_borrow=False)
        capture.held.add(storage)
        return storage

    def live(self) -> set[ref[Storage]]:
        """The storages that exist now, weakly."""
        return set(self._leases)

    def collect(self, above: int = -1) -> None:
        """Take back the blocks of dropped arrays, but leave the spare ones of up to so many bytes."""
        if self._is_torn:
            self._rebuild()
        self._is_torn = True
        ended = [lease for size in list(self._spare) if size > above for lease in self._spare.pop(size)]
        while self._dropped or ended:
            size, _, blocks = ended.pop() if ended else self._leases.pop(self._dropped.pop(), (0, 0, []))
            self.used -= size
            for block in blocks:
                self._free.give_back(block)
        self._is_torn = False

    def release_idle(self, keep: int = 0) -> None:
        """Give unused buffers back to the device, the largest first, until only `keep` bytes are reserved."""
        self.collect()
        for block in self._free.whole_buffers() if self.reserved > keep else ():
            if self.reserved > keep:
                self.before_release()
                self._stream.unbind(block.buffer)
                self._is_torn = True
                self._free.remove(block)
                del self.buffers[block.buffer.address >> OFFSET_BITS]
                self._driver.free(block.buffer)
                self.reserved -= block.size
                self._is_torn = False

    def _borrow(self, capture: Capture, size: int) -> Storage:
        while capture.returned:
            returned_size, lender = capture.lent.pop(capture.returned.pop())
            capture.spare.setdefault(returned_size, []).append(lender)
        storage = Storage()
        storage._lender = spare.pop() if (spare := capture.spare.get(size)) else self.hold(capture, size)
        storage._blocks, storage.address = storage._lender._blocks, storage._lender.address
        storage.lease = ref(storage, capture.returned.append)
        capture.lent[storage.lease] = size, storage._lender
        return storage

    def _new_lease(self, size: int) -> _Lease:
        if size < _TINY_BYTES and len(self._spare) > _MANY_SIZES and self.used + _TINY_BYTES <= self.limit:
            if spare := self._spare.get(size := _rounded(size, _TINY_SIZE_BITS)):
                return heappop(spare)
        elif self._small_bytes < size < self._slab_bytes and (lease := self._medium_spare(size)):
            return lease
        blocks = self._cut_or_raise(size)
        addresses = tuple([block.buffer.address + block.offset for block in blocks])
        return size, addresses[0] if len(addresses) == 1 else addresses, blocks

    def _medium_spare(self, size: int) -> _Lease | None:
        """Take a spare whose block has the same step of sizes, and book it at this size."""
        room = _rounded(size, _MEDIUM_SIZE_BITS)
        for booked, spare in self._spare.items():
            if spare and 0 < booked <= room == spare[0][2][0].size and self.used + size <= self.limit:
                _, address, blocks = heappop(spare)
                self.used += size - booked
                return size, address, blocks
        return None

    def _cut_or_raise(self, size: int) -> list[Block]:
        self.check_limit(size)
        if (blocks := self._try_to_cut(size)) is not None:
            return blocks
        self.before_release()  # They hold their inputs.
        gc.collect()  # Arrays may be held by nothing but a cycle.
        self.release_idle()
        if (blocks := self._try_to_cut(size)) is not None:
            return blocks
        self.release_idle()
        raise self._no_room(size)

    def _no_room(self, size: int) -> OutOfMemoryError:
        self.collect()
        wanted = f"{size:,}" if size < 1 << 64 else f"about 2^{size.bit_length() - 1}"
        return OutOfMemoryError(
            f"no room on the device for {wanted} more bytes: {self.used:,} are in use, and the limit is "
            f"{self.limit:,}; drop some arrays, work in pieces, or raise Device.memory.limit"
        )

    def _try_to_cut(self, size: int) -> list[Block] | None:
        if self._is_torn or len(self._spare) > _MAX_SPARE_SIZES or self.used + size > self.limit:
            self.collect()
        elif size >= self._slab_bytes:
            self.collect(above=self._small_bytes)
        if self.used + size > self.limit:
            return None
        blocks = []
        try:
            for start in range(0, size, self.segment_bytes):
                blocks.append(self._cut(min(size - start, self.segment_bytes)))
        except OutOfMemoryError:
            self._is_torn = True  # Rebuilding takes back the blocks so far, which have no lease.
            return None
        if self.used > self._peak and (size >= self._slab_bytes or not self._spare):
            self._peak = self.used
        return blocks

    def _cut(self, size: int) -> Block:
        largest_buffer = max(self._slab_bytes, _MAX_PINNING * size)
        is_rounded = self._small_bytes < size < self._slab_bytes and self.reserved + self._slab_bytes <= self.limit
        room = _rounded(size, _MEDIUM_SIZE_BITS) if is_rounded else size
        block = self._free.cut(room, largest_buffer)
        if block is None and is_rounded and self._recuts >= _MAX_RECUTS and self.reserved + room <= self._budget(0):
            self._recuts = 0
            with contextlib.suppress(OutOfMemoryError):
                self._grow(room)
        # Small spares are merged last, since a larger block seldom gains by them.
        for above in (self._small_bytes, -1) if size > self._small_bytes else (-1,):
            if block is None:
                self._recuts += is_rounded
                self.collect(above)
                block = self._free.cut(room, largest_buffer)
        if block is None:
            self._grow(room)
            block = self._free.cut(room, largest_buffer)
        assert block is not None
        self.used += size
        return block

    def _budget(self, needed: int) -> int:
        """Idle memory is kept only while the total stays near the most that was ever needed."""
        return min(max(self._peak, needed) * 11 // 10 + self._slab_bytes, self.limit)

    def _grow(self, size: int) -> None:
        wanted = self._slab_bytes if size <= self._small_bytes else size
        self.collect()
        self.release_idle(keep=self._budget(self.used + size) - wanted)
        room = self.limit - self.reserved
        wanted = min(wanted, room - room % ALIGNMENT)
        if wanted < size or len(self.buffers) >= self._max_buffers:
            raise OutOfMemoryError
        try:
            buffer = self._heaps.allocate(wanted, self.buffers.values())
        except OutOfMemoryError:
            if wanted == size:
                raise
            buffer = self._heaps.allocate(size, self.buffers.values())  # There may be room for less than a slab.
        buffer.address = (number := next(self._numbers)) << OFFSET_BITS
        self.buffers[number] = buffer
        self.reserved += buffer.size
        self._free.add_buffer(buffer)

    def _rebuild(self) -> None:
        self._spare.clear()
        self._leases = {key: lease for key, lease in self._leases.items() if key() is not None}
        in_use: dict[Buffer, list[Block]] = {buffer: [] for buffer in self.buffers.values()}
        for _, _, blocks in self._leases.values():
            for block in blocks:
                in_use[block.buffer].append(block)
        self._free = FreeList()
        for buffer, blocks in in_use.items():
            self._free.add_buffer(buffer, blocks)
        self.used = sum(size for size, _, _ in self._leases.values())
        self.reserved = sum(buffer.size for buffer in self.buffers.values())


def _rounded(size: int, bits: int) -> int:
    """Round up to so many significant bits."""
    return size + -size % (1 << max(size.bit_length() - bits, 0))
