"""What is wrong with a name or a call, in a table or in a user's kernel."""

from __future__ import annotations

import difflib
import keyword
import re
from collections.abc import Collection, Mapping

from . import shaders
from .expression import CONSTANTS, ROUTINES, Call
from .op import Op

_RESERVED_NAMES = {"out", ROUTINES, *CONSTANTS} - {"nan"}  # nan_to_num has a `nan`.
MAX_NAME = 200  # An op's name goes into its kernels, where GLSL limits a token's length.


def suggestion(name: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


def name_problem(name: str) -> str | None:
    """Why `name` cannot name an op, an input or a parameter, if it cannot."""
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name) or keyword.iskeyword(name):
        return f"{name!r} is not a name: use ASCII letters, digits and underscores, starting with a letter"
    if len(name) > MAX_NAME:
        return f"a name may have {MAX_NAME} characters, not {len(name)}"
    return f"the name {name!r} is reserved; choose another" if name in _RESERVED_NAMES else None


def call_problem(call: Call, ops: Mapping[str, Op], routines: Collection[str]) -> str | None:
    """Why a call cannot be made, if it cannot."""
    if call.is_routine:
        if call.name not in routines:
            hint = suggestion(call.name, routines)
            return f"there is no routine {call.name!r}, as no GLSL function is named like {call.name}_f32{hint}"
        return _routine_problem(call)
    if call.name not in ops:
        return f"unknown function {call.name!r}{suggestion(call.name, ops)}"
    try:
        ops[call.name].signature.bind(*call.arguments, **dict(call.keywords))
    except TypeError as error:
        return f"{call.name}{ops[call.name].signature}: {error}"
    return None


def _routine_problem(call: Call) -> str | None:
    variants = shaders.library().routines[call.name].values()
    if any(len(routine.takes) != len(call.arguments) for routine in variants):
        return f"the routine {call.name!r} does not take {len(call.arguments)} arguments"
    for routine in variants:
        held = set(routine.takes) - {"int"}  # An `int` is a count.
        if not held or not {routine.returns, *held} <= shaders.HELD_IN.keys():
            return f"{routine.function} must take and return the types that hold dtypes: {', '.join(shaders.HELD_IN)}"
    return None
