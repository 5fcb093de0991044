"""Weighted means, covariances and correlation coefficients."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.dtypes import DTypeLike, to_dtype
from .._base.layout import ShapeLike, to_axes
from .._core.array import Array
from .._primitives.complex_parts import by_parts
from .axes import with_ndim
from .creation import full
from .diagonals import diagonal
from .dtype_info import result_type
from .manipulation import concatenate
from .operands import conjugated, dense, dense_operand
from .table_ops import BUILTIN


def average(
    a: Any, axis: ShapeLike | None = None, weights: Any = None, returned: bool = False, *, keepdims: bool = False
) -> Any:
    """Return the weighted mean.

    Args:
        a: An array.
        axis: The axes to reduce, by default all.
        weights: An array of the shape of `a`, or with only the lengths of those axes. Weights that sum to zero raise
            ZeroDivisionError if they are on the host. On the device they are not waited for, and give NaN or infinity.
        returned: Whether to return a pair of the mean and the sum of its weights.
        keepdims: Whether the reduced axes stay, with length 1.

    Example:
        >>> krnl.average([1.0, 5.0], weights=[3, 1]).item()
        2.0
    """
    x = dense_operand(a, weights)
    axes = to_axes(axis, x.ndim)
    if weights is None:
        mean = x.mean(axes, keepdims=keepdims)
        count = math.prod(x.shape[each] for each in axes)
        return (mean, full(mean.shape, count, mean.dtype, x.device)) if returned else mean

    given = dense_operand(weights, x)
    spread = aligned_weights(given, x.shape, None if axis is None else axes)
    if _fails_on_host(weights, lambda w: w.sum(axes if given.shape == x.shape else None, dtype=complex) == 0):
        raise ZeroDivisionError("the weights sum to zero")
    dtype = result_type(x, given, *["f64"] * (x.dtype.kind in "biu"))
    wide = to_dtype(dtype).compute.name  # A half could not hold the sums.
    spread = spread.astype(wide, copy=False)
    total = spread.sum(axes, keepdims=keepdims)
    mean = ((x.astype(wide, copy=False) * spread).sum(axes, keepdims=keepdims) / total).astype(dtype, copy=False)
    return (mean, full(mean.shape, total, dtype)) if returned else mean


def cov(
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """Estimate the covariance of each two variables.

    Args:
        m: A vector of observations of one variable, or a matrix of several.
        y: More variables, laid out as `m` is.
        rowvar: Whether each row is a variable, or else each column.
        bias: Whether the divisor is the number of observations, or else one less.
        ddof: What to subtract from that number, in place of what `bias` says.
        fweights: How often each observation was made.
        aweights: How much each observation counts. Neither kind may be negative, which is checked for weights that
            are on the host.
        dtype: The result's dtype, by default f64 as in NumPy. Most GPUs are far quicker in f32.

    Example:
        >>> krnl.cov([[0, 1, 2], [4, 2, 0]]).tolist()
        [[1.0, -2.0], [-2.0, 4.0]]
    """
    if ddof is not None and ddof != int(ddof):
        raise ValueError(f"ddof must be an integer, not {ddof}")
    lost = int(not bias) if ddof is None else ddof
    first, *others = dense([m, y, fweights, aweights], 1 if y is None else 2)
    result = to_dtype(result_type(first, *others, "f64") if dtype is None else dtype)
    if not result.is_inexact:
        raise TypeError(f"the dtype of a covariance must be a float, not {result.numpy}")
    x = _variables(first, others, rowvar, result.compute.name)

    if fweights is None and aweights is None:
        weighted = centred = x - x.mean(1, keepdims=True)
        freedom: Any = max(x.shape[1] - lost, 0)
    else:
        if fweights is not None and _fails_on_host(fweights, lambda w: w != np.round(w)):
            raise TypeError("fweights must be whole numbers")
        importance = _weights("aweights", aweights, x)
        weights = _weights("fweights", fweights, x) * importance
        total = weights.sum()
        centred = x - (x * weights).sum(1, keepdims=True) / total
        weighted = centred * weights
        freedom = BUILTIN["relu"](total - lost * (weights * importance).sum() / total)
    covariances: Array = centred @ conjugated(weighted).T / freedom
    return covariances.astype(result.name, copy=False).squeeze()


def corrcoef(x: Any, y: Any = None, rowvar: bool = True, *, dtype: DTypeLike | None = None) -> Array:
    """Return Pearson's correlation coefficient of each two variables.

    Args:
        x, y, rowvar: The variables, as for `cov`.
        dtype: The result's dtype, by default f64.

    Example:
        >>> krnl.corrcoef([0, 1, 2], [4, 2, 0]).tolist()
        [[1.0, -1.0], [-1.0, 1.0]]
    """
    covariances = cov(x, y, rowvar, dtype=None if dtype is None else to_dtype(dtype).compute.name)
    matrix = with_ndim(covariances, 2)
    deviations = BUILTIN["sqrt"](diagonal(matrix).real)
    coefficients = by_parts(lambda part: (part / deviations[:, None] / deviations).clip(-1, 1), matrix)
    return coefficients.reshape(covariances.shape).astype(matrix.dtype if dtype is None else dtype, copy=False)


def _fails_on_host(weights: Any, is_wrong: Callable[[Any], Any]) -> bool:
    """Whether weights that can be read without a wait fail a check."""
    if isinstance(weights, Array) or (isinstance(weights, list | tuple) and Array in map(type, weights)):
        return False
    return bool(is_wrong(np.asarray(weights)).any())


def aligned_weights(weights: Array, shape: tuple[int, ...], axes: tuple[int, ...] | None) -> Array:
    """View the weights so that they broadcast to the shape."""
    if weights.shape == shape:
        return weights
    if axes is None:
        raise TypeError(f"weights of the shape {weights.shape} for an array of {shape} need an axis")
    if weights.shape != tuple(shape[axis] for axis in axes):
        raise ValueError(f"weights of the shape {weights.shape} do not fit the axes {axes} of {shape}")
    in_order = weights.transpose([axes.index(axis) for axis in sorted(axes)])
    return in_order.reshape([length if axis in axes else 1 for axis, length in enumerate(shape)])


def _variables(first: Array, others: list[Array], rowvar: bool, dtype: str) -> Array:
    """Return a matrix with a row for each variable."""
    if any(x.ndim > 2 for x in (first, *others)):
        raise ValueError("the variables must be vectors or matrices")
    rows = [with_ndim(first, 2) if rowvar or first.ndim < 2 else first.T]
    # In NumPy, a single row of `y` is one variable either way.
    rows += [y if rowvar or len(y) == 1 else y.T for y in (with_ndim(x, 2) for x in others)]
    rows = [x.astype(dtype, copy=False) for x in rows]
    return concatenate(rows) if others else rows[0]


def _weights(name: str, given: Any, x: Array) -> Any:
    """Return a weight for each observation, or else 1."""
    if given is None:
        return 1
    weights = dense_operand(given, x)
    if weights.shape != x.shape[1:]:
        raise RuntimeError(f"{name} needs one weight for each of {x.shape[1]} observations, and has {weights.shape}")
    if _fails_on_host(given, lambda w: w < 0):
        raise ValueError(f"{name} cannot be negative")
    return weights.astype(x.real.dtype, copy=False)
