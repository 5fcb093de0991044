"""Norms of vectors and matrices. Powers are taken of scaled elements, so none overflows unless the norm does."""

from __future__ import annotations

import math
from typing import Any

from ..._base.layout import ShapeLike, to_axes
from ..._core.array import Array
from ..._core.convert import asarray
from ..._core.registry import ops
from ..._transforms.fused import Fused
from ..axes import moveaxis
from .matrices import floating
from .svd import svdvals


def vector_norm(x: Any, /, *, axis: ShapeLike | None = None, keepdims: bool = False, ord: float = 2) -> Array:
    """Return `sum(abs(x) ** ord) ** (1 / ord)`.

    Args:
        x: An array.
        axis: The axes along which the vectors lie, by default all.
        keepdims: Whether those stay, with length 1.
        ord: Any number. inf and -inf give the largest and the least magnitude, and 0 counts what is not zero.

    Example:
        >>> krnl.linalg.vector_norm([3, 4]).item()
        5.0
    """
    if isinstance(ord, str):
        raise ValueError(f"the order of a vector's norm is a number, not {ord!r}")
    a = asarray(x)
    axes = to_axes(axis, a.ndim)
    result: Array = _fused_norms(a, axes, 2 if ord is None else float(ord))
    return result if keepdims else ops.squeeze(result, axes)


def matrix_norm(x: Any, /, *, keepdims: bool = False, ord: float | str = "fro") -> Array:
    """Return a norm of each matrix.

    Args:
        x: A matrix, or a stack of them.
        keepdims: Whether the last two axes stay, with length 1.
        ord: "fro" for that of all elements, and "nuc" for the sum of the singular values. 1, inf and 2 give the
            largest sum of a column's magnitudes, of a row's, and singular value; their negatives the least.

    Example:
        >>> krnl.linalg.matrix_norm([[1, -2], [3, 4]], ord=1).item()
        6.0
    """
    a = asarray(x)
    if a.ndim < 2:
        raise ValueError(f"matrix_norm takes a matrix or a stack of them, not the shape {a.shape}")
    if ord in (None, "fro", "f"):
        return vector_norm(a, axis=(-2, -1), keepdims=keepdims)
    if ord not in ("nuc", 1, -1, 2, -2, math.inf, -math.inf):
        raise ValueError(f'the order of a matrix norm is "fro", "nuc", ±1, ±2 or ±inf, not {ord!r}')
    values = svdvals(a) if ord in ("nuc", 2, -2) else _magnitudes(a).sum(-2 if ord in (1, -1) else -1)
    order = 1 if isinstance(ord, str) else math.copysign(math.inf, ord)
    result = _rounded(_norms(values, (values.ndim - 1,), order), a)
    return result[..., None] if keepdims else result[..., 0]


def norm(x: Any, ord: float | str | None = None, axis: ShapeLike | None = None, keepdims: bool = False) -> Array:
    """Return a `vector_norm` along one axis, or a `matrix_norm` along two.

    Args:
        x: An array.
        ord: The norm's order, by default 2 for vectors and "fro" for matrices.
        axis: One or two axes, by default all. With no `ord` either, `x` may have any number of axes.
        keepdims: Whether those stay, with length 1.

    Example:
        >>> krnl.linalg.norm([[3, 4], [6, 8]], axis=1).tolist()
        [5.0, 10.0]
    """
    a = asarray(x)
    axes = to_axes(axis, a.ndim)
    if len(axes) == 1 or (ord is None and axis is None):
        return vector_norm(a, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord)  # type: ignore[arg-type]
    if len(axes) != 2:
        raise ValueError(f"norm takes one axis or two, not {len(axes)}; use vector_norm for more")
    result = matrix_norm(moveaxis(a, axes, (-2, -1)), keepdims=keepdims, ord="fro" if ord is None else ord)
    return moveaxis(result, (-2, -1), axes) if keepdims else result


def _magnitudes(x: Any) -> Array:
    return abs(floating(x)[0])


def _rounded(result: Array, x: Array) -> Array:
    """Halves are summed in f32, and their norm is a half again."""
    return result.astype(x.dtype) if x._view.dtype.is_half else result


def _vector_norms(x: Array, axes: tuple[int, ...], order: float) -> Array:
    return _rounded(_norms(_magnitudes(x), axes, order), x)


_fused_norms = Fused(_vector_norms, ["axes", "order"])


def _norms(sizes: Array, axes: tuple[int, ...], order: float) -> Array:
    """Of magnitudes. The axes are kept."""
    if order == 0:
        return (sizes != 0).sum(axes, keepdims=True).astype(sizes.dtype)
    is_empty = any(sizes.shape[axis] == 0 for axis in axes)
    if order == 1 or (is_empty and order != -math.inf):
        total = sizes.sum(axes, keepdims=True)
        return total if order > 0 else total + math.inf
    extreme = sizes.max(axes, keepdims=True) if order > 0 else sizes.min(axes, keepdims=True)
    if math.isinf(order):
        return extreme
    scale = ops.stop_gradient(extreme)
    if order == 2:
        # A power of two adds no rounding. Its exponent is kept to where it is a normal number.
        info = ops.finfo(sizes.dtype)
        scale = ops.exp2(ops.floor(ops.clip(ops.log2(scale), info.minexp, info.maxexp - 1)))
        return ops.sqrt(ops.square(sizes / scale).sum(axes, keepdims=True)) * scale  # type: ignore[no-any-return]
    scale = ops.where((scale > 0) & (scale < math.inf), scale, 1)
    return ((sizes / scale) ** order).sum(axes, keepdims=True) ** (1 / order) * scale  # type: ignore[no-any-return]
