"""Blocks of buffers, and the list of those that are free."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Iterable
from dataclasses import dataclass

from .drivers.interface import Buffer


@dataclass(eq=False, slots=True)
class Block:
    buffer: Buffer
    offset: int
    size: int
    before: Block | None = None
    after: Block | None = None
    free_key: tuple[int, int] | None = None  # Its entry in the free list, if it is free.


class FreeList:
    """The free blocks of buffers, which are cut by best fit and merged with their neighbours."""

    def __init__(self) -> None:
        self._keys: list[tuple[int, int]] = []  # (size, serial), sorted.
        self._blocks: dict[tuple[int, int], Block] = {}
        self._serials = itertools.count()

    def add_buffer(self, buffer: Buffer, in_use: Iterable[Block] = ()) -> None:
        """List as free all of a buffer that lies between the blocks in use."""
        blocks, end = [], 0
        for block in sorted(in_use, key=lambda block: block.offset):
            if block.offset > end:
                blocks.append(self._list(Block(buffer, end, block.offset - end)))
            blocks.append(block)
            end = block.offset + block.size
        if end < buffer.size:
            blocks.append(self._list(Block(buffer, end, buffer.size - end)))
        blocks[0].before = blocks[-1].after = None
        for first, second in itertools.pairwise(blocks):
            first.after, second.before = second, first

    def cut(self, size: int, largest_buffer: int) -> Block | None:
        for index in range(bisect.bisect_left(self._keys, (size, 0)), len(self._keys)):
            block = self._blocks[self._keys[index]]
            if block.buffer.size <= largest_buffer:
                break
        else:
            return None
        self.remove(block)
        if block.size > size:
            rest = Block(block.buffer, block.offset + size, block.size - size, block, block.after)
            if block.after is not None:
                block.after.before = rest
            block.after, block.size = rest, size
            self._list(rest)
        return block

    def give_back(self, block: Block) -> None:
        if block.before is not None and block.before.free_key:
            block = _merge(self.remove(block.before), block)
        if block.after is not None and block.after.free_key:
            block = _merge(block, self.remove(block.after))
        self._list(block)

    def whole_buffers(self) -> list[Block]:
        """The largest first."""
        blocks = map(self._blocks.__getitem__, reversed(self._keys))
        return [block for block in blocks if block.size == block.buffer.size]

    def remove(self, block: Block) -> Block:
        key, block.free_key = block.free_key, None
        assert key is not None
        del self._blocks[key], self._keys[bisect.bisect_left(self._keys, key)]
        return block

    def _list(self, block: Block) -> Block:
        block.free_key = key = (block.size, next(self._serials))
        self._blocks[key] = block
        bisect.insort(self._keys, key)
        return block


def _merge(first: Block, second: Block) -> Block:
    first.size += second.size
    first.after = second.after
    if second.after is not None:
        second.after.before = first
    return first
