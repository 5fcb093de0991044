"""Functions that reshape, reorder, copy and join arrays."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, SupportsIndex

from .._base.dtypes import DTypeLike, to_dtype
from .._base.layout import ShapeLike
from .._core import shapes as shaping
from .._core.array import Array, ArrayBase, asarray, device_of, on_device, out_view, wrap
from .._core.view import View
from .._launch.plan import result_shape
from .._primitives import copy as copying
from .._primitives.gather import Mode


def cast(x: Any, dtype: DTypeLike, *, out: Array | None = None) -> Array:
    """Convert an array to another dtype.

    Between integers it wraps. From a float to an integer it truncates and saturates, and NaN gives 0.
    To a float it rounds once, to nearest even.

    Args:
        x: An array.
        dtype: The result's dtype.
        out: An array of that dtype to write the result to.

    Example:
        >>> krnl.cast([300.0, -1.9], "i8").tolist()
        [127, -1]
    """
    if out is None:
        return (x if isinstance(x, ArrayBase) else asarray(x)).astype(dtype)  # type: ignore[no-any-return]
    device, wanted = device_of((x, out)), to_dtype(dtype)
    source, target = on_device(x, device), out_view(out, device)
    if target.dtype is not wanted:
        raise TypeError(f"cast: out has the dtype {out.dtype}, not {wanted.numpy}")
    result_shape("cast", [source], target)
    copying.assign(target, source)
    return out


def copy(x: Any) -> Array:
    """Make a contiguous copy, in C order.

    Args:
        x: An array.

    Example:
        >>> krnl.copy(krnl.arange(3)[::-1]).strides
        (8,)
    """
    return asarray(x, copy=True)


def reshape(x: Any, shape: ShapeLike, *, copy: bool | None = None) -> Array:
    """Give the elements another shape, as a view wherever that is possible.

    Args:
        x: An array.
        shape: The new shape, of which one length may be -1.
        copy: True always copies, and False raises ValueError if it would have to.

    Example:
        >>> krnl.reshape([1, 2, 3, 4], (2, -1)).tolist()
        [[1, 2], [3, 4]]
    """
    return asarray(x).reshape(shape, copy=copy)


def transpose(x: Any, axes: ShapeLike | None = None) -> Array:
    """View an array with its axes in another order.

    Args:
        x: An array.
        axes: All axes in their new order, by default reversed.

    Example:
        >>> krnl.transpose(krnl.empty((2, 3, 4)), (1, 0, 2)).shape
        (3, 2, 4)
    """
    return asarray(x).transpose(axes)


def squeeze(x: Any, axis: ShapeLike | None = None) -> Array:
    """View an array without axes of length 1.

    Args:
        x: An array.
        axis: The axes to drop, by default all of length 1.

    Example:
        >>> krnl.squeeze([[1, 2]]).tolist()
        [1, 2]
    """
    return asarray(x).squeeze(axis)


def flip(x: Any, axis: ShapeLike | None = None) -> Array:
    """View an array with axes reversed.

    Args:
        x: An array.
        axis: The axes to reverse, by default all.

    Example:
        >>> krnl.flip([1, 2, 3]).tolist()
        [3, 2, 1]
    """
    return wrap(shaping.flip(asarray(x)._view, axis))


def broadcast_to(x: Any, shape: ShapeLike) -> Array:
    """View an array repeated to fill a shape. The view is read-only.

    Args:
        x: An array.
        shape: A shape to which `x` broadcasts.

    Example:
        >>> krnl.broadcast_to([1, 2], (2, 2)).tolist()
        [[1, 2], [1, 2]]
    """
    return wrap(shaping.broadcast_to(asarray(x)._view, shape))


def concatenate(arrays: Iterable[Any], axis: SupportsIndex | None = 0) -> Array:
    """Join arrays along an axis.

    Args:
        arrays: Arrays whose shapes differ only along that axis.
        axis: The axis. With None, the arrays are flattened.

    Example:
        >>> krnl.concatenate([[1, 2], [3]]).tolist()
        [1, 2, 3]
    """
    return wrap(shaping.concatenate(_views(arrays), axis))


def stack(arrays: Iterable[Any], axis: SupportsIndex = 0) -> Array:
    """Join arrays along a new axis.

    Args:
        arrays: Arrays of one shape.
        axis: The new axis's place in the result.

    Example:
        >>> krnl.stack([[1, 2], [3, 4]], axis=1).tolist()
        [[1, 3], [2, 4]]
    """
    return wrap(shaping.stack(_views(arrays), axis))


def take(
    x: Any, indices: Any, axis: SupportsIndex | None = None, *, mode: Mode = "raise", out: Array | None = None
) -> Array:
    """Pick the elements at some indices along an axis.

    Args:
        x: An array.
        indices: Integers, whose shape takes the place of the axis.
        axis: The axis. By default the array is flattened.
        mode: What an index out of range does. "raise" raises IndexError, and that check waits for indices that are on
            the device. "clip" and "wrap" wait for nothing: the first takes the nearest end, and 0 for a negative index.
        out: An array to write the result to.

    Example:
        >>> krnl.take([10, 20, 30], [2, 0]).tolist()
        [30, 10]
    """
    x = x if isinstance(x, ArrayBase) else asarray(x, device=device_of([indices, out]))
    return x.take(indices, axis, mode=mode, out=out)  # type: ignore[no-any-return]


def _views(arrays: Iterable[Any]) -> list[View]:
    parts = list(arrays)
    if not parts:
        raise ValueError("there must be at least one array to join")
    device = device_of(parts)
    return [on_device(part, device) for part in parts]
