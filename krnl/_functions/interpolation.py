"""Piecewise linear interpolation."""

from __future__ import annotations

from functools import partial
from typing import Any

from .._core.array import Array
from .._primitives.complex_parts import by_parts
from .dtype_info import result_type
from .indexing import take
from .manipulation import concatenate
from .operands import dense
from .sorting import searchsorted, topk
from .table_ops import BUILTIN


def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: float | None = None) -> Array:
    """Evaluate the piecewise linear function through some points, in f64.

    Args:
        x: Where to evaluate it.
        xp: The points' coordinates, a vector that must ascend unless there is a `period`.
        fp: Their values.
        left, right: The values before the first point and after the last, by default those of these points.
        period: If given, coordinates are taken modulo this, and `left` and `right` are ignored.

    Example:
        >>> krnl.interp([0.5, 2, 9], [0, 1, 3], [0, 10, 30]).tolist()
        [5.0, 20.0, 30.0]
    """
    at, knots, values = dense([x, xp, fp])
    at, knots = at.astype("f64", copy=False), knots.astype("f64", copy=False)
    values = values.astype(result_type(values, "f64"), copy=False)
    if knots.ndim != 1 or knots.shape != values.shape or not knots.size:
        raise ValueError(f"xp and fp must be vectors of one length above 0, not {knots.shape} and {values.shape}")
    if period is not None:
        if period == 0:
            raise ValueError("period cannot be 0")
        at, left, right = at % abs(period), None, None
        knots, values = _one_period(knots, values, abs(period))

    where = BUILTIN["where"]
    result = where(at < knots[0], values[0] if left is None else left, by_parts(partial(_on_lines, at, knots), values))
    return where(at > knots[-1], values[-1] if right is None else right, result)


def _one_period(knots: Array, values: Array, period: float) -> tuple[Array, Array]:
    """The points from 0 to `period`, and one more on each side."""
    knots, order = topk(knots % period, knots.size, largest=False)
    values = take(values, order, mode="clip")
    return concatenate([knots[-1:] - period, knots, knots[:1] + period]), concatenate([values[-1:], values, values[:1]])


def _on_lines(x: Array, knots: Array, values: Array) -> Array:
    where, isnan = BUILTIN["where"], BUILTIN["isnan"]
    after = searchsorted(knots, x, "right")
    before = after - 1
    x0, x1, y0, y1 = (take(each, places, mode="clip") for each in (knots, values) for places in (before, after))
    slope = (y1 - y0) / where(x1 == x0, 1, x1 - x0)
    line = slope * (x - x0) + y0
    # An infinite or missing value spoils that form even where the answer is plain.
    is_flat = ((x == x0) | (y0 == y1)) & ~isnan(x)
    return where(isnan(line), where(is_flat, y0, slope * (x - x1) + y1), line)
