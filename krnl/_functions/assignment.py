"""Assigning by any key, and `put` with its kin."""

from __future__ import annotations

from typing import Any, Literal, SupportsIndex, TypeAlias, get_args

import numpy as np

from .. import _table
from .._base import host
from .._base.dtypes import BOOL, C128, DType, promote_weak
from .._base.layout import to_axis
from .._base.traced_numbers import TracedNumber, example_of
from .._core import shapes
from .._core.array import Array, on_device, on_host, wrap
from .._core.device import Device
from .._core.registry import provides
from .._core.view import View, check_writeable
from .._primitives.copy import assign, copy
from .._primitives.fill import fill, full
from .._primitives.gather import GATHER, Selection, from_front
from .._primitives.map import Input, Scalar, apply
from .._primitives.scatter import scatter_into
from .indexing import Mode, check_mode, checked, resolved, selection
from .indices import along_lines
from .keys import Indices, Key, index_array, parse, take_indices
from .masks import Mask, as_mask, coordinates, is_on_device
from .operands import dense
from .repeating import tile

Reduce: TypeAlias = Literal["add", "multiply", "minimum", "maximum"]
AT_REDUCTIONS: dict[str, Reduce] = {
    **{name: name for name in get_args(Reduce)},
    "subtract": "add",
    "logical_and": "minimum",
    "logical_or": "maximum",
}


@provides("setitem")
def _setitem(array: Array, key: Any, value: Any) -> None:
    check_writeable(array._view)
    if type(value) is Array and (target := array._view.indexed(key)) and target.shape == value._view.shape:
        return assign(target, on_device(value, target.device))
    parsed = parse(array._view, key)
    target = parsed.source
    if type(value) is Array:
        value = on_device(value, target.device)
    elif not host.is_scalar(value):
        value = _uploaded(value, target.dtype, target.device)
    if not parsed.pickers:
        return assign(target, _fitted(value, len(target.shape))) if isinstance(value, View) else fill(target, value)
    if lone := parsed.lone_mask:
        is_whole_key = lone[1].shape == target.shape == array.shape and (not isinstance(key, tuple) or len(key) == 1)
        if is_whole_key and isinstance(value, View) and len(value.shape) > 1:
            raise TypeError(
                f"a mask of all axes takes a number or a vector, not the shape {value.shape}; use krnl.copyto"
            )
        if _is_same_for_all(value, parsed, lone[1]):
            return _set_where(parsed, *lone, value)
    _scatter(resolved(parsed, "raise"), value)


def _uploaded(values: Any, dtype: DType, device: Device) -> View:
    """Values on the device. Python's numbers are read as the dtype, to which others are not yet cast."""
    return on_device(values if is_on_device(values) else on_host(values, dtype), device)


def _fitted(values: View, ndim: int) -> View:
    """The values without the leading axes of length 1 that they have beyond `ndim`."""
    if len(values.shape) <= ndim:
        return values
    surplus = [axis for axis in range(len(values.shape) - ndim) if values.shape[axis] == 1]
    return shapes.squeeze(values, surplus) if surplus else values


def _cast(values: Any, target: View) -> View:
    if not isinstance(values, View):
        return full(target.device, (), values, target.dtype)
    return values if values.dtype is target.dtype else copy(values, target.dtype)


def _scatter(chosen: Selection, values: Any, reduce: Reduce | None = None) -> None:
    target, places, params = chosen
    shape = GATHER.infer((target, *places), params)[0].shape
    values = _fitted(_cast(values, target), len(shape))
    values.layout.broadcast_to(shape)
    scatter_into(target, places, values, params, reduce)


def _is_same_for_all(values: Any, key: Key, mask: Mask) -> bool:
    """Whether the values broadcast along the axis of a lone mask's true elements, whose number then does not matter."""
    from_end = len(key.source.shape) - len(mask.shape) + 1 - key.position
    return not isinstance(values, View) or len(values.shape) < from_end or values.shape[-from_end] == 1


def _set_where(key: Key, axis: int, mask: Mask, values: Any) -> None:
    """Assign values that are the same for all of a mask's true elements, with no wait."""
    covered, at = range(axis, axis + len(mask.shape)), key.position
    others = [each for each in range(len(key.source.shape)) if each not in covered]
    x = shapes.transpose(key.source, [*others[:at], *covered, *others[at:]])
    bits = x if x.is_traced else x.as_bits()  # Bits keep each NaN as it is, but no gradient flows through them.
    chosen: Input
    if isinstance(values, View) or x.is_traced or x.dtype is C128:
        values = _fitted(_cast(values, x), len(others) + 1)
        if values.shape:
            for_one = values.layout.broadcast_to((*x.shape[:at], 1, *x.shape[at + len(covered) :]))
            values = values.with_layout(for_one.index((*[slice(None)] * at, 0, *[None] * len(covered))))
        chosen = shapes.reinterpret(values, bits.dtype)
    else:
        chosen = Scalar(host.element_bits(values, x.dtype), bits.dtype)
    condition = mask.view.with_layout(mask.view.layout.index((..., *[None] * (len(others) - at))))
    apply(_table.builtin()["where"], (condition, chosen, bits), (), bits, x.device)


