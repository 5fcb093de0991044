"""Ops that are answered before autograd sees them. Most are rewritten as others, and so need no backward op."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import private, schemas

_DECOMPOSED = "grid_sampler_2d multi_margin_loss multilabel_margin_loss_forward"  # Their backward ops are not.


def kernels() -> dict[str, Callable[..., Any]]:
    return {
        "scaled_dot_product_attention": _attention,
        "_has_compatible_shallow_copy_type": _can_swap_data,
        "_thnn_fused_lstm_cell": _lstm_cell,
        "_thnn_fused_gru_cell": _gru_cell,
        "_weight_norm_interface": _weight_norm,
        "_cdist_forward": _distances,
        "_pdist_forward": _pairwise_distances,
        "_embedding_bag": _embedding_bag,
        "_embedding_bag_forward_only": _embedding_bag,
        "linalg_det": lambda a: torch._linalg_det(_by_columns(a))[0],
        "linalg_slogdet": lambda a: torch._linalg_slogdet(_by_columns(a))[:2],
        "linalg_solve_ex": lambda a, b, **options: tuple(torch._linalg_solve_ex(_by_columns(a), b, **options))[::3],
        **{name: private.decompositions[schemas.named(name)] for name in _DECOMPOSED.split()},
    }


def define_attention(library: Any) -> None:
    """Add krnl's attention as ops, since ATen's own choose a fast form only for the devices that they know."""
    inputs = "Tensor q, Tensor k, Tensor v, Tensor? mask, bool is_causal, float scale"
    library.define(f"attention({inputs}) -> Tensor")
    library.define(f"attention_backward(Tensor grad, {inputs}, bool[] needed) -> Tensor[]")

    def result(q: Tensor, k: Tensor, v: Tensor, *rest: Any) -> Tensor:
        return q.new_empty(*q.shape[:-1], v.shape[-1])

    def gradients(grad: Tensor, *inputs: Any) -> list[Tensor]:
        return [x.new_empty(x.shape) for x, is_needed in zip(inputs, inputs[-1], strict=False) if is_needed]

    def keep(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.save_for_backward(*inputs[:4])
        ctx.options = inputs[4:]

    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        needed = ctx.needs_input_grad
        found = iter(torch.ops.krnl.attention_backward(grad, *ctx.saved_tensors, *ctx.options, needed[:4]))
        return tuple(next(found) if is_needed else None for is_needed in needed)

    def refuse(ctx: Any, grads: Any) -> None:
        raise NotImplementedError("attention has no second derivative; use sdpa_kernel(SDPBackend.MATH) for one")

    torch.library.register_fake("krnl::attention", result, lib=library)
    torch.library.register_fake("krnl::attention_backward", gradients, lib=library)
    torch.library.register_autograd("krnl::attention", backward, setup_context=keep, lib=library)
    torch.library.register_autograd("krnl::attention_backward", refuse, lib=library)


def _attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    if dropout_p or not (torch.backends.cuda.flash_sdp_enabled() and _suits_attention(q, k, v, mask, enable_gqa)):
        if mask is not None and mask.dtype is torch.bool:
            mask = torch.zeros_like(mask, dtype=q.dtype).masked_fill(~mask, -math.inf)
        return private.plain_attention(q, k, v, mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa)
    scale = q.shape[-1] ** -0.5 if scale is None else scale
    if mask is not None and mask.ndim < q.ndim:
        mask = mask[(None,) * (q.ndim - mask.ndim)]
    if q.shape[:-2] == k.shape[:-2]:
        return torch.ops.krnl.attention(q, k, v, mask, is_causal, scale)
    heads = (k.shape[-3], -1)
    if mask is not None:
        mask = mask.unsqueeze(-3) if mask.shape[-3] == 1 else mask.unflatten(-3, heads)
    grouped = torch.ops.krnl.attention(q.unflatten(-3, heads), k.unsqueeze(-3), v.unsqueeze(-3), mask, is_causal, scale)
    return grouped.flatten(-4, -3)


def _suits_attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, enable_gqa: bool) -> bool:
    """Other calls, the wrong ones among them, are left to PyTorch."""
    if not (q.ndim == k.ndim == v.ndim >= 2 and q.dtype == k.dtype == v.dtype and q.is_floating_point()):
        return False
    if 0 in (*q.shape, *k.shape, *v.shape) or q.shape[-1] != k.shape[-1] or k.shape[:-1] != v.shape[:-1]:
        return False
    if mask is not None:
        scores = zip(reversed(mask.shape), reversed((*q.shape[:-1], k.shape[-2])), strict=False)
        if mask.ndim > q.ndim or mask.dtype not in (torch.bool, q.dtype) or any(a not in (1, b) for a, b in scores):
            return False
    if q.shape[:-2] == k.shape[:-2]:
        return True
    return enable_gqa and q.shape[:-3] == k.shape[:-3] and q.shape[-3] % k.shape[-3] == 0


def _can_swap_data(*tensors: Tensor) -> bool:
    """Whether `first.data = second` may be done. Without that, `Module.to` makes new parameters and unties them."""
    is_dense = all(x.layout is torch.strided and not (x.is_quantized or x.is_nested) for x in tensors)
    return is_dense and all(x.device.type in ("cpu", "cuda", "krnl") for x in tensors)


def _by_columns(a: Tensor) -> Tensor:
    """For contiguous matrices, some of PyTorch's gradients take the LU factors to be those of the transposes."""
    return a.mT.contiguous().mT if a.ndim > 1 else a


