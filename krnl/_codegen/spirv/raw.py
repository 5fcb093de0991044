"""The SPIR-V of a user's own kernel: giving its arrays their offsets, and finding what it asks of a device.

Here the compiler has resolved macros, scopes and nested indices. Every load, store and atomic on an array goes
through one access chain from its buffer's variable, so that is the one place to change.
"""

from __future__ import annotations

import array
import itertools
from typing import NamedTuple

from ..._base.shader_interface import SUBGROUP_OPERATIONS
from . import f64_arithmetic
from .module import HEADER_WORDS, ID_BOUND, Instruction, Op, instruction, opcode_of, split

_LOCAL_SIZE, _BINDING = 17, 33  # An execution mode, and a decoration.
_UNIFORM_CONSTANT, _UNIFORM, _WORKGROUP, _PUSH_CONSTANT, _STORAGE_BUFFER = 0, 2, 4, 9, 12  # Storage classes.
_SHADER, _FLOAT64, _FIRST_SUBGROUP = 1, 10, 61  # Capabilities.


class Demands(NamedTuple):
    resources: int  # Buffers of all kinds, images and blocks of push constants.
    sets_workgroup: bool
    shared_bytes: int
    has_doubles: bool  # Of its own. The routines can do without.
    subgroup_operations: set[str]
    other_capabilities: set[int]


def with_offsets(spirv: bytes, buffers: int) -> bytes:
    """Make each array start and end where the push constants of a `RawSpec` say."""
    header, (declarations, code) = array.array("I", spirv[: 4 * HEADER_WORDS]), _sections(spirv)
    bindings = {x[1]: x[3] for x in declarations if opcode_of(x) == Op.DECORATE and x[2] == _BINDING}
    variables = [x for x in declarations if opcode_of(x) == Op.VARIABLE]
    arrays = {name: bindings[name] for _, _, name, storage, *_ in variables if storage == _STORAGE_BUFFER}
    _, _, launch, storage = next(x for x in variables if x[3] in (_PUSH_CONSTANT, _UNIFORM))
    uint = next(x[1] for x in declarations if opcode_of(x) == Op.TYPE_INT and tuple(x[2:]) == (32, 0))

    names = itertools.count(header[ID_BOUND])
    pointer, members = next(names), list(itertools.islice(names, 2 * buffers + 1))  # Starts, `traversal` and sizes.
    words = [*itertools.chain(*declarations), *instruction(Op.TYPE_POINTER, pointer, storage, uint)]
    for number, name in enumerate(members):
        words += instruction(Op.CONSTANT, uint, name, number)

    def load(name: int, member: int) -> list[int]:
        chain = instruction(Op.ACCESS_CHAIN, pointer, place := next(names), launch, members[member])
        return chain + instruction(Op.LOAD, uint, name, place)

    for found in code:
        if opcode_of(found) == Op.ARRAY_LENGTH:
            words += load(found[2], buffers + 1 + arrays[found[3]])
            continue
        if opcode_of(found) == Op.ACCESS_CHAIN and found[3] in arrays:  # Its operands go on: the member, the index.
            words += load(start := next(names), arrays[found[3]])
            words += instruction(Op.I_ADD, uint, index := next(names), start, found[5])
            found[5] = index
        words += found
    header[ID_BOUND] = next(names)
    return (header + array.array("I", words)).tobytes()


def demands(spirv: bytes) -> Demands:
    declarations = _sections(spirv)[0]
    sizes: dict[int, int] = {}  # Of types without padding, and of what pointers point to.
    numbers: dict[int, int] = {}
    doubles: set[int] = set()
    capabilities: set[int] = set()
    resources = shared_bytes = 0
    for found in declarations:
        opcode, (first, *rest) = opcode_of(found), found[1:]
        if opcode == Op.CAPABILITY:
            capabilities.add(first)
        elif opcode in (Op.CONSTANT, Op.SPEC_CONSTANT):
            numbers[rest[0]] = rest[1]
        elif opcode in (Op.TYPE_BOOL, Op.TYPE_INT, Op.TYPE_FLOAT):
            sizes[first] = rest[0] // 8 if rest else 4
            doubles.update([first] if opcode == Op.TYPE_FLOAT and rest[0] == 64 else ())
        elif opcode in (Op.TYPE_VECTOR, Op.TYPE_MATRIX, Op.TYPE_ARRAY):
            sizes[first] = sizes.get(rest[0], 0) * (numbers.get(rest[1], 1) if opcode == Op.TYPE_ARRAY else rest[1])
            doubles.update([first] if rest[0] in doubles else ())
        elif opcode in (Op.TYPE_STRUCT, Op.TYPE_POINTER):
            parts = rest if opcode == Op.TYPE_STRUCT else rest[1:]
            sizes[first] = sum(sizes.get(part, 0) for part in parts)
            doubles.update([first] if doubles.intersection(parts) else ())
        elif opcode == Op.VARIABLE:
            shared_bytes += sizes[first] * (rest[1] == _WORKGROUP)
            resources += rest[1] in (_UNIFORM_CONSTANT, _UNIFORM, _PUSH_CONSTANT, _STORAGE_BUFFER)
    # An instruction's first operand is the type of its result.
    left = split(f64_arithmetic.choose(spirv, in_software=True))
    typed = (x for x in left if len(x) > 2 and opcode_of(x) >= Op.CONSTANT and opcode_of(x) != Op.DECORATE)
    subgroups = dict(enumerate(SUBGROUP_OPERATIONS, _FIRST_SUBGROUP))
    return Demands(
        resources,
        any(opcode_of(x) == Op.EXECUTION_MODE and x[2] == _LOCAL_SIZE and max(x[3:]) > 1 for x in declarations),
        shared_bytes,
        any(x[1] in doubles for x in typed),
        {subgroups[x] for x in capabilities & subgroups.keys()},
        capabilities - {_SHADER, _FLOAT64, *subgroups},
    )


def _sections(spirv: bytes) -> tuple[list[Instruction], list[Instruction]]:
    """The instructions before the first function, and the rest."""
    instructions = split(spirv)
    first = list(map(opcode_of, instructions)).index(Op.FUNCTION)
    return instructions[:first], instructions[first:]
