"""Arrays as sets: membership, union, intersection and difference."""

from __future__ import annotations

from typing import Any

from .._base.dtypes import I64, promote
from .._core.array import Array
from .creation import full
from .indexing import take
from .manipulation import concatenate
from .masks import flatnonzero
from .operands import dense
from .sorting import searchsorted, sort
from .unique import unique


def isin(
    element: Any, test_elements: Any, assume_unique: bool = False, invert: bool = False, *, kind: str | None = None
) -> Array:
    """Return whether each element equals one of `test_elements`. NaN equals nothing.

    Args:
        element: An array.
        test_elements: An array of any shape.
        assume_unique, kind: NumPy's hints for its algorithm, which change nothing.
        invert: Whether to return the opposite.

    Example:
        >>> krnl.isin([1, 2, 3], [3, 1]).tolist()
        [True, False, True]
    """
    if kind not in (None, "sort", "table"):
        raise ValueError(f'kind must be None, "sort" or "table", not {kind!r}')
    x, tests = dense([element, test_elements])
    if not tests.size:
        return full(x.shape, bool(invert), "bool", x.device)
    dtype = promote(x._view.dtype, tests._view.dtype)
    if dtype.is_complex:
        numbers = unique(concatenate([x.ravel(), tests.ravel()]), return_inverse=True, equal_nan=False, size=0)[1]
        return isin(numbers[: x.size].reshape(x.shape), numbers[x.size :], invert=invert)
    # A u64 and a signed integer would promote to f64, which rounds. They are equal if their bits are, with no sign.
    has_mixed_signs = dtype.is_float and {x.dtype.kind, tests.dtype.kind} == {"i", "u"}
    x, tests = (each.astype((I64 if has_mixed_signs else dtype).name, copy=False) for each in (x, tests))
    tests = sort(tests, None)
    found: Array = take(tests, searchsorted(tests, x), mode="clip") == x
    found = found & (x >= 0) if has_mixed_signs else found
    return ~found if invert else found


def union1d(ar1: Any, ar2: Any) -> Array:
    """Return the distinct elements of two arrays together, in ascending order. This waits for the device.

    Args:
        ar1, ar2: Arrays, which are flattened.

    Example:
        >>> krnl.union1d([3, 1], [2, 3]).tolist()
        [1, 2, 3]
    """
    return unique(concatenate([x.ravel() for x in dense([ar1, ar2])]))  # type: ignore[no-any-return]


def intersect1d(ar1: Any, ar2: Any, assume_unique: bool = False, return_indices: bool = False) -> Any:
    """Return the distinct elements that are in both arrays, in ascending order. This waits for the device.

    Args:
        ar1, ar2: Arrays, which are flattened.
        assume_unique: NumPy's hint, which changes nothing.
        return_indices: Whether to return a tuple that adds their first indices in each array.

    Example:
        >>> krnl.intersect1d([3, 1, 3], [2, 3]).tolist()
        [3]
    """
    first, second = (x.ravel() for x in dense([ar1, ar2]))
    dtype = promote(first._view.dtype, second._view.dtype).name
    values, in_first = unique(first.astype(dtype, copy=False), return_index=True)
    kept = flatnonzero(isin(values, second))
    common = take(values, kept, mode="clip")
    if not return_indices:
        return common
    others, in_second = unique(second.astype(dtype, copy=False), return_index=True)
    places = flatnonzero(isin(others, common), size=common.size)
    return common, take(in_first, kept, mode="clip"), take(in_second, places, mode="clip")


def setdiff1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> Array:
    """Return the distinct elements of one array that are not in another, ascending. This waits for the device.

    Args:
        ar1, ar2: Arrays, which are flattened.
        assume_unique: Whether to take the elements of `ar1` as they stand, unsorted.

    Example:
        >>> krnl.setdiff1d([3, 1, 4, 1], [4]).tolist()
        [1, 3]
    """
    first, second = dense([ar1, ar2])
    values: Array = first.ravel() if assume_unique else unique(first)
    return values[isin(values, second, invert=True)]
