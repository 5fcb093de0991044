"""The standard's functions that make arrays."""

from __future__ import annotations

import operator
from typing import Any, Literal

from .._base.dtypes import DTypeLike, to_dtype
from .._base.layout import ShapeLike, to_shape
from .._base.scalar import to_number
from .._core import array
from .._core.array import Array
from .._core.device import DeviceLike
from .._functions import creation
from ._elementwise import floor, where
from ._manipulation import along, broadcast_arrays
from ._spellings import unambiguous


def asarray(
    obj: Any, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None, copy: bool | None = None
) -> Array:
    """As `krnl.asarray`."""
    return array.asarray(obj, unambiguous(dtype), device, copy)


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
    shape: ShapeLike, fill_value: float | Array, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    """An array of one number."""
    return creation.full(shape, fill_value, unambiguous(dtype), device)


def empty_like(x: Array, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """`empty`, by default with the dtype and device of x."""
    return empty(x.shape, **_like(x, dtype, device))


def zeros_like(x: Array, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """`zeros`, by default with the dtype and device of x."""
    return zeros(x.shape, **_like(x, dtype, device))


def ones_like(x: Array, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """`ones`, by default with the dtype and device of x."""
    return ones(x.shape, **_like(x, dtype, device))


def full_like(
    x: Array, /, fill_value: float | Array, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    """`full`, by default with the dtype and device of x."""
    return full(x.shape, fill_value, **_like(x, dtype, device))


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
    diagonal, columns = _diagonal(to_shape((n_rows, n_rows if n_cols is None else n_cols)), k, device)
    return (columns == diagonal).astype("f64" if dtype is None else unambiguous(dtype), copy=False)


def tril(x: Array, /, *, k: int = 0) -> Array:
    """Each matrix with zeros above the diagonal k."""
    diagonal, columns = _diagonal(x.shape, k, x.device)
    return where(columns <= diagonal, x, False)


def triu(x: Array, /, *, k: int = 0) -> Array:
    """Each matrix with zeros below the diagonal k."""
    diagonal, columns = _diagonal(x.shape, k, x.device)
    return where(columns >= diagonal, x, False)


def linspace(
    start: float,
    stop: float,
    /,
    num: int,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    endpoint: bool = True,
) -> Array:
    """`num` evenly spaced numbers, worked out in f64. An integer dtype rounds them down, as in NumPy."""
    start, stop = float(to_number(start)), float(to_number(stop))
    (num,) = to_shape(operator.index(num))
    target = to_dtype("f64" if dtype is None else unambiguous(dtype))
    steps, index = max(num - bool(endpoint), 1), creation.arange(num, dtype="f64", device=device)
    step = (stop - start) / steps
    points = where(index == 0, start, (index * step if step else index / steps * (stop - start)) + start)
    if endpoint:
        points = where(index == steps, stop, points)
    return (floor(points) if target.is_integer else points).astype(target.name, copy=False)


def meshgrid(*arrays: Array, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]:
    """The coordinates of each point of the grid that some vectors span."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f'indexing must be "xy" or "ij", not {indexing!r}')
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    lines = [along(x, axis, len(arrays)) for x, axis in zip(arrays, axes, strict=True)]
    return tuple(grid.copy() for grid in broadcast_arrays(*lines))


def _like(x: Array, dtype: DTypeLike | None, device: DeviceLike | None) -> dict[str, Any]:
    return {"dtype": x.dtype if dtype is None else dtype, "device": x.device if device is None else device}


def _diagonal(shape: tuple[int, ...], k: int, device: DeviceLike | None) -> tuple[Array, Array]:
    """For each row the column in which the diagonal k meets it, and the number of each column."""
    if len(shape) < 2:
        raise ValueError(f"a diagonal needs at least two axes, and the shape is {shape}")
    rows, columns = shape[-2:]
    k = min(max(operator.index(k), -rows), columns)
    return creation.arange(k, k + rows, device=device)[:, None], creation.arange(columns, device=device)
