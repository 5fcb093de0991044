"""Copies in which elements repeat or wrap around."""

from __future__ import annotations

import operator
from typing import Any, SupportsIndex

import numpy as np

from .._base.layout import ShapeLike, to_axis, to_integers, to_shape
from .._core.array import Array
from .._core.convert import asarray
from .._core.shortcuts import with_shortcuts
from .._transforms.present import needed_on_host
from .axes import expand_dims, sliced
from .creation import arange
from .manipulation import broadcast_to, concatenate, stack
from .operands import dense_operand, with_axis
from .sorting import searchsorted

_REMEDY = "give repeat its counts as a number, a list or a NumPy array"


@with_shortcuts
def roll(a: Any, shift: ShapeLike, axis: ShapeLike | None = None) -> Array:
    """Move the elements along axes, so that those which leave one end come in at the other.

    Args:
        a: An array.
        shift: How far to move towards higher indices: one distance, or one for each axis.
        axis: The axes. By default the elements move as in the flattened array.

    Example:
        >>> krnl.roll(krnl.arange(4), 1).tolist()
        [3, 0, 1, 2]
    """
    x = asarray(a)
    if axis is None:
        return roll(x.ravel(), shift, 0).reshape(x.shape)
    shifts, axes = to_integers(shift, "a shift"), to_integers(axis, "an axis")
    shifts, axes = shifts * len(axes) if len(shifts) == 1 else shifts, axes * len(shifts) if len(axes) == 1 else axes
    if len(shifts) != len(axes):
        raise ValueError(f"give one shift, or one for each of the axes {axes}, not {shifts}")
    rolled = x
    for distance, given in zip(shifts, axes, strict=True):
        each = to_axis(given, x.ndim)
        if cut := -distance % max(x.shape[each], 1):
            rolled = concatenate([sliced(rolled, each, cut, None), sliced(rolled, each, None, cut)], each)
    return x.copy() if rolled is x else rolled


def tile(A: Any, reps: ShapeLike) -> Array:
    """Repeat a whole array along each axis.

    Args:
        A: An array.
        reps: The number of copies along each of the last axes. Any that `A` lacks go in front.

    Example:
        >>> krnl.tile([1, 2], (2, 2)).tolist()
        [[1, 2, 1, 2], [1, 2, 1, 2]]
    """
    x, counts = asarray(A), to_shape(reps)
    ndim = max(x.ndim, len(counts))
    pairs = list(zip((1,) * (ndim - len(counts)) + counts, (1,) * (ndim - x.ndim) + x.shape, strict=True))
    spaced = x.reshape([n for count, length in pairs for n in ((length,) if count == 1 else (1, length))])
    copies = broadcast_to(
        spaced, [n for count, length in pairs for n in ((length,) if count == 1 else (count, length))]
    )
    return copies.copy().reshape([count * length for count, length in pairs])


def repeat(a: Any, repeats: Any, axis: SupportsIndex | None = None) -> Array:
    """Repeat each element along an axis.

    Args:
        a: An array.
        repeats: One count, or one for each index along the axis. An Array of counts decides the result's length, so
            it costs a wait for the device, and cannot be fused or captured.
        axis: The axis. By default the array is flattened.

    Example:
        >>> krnl.repeat([1, 2], 2).tolist()
        [1, 1, 2, 2]
    """
    x, at = with_axis(dense_operand(a, repeats), axis)
    before, length, after = x.shape[:at], x.shape[at], x.shape[at + 1 :]
    if hasattr(repeats, "__len__"):
        return x.take(_sources(repeats, x, length), at, mode="clip")
    count = _checked(operator.index(repeats))
    copies = broadcast_to(expand_dims(x, at + 1), (*before, length, count, *after))
    return copies.copy().reshape(*before, length * count, *after)


def _checked(count: int) -> int:
    if count < 0:
        raise ValueError(f"an element cannot be repeated {count} times")
    return count


def _sources(repeats: Any, x: Array, length: int) -> Array:
    """Return each index below `length`, as often as its count says."""
    given = dense_operand(repeats, x)
    if given.dtype.kind not in "biu" and given.size:
        raise TypeError(f"repeats must be integers, not {given.dtype}")
    counts = broadcast_to(given.astype("i64", copy=False), length)
    if not length:
        return counts
    ends = counts.cumsum()
    if isinstance(repeats, Array):
        total, least = needed_on_host(stack([ends[-1], counts.min()])._view, _REMEDY).tolist()
    else:
        on_host = np.broadcast_to(np.asarray(repeats).astype(np.int64), length)
        total, least = int(on_host.sum()), int(on_host.min())
    _checked(least)
    return searchsorted(ends, arange(total, device=counts.device), "right")
