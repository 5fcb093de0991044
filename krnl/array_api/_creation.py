"""The standard's functions that make arrays."""

from __future__ import annotations

from typing import Any, Literal

from .._base.dtypes import DTypeLike
from .._base.layout import ShapeLike
from .._base.scalar import to_any_number
from .._core import convert
from .._core.array import Array
from .._core.device import DeviceLike
from .._functions import creation, diagonals, grids, like
from ._spellings import unambiguous


def asarray(
    obj: Any, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None, copy: bool | None = None
) -> Array:
    """Make an Array, as `krnl.asarray` does."""
    return convert.asarray(obj, unambiguous(dtype), device, copy)


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Numbers from `start` up to but without `stop`."""
    return creation.arange(start, stop, step, unambiguous(dtype), device)


def empty(shape: ShapeLike, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """An array with whatever its memory held before."""
    return creation.empty(shape, unambiguous(dtype), device)


def zeros(shape: ShapeLike, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """An array of zeros."""
    return creation.zeros(shape, unambiguous(dtype), device)


def ones(shape: ShapeLike, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """An array of ones."""
    return creation.ones(shape, unambiguous(dtype), device)


def full(
    shape: ShapeLike, fill_value: complex | Array, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    """An array of one number."""
    return creation.full(shape, fill_value, unambiguous(dtype), device)


def empty_like(x: Array, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """`empty`, by default with the dtype and device of x."""
    return like.empty_like(x, unambiguous(dtype), device=device)


def zeros_like(x: Array, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """`zeros`, by default with the dtype and device of x."""
    return like.zeros_like(x, unambiguous(dtype), device=device)


def ones_like(x: Array, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """`ones`, by default with the dtype and device of x."""
    return like.ones_like(x, unambiguous(dtype), device=device)


def full_like(
    x: Array, /, fill_value: complex | Array, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    """`full`, by default with the dtype and device of x."""
    return like.full_like(x, fill_value, unambiguous(dtype), device=device)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """A matrix with ones on the diagonal that is k above the main one."""
    return diagonals.eye(n_rows, n_cols, k, unambiguous(dtype), device=device)


def tril(x: Array, /, *, k: int = 0) -> Array:
    """Each matrix with zeros above the diagonal k."""
    return diagonals.tril(_matrices(x), k)


def triu(x: Array, /, *, k: int = 0) -> Array:
    """Each matrix with zeros below the diagonal k."""
    return diagonals.triu(_matrices(x), k)


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    endpoint: bool = True,
) -> Array:
    """`num` evenly spaced numbers, worked out in f64. An integer dtype rounds them down, as in NumPy."""
    start, stop = to_any_number(start) * 1.0, to_any_number(stop) * 1.0
    return grids.linspace(start, stop, num, endpoint, dtype=unambiguous(dtype), device=device)


def meshgrid(*arrays: Array, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]:
    """The coordinates of each point of the grid that some vectors span."""
    return grids.meshgrid(*arrays, indexing=indexing)


def _matrices(x: Array) -> Array:
    if x.ndim < 2:
        raise ValueError(f"a diagonal needs at least two axes, and the shape is {x.shape}")
    return x
