"""How the invocations of a workgroup share rows. The choices were measured on an H100 and an H200."""

from __future__ import annotations

from typing import NamedTuple

from ..._codegen.program import MAX_HELD_REPEATS, MAX_REPEATS, ReduceProgram
from ..._runtime.capabilities import NVIDIA
from ..plan import BLOCK_SIZE, Capabilities, ceil_power_of_two, floor_power_of_two

_MAX_BLOCK = 1024
_HELD_ELEMENTS = 32  # In an invocation. More would leave too few workgroups on the chip.
LONGEST_HELD_ROW = _MAX_BLOCK * _HELD_ELEMENTS
# With f64 in software, more invocations or elements than these would spill on Adreno and Apple.
_SOFTWARE_BLOCK, _SOFTWARE_ELEMENTS = 256, 8
_MAX_STEPS = 16  # Of a sweep, which adds their sums in turn. NumPy's pairwise sum has runs as long.
_LARGE = 1 << 20  # So many elements are worth a pipeline that is made for their shape.
_BUSY_THREADS = 1 << 16  # The fewest that keep the chip's memory busy.
_FEW_COLUMNS = 64
# The bytes that a thread reads again. With more, the rows that are under way fall out of the cache.
_RESWEPT_BYTES, _MAX_RESWEPT_BYTES = 128, 512


class Rows(NamedTuple):
    number: int
    length: int
    neighbours: int = 1  # How many lie side by side in memory, as columns do.
    is_aligned: bool = False  # Every row of every operand starts with a vector.
    is_along_memory: bool = False  # The elements of every row of every operand are neighbours.

    @property
    def is_large(self) -> bool:
        return self.number * self.length >= _LARGE

    @property
    def can_shift(self) -> bool:
        return self.is_along_memory and not self.is_aligned


class ReduceConfig(NamedTuple):
    """shaders/lib/rows.jinja explains the words. Unless the rows are large, its counts are powers of two."""

    block_size: int
    size: int  # Invocations in a row group.
    rows_interleaved: int
    width: int
    repeats: int
    chunk: int  # Elements that a row group takes.
    rows: Rows
    holds: bool = False  # Its chunk stays in registers. Otherwise it is swept.
    is_shifted: bool = False
    is_spread: bool = False


