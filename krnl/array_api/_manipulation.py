"""The standard's functions that reshape, reorder, join and index arrays."""

from __future__ import annotations

from collections.abc import Sequence

from .._base.layout import ShapeLike
from .._core.array import Array
from .._functions import axes as axis_views
from .._functions import indices as indexing
from .._functions import joining, manipulation, masks, repeating

# krnl's own already have the standard's signatures.
broadcast_arrays = axis_views.broadcast_arrays
broadcast_shapes = axis_views.broadcast_shapes
matrix_transpose = axis_views.matrix_transpose
unstack = joining.unstack


def broadcast_to(x: Array, /, shape: ShapeLike) -> Array:
    """A read-only view that repeats x to fill `shape`."""
    return manipulation.broadcast_to(x, shape)


def concat(arrays: Sequence[Array], /, *, axis: int | None = 0) -> Array:
    """Join arrays along an axis, or flattened if it is None."""
    return manipulation.concatenate(arrays, axis)


def stack(arrays: Sequence[Array], /, *, axis: int = 0) -> Array:
    """Join arrays of one shape along a new axis."""
    return manipulation.stack(arrays, axis)


def expand_dims(x: Array, /, axis: ShapeLike) -> Array:
    """A view with axes of length 1 at these places of the result."""
    return axis_views.expand_dims(x, axis)


def squeeze(x: Array, /, axis: ShapeLike) -> Array:
    """A view without these axes of length 1."""
    return x.squeeze(axis)


def flip(x: Array, /, *, axis: ShapeLike | None = None) -> Array:
    """A view that is reversed along these axes, by default along all."""
    return manipulation.flip(x, axis)


def moveaxis(x: Array, source: ShapeLike, destination: ShapeLike, /) -> Array:
    """A view with some axes in new places, and the others in their order."""
    return axis_views.moveaxis(x, source, destination)


def permute_dims(x: Array, /, axes: ShapeLike) -> Array:
    """A view with the axes in this order."""
    return x.transpose(axes)


def reshape(x: Array, /, shape: ShapeLike, *, copy: bool | None = None) -> Array:
    """The elements in another shape, of which one length may be -1. It is a view wherever it can be."""
    return manipulation.reshape(x, shape, copy=copy)


def roll(x: Array, /, shift: ShapeLike, *, axis: ShapeLike | None = None) -> Array:
    """The elements moved along axes, by default of the flattened array. Those that leave come in at the other end."""
    return repeating.roll(x, shift, axis)


def tile(x: Array, repetitions: ShapeLike, /) -> Array:
    """The whole array, repeated along each axis."""
    return repeating.tile(x, repetitions)


def repeat(x: Array, repeats: int | Array, /, *, axis: int | None = None) -> Array:
    """Each element repeated along an axis, by default of the flattened array.

    With an array of counts the result's length depends on them, so this waits for the device.
    """
    return repeating.repeat(x, repeats, axis)


def take(x: Array, indices: Array, /, *, axis: int | None = None) -> Array:
    """The elements at `indices` along an axis, which only a vector may leave out."""
    if axis is None and x.ndim != 1:
        raise ValueError(f"take needs an axis for an array of shape {x.shape}")
    return x.take(indices, axis)


def take_along_axis(x: Array, indices: Array, /, *, axis: int = -1) -> Array:
    """Take from each line along an axis the elements at the indices of the matching line of `indices`."""
    return indexing.take_along_axis(x, indices, axis)


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """The indices of the elements that are not zero, with one array for each axis."""
    return masks.nonzero(x)
