"""Counting: `bincount`, and histograms."""

from __future__ import annotations

import functools
from typing import Any, SupportsIndex

import numpy as np

from .._base.dtypes import BF16, BOOL
from .._core.array import Array
from .._core.bind import current_tracer, tracing
from .._core.convert import asarray, on_host
from .._core.guesses import Meanwhile, at_guessed_size
from .._core.shortcuts import with_shortcuts
from .._primitives.extremes import extremes
from .._primitives.scatter import add_in_range
from .._transforms.present import known_on_host, needed_on_host, present_values
from .creation import ones, zeros
from .manipulation import stack
from .operands import dense, dense_operand, is_on_device, to_count
from .sorting import searchsorted
from .table_ops import BUILTIN


def bincount(
    x: Any, /, weights: Any = None, minlength: SupportsIndex = 0, *, length: SupportsIndex | None = None
) -> Array:
    """Count how often each integer from 0 up occurs, in i64; or add up its weights, in f64.

    Args:
        x: A vector of integers, none of them negative.
        weights: One for each of those.
        minlength: The least length of the result.
        length: The length of the result, outside which integers are left out. Without it, the call waits for the
            largest integer, and cannot be fused or captured.

    Example:
        >>> krnl.bincount([1, 3, 1]).tolist(), krnl.bincount([1, 3, 1], [0.5, 7.0, 2.0], length=2).tolist()
        ([0, 2, 0, 1], [0.0, 2.5])
    """
    given = x if is_on_device(x) else on_host(x, None)
    if isinstance(x, list | tuple) and not x:
        given = np.empty(0, np.int64)
    indices = dense_operand(given, weights)
    if indices.ndim != 1:
        raise ValueError(f"bincount takes a vector, not the shape {indices.shape}")
    if indices._view.dtype.is_inexact:
        raise TypeError(f"bincount takes integers, not {indices.dtype}; use astype, or krnl.histogram")
    indices, least = _without_bools(indices), to_count("minlength", minlength)
    amounts = None if weights is None else _weights(weights, indices).astype("f64", copy=False)
    if length is not None:
        return _totals(indices, amounts, max(least, to_count("length", length)))
    if not indices.size:
        return _totals(indices, amounts, least)
    if isinstance(given, np.ndarray):
        return _totals(indices, amounts, max(least, _bins(int(given.min()), int(given.max()))))
    present = present_values(indices._view, "give bincount a length=")

    def wait_for_length(meanwhile: Meanwhile) -> int:
        return max(least, _bins(*extremes([present], meanwhile)[0]))

    if current_tracer() is None:
        return at_guessed_size(bincount, present, wait_for_length, functools.partial(_totals, indices, amounts))
    with tracing(None):
        length = wait_for_length(None)
    return _totals(indices, amounts, length)


def _bins(smallest: int, largest: int) -> int:
    if smallest < 0:
        raise ValueError("bincount takes no negative integers")
    return largest + 1


def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[Array, Array]:
    """Count the elements that fall into each bin. Returns the counts and the edges.

    A bin includes its left edge, and the last bin also its right one. NaN is in none.

    Args:
        a: An array, which is flattened.
        bins: A number of equal bins, or the edges in ascending order.
        range: The first and last edge of equal bins. Without it, the call waits for the least and greatest element,
            and cannot be fused or captured.
        density: Whether to scale the counts so that their integral is 1.
        weights: What each element counts for. The counts then have their dtype.

    Example:
        >>> [x.tolist() for x in krnl.histogram([0.0, 0.5, 1.0, 2.0, 9.0], 2, (0, 2))]
        [[2, 2], [0.0, 1.0, 2.0]]
    """
    x = dense_operand(a, bins, weights)
    amounts = None if weights is None else _weights(weights, x).ravel()
    x = _without_bools(x).ravel()
    edges = histogram_bin_edges(x, bins, range)
    found = searchsorted(edges, x, "right")  # The first bin has the number 1.
    if edges.size:
        BUILTIN["where"](x == edges[-1], edges.size - 1, found, out=found)
    counts = _totals(found, amounts, edges.size)[1:].copy()
    if density:
        return counts / (edges[1:] - edges[:-1]).astype("f64") / counts.sum(), edges
    return counts, edges


def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> Array:
    """Return the edges that `histogram` would use.

    Args:
        a: An array.
        bins: A number of equal bins, or the edges. Checking edges that are on the device costs a wait, and is left out
            under `fuse` and `capture`.
        range: The first and last edge of equal bins, by default the least and greatest element.
        weights: They have the array's shape, and do not change the edges.

    Example:
        >>> krnl.histogram_bin_edges([1.0, 5.0], 2).tolist()
        [1.0, 3.0, 5.0]
    """
    x = dense_operand(a, bins, weights)
    if weights is not None:
        _weights(weights, x)
    if isinstance(bins, str):
        raise TypeError(f"krnl has no rule {bins!r} for choosing bins; give their number, or their edges")
    if is_on_device(bins) and (edges := asarray(bins)).ndim:
        known = known_on_host(edges._view)
        np.histogram_bin_edges([], np.zeros(edges.shape) if known is None else known)
        return edges
    x, bins = _without_bools(x), _as_number(bins, "bins")
    ends = np.empty(0, np.float32 if x._view.dtype is BF16 else x.dtype)
    if range is not None:
        range = [_as_number(end, "range") for end in range]
    elif x.size and not np.ndim(bins):
        ends = needed_on_host(stack([x.min(), x.max()])._view, "give a range=, or the edges")
    # The edges depend on the two ends alone, and from those NumPy gives its very dtype, roundings and errors.
    return asarray(np.histogram_bin_edges(ends, bins, range), device=x.device)


def digitize(x: Any, bins: Any, right: bool = False) -> Array:
    """Return the i64 number of the bin that each element falls into: 0 before the first edge, and 1 after it.

    Args:
        x: An array.
        bins: The edges, in ascending or descending order. They are checked as in `histogram_bin_edges`.
        right: Whether a bin includes its greater edge, and not its lesser one.

    Example:
        >>> krnl.digitize([0.5, 1.0, 7.0], [1, 2]).tolist()
        [0, 1, 2]
    """
    values, edges = dense([x, bins])
    if edges.ndim != 1:
        raise ValueError(f"bins must be a vector, not of shape {edges.shape}")
    if not edges.size:
        return zeros(values.shape, "i64", values.device)
    if (known := known_on_host(edges._view) if is_on_device(bins) else np.asarray(bins)) is not None:
        np.digitize([], known)
    descends = edges[0] > edges[-1]
    found = searchsorted(BUILTIN["where"](descends, edges[::-1], edges), values, "left" if right else "right")
    return BUILTIN["where"](descends, edges.size - found, found)


def _without_bools(x: Array) -> Array:
    return x.astype("u8") if x._view.dtype is BOOL else x


def _as_number(value: Any, name: str) -> Any:
    return needed_on_host(value._view, f"give no Array for {name}=")[()] if isinstance(value, Array) else value


def _weights(weights: Any, x: Array) -> Array:
    amounts = dense_operand(weights, x)
    if amounts.shape != x.shape:
        raise ValueError(f"the weights must have the shape {x.shape}, as the array has, not {amounts.shape}")
    return amounts


@with_shortcuts
def _totals(indices: Array, amounts: Array | None, length: int) -> Array:
    amounts = ones((), "i64", indices.device) if amounts is None else amounts
    totals = zeros(length, amounts.dtype, indices.device)
    add_in_range(totals._view, indices._view, amounts._view)
    return totals
