"""Reading and writing SPIR-V. An instruction is a list of words, the first of which holds its length and its opcode."""

from __future__ import annotations

import array
import functools
import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import TypeAlias

Instruction: TypeAlias = list[int]

HEADER_WORDS, ID_BOUND = 5, 3  # The second is a place in the header.


class Op:
    """The opcodes that krnl reads or writes."""

    UNDEF = 1
    EXTENSION = 10
    EXT_INST_IMPORT = 11
    EXT_INST = 12
    ENTRY_POINT = 15
    EXECUTION_MODE = 16
    CAPABILITY = 17
    TYPE_VOID = 19
    TYPE_BOOL = 20
    TYPE_INT = 21
    TYPE_FLOAT = 22
    TYPE_VECTOR = 23
    TYPE_MATRIX = 24
    TYPE_ARRAY = 28
    TYPE_STRUCT = 30
    TYPE_POINTER = 32
    TYPE_FUNCTION = 33
    CONSTANT = 43
    CONSTANT_COMPOSITE = 44
    SPEC_TRUE = 48
    SPEC_FALSE = 49
    SPEC_CONSTANT = 50
    SPEC_OPERATION = 52
    FUNCTION = 54
    FUNCTION_PARAMETER = 55
    FUNCTION_END = 56
    FUNCTION_CALL = 57
    VARIABLE = 59
    LOAD = 61
    STORE = 62
    ACCESS_CHAIN = 65
    ARRAY_LENGTH = 68
    DECORATE = 71
    VECTOR_SHUFFLE = 79
    COMPOSITE_EXTRACT = 81
    COMPOSITE_INSERT = 82
    COPY_OBJECT = 83
    I_ADD = 128
    F_MULTIPLY = 133
    I_EQUAL = 170
    I_NOT_EQUAL = 171
    U_LESS_THAN = 176
    S_LESS_THAN = 177
    PHI = 245
    LOOP_MERGE = 246
    SELECTION_MERGE = 247
    LABEL = 248
    BRANCH = 249
    BRANCH_CONDITIONAL = 250
    SWITCH = 251
    RETURN = 253
    RETURN_VALUE = 254
    UNREACHABLE = 255
    EXECUTION_MODE_ID = 331


UNROLL, DONT_UNROLL = 1, 2  # A loop's control.
_FLOAT_ARITHMETIC = {129, 131, 133, 136, 142}  # FAdd, FSub, FMul, FDiv, VectorTimesScalar.
_COMPARISONS = {Op.I_EQUAL: operator.eq, Op.I_NOT_EQUAL: operator.ne, Op.U_LESS_THAN: operator.lt}
GLSL_FMA = 50
_SPEC_ID, NO_CONTRACTION = 1, 42  # Decorations.
_IN_FUNCTION = 7  # A storage class.


