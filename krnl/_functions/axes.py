"""Views that add, move, reverse or broadcast axes."""

from __future__ import annotations

from typing import Any, SupportsIndex

from .._base import layout
from .._base.layout import ShapeLike, to_axes, to_axis, to_integers, to_shape
from .._core.array import Array
from .._core.convert import asarray
from .manipulation import broadcast_to, flip
from .operands import separate_operands


def along(x: Array, axis: int, ndim: int) -> Array:
    """Lay the elements of `x` along one of `ndim` axes."""
    return x.reshape([x.size if other == axis else 1 for other in range(ndim)])


def sliced(x: Array, axis: int, start: int | None, stop: int | None) -> Array:
    """View a range of indices along one axis."""
    return x[(*[slice(None)] * axis, slice(start, stop))]


def with_ndim(x: Array, ndim: int) -> Array:
    """View `x` with axes of length 1 in front, until it has at least `ndim`."""
    return x[(*[None] * (ndim - x.ndim), ...)]


def ravel(a: Any) -> Array:
    """Flatten an array in C order, as a view wherever that is possible.

    Args:
        a: An array.

    Example:
        >>> krnl.ravel([[1, 2], [3, 4]]).tolist()
        [1, 2, 3, 4]
    """
    return asarray(a).ravel()


def expand_dims(a: Any, axis: ShapeLike) -> Array:
    """View an array with new axes of length 1.

    Args:
        a: An array.
        axis: The place of each new axis in the result.

    Example:
        >>> krnl.expand_dims([1, 2, 3], (0, -1)).shape
        (1, 3, 1)
    """
    x = asarray(a)
    ndim = x.ndim + len(to_integers(axis, "an axis"))
    added = to_axes(axis, ndim)
    return x[tuple(None if each in added else slice(None) for each in range(ndim))]


def atleast_1d(*arrays: Any) -> Any:
    """View arrays with at least one axis.

    Args:
        *arrays: One array, which gives one, or several, which give a tuple.

    Example:
        >>> krnl.atleast_1d(5).tolist()
        [5]
    """
    return _at_least(arrays, 1)


def atleast_2d(*arrays: Any) -> Any:
    """View arrays with at least two axes. Those that are missing go in front.

    Args:
        *arrays: One array, which gives one, or several, which give a tuple.

    Example:
        >>> krnl.atleast_2d([1, 2]).tolist()
        [[1, 2]]
    """
    return _at_least(arrays, 2)


def moveaxis(a: Any, source: ShapeLike, destination: ShapeLike) -> Array:
    """View an array with some axes in new places, and the others in their order.

    Args:
        a: An array.
        source: The axes to move.
        destination: The new place of each.

    Example:
        >>> krnl.moveaxis(krnl.empty((2, 3, 4)), 0, -1).shape
        (3, 4, 2)
    """
    x = asarray(a)
    sources, destinations = to_axes(source, x.ndim), to_axes(destination, x.ndim)
    if len(sources) != len(destinations):
        raise ValueError(f"each axis to move needs one destination, and {source} has not as many as {destination}")
    moved = dict(zip(destinations, sources, strict=True))
    others = (axis for axis in range(x.ndim) if axis not in sources)
    return x.transpose([moved[axis] if axis in moved else next(others) for axis in range(x.ndim)])


def swapaxes(a: Any, axis1: SupportsIndex, axis2: SupportsIndex) -> Array:
    """View an array with two axes exchanged.

    Args:
        a: An array.
        axis1, axis2: The two axes.

    Example:
        >>> krnl.swapaxes(krnl.empty((2, 3, 4)), 0, 2).shape
        (4, 3, 2)
    """
    x = asarray(a)
    order, first, second = list(range(x.ndim)), to_axis(axis1, x.ndim), to_axis(axis2, x.ndim)
    order[first], order[second] = second, first
    return x.transpose(order)


def matrix_transpose(x: Any, /) -> Array:
    """View an array with its last two axes exchanged.

    Args:
        x: A matrix, or a stack of matrices.

    Example:
        >>> krnl.matrix_transpose(krnl.empty((2, 3, 4))).shape
        (2, 4, 3)
    """
    return asarray(x).mT


def flipud(m: Any) -> Array:
    """View an array with its first axis reversed.

    Args:
        m: An array of at least one axis.

    Example:
        >>> krnl.flipud([[1, 2], [3, 4]]).tolist()
        [[3, 4], [1, 2]]
    """
    return flip(m, 0)


def fliplr(m: Any) -> Array:
    """View an array with its second axis reversed.

    Args:
        m: An array of at least two axes.

    Example:
        >>> krnl.fliplr([[1, 2], [3, 4]]).tolist()
        [[2, 1], [4, 3]]
    """
    return flip(m, 1)


def broadcast_shapes(*shapes: ShapeLike) -> tuple[int, ...]:
    """Return the shape to which some shapes broadcast.

    Args:
        *shapes: Tuples of lengths, or single lengths.

    Example:
        >>> krnl.broadcast_shapes((2, 1), (3,))
        (2, 3)
    """
    return layout.broadcast_shapes([to_shape(shape) for shape in shapes])


def broadcast_arrays(*arrays: Any) -> tuple[Array, ...]:
    """View arrays in the shape to which they broadcast. The views are read-only.

    Args:
        *arrays: Arrays whose shapes broadcast.

    Example:
        >>> [x.shape for x in krnl.broadcast_arrays([[1], [2]], [3, 4, 5])]
        [(2, 3), (2, 3)]
    """
    parts = separate_operands(arrays)
    shape = broadcast_shapes(*(x.shape for x in parts))
    return tuple(broadcast_to(x, shape) for x in parts)


def _at_least(arrays: tuple[Any, ...], ndim: int) -> Array | tuple[Array, ...]:
    views = tuple(with_ndim(x, ndim) for x in separate_operands(arrays))
    return views[0] if len(views) == 1 else views
