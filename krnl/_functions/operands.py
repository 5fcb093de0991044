"""How the composite functions take their operands and fill `out`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._base.dtypes import can_cast_same_kind, to_dtype
from .._base.traced_numbers import TracedNumber
from .._core.array import Array, ArrayBase, asarray
from .creation import full


def operand(x: Any, *beside: Any) -> Any:
    """Return an Array or a sparse matrix as it is, and upload other data to the device of the arrays `beside` it."""
    return x if isinstance(x, ArrayBase) else dense([x, *beside], 1)[0]


def dense(operands: Iterable[Any], count: int | None = None) -> list[Array]:
    """Return the first `count` operands, or all, as Arrays. Host data goes to the device of the first Array."""
    given = list(operands)
    device = next((x.device for x in given if isinstance(x, ArrayBase)), None)

    def converted(x: Any) -> Array:
        if type(x) is TracedNumber:
            return full((), x, device=device)
        return x if isinstance(x, Array) else asarray(x, device=device)

    return [converted(x) for x in given[:count]]


def described(x: Any) -> Any:
    """Return something with the shape and dtype of `x`, without uploading a NumPy array."""
    return x if isinstance(x, np.ndarray | np.generic) else operand(x)


def conjugated(x: Array) -> Array:
    """Return the conjugate of a complex array, and a real one as it is."""
    return x.conj() if x._view.dtype.is_complex else x


def check_out(name: str, out: object, result: Array, shape: tuple[int, ...]) -> None:
    """Raise unless `out` is an Array of this shape that may receive `result`."""
    if not isinstance(out, Array):
        raise TypeError(f"out must be a krnl.Array, not {type(out).__name__}")
    if out.device is not result.device:
        raise ValueError("the arrays are on different devices; move them with to_device")
    if out.shape != shape:
        raise ValueError(f"{name}: out has the shape {out.shape}, but the result has {shape}")
    if not can_cast_same_kind(to_dtype(result.dtype), to_dtype(out.dtype)):
        raise TypeError(f"{name} gives {result.dtype}, which out cannot hold as {out.dtype}; use astype")


def delivered(name: str, result: Array, out: Array | None) -> Array:
    """Return `result`, or write it to `out` and return that."""
    if out is None:
        return result
    check_out(name, out, result, result.shape)
    out[...] = result
    return out
