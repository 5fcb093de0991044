"""scaled_dot_product_attention: its arguments, checked and laid out for the primitive."""

from __future__ import annotations

from typing import Any, Literal

from .._base.dtypes import BOOL, common_dtype
from .._base.layout import broadcast_shapes
from .._base.scalar import to_number
from .._core.array import Array, device_of, on_device, wrap
from .._primitives.attention import attention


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

    rank = max(x.ndim for x in inputs)
    laid = [x if x.ndim == rank else x[(None,) * (rank - x.ndim)] for x in inputs]
    if is_grouped := enable_gqa and rank > 2 and laid[0].shape[-3] > max(x.shape[-3] for x in laid[1:3]) > 1:
        laid = _grouped(laid)
    if min(x.ndim for x in inputs[:3]) < 2 or not _fit(*laid):
        shapes = ", ".join(f"{name} {x.shape}" for name, x in zip(("q", "k", "v", "attn_mask"), inputs, strict=False))
        raise ValueError(f"these shapes do not fit attention{' with enable_gqa' if enable_gqa else ''}: {shapes}")
    laid[:3] = [x if x._view.dtype is dtype else x.astype(dtype.numpy) for x in laid[:3]]

    (queries, size), keys = laid[0].shape[-2:], laid[1].shape[-2]
    diagonal = keys - queries if is_causal == "lower_right" else 0
    factor = max(size, 1) ** -0.5 if scale is None else to_number(scale)
    result = attention(laid, diagonal if is_causal and diagonal < keys - 1 else None, factor)
    shape = result.shape
    return result.reshape(*shape[:-4], shape[-4] * shape[-3], *shape[-2:]) if is_grouped else result


def _grouped(inputs: list[Array]) -> list[Array]:
    """With q's heads on two axes, along the second of which k and v broadcast."""
    heads, shared = inputs[0].shape[-3], max(x.shape[-3] for x in inputs[1:3])
    if heads % shared:
        raise ValueError(f"with enable_gqa, the {heads} heads of q must be a multiple of the {shared} of k and v")
    if any(mask.shape[-3] not in (1, heads) for mask in inputs[3:]):
        raise ValueError(f"attn_mask has {inputs[3].shape[-3]} heads, but q has {heads}")
    split = {heads: (shared, heads // shared)}
    return [x.reshape(*x.shape[:-3], *split.get(x.shape[-3], (x.shape[-3], 1)), *x.shape[-2:]) for x in inputs]


def _fit(q: Array, k: Array, v: Array, *masks: Array) -> bool:
    try:
        broadcast_shapes([x.shape[:-2] for x in (q, k, v, *masks)])
    except ValueError:
        return False
    covers = all(x.shape[-2] in (1, q.shape[-2]) and x.shape[-1] in (1, k.shape[-2]) for x in masks)
    return covers and q.shape[-1] == k.shape[-1] and k.shape[-2] == v.shape[-2]
