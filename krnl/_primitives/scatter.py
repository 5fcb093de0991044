"""scatter: an array of one value, but for other values at distinct places among its flattened elements."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._base.dtypes import ALL_DTYPES, DType
from .._base.layout import Layout, Shape, contiguous
from .._codegen.kernel import KernelSpec
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Primitive, Sample, Shaped, Spec
from .._core.view import View
from .._launch.plan import Capabilities, KernelPlan, Operand
from .copy import plan_copy
from .gather import kernel, moves
from .samples import numbers


class Scatter(Primitive[Shape]):
    """The inputs are the 0-d background, the i64 places and the values."""

    name = "scatter"
    takes_segments = True

    def infer(self, inputs: Sequence[Shaped], params: Shape) -> Sequence[Spec]:
        return [Spec(params, inputs[2].dtype)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: Shape
    ) -> KernelPlan:
        (background, places, values), (out,) = inputs, outputs
        plan, flat = plan_copy(caps, background, out), out.at(contiguous((math.prod(params),)))
        if 0 not in values.shape:
            rest = Layout(values.shape, (0,) * len(values.shape))
            plan.dispatches += moves(caps, flat, 0, rest, places, values, wraps=False, is_put=True)
        return plan

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def function(background: Array, places: Array, values: Array) -> Array:
            return wrap(scattered(background._view, (70, 90), places._view, values._view))

        def reference(background: Any, places: Any, values: Any) -> Any:
            np.put(x := np.full((70, 90), background), places, values)
            return x

        yield Sample(function, reference, numbers(dtype), np.array([6299, 0, 4100]), numbers(dtype, 3))

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        return (("take", kernel(dtype, True)) for dtype in ALL_DTYPES if dtype.kind == "unsigned")


SCATTER = Scatter()


def scattered(background: View, shape: Shape, places: View, values: View) -> View:
    return bind(SCATTER, values.device, (background, places, values), shape)[0]
