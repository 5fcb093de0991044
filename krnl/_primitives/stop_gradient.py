"""stop_gradient: the same values, through which no gradient flows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from .._base.dtypes import DType
from .._core.array import Array
from .._core.primitive import Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .samples import numbers


class StopGradient(Primitive[Any]):
    name, fusion = "stop_gradient", "identity"
    takes_views, passes_gradient = True, False

    def infer(self, inputs: Sequence[Shaped], params: Any) -> Sequence[Spec]:
        return [Spec(inputs[0].shape, inputs[0].dtype)]

    def decompose(self, inputs: Sequence[Array], params: Any, scalars: Scalars) -> Sequence[Array]:
        return [inputs[0].copy()]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        # Finite differences would see through it, so its samples' references have no slope either.
        x = numbers(dtype, 5)
        yield Sample(ops.stop_gradient, lambda _: x, x)


STOP_GRADIENT = StopGradient()
