"""The standard's functions that reshape, reorder, join and index arrays."""

from __future__ import annotations

import operator
from collections.abc import Sequence

from .._base.layout import ShapeLike, to_axes, to_axis, to_integers, to_shape
from .._base.layout import broadcast_shapes as common_shape
from .._core.array import Array, asarray, device_of
from .._functions import manipulation
from .._functions.creation import arange, zeros
from ._elementwise import where


def along(x: Array, axis: int, ndim: int) -> Array:
    """The elements of x along one of `ndim` axes."""
    return x.reshape([x.size if other == axis else 1 for other in range(ndim)])


def sliced(x: Array, axis: int, start: int | None, stop: int | None) -> Array:
    return x[(*[slice(None)] * axis, slice(start, stop))]


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """Read-only views of one shape."""
    shape = broadcast_shapes(*(x.shape for x in arrays))
    return tuple(broadcast_to(x, shape) for x in arrays)


def broadcast_shapes(*shapes: ShapeLike) -> tuple[int, ...]:
    """The shape to which these broadcast."""
    return common_shape([to_shape(shape) for shape in shapes])


def broadcast_to(x: Array, /, shape: ShapeLike) -> Array:
    """A read-only view that repeats x to fill `shape`."""
    return manipulation.broadcast_to(x, shape)


def concat(arrays: Sequence[Array], /, *, axis: int | None = 0) -> Array:
    """Join arrays along an axis, or flattened if it is None."""
    return manipulation.concatenate(arrays, axis)


def stack(arrays: Sequence[Array], /, *, axis: int = 0) -> Array:
    """Join arrays of one shape along a new axis."""
    return manipulation.stack(arrays, axis)


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """A view for each index along an axis."""
    return tuple(moveaxis(x, axis, 0))


def expand_dims(x: Array, /, axis: ShapeLike) -> Array:
    """A view with axes of length 1 at these places of the result."""
    ndim = x.ndim + len(to_integers(axis, "an axis"))
    added = to_axes(axis, ndim)
    return x[tuple(None if each in added else slice(None) for each in range(ndim))]


def squeeze(x: Array, /, axis: ShapeLike) -> Array:
    """A view without these axes of length 1."""
    return x.squeeze(axis)


def flip(x: Array, /, *, axis: ShapeLike | None = None) -> Array:
    """A view that is reversed along these axes, by default along all."""
    return manipulation.flip(x, axis)


def moveaxis(x: Array, source: ShapeLike, destination: ShapeLike, /) -> Array:
    """A view with some axes in new places, and the others in their order."""
    sources, destinations = to_axes(source, x.ndim), to_axes(destination, x.ndim)
    if len(sources) != len(destinations):
        raise ValueError(f"each axis to move needs one destination, and {source} has not as many as {destination}")
    moved = dict(zip(destinations, sources, strict=True))
    others = (axis for axis in range(x.ndim) if axis not in sources)
    return x.transpose([moved[axis] if axis in moved else next(others) for axis in range(x.ndim)])


def permute_dims(x: Array, /, axes: ShapeLike) -> Array:
    """A view with the axes in this order."""
    return x.transpose(axes)


def matrix_transpose(x: Array, /) -> Array:
    """A view with the last two axes swapped."""
    return x.mT


def reshape(x: Array, /, shape: ShapeLike, *, copy: bool | None = None) -> Array:
    """The elements in another shape, of which one length may be -1. It is a view wherever it can be."""
    return manipulation.reshape(x, shape, copy=copy)


def roll(x: Array, /, shift: ShapeLike, *, axis: ShapeLike | None = None) -> Array:
    """The elements moved along axes, by default of the flattened array. Those that leave come in at the other end."""
    if axis is None:
        return roll(x.ravel(), shift, axis=0).reshape(x.shape)
    shifts, axes = to_integers(shift, "a shift"), to_integers(axis, "an axis")
    shifts, axes = shifts * len(axes) if len(shifts) == 1 else shifts, axes * len(shifts) if len(axes) == 1 else axes
    if len(shifts) != len(axes):
        raise ValueError(f"give one shift, or one for each of the axes {axes}, not {shifts}")
    rolled = x
    for distance, given in zip(shifts, axes, strict=True):
        each = to_axis(given, x.ndim)
        if cut := -distance % max(x.shape[each], 1):
            rolled = concat([sliced(rolled, each, cut, None), sliced(rolled, each, None, cut)], axis=each)
    return x.copy() if rolled is x else rolled


def tile(x: Array, repetitions: ShapeLike, /) -> Array:
    """The whole array, repeated along each axis."""
    counts = to_shape(repetitions)
    ndim = max(x.ndim, len(counts))
    pairs = list(zip((1,) * (ndim - len(counts)) + counts, (1,) * (ndim - x.ndim) + x.shape, strict=True))
    spaced = x.reshape([n for count, length in pairs for n in ((length,) if count == 1 else (1, length))])
    copies = broadcast_to(
        spaced, [n for count, length in pairs for n in ((length,) if count == 1 else (count, length))]
    )
    return copies.copy().reshape([count * length for count, length in pairs])


def repeat(x: Array, repeats: int | Array, /, *, axis: int | None = None) -> Array:
    """Each element repeated along an axis, by default of the flattened array.

    With an array of counts the result's length depends on them, so this waits for the device.
    """
    x, axis = (x.ravel(), 0) if axis is None else (x, to_axis(axis, x.ndim))
    if not hasattr(repeats, "__len__"):
        count = operator.index(repeats)
        if count < 0:
            raise ValueError(f"an element cannot be repeated {count} times")
        before, length, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
        copies = broadcast_to(expand_dims(x, axis + 1), (*before, length, count, *after))
        return copies.copy().reshape(*before, length * count, *after)
    counts = asarray(repeats, device=device_of([repeats, x]))
    if counts.dtype.kind not in "iu" and counts.size:
        raise TypeError(f"repeats must be integers, not {counts.dtype}")
    sources = _sources(broadcast_to(counts.astype("i64", copy=False), x.shape[axis]))
    return x.take(sources, axis, mode="clip")


def _sources(counts: Array) -> Array:
    """Each index, as often as its count says."""
    if not counts.size:
        return counts
    ends = counts.cumsum()
    total, least = stack([ends[-1], counts.min()]).tolist()
    if least < 0:
        raise ValueError(f"an element cannot be repeated {least} times")
    # Each place bisects for how many runs end at or before it.
    places, found = arange(total, device=counts.device), zeros(total, "i64", counts.device)
    for step in (1 << bit for bit in reversed(range((counts.size - 1).bit_length()))):
        found = where(ends.take(found + (step - 1), mode="clip") <= places, found + step, found)
    return found


def take(x: Array, indices: Array, /, *, axis: int | None = None) -> Array:
    """The elements at `indices` along an axis, which only a vector may leave out."""
    if axis is None and x.ndim != 1:
        raise ValueError(f"take needs an axis for an array of shape {x.shape}")
    return x.take(indices, axis)


def take_along_axis(x: Array, indices: Array, /, *, axis: int = -1) -> Array:
    """For each line along an axis, the elements at the indices of the matching line of `indices`."""
    axis = to_axis(axis, x.ndim)
    if indices.ndim != x.ndim:
        raise ValueError(f"indices must have {x.ndim} axes, as the array has, not {indices.ndim}")
    key = [
        indices if each == axis else along(arange(length, device=x.device), each, x.ndim)
        for each, length in enumerate(x.shape)
    ]
    return x[tuple(key)]
