"""attention: softmax(scale · q kᵀ + mask) v, without the matrix of scores."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._base.dtypes import F32, DType
from .._base.layout import broadcast_shapes
from .._codegen.kernel import KernelSpec
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Applied, Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners.attention import kernels, plan_attention
from .._launch.scalars import pack
from . import attention_blocks
from .attention_gradient import GradientParams, attention_gradient
from .samples import numbers

Diagonal: TypeAlias = int | None  # If it is a number, query i sees only the keys up to i + diagonal.


def attention(inputs: Sequence[Array], diagonal: Diagonal, scale: Any) -> Array:
    """The inputs are q, k and v of one float dtype, and perhaps a mask. All have one rank, and batches broadcast."""
    return wrap(bind(ATTENTION, inputs[0].device, [x._view for x in inputs], diagonal, (scale,))[0])


class Attention(Primitive[Diagonal]):
    name = "attention"
    takes_views = True

    def infer(self, inputs: Sequence[Shaped], params: Diagonal) -> Sequence[Spec]:
        q, _, v = inputs[:3]
        return [Spec((*broadcast_shapes([x.shape[:-2] for x in inputs]), q.shape[-2], v.shape[-1]), q.dtype)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: Diagonal
    ) -> KernelPlan | None:
        return plan_attention(caps, inputs, outputs[0], params)

    def pack(self, params: Diagonal, scalars: Scalars) -> bytes:
        return pack(scalars[0], F32)

    def decompose(self, inputs: Sequence[Array], params: Diagonal, scalars: Scalars) -> Sequence[Array]:
        (result,) = self.infer([x._view for x in inputs], params)
        return [attention_blocks.attended(inputs, result.shape, params, *scalars)]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        g = ops.astype(cotangents[0], call.inputs[0].dtype, copy=False)
        found = iter(attention_gradient([*call.inputs, g], GradientParams(call.params, tuple(needed)), *call.scalars))
        return [next(found) if is_needed else None for is_needed in needed]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def reference(q: Any, k: Any, v: Any, mask: Any = True) -> Any:
            scores = np.where(mask, q.astype(float) @ k.astype(float).mT / 4, -np.inf)
            powers = np.exp(scores - scores.max(-1, keepdims=True))
            return (powers @ v.astype(float) / powers.sum(-1, keepdims=True)).astype(q.dtype)

        if dtype.is_float:  # Each query sees 32 equal keys, so every step is exact.
            q, k, v = numbers(dtype, 2, 70, 8), numbers(dtype, 2, 1, 8).repeat(64, 1), numbers(dtype, 1, 64, 5)
            mask = np.add.outer(range(70), range(64))[None] % 2 == 0
            for inputs in ((q, k, v, mask), (q[:, :1], k[:, :32], v[:, :32])):
                yield Sample(lambda *x: attention(x, None, 0.25), reference, *inputs)

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        return (("attention", kernel) for kernel in kernels())

    def label(self, params: Diagonal) -> str:
        return "scaled_dot_product_attention"


ATTENTION = Attention()
