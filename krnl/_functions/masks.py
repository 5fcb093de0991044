"""Finding where a mask is true: `nonzero` and its kin."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, SupportsIndex, overload

import numpy as np
import numpy.typing as npt

from .._base.layout import Shape
from .._core import shapes
from .._core.array import Array, wrap
from .._core.bind import bind, current_tracer, tracing
from .._core.convert import asarray, on_device, on_host
from .._core.device import Device, default_device
from .._core.view import View
from .._primitives.compact import COMPACT, CompactParams, compacted_at_once, tile_ends, true_count
from .._primitives.copy import copy
from .._transforms.present import present_values
from .manipulation import stack
from .operands import is_on_device, to_count
from .table_ops import BUILTIN

_REMEDY = "find the places with krnl.nonzero(mask, size=...), or keep the shape with krnl.where"


class Mask:
    """An array of bools on a device. Counting its true elements costs one wait, unless it came from the host."""

    def __init__(self, bools: Array | npt.NDArray[np.bool_], device: Device) -> None:
        self.view = on_device(bools, device)
        self._known_count = None if isinstance(bools, Array) else int(np.count_nonzero(bools))

    @property
    def shape(self) -> Shape:
        return self.view.shape

    def flattened(self) -> Mask:
        """The same elements along one axis."""
        flat = Mask(wrap(self.view).ravel(), self.view.device)
        flat._known_count = self._known_count
        return flat

    def places(self, size: SupportsIndex | None = None, fill_value: Any = 0) -> View:
        """The true places among the flattened elements: all, or else cut off or padded to a `size`."""
        if size is None:
            return self._compacted()
        params = CompactParams(to_count("size", size), is_padded=True)
        return bind(COMPACT, self.view.device, _scanned(self.view), params, (fill_value,))[0]

    def picked(self, x: View) -> View:
        """The elements of an array of the mask's shape, where it is true."""
        return self._compacted(_as_vector(x))

    def _compacted(self, *values: View) -> View:
        if self._known_count is not None or not self.view.size:
            (flat, ends), count = _scanned(self.view), self._known_count or 0
        else:
            present = present_values(self.view, _REMEDY)
            if current_tracer() is None:
                return compacted_at_once(_as_whole_vector(present), values)
            with tracing(None):
                flat, ends = _scanned(present)
            count = true_count(ends)
        return bind(COMPACT, self.view.device, (flat, ends, *values), CompactParams(count))[0]


def _scanned(mask: View) -> tuple[View, View]:
    return (flat := _as_whole_vector(mask)), tile_ends(flat)


def _as_whole_vector(x: View) -> View:
    return _as_vector(x if x.is_whole else copy(x))


def _as_vector(x: View) -> View:
    return x if len(x.shape) == 1 else shapes.reshape(x, -1, None)


def as_mask(x: Any, device: Device | None = None) -> Mask:
    """Where any array or list is other than zero."""
    if is_on_device(x):
        x = asarray(x)
        return Mask(x.astype("bool", copy=False), device or x.device)
    return Mask(on_host(x, None).astype(bool, copy=False), device or default_device())


def coordinates(places: View, shape: Shape) -> list[View]:
    """The index along each axis, for places among the flattened elements."""
    rest, found = wrap(places), []
    for length in reversed(shape[1:]):
        found.append((rest % length)._view)
        rest = rest // length
    return [rest._view, *reversed(found)]


def flatnonzero(a: Any, *, size: SupportsIndex | None = None, fill_value: int = 0) -> Array:
    """Return the indices in the flattened array of the elements that are not zero.

    Args:
        a: An array. NaN counts, and -0 does not.
        size: The length of the result, to which it is cut off or padded. Without it, the call waits for the device,
            and cannot be fused or captured.
        fill_value: The padding.

    Example:
        >>> krnl.flatnonzero([0, 7, 0, 9]).tolist(), krnl.flatnonzero([0, 7, 0, 9], size=3, fill_value=-1).tolist()
        ([1, 3], [1, 3, -1])
    """
    return wrap(as_mask(a).places(size, fill_value))


def nonzero(x: Any, *, size: SupportsIndex | None = None, fill_value: int | Sequence[int] = 0) -> tuple[Array, ...]:
    """Return the indices of the elements that are not zero, in C order, with one array for each axis.

    Args:
        x: An array with at least one axis. NaN counts, and -0 does not.
        size: The length of the results, to which they are cut off or padded. Without it, the call waits for the
            device, and cannot be fused or captured.
        fill_value: The padding: one index, or one for each axis.

    Example:
        >>> [indices.tolist() for indices in krnl.nonzero([[0, 7], [8, 9]])]
        [[0, 1, 1], [1, 0, 1]]
    """
    return _indices(as_mask(x), size, fill_value)


def _indices(mask: Mask, size: SupportsIndex | None, fill_value: Any) -> tuple[Array, ...]:
    if not mask.shape:
        raise ValueError("a 0-d array has no indices for nonzero to give; use krnl.atleast_1d first")
    fills = fill_value if isinstance(fill_value, list | tuple) else [fill_value] * len(mask.shape)
    if len(fills) != len(mask.shape):
        raise ValueError(f"give one fill_value, or one for each of the {len(mask.shape)} axes, not {len(fills)}")
    if size is None or len(mask.shape) == 1:
        return tuple(map(wrap, coordinates(mask.places(size, fills[0]), mask.shape)))
    places = mask.places(size, -1)
    is_padding, found = wrap(places) < 0, coordinates(places, mask.shape)
    return tuple(BUILTIN["where"](is_padding, fill, wrap(x)) for fill, x in zip(fills, found, strict=True))


def argwhere(a: Any, *, size: SupportsIndex | None = None, fill_value: int | Sequence[int] = 0) -> Array:
    """Return a row of indices for each element that is not zero, in C order.

    Args:
        a: An array.
        size: The number of rows, as for `nonzero`.
        fill_value: The padding: one index, or one for each axis.

    Example:
        >>> krnl.argwhere([[0, 7], [8, 0]]).tolist()
        [[0, 1], [1, 0]]
    """
    mask = as_mask(a)
    if not mask.shape:
        return wrap(mask.places(size))[:, None][:, :0]
    return stack(_indices(mask, size, fill_value), axis=1)


@overload
def where(condition: Any) -> tuple[Array, ...]: ...
@overload
def where(condition: Any, x: Any, y: Any, *, out: Array | None = None) -> Array: ...
def where(condition: Any, x: Any = None, y: Any = None, *, out: Array | None = None) -> Any:
    """Return x where the condition holds, else y. With the condition alone, return what `nonzero` does.

    Args:
        condition: An array or a number, broadcast with the others. Taken as bool.
        x: The values where it holds.
        y: The values elsewhere.
        out: An array to write the result to.

    Example:
        >>> krnl.where([True, False], [1, 2], -1).tolist(), krnl.where([False, True])[0].tolist()
        ([1, -1], [1])
    """
    if x is not None and y is not None:
        return BUILTIN["where"](condition, x, y, out=out)
    if x is not None or y is not None or out is not None:
        raise ValueError("where takes both x and y, or the condition alone")
    return nonzero(condition)