def scatter(
    x: Array,
    indices: Any,
    values: Any,
    axis: SupportsIndex | None = 0,
    *,
    reduce: Reduce | None = None,
    mode: Mode = "raise",
) -> None:
    """Write values, in place, to the elements that `take` picks with these indices.

    Args:
        x: The array to write to.
        indices: Integers, of any shape.
        values: They broadcast to the shape that `take` would give.
        axis: The axis that the indices count along. With None, they count the flattened elements.
        reduce: With None, the last of repeated indices wins. With "add", "multiply", "minimum" or "maximum", all their
            values are combined with the element, in an order that is the same in every run.
        mode: What an index out of range does, as for `take`. "clip" and "wrap" wait for nothing.

    Example:
        >>> x = krnl.zeros(3, "i32")
        >>> krnl.scatter(x, [2, 0, 2], [1, 5, 10], reduce="add")
        >>> x.tolist()
        [5, 0, 11]
    """
    check_mode(mode)
    if reduce is not None and reduce not in get_args(Reduce):
        raise ValueError(f'reduce must be None, "add", "multiply", "minimum" or "maximum", not {reduce!r}')
    target = _target(x)
    places = index_array(indices, target.device)
    if reduce:
        values = _operand_for(values, target, reduce)
    elif not host.is_scalar(values):
        values = _uploaded(values, target.dtype, target.device)
    if axis is not None and not target.shape:
        to_axis(axis, 1)  # As in `take`, a 0-d array counts as a vector.
    if axis is None or not target.shape:
        return _scatter(_flat(target, places, mode), values, reduce)
    _scatter(selection(target, (*[slice(None)] * to_axis(axis, x.ndim), places), mode), values, reduce)


def apply_at(name: str, array: Array, key: Any, values: Any) -> None:
    """Do what the `at` method of a ufunc in AT_REDUCTIONS does."""
    target, reduce = _target(array), AT_REDUCTIONS[name]
    if name.startswith("logical"):
        if target.dtype is not BOOL:
            raise TypeError(f"{name}.at writes to an array of bools, not of {target.dtype.numpy}; use astype")
        values = dense([values, array], 1)[0].astype("bool", copy=False)
    elif type(values) is int and target.dtype.is_integer and name not in ("minimum", "maximum"):
        values = on_host(values, None)  # As in NumPy, it wraps around.
    operand = _operand_for(values, target, name)
    _scatter(selection(target, key, "raise"), (-wrap(operand))._view if name == "subtract" else operand, reduce)


def _operand_for(values: Any, target: View, name: str) -> View:
    """Values cast to the target's dtype. Casting them first must not lose what casting each result would keep."""
    if not (target.dtype.is_inexact or is_on_device(values) or type(values) is TracedNumber):
        values = _narrowed(values, target.dtype)
    if host.is_scalar(values):
        dtype, size = host.scalar_dtype(example := example_of(values)) or promote_weak(None, example), 1
    else:
        values = on_device(values, target.device)
        dtype, size = values.dtype, values.size
    if size and ((dtype.is_float and not target.dtype.is_inexact) or (target.dtype is BOOL and dtype is not BOOL)):
        raise TypeError(f"{name} of {dtype.numpy} values cannot be kept in {target.dtype.numpy}; use astype")
    if name in ("minimum", "maximum") and dtype.is_integer and target.dtype.is_integer:
        low, high = max(dtype.min, target.dtype.min), min(dtype.max, target.dtype.max)
        if (low, high) != (dtype.min, dtype.max):  # One that wrapped around could win where it should lose.
            given = values if isinstance(values, View) else full(target.device, (), values, dtype)
            values = wrap(given).clip(low, high)._view
    return _cast(values, target)


def _narrowed(values: Any, dtype: DType) -> Any:
    """Host values of a higher kind in this dtype, if that changes none of them. Others stay as they are."""
    given = on_host(values, None)
    if given.dtype.kind not in ("fiu" if dtype is BOOL else "f"):
        return values
    with np.errstate(invalid="ignore"):
        narrow = given.astype(dtype.numpy)
    return narrow if (narrow == given).all() else values


