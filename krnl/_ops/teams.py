"""How the invocations of a workgroup share rows. The choices were measured on an H100."""

from __future__ import annotations

from typing import NamedTuple

from .._codegen.program import MOST_REPEATS, Program
from .._runtime.engine import Engine
from .._runtime.pipelines import BLOCK_SIZE

MOST_ELEMENTS = 32  # That an invocation holds. More would leave too few workgroups on the chip.
LEAST_PACKET_TEAM = 2  # Its packets then fill the 32 bytes that memory moves at once.
LEAST_ELEMENT_TEAM = 8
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
    least_size = 1 if side > 1 else LEAST_PACKET_TEAM if is_aligned else LEAST_ELEMENT_TEAM
    # A reduction that loads element by element needs few registers, and more loads under way.
    most_elements = MOST_ELEMENTS * (2 if not is_aligned and program.can_split and not program.is_scan else 1)
    repeats = max(min(packets // least_size, MOST_REPEATS, most_elements // program.lanes), 1)
    limits = engine.limits
    if program.can_split:
        repeats = min(repeats, _affordable_repeats(program, engine))
    # Columns, and rows that cannot be taken in parts, are worth a larger workgroup.
    is_modest = program.can_split and side == 1
    wanted = (
        BLOCK_SIZE if is_modest else min(max(packets // repeats * side, BLOCK_SIZE), MOST_BLOCK >> program.can_split)
    )
    if not program.can_split and side == 1 and packets // repeats <= LEAST_PACKET_TEAM:
        wanted = BLOCK_SIZE // 2  # Such teams reach a barrier every few instructions, and fewer wait less.
    block_size = min(wanted, 1 << (limits.workgroup_invocations.bit_length() - 1))

    def shared_bytes() -> int:
        return 4 * program.state_words * (block_size * repeats + 32 if program.is_scan else block_size)

    while shared_bytes() > limits.shared_memory_bytes:
        block_size, repeats = (
            (block_size, repeats // 2) if program.is_scan and repeats > 1 else (block_size // 2, repeats)
        )
    size = min(packets // repeats, block_size // side)
    return Teams(block_size, size, side, repeats, size * repeats * program.lanes)


def _affordable_repeats(program: Program, engine: Engine) -> int:
    """Drivers unroll a member's work, and lavapipe takes seconds to compile a few thousand operations."""
    cost = program.operations * program.lanes
    if program.has_f64:
        cost *= 4 if engine.pipelines.features.float64 else 64
    return _power_of_two((256 if engine.is_cpu else 4096) // max(cost, 1))


def _power_of_two(count: int) -> int:
    return 1 << max(count - 1, 0).bit_length()
