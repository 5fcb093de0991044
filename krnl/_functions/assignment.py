"""Writing to chosen elements: `x[key] = values`, `scatter`, and the `at` method of ufuncs."""

from __future__ import annotations

from typing import Any, Literal, SupportsIndex, TypeAlias, get_args

import numpy as np

from .. import _table
from .._base import host
from .._base.dtypes import BOOL, C128, DType, promote_weak
from .._base.layout import to_axis
from .._base.traced_numbers import TracedNumber, example_of
from .._core import shapes
from .._core.array import Array, wrap
from .._core.convert import on_device, on_host
from .._core.registry import provides
from .._core.view import View, check_writeable
from .._primitives.copy import assign, copy
from .._primitives.fill import fill, full
from .._primitives.gather import GATHER, Selection
from .._primitives.map import Input, Scalar, apply
from .._primitives.scatter import scatter_into
from .indexing import Mode, check_mode, flat_selection, resolved, selection
from .keys import Key, index_array, parse
from .masks import Mask
from .operands import dense_operand, is_on_device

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
    value = on_device(value, target.device) if type(value) is Array else values_for(value, target)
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
    write_to(resolved(parsed, "raise"), value)


def values_for(values: Any, target: View) -> Any:
    """A number as it is, and else a view. Lists are read in the target's dtype; arrays are not cast yet."""
    if host.is_scalar(values):
        return values
    return on_device(values if is_on_device(values) else on_host(values, target.dtype), target.device)


def _fitted(values: View, ndim: int) -> View:
    """The values without the leading axes of length 1 that they have beyond `ndim`."""
    if len(values.shape) <= ndim:
        return values
    surplus = [axis for axis in range(len(values.shape) - ndim) if values.shape[axis] == 1]
    return shapes.squeeze(values, surplus) if surplus else values


def cast_for(values: Any, target: View) -> View:
    """A number or a view, as a view of the target's dtype."""
    if not isinstance(values, View):
        return full(target.device, (), values, target.dtype)
    return values if values.dtype is target.dtype else copy(values, target.dtype)


def write_to(chosen: Selection, values: Any, reduce: Reduce | None = None) -> None:
    """Write a number or a view to the chosen elements, or combine it with them."""
    target, places, params = chosen
    shape = GATHER.infer((target, *places), params)[0].shape
    values = _fitted(cast_for(values, target), len(shape))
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
        values = _fitted(cast_for(values, x), len(others) + 1)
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
    target = target_view(x)
    places = index_array(indices, target.device)
    values = _operand_for(values, target, reduce) if reduce else values_for(values, target)
    if axis is not None and not target.shape:
        to_axis(axis, 1)  # As in `take`, a 0-d array counts as a vector.
    if axis is None or not target.shape:
        return write_to(flat_selection(target, places, mode), values, reduce)
    write_to(selection(target, (*[slice(None)] * to_axis(axis, x.ndim), places), mode), values, reduce)


def apply_at(name: str, array: Array, key: Any, values: Any) -> None:
    """Do what the `at` method of a ufunc in AT_REDUCTIONS does."""
    target, reduce = target_view(array), AT_REDUCTIONS[name]
    if name.startswith("logical"):
        if target.dtype is not BOOL:
            raise TypeError(f"{name}.at writes to an array of bools, not of {target.dtype.numpy}; use astype")
        values = dense_operand(values, array).astype("bool", copy=False)
    elif type(values) is int and target.dtype.is_integer and name not in ("minimum", "maximum"):
        values = on_host(values, None)  # As in NumPy, it wraps around.
    operand = _operand_for(values, target, name)
    write_to(selection(target, key, "raise"), (-wrap(operand))._view if name == "subtract" else operand, reduce)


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
    return cast_for(values, target)


def _narrowed(values: Any, dtype: DType) -> Any:
    """Host values of a higher kind in this dtype, if that changes none of them. Others stay as they are."""
    given = on_host(values, None)
    if given.dtype.kind not in ("fiu" if dtype is BOOL else "f"):
        return values
    with np.errstate(invalid="ignore"):
        narrow = given.astype(dtype.numpy)
    return narrow if (narrow == given).all() else values


def target_view(array: object) -> View:
    if not isinstance(array, Array):
        raise TypeError(f"only a krnl.Array can be written to, not a {type(array).__name__}")
    check_writeable(array._view)
    return array._view
