"""Transfers between NumPy and the device, through a small ring of host buffers.

While the device copies one chunk, the host fills or empties another.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy.typing as npt

from .driver import Buffer, Bytes, Driver
from .pool import ALIGNMENT, Storage
from .stream import Stream

CHUNK_BYTES = 8 << 20
CHUNKS = 4


@dataclass(slots=True)
class _Chunk:
    buffer: Buffer
    contents: Bytes
    filled: int = 0
    ticket: int = 0  # The last command that uses it.


class Staging:
    def __init__(self, driver: Driver, stream: Stream, segment_bytes: int) -> None:
        self._driver, self._stream = driver, stream
        self._segment_bytes = segment_bytes
        self._chunk_bytes = min(CHUNK_BYTES, segment_bytes)
        self._ring: deque[_Chunk] = deque()  # The last one is being filled.

    def upload(self, source: npt.NDArray[Any], storage: Storage) -> None:
        """Copy an array of any strides and byte order. It is not read again after this returns."""
        if source.flags.c_contiguous:
            source = source.reshape(-1)
        for start, size, buffer, offset in self._pieces(storage, 0, source.nbytes):
            self._send(source, start, size, buffer, offset)

    def upload_into(self, source: Bytes, buffer: Buffer) -> None:
        self._send(source, 0, source.size, buffer, 0)

    def _send(self, source: npt.NDArray[Any], start: int, size: int, buffer: Buffer, offset: int) -> None:
        native = source.dtype if source.dtype.isnative else source.dtype.newbyteorder("=")
        chunk, at = self._claim(size)
        _gather(source, start // native.itemsize, chunk.contents[at : at + size].view(native))
        self._stream.copy(chunk.buffer, at, buffer, offset, size + -size % 4)
        chunk.ticket = self._stream.ticket
        if size == self._chunk_bytes:
            self._stream.submit()

    def download(self, storage: Storage, start: int, target: Bytes) -> None:
        """Fill `target` with the bytes from `start` on."""
        pending: deque[tuple[int, Bytes, Bytes]] = deque()

        def finish_oldest() -> None:
            ticket, staged, part = pending.popleft()
            self._stream.wait(ticket)
            part[:] = staged

        for position, size, buffer, offset in self._pieces(storage, start, start + target.size):
            if len(pending) == CHUNKS - 1:
                finish_oldest()
            lead = offset % 4  # Copies move whole words.
            padded = lead + size + -(lead + size) % 4
            chunk, at = self._claim(padded)
            self._stream.copy(buffer, offset - lead, chunk.buffer, at, padded)
            chunk.ticket = self._stream.ticket
            self._stream.submit()
            staged = chunk.contents[at + lead : at + lead + size]
            pending.append((chunk.ticket, staged, target[position - start : position - start + size]))
        while pending:
            finish_oldest()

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


def _gather(source: npt.NDArray[Any], first: int, target: npt.NDArray[Any]) -> None:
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
            _gather(source[row], within, target[:done])
        first, target = first + done, target[done:]