class Module:
    """SPIR-V taken apart, so that its functions can be rewritten."""

    def __init__(self, spirv: bytes) -> None:
        self._header = array.array("I", spirv[: 4 * HEADER_WORDS])
        self.declarations: list[Instruction] = []
        self.functions: dict[int, list[Instruction]] = {}
        body = self.declarations
        for found in split(spirv):
            if opcode_of(found) == Op.FUNCTION:
                body = self.functions[found[2]] = []
            body.append(found)
        self.entry_point = self._declared(Op.ENTRY_POINT)[0][2]
        self.pointees = {found[1]: found[3] for found in self._declared(Op.TYPE_POINTER)}
        self._precise = {found[1] for found in self._declared(Op.DECORATE) if found[2] == NO_CONTRACTION}
        self._added: dict[tuple[int, int], int] = {}

    def _declared(self, opcode: int) -> list[Instruction]:
        return [found for found in self.declarations if opcode_of(found) == opcode]

    @functools.cached_property
    def void(self) -> int:
        return self._declared(Op.TYPE_VOID)[0][1]

    @functools.cached_property
    def boolean(self) -> int:
        return self._declared(Op.TYPE_BOOL)[0][1]

    @functools.cached_property
    def uint(self) -> int:
        return next(found[1] for found in self._declared(Op.TYPE_INT) if found[2:] == [32, 0])

    def integers(self, specialization: Sequence[int]) -> dict[int, int]:
        """By id, the word of each scalar constant and comparison of two, once the kernel is specialized like this."""
        given = [x for x in self._declared(Op.DECORATE) if x[2] == _SPEC_ID and x[3] < len(specialization)]
        values = {x[2]: x[3] for x in self._declared(Op.CONSTANT)} | {x[1]: specialization[x[3]] for x in given}
        for _, _, name, operation, *operands in self._declared(Op.SPEC_OPERATION):
            if operation in _COMPARISONS and all(x in values for x in operands):
                values[name] = _COMPARISONS[operation](*(values[x] for x in operands))
        return values

    def new_id(self, like: int = 0) -> int:
        """An unused id. It is precise if the one that it is `like` is."""
        name = self._header[ID_BOUND]
        self._header[ID_BOUND] += 1
        if like in self._precise:
            self._precise.add(name)
        return name

    def constant(self, value: int) -> int:
        """The id of a uint."""
        if (Op.CONSTANT, value) not in self._added:
            name = self._added[Op.CONSTANT, value] = self.new_id()
            self.declarations.append(instruction(Op.CONSTANT, self.uint, name, value))
        return self._added[Op.CONSTANT, value]

    def new_variable(self, kind: int) -> Instruction:
        """The declaration of a function's variable of this type."""
        if (Op.TYPE_POINTER, kind) not in self._added:
            found = [x[1] for x in self._declared(Op.TYPE_POINTER) if x[2:] == [_IN_FUNCTION, kind]]
            name = self._added[Op.TYPE_POINTER, kind] = found[0] if found else self.new_id()
            if not found:
                self.declarations.append(instruction(Op.TYPE_POINTER, name, _IN_FUNCTION, kind))
        return instruction(Op.VARIABLE, self._added[Op.TYPE_POINTER, kind], self.new_id(), _IN_FUNCTION)

    def calls(self, function: int) -> list[Instruction]:
        return [found for found in self.functions[function] if opcode_of(found) == Op.FUNCTION_CALL]

    def assembled(self) -> bytes:
        """The SPIR-V, without the functions that are no longer called."""
        called, waiting = set[int](), {self.entry_point}
        while waiting:
            called |= waiting
            waiting = {call[3] for name in waiting for call in self.calls(name)} - called
        code = [found for name, body in self.functions.items() if name in called for found in body]
        kept = [x for x in self.declarations if opcode_of(x) != Op.DECORATE or x[2] != NO_CONTRACTION]
        precise = [found[2] for found in code if is_float_arithmetic(found) and found[2] in self._precise]
        decorations = [word for name in precise for word in instruction(Op.DECORATE, name, NO_CONTRACTION)]
        words = array.array("I", itertools.chain(self._header, *kept, *code))
        return inserted(words, {Op.DECORATE: decorations})


def specialization_constant(spirv: bytes, constant_id: int) -> int | None:
    """The id of a specialization constant, if the kernel has it. This reads only the declarations."""
    words = array.array("I", spirv)
    for at, opcode in positions(words):
        if opcode == Op.DECORATE and tuple(words[at + 2 : at + 4]) == (_SPEC_ID, constant_id):
            return words[at + 1]
        if opcode == Op.TYPE_VOID:  # Types follow the decorations.
            break
    return None


def is_whole(spirv: bytes) -> bool:
    """Whether no end was cut off. The entry point comes first, so a cut between functions leaves a call dangling."""
    words = array.array("I", spirv[: len(spirv) // 4 * 4])
    if len(spirv) % 4 or len(words) <= HEADER_WORDS:
        return False
    *instructions, (last, opcode) = positions(words)
    defined = {words[at + 2] for at, opcode in instructions if opcode == Op.FUNCTION}
    called = {words[at + 3] for at, opcode in instructions if opcode == Op.FUNCTION_CALL}
    return (last, opcode) == (len(words) - 1, Op.FUNCTION_END) and called <= defined


def is_float_arithmetic(found: Sequence[int]) -> bool:
    return opcode_of(found) in _FLOAT_ARITHMETIC or (opcode_of(found) == Op.EXT_INST and found[4] == GLSL_FMA)


def split(spirv: bytes) -> list[Instruction]:
    words = array.array("I", spirv).tolist()
    return [words[at : at + (words[at] >> 16)] for at, _ in positions(words)]


def opcode_of(found: Sequence[int]) -> int:
    return found[0] & 0xFFFF


def positions(words: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The position and opcode of each instruction."""
    at = HEADER_WORDS
    while at < len(words):
        yield at, words[at] & 0xFFFF
        at += words[at] >> 16


def instruction(opcode: int, *operands: int) -> list[int]:
    return [(len(operands) + 1) << 16 | opcode, *operands]


def inserted(words: array.array[int], additions: dict[int, list[int]]) -> bytes:
    """Put each addition before the first instruction that has its opcode."""
    places = {opcode: next(at for at, found in positions(words) if found == opcode) for opcode in additions}
    for opcode in sorted(additions, key=lambda opcode: -places[opcode]):
        words[places[opcode] : places[opcode]] = array.array("I", additions[opcode])
    return words.tobytes()
