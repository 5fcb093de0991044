"""Functions that reshape, reorder, copy and join arrays."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

from .._base.dtypes import DType, DTypeLike, common_dtype, to_dtype
from .._base.layout import Shape, ShapeLike, broadcast_shapes, contiguous, to_axis, to_shape
from .._core import shapes as shaping
from .._core.array import Array, ArrayBase, wrap
from .._core.bind import bind
from .._core.convert import asarray, device_of, on_device, out_view
from .._core.primitive import Spec, check_out
from .._core.shortcuts import with_shortcuts
from .._core.view import View
from .._primitives.assemble import ASSEMBLE, AssembleParams
from .._primitives.copy import assign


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
    check_out("cast", Spec(broadcast_shapes([source.shape, target.shape]), wanted), target)
    assign(target, source)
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


@with_shortcuts
def concatenate(arrays: Iterable[Any], axis: SupportsIndex | None = 0) -> Array:
    """Join arrays along an axis.

    Args:
        arrays: Arrays whose shapes differ only along that axis.
        axis: The axis. With None, the arrays are flattened.

    Example:
        >>> krnl.concatenate([[1, 2], [3]]).tolist()
        [1, 2, 3]
    """
    return wrap(_concatenated(_views(arrays), axis))


@with_shortcuts
def stack(arrays: Iterable[Any], axis: SupportsIndex = 0) -> Array:
    """Join arrays along a new axis.

    Args:
        arrays: Arrays of one shape.
        axis: The new axis's place in the result.

    Example:
        >>> krnl.stack([[1, 2], [3, 4]], axis=1).tolist()
        [[1, 3], [2, 4]]
    """
    return wrap(_stacked(_views(arrays), axis))


def _views(arrays: Iterable[Any]) -> list[View]:
    parts = list(arrays)
    if not parts:
        raise ValueError("there must be at least one array to join")
    device = device_of(parts)
    return [on_device(part, device) for part in parts]


def _concatenated(parts: Sequence[View], axis: Any) -> View:
    if axis is None:
        parts, axis = [shaping.reshape(part, -1, None) for part in parts], 0
    return _joined(parts, to_axis(axis, len(parts[0].shape)), is_new_axis=False)


def _stacked(parts: Sequence[View], axis: Any) -> View:
    return _joined(parts, to_axis(axis, len(parts[0].shape) + 1), is_new_axis=True)


def _joined(parts: Sequence[View], axis: int, is_new_axis: bool) -> View:
    shapes, dtypes = tuple([x.shape for x in parts]), tuple([x.dtype for x in parts])
    return bind(ASSEMBLE, parts[0].device, parts, _assembly(shapes, dtypes, axis, is_new_axis))[0]


@functools.lru_cache(maxsize=256)
def _assembly(shapes: tuple[Shape, ...], dtypes: tuple[DType, ...], axis: int, is_new_axis: bool) -> AssembleParams:
    before, after = shapes[0][:axis], shapes[0][axis + 1 - is_new_axis :]
    if is_new_axis:
        if len(set(shapes)) > 1:
            raise ValueError(f"the shapes must all be the same: {', '.join(map(str, shapes))}")
        whole = contiguous(to_shape((*before, len(shapes), *after)))
        places = [whole.index((*[slice(None)] * axis, at)) for at in range(len(shapes))]
    else:
        if len({(len(shape), shape[:axis], shape[axis + 1 :]) for shape in shapes}) > 1:
            raise ValueError(f"the shapes may differ only along axis {axis}: {', '.join(map(str, shapes))}")
        ends = list(itertools.accumulate((shape[axis] for shape in shapes), initial=0))
        whole = contiguous((*before, ends[-1], *after))
        places = [whole.narrow(axis, start, stop - start) for start, stop in itertools.pairwise(ends)]
    return AssembleParams(whole.shape, common_dtype(dtypes), tuple(places), math.prod(before))
