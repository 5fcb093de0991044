"""Unary ops by number."""

from __future__ import annotations

import enum
from typing import Any

from .. import _table
from .._core.array import Array
from .._functions.manipulation import cast
from .._functions.table_ops import BUILTIN
from . import unary_type
from .unary_type import UnaryType

_NUMBERS = {name: op.number for name, op in _table.builtin().items() if op.number is not None} | {"cast": 130}

UnaryKind = enum.IntEnum(  # type: ignore[misc]
    "UnaryKind", {name.upper(): _NUMBERS[name] for name in sorted(_NUMBERS, key=_NUMBERS.__getitem__)}, module="krnl"
)
UnaryKind.__doc__ = """The unary ops, with the numbers that the Rust crate baracuda gives them.

Example:
    >>> krnl.UnaryKind(0).name
    'NEG'
"""


def unary(kind: UnaryKind | UnaryType | int, x: Any, *arguments: Any, **keywords: Any) -> Array:
    """Run the op of a `UnaryKind` or a `UnaryType`.

    Args:
        kind: Which op. A plain int is a `UnaryKind`.
        x: An array.
        *arguments, **keywords: Those of the op's function: `alpha=`, `weight=`, `dtype=`, `out=`. Lookups take `row=`
            and `col=`.

    Example:
        >>> krnl.unary(krnl.UnaryKind.RELU, np.float32([-1, 2])).tolist()
        [0.0, 2.0]
    """
    if isinstance(kind, UnaryType):
        return unary_type.run(kind, x, *arguments, **keywords)
    if type(kind) not in (UnaryKind, int):
        raise TypeError(f"kind must be a krnl.UnaryKind or a krnl.UnaryType, not {kind!r}")
    name = UnaryKind(kind).name.lower()
    return (cast if name == "cast" else BUILTIN[name])(x, *arguments, **keywords)
