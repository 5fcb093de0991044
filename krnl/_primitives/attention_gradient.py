"""attention_gradient: attention's pullback. As one call, it keeps a trace from holding every block's scores."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.dtypes import F32, F64, DType
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Primitive, Sample, Scalars, Shaped, Spec
from . import attention_blocks
from .samples import numbers


class GradientParams(NamedTuple):
    """The inputs are attention's, and then the gradient of its result."""

    diagonal: int | None
    needed: tuple[bool, ...]  # Which of attention's inputs get an output.


def attention_gradient(inputs: Sequence[Array], params: GradientParams, scale: Any) -> list[Array]:
    return list(map(wrap, bind(ATTENTION_GRADIENT, inputs[0].device, [x._view for x in inputs], params, (scale,))))


class AttentionGradient(Primitive[GradientParams]):
    name = "attention_gradient"
    takes_views = True

    def infer(self, inputs: Sequence[Shaped], params: GradientParams) -> Sequence[Spec]:
        return [Spec(x.shape, x.dtype) for x, needed in zip(inputs[:-1], params.needed, strict=True) if needed]

    def decompose(self, inputs: Sequence[Array], params: GradientParams, scalars: Scalars) -> Sequence[Array]:
        return attention_blocks.gradients(inputs[:-1], inputs[-1], params.needed, params.diagonal, *scalars)

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def reference(q: Any, k: Any, v: Any, g: Any) -> Any:
            powers, dweights = np.exp((scores := q @ k.T / 4) - scores.max(1, keepdims=True)), g @ v.T
            weights = powers / powers.sum(1, keepdims=True)
            dscores = weights * (dweights - (weights * dweights).sum(1, keepdims=True))
            return dscores @ k / 4, dscores.T @ q / 4, weights.T @ g

        if dtype in (F32, F64):  # Equal keys make every step exact.
            q, k, v = numbers(dtype, 5, 3), numbers(dtype, 1, 3).repeat(8, 0), numbers(dtype, 8, 2)
            params = GradientParams(None, (True, True, True))
            yield Sample(lambda *x: attention_gradient(x, params, 0.25), reference, q, k, v, numbers(dtype, 5, 2))


ATTENTION_GRADIENT = AttentionGradient()
