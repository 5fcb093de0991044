"""Reading elements of a sparse matrix by a key, with no dense copy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..._core.array import Array, wrap
from ..._core.view import View
from ..._primitives import copy, gather
from .. import indexing
from ..creation import arange
from ..indexing import Mode
from ..keys import expanded, index_array
from ..table_ops import BUILTIN
from .pattern import Pattern


def looked_up(pattern: Pattern, data: Array, gap: Callable[[], Array], key: Sequence[Any], mode: Mode) -> Array:
    """Return the elements that a key's items pick. `gap` makes the value of those that are not stored."""
    items, device = expanded(key, pattern.shape), pattern.device
    if len(items) != 2:
        raise IndexError("a sparse matrix keeps its two axes, so None is no index for it")
    given = {
        axis: x if isinstance(x, View) else index_array(x, device)
        for axis, x in enumerate(items)
        if not isinstance(x, slice)
    }
    places = iter(indexing.checked(device, list(given.values()), [pattern.shape[axis] for axis in given], mode))
    row, column = (
        arange(*x.indices(length), device=device)
        if isinstance(x, slice)
        else gather.from_front(wrap(next(places)), length, mode != "clip")
        for x, length in zip(items, pattern.shape, strict=True)
    )
    row = row if len(given) == 2 else row[(..., *[None] * column.ndim)]
    shape = gather.common_shape([row.shape, column.shape])
    if not data.size:
        return wrap(copy.copy(gap()._view, shape=shape))
    entry, is_stored = _bisected(pattern, row, column)
    return BUILTIN["where"](is_stored, data.take(entry, mode="clip"), gap())


def _bisected(pattern: Pattern, row: Array, column: Array) -> tuple[Array, Array]:
    """Search each row for its column, all at once. Return the entries, and whether each is that of its column."""
    columns, indptr = (wrap(pattern.on_device(name)) for name in ("indices", "indptr"))
    entry, end = indptr.take(row, mode="clip"), indptr.take(row + 1, mode="clip")
    for bit in reversed(range((pattern.longest - 1).bit_length())):
        further = entry + (1 << bit)
        entry = BUILTIN["where"]((further < end) & (columns.take(further, mode="clip") <= column), further, entry)
    return entry, (entry < end) & (columns.take(entry, mode="clip") == column)