def choose(program: ReduceProgram, caps: Capabilities, rows: Rows) -> ReduceConfig:
    """The config for some rows. Its chunk is shorter than they are if no workgroup should take one whole."""
    if program.can_split:
        return (_scanned if program.is_scan else _swept_once)(program, caps, rows)
    # The largest workgroup has its part of the chip to itself, which pays only if it has 4-byte elements to fetch.
    is_wide = rows.neighbours == 1 and _smallest_element(program) >= 4
    held = _held(program, caps, rows, _MAX_BLOCK if is_wide else _MAX_BLOCK // 2)
    if held.chunk >= rows.length:
        return held
    # A few long rows are better shared among many workgroups, and a draw costs too much to be made again.
    swept = _swept_again(program, caps, rows)
    are_many = rows.is_large and rows.number >= 32 * swept.rows_interleaved
    if swept.chunk >= rows.length and are_many and not program.draws:
        return swept
    return _held(program, caps, rows, _MAX_BLOCK)


def shuffles(program: ReduceProgram, caps: Capabilities, config: ReduceConfig) -> bool:
    """Whether row groups combine their states by subgroup shuffles, which pays where they do so several times."""
    if not config.rows.is_large or program.can_split or program.has_f64 or config.rows_interleaved > 1:
        return False
    return 1 < config.size <= caps.shuffle_size**2 and config.block_size >= caps.shuffle_size


def _held(program: ReduceProgram, caps: Capabilities, rows: Rows, largest_block: int) -> ReduceConfig:
    """A whole row in registers."""
    width, across = program.vector_width, _interleaved(program, rows, run_bytes=64)
    is_spread = not rows.is_aligned and not program.draws  # Neighbouring elements of a draw are made together.
    run, most = 1 if is_spread else width, min(_max_elements(program, caps), MAX_HELD_REPEATS * width)
    size = _group_size(program, rows, _ceil(rows.length, most), by_elements=is_spread)
    size = min(size, _max_threads(program, caps, largest_block, across))
    runs = _ceil(rows.length, size * run)
    elements = min((runs if rows.is_large else ceil_power_of_two(runs)) * run, most)
    # It has several barriers, at which a smaller workgroup waits less.
    block_size = _block_size(program, caps, size * across, BLOCK_SIZE // 2)
    repeats, chunk = _ceil(elements, width), size * elements
    return ReduceConfig(block_size, size, across, width, repeats, chunk, rows, holds=True, is_spread=is_spread)


def _scanned(program: ReduceProgram, caps: Capabilities, rows: Rows) -> ReduceConfig:
    """A chunk in registers, and the states of its vectors in shared memory."""
    # Single elements are stored in longer stretches, but each has a state to trade, and small rows gain nothing by it.
    width = _width(program, rows, wants_vectors=rows.neighbours == 1 and not rows.is_large)
    across = _interleaved(program, rows, run_bytes=64)
    most, vectors = _max_repeats(program, caps, width, _HELD_ELEMENTS), _ceil(rows.length, width)
    is_worth_more = across > 1 or vectors <= 2 * BLOCK_SIZE * most  # A row of two chunks would be read twice.
    largest = _max_threads(program, caps, 2 * BLOCK_SIZE if is_worth_more else BLOCK_SIZE, 1)
    while 4 * program.state_words * (largest * most + 32) > caps.limits.shared_memory_bytes:
        largest, most = (largest, most // 2) if most > 1 else (largest // 2, most)
    size = _group_size(program, rows, _ceil(vectors, most), by_elements=width == 1)
    size = min(size, _max_threads(program, caps, largest, across))
    repeats = _even_repeats(rows, _ceil(vectors, size), most)
    chunk = size * repeats * width
    # Where rows are many, each row group takes all of one, which is then read only once.
    if rows.is_large and rows.number * size >= _BUSY_THREADS and rows.length <= _MAX_STEPS * chunk:
        chunk *= _ceil(rows.length, chunk)
    block_size = _block_size(program, caps, size * across, min(largest, BLOCK_SIZE // 2))
    return ReduceConfig(block_size, size, across, width, repeats, chunk, rows, holds=True)


def _swept_once(program: ReduceProgram, caps: Capabilities, rows: Rows) -> ReduceConfig:
    """For a program that needs each element once, and so can take a row in chunks."""
    is_one_value = 4 * program.state_words <= max(_smallest_element(program), 4)
    is_light = is_one_value and program.vector_width <= (8 if rows.is_aligned else 4)  # Then only memory limits it.
    has_vectors = rows.is_large and rows.length >= 2 * program.vector_width
    is_shifted = rows.can_shift and has_vectors and not is_light and not program.element_outputs
    width, across = _width(program, rows, is_shifted), _interleaved(program, rows, run_bytes=128)
    elements = _HELD_ELEMENTS // (1 + program.function.uses_index)  # Indices take registers too.
    most = _max_repeats(program, caps, width, max(elements, 4 * width))
    vectors = max(rows.length // width, 1)

    def steps_that_leave(threads: int) -> int:
        return min(max(rows.number * vectors // (most * threads), 1), _MAX_STEPS)

    # Steps spare the work of finding a row and of combining states, but leave fewer threads.
    steps = steps_that_leave(_BUSY_THREADS * (32 if is_light and across == 1 else 4))
    size = _group_size(program, rows, _ceil(vectors, most * steps))
    is_worth_more = across > 1 or (not rows.is_large and size == 2 * BLOCK_SIZE)  # That spares a second dispatch.
    size = min(size, _max_threads(program, caps, 2 * BLOCK_SIZE if is_worth_more else BLOCK_SIZE, across))
    takes_rows = rows.number * size >= _BUSY_THREADS and vectors <= size * most * _MAX_STEPS
    chunks = 1 if takes_rows else _ceil(vectors, size * most * steps_that_leave(2 * _BUSY_THREADS))
    each = _ceil(vectors if chunks == 1 else _ceil(rows.length, width), chunks * size)
    chunk = rows.length if chunks == 1 else each * size * width
    block_size, repeats = _block_size(program, caps, size * across, BLOCK_SIZE), _even_repeats(rows, each, most)
    return ReduceConfig(block_size, size, across, width, repeats, chunk, rows, is_shifted=is_shifted)


def _swept_again(program: ReduceProgram, caps: Capabilities, rows: Rows) -> ReduceConfig:
    """For a program that reads a row several times, while it stays in the cache."""
    is_shifted = rows.can_shift and len(program.element_outputs) <= 1
    width, across = _width(program, rows, is_shifted), _interleaved(program, rows, run_bytes=64)
    most = _max_repeats(program, caps, width, 4 * width if rows.is_aligned else _HELD_ELEMENTS // 2)
    vectors = max(rows.length // width, 1)

    def vectors_in(size_bytes: int) -> int:
        return min(size_bytes // (width * _smallest_element(program)), most * _MAX_STEPS)

    size = ceil_power_of_two(_ceil(vectors, vectors_in(_RESWEPT_BYTES)))
    # A workgroup shares its registers. In the largest, Mesa's compilers for Adreno and NVIDIA run out of them.
    largest = _MAX_BLOCK if caps.driver_id == NVIDIA or caps.is_cpu else _MAX_BLOCK // 2
    size = min(size, _max_threads(program, caps, largest, across))
    block_size = _block_size(program, caps, size * across, BLOCK_SIZE // 2)
    chunk = min(rows.length, size * width * vectors_in(_MAX_RESWEPT_BYTES))
    repeats = _even_repeats(rows, _ceil(vectors, size), most)
    return ReduceConfig(block_size, size, across, width, repeats, chunk, rows, is_shifted=is_shifted)


def _width(program: ReduceProgram, rows: Rows, wants_vectors: bool) -> int:
    if rows.is_aligned or wants_vectors or program.draws:
        return program.vector_width
    # Down a column, a few elements share the test for its end.
    return min(program.vector_width, 4) if rows.neighbours > 1 and rows.length > MAX_REPEATS else 1


def _interleaved(program: ReduceProgram, rows: Rows, run_bytes: int) -> int:
    """How many columns a workgroup takes side by side: all, if they are few, so that it reads one stretch of memory."""
    if not rows.is_large:
        return min(ceil_power_of_two(rows.neighbours), 32)
    return rows.neighbours if rows.neighbours <= _FEW_COLUMNS else max(run_bytes // _smallest_element(program), 32)


def _smallest_element(program: ReduceProgram) -> int:
    return min((port.value.dtype.size for port in program.element_ports), default=4)


def _group_size(program: ReduceProgram, rows: Rows, least: int, by_elements: bool = False) -> int:
    """At least so many threads, and along memory enough that each load and store covers a long stretch."""
    if rows.neighbours > 1:
        return ceil_power_of_two(least)
    vectors = ceil_power_of_two(_ceil(rows.length, program.vector_width))
    for_vectors = min(1 << vectors.bit_length() // 2, 32)  # No fewer threads than vectors in each.
    for_elements = 16 if rows.length > 96 else min(ceil_power_of_two(_ceil(rows.length, 5)), 8)
    return max(ceil_power_of_two(least), for_vectors, for_elements if by_elements else 1)


def _max_threads(program: ReduceProgram, caps: Capabilities, block_size: int, interleaved: int) -> int:
    """The largest row group of which a workgroup of up to this size has room for so many."""
    room = caps.limits.shared_memory_bytes // (4 * program.state_words or 4)
    if _is_software(program, caps):
        block_size = min(block_size, _SOFTWARE_BLOCK)
    return floor_power_of_two(max(min(block_size, caps.limits.workgroup_invocations, room) // interleaved, 1))


def _is_software(program: ReduceProgram, caps: Capabilities) -> bool:
    return program.has_f64 and not caps.features.float64


def _max_elements(program: ReduceProgram, caps: Capabilities) -> int:
    return _SOFTWARE_ELEMENTS if _is_software(program, caps) and caps.driver_id != NVIDIA else _HELD_ELEMENTS


def _block_size(program: ReduceProgram, caps: Capabilities, threads: int, usual: int) -> int:
    return max(_max_threads(program, caps, usual, 1) // threads, 1) * threads


def _max_repeats(program: ReduceProgram, caps: Capabilities, width: int, elements: int) -> int:
    """Limit a thread's work too, since drivers unroll it and lavapipe takes seconds over a few thousand operations."""
    cost = program.operations * width
    if _is_software(program, caps):
        # Each repeat holds a copy of the routines that combine states, such as logsumexp's exp.
        combining = sum(x.instructions for each in program.accumulators for x in each.combine.statements.values())
        cost, elements = 64 * max(cost, combining), min(elements, _max_elements(program, caps))
    elif program.has_f64:
        cost *= 4
    affordable = ceil_power_of_two((256 if caps.is_cpu else 4096) // max(cost, 1))
    return max(min(elements // width, MAX_REPEATS if width == 1 else MAX_REPEATS // 2, affordable), 1)


def _even_repeats(rows: Rows, vectors: int, most: int) -> int:
    """The repeats with which a thread takes so many vectors in the fewest steps, and wastes the least of the last."""
    return _ceil(vectors, _ceil(vectors, most)) if rows.is_large else min(ceil_power_of_two(vectors), most)


def _ceil(count: int, divisor: int) -> int:
    return -(-count // divisor)
