"""gradient: the slopes of sampled values, by finite differences."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._base.dtypes import to_dtype
from .._base.layout import ShapeLike, to_axes
from .._core.array import Array
from .axes import moveaxis
from .cumulative import diff
from .manipulation import broadcast_to, concatenate
from .operands import dense_operand


def gradient(f: Any, *varargs: Any, axis: ShapeLike | None = None, edge_order: int = 1) -> Array | tuple[Array, ...]:
    """Estimate the slopes of sampled values by central differences. For the derivative of a function, see `grad`.

    Args:
        f: The values.
        *varargs: The distance between samples, by default 1: one number, or for each axis a number or coordinates.
        axis: The axes, by default all. Several give a tuple, with an array for each.
        edge_order: The order of accuracy at the ends, 1 or 2.

    Example:
        >>> krnl.gradient([1.0, 2.0, 4.0, 8.0]).tolist()
        [1.0, 1.5, 3.0, 4.0]
    """
    x = dense_operand(f, *varargs)
    axes, spacings = to_axes(axis, x.ndim), varargs or (1.0,)
    if len(spacings) == 1 and not np.ndim(spacings[0]):
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"give one distance, or one for each of the axes {axes}, not {len(spacings)}")
    if edge_order not in (1, 2) or any(x.shape[each] <= edge_order for each in axes):
        raise ValueError(f"edge_order is 1 or 2, and less than each axis's length, not {edge_order} for {x.shape}")
    dtype = to_dtype("f64" if x.dtype.kind in "biu" else x.dtype)
    wide = x.astype(dtype.compute.name, copy=False)
    slopes = tuple(
        _slopes(wide, each, spacing, edge_order).astype(dtype.name, copy=False)
        for each, spacing in zip(axes, spacings, strict=True)
    )
    return slopes[0] if len(slopes) == 1 else slopes


def _slopes(x: Array, axis: int, spacing: Any, edge_order: int) -> Array:
    x = moveaxis(x, axis, -1)
    gaps, is_even = _gaps(spacing, x)
    before, after = gaps[:-1], gaps[1:]

    def secant(at: int) -> Array:
        return (x[..., 1:][..., at, None] - x[..., :-1][..., at, None]) / gaps[at]

    if is_even:  # A sample then has no part in its own slope, even if it is NaN.
        inner = (x[..., 2:] - x[..., :-2]) / (before + after)
    else:
        secants = diff(x) / gaps
        inner = (after * secants[..., :-1] + before * secants[..., 1:]) / (before + after)
    first, last = secant(0), secant(-1)
    if edge_order == 2:
        first = first + (first - secant(1)) * gaps[0] / (gaps[0] + gaps[1])
        last = last + (last - secant(-2)) * gaps[-1] / (gaps[-1] + gaps[-2])
    return concatenate([moveaxis(part, -1, axis) for part in (first, inner, last)], axis)


def _gaps(spacing: Any, x: Array) -> tuple[Array, bool]:
    """Return the distances between neighbours along the last axis, and whether they are known to be equal."""
    given = dense_operand(spacing, x)
    if not given.ndim:
        return broadcast_to(given.astype(x.dtype), x.shape[-1] - 1), True
    if given.shape != x.shape[-1:]:
        raise ValueError(f"an axis of length {x.shape[-1]} cannot have coordinates of the shape {given.shape}")
    is_even = not isinstance(spacing, Array) and np.ptp(np.diff(spacing)) == 0
    return diff(given.astype("i64") if given.dtype.kind in "iu" else given).astype(x.dtype), bool(is_even)
