"""Normalizations and gated activations, written plainly and fused."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

from .. import _table
from .._base.dtypes import BF16, F16, check_real
from .._base.layout import to_axes, to_axis
from .._core.array import Array
from .._core.convert import asarray
from .._core.shortcuts import shortened_call
from .._launch.planners import reduce_config
from .._primitives.catalog import public_functions
from .._transforms.fused import Fused
from .sparse.matrix import Matrix
from .table_ops import BUILTIN

F = TypeVar("F", bound=Callable[..., Array])
exp, log, rsqrt = BUILTIN["exp"], BUILTIN["log"], BUILTIN["rsqrt"]
stop_gradient: Callable[[Array], Array] = public_functions()["stop_gradient"]
# An outlying pivot costs a row of n elements log2(n) bits. Halves compute in f32, and can spare so many with 4 left.
_LONGEST_UNCORRECTED = {F16: 1 << 9, BF16: 1 << 12}


class _Layer(Fused):
    """It reads nothing but its arguments, so it can take a shortcut."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return shortened_call(super().__call__, arguments, keywords)


def _fused(function: F) -> F:
    function.__module__ = "krnl"
    return cast(F, _Layer(function, ["axis"]))


def _array(x: Any) -> Array:
    return x._dense("a layer needs every element") if isinstance(x, Matrix) and x._stands_for_array else asarray(x)


def _floats(x: Any) -> Array:
    """Return `x` as an array of floats, promoting integers as exp does."""
    array = _array(x)
    check_real("a normalization", array._view.dtype)
    return array.astype(_table.builtin()["exp"].loop([array._view.dtype]).dtype.name, copy=False)


def _along_rows(compute: Callable[..., Array], data: Any, *arguments: Any) -> Array:
    """Run `compute` with halves kept in f32 even if it is not fused, or its sums and squares would overflow."""
    x = _floats(data)
    if x.device._executor.caps.can_compile:
        return compute(x, *arguments)
    dtype = x._view.dtype
    return compute(x.astype(dtype.compute.name, copy=False), *arguments).astype(dtype.name, copy=False)


def _shifted(x: Array, axis: Any) -> Array:
    return x - stop_gradient(x.max(axis, keepdims=True)) if x.size else x


def _softmax(x: Array, axis: Any) -> Array:
    powers = exp(_shifted(x, axis))
    return powers * (1 / powers.sum(axis, keepdims=True))


def _log_softmax(x: Array, axis: Any) -> Array:
    shifted = _shifted(x, axis)
    return shifted - log(exp(shifted).sum(axis, keepdims=True))


@_fused
def softmax(x: Any, axis: Any = -1) -> Array:
    """Return exp(x) over its sum along `axis`.

    Args:
        x: An array.
        axis: The axis or axes to normalize along.

    Example:
        >>> krnl.softmax(np.log([1.0, 3.0])).round(3).tolist()
        [0.25, 0.75]
    """
    return _along_rows(_softmax, x, axis)


@_fused
def log_softmax(x: Any, axis: Any = -1) -> Array:
    """Return the logarithm of softmax, which stays finite where that underflows.

    Args:
        x: An array.
        axis: The axis or axes to normalize along.

    Example:
        >>> krnl.log_softmax([0.0, 0.0, -1000.0]).round(3).tolist()
        [-0.693, -0.693, -1000.693]
    """
    return _along_rows(_log_softmax, x, axis)


def _over_root(x: Array, square: Array, eps: Any) -> Array:
    return x * rsqrt(BUILTIN["affine"](square, 1, eps))  # A parameter is not rounded to a half.


def _over_rms(x: Array, eps: Any, axis: Any) -> Array:
    return _over_root(x, (x**2).mean(axis, keepdims=True), eps)


def _standardized(x: Array, eps: Any, axis: Any) -> Array:
    """Standardize rows by summing distances from their first elements, which are exact in a nearly constant row.

    The result is the same whatever is subtracted from a row, so no gradient need flow through that.
    """
    axes = to_axes(axis, x.ndim)
    if not x.size:
        return x.copy()
    pivot = stop_gradient(x[tuple(slice(1 if at in axes else None) for at in range(x.ndim))])
    distances = x - pivot
    shift = distances.mean(axes, keepdims=True)
    length = math.prod(x.shape[at] for at in axes)
    if length <= _LONGEST_UNCORRECTED.get(x._view.dtype, 0):
        return _over_rms(distances - shift, eps, axes)
    # The mean is rounded, and coarsely if the pivot is an outlier. The second round of sums finds by how much.
    centred = x - stop_gradient(pivot + shift)
    excess = centred.mean(axes, keepdims=True)
    if length > reduce_config.LONGEST_HELD_ROW:  # No workgroup holds it, so all rounds are made into one.
        return _over_rms(centred - excess, eps, axes)
    return _over_root(centred - excess, (centred**2).mean(axes, keepdims=True) - excess**2, eps)


