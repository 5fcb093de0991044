"""Evenly spaced points, and the grids that vectors span."""

from __future__ import annotations

import math
import operator
from typing import Any, Literal, SupportsIndex, overload

from .._base import host
from .._base.dtypes import DTypeLike, to_dtype
from .._base.layout import to_shape
from .._base.scalar import to_any_number
from .._core.array import Array
from .._core.convert import asarray, device_of
from .._core.device import DeviceLike
from .axes import along, broadcast_arrays, moveaxis
from .creation import arange, full
from .dtype_info import result_type
from .operands import separate_operands
from .table_ops import BUILTIN


@overload
def linspace(
    start: Any,
    stop: Any,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    retstep: Literal[False] = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DeviceLike | None = None,
) -> Array: ...
@overload
def linspace(
    start: Any,
    stop: Any,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DeviceLike | None = None,
) -> Any: ...
def linspace(
    start: Any,
    stop: Any,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DeviceLike | None = None,
) -> Any:
    """Make evenly spaced numbers between two ends. They are worked out in f64 or c128.

    Args:
        start, stop: The ends: numbers, or arrays that broadcast.
        num: How many numbers.
        endpoint: Whether `stop` is the last of them, or one step past it.
        retstep: Whether to return a pair of the numbers and their spacing.
        dtype: The result's dtype, by default the ends' if that is a float, or else f64. An integer dtype rounds down.
        axis: With arrays as ends, the result's axis along which the numbers run.
        device: The result's device, by default that of an end, or else the default one.

    Example:
        >>> krnl.linspace(0, 1, 5).tolist()
        [0.0, 0.25, 0.5, 0.75, 1.0]
    """
    (count,) = to_shape(operator.index(num))
    device = device_of([start, stop]) if device is None else device
    ends = [x if host.is_scalar(x) else asarray(x, device=device) for x in (start, stop)]
    natural = result_type(*ends, 0.0)
    target = to_dtype(natural if dtype is None else dtype)
    first: Any
    last: Any
    first, last = (
        x.astype(result_type(x, "f64"), copy=False) if isinstance(x, Array) else to_any_number(x) * 1.0 for x in ends
    )
    span, steps, where = last - first, max(count - bool(endpoint), 1), BUILTIN["where"]
    step, index = span / steps, along(arange(count, dtype="f64", device=device), 0, getattr(span, "ndim", 0) + 1)
    offsets = index * step
    if type(step) is not float or not step:  # A step can underflow where the span does not.
        offsets = where(step == 0, index / steps * span, offsets)
    points = where(index == 0, first, offsets + first)
    if endpoint:
        points = where(index == steps, last, points)
    points = moveaxis(BUILTIN["floor"](points) if target.is_integer else points, 0, axis)
    points = points.astype(target.name, copy=False)
    if not retstep:
        return points
    if count <= bool(endpoint):
        return points, full((), math.nan, "f64", device)
    return points, full(getattr(step, "shape", ()), step, natural, device)


def meshgrid(
    *arrays: Any, copy: bool = True, sparse: bool = False, indexing: Literal["xy", "ij"] = "xy"
) -> tuple[Array, ...]:
    """Return the coordinates of each point of the grid that some vectors span.

    Args:
        *arrays: One vector of coordinates for each axis of the grid.
        copy: False gives views, which are read-only unless `sparse`.
        sparse: Whether each result keeps length 1 along the other vectors' axes.
        indexing: With "ij" the axes are in the vectors' order. "xy" exchanges the first two.

    Example:
        >>> [x.tolist() for x in krnl.meshgrid([1, 2], [3])]
        [[[1, 2]], [[3, 3]]]
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f'indexing must be "xy" or "ij", not {indexing!r}')
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    lines = [along(x, axis, len(arrays)) for x, axis in zip(separate_operands(arrays), axes, strict=True)]
    return tuple(grid.copy() if copy else grid for grid in (lines if sparse else broadcast_arrays(*lines)))
