"""Indexing by arrays, `take`, and assignment."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

import numpy as np
import numpy.typing as npt

from .. import _table
from .._base import host
from .._base.dtypes import U64
from .._base.layout import Layout, Shape, expanded_key, index_item, to_axis
from .._core import shapes
from .._core.array import Array, ArrayBase, asarray, device_of, on_device, on_host, out_view, wrap
from .._core.bind import bind
from .._core.device import Device
from .._core.primitive import check_out
from .._core.registry import provides
from .._core.view import View, check_writeable, upload
from .._primitives.check_indices import CHECK_INDICES, check_range
from .._primitives.copy import assign, copy
from .._primitives.fill import fill, full
from .._primitives.gather import GATHER, GatherParams, common_shape
from .._primitives.map import Input, Scalar, apply
from .table_ops import BUILTIN

Indices: TypeAlias = View | npt.NDArray[Any]
Mode: TypeAlias = Literal["raise", "clip", "wrap"]


def take(
    x: Any, indices: Any, axis: SupportsIndex | None = None, *, mode: Mode = "raise", out: Array | None = None
) -> Array:
    """Pick the elements at `indices` along an axis, by default of the flattened array.

    Args:
        x: An array or a sparse matrix.
        indices: Integers, of any shape.
        axis: The axis whose place their shape takes.
        mode: With "raise", an index out of range raises IndexError, and that check waits for indices that are on the
            device. "clip" and "wrap" wait for nothing: the first takes the nearest end, and 0 for a negative index.
        out: An array to write to.

    Example:
        >>> krnl.take([10, 20, 30], [2, -3]).tolist()
        [30, 10]
    """
    x = x if isinstance(x, ArrayBase) else asarray(x, device=device_of([indices, out]))
    if not x.ndim and axis is not None:
        to_axis(axis, 1)  # As in NumPy, a 0-d array counts as a vector.
        axis = None
    return take_from(x, [indices], mode, out, None if axis is None else to_axis(axis, x.ndim))


def take_from(x: Any, indices: Sequence[Any], mode: Mode, out: Array | None, axis: int | None = 0) -> Array:
    """Pick elements by one of `indices` for each axis from `axis` on, or for the flattened elements."""
    if mode not in ("raise", "clip", "wrap"):
        raise ValueError(f'mode must be "raise", "clip" or "wrap", not {mode!r}')
    target = None if out is None else out_view(out, x.device)
    key = [index_array(item, x.device) for item in indices]

    def picked(key: Sequence[Any]) -> Array:
        return wrap(index(x._view, key, mode)) if type(x) is Array else x._index(key, mode)

    if axis is None:
        result = wrap(index(x.reshape(-1)._view, key, mode)) if type(x) is Array else x._flat_index(key[0], mode)
    else:
        before, after = x.shape[:axis], x.shape[axis + len(key) :]
        if 0 in before or (0 in after and mode != "raise"):  # NumPy looks at no index then.
            nothing = picked([*[slice(None)] * axis, *[np.empty(0, np.int64)] * len(key)])
            result = nothing.reshape((*before, *common_shape([item.shape for item in key]), *after))
        else:
            result = picked([*[slice(None)] * axis, *key])
    if target:
        check_out("take", result._view, target)
        assign(target, result._view)
    return result if out is None else out


@provides("getitem")
def _getitem(x: Array, key: Any) -> Array:
    return wrap(index(x._view, key_items(key, x.device), "raise"))


def index(x: View, key: Sequence[Any], mode: Mode) -> View:
    """NumPy's advanced indexing, for a key that holds `Indices` among its basic items."""
    layout, chosen, position = _basic_part(x.layout, key)
    kept = [axis for axis in range(len(layout.shape)) if not isinstance(chosen.get(axis), int)]
    indices = {kept.index(axis): item for axis, item in chosen.items() if not isinstance(item, int)}
    source = x.with_layout(layout.axes(kept))
    common_shape([item.shape for item in indices.values()])
    places = checked(x.device, list(indices.values()), [source.shape[axis] for axis in indices], mode)
    return bind(GATHER, x.device, (source, *places), GatherParams(tuple(indices), position, mode != "clip"))[0]


def checked(device: Device, indices: Sequence[Indices], lengths: Sequence[int], mode: Mode) -> list[View]:
    """The indices as i64 on the device. In the mode "raise", all that are there already cost one wait together."""
    if not all(item.size for item in indices):
        # Together they pick nothing, so as in NumPy only single integers need be in range.
        shape = common_shape([item.shape for item in indices])
        indices = [np.empty(shape, np.int64) if item.shape else item for item in indices]
    if any(item.size and not length for item, length in zip(indices, lengths, strict=True)):
        raise IndexError("no index is in range for an axis of length 0")
    places = list(indices)
    if mode == "raise":
        remote = {at: item for at, item in enumerate(indices) if isinstance(item, View)}
        for item, length in zip(indices, lengths, strict=True):
            if isinstance(item, np.ndarray) and item.size:
                check_range([int(item.min()), int(item.max())], length)
        if remote:
            seen = bind(CHECK_INDICES, device, list(remote.values()), tuple(lengths[at] for at in remote))
            places = [dict(zip(remote, seen, strict=True)).get(at, item) for at, item in enumerate(indices)]
    return [_as_i64(device, place, length, mode) for place, length in zip(places, lengths, strict=True)]


