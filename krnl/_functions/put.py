"""NumPy's functions that write in place: `put`, `put_along_axis`, `putmask`, `place` and `copyto`."""

from __future__ import annotations

from typing import Any, SupportsIndex

from .. import _table
from .._base import host
from .._base.dtypes import U64
from .._base.layout import to_axis
from .._core import shapes
from .._core.array import Array, wrap
from .._core.view import View
from .._primitives.map import apply
from .assignment import cast_for, target_view, values_for, write_to
from .indexing import Mode, check_mode, flat_selection
from .indices import along_lines
from .keys import index_array, take_indices
from .masks import Mask, as_mask
from .operands import operand
from .repeating import tile
from .table_ops import BUILTIN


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
    x = target_view(a)
    places = take_indices(ind, x.device)
    places = shapes.reshape(places, -1, None) if isinstance(places, View) else places.ravel()
    if (values := _cycled(v, places.size, x)) is not None:
        write_to(flat_selection(x, places, mode), values)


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
    x = target_view(arr)
    places = index_array(indices, x.device)
    if axis is None and len(places.shape) != 1:
        raise ValueError(f"with axis=None the indices must be a vector, not of shape {places.shape}")
    chosen = flat_selection(x, places, "raise") if axis is None else along_lines(x, places, to_axis(axis, arr.ndim))
    write_to(chosen, values_for(values, x))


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
    x = target_view(a)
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
    x = target_view(arr)
    chosen, values = _mask_for(x, mask), _vector(vals, x)
    if values.size == 1:
        return putmask(arr, wrap(chosen.view), wrap(values))
    places = chosen.places()
    if places.size and not values.size:
        raise ValueError("place has no values to write")
    put(arr, wrap(places), wrap(values), "clip")


def copyto(dst: Array, src: Any, *, where: Any = True) -> None:
    """Write values into an array, where a mask holds.

    Args:
        dst: The array to write to.
        src: Values that broadcast to it, and are of no higher kind.
        where: A mask that broadcasts to it.

    Example:
        >>> x = krnl.arange(3)
        >>> krnl.copyto(x, 9, where=[True, False, True])
        >>> x.tolist()
        [9, 1, 9]
    """
    target = target_view(dst)
    if not host.is_scalar(src):
        src = operand(src, dst)
        while src.ndim > dst.ndim and src.shape[0] == 1:
            src = src[0]
        if target.dtype.kind == "signed" and src.dtype == U64.numpy:  # Together they would promote to f64.
            src = src.astype(dst.dtype)
    BUILTIN["where"](where, src, dst, out=dst)


def _mask_for(x: View, mask: Any) -> Mask:
    if (found := as_mask(mask, x.device)).view.size != x.size:
        raise ValueError(f"the mask must have the array's {x.size} elements, not {found.view.size}")
    return found


def _vector(values: Any, target: View) -> View:
    return shapes.reshape(cast_for(values_for(values, target), target), -1, None)


def _cycled(values: Any, count: int, target: View) -> View | None:
    """`count` of the flattened values, over and over; or one, with no axes; or None if there are none."""
    given = wrap(_vector(values, target))
    if given.size <= 1:
        return given[0]._view if given.size else None
    return (given if given.size >= count else tile(given, -(-count // given.size)))[:count]._view
