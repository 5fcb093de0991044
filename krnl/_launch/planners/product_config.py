"""How a product's work is divided: which kernel, which tile, and how many slices of the depth."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from ..._base.dtypes import DType
from ..matrix_units import MatrixUnits
from ..plan import Capabilities, floor_power_of_two

MAX_DIRECT_COLUMNS = 8
# Of one invocation. lavapipe silently ends a shader after 65,535 iterations of all its loops together.
_MAX_STEPS = 2048
# Vulkan does not tell a device's cores, but they grow with its memory, and so with its segments.
_BYTES_PER_CORE = (2 << 30) // 132
_LOAD_TIME, _DISPATCH_TIME = 55_000, 1_100_000  # In multiplications by one core.

# The arguments of `plain_tile` and `matrix_tile`, with their speeds on an H100. Its driver runs few workgroups at once
# if they take much shared memory, so deep steps and second stages mostly lose.
_SMALL_TILE = {(8, 8, 1, 1, 8, 2): 0.5}
_PLAIN_TILES = {
    (4, 4, 1, 1, 8, 2): 0.2,
    (8, 8, 1, 1, 8, 2): 0.45,
    (8, 16, 1, 1, 32, 1): 0.6,
    (8, 16, 2, 1, 16, 1): 0.88,
    (8, 16, 2, 2, 8, 2): 1,
    (16, 8, 2, 2, 8, 2): 0.99,
    (4, 4, 1, 1, 8, 1, 16): 0.27,
    (8, 4, 1, 1, 16, 1, 8): 0.34,
    (8, 8, 1, 1, 16, 1, 4): 0.47,
    (8, 16, 2, 1, 16, 1, 2): 0.75,
}
_F64_TILES = {(4, 4, 1, 1, 8, 2): 0.1, (8, 8, 1, 1, 8, 1): 0.25, (8, 16, 2, 1, 8, 1): 0.38, (16, 16, 2, 2, 8, 1): 0.44}
_SMALL_MATRIX_TILE = {(2, 1, 1, 2, 2): 1.0}
_MATRIX_TILES = {
    (1, 1, 2, 2, 2): 1.5,
    (4, 1, 1, 1, 8): 1.5,
    (1, 4, 1, 1, 8): 1.5,
    (2, 2, 2, 2, 4): 4.4,
    (1, 2, 4, 4, 2): 5,
    (2, 1, 4, 4, 2): 5,
    (2, 2, 4, 4, 2): 7.5,
}


class Sizes(NamedTuple):
    batches: int
    rows: int
    columns: int
    depth: int


class Config(NamedTuple):
    template: str
    block_size: int
    rows: int  # Of a tile.
    columns: int
    step: int  # The depth that it takes at a time.
    specialization: dict[str, int]
    slices: int = 1
    tiles_per_group: int = 1

    def tiles(self, sizes: Sizes) -> int:
        """Count the tiles of one slice."""
        return sizes.batches * -(-sizes.rows // self.rows) * -(-sizes.columns // self.columns)

    def slice_depth(self, sizes: Sizes) -> int:
        return max(-(-sizes.depth // (self.slices * self.step)), 1) * self.step

    def sliced(self, sizes: Sizes, wanted: int) -> Config:
        """Take about so many slices, or more if they would be too deep, and none that is empty."""
        rough = self._replace(slices=max(wanted, -(-sizes.depth // (self.step * _MAX_STEPS)), 1))
        return self._replace(slices=max(-(-sizes.depth // rough.slice_depth(sizes)), 1))


def direct(caps: Capabilities, sizes: Sizes, dtype: DType, along_depth: bool) -> Config:
    """Configure the kernel that reads straight from memory. `along_depth` says how the first operand lies."""
    columns = min(sizes.columns, MAX_DIRECT_COLUMNS if dtype.size < 8 or sizes.rows > 64 else 4)
    # Each row of a tile spares a read of all its columns.
    is_tall = columns > 4 and sizes.rows >= 8192 and sizes.depth >= 256 and dtype.size < 8 and not caps.is_cpu
    rows = 8 if is_tall else 1 if along_depth and sizes.rows < 4 else 4
    config = _direct_tile(caps, sizes, rows, columns, along_depth)
    busy_threads = cores(caps) * _threads_per_core(columns)
    spare = busy_threads * config.tiles_per_group // (config.tiles(sizes) * config.block_size)  # Slices that fit.
    steps = sizes.depth // config.step  # Joining takes as long as about 8 do, and longer for very many slices.
    return config.sliced(sizes, min(spare, max(steps // 8, min(steps // 2, 128))) if steps >= 16 else 1)


def join(caps: Capabilities, sizes: Sizes) -> Config:
    """Configure the kernel that adds partial products, whose number is the depth."""
    # Its neighbouring invocations go along the output, whichever way that is cut into rows.
    flat = Sizes(1, -(-math.prod(sizes[:3]) // 4), 1, sizes.depth)
    return _direct_tile(caps, flat, 1, 4, along_depth=False)._replace(template="join")


def tiled(caps: Capabilities, sizes: Sizes, dtype: DType, units: MatrixUnits | None) -> Config:
    """Choose the tile and the slices that should take the least time."""
    count, outputs = cores(caps), math.prod(sizes[:3])
    tiles = list(_matrix_tiles(caps, units) if units else ()) or list(_plain_tiles(caps, dtype))

    def time(config: Config, speed: float) -> float:
        """Estimate it in f32 multiplications by one core of an H100, whose last workgroup waits for each load."""
        waves, depth = -(-config.tiles(sizes) * config.slices // count), config.slice_depth(sizes)
        work = config.rows * config.columns * (depth + config.step + 40 + 8 * speed)
        joining = (config.slices > 1) * (outputs * (2 * config.slices + 1) * 36 / count + _DISPATCH_TIME)
        return waves * work / speed + depth // config.step * _LOAD_TIME + joining

    choices = [
        (config.sliced(sizes, slices), speed)
        for config, speed in tiles
        for slices in sorted({1, 2, 3, 4, 6, 8, *(count * n // config.tiles(sizes) for n in _waves(config))})
    ]
    return min(choices, key=lambda choice: time(*choice))[0]


def cores(caps: Capabilities) -> int:
    """Guess the device's cores."""
    return max(caps.segment_bytes // _BYTES_PER_CORE, 8)


def _direct_tile(caps: Capabilities, sizes: Sizes, rows: int, columns: int, along_depth: bool) -> Config:
    threads = min(caps.block_size, 128)
    config = Config("direct", threads, rows, columns, 0, {})
    spare = cores(caps) * _threads_per_core(columns) // config.tiles(sizes)  # Invocations for each tile.
    if along_depth:
        # Sharing gives longer runs of memory, but the sums of many columns take long to add up.
        wanted = 32 if columns <= 4 else min(max(sizes.depth // 16, 4), 32)
        most = min(max(spare, wanted), sizes.depth // 4 if sizes.depth >= 16 else 1)
    else:
        # Here it gives shorter runs, which matter less than the wait for each load only in a small matrix.
        wanted = 32 if sizes.batches * sizes.rows * sizes.depth <= 1 << 23 else 8
        most = min(spare, sizes.depth // 8, max(threads // -(-sizes.rows // rows), wanted))
    sharing = floor_power_of_two(max(min(most, threads), 1))
    repeats = 2 if columns <= 2 and not caps.is_cpu else 1
    shape = {"THREADS": threads, "DEPTH_THREADS": sharing, "ROWS": rows, "COLUMNS": columns, "REPEATS": repeats}
    return config._replace(step=4 * sharing * repeats, specialization=shape, tiles_per_group=threads // sharing)


def _waves(config: Config) -> list[int]:
    """List the numbers of workgroups for each core that are worth trying. Small ones must be more to fill it."""
    return [n * max(128 // config.block_size, 1) for n in (1, 2, 3, 6)]


def _threads_per_core(columns: int) -> int:
    """Count the invocations that keep the memory busy. Wider tiles have more loads under way."""
    return 2048 if columns <= 2 else 1024 if columns <= 4 else 512


def plain_tile(down: int, across: int, rows: int, columns: int, step: int, stages: int, teams: int = 1) -> Config:
    """Lay out teams of `down` × `across` invocations, each with `rows` × `columns` blocks of sums."""
    shape = {"ROW_THREADS": down, "COLUMN_THREADS": across, "ROW_BLOCKS": rows, "COLUMN_BLOCKS": columns}
    shape |= {"STEP": step, "STAGES": stages, "TEAMS": teams}
    template = "teams" if teams > 1 else "tiled"
    return Config(template, teams * down * across, 4 * down * rows, 4 * across * columns, teams * step, shape)


def matrix_tile(units: MatrixUnits, down: int, across: int, rows: int, columns: int, step: int) -> Config:
    """Lay out `down` × `across` subgroups, each with `rows` × `columns` matrices of sums, and a step of so many."""
    shape = {"SIDE": units.m, "SUBGROUP_SIZE": units.subgroup_size, "ROW_SUBGROUPS": down, "COLUMN_SUBGROUPS": across}
    shape |= {"ROW_BLOCKS": rows, "COLUMN_BLOCKS": columns, "STEP": step * units.k}
    threads = down * across * units.subgroup_size
    return Config("matrix_units", threads, down * rows * units.m, across * columns * units.n, step * units.k, shape)


def _plain_tiles(caps: Capabilities, dtype: DType) -> Iterator[tuple[Config, float]]:
    # A CPU and software arithmetic take long to compile large tiles, and gain little by them.
    is_software = dtype.size == 8 and not (dtype.is_float and caps.features.float64)
    tiles = _SMALL_TILE if caps.is_cpu or is_software else _F64_TILES if dtype.size == 8 else _PLAIN_TILES
    for shape, speed in tiles.items():
        config = plain_tile(*shape)
        shared = config.specialization["STAGES"] * config.step * (config.rows + config.columns + 8)  # In elements.
        shared += 4 * config.block_size if config.template == "teams" else 0
        if _fits(caps, config, shared * max(dtype.size, 4)) and (caps.can_compile or config.template == "tiled"):
            yield config, speed


def _matrix_tiles(caps: Capabilities, units: MatrixUnits) -> Iterator[tuple[Config, float]]:
    for shape, speed in (_SMALL_MATRIX_TILE if caps.is_cpu else _MATRIX_TILES).items():
        config = matrix_tile(units, *shape)
        shared = sum(2 * (lines + 8) * (config.step + 8) for lines in (config.rows, config.columns))
        # Every invocation loads a vector of each operand.
        if _fits(caps, config, shared) and min(config.rows, config.columns) * config.step >= 8 * config.block_size:
            yield config, speed


def _fits(caps: Capabilities, config: Config, shared_bytes: int) -> bool:
    return config.block_size <= caps.limits.workgroup_invocations and shared_bytes <= caps.limits.shared_memory_bytes
