"""Keeping one of the two kinds of f64 arithmetic that shaders/math/f64/primitives.glsl gives a kernel.

A specialization constant alone would not do. A device without Float64 may not even be shown the type, and one with
it would spend time on inlining software that never runs.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .code_size import MAX_INLINED, keep_short
from .module import Instruction, Module, Op, opcode_of, specialization_constant

_SOFTWARE_F64 = 1000  # Its constant_id.
_CAPABILITY_FLOAT64 = 10


def is_used(spirv: bytes) -> bool:
    """Whether a kernel adds or multiplies f64, before `choose`. Casts and comparisons do not."""
    switch = specialization_constant(spirv, _SOFTWARE_F64)
    return switch is not None and bool(_sides(Module(spirv), switch))


def choose(
    spirv: bytes,
    in_software: bool,
    constants: Sequence[int] = (),
    limits_loops: bool = False,
    max_inlined: int = MAX_INLINED,
) -> bytes:
    """The last three arguments are those of `keep_short`."""
    if (switch := specialization_constant(spirv, _SOFTWARE_F64)) is None:
        return spirv
    module = Module(spirv)
    chosen = {name: sides[not in_software] for name, sides in _sides(module, switch).items()}
    for name in module.functions:
        for call in module.calls(name):
            call[3] = chosen.get(call[3], call[3])
    if in_software:
        keep_short(module, set(chosen.values()), constants, limits_loops, max_inlined)
        module.declarations = list(_without_doubles(module.declarations))
        constant = next(x for x in module.declarations if opcode_of(x) == Op.SPEC_FALSE and x[2] == switch)
        constant[0] += Op.SPEC_TRUE - Op.SPEC_FALSE
    return module.assembled()


def _sides(module: Module, switch: int) -> dict[int, list[int]]:
    """For each function that only chooses between two by the constant `switch`, those for true and for false."""
    return {
        name: [call[3] for call in module.calls(name)]
        for name, body in module.functions.items()
        if any(opcode_of(found) == Op.BRANCH_CONDITIONAL and found[1] == switch for found in body)
    }


def _without_doubles(declarations: list[Instruction]) -> Iterator[Instruction]:
    """Remove the Float64 capability, its type, and the types of pointers and functions that mention it."""
    doubles: set[int] = set()
    for found in declarations:
        kind = opcode_of(found)
        mentioned = found[3:] if kind == Op.TYPE_POINTER else found[2:] if kind == Op.TYPE_FUNCTION else ()
        if (kind == Op.TYPE_FLOAT and found[2] == 64) or doubles.intersection(mentioned):
            doubles.add(found[1])
        elif not (kind == Op.CAPABILITY and found[1] == _CAPABILITY_FLOAT64):
            yield found
