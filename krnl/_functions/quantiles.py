"""Medians, quantiles and percentiles."""

from __future__ import annotations

from typing import Any

from .._base.layout import ShapeLike
from .._core.array import Array
from .operands import delivered, dense_operand
from .quantile_methods import quantiles_of


def median(
    a: Any,
    axis: ShapeLike | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """Return the median. A NaN among the elements gives NaN.

    Args:
        a: An array. Integers give f64.
        axis: The axes to reduce, by default all.
        out: An array to write the result to.
        overwrite_input: NumPy's option, which changes nothing: `a` stays as it is.
        keepdims: Whether the reduced axes stay, with length 1.

    Example:
        >>> krnl.median([1.0, 9.0, 2.0, 4.0]).item()
        3.0
    """
    return delivered("median", quantiles_of(dense_operand(a, out), 0.5, axis, keepdims), out)


def quantile(
    a: Any,
    q: Any,
    axis: ShapeLike | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> Array:
    """Return quantiles. A NaN among the elements gives NaN.

    Args:
        a: An array.
        q: One or more numbers from 0 to 1, whose axes come first in the result.
        axis: The axes to reduce, by default all.
        out: An array to write the result to.
        overwrite_input: NumPy's option, which changes nothing: `a` stays as it is.
        method: "linear", or another of NumPy's 13 ways to choose or interpolate between two elements.
        keepdims: Whether the reduced axes stay, with length 1.
        weights: What each element counts for, with the method "inverted_cdf". They have the shape of `a` or of its
            reduced axes. Their check waits for the device.

    Example:
        >>> krnl.quantile([1.0, 9.0, 2.0, 4.0], [0.5, 1]).tolist()
        [3.0, 9.0]
    """
    x = dense_operand(a, q, out, weights)
    return delivered("quantile", quantiles_of(x, q, axis, keepdims, method, weights), out)


def percentile(
    a: Any,
    q: Any,
    axis: ShapeLike | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> Array:
    """Return percentiles. A NaN among the elements gives NaN.

    Args:
        a: An array.
        q: One or more numbers from 0 to 100, whose axes come first in the result.
        axis: The axes to reduce, by default all.
        out: An array to write the result to.
        overwrite_input: NumPy's option, which changes nothing: `a` stays as it is.
        method: As for `quantile`.
        keepdims: Whether the reduced axes stay, with length 1.
        weights: As for `quantile`.

    Example:
        >>> krnl.percentile([1.0, 9.0, 2.0, 4.0], [50, 100]).tolist()
        [3.0, 9.0]
    """
    x = dense_operand(a, q, out, weights)
    return delivered("percentile", quantiles_of(x, q, axis, keepdims, method, weights, top=100), out)


def nanmedian(
    a: Any,
    axis: ShapeLike | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """Return the median of the elements that are not NaN.

    Args:
        a: An array. Integers give f64.
        axis: The axes to reduce, by default all.
        out: An array to write the result to.
        overwrite_input: NumPy's option, which changes nothing: `a` stays as it is.
        keepdims: Whether the reduced axes stay, with length 1.

    Example:
        >>> krnl.nanmedian([1.0, krnl.nan, 9.0, 2.0, 4.0]).item()
        3.0
    """
    return delivered("nanmedian", quantiles_of(dense_operand(a, out), 0.5, axis, keepdims, skips_nan=True), out)


def nanquantile(
    a: Any,
    q: Any,
    axis: ShapeLike | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> Array:
    """Return quantiles of the elements that are not NaN.

    Args:
        a: An array.
        q: One or more numbers from 0 to 1, whose axes come first in the result.
        axis: The axes to reduce, by default all.
        out: An array to write the result to.
        overwrite_input: NumPy's option, which changes nothing: `a` stays as it is.
        method: As for `quantile`.
        keepdims: Whether the reduced axes stay, with length 1.
        weights: As for `quantile`.

    Example:
        >>> krnl.nanquantile([1.0, krnl.nan, 9.0, 2.0, 4.0], [0.5, 1]).tolist()
        [3.0, 9.0]
    """
    x = dense_operand(a, q, out, weights)
    return delivered("nanquantile", quantiles_of(x, q, axis, keepdims, method, weights, skips_nan=True), out)


def nanpercentile(
    a: Any,
    q: Any,
    axis: ShapeLike | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> Array:
    """Return percentiles of the elements that are not NaN.

    Args:
        a: An array.
        q: One or more numbers from 0 to 100, whose axes come first in the result.
        axis: The axes to reduce, by default all.
        out: An array to write the result to.
        overwrite_input: NumPy's option, which changes nothing: `a` stays as it is.
        method: As for `quantile`.
        keepdims: Whether the reduced axes stay, with length 1.
        weights: As for `quantile`.

    Example:
        >>> krnl.nanpercentile([1.0, krnl.nan, 9.0, 2.0, 4.0], [50, 100]).tolist()
        [3.0, 9.0]
    """
    x = dense_operand(a, q, out, weights)
    result = quantiles_of(x, q, axis, keepdims, method, weights, top=100, skips_nan=True)
    return delivered("nanpercentile", result, out)
