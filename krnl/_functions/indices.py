"""Looking up along an axis, and converting between flat indices and coordinates."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

import numpy as np

from .._base.dtypes import I64
from .._base.layout import ShapeLike, contiguous, to_shape
from .._core.array import Array, wrap
from .._core.view import View
from .._primitives.gather import GatherParams, Selection, by_coordinates, lines_shape
from .creation import zeros
from .indexing import Mode, check_mode, checked, gathered_at
from .keys import Indices, index_array
from .operands import dense, dense_operand, with_axis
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
    x, at = with_axis(dense_operand(arr, indices), axis)
    return wrap(picked_along_lines(x._view, index_array(indices, x.device), at))


def picked_along_lines(x: View, indices: Indices, axis: int, mode: Mode = "raise") -> View:
    """From each line along an axis, the elements that the matching line of `indices` names."""
    params = GatherParams((axis,), 0, mode != "clip", along_lines=True)
    return gathered_at(x, _unless_unused(x, indices, axis), params, mode)


def along_lines(x: View, indices: Indices, axis: int, mode: Mode = "raise") -> Selection:
    """The selection of the places that `picked_along_lines` reads."""
    (places,) = checked(x.device, [_unless_unused(x, indices, axis)], [x.shape[axis]], mode)
    return by_coordinates(x, places, axis, mode != "clip")


def _unless_unused(x: View, indices: Indices, axis: int) -> Indices:
    """The indices, or none if they pick nothing, since NumPy then checks none."""
    shape = lines_shape(x.shape, indices.shape, axis)
    return np.empty(shape, np.int64) if 0 in shape else indices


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
    places = in_range(dense_operand(indices), math.prod(layout.shape), "raise")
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
    if math.prod(layout.shape) > I64.max:
        raise ValueError(f"the shape {layout.shape} has more elements than an i64 can count")
    first, *others = (
        in_range(x, length, each) * stride
        for x, length, each, stride in zip(coordinates, layout.shape, modes, layout.strides, strict=True)
    )
    return sum(others, first)


def in_range(indices: Array, length: int, mode: str) -> Array:
    """Return the indices as i64, from 0 to below `length`. Unlike in a key, a negative one is out of range."""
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


def picked(x: Array, indices: Array, axis: int) -> Array:
    """`take_along_axis` for indices that are known to be in range, so that nothing waits."""
    return wrap(picked_along_lines(x._view, indices._view, axis, "clip"))
