"""How the composite functions take their arguments and fill `out`."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

import numpy as np

from .._base.dtypes import to_dtype
from .._base.layout import to_axis
from .._base.traced_numbers import TracedNumber
from .._core import primitive
from .._core.array import Array, ArrayBase
from .._core.convert import asarray, is_joined, on_device, out_view
from .._core.device import Device
from .creation import full


def dense(operands: Iterable[Any], count: int | None = None) -> list[Array]:
    """Return the first `count` operands, or all, as Arrays on one device, which any further Arrays must share."""
    given = list(operands)
    device = next((x.device for x in given if isinstance(x, ArrayBase)), None)
    arrays = [_as_array(x, device) for x in given[:count]]
    for x in (*arrays, *given[len(arrays) :]):
        if type(x) is Array:
            on_device(x, device or arrays[0].device)  # It refuses an Array that lies elsewhere.
    return arrays


def dense_operand(x: Any, *beside: Any) -> Array:
    """Return one operand as an Array. Host data goes to the device of the Arrays `beside` it."""
    return dense([x, *beside], 1)[0]


def operand(x: Any, *beside: Any) -> Any:
    """Do as `dense_operand` does, but return a sparse matrix as it is."""
    return x if isinstance(x, ArrayBase) else dense_operand(x, *beside)


def separate_operands(operands: Sequence[Any]) -> list[Array]:
    """Do as `dense` does for arrays that no kernel reads together, which may so lie on several devices."""
    device = next((x.device for x in operands if isinstance(x, ArrayBase)), None)
    return [_as_array(x, device) for x in operands]


def _as_array(x: Any, device: Device | None) -> Array:
    if type(x) is TracedNumber:
        return full((), x, device=device)
    return x if isinstance(x, Array) else asarray(x, device=device)


def with_axis(x: Array, axis: SupportsIndex | None) -> tuple[Array, int]:
    """Return an array and its axis, counted from the front. With no axis, as in NumPy, the array is flattened."""
    return (x.ravel(), 0) if axis is None else (x, to_axis(axis, x.ndim))


def to_count(name: str, value: SupportsIndex) -> int:
    """Return the argument of this name as an integer that is not negative."""
    if (count := operator.index(value)) < 0:
        raise ValueError(f"{name} cannot be negative, and is {count}")
    return count


def described(x: Any) -> Any:
    """Return something with the shape and dtype of `x`, without uploading a NumPy array."""
    return x if isinstance(x, np.ndarray | np.generic) else operand(x)


def conjugated(x: Array) -> Array:
    """Return the conjugate of a complex array, and a real one as it is."""
    return x.conj() if x._view.dtype.is_complex else x


def check_out(name: str, out: object, result: Array, shape: tuple[int, ...]) -> None:
    """Raise unless `out` is an Array of this shape that may receive `result`."""
    spec = primitive.Spec(shape, to_dtype(result.dtype))
    primitive.check_out(name, spec, out_view(out, result.device), "use astype")


def delivered(name: str, result: Array, out: Array | None) -> Array:
    """Return `result`, or write it to `out` and return that."""
    if out is None:
        return result
    check_out(name, out, result, result.shape)
    out[...] = result
    return out


def is_on_device(x: Any) -> bool:
    """Whether it is an Array, or nested lists that are joined there."""
    return isinstance(x, Array) or is_joined(x)
