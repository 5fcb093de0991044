"""Matrix products and attention."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...._core.array import Array
from ...._core.registry import ops
from ...._primitives import attention as forward
from ...._primitives import attention_blocks
from ...._primitives.attention_gradient import GradientParams, attention_gradient
from .operands import element, fused, like, same_dtype, wide
from .table import implements


def _check(a: Array, b: Array, ranks: tuple[int, int]) -> None:
    same_dtype(a, b)
    if (a.ndim, b.ndim) != ranks or a.shape[:-2] != b.shape[:-2] or a.shape[-1] != b.shape[max(b.ndim - 2, 0)]:
        raise ValueError(f"the shapes {a.shape} and {b.shape} cannot be multiplied")


def _add_product(name: str, ranks: tuple[int, int], biased: str = "") -> None:
    @implements(name)
    def product(a: Array, b: Array) -> Array:
        _check(a, b, ranks)
        return ops.matmul(a, b)

    @implements(biased)
    def biased_product(bias: Array, a: Array, b: Array, *, beta: Any = 1, alpha: Any = 1) -> Array:
        _check(a, b, ranks)
        same_dtype(a, bias)
        if beta == alpha == 1:
            return _affine(bias, a, b)
        return _weighted(bias, ops.matmul(a, b), beta, alpha)


@fused()
def _affine(bias: Array, a: Array, b: Array) -> Array:
    product = ops.matmul(a, b)
    return product + ops.broadcast_to(bias, product.shape)


def _weighted(bias: Array, product: Array, beta: Any, alpha: Any) -> Array:
    """With a `beta` of 0, not even a NaN of the bias counts."""
    dtype, bias = product._view.dtype, ops.broadcast_to(bias, product.shape)
    result = wide(product) * element(alpha, dtype)
    return like(result + wide(bias) * element(beta, dtype) if beta else result, product)


_add_product("mm", (2, 2), "addmm")
_add_product("bmm", (3, 3), "baddbmm")
_add_product("mv", (2, 1), "addmv")
_add_product("dot vdot", (1, 1))


@implements("addbmm")
def addbmm(bias: Array, a: Array, b: Array, *, beta: Any = 1, alpha: Any = 1) -> Array:
    _check(a, b, (3, 3))
    return _weighted(bias, ops.tensordot(a, b, ((0, 2), (0, 1))), beta, alpha)


def _diagonal(k: Array, is_causal: bool) -> int | None:
    return 0 if is_causal and k.shape[-2] > 1 else None


@implements("krnl::attention")
def attention(q: Array, k: Array, v: Array, mask: Array | None, is_causal: bool, scale: float) -> Array:
    """All have one rank, and their batches broadcast to that of q."""
    return forward.attention([q, k, v] if mask is None else [q, k, v, mask], _diagonal(k, is_causal), scale)


@implements("krnl::attention_backward")
def attention_backward(
    grad: Array, q: Array, k: Array, v: Array, mask: Any, is_causal: bool, scale: float, needed: Sequence[bool]
) -> list[Array]:
    inputs = [q, k, v] if mask is None else [q, k, v, mask]
    params = GradientParams(_diagonal(k, is_causal), tuple(needed[: len(inputs)]))
    if not q._view.is_traced:  # A shortcut then sees each call, and spares the work between them.
        return attention_blocks.gradients(inputs, grad, params.needed, params.diagonal, scale)
    return attention_gradient([*inputs, grad], params, scale)
