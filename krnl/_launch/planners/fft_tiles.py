"""The shape of an unrolled FFT kernel: its stages, its lines and its workgroup."""

from __future__ import annotations

import functools

from ..._base.dtypes import F64, DType
from ..._codegen.fft_kernels import Tile
from ..._runtime.capabilities import Limits
from ..plan import floor_power_of_two

MAX_PRIME = 31  # Bluestein's method takes a length with a larger prime factor.
MAX_RADIX, MAX_LONG_RADIX = 16, 32  # Of the other stages; and in f32, where that saves a fourth or fifth stage.
MIN_BLOCK, MAX_BLOCK = 128, 512  # The invocations that a workgroup aims for, and may have.
MAX_REGISTER_BYTES = 256  # Of an invocation's share of the points.
MAX_WINDOW_BYTES = 12 << 10  # More than this passes through shared memory in two windows.
RUN_BYTES = 64  # The neighbouring bytes that a pass across lines moves.
MIN_ROW_BYTES = 32  # Rows whose stages would move fewer at once go by way of shared memory.


@functools.lru_cache(maxsize=256)
def factors(number: int, most: int) -> tuple[int, ...] | None:
    """The fewest factors up to `most`, as alike as they can be and the largest first; or None if there are none."""
    divisors = [x for x in range(2, min(number, most) + 1) if number % x == 0]

    @functools.cache
    def split(rest: int, count: int, largest: int) -> tuple[int, ...] | None:
        if rest <= largest:
            return (rest,)
        firsts = (x for x in divisors if x <= largest and rest % x == 0 and x**count >= rest)
        return next(((x, *tail) for x in firsts if (tail := split(rest // x, count - 1, x))), None)

    return next(filter(None, (split(number, count, most) for count in range(1, number.bit_length() + 1))), None)


def radices(length: int, real: DType) -> tuple[int, ...]:
    """The unrolled kernel's stages, for a length with no prime factor above MAX_PRIME."""
    if not (usual := factors(length, MAX_RADIX)):
        prime = next(x for x in range(MAX_PRIME, MAX_RADIX, -1) if length % x == 0 and not factors(x, x - 1))
        return (prime, *radices(length // prime, real)) if length > prime else (prime,)
    larger = factors(length, MAX_LONG_RADIX) or usual
    return larger if real is not F64 and len(usual) > max(3, len(larger)) else usual


def room(limits: Limits, real: DType, is_plain: bool) -> int:
    """The most points of a tile. Two windows double that, but would slow a convolution or a fold."""
    in_registers = min(MAX_BLOCK, limits.workgroup_invocations) * MAX_REGISTER_BYTES
    # With two, a turn in shared memory takes a quarter of the bytes, or with gaps and an odd radix up to 3/8.
    return min(in_registers, limits.shared_memory_bytes * 8 // 3) // (2 * real.size * (1 if is_plain else 2))


def longest_across(limits: Limits, real: DType) -> int:
    """The most points of a line in a pass across lines. A convolution that long makes do with half a run."""
    return room(limits, real, is_plain=True) * 2 * real.size // RUN_BYTES


def fitted(limits: Limits, tile: Tile, straddles: bool) -> Tile:
    """Give a workgroup enough lines to keep it busy, and an invocation for each butterfly of the larger radices.

    A pass that `straddles` sectors of memory with its runs wastes less with longer ones.
    """
    width, point_bytes = tile.length // min(x for x in tile.radices if 2 * x > max(tile.radices)), 2 * tile.real.size
    lines = -(-MIN_BLOCK // width)
    if tile.loads_across:
        wanted = max(2 * lines - 1, RUN_BYTES * (2 if straddles else 1) // point_bytes)
        lines = floor_power_of_two(min(wanted, room(limits, tile.real, tile.is_plain) // tile.length))
    tile = tile._replace(lines=lines, is_staged=width * point_bytes < MIN_ROW_BYTES)
    if tile.shared_bytes > MAX_WINDOW_BYTES and tile.is_plain and not tile.is_staged:
        tile = tile._replace(windows=2)
    while tile.shared_bytes > limits.shared_memory_bytes:
        tile = tile._replace(lines=tile.lines // 2)
    rounds = -(-tile.lines * width // min(MAX_BLOCK, limits.workgroup_invocations))
    return tile._replace(block=-(-tile.lines * width // rounds))
