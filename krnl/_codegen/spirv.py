"""The few things that krnl changes in SPIR-V, where GLSL has no words for them."""

from __future__ import annotations

import array
import functools
from collections.abc import Collection, Iterator
from typing import TypeAlias

Instruction: TypeAlias = "array.array[int]"

HEADER_WORDS, ID_BOUND = 5, 3  # The second is a place in the header.

_OP_EXTENSION, _OP_EXT_INST, _OP_ENTRY_POINT, _OP_EXECUTION_MODE, _OP_CAPABILITY = 10, 12, 15, 16, 17
_OP_TYPE_FLOAT, _OP_TYPE_POINTER, _OP_TYPE_FUNCTION, _OP_SPEC_TRUE, _OP_SPEC_FALSE = 22, 32, 33, 48, 49
_OP_FUNCTION, _OP_FUNCTION_END, _OP_FUNCTION_CALL, _OP_DECORATE, _OP_BRANCH_CONDITIONAL = 54, 56, 57, 71, 250
_OP_EXT_INST_IMPORT, _OP_TYPE_VECTOR, _OP_CONSTANT, _OP_CONSTANT_COMPOSITE = 11, 23, 43, 44
_OP_MULTIPLY, _OP_EXECUTION_MODE_ID = 133, 331
_FLOAT_ARITHMETIC = {129, 131, 133, 136, 142}  # FAdd, FSub, FMul, FDiv, VectorTimesScalar.
_GLSL_FMA = 50
_SPEC_ID, _NO_CONTRACTION = 1, 42
_CAPABILITY_FLOAT64 = 10
_SOFTWARE_F64 = 1000  # Its constant_id in shaders/math/f64/primitives.glsl.

# Each float control's capability and execution mode.
_FLOAT_CONTROLS = {
    "DenormPreserve": (4464, 4459),
    "SignedZeroInfNanPreserve": (4466, 4461),
    "RoundingModeRTE": (4467, 4462),
}


