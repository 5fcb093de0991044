"""Seeing operands that lie in different orders as a matrix and its transpose, and cutting that into tiles."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from ..._base.layout import Layout, Shape

_NEAR_BYTES, _SOON = 6, 48  # Measured: a step this short, or a return within so many elements, needs no tile.
_SECTOR_BYTES = 32  # The least that a GPU reads of its memory.
_LONG_RUN = 128  # More neighbours than this in a row make memory no faster.
_REPEATS = 8, 4, 2, 1  # The elements that each invocation takes: the most for which shared memory has room.
_SHORTEST_SIDE = 32  # Of a tile, where the matrix is that long.


class Matrix(NamedTuple):
    """The axes that run down it and across it, each from the coarsest to the finest."""

    down: list[int]
    across: list[int]

    def sides(self, shape: Shape) -> tuple[int, int]:
        return math.prod(shape[axis] for axis in self.down), math.prod(shape[axis] for axis in self.across)


class Tile(NamedTuple):
    """Its sides are powers of two."""

    height: int
    width: int

    def shared_bytes(self, per_element: int, per_line: int) -> int:
        """What shaders/kernels/map/transposed.comp needs for it, with its padding."""
        return per_element * (self.height * self.width + max(self.width, 32)) + per_line * (self.height + self.width)


def _finest_first(layout: Layout) -> list[int]:
    """The axes along which a layout moves, by the size of their steps."""
    moving = [axis for axis, stride in enumerate(layout.strides) if stride]
    return sorted(moving, key=lambda axis: (abs(layout.strides[axis]), -axis))


def is_scattered(source: Layout, element_bytes: int) -> bool:
    """Whether reading it in order would use only a little of each line of the cache, and the rest much later."""
    shape, strides, _ = source
    order = _finest_first(source)
    if strides[-1] == 1 and shape[-1] * element_bytes < _SECTOR_BYTES and len(order) > 1:
        order.remove(len(shape) - 1)  # Such short rows move as if each were an element.
    if not strides[-1] or (len(shape) - 1 in order and abs(strides[-1]) * element_bytes <= _NEAR_BYTES):
        return False
    return math.prod(shape[order[0] + 1 :]) > _SOON


def as_matrix(source: Layout) -> Matrix:
    """Share out the axes, which are in the output's order, so that both sides get long runs of neighbours."""
    shape, last = source.shape, len(source.shape) - 1
    wanted = [axis for axis in _finest_first(source) if axis != last], list(reversed(range(last)))
    matrix, left = Matrix([wanted[0].pop(0)], [last]), set(range(last))
    left.remove(matrix.down[0])
    while True:
        lengths = matrix.sides(shape)
        growing = [side for side in (0, 1) if lengths[side] < _LONG_RUN and wanted[side] and wanted[side][0] in left]
        if not growing:
            break
        side = min(growing, key=lengths.__getitem__)
        matrix[side].insert(0, axis := wanted[side].pop(0))
        left.remove(axis)
    # The other axes would break a short side's runs apart.
    matrix[lengths[1] >= lengths[0]][:0] = sorted(left)
    return matrix


def tiles(height: int, width: int, block_size: int) -> Iterator[Tile]:
    """For a matrix, the best tile of each area that a workgroup of this size can share out, from the largest down."""

    def waste(tile: Tile) -> tuple[bool, int]:
        is_thin = tile.height < min(height, _SHORTEST_SIDE) or tile.width < min(width, _SHORTEST_SIDE)
        covered = (height + -height % tile.height) * (width + -width % tile.width)
        lopsidedness = abs(tile.height.bit_length() - tile.width.bit_length())
        return is_thin, covered * (16 + lopsidedness)

    for area in (block_size * repeats for repeats in _REPEATS):
        if area >= 4 and area.bit_count() == 1:
            yield min((Tile(1 << log2, area >> log2) for log2 in range(1, area.bit_length() - 1)), key=waste)
