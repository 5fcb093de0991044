"""product: a contraction whose store does the elementwise work of the kernel that would have read it."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..._base.dtypes import DType
from ..._base.layout import Shape
from ..._codegen.function import ScalarFunction
from ..._codegen.samplers import samplers_of
from ..._core.primitive import Primitive, Sample, Scalars, Shaped, Spec
from ..._core.registry import ops
from ..._launch.plan import Capabilities, KernelPlan, Operand
from ..._launch.planners.products import plan_product
from ..._primitives.contract import Contraction
from ..._primitives.samples import numbers
from .fused_kernel import Access, FusedParams, accessed
from .schedule import Step


@dataclass(frozen=True, eq=False)
class ProductParams:
    """The params of a product with an epilogue. Its first two inputs are the factors."""

    contraction: Contraction
    epilogue: ScalarFunction  # Its first input is the sum.
    accesses: Sequence[Access]  # Of the epilogue's other inputs and its result, in the product's shape.
    output: Spec
    description: str


class FusedProduct(Primitive[ProductParams]):
    name = "fused_product"
    takes_views = takes_segments = True

    def infer(self, inputs: Sequence[Shaped], params: ProductParams) -> Sequence[Spec]:
        return [params.output]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: ProductParams
    ) -> KernelPlan:
        given, (batch, summed, _) = [*inputs[2:], *outputs], params.contraction
        operands = [*inputs[:2], *(accessed(given[number], layout) for number, layout in params.accesses)]
        return plan_product(caps, operands, batch, summed, params.epilogue)

    def pack(self, params: ProductParams, scalars: Scalars) -> bytes:
        return b"".join(scalars)

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def reference(x, w, bias):  # type: ignore[no-untyped-def]
            return (x.astype(dtype.compute.numpy) @ w.astype(dtype.compute.numpy)).astype(x.dtype) + bias

        inputs = numbers(dtype, 70, 12), numbers(dtype, 12, 90), numbers(dtype, 90)
        yield Sample(ops.fuse(lambda x, w, bias: x @ w + bias), reference, *inputs)

    def label(self, params: ProductParams) -> str:
        return params.description


FUSED_PRODUCT = FusedProduct()


def with_epilogue(caps: Capabilities, product: Step, shape: Shape, kernel: Step) -> Step | None:
    """Merge a contraction of this shape with the fused kernel that alone reads it, if one kernel can do both."""
    fused: FusedParams = kernel.params
    operand = [slot for slot, _ in kernel.inputs].index(product.outputs[0])
    places = [at for at, access in enumerate(fused.accesses) if access.operand == operand]
    # A stock Kompute may lack room for the strides of more operands.
    fits = len(fused.accesses) < caps.max_buffers and caps.has_uniform_buffers
    if not fits or fused.axes is not None or len(fused.function.results) > 1 or len(places) > 1:
        return None
    if samplers_of(fused.function):  # Its registers are taken, and its elements do not come in a draw's groups.
        return None
    if any(value.dtype.is_complex for value in fused.function.operands):  # The product's kernels are real.
        return None
    read = fused.accesses[places[0]].layout
    order = sorted(range(len(read.shape)), key=lambda axis: -read.strides[axis])
    if math.prod(read.shape) != math.prod(shape) or read.offset or not read.axes(order).is_contiguous:
        return None
    accesses = []
    for number, layout in fused.accesses:
        if (reshaped := layout.axes(order).reshape(shape)) is None:
            return None
        accesses += [Access(number - (number > operand), reshaped)] * (number != operand)
    values = list(fused.function.inputs)
    epilogue = dataclasses.replace(fused.function, inputs=[values.pop(places[0]), *values])
    params = ProductParams(product.params, epilogue, accesses, fused.outputs[0], f"matmul, {fused.description}")
    inputs = [*product.inputs, *kernel.inputs[:operand], *kernel.inputs[operand + 1 :]]
    return Step(FUSED_PRODUCT, params, inputs, kernel.outputs, kernel.scalars)