def _as_i64(device: Device, item: Indices, length: int, mode: Mode) -> View:
    place = wrap(item if isinstance(item, View) else upload(device, item))
    if place._view.dtype is U64 and mode != "raise" and length:
        place = BUILTIN["minimum"](place, length - 1) if mode == "clip" else place % length
    place = place.astype("i64", copy=False)
    return (place % length if mode == "wrap" else place)._view


def key_items(key: Any, device: Device) -> list[Any]:
    """The items of an index, with its arrays and lists of integers as `index_array` gives them."""
    items = key if isinstance(key, tuple) else (key,)
    return [index_array(x, device) if isinstance(x, Array | np.ndarray | list | tuple | range) else x for x in items]


def index_array(indices: Any, device: Device) -> Indices:
    if isinstance(indices, Array):
        if indices._view.dtype.is_integer:
            return on_device(indices, device)
    elif (indices := np.asarray(indices)).dtype.kind in "iu":
        return indices  # type: ignore[no-any-return]
    elif not indices.size and indices.dtype == float:  # An empty list.
        return indices.astype(np.int64)  # type: ignore[no-any-return]
    hint = "; a mask would give a shape that depends on data, so use krnl.where" if indices.dtype == bool else ""
    raise IndexError(f"only integers of up to 64 bits can be the elements of an index, not {indices.dtype}{hint}")


def expanded(key: Sequence[Any], shape: Shape) -> list[Any]:
    """The key with an item for every axis."""
    return expanded_key([x if isinstance(x, View | np.ndarray) else index_item(x) for x in key], shape)


def _basic_part(layout: Layout, key: Sequence[Any]) -> tuple[Layout, dict[int, Any], int]:
    """The layout after all else in the key, the axes that integers and arrays pick, and where their shape goes."""
    items = expanded(key, layout.shape)
    chosen = {axis: item for axis, item in enumerate(items) if item is not None and not isinstance(item, slice)}
    integers = tuple(x if isinstance(x, int) or axis not in chosen else slice(None) for axis, x in enumerate(items))
    whole = layout.index(tuple(slice(None) if axis in chosen else item for axis, item in enumerate(items)))
    offset = layout.index(integers).offset
    # As in NumPy, their shape goes first if anything stands between them, even a `...` of no axes.
    positions = [at for at, x in enumerate(key) if x is not None and x is not ... and not isinstance(x, slice)]
    return whole._replace(offset=offset), chosen, min(chosen) if positions[-1] - positions[0] < len(positions) else 0


# ---- Assignment


@provides("setitem")
def _setitem(array: Array, key: Any, value: Any) -> None:
    check_writeable(x := array._view)
    if isinstance(key, Array | np.ndarray | list):
        indices = key if isinstance(key, Array) else np.asarray(key)
        if indices.dtype == bool:
            return _set_where(x, on_device(indices, x.device), value)
    target = x.with_layout(x.layout.index(key))
    if host.is_scalar(value):
        return fill(target, value)
    source = on_device(value if isinstance(value, Array) else on_host(value, target.dtype), x.device)
    if surplus := [axis for axis in range(len(source.shape) - len(target.shape)) if source.shape[axis] == 1]:
        source = shapes.squeeze(source, surplus)
    assign(target, source)


def _set_where(x: View, mask: View, value: Any) -> None:
    if mask.shape != x.shape[: len(mask.shape)]:
        raise IndexError(f"a mask of shape {mask.shape} does not fit an array of shape {x.shape}")
    mask = mask.with_layout(mask.layout.index((..., *[None] * (len(x.shape) - len(mask.shape)))))
    bits = x if x.is_traced else x.as_bits()  # Bits keep each NaN as it is, but no gradient flows through them.
    chosen: Input
    if isinstance(value, Array) and value.ndim == 0:
        chosen = shapes.reinterpret(copy(on_device(value, x.device), x.dtype), bits.dtype)
    elif not host.is_scalar(value):
        raise TypeError("only a scalar can be assigned through a mask; use krnl.where for arrays")
    elif x.is_traced:
        chosen = full(x.device, (), value, x.dtype)
    else:
        chosen = Scalar(host.element_bits(value, x.dtype), bits.dtype)
    apply(_table.builtin()["where"], (mask, chosen, bits), (), bits, x.device)
