"""Small changes to a whole kernel: how precise its arithmetic is, and what keeps a driver from going wrong."""

from __future__ import annotations

import array
import functools
from collections.abc import Collection

from .module import (
    DONT_UNROLL,
    GLSL_FMA,
    HEADER_WORDS,
    ID_BOUND,
    NO_CONTRACTION,
    UNROLL,
    Op,
    inserted,
    instruction,
    is_float_arithmetic,
    opcode_of,
    positions,
    split,
)

# Each float control's capability and execution mode.
_FLOAT_CONTROLS = {
    "DenormPreserve": (4464, 4459),
    "SignedZeroInfNanPreserve": (4466, 4461),
    "RoundingModeRTE": (4467, 4462),
}


def make_precise(spirv: bytes) -> bytes:
    """Forbid contraction and reassociation of all float arithmetic, as if every variable were `precise`.

    The routines then mean what they say, and an op gives the same bits alone as inside a larger kernel.
    """
    words = array.array("I", spirv)
    decorations, precise = [], set()
    for at, opcode in positions(words):
        if opcode == Op.DECORATE and words[at + 2] == NO_CONTRACTION:
            precise.add(words[at + 1])
        elif is_float_arithmetic(words[at : at + 5]) and words[at + 2] not in precise:
            decorations += instruction(Op.DECORATE, words[at + 2], NO_CONTRACTION)
    return inserted(words, {Op.DECORATE: decorations})


def add_float_controls(spirv: bytes, controls: Collection[tuple[str, int]]) -> bytes:
    """Ask for execution modes such as ("RoundingModeRTE", 32)."""
    if not controls:
        return spirv
    words = array.array("I", spirv)
    entry_point = next(words[at + 2] for at, opcode in positions(words) if opcode == Op.ENTRY_POINT)
    declarations, modes = [], []
    for name in sorted({name for name, _ in controls}):
        declarations += instruction(Op.CAPABILITY, _FLOAT_CONTROLS[name][0])
    for name, width in sorted(controls):
        modes += instruction(Op.EXECUTION_MODE, entry_point, _FLOAT_CONTROLS[name][1], width)
    extension = instruction(Op.EXTENSION, *array.array("I", b"SPV_KHR_float_controls\0\0"))
    after_capabilities = next(opcode for _, opcode in positions(words) if opcode != Op.CAPABILITY)
    # From SPIR-V 1.6 on, the workgroup's size is the second kind of mode, and may be the only one.
    mode = next(opcode for _, opcode in positions(words) if opcode in (Op.EXECUTION_MODE, Op.EXECUTION_MODE_ID))
    return inserted(words, {after_capabilities: declarations + extension, mode: modes})


def multiply_by_fma(spirv: bytes) -> bytes:
    """Write each float product as fma(a, b, -0), which has the same value.

    On the way to Metal, SPIRV-Cross would write a precise one as fma(a, b, +0), which turns -0 into +0.
    """
    words = array.array("I", spirv)
    instructions = split(spirv)
    library = next(found[1] for found in instructions if opcode_of(found) == Op.EXT_INST_IMPORT)  # GLSL's comes first.
    types = {found[1]: found for found in instructions if opcode_of(found) in (Op.TYPE_FLOAT, Op.TYPE_VECTOR)}
    constants: list[int] = []
    result = words[:HEADER_WORDS]

    @functools.cache
    def negative_zero(kind: int) -> int:
        if opcode_of(types[kind]) == Op.TYPE_VECTOR:
            opcode, value = Op.CONSTANT_COMPOSITE, [negative_zero(types[kind][2])] * types[kind][3]
        else:
            opcode, value = Op.CONSTANT, {16: [1 << 15], 32: [1 << 31], 64: [0, 1 << 31]}[types[kind][2]]
        constants.extend(instruction(opcode, kind, name := result[ID_BOUND], *value))
        result[ID_BOUND] += 1
        return name

    for found in instructions:
        if opcode_of(found) == Op.F_MULTIPLY and found[1] in types:
            kind, name, a, b = found[1:]
            result.extend(instruction(Op.EXT_INST, kind, name, library, GLSL_FMA, a, b, negative_zero(kind)))
        else:
            result.extend(found)
    return inserted(result, {Op.FUNCTION: constants})


def without_unrolling(spirv: bytes) -> bytes:
    words = array.array("I", spirv)
    for at, opcode in positions(words):
        if opcode == Op.LOOP_MERGE and words[at + 3] == UNROLL:
            words[at + 3] = DONT_UNROLL
    return words.tobytes()
