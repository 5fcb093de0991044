"""Reading by any key, and `take`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

import numpy as np

from .._base.dtypes import BOOL, U64
from .._base.layout import to_axis
from .._core.array import Array, ArrayBase, wrap
from .._core.bind import bind
from .._core.convert import asarray, device_of, out_view
from .._core.device import Device
from .._core.primitive import check_out
from .._core.registry import provides
from .._core.view import View, upload
from .._primitives.check_indices import CHECK_INDICES, check_range
from .._primitives.checked_gather import can_check_meanwhile, checked_gather
from .._primitives.copy import assign
from .._primitives.gather import GATHER, GatherParams, Selection, common_shape, from_front
from .._transforms.trace import current_trace
from .keys import Indices, Key, parse, take_indices
from .masks import Mask, as_mask, coordinates
from .operands import delivered, dense_operand, is_on_device, with_axis
from .table_ops import BUILTIN

Mode: TypeAlias = Literal["raise", "clip", "wrap"]

_FEW_INDICES = 64  # Looking through so many costs less than one dispatch.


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
    check_mode(mode)
    target = None if out is None else out_view(out, x.device)
    key = [take_indices(item, x.device) for item in indices]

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


def check_mode(mode: object) -> None:
    if mode not in ("raise", "clip", "wrap"):
        raise ValueError(f'mode must be "raise", "clip" or "wrap", not {mode!r}')


def compress(condition: Any, a: Any, axis: SupportsIndex | None = None, out: Array | None = None) -> Array:
    """Keep the slices along an axis for which a condition holds.

    Args:
        condition: A vector, which may be shorter than the axis. One that is on the device costs a wait.
        a: An array.
        axis: The axis. By default the array is flattened.
        out: An array to write to.

    Example:
        >>> krnl.compress([False, True], [[1, 2], [3, 4]], axis=1).tolist()
        [[2], [4]]
    """
    x, at = with_axis(dense_operand(a, condition, out), axis)
    mask = as_mask(condition, x.device)
    if len(mask.shape) != 1:
        raise ValueError(f"the condition must be a vector, not of shape {mask.shape}")
    if mask.shape[0] > x.shape[at]:
        return take(x, wrap(mask.places()), at, out=out)
    before = [slice(None)] * at
    return delivered("compress", x[(*before, slice(mask.shape[0]))][(*before, mask)], out)


def extract(condition: Any, arr: Any) -> Array:
    """Return the elements of a flattened array for which a flattened condition holds.

    Args:
        condition: An array. One that is on the device costs a wait.
        arr: An array.

    Example:
        >>> krnl.extract([[1, 0], [0, 1]], [[1, 2], [3, 4]]).tolist()
        [1, 4]
    """
    return compress(asarray(condition).ravel() if is_on_device(condition) else np.ravel(condition), arr)


@provides("getitem")
def _getitem(x: Array, key: Any) -> Array:
    if type(key) is Array and key._view.dtype is BOOL and key.shape == x.shape != ():  # Too common to parse.
        return wrap(Mask(key, x.device).picked(x._view))
    # The usual lookups first: one Array of integers or a vector of bools, after any number of whole axes.
    items, view = key if type(key) is tuple else (key,), x._view
    axis = len(items) - 1
    if type(items[-1]) is Array and axis < len(view.shape) and all(_is_whole_axis(item) for item in items[:-1]):
        indices = items[-1]._view
        if indices.dtype is BOOL and indices.shape == view.shape[axis : axis + 1] and indices.device is view.device:
            places = Mask(items[-1], view.device).places()
            return wrap(bind(GATHER, view.device, (view, places), GatherParams((axis,), axis, False, True))[0])
        if indices.dtype.is_integer and indices.device is view.device:
            return wrap(gathered_at(view, indices, GatherParams((axis,), axis, True), "raise"))
    parsed = parse(view, key)
    return wrap(_gathered(parsed, "raise") if parsed.pickers else parsed.source)


def _is_whole_axis(item: Any) -> bool:
    return type(item) is slice and item.start is item.stop is item.step is None


def index(x: View, key: Sequence[Any], mode: Mode) -> View:
    """A copy of the elements that a key's items pick. Its index arrays may be views."""
    return _gathered(parse(x, tuple(key)), mode)


def _gathered(key: Key, mode: Mode) -> View:
    if (lone := key.lone_mask) and lone[1].shape == key.source.shape:
        return lone[1].picked(key.source)
    if len(key.pickers) == 1 and not lone:
        ((axis, indices),) = key.pickers.items()
        assert not isinstance(indices, Mask)
        return gathered_at(key.source, indices, GatherParams((axis,), key.position, mode != "clip"), mode)
    source, places, params = resolved(key, mode)
    return bind(GATHER, source.device, (source, *places), params)[0]


