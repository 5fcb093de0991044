"""How the invocations of a workgroup share rows. The choices were measured on an H100."""

from __future__ import annotations

from typing import NamedTuple

from .._codegen.program import MOST_REPEATS, Program
from .._runtime.engine import Engine
from .pipelines import BLOCK_SIZE

MOST_ELEMENTS = 32  # That an invocation holds. More would leave too few workgroups on the chip.
MOST_SIDE = 32
MOST_BLOCK = 1024


class Teams(NamedTuple):
    block_size: int
    size: int  # Invocations in a team.
    side: int  # Teams whose members are interleaved.
    repeats: int
    chunk: int  # Elements that a team takes.


def choose(program: Program, engine: Engine, length: int, neighbours: int, is_aligned: bool) -> Teams:
    """`neighbours` is how many rows lie side by side in memory, if they lie across it, and otherwise 1."""
    packets, side = _power_of_two(-(-length // program.lanes)), min(_power_of_two(neighbours), MOST_SIDE)
    repeats, limits = _repeats(program, engine, packets, side, is_aligned), engine.limits
    if program.can_split:  # Columns are worth a larger workgroup.
        wanted = min(max(packets // repeats * side, BLOCK_SIZE), MOST_BLOCK // 2) if side > 1 else BLOCK_SIZE
    else:  # It must hold whole rows. It has several barriers, at which a smaller one waits less.
        wanted = min(max(packets // repeats * side, BLOCK_SIZE // 2), MOST_BLOCK)
    block_size = min(wanted, 1 << (limits.workgroup_invocations.bit_length() - 1))

    def shared_bytes() -> int:
        return 4 * program.state_words * (block_size * repeats + 32 if program.is_scan else block_size)

    while shared_bytes() > limits.shared_memory_bytes:
        block_size, repeats = (
            (block_size, repeats // 2) if program.is_scan and repeats > 1 else (block_size // 2, repeats)
        )
    size = min(packets // repeats, block_size // side)
    return Teams(block_size, size, side, repeats, size * repeats * program.lanes)


def _repeats(program: Program, engine: Engine, packets: int, side: int, is_aligned: bool) -> int:
    # A team along memory has no fewer members than repeats, so that each of its loads takes a long run.
    least_size = 1 if side > 1 else 1 << packets.bit_length() // 2
    # A reduction that loads element by element needs few registers, and more loads under way.
    most_elements = MOST_ELEMENTS * (2 if not is_aligned and program.can_split and not program.is_scan else 1)
    repeats = max(min(packets // least_size, MOST_REPEATS, most_elements // program.lanes), 1)
    if not program.can_split:
        return repeats
    most = MOST_REPEATS // 2 if program.function.uses_index else MOST_REPEATS  # Indices take registers too.
    return min(repeats, most, _affordable_repeats(program, engine))


def _affordable_repeats(program: Program, engine: Engine) -> int:
    """Drivers unroll a member's work, and lavapipe takes seconds to compile a few thousand operations."""
    cost = program.operations * program.lanes
    if program.has_f64:
        cost *= 4 if engine.pipelines.features.float64 else 64
    return _power_of_two((256 if engine.is_cpu else 4096) // max(cost, 1))


def _power_of_two(count: int) -> int:
    return 1 << max(count - 1, 0).bit_length()
