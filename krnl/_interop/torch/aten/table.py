"""The table, by names such as "add.Tensor", with none for the default overload.

An entry takes the op's arguments, with Arrays for tensors and tuples for lists, and has the op's defaults. A Python
number may stand for a tensor. It changes no argument, and `fuse` can trace it unless its result's size depends on data.
It may return a view or an input. What it creates from nothing lies on the default device.

An entry with the keyword `out` may be given its first argument there, and may then write to that and return it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

Entry: TypeAlias = Callable[..., Any]
F = TypeVar("F", bound=Entry)

TABLE: dict[str, Entry] = {}
TRACED_ONLY: set[str] = set()  # In eager mode PyTorch does these itself, as it must to get their strides and aliases.


def implements(names: str, traced_only: bool = False) -> Callable[[F], F]:
    """Make a function the entry of some ops, whose names are parted by spaces."""

    def add(entry: F) -> F:
        TABLE.update(dict.fromkeys(names.split(), entry))
        TRACED_ONLY.update(names.split() if traced_only else ())
        return entry

    return add
