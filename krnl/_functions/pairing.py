"""The product of two arrays whose axes have labels, as one call of `contract` on views of them."""

from __future__ import annotations

import functools
from collections.abc import Hashable
from typing import Any, NamedTuple, TypeAlias

from .._base.dtypes import DType, promote
from .._base.layout import Shape, contiguous
from .._core.array import Array, wrap
from .._core.convert import out_view
from .._core.primitive import Spec, check_out
from .._primitives.assemble import empty
from .._primitives.contract import contract

Labels: TypeAlias = tuple[Hashable, ...]


class _Pairing(NamedTuple):
    """Axes in the order that `contract` takes and gives them, without those of length 1."""

    is_swapped: bool
    first: tuple[int, ...]
    second: tuple[int, ...]
    result: tuple[int, ...]
    batch: int
    summed: int
    shape: Shape  # Of the result, as the caller wants it.
    is_ordered: bool  # Whether `contract` gives the elements in that order.


def paired(
    name: str,
    a: Array,
    b: Array,
    labels: tuple[Labels, Labels, Labels],
    out: Any = None,
    dtype: DType | None = None,
) -> Array:
    """Multiply along the labels that the result lacks, which both operands must have with equal lengths.

    No operand repeats a label, and the others broadcast. A new result is in C order. `dtype` is as for `contract`.
    """
    a, b = promoted(a, b)
    pairing = _pairing(a.shape, b.shape, labels)
    if pairing.is_swapped:
        a, b = b, a
    a, b = with_axes(a, pairing.first), with_axes(b, pairing.second)
    dtype = dtype or a._view.dtype
    if out is not None:
        check_out(name, Spec(pairing.shape, dtype), out_view(out, a.device), "use astype")
    elif pairing.is_ordered:
        return wrap(contract(a, b, pairing.batch, pairing.summed, dtype)._view.with_layout(contiguous(pairing.shape)))
    else:
        out = wrap(empty(a.device, pairing.shape, dtype))
    contract(a, b, pairing.batch, pairing.summed, dtype, with_axes(out, pairing.result))
    return out  # type: ignore[no-any-return]


def promoted(a: Array, b: Array) -> tuple[Array, Array]:
    """Both in the dtype of their product."""
    if a._view.dtype is b._view.dtype:
        return a, b
    dtype = promote(a._view.dtype, b._view.dtype)
    return converted(a, dtype), converted(b, dtype)


def converted(x: Array, dtype: DType) -> Array:
    """The array in a dtype. What it repeats by broadcasting is cast only once."""
    if x._view.dtype is dtype:
        return x
    if (distinct := x._view.layout.unbroadcast()).shape == x.shape or not x.size:
        return x.astype(dtype.name)
    view = wrap(x._view.with_layout(distinct)).astype(dtype.name)._view
    return wrap(view.with_layout(view.layout.broadcast_to(x.shape)))


def with_axes(x: Array, axes: tuple[int, ...]) -> Array:
    """A view of these axes in this order. The others have length 1."""
    return wrap(x._view.with_layout(x._view.layout.axes(axes)))


@functools.lru_cache(maxsize=1024)
def _pairing(a_shape: Shape, b_shape: Shape, labels: tuple[Labels, Labels, Labels]) -> _Pairing:
    # An operand that broadcasts along an axis lacks it, so the axis joins the rows or the columns of the other.
    first, second = (
        {label: axis for axis, label in enumerate(own) if shape[axis] != 1}
        for own, shape in zip(labels, (a_shape, b_shape), strict=False)
    )
    shape = tuple(a_shape[first[x]] if x in first else b_shape[second[x]] if x in second else 1 for x in labels[2])
    kept = [x for x in labels[2] if x in first or x in second]
    summed = [x for x in first if x not in kept]
    batch = [x for x in kept if x in first and x in second]
    rows, columns = [x for x in kept if x not in second], [x for x in kept if x not in first]
    # Rows and columns may trade places, so that the kernel's stores run along the result's last axis.
    if is_swapped := bool(rows and columns) and kept.index(rows[-1]) > kept.index(columns[-1]):
        first, second, rows, columns = second, first, columns, rows
    return _Pairing(
        is_swapped,
        tuple(first[x] for x in batch + rows + summed),
        tuple(second[x] for x in batch + summed + columns),
        tuple(labels[2].index(x) for x in batch + rows + columns),
        len(batch),
        len(summed),
        shape,
        batch + rows + columns == kept,
    )
