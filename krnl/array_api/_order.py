"""The standard's sorting, searching and set functions."""

from __future__ import annotations

from typing import Literal

from .._core.array import Array
from .._core.convert import asarray
from .._functions import sets, sorting, unique
from .._functions.dtype_info import result_type


def sort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """A sorted copy. It is always stable, and NaN comes last in either direction."""
    return sorting.sort(x, axis, descending=descending)


def argsort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """The indices that sort an array."""
    return sorting.argsort(x, axis, descending=descending)


def searchsorted(
    x1: Array, x2: Array | int | float, /, *, side: Literal["left", "right"] = "left", sorter: Array | None = None
) -> Array:
    """Where each value would be inserted to keep a vector sorted."""
    return sorting.searchsorted(x1, _beside(x2, x1), side, sorter)


def isin(x1: Array | int, x2: Array | int, /, *, invert: bool = False) -> Array:
    """Whether each element of `x1` is among those of `x2`."""
    return sets.isin(x1, x2, invert=invert)


def unique_all(x: Array, /) -> unique.UniqueAllResult:
    """The distinct elements, their first indices, the inverse indices and the counts."""
    return unique.unique_all(x)


def unique_counts(x: Array, /) -> unique.UniqueCountsResult:
    """The distinct elements, and how often each occurs."""
    return unique.unique_counts(x)


def unique_inverse(x: Array, /) -> unique.UniqueInverseResult:
    """The distinct elements, and the indices that make `x` of them again."""
    return unique.unique_inverse(x)


def unique_values(x: Array, /) -> Array:
    """The distinct elements, in ascending order."""
    return unique.unique_values(x)


def _beside(value: Array | float, array: Array) -> Array | float:
    """In the standard, a Python float takes the dtype of an array of floats."""
    return asarray(value, result_type(array, value), array.device) if type(value) is float else value