def gathered_at(x: View, indices: Indices, params: GatherParams, mode: Mode) -> View:
    """Gather at one array of indices, which has not been checked."""
    if mode == "raise" and isinstance(indices, View) and can_check_meanwhile(x, indices):
        return checked_gather(x, indices, params)
    return bind(GATHER, x.device, (x, *checked(x.device, [indices], [x.shape[params.axes[0]]], mode)), params)[0]


def selection(x: View, key: Any, mode: Mode) -> Selection:
    """The view, the checked indices and the params with which a gather or a scatter reaches `x[key]`."""
    return resolved(parse(x, key), mode)


def resolved(key: Key, mode: Mode) -> Selection:
    """The `selection` of a key that is parsed already."""
    source, pickers, position = _with_flat_mask(key)
    if not pickers:  # The one index of a new axis picks all.
        source, pickers = source.with_layout(source.layout.index(None)), {0: np.zeros((), np.int64)}
    found: dict[int, View] = {}  # From masks, and so in range.
    given: dict[int, Indices] = {}
    for axis, picker in pickers.items():
        if isinstance(picker, Mask):
            found |= enumerate(coordinates(picker.places(), picker.shape), axis)
        else:
            given[axis] = picker
    count = math.prod(common_shape([item.shape for item in (*found.values(), *given.values())]))
    are_distinct = any(item.size == count for item in found.values()) or any(
        item.size == count and _are_seen_distinct(item, source.shape[axis], mode) for axis, item in given.items()
    )
    if not count:
        found, given = {}, given | found  # `checked` then asks less of the others.
    places = checked(source.device, list(given.values()), [source.shape[axis] for axis in given], mode)
    found |= zip(given, places, strict=True)
    params = GatherParams(tuple(sorted(found)), position, bool(given) and mode != "clip", are_distinct)
    return source, [found[axis] for axis in params.axes], params


def _are_seen_distinct(indices: Indices, length: int, mode: Mode) -> bool:
    """Whether a quick look from the host shows that no two of them name the same place."""
    if isinstance(indices, View) or mode == "clip" or indices.size > min(length, _FEW_INDICES):
        return indices.size == 1
    return len({index % length for index in indices.ravel().tolist()}) == indices.size


def _with_flat_mask(key: Key) -> Key:
    """Merge the axes of a lone mask, if strides can say that. One array of indices then serves them all."""
    if lone := key.lone_mask:
        (axis, mask), shape = lone, key.source.shape
        if layout := key.source.layout.reshape((*shape[:axis], mask.view.size, *shape[axis + len(mask.shape) :])):
            return Key(key.source.with_layout(layout), {axis: mask.flattened()}, key.position)
    return key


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
            seen = _check(device, list(remote.values()), tuple(lengths[at] for at in remote))
            places = [dict(zip(remote, seen, strict=True)).get(at, item) for at, item in enumerate(indices)]
    return [_as_i64(device, place, length, mode) for place, length in zip(places, lengths, strict=True)]


def _check(device: Device, indices: list[View], lengths: tuple[int, ...]) -> Sequence[View]:
    if (trace := current_trace()) is None or trace.index_faults is None:
        return bind(CHECK_INDICES, device, indices, lengths)
    places = [wrap(x).astype("i64", copy=False) for x in indices]
    clipped = [BUILTIN["clip"](x, -length, length - 1) for x, length in zip(places, lengths, strict=True)]
    trace.index_faults += [(x != y)._view for x, y in zip(places, clipped, strict=True)]
    return [x._view for x in clipped]


def _as_i64(device: Device, item: Indices, length: int, mode: Mode) -> View:
    place = wrap(item if isinstance(item, View) else upload(device, item))
    if place._view.dtype is U64 and mode != "raise" and length:
        place = BUILTIN["minimum"](place, length - 1) if mode == "clip" else place % length
    place = place.astype("i64", copy=False)
    return (place % length if mode == "wrap" else place)._view


def flat_selection(x: View, indices: Indices, mode: Mode) -> Selection:
    """The selection of indices among the flattened elements of any view."""
    if layout := x.layout.reshape((x.size,)):
        return selection(x.with_layout(layout), (indices,), mode)
    (places,) = checked(x.device, [indices], [x.size], mode)
    places = from_front(wrap(places), x.size, mode != "clip")._view
    return selection(x, tuple(coordinates(places, x.shape)), "clip")