def _biased(gates: Tensor, bias: Tensor | None) -> Tensor:
    return gates if bias is None else gates + bias


def _lstm_cell(inputs: Tensor, hidden: Tensor, cell: Tensor, input_bias: Any = None, hidden_bias: Any = None) -> Any:
    enter, forget, candidate, leave = (_biased(inputs, input_bias) + _biased(hidden, hidden_bias)).chunk(4, 1)
    cell = forget.sigmoid() * cell + enter.sigmoid() * candidate.tanh()
    return leave.sigmoid() * cell.tanh(), cell, cell.new_empty(0)


def _gru_cell(inputs: Tensor, hidden: Tensor, state: Tensor, input_bias: Any = None, hidden_bias: Any = None) -> Any:
    x, h = _biased(inputs, input_bias).chunk(3, 1), _biased(hidden, hidden_bias).chunk(3, 1)
    candidate = (x[2] + (x[0] + h[0]).sigmoid() * h[2]).tanh()
    return candidate + (x[1] + h[1]).sigmoid() * (state - candidate), state.new_empty(0)


def _weight_norm(v: Tensor, g: Tensor, dim: int = 0) -> tuple[Tensor, Tensor]:
    norms = torch.norm_except_dim(v, 2, dim)
    return v * (g / norms), norms


def _distances(x: Tensor, y: Tensor, p: float, compute_mode: int | None) -> Tensor:
    differences = x.unsqueeze(-2) - y.unsqueeze(-3)
    return torch.linalg.vector_norm(differences, p, -1) if x.shape[-1] else differences.sum(-1)


def _pairwise_distances(x: Tensor, p: float = 2) -> Tensor:
    first, second = torch.triu_indices(len(x), len(x), 1).to(x.device)
    return _distances(x[first, None], x[second, None], p, None).flatten()


def _embedding_bag(
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    scale_grad_by_freq: bool = False,
    mode: int = 0,
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int = -1,
) -> tuple[Tensor, ...]:
    if sparse or scale_grad_by_freq:
        raise NotImplementedError("aten::_embedding_bag has no sparse or scale_grad_by_freq on the krnl device")
    count = len(offsets) - include_last_offset
    bags = torch.searchsorted(offsets, torch.arange(len(indices), device=weight.device), right=True) - 1
    bags = bags.masked_fill(indices == padding_idx, count)  # One more bag takes what belongs in none.
    rows = torch.embedding(weight, indices)
    if per_sample_weights is not None:
        rows = rows * per_sample_weights[:, None]
    start, places = weight.new_zeros(count + 1, weight.shape[1]), bags[:, None].expand_as(rows)
    result = start.scatter_reduce(0, places, rows, ("sum", "mean", "amax")[mode], include_self=False)
    return result[:count], bags, bags.new_empty(0), bags.new_empty(0)
