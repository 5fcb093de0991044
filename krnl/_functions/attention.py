"""scaled_dot_product_attention: its arguments, checked and laid out for the primitive."""

from __future__ import annotations

import functools
from typing import Any, Literal, cast

from .._base.dtypes import BOOL, common_dtype
from .._base.layout import Layout, Shape, broadcast_shapes
from .._base.scalar import to_number
from .._core.array import Array, wrap
from .._core.convert import device_of, on_device
from .._core.shortcuts import with_shortcuts
from .._primitives.attention import attention


@with_shortcuts
def scaled_dot_product_attention(
    q: Any,
    k: Any,
    v: Any,
    attn_mask: Any = None,
    *,
    is_causal: bool | Literal["lower_right"] = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Array:
    """Return softmax(scale · q @ k.mT + attn_mask) @ v, without storing all the scores.

    Args:
        q: Queries, of shape (..., heads, queries, size). All axes but the last two are optional, and broadcast.
        k: Keys, of shape (..., heads, keys, size).
        v: Values, of shape (..., heads, keys, value size).
        attn_mask: Bools that are true where a query sees a key, or floats to add to the scores. It broadcasts to
            (..., heads, queries, keys). A query that sees no key gives 0.
        is_causal: With True, query i sees the keys up to i. With "lower_right", the last query sees the last key, as
            a cache needs. The mask applies too.
        scale: The factor of the scores. The default is 1 / sqrt(size).
        enable_gqa: Whether k and v may have fewer heads than q. Each then serves a run of q's heads.

    Example:
        >>> q, k, v = krnl.ones((3, 4)), krnl.ones((3, 4)), [[3.0], [5.0], [10.0]]
        >>> krnl.scaled_dot_product_attention(q, k, v, is_causal=True).round(3).tolist()
        [[3.0], [4.0], [6.0]]
    """
    given = (q, k, v) if attn_mask is None else (q, k, v, attn_mask)
    device = device_of(given)
    inputs = [wrap(on_device(x, device)) for x in given]
    dtype = common_dtype([x._view.dtype for x in inputs[:3]])
    if not dtype.is_float:
        raise TypeError(f"attention takes real floats, not {dtype.numpy}; use astype")
    if attn_mask is not None and not ((kind := inputs[3]._view.dtype) is BOOL or kind.is_float):
        raise TypeError(f"attn_mask holds bools or floats, not {kind.numpy}; use astype(bool) for one of 0 and 1")
    if is_causal not in (False, True, "lower_right"):
        raise ValueError(f'is_causal is False, True or "lower_right", not {is_causal!r}')

    shapes, result_shape = _shapes(tuple(x.shape for x in inputs), bool(enable_gqa))
    laid = [_reshaped(x, shape) for x, shape in zip(inputs, shapes, strict=True)]
    laid[:3] = [x if x._view.dtype is dtype else x.astype(dtype.numpy) for x in laid[:3]]

    (queries, size), keys = laid[0].shape[-2:], laid[1].shape[-2]
    diagonal = keys - queries if is_causal == "lower_right" else 0
    factor = max(size, 1) ** -0.5 if scale is None else to_number(scale)
    result = attention(laid, diagonal if is_causal and diagonal < keys - 1 else None, factor)
    return _reshaped(result, result_shape)


def _reshaped(x: Array, shape: Shape) -> Array:
    """Always a view. A step of decoding is so short that `reshape` would take most of its time."""
    return x if x.shape == shape else wrap(x._view.with_layout(_layout(x._view.layout, shape)))


@functools.lru_cache(maxsize=256)
def _layout(layout: Layout, shape: Shape) -> Layout:
    return cast(Layout, layout.reshape(shape))


@functools.lru_cache(maxsize=256)
def _shapes(given: tuple[Shape, ...], enable_gqa: bool) -> tuple[list[Shape], Shape]:
    """The inputs' shapes as the primitive takes them, and the result's as the caller does."""
    rank = max(map(len, given))
    shapes = [(1,) * (rank - len(shape)) + shape for shape in given]
    if is_grouped := enable_gqa and rank > 2 and shapes[0][-3] > max(shapes[1][-3], shapes[2][-3]) > 1:
        shapes = _grouped(shapes)
    if min(map(len, given[:3])) < 2 or (batch := _batch(*shapes)) is None:
        named = ", ".join(f"{name} {shape}" for name, shape in zip(("q", "k", "v", "attn_mask"), given, strict=False))
        raise ValueError(f"these shapes do not fit attention{' with enable_gqa' if enable_gqa else ''}: {named}")
    batch = (*batch[:-2], batch[-2] * batch[-1]) if is_grouped else batch
    return shapes, (*batch, given[0][-2], given[2][-1])


def _grouped(shapes: list[Shape]) -> list[Shape]:
    """With q's heads on two axes, along the second of which k and v broadcast."""
    heads, shared = shapes[0][-3], max(shapes[1][-3], shapes[2][-3])
    if heads % shared:
        raise ValueError(f"with enable_gqa, the {heads} heads of q must be a multiple of the {shared} of k and v")
    if any(mask[-3] not in (1, heads) for mask in shapes[3:]):
        raise ValueError(f"attn_mask has {shapes[3][-3]} heads, but q has {heads}")
    return [(*x[:-3], *((shared, heads // shared) if x[-3] == heads else (x[-3], 1)), *x[-2:]) for x in shapes]


def _batch(q: Shape, k: Shape, v: Shape, *masks: Shape) -> Shape | None:
    """The shape to which the leading axes broadcast, or None if the shapes do not fit."""
    if q[-1] != k[-1] or k[-2] != v[-2] or any(x[-2] not in (1, q[-2]) or x[-1] not in (1, k[-2]) for x in masks):
        return None
    try:
        return broadcast_shapes([x[:-2] for x in (q, k, v, *masks)])
    except ValueError:
        return None
