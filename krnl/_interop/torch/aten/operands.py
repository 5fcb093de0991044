"""What entries share: casts by PyTorch's rules, its reading of `dim`, and fusing."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from ...._base.dtypes import BOOL, F32, F64, DType
from ...._base.layout import to_axes, to_axis
from ...._core.array import Array
from ...._core.registry import ops
from ...._transforms.fused import Fused
from ..dtypes import TO_TORCH, from_torch, result_dtype
from .table import Entry


def cast(x: Array, dtype: DType) -> Array:
    return x if x._view.dtype is dtype else x.astype(dtype.name)


def like(x: Array, model: Array) -> Array:
    return cast(x, model._view.dtype)


def wide(x: Any) -> Any:
    """Halves as f32, so that a formula rounds only once."""
    return cast(x, x._view.dtype.compute) if type(x) is Array else x


def element(number: Any, dtype: DType) -> Any:
    """A number as a dtype takes it: for integers it is truncated, and wraps."""
    if dtype.is_float:
        return float(number) if isinstance(number, int) else number
    if dtype is BOOL:
        return bool(number)
    return (int(number) - dtype.min) % (1 << dtype.bits) + dtype.min


def fitting(value: Any, dtype: DType) -> Any:
    """An Array or a number to store. As in PyTorch, only a small negative number for an unsigned dtype may wrap."""
    if type(value) is Array:
        return cast(value, dtype)
    if dtype.is_integer and not (dtype.min or -dtype.max) <= value <= dtype.max:
        raise RuntimeError(f"the value {value} cannot be converted to {TO_TORCH[dtype]} without overflow")
    return element(value, dtype)


def as_array(x: Any, dtype: DType) -> Array:
    return cast(x, dtype) if type(x) is Array else ops.full((), element(x, dtype), dtype)


def same_dtype(first: Array, *others: Array | None) -> None:
    for other in others:
        if other is not None and other._view.dtype is not first._view.dtype:
            found = " and ".join(str(TO_TORCH[x._view.dtype]) for x in (first, other))
            raise TypeError(f"expected tensors of the same dtype, but got {found}")


def pointwise(
    count: int, floats: bool = False, widens: bool = True, compares: bool = False
) -> Callable[[Entry], Entry]:
    """Promote the first `count` arguments of an elementwise function that takes `out` and makes a new array.

    With `floats`, integers become the default float. Halves compute in f32 if it `widens` or one operand is a number.
    """

    def decorate(function: Entry) -> Entry:
        def entry(*arguments: Any, out: Array | None = None, **keywords: Any) -> Array:
            operands, dtype = arguments[:count], None
            for x in operands:
                if type(x) is Array:
                    if dtype is not None and x._view.dtype is not dtype:
                        break
                    dtype = x._view.dtype
            else:
                if dtype is F32 or dtype is F64:
                    return function(*arguments, out=out, **keywords)
            dtype = result_dtype(operands)
            if floats and not dtype.is_float:
                dtype = from_torch(None)
            has_number = any(x is not None and type(x) is not Array for x in operands)
            inner = dtype.compute if widens or (has_number and not compares) else dtype
            given = [cast(x, inner) if type(x) is Array else None if x is None else element(x, dtype) for x in operands]
            result = function(*given, *arguments[count:], out=None, **keywords)
            return result if result._view.dtype is BOOL else cast(result, dtype)

        return marked_pointwise(entry)

    return decorate


def marked_pointwise(entry: Entry) -> Entry:
    """Mark an elementwise entry, so that its result keeps the memory order of its operands."""
    entry.is_pointwise = True  # type: ignore[attr-defined]
    return entry


def fused(*static: str) -> Callable[[Entry], Entry]:
    return functools.partial(Fused, static=static)


def axis_of(x: Array, dim: int) -> int:
    """A 0-d array counts as having one axis."""
    return to_axis(dim, max(x.ndim, 1))


def axes_of(x: Array, dims: int | Sequence[int] | None) -> tuple[int, ...]:
    """No dims mean all."""
    axes = to_axes(dims, max(x.ndim, 1)) if isinstance(dims, int) or dims else tuple(range(x.ndim))
    return axes if x.ndim else ()


def lines(x: Array) -> Array:
    """The array with at least one axis."""
    return x if x.ndim else x[None]


def sliced(x: Array, axis: int, *bounds: int | None) -> Array:
    return x[(*[slice(None)] * axis, slice(*bounds))]


def along(vector: Any, axis: int, ndim: int) -> Any:
    """A vector shaped to broadcast along one axis."""
    return vector.reshape(math.prod(vector.shape), *[1] * (ndim - axis - 1))
