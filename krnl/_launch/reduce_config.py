"""How the invocations of a workgroup share rows. The choices were measured on an H100."""

from __future__ import annotations

from typing import NamedTuple

from .._codegen.program import MAX_REPEATS, ReduceProgram
from .plan import BLOCK_SIZE, Capabilities

MAX_ELEMENTS = 32  # That an invocation holds. More would leave too few workgroups on the chip.
MAX_ROWS_INTERLEAVED = 32
MAX_BLOCK = 1024


class ReduceConfig(NamedTuple):
    block_size: int
    size: int  # Invocations in a row group.
    rows_interleaved: int  # Row groups whose threads are interleaved.
    repeats: int
    chunk: int  # Elements that a row group takes.


def choose(program: ReduceProgram, caps: Capabilities, length: int, neighbours: int, is_aligned: bool) -> ReduceConfig:
    """The config for rows of a length. `neighbours` is how many lie side by side in memory, as columns do, or 1."""
    vectors = _power_of_two(-(-length // program.vector_width))
    rows_interleaved = min(_power_of_two(neighbours), MAX_ROWS_INTERLEAVED)
    repeats, limits = _repeats(program, caps, vectors, rows_interleaved, is_aligned), caps.limits
    filled = vectors // repeats * rows_interleaved
    if program.can_split:  # Columns are worth a larger workgroup.
        wanted = min(max(filled, BLOCK_SIZE), MAX_BLOCK // 2) if rows_interleaved > 1 else BLOCK_SIZE
    else:  # It must hold whole rows. It has several barriers, at which a smaller one waits less.
        wanted = min(max(filled, BLOCK_SIZE // 2), MAX_BLOCK)
    block_size = min(wanted, 1 << (limits.workgroup_invocations.bit_length() - 1))

    def shared_bytes() -> int:
        return 4 * program.state_words * (block_size * repeats + 32 if program.is_scan else block_size)

    while shared_bytes() > limits.shared_memory_bytes:
        block_size, repeats = (
            (block_size, repeats // 2) if program.is_scan and repeats > 1 else (block_size // 2, repeats)
        )
    size = min(vectors // repeats, block_size // rows_interleaved)
    return ReduceConfig(block_size, size, rows_interleaved, repeats, size * repeats * program.vector_width)


def _repeats(program: ReduceProgram, caps: Capabilities, vectors: int, rows_interleaved: int, is_aligned: bool) -> int:
    # A row group along memory has no fewer threads than repeats, so that each of its loads takes a long run.
    min_size = 1 if rows_interleaved > 1 else 1 << vectors.bit_length() // 2
    # A reduction that loads element by element needs few registers, and more loads under way.
    max_elements = MAX_ELEMENTS * (2 if not is_aligned and program.can_split and not program.is_scan else 1)
    repeats = max(min(vectors // min_size, MAX_REPEATS, max_elements // program.vector_width), 1)
    if not program.can_split:
        return repeats
    most = MAX_REPEATS // 2 if program.function.uses_index else MAX_REPEATS  # Indices take registers too.
    return min(repeats, most, _affordable_repeats(program, caps))


def _affordable_repeats(program: ReduceProgram, caps: Capabilities) -> int:
    """Limit a thread's work, since drivers unroll it and lavapipe takes seconds over a few thousand operations."""
    cost = program.operations * program.vector_width
    if program.has_f64:
        cost *= 4 if caps.features.float64 else 64
    return _power_of_two((256 if caps.is_cpu else 4096) // max(cost, 1))


def _power_of_two(count: int) -> int:
    return 1 << max(count - 1, 0).bit_length()
