"""What a function takes from outside its arguments, as far as its bytecode shows."""

from __future__ import annotations

import dis
import functools
import operator
import sysconfig
import types
import weakref
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np

from .._base.traced_numbers import identity_of
from .._core.array import Array
from .arguments import has_only_identity

_Step = tuple[Callable[[Any, Any], Any], Any]  # A way to look into a value, and what to look up.
_LIBRARIES = tuple(map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))


class Outside:
    """The global and enclosed variables of a function, and of the user's functions that it names."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.owners: list[object] = []  # Objects that it is given without the caller: a method's, or a partial's.
        self.calls_type = False  # A traced number cannot pass for a real one there.
        self._paths: dict[Hashable, tuple[Any, list[_Step]]] = {}
        self._visited: set[Any] = set()
        while True:
            if isinstance(function, functools.partial):
                self.owners += [*function.args, *function.keywords.values()]
                function = function.func
            elif isinstance(function, types.MethodType):
                self.owners.append(function.__self__)
                function = function.__func__
            else:
                break
        if not isinstance(function, types.FunctionType):
            self.owners.append(function)
        self._visit(function if hasattr(function, "__name__") else type(function).__call__)

    def key(self) -> list[Hashable]:
        """Return a key that changes when a variable gets another number, string, function or Array."""
        return [_identity(_follow(*path)) for path in self._paths.values()]

    def _visit(self, function: Any) -> None:
        if (inner := _follow(function, _WRAPPED)) is not function:
            self._visit(inner)
        is_python = isinstance(function, types.FunctionType)
        if not is_python or function in self._visited or function.__globals__.get("__name__", "").startswith("krnl."):
            return
        self._visited.add(function)
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        instructions = list(_instructions(function.__code__))
        assigned = {x.argval for x in instructions if x.opname in ("STORE_DEREF", "STORE_GLOBAL")}
        for at, instruction in enumerate(instructions):
            name = instruction.argval
            first: _Step | None = None
            root: Any = None
            if instruction.opname == "LOAD_DEREF" and name in cells:
                root, first = cells[name], (getattr, "cell_contents")
            elif instruction.opname == "LOAD_GLOBAL" and name in function.__globals__:
                root, first = function.__globals__, (operator.getitem, name)
            elif instruction.opname == "LOAD_GLOBAL" and name == "type":
                self.calls_type |= all(x.argval != "__name__" for x in instructions[at : at + 5])
            if first and name not in assigned:  # The function's own side effects happen only while it is traced.
                self._add(root, [first, *_steps(instructions, at + 1)], function.__globals__)

    def _add(self, root: Any, steps: list[_Step], namespace: dict[str, Any]) -> None:
        value = _follow(root, steps)
        if isinstance(inner := _follow(value, _WRAPPED * 8), types.FunctionType):
            is_installed = inner.__code__.co_filename.startswith(_LIBRARIES) and inner.__globals__ is not namespace
            if not is_installed:
                self._visit(value)
        if not (isinstance(_follow(root, steps[:1]), types.ModuleType) and callable(value)):  # As `krnl.exp` is.
            self._paths[(id(root), *(step[1] for step in steps))] = root, steps


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


def _steps(instructions: list[dis.Instruction], at: int) -> Iterator[_Step]:
    """The attributes and constant subscripts that follow a variable, as in `model.layers[0].weight`."""
    while at + 1 < len(instructions):
        this, following = instructions[at : at + 2]
        is_subscript = following.opname == "BINARY_SUBSCR" or following.argrepr == "[]"
        if this.opname == "LOAD_ATTR":
            yield _attribute, this.argval
            at += 1
        elif this.opname in ("LOAD_CONST", "LOAD_SMALL_INT") and is_subscript and type(this.argval) in (int, str):
            yield operator.getitem, this.argval
            at += 2
        else:
            return


def _attribute(owner: object, name: str) -> Any:
    """Return an attribute only if it is stored, as a property could do anything."""
    return vars(owner)[name]


_WRAPPED: list[_Step] = [(_attribute, "__wrapped__")]  # From a decorator's function, or a fused one, to the plain one.


def _follow(value: Any, steps: list[_Step]) -> Any:
    """Follow attributes and items from a value, as far as the steps lead."""
    for look, name in steps:
        if look is operator.getitem and type(value) not in (dict, list, tuple):
            break
        try:
            value = look(value, name)
        except (LookupError, TypeError, ValueError):
            break
    return value


def _identity(value: Any) -> Hashable:
    if type(value) is Array:
        return weakref.ref(value._view.storage), value._view.layout, value._view.dtype
    if isinstance(value, int | float | complex | str | np.generic | None):
        return identity_of(value)
    if type(value) is tuple:
        return tuple(map(_identity, value))
    if has_only_identity(value):
        return weakref.ref(value)
    return (slice, _identity((value.start, value.stop, value.step))) if type(value) is slice else None