def put_along_axis(arr: Array, indices: Any, values: Any, axis: SupportsIndex | None) -> None:
    """Write into each line along an axis, at the places that the matching line of `indices` names.

    Args:
        arr: The array to write to.
        indices: Integers with as many axes, which broadcast with `arr` along the others. Of repeated ones, the last
            wins.
        values: They broadcast to the indices.
        axis: The axis of the lines. With None, the indices count the flattened elements.

    Example:
        >>> x = krnl.zeros((2, 2), "i32")
        >>> krnl.put_along_axis(x, [[1], [0]], 7, axis=1)
        >>> x.tolist()
        [[0, 7], [7, 0]]
    """
    x = _target(arr)
    places = index_array(indices, x.device)
    if axis is None and len(places.shape) != 1:
        raise ValueError(f"with axis=None the indices must be a vector, not of shape {places.shape}")
    chosen = _flat(x, places, "raise") if axis is None else along_lines(x, places, to_axis(axis, arr.ndim))
    _scatter(chosen, values if host.is_scalar(values) else _uploaded(values, x.dtype, x.device))


def put(a: Array, ind: Any, v: Any, mode: Mode = "raise") -> None:
    """Write values at indices of the flattened array.

    Args:
        a: The array to write to.
        ind: Integers. Of repeated ones, the last wins.
        v: The values, which start again if they run out.
        mode: What an index out of range does, as for `take`.

    Example:
        >>> x = krnl.zeros(4, "i32")
        >>> krnl.put(x, [0, 2, 3], [7, 8])
        >>> x.tolist()
        [7, 0, 8, 7]
    """
    check_mode(mode)
    x = _target(a)
    places = take_indices(ind, x.device)
    places = shapes.reshape(places, -1, None) if isinstance(places, View) else places.ravel()
    if (values := _cycled(v, places.size, x)) is not None:
        _scatter(_flat(x, places, mode), values)


def putmask(a: Array, /, mask: Any, values: Any) -> None:
    """Where a mask holds, write the value that has the same index among the flattened elements.

    Args:
        a: The array to write to.
        mask: An array of the same size.
        values: They start again if they run out.

    Example:
        >>> x = krnl.arange(4)
        >>> krnl.putmask(x, x > 1, [10, 20, 30])
        >>> x.tolist()
        [0, 1, 30, 10]
    """
    x = _target(a)
    condition = shapes.reshape(_mask_for(x, mask).view, x.shape, None)
    if (new := _cycled(values, x.size, x)) is not None:
        chosen = shapes.reshape(new, x.shape, None) if new.shape else new
        apply(_table.builtin()["where"], (condition, chosen, x), (), x, x.device)


def place(arr: Array, mask: Any, vals: Any) -> None:
    """Write values, one after another, where a mask holds.

    Args:
        arr: The array to write to.
        mask: An array of the same size.
        vals: They start again if they run out. If there are several, a mask on the device costs a wait.

    Example:
        >>> x = krnl.arange(4)
        >>> krnl.place(x, x > 1, [10, 20, 30])
        >>> x.tolist()
        [0, 1, 10, 20]
    """
    x = _target(arr)
    chosen, values = _mask_for(x, mask), _vector(vals, x)
    if values.size == 1:
        return putmask(arr, wrap(chosen.view), wrap(values))
    places = chosen.places()
    if places.size and not values.size:
        raise ValueError("place has no values to write")
    put(arr, wrap(places), wrap(values), "clip")


def _target(array: object) -> View:
    if not isinstance(array, Array):
        raise TypeError(f"only a krnl.Array can be written to, not a {type(array).__name__}")
    check_writeable(array._view)
    return array._view


def _mask_for(x: View, mask: Any) -> Mask:
    if (found := as_mask(mask, x.device)).view.size != x.size:
        raise ValueError(f"the mask must have the array's {x.size} elements, not {found.view.size}")
    return found


def _vector(values: Any, target: View) -> View:
    given = values if host.is_scalar(values) else _uploaded(values, target.dtype, target.device)
    return shapes.reshape(_cast(given, target), -1, None)


def _cycled(values: Any, count: int, target: View) -> View | None:
    """`count` of the flattened values, over and over; or one, with no axes; or None if there are none."""
    given = wrap(_vector(values, target))
    if given.size <= 1:
        return given[0]._view if given.size else None
    return (given if given.size >= count else tile(given, -(-count // given.size)))[:count]._view


def _flat(x: View, indices: Indices, mode: Mode) -> Selection:
    """The selection of indices among the flattened elements of any view."""
    if layout := x.layout.reshape((x.size,)):
        return selection(x.with_layout(layout), (indices,), mode)
    (places,) = checked(x.device, [indices], [x.size], mode)
    places = from_front(wrap(places), x.size, mode != "clip")._view
    return selection(x, tuple(coordinates(places, x.shape)), "clip")
