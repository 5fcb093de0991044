"""Joining arrays by rows or columns, and splitting them."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np

from .._base.dtypes import DTypeLike, to_dtype
from .._base.layout import to_axis
from .._core.array import Array
from .._core.convert import asarray
from .axes import moveaxis, sliced, with_ndim
from .dtype_info import can_cast
from .manipulation import concatenate
from .operands import dense


def parts_in(arrays: Iterable[Any], dtype: DTypeLike | None) -> list[Array]:
    """Return the arrays to be joined, cast to `dtype` if there is one."""
    parts = dense(arrays)
    if dtype is None:
        return parts
    if not all(can_cast(x, dtype, "same_kind") for x in parts):
        raise TypeError(f"not all of the arrays can be cast to {to_dtype(dtype).numpy} within their kind; use astype")
    return [x.astype(dtype, copy=False) for x in parts]


def vstack(tup: Iterable[Any], *, dtype: DTypeLike | None = None) -> Array:
    """Join arrays along the first axis, with each vector as a row.

    Args:
        tup: The arrays.
        dtype: The result's dtype, by default that to which they promote. It may not be of a lower kind.

    Example:
        >>> krnl.vstack([[1, 2], [3, 4]]).tolist()
        [[1, 2], [3, 4]]
    """
    return concatenate([with_ndim(x, 2) for x in parts_in(tup, dtype)])


def hstack(tup: Iterable[Any], *, dtype: DTypeLike | None = None) -> Array:
    """Join arrays along the second axis, or vectors end to end.

    Args:
        tup: The arrays.
        dtype: The result's dtype, by default that to which they promote. It may not be of a lower kind.

    Example:
        >>> krnl.hstack([[1, 2], 3]).tolist()
        [1, 2, 3]
    """
    parts = [with_ndim(x, 1) for x in parts_in(tup, dtype)]
    return concatenate(parts, 1 if parts and parts[0].ndim > 1 else 0)


def append(arr: Any, values: Any, axis: SupportsIndex | None = None) -> Array:
    """Copy an array with more values at its end.

    Args:
        arr: An array.
        values: What follows it.
        axis: The axis to lengthen. By default both are flattened.

    Example:
        >>> krnl.append([1, 2], 3).tolist()
        [1, 2, 3]
    """
    return concatenate(dense([arr, values]), axis)


def array_split(ary: Any, indices_or_sections: Any, axis: SupportsIndex = 0) -> list[Array]:
    """Split an array into views whose lengths may differ.

    Args:
        ary: An array.
        indices_or_sections: The indices at which to cut, or a number of parts, of which the first may be one longer.
        axis: The axis to cut.

    Example:
        >>> [x.tolist() for x in krnl.array_split([1, 2, 3], 2)]
        [[1, 2], [3]]
    """
    x = asarray(ary)
    cut = to_axis(axis, x.ndim)
    if np.ndim(indices_or_sections):
        ends = [0, *map(int, indices_or_sections), x.shape[cut]]
    elif (sections := int(indices_or_sections)) > 0:
        length, longer = divmod(x.shape[cut], sections)
        ends = [part * length + min(part, longer) for part in range(sections + 1)]
    else:
        raise ValueError(f"there must be at least one section, not {sections}")
    return [sliced(x, cut, start, stop) for start, stop in itertools.pairwise(ends)]


def split(ary: Any, indices_or_sections: Any, axis: SupportsIndex = 0) -> list[Array]:
    """Split an array into views of equal length, or at given indices.

    Args:
        ary: An array.
        indices_or_sections: The indices at which to cut, or a number of parts that divides the axis.
        axis: The axis to cut.

    Example:
        >>> [x.tolist() for x in krnl.split([1, 2, 3, 4], 2)]
        [[1, 2], [3, 4]]
    """
    parts = array_split(ary, indices_or_sections, axis)
    if not np.ndim(indices_or_sections) and parts[0].shape != parts[-1].shape:
        raise ValueError(f"the axis does not split into {len(parts)} equal parts; use array_split")
    return parts


def unstack(x: Any, /, *, axis: int = 0) -> tuple[Array, ...]:
    """Split an array into one view for each index along an axis.

    Args:
        x: An array.
        axis: The axis that the views lack.

    Example:
        >>> [row.tolist() for row in krnl.unstack([[1, 2], [3, 4]])]
        [[1, 2], [3, 4]]
    """
    return tuple(moveaxis(x, axis, 0))