def is_whole(spirv: bytes) -> bool:
    """Whether no end was cut off. The entry point comes first, so a cut between functions leaves a call dangling."""
    words = array.array("I", spirv[: len(spirv) // 4 * 4])
    if len(spirv) % 4 or len(words) <= HEADER_WORDS:
        return False
    *instructions, (last, opcode) = _instructions(words)
    defined = {words[at + 2] for at, opcode in instructions if opcode == _OP_FUNCTION}
    called = {words[at + 3] for at, opcode in instructions if opcode == _OP_FUNCTION_CALL}
    return (last, opcode) == (len(words) - 1, _OP_FUNCTION_END) and called <= defined


def make_precise(spirv: bytes) -> bytes:
    """Forbid contraction and reassociation of all float arithmetic, as if every variable were `precise`.

    The routines then mean what they say, and an op gives the same bits alone as inside a larger kernel.
    """
    words = array.array("I", spirv)
    decorations, precise = [], set()
    for at, opcode in _instructions(words):
        if opcode == _OP_DECORATE and words[at + 2] == _NO_CONTRACTION:
            precise.add(words[at + 1])
        elif _is_float_arithmetic(words[at : at + 5]) and words[at + 2] not in precise:
            decorations += instruction(_OP_DECORATE, words[at + 2], _NO_CONTRACTION)
    return _insert(words, {_OP_DECORATE: decorations})


def add_float_controls(spirv: bytes, controls: Collection[tuple[str, int]]) -> bytes:
    """Ask for execution modes such as ("RoundingModeRTE", 32)."""
    if not controls:
        return spirv
    words = array.array("I", spirv)
    entry_point = next(words[at + 2] for at, opcode in _instructions(words) if opcode == _OP_ENTRY_POINT)
    declarations, modes = [], []
    for name in sorted({name for name, _ in controls}):
        declarations += instruction(_OP_CAPABILITY, _FLOAT_CONTROLS[name][0])
    for name, width in sorted(controls):
        modes += instruction(_OP_EXECUTION_MODE, entry_point, _FLOAT_CONTROLS[name][1], width)
    extension = instruction(_OP_EXTENSION, *array.array("I", b"SPV_KHR_float_controls\0\0"))
    after_capabilities = next(opcode for _, opcode in _instructions(words) if opcode != _OP_CAPABILITY)
    # From SPIR-V 1.6 on, the workgroup's size is the second kind of mode, and may be the only one.
    mode = next(opcode for _, opcode in _instructions(words) if opcode in (_OP_EXECUTION_MODE, _OP_EXECUTION_MODE_ID))
    return _insert(words, {after_capabilities: declarations + extension, mode: modes})


def multiply_by_fma(spirv: bytes) -> bytes:
    """Write each float product as fma(a, b, -0), which has the same value.

    On the way to Metal, SPIRV-Cross would write a precise one as fma(a, b, +0), which turns -0 into +0.
    """
    words = array.array("I", spirv)
    instructions = split(spirv)
    library = next(found[1] for found in instructions if opcode_of(found) == _OP_EXT_INST_IMPORT)  # GLSL's comes first.
    types = {found[1]: found for found in instructions if opcode_of(found) in (_OP_TYPE_FLOAT, _OP_TYPE_VECTOR)}
    constants: list[int] = []
    result = words[:HEADER_WORDS]

    @functools.cache
    def negative_zero(kind: int) -> int:
        if opcode_of(types[kind]) == _OP_TYPE_VECTOR:
            opcode, value = _OP_CONSTANT_COMPOSITE, [negative_zero(types[kind][2])] * types[kind][3]
        else:
            opcode, value = _OP_CONSTANT, {16: [1 << 15], 32: [1 << 31], 64: [0, 1 << 31]}[types[kind][2]]
        constants.extend(instruction(opcode, kind, name := result[ID_BOUND], *value))
        result[ID_BOUND] += 1
        return name

    for found in instructions:
        if opcode_of(found) == _OP_MULTIPLY and found[1] in types:
            kind, name, a, b = found[1:]
            result.extend(instruction(_OP_EXT_INST, kind, name, library, _GLSL_FMA, a, b, negative_zero(kind)))
        else:
            result.extend(found)
    return _insert(result, {_OP_FUNCTION: constants})


def has_f64_arithmetic(spirv: bytes) -> bool:
    """Whether a kernel adds or multiplies f64, before `choose_f64_arithmetic`. Casts and comparisons do not."""
    words, switch = array.array("I", spirv), None
    for at, opcode in _instructions(words):
        if opcode == _OP_DECORATE and tuple(words[at + 2 : at + 4]) == (_SPEC_ID, _SOFTWARE_F64):
            switch = words[at + 1]
        elif opcode == _OP_FUNCTION and switch is None:
            return False
        elif opcode == _OP_BRANCH_CONDITIONAL and words[at + 1] == switch:
            return True
    return False


def choose_f64_arithmetic(spirv: bytes, in_software: bool) -> bytes:
    """Keep one of the two kinds of f64 arithmetic that shaders/math/f64/primitives.glsl gives a kernel.

    A specialization constant alone would not do. A device without Float64 may not even be shown the type, and
    one with it would spend time on inlining software that never runs.
    """
    words = array.array("I", spirv)
    declarations: list[Instruction] = []
    functions: dict[int, list[Instruction]] = {}
    body, switch = declarations, None
    for at, opcode in _instructions(words):
        if opcode == _OP_FUNCTION:
            if switch is None:
                return spirv
            body = functions[words[at + 2]] = []
        body.append(words[at : at + (words[at] >> 16)])
        if opcode == _OP_DECORATE and tuple(body[-1][2:]) == (_SPEC_ID, _SOFTWARE_F64):
            switch = words[at + 1]

    chosen = {name: side for name, body in functions.items() if (side := _side_taken(body, switch, in_software))}
    entry_point = next(found[2] for found in declarations if opcode_of(found) == _OP_ENTRY_POINT)
    called = _redirect_calls(functions, entry_point, chosen)
    code = [found for name, body in functions.items() if name in called for found in body]

    precise = {found[2] for found in code if _is_float_arithmetic(found)}
    declarations = [
        found
        for found in declarations
        if not (opcode_of(found) == _OP_DECORATE and found[2] == _NO_CONTRACTION and found[1] not in precise)
    ]
    if in_software:
        declarations = list(_without_doubles(declarations))
        constant = next(found for found in declarations if opcode_of(found) == _OP_SPEC_FALSE and found[2] == switch)
        constant[0] += _OP_SPEC_TRUE - _OP_SPEC_FALSE
    return b"".join(part.tobytes() for part in (words[:HEADER_WORDS], *declarations, *code))


def _side_taken(body: list[Instruction], switch: int | None, value: bool) -> int | None:
    """The function that this one calls, if it only chooses between two by the constant `switch`."""
    if not any(opcode_of(found) == _OP_BRANCH_CONDITIONAL and found[1] == switch for found in body):
        return None
    if_true, if_false = (found[3] for found in body if opcode_of(found) == _OP_FUNCTION_CALL)
    return if_true if value else if_false


def _redirect_calls(functions: dict[int, list[Instruction]], entry_point: int, targets: dict[int, int]) -> set[int]:
    """Send calls to their `targets`, and return the functions that are still called."""
    called, waiting = {entry_point}, [entry_point]
    while waiting:
        for found in functions[waiting.pop()]:
            if opcode_of(found) == _OP_FUNCTION_CALL:
                found[3] = targets.get(found[3], found[3])
                if found[3] not in called:
                    called.add(found[3])
                    waiting.append(found[3])
    return called


def _without_doubles(declarations: list[Instruction]) -> Iterator[Instruction]:
    """Remove the Float64 capability, its type, and the types of pointers and functions that mention it."""
    doubles: set[int] = set()
    for found in declarations:
        opcode = opcode_of(found)
        mentioned = found[3:] if opcode == _OP_TYPE_POINTER else found[2:] if opcode == _OP_TYPE_FUNCTION else ()
        if (opcode == _OP_TYPE_FLOAT and found[2] == 64) or doubles.intersection(mentioned):
            doubles.add(found[1])
        elif not (opcode == _OP_CAPABILITY and found[1] == _CAPABILITY_FLOAT64):
            yield found


def _is_float_arithmetic(found: Instruction) -> bool:
    return opcode_of(found) in _FLOAT_ARITHMETIC or (opcode_of(found) == _OP_EXT_INST and found[4] == _GLSL_FMA)


def split(spirv: bytes) -> list[Instruction]:
    words = array.array("I", spirv)
    return [words[at : at + (words[at] >> 16)] for at, _ in _instructions(words)]


def opcode_of(found: Instruction) -> int:
    return found[0] & 0xFFFF


def _instructions(words: array.array[int]) -> Iterator[tuple[int, int]]:
    """The position and opcode of each instruction."""
    at = HEADER_WORDS
    while at < len(words):
        yield at, words[at] & 0xFFFF
        at += words[at] >> 16


def instruction(opcode: int, *operands: int) -> list[int]:
    return [(len(operands) + 1) << 16 | opcode, *operands]


def _insert(words: array.array[int], additions: dict[int, list[int]]) -> bytes:
    """Put each addition before the first instruction that has its opcode."""
    places = {opcode: next(at for at, found in _instructions(words) if found == opcode) for opcode in additions}
    for opcode in sorted(additions, key=lambda opcode: -places[opcode]):
        words[places[opcode] : places[opcode]] = array.array("I", additions[opcode])
    return words.tobytes()
