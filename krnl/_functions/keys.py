"""Taking a key apart, by NumPy's rules, into a view and the arrays that pick from it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

from .._base.dtypes import BOOL
from .._base.layout import Shape, expanded_key, index_item, is_basic
from .._core.convert import asarray, on_device
from .._core.device import Device
from .._core.view import View
from .masks import Mask, coordinates
from .operands import is_on_device

Indices: TypeAlias = View | npt.NDArray[Any]
_ARRAYS = (View, np.ndarray, Mask)


class Key(NamedTuple):
    source: View  # The array after the key's integers, slices, None and `...`.
    pickers: dict[int, Indices | Mask]  # By the axis of the source, which for a mask is the first that it covers.
    position: int  # Of the shape that they give, among the other axes.

    @property
    def lone_mask(self) -> tuple[int, Mask] | None:
        """The axis and the mask, if one mask does all the picking."""
        masks = [(axis, picker) for axis, picker in self.pickers.items() if isinstance(picker, Mask)]
        return masks[0] if len(masks) == len(self.pickers) == 1 else None


def parse(x: View, key: Any) -> Key:
    """Check a key against an array, apart from the values in its index arrays."""
    if is_basic(key):
        return Key(x.with_layout(x.layout.index(key)), {}, 0)
    items = key_items(key, x.device)
    basic: list[Any] = []  # The key with a slice for each axis that an array picks from. A 0-d mask gets a new axis.
    arrays: dict[int, Indices | Mask] = {}  # By their places in that.
    for item in items:
        if isinstance(item, _ARRAYS):
            arrays[len(basic)] = item
            basic += [slice(None)] * (len(item.shape) if isinstance(item, Mask) else 1) or [None]
        else:
            basic.append(item)
    source = x.with_layout(x.layout.index(tuple(basic)))
    if not arrays:
        return Key(source, {}, 0)

    skipped = len(expanded_key(basic, x.shape)) - len(basic) + 1  # The axes of a `...`.
    pickers: dict[int, Indices | Mask] = {}
    for place, item in arrays.items():
        axis = sum(skipped if earlier is ... else not isinstance(earlier, int) for earlier in basic[:place])
        pickers |= _mask_pickers(item, axis, source.shape) if isinstance(item, Mask) else {axis: item}
    # Integers count among the arrays, whose shape goes first if anything stands between them, even a `...` of no axes.
    picking = [at for at, item in enumerate(items) if isinstance(item, (int, *_ARRAYS))]
    return Key(source, pickers, min(pickers) if picking[-1] - picking[0] < len(picking) else 0)


def _mask_pickers(mask: Mask, axis: int, shape: Shape) -> dict[int, Indices | Mask]:
    _check_mask(mask, axis, shape)
    if not mask.view.size:
        return {axis + at: np.empty(0, np.int64) for at in range(len(mask.shape))}
    return {axis: mask if mask.shape else mask.flattened()}


def _check_mask(mask: Mask, axis: int, shape: Shape) -> None:
    # As in NumPy, a mask's axis of length 0 fits any.
    if any(own and own != length for own, length in zip(mask.shape, shape[axis:], strict=False)):
        raise IndexError(f"a mask of shape {mask.shape} does not fit axes of shape {shape[axis:][: len(mask.shape)]}")


def key_items(key: Any, device: Device) -> list[Any]:
    """The items of a key, each an int, a slice, None, `...`, `Indices` or a Mask."""
    return [_item(item, device) for item in (key if isinstance(key, tuple) else (key,))]


def _item(item: Any, device: Device) -> Any:
    if isinstance(item, View | Mask):
        return item
    is_array = isinstance(item, bool | np.bool_) or (hasattr(item, "__len__") and not isinstance(item, str | bytes))
    if not is_array:
        return index_item(item)
    array = asarray(item) if is_on_device(item) else np.asarray(item)
    return Mask(array, device) if array.dtype == BOOL.numpy else index_array(array, device)


def index_array(indices: Any, device: Device) -> Indices:
    """Integers as a view if they are on the device, and else as a NumPy array."""
    if is_on_device(indices):
        if (indices := asarray(indices))._view.dtype.is_integer:
            return on_device(indices, device)
    elif (indices := np.asarray(indices)).dtype.kind in "iu":
        return indices  # type: ignore[no-any-return]
    elif not indices.size and indices.dtype == float:  # An empty list.
        return indices.astype(np.int64)  # type: ignore[no-any-return]
    raise IndexError(f"only integers of up to 64 bits can be the elements of an index array, not {indices.dtype}")


def take_indices(indices: Any, device: Device) -> Indices:
    """The `index_array` of `take` or `put`. They have no masks, so as in NumPy bools count as 0 and 1."""
    array = asarray(indices) if is_on_device(indices) else np.asarray(indices)
    return index_array(array.astype(np.int64) if array.dtype == BOOL.numpy else array, device)


def expanded(items: Sequence[Any], shape: Shape) -> list[Any]:
    """The items of a key with one for every axis. Each mask becomes the indices of its true elements."""
    if any(isinstance(item, Mask) and not item.shape for item in items):
        raise IndexError("a 0-d mask would add an axis, which this array cannot have")
    spread = [each for item in items for each in [item] * (len(item.shape) if isinstance(item, Mask) else 1)]
    whole = expanded_key(spread, shape)
    for axis in range(len(whole)):
        if isinstance(mask := whole[axis], Mask):
            _check_mask(mask, axis, shape)
            whole[axis : axis + len(mask.shape)] = coordinates(mask.places(), mask.shape)
    return whole