def _weighted(y: Array, weight: Any, bias: Any) -> Array:
    y = y if weight is None else y * weight
    return y if bias is None else y + bias


@_fused
def layer_norm(x: Any, weight: Any = None, bias: Any = None, eps: float = 1e-5, axis: Any = -1) -> Array:
    """Return (x - mean) / sqrt(var + eps) · weight + bias, with the mean and the variance along `axis`.

    Args:
        x: An array.
        weight: Factors that broadcast with the result, or None.
        bias: Terms that broadcast with the result, or None.
        eps: What is added to the variance.
        axis: The axis or axes to normalize along.

    Example:
        >>> krnl.layer_norm([1.0, 2.0, 3.0], bias=10.0).round(3).tolist()
        [8.775, 10.0, 11.225]
    """
    return _weighted(_along_rows(_standardized, x, eps, axis), weight, bias)


@_fused
def rms_norm(x: Any, weight: Any = None, eps: float = 1e-5, axis: Any = -1) -> Array:
    """Return x / sqrt(mean(x²) + eps) · weight, with the mean along `axis`.

    Args:
        x: An array.
        weight: Factors that broadcast with the result, or None.
        eps: What is added to the mean square.
        axis: The axis or axes to normalize along.

    Example:
        >>> krnl.rms_norm([1.0, 7.0]).round(3).tolist()
        [0.2, 1.4]
    """
    return _weighted(_along_rows(_over_rms, x, eps, axis), weight, None)


def _gated(activation: str, data: Any, gate: Any, axis: Any) -> Array:
    x = _array(data)
    if gate is None:
        axis = to_axis(axis, x.ndim)
        if x.shape[axis] % 2:
            raise ValueError(f"with no gate, x is cut in two along axis {axis}, and its length {x.shape[axis]} is odd")
        before, half = (slice(None),) * axis, x.shape[axis] // 2
        x, gate = x[(*before, slice(half))], x[(*before, slice(half, None))]
    return x * BUILTIN[activation](gate)


@_fused
def glu(x: Any, gate: Any = None, *, axis: Any = -1) -> Array:
    """Return x · sigmoid(gate).

    Args:
        x: An array.
        gate: An array that broadcasts with x. Without it, x and the gate are the first and the second half of `x`.
        axis: The axis to halve, if there is no gate.

    Example:
        >>> krnl.glu([2.0, 4.0], [0.0, 1.0]).round(3).tolist()
        [1.0, 2.924]
    """
    return _gated("sigmoid", x, gate, axis)


@_fused
def reglu(x: Any, gate: Any = None, *, axis: Any = -1) -> Array:
    """Return x · relu(gate).

    Args:
        x: An array.
        gate: An array that broadcasts with x. Without it, x and the gate are the first and the second half of `x`.
        axis: The axis to halve, if there is no gate.

    Example:
        >>> krnl.reglu([2.0, 4.0], [0.0, 1.0]).round(3).tolist()
        [0.0, 4.0]
    """
    return _gated("relu", x, gate, axis)


@_fused
def swiglu(x: Any, gate: Any = None, *, axis: Any = -1) -> Array:
    """Return x · silu(gate).

    Args:
        x: An array.
        gate: An array that broadcasts with x. Without it, x and the gate are the first and the second half of `x`.
        axis: The axis to halve, if there is no gate.

    Example:
        >>> krnl.swiglu([2.0, 4.0], [0.0, 1.0]).round(3).tolist()
        [0.0, 2.924]
    """
    return _gated("silu", x, gate, axis)


@_fused
def geglu(x: Any, gate: Any = None, *, axis: Any = -1) -> Array:
    """Return x · gelu(gate).

    Args:
        x: An array.
        gate: An array that broadcasts with x. Without it, x and the gate are the first and the second half of `x`.
        axis: The axis to halve, if there is no gate.

    Example:
        >>> krnl.geglu([2.0, 4.0], [0.0, 1.0]).round(3).tolist()
        [0.0, 3.365]
    """
    return _gated("gelu", x, gate, axis)
