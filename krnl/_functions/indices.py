"""Looking up along an axis, and converting between flat indices and coordinates."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

import numpy as np

from .._base.layout import ShapeLike, contiguous, to_axis, to_shape
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.view import View
from .._primitives.gather import GATHER, GatherParams, common_shape
from .axes import along
from .creation import arange, zeros
from .indexing import Mode, Selection, check_mode, checked
from .keys import Indices, index_array
from .operands import dense
from .table_ops import BUILTIN


def take_along_axis(arr: Any, indices: Any, axis: SupportsIndex | None = -1) -> Array:
    """Pick from each line along an axis the elements that the matching line of `indices` names.

    Args:
        arr: An array.
        indices: Integers with as many axes, which broadcast with `arr` along the others. The check of those on the
            device waits for it.
        axis: The axis of the lines. With None, `arr` is flattened.

    Example:
        >>> krnl.take_along_axis([[1, 2], [3, 4]], [[1], [0]], axis=1).tolist()
        [[2], [3]]
    """
    (x,) = dense([arr, indices], 1)
    x, at = (x.ravel(), 0) if axis is None else (x, to_axis(axis, x.ndim))
    source, places, params = along_lines(x._view, index_array(indices, x.device), at)
    return wrap(bind(GATHER, x.device, (source, *places), params)[0])


def along_lines(x: View, indices: Indices, axis: int, mode: Mode = "raise") -> Selection:
    """The selection, from each line along an axis, of the places that the matching line of `indices` names."""
    ndim = len(x.shape)
    if len(indices.shape) != ndim:
        raise ValueError(f"indices must have {ndim} axes, as the array has, not {len(indices.shape)}")
    lines = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
    if 0 in (shape := common_shape([lines, indices.shape])):
        indices = np.empty(shape, np.int64)  # As in NumPy, no index is looked at.
    places = {axis: checked(x.device, [indices], [x.shape[axis]], mode)[0]}
    for each, length in enumerate(lines):
        if length != 1:
            places[each] = along(arange(length, device=x.device), each, ndim)._view
    axes = sorted(places)
    params = GatherParams(
        tuple(range(len(axes))), 0, mode != "clip", are_distinct=indices.shape[axis] == 1 and shape == lines
    )
    return x.with_layout(x.layout.axes(axes)), [places[each] for each in axes], params


def unravel_index(indices: Any, shape: ShapeLike) -> tuple[Array, ...]:
    """Convert indices of a flattened array to coordinates, with one array for each axis.

    Args:
        indices: Integers below the array's size. Their check waits for the device.
        shape: The array's shape, in C order.

    Example:
        >>> [x.tolist() for x in krnl.unravel_index([1, 5], (2, 3))]
        [[0, 1], [1, 2]]
    """
    layout = contiguous(to_shape(shape))
    places = within(dense([indices])[0], math.prod(layout.shape), "raise")
    return tuple(places // stride % length for length, stride in zip(layout.shape, layout.strides, strict=True))


def ravel_multi_index(multi_index: Iterable[Any], dims: ShapeLike, mode: str | Sequence[str] = "raise") -> Array:
    """Convert coordinates to indices of the flattened array.

    Args:
        multi_index: One array of integers for each axis.
        dims: The array's shape, in C order.
        mode: For all axes or for each, what a coordinate out of range does: "raise", which waits for the device,
            "clip" or "wrap".

    Example:
        >>> krnl.ravel_multi_index(([0, 1], [1, 2]), (2, 3)).tolist()
        [1, 5]
    """
    layout, coordinates = contiguous(to_shape(dims)), dense(multi_index)
    modes = [mode] * len(coordinates) if isinstance(mode, str) else mode
    if not len(coordinates) == len(modes) == len(layout.shape) > 0:
        raise ValueError(f"give one array of coordinates, and at most one mode, for each axis of {layout.shape}")
    first, *others = (
        within(x, length, each) * stride
        for x, length, each, stride in zip(coordinates, layout.shape, modes, layout.strides, strict=True)
    )
    return sum(others, first)


def within(indices: Array, length: int, mode: str) -> Array:
    """Return the indices as i64, from 0 to below `length`."""
    check_mode(mode)
    if indices.dtype.kind not in "iu":
        raise TypeError(f"indices must be integers, not {indices.dtype}")
    places = indices.astype("i64", copy=False)
    if mode != "raise" and length:
        return places % length if mode == "wrap" else BUILTIN["clip"](places, 0, length - 1)
    is_outside = ((places < 0) | (places >= length)).any()
    try:
        is_valid = not is_outside
    except TypeError:  # A traced array has no value yet. A lookup past the end raises when it has one.
        return places + zeros(1, "i64", places.device).take(is_outside.astype("i64"))
    if not is_valid:
        raise ValueError(f"each index must be from 0 to {length - 1}")
    return places
