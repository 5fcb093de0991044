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
    """Convert to another dtype.

    Between integers it wraps. From a float to an integer it truncates and saturates, and NaN gives 0.
    To a float it rounds once, to nearest even.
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
    """A contiguous copy, in C order."""
    return asarray(x, copy=True)


def reshape(x: Any, shape: ShapeLike, *, copy: bool | None = None) -> Array:
    """The elements in another shape, of which one length may be -1. It is a view wherever it can be."""
    return asarray(x).reshape(shape, copy=copy)


def transpose(x: Any, axes: ShapeLike | None = None) -> Array:
    """A view with the axes in this order, by default reversed."""
    return asarray(x).transpose(axes)


def squeeze(x: Any, axis: ShapeLike | None = None) -> Array:
    """A view without these axes of length 1, by default without all such."""
    return asarray(x).squeeze(axis)


def flip(x: Any, axis: ShapeLike | None = None) -> Array:
    """A view that is reversed along these axes, by default along all."""
    return wrap(shaping.flip(asarray(x)._view, axis))


def broadcast_to(x: Any, shape: ShapeLike) -> Array:
    """A read-only view that repeats `x` to fill `shape`."""
    return wrap(shaping.broadcast_to(asarray(x)._view, shape))


def concatenate(arrays: Iterable[Any], axis: SupportsIndex | None = 0) -> Array:
    """Join arrays along an axis, or flattened if it is None."""
    return wrap(shaping.concatenate(_views(arrays), axis))


def stack(arrays: Iterable[Any], axis: SupportsIndex = 0) -> Array:
    """Join arrays of one shape along a new axis."""
    return wrap(shaping.stack(_views(arrays), axis))


def take(
    x: Any, indices: Any, axis: SupportsIndex | None = None, *, mode: Mode = "raise", out: Array | None = None
) -> Array:
    """The elements at `indices` along an axis, by default of the flattened array.

    An index out of range raises IndexError, and that check waits for indices that are on the device. The modes "clip"
    and "wrap" wait for nothing: the first takes the nearest end, and 0 for a negative index.
    """
    x = x if isinstance(x, ArrayBase) else asarray(x, device=device_of([indices, out]))
    return x.take(indices, axis, mode=mode, out=out)  # type: ignore[no-any-return]


def _views(arrays: Iterable[Any]) -> list[View]:
    parts = list(arrays)
    if not parts:
        raise ValueError("there must be at least one array to join")
    device = device_of(parts)
    return [on_device(part, device) for part in parts]
