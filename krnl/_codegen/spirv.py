"""The few things that krnl reads from SPIR-V or adds to it, where GLSL has no words for them."""

from __future__ import annotations

import array
from collections.abc import Collection, Iterator

_HEADER_WORDS = 5

_OP_EXTENSION, _OP_EXT_INST, _OP_ENTRY_POINT, _OP_EXECUTION_MODE, _OP_CAPABILITY = 10, 12, 15, 16, 17
_OP_DECORATE = 71
_FLOAT_ARITHMETIC = {129, 131, 133, 136, 142}  # FAdd, FSub, FMul, FDiv, VectorTimesScalar.
_GLSL_FMA = 50
_NO_CONTRACTION = 42
_CAPABILITY_FLOAT64 = 10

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
    decorations = []
    for at, opcode in _instructions(words):
        if opcode in _FLOAT_ARITHMETIC or (opcode == _OP_EXT_INST and words[at + 4] == _GLSL_FMA):
            decorations += _instruction(_OP_DECORATE, words[at + 2], _NO_CONTRACTION)
    return _insert(words, {_OP_DECORATE: decorations})


def add_float_controls(spirv: bytes, controls: Collection[tuple[str, int]]) -> bytes:
    """Ask for execution modes such as ("RoundingModeRTE", 32)."""
    if not controls:
        return spirv
    words = array.array("I", spirv)
    entry_point = next(words[at + 2] for at, opcode in _instructions(words) if opcode == _OP_ENTRY_POINT)
    declarations, modes = [], []
    for name in sorted({name for name, _ in controls}):
        declarations += _instruction(_OP_CAPABILITY, _FLOAT_CONTROLS[name][0])
    for name, width in sorted(controls):
        modes += _instruction(_OP_EXECUTION_MODE, entry_point, _FLOAT_CONTROLS[name][1], width)
    extension = _instruction(_OP_EXTENSION, *array.array("I", b"SPV_KHR_float_controls\0\0"))
    after_capabilities = next(opcode for _, opcode in _instructions(words) if opcode != _OP_CAPABILITY)
    return _insert(words, {after_capabilities: declarations + extension, _OP_EXECUTION_MODE: modes})


def needs_float64(spirv: bytes) -> bool:
    words = array.array("I", spirv)
    for at, opcode in _instructions(words):
        if opcode != _OP_CAPABILITY:
            break
        if words[at + 1] == _CAPABILITY_FLOAT64:
            return True
    return False


def _instructions(words: array.array[int]) -> Iterator[tuple[int, int]]:
    """The position and opcode of each instruction."""
    at = _HEADER_WORDS
    while at < len(words):
        yield at, words[at] & 0xFFFF
        at += words[at] >> 16


def _instruction(opcode: int, *operands: int) -> list[int]:
    return [(len(operands) + 1) << 16 | opcode, *operands]


def _insert(words: array.array[int], additions: dict[int, list[int]]) -> bytes:
    """Put each addition before the first instruction that has its opcode."""
    places = {opcode: next(at for at, found in _instructions(words) if found == opcode) for opcode in additions}
    for opcode in sorted(additions, key=lambda opcode: -places[opcode]):
        words[places[opcode] : places[opcode]] = array.array("I", additions[opcode])
    return words.tobytes()
