"""Sorting, selecting the first of an order, and searching what is sorted."""

from __future__ import annotations

import operator
from typing import Any, Literal, SupportsIndex

import numpy as np

from .._base.dtypes import I64, DType, check_real, promote
from .._base.layout import to_axis
from .._core.array import Array
from .._launch.planners.order import Order
from .._primitives.search import search
from .._primitives.sort import SortParams, sort_rows
from .axes import moveaxis
from .creation import zeros
from .indexing import take
from .indices import in_range, picked
from .operands import dense, dense_operand, with_axis

_SORT_KINDS = ("quicksort", "mergesort", "heapsort", "stable")


def sort(
    x: Any,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """Return a sorted copy. NaN comes last in either direction, -0 equals +0, and ties keep their order.

    Args:
        x: An array.
        axis: The axis to sort along. With None, `x` is flattened.
        kind, stable: NumPy's choices of an algorithm. They change nothing, as this sort is always stable.
        descending: Whether the largest comes first.

    Example:
        >>> krnl.sort([2.0, krnl.nan, -1.0, 5.0], descending=True).tolist()
        [5.0, 2.0, -1.0, nan]
    """
    _check_kind(kind, stable)
    x, at = with_axis(dense_operand(x), axis)
    return _ordered(x, at, descending, has_values=True, index_dtype=None)[0]


def argsort(
    x: Any,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """Return the i64 indices that put an array in the order of `sort`.

    Args:
        x: An array.
        axis: The axis to sort along. With None, `x` is flattened.
        kind, stable: NumPy's choices of an algorithm. They change nothing, as this sort is always stable.
        descending: Whether the largest comes first. Ties keep their order then too.

    Example:
        >>> krnl.argsort([30, 10, 30, 20]).tolist()
        [1, 3, 0, 2]
    """
    _check_kind(kind, stable)
    x = dense_operand(x)
    x, at = with_axis(x if x.ndim else x[None], axis)
    return _ordered(x, at, descending, has_values=False, index_dtype=I64)[0]


def topk(x: Any, k: SupportsIndex, axis: SupportsIndex | None = -1, *, largest: bool = True) -> tuple[Array, Array]:
    """Return the k largest elements along an axis, the largest first, and their i64 indices.

    They are the first k of `sort`: the earliest of equal elements are taken, and NaN only when nothing else is left.

    Args:
        x: An array.
        k: How many to take, from 0 to the length of the axis.
        axis: The axis. With None, `x` is flattened.
        largest: If False, the smallest are taken, the smallest first.

    Example:
        >>> values, indices = krnl.topk([4, 9, 1, 9], 3)
        >>> values.tolist(), indices.tolist()
        ([9, 9, 4], [1, 3, 0])
    """
    x, at = with_axis(dense_operand(x), axis)
    if not 0 <= (kept := operator.index(k)) <= x.shape[at]:
        raise ValueError(f"k must be from 0 to {x.shape[at]}, the length of the axis, not {kept}")
    values, indices = _ordered(x, at, largest, has_values=True, index_dtype=I64, kept=kept)
    return values, indices


def partition(a: Any, kth: Any, axis: SupportsIndex | None = -1, kind: str = "introselect") -> Array:
    """Return a copy with the k-th element in its sorted place, none larger before it and none smaller after it.

    It costs as much as `sort`. For the few smallest or largest, `topk` is quicker.

    Args:
        a: An array.
        kth: An index along the axis, or several.
        axis: The axis. With None, `a` is flattened.
        kind: NumPy's name of its algorithm, which changes nothing.

    Example:
        >>> krnl.partition([7, 1, 9, 4], 2)[2].item()
        7
    """
    return sort(*_checked_partition(a, kth, axis, kind))


def argpartition(a: Any, kth: Any, axis: SupportsIndex | None = -1, kind: str = "introselect") -> Array:
    """Return the i64 indices that put an array in the order of `partition`.

    Args:
        a: An array.
        kth: An index along the axis, or several.
        axis: The axis. With None, `a` is flattened.
        kind: NumPy's name of its algorithm, which changes nothing.

    Example:
        >>> krnl.argpartition([7, 1, 9, 4], 2)[2].item()
        0
    """
    x = dense_operand(a)
    return argsort(*_checked_partition(x if x.ndim else x[None], kth, axis, kind))


def lexsort(keys: Any, axis: SupportsIndex = -1) -> Array:
    """Return the i64 indices that sort by the last key, its ties by the key before it, and so on.

    Args:
        keys: A sequence of arrays of one shape, or an array whose first axis counts the keys.
        axis: The keys' axis to sort along.

    Example:
        >>> krnl.lexsort(([2, 1, 0], [5, 5, 7])).tolist()
        [1, 0, 2]
    """
    if not (given := dense(keys)):
        raise TypeError("lexsort needs at least one key")
    first, *others = given
    if any(key.shape != first.shape for key in others):
        raise ValueError(f"all keys must have one shape, not {', '.join(str(key.shape) for key in given)}")
    if not first.ndim:
        return zeros((), "i64", first.device)
    at = to_axis(axis, first.ndim)
    indices = argsort(first, at)
    for key in others:
        indices = picked(indices, argsort(picked(key, indices, at), at), at)
    return indices


def searchsorted(a: Any, v: Any, side: Literal["left", "right"] = "left", sorter: Any = None) -> Array:
    """Return the i64 index at which each value would be inserted to keep a vector sorted.

    Args:
        a: A vector in the ascending order of `sort`.
        v: Values of any shape. They are compared in the dtype to which both promote.
        side: Whether a value goes to the "left" or the "right" of the elements that equal it.
        sorter: Indices that sort `a`, if it is not sorted. Their check waits for the device.

    Example:
        >>> krnl.searchsorted([1, 3, 3, 8], [3, 9], side="right").tolist()
        [3, 4]
    """
    if side not in ("left", "right"):
        raise ValueError(f'side must be "left" or "right", not {side!r}')
    vector, values = dense([a, v, sorter], 2)
    if vector.ndim != 1:
        raise ValueError(f"searchsorted searches a vector, not an array of shape {vector.shape}")
    if sorter is not None:
        vector = _by_sorter(vector, dense_operand(sorter, vector))
    check_real("searchsorted", vector._view.dtype, values._view.dtype)
    if not vector.size:
        return zeros(values.shape, "i64", vector.device)
    dtype = promote(vector._view.dtype, values._view.dtype)
    vector, values = (each.astype(dtype.name, copy=False) for each in (vector, values))
    return search(vector, values, Order(dtype), side == "right")


def _ordered(
    x: Array, axis: int, descending: bool, has_values: bool, index_dtype: DType | None, kept: int | None = None
) -> list[Array]:
    check_real("sorting", x._view.dtype)
    order = Order(x._view.dtype, bool(descending))
    params = SortParams(order, x.shape[axis] if kept is None else kept, has_values, index_dtype)
    if axis == x.ndim - 1:
        return sort_rows(x, params)
    return [moveaxis(result, -1, axis).copy() for result in sort_rows(moveaxis(x, axis, -1), params)]


def _check_kind(kind: str | None, stable: bool | None) -> None:
    if kind is not None and stable is not None:
        raise ValueError("give kind or stable, not both")
    if kind is not None and not (kind and any(name.startswith(str(kind).lower()) for name in _SORT_KINDS)):
        raise ValueError(f"kind must be one of {', '.join(_SORT_KINDS)}, not {kind!r}")


def _checked_partition(x: Any, kth: Any, axis: SupportsIndex | None, kind: str) -> tuple[Array, int]:
    x, at = with_axis(dense_operand(x), axis)
    places, length = np.asarray(kth), x.shape[at]
    if kind != "introselect":
        raise ValueError(f'kind must be "introselect", not {kind!r}')
    if places.dtype.kind not in "iu":
        raise (ValueError if places.dtype == bool else TypeError)(f"kth must be integers, not {places.dtype}")
    if places.ndim > 1:
        raise ValueError(f"kth is an integer or a sequence of them, not an array of shape {places.shape}")
    if x.size and any(not -length <= place < length for place in places.ravel().tolist()):
        raise ValueError(f"kth={places.tolist()} is out of range for an axis of length {length}")
    return x, at


def _by_sorter(vector: Array, sorter: Array) -> Array:
    if sorter.dtype.kind not in "iu":
        raise TypeError(f"sorter must be integers, not {sorter.dtype}")
    if sorter.shape != vector.shape:
        raise ValueError(f"sorter must have the vector's shape {vector.shape}, not {sorter.shape}")
    return take(vector, in_range(sorter, vector.size, "raise"), mode="clip")
