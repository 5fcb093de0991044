"""Transfers between NumPy and the device, through a small ring of host buffers.

While the device copies one chunk, threads fill or empty others.
"""

from __future__ import annotations

import functools
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from . import captures, copy_threads
from .copy_threads import Task
from .drivers.interface import Buffer, Bytes, Driver
from .pool import ALIGNMENT, Pool, Storage
from .stream import Stream

CHUNK_BYTES = 4 << 20
CHUNKS = max(2 * copy_threads.THREADS, 4)

Advance: TypeAlias = Callable[[int], object]  # Is told of each further run of bytes, as a progress bar is.


@dataclass(slots=True)
class _Chunk:
    buffer: Buffer
    contents: Bytes
    filled: int = 0
    ticket: int = 0  # The last command that uses it.


class Staging:
    def __init__(self, driver: Driver, stream: Stream, pool: Pool) -> None:
        self.downloads = 0  # Tells whether some code has looked at values.
        self._driver, self._stream, self._pool = driver, stream, pool
        self._segment_bytes = pool.segment_bytes
        self._chunk_bytes = min(CHUNK_BYTES, pool.segment_bytes)
        self._ring: deque[_Chunk] = deque()  # The last one is being filled.

    def upload(self, source: npt.NDArray[Any], storage: Storage, advance: Advance | None = None) -> None:
        """Copy an array of any strides and byte order. It is not read again after this returns."""
        if source.flags.c_contiguous:
            source = source.reshape(-1)
        if source.nbytes > self._chunk_bytes:
            self._upload_in_pieces(source, storage, advance)
        elif source.size:
            block = storage.blocks[0]
            chunk, at = self._claim(source.nbytes)
            _fill(source, 0, chunk.contents[at : at + source.nbytes])
            self._send(chunk, at, block.buffer, block.offset, source.nbytes)
            if advance:
                advance(source.nbytes)

    def download(
        self, storage: Storage, start: int, target: Bytes, meanwhile: Callable[[], object] | None = None
    ) -> None:
        """Fill `target` with the bytes from `start` on.

        `meanwhile` is called once, and may start work but no transfer. That need not end before this returns.
        """
        captures.refuse_waiting("reading an array's values")
        self.downloads += 1
        if target.size and start % self._chunk_bytes + target.size <= self._chunk_bytes:
            block = storage.blocks[start // self._segment_bytes]
            ticket, staged = self._fetch(block.buffer, block.offset + start % self._segment_bytes, target.size)
            if meanwhile:
                self._stream.submit()
                meanwhile()
                self._stream.submit()
            self._stream.wait(ticket)
            target[:], self._ring[-1].filled = staged, 0  # The chunk is idle, and a loop's next batch is the same.
            return
        if target.size:
            self._download_in_pieces(storage, start, target)
        if meanwhile:
            meanwhile()

    def _upload_in_pieces(self, source: npt.NDArray[Any], storage: Storage, advance: Advance | None) -> None:
        filling: deque[tuple[Task, tuple[_Chunk, int, Buffer, int, int]]] = deque()

        def send_oldest() -> None:
            filling[0][0].finish()
            self._send(*filling.popleft()[1])

        try:
            for start, size, buffer, offset in self._pieces(storage, 0, source.nbytes):
                if len(filling) == CHUNKS * 3 // 4:  # The device is copying the others.
                    send_oldest()
                chunk, at = self._claim(size)
                task = Task(functools.partial(_fill, source, start, chunk.contents[at : at + size]))
                filling.append((task, (chunk, at, buffer, offset, size)))
                task.offer()
                if advance:
                    advance(size)
            while filling:
                send_oldest()
        finally:
            for task, _ in filling:
                task.cancel()

    def _download_in_pieces(self, storage: Storage, start: int, target: Bytes) -> None:
        emptying: deque[tuple[Task, int]] = deque()  # The device may still be filling the last one's chunk.

        def finish_oldest() -> None:
            emptying[0][0].finish()
            emptying.popleft()

        # Both ends of a new array lie in small pages, whose faults are slow, so neither is left for last.
        pieces = deque(self._pieces(storage, start, start + target.size))
        pieces.rotate(2)
        try:
            for position, size, buffer, offset in pieces:
                if len(emptying) == CHUNKS - 1:
                    finish_oldest()
                ticket, staged = self._fetch(buffer, offset, size)
                self._stream.submit()
                if emptying:
                    self._stream.wait(emptying[-1][1])
                    emptying[-1][0].offer()
                part = target[position - start : position - start + size]
                emptying.append((Task(functools.partial(np.copyto, part, staged)), ticket))
            self._stream.wait(emptying[-1][1])
            emptying[-1][0].finish()
            while emptying:
                finish_oldest()
        finally:
            for task, _ in emptying:
                task.cancel()

    def _send(self, chunk: _Chunk, at: int, buffer: Buffer, offset: int, size: int) -> None:
        padded = size + -size % 4  # Copies move whole words.
        if captures.OPEN and (capture := captures.current_on(self._stream)):
            # The chunk will be reused and the target may be written, so a replay copies from a constant.
            (constant,) = self._pool.hold(capture, padded).blocks
            chunk.ticket = self._stream.next_ticket
            self._stream.copy_uncaptured(chunk.buffer, at, constant.buffer, constant.offset, padded)
            self._stream.copy(constant.buffer, constant.offset, buffer, offset, padded)
        else:
            chunk.ticket = self._stream.next_ticket
            self._stream.copy_uncaptured(chunk.buffer, at, buffer, offset, padded)
        if size == self._chunk_bytes:
            self._stream.submit()

    def _fetch(self, buffer: Buffer, offset: int, size: int) -> tuple[int, Bytes]:
        """A ticket, and where the bytes will be once it is waited for."""
        lead = offset % 4
        padded = lead + size + -(lead + size) % 4
        chunk, at = self._claim(padded)
        chunk.ticket = self._stream.next_ticket
        self._stream.copy_uncaptured(buffer, offset - lead, chunk.buffer, at, padded)
        return chunk.ticket, chunk.contents[at + lead : at + lead + size]

    def _pieces(self, storage: Storage, start: int, stop: int) -> Iterator[tuple[int, int, Buffer, int]]:
        """(position, size, buffer, offset) for pieces that each fit one chunk and lie in one block."""
        while start < stop:
            size = min(self._chunk_bytes - start % self._chunk_bytes, stop - start)
            block = storage.blocks[start // self._segment_bytes]
            yield start, size, block.buffer, block.offset + start % self._segment_bytes
            start += size

    def _claim(self, size: int) -> tuple[_Chunk, int]:
        """Room that no unfinished command uses. Small transfers share a chunk, and so wait for nothing."""
        if not self._ring or self._ring[-1].filled + size > self._chunk_bytes:
            if len(self._ring) < CHUNKS:
                buffer = self._driver.allocate(self._chunk_bytes, on_host=True)
                assert buffer.mapped is not None
                self._ring.append(_Chunk(buffer, buffer.mapped))
            else:
                self._stream.wait(self._ring[0].ticket)
                self._ring[0].filled = 0
                self._ring.rotate(-1)
        chunk = self._ring[-1]
        at = chunk.filled
        chunk.filled += size + -size % ALIGNMENT
        return chunk, at


def _fill(source: npt.NDArray[Any], start: int, staged: Bytes) -> None:
    native = source.dtype if source.dtype.isnative else source.dtype.newbyteorder("=")
    _copy_flat(source, start // native.itemsize, staged.view(native))


def _copy_flat(source: npt.NDArray[Any], first: int, target: npt.NDArray[Any]) -> None:
    """target[:] = source.flat[first : first + target.size], at NumPy's full speed and with no temporary."""
    if source.ndim == 1:
        target[:] = source[first : first + target.size]
        return
    row_size = source.size // len(source)
    while target.size:
        row, within = divmod(first, row_size)
        rows = 0 if within else target.size // row_size
        done = rows * row_size or min(row_size - within, target.size)
        if rows:
            target[:done].reshape(rows, *source.shape[1:])[...] = source[row : row + rows]
        else:
            _copy_flat(source[row], within, target[:done])
        first, target = first + done, target[done:]
