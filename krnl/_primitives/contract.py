"""contract: the sums of products along shared axes, which is every dense product and convolution."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.dtypes import F64, REAL_DTYPES, DType
from .._codegen.kernel import KernelSpec
from .._codegen.product_kernels import NATIVE_F64, RANKS, no_epilogue, product_kernel
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.convert import device_of, on_device, out_view
from .._core.primitive import Applied, Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._launch.matrix_units import GLSL_TYPES, NEEDS
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners.products import plan_product, summed_dtype
from .complex_parts import add_times_i, as_pairs, times_i
from .samples import numbers


class Contraction(NamedTuple):
    """The inputs' axes are (batch, rows, summed) and (batch, summed, columns), with any number of each kind."""

    batch: int
    summed: int
    dtype: DType  # Of the result, whose axes are (batch, rows, columns).


def contract(
    a: Array, b: Array, batch: int, summed: int, dtype: DType | None = None, out: Array | None = None
) -> Array:
    """Multiply two arrays of one dtype along `summed` axes, for each index of the first `batch` axes of both.

    `dtype` may be the type in which the inputs' dtype computes, to keep the sums of halves unrounded.
    """
    device = device_of((a, b))
    views, targets = (on_device(a, device), on_device(b, device)), () if out is None else (out_view(out, device),)
    (result,) = bind(CONTRACT, device, views, Contraction(batch, summed, dtype or views[0].dtype), (), targets)
    return wrap(result) if out is None else out


class Contract(Primitive[Contraction]):
    name = "contract"
    takes_views = takes_segments = True

    def infer(self, inputs: Sequence[Shaped], params: Contraction) -> Sequence[Spec]:
        a, b = inputs
        rows_end, shared = len(a.shape) - params.summed, params.batch + params.summed
        if a.dtype is not b.dtype or a.shape[: params.batch] + a.shape[rows_end:] != b.shape[:shared]:
            raise ValueError(f"the shapes {a.shape} and {b.shape} do not fit a product, or the dtypes differ")
        return [Spec(a.shape[:rows_end] + b.shape[shared:], params.dtype)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: Contraction
    ) -> KernelPlan | None:
        if params.dtype.is_complex:
            return None
        return plan_product(caps, [*inputs, *outputs], params.batch, params.summed)

    def decompose(self, inputs: Sequence[Array], params: Contraction, scalars: Scalars) -> Sequence[Array]:
        if params.dtype.is_complex:
            return [_complex_product(inputs[0], inputs[1], params.batch, params.summed)]
        a, b = (x.astype(x._view.dtype.compute.numpy) for x in inputs)
        rows_end, columns = a.ndim - params.summed, b.ndim - params.batch - params.summed
        terms = a[(..., *[None] * columns)] * b[(*[slice(None)] * params.batch, *[None] * (rows_end - params.batch))]
        return [terms.sum(tuple(range(rows_end, a.ndim))).astype(params.dtype.numpy)]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        (a, b), (batch, summed, _) = call.inputs, call.params
        g = ops.astype(cotangents[0], a.dtype, copy=False)
        rows, columns = a.ndim - batch - summed, b.ndim - batch - summed
        return [
            contract(g, _swapped(b, batch, summed), batch, columns) if needed[0] else None,
            contract(_swapped(a, batch, rows), g, batch, rows) if needed[1] else None,
        ]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def reference(a: Any, b: Any) -> Any:
            wide = np.float64 if dtype.is_float else a.dtype
            return np.matmul(a.astype(wide), b.astype(wide)).astype(a.dtype)

        for m, k, n in ((37, 21, 70), (90, 50, 1), (3, 0, 2)):
            inputs = numbers(dtype, 2, m, k), numbers(dtype, 2, k, n, seed=1)
            yield Sample(lambda a, b: contract(a, b, 1, 1), reference, *inputs)

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        for dtype, rank in itertools.product(dict.fromkeys(map(summed_dtype, REAL_DTYPES)), RANKS):
            partial = dtype.compute if dtype.is_float else dtype
            yield "matmul", product_kernel("join", partial, no_epilogue(dtype), rank)
            for store in map(no_epilogue, dict.fromkeys((dtype, partial))):
                yield from (("matmul", product_kernel(name, dtype, store, rank)) for name in ("tiled", "direct"))
                if dtype is F64:
                    yield "matmul", product_kernel("tiled", dtype, store, rank, NATIVE_F64)
                if dtype in NEEDS:
                    yield "matmul", product_kernel("matrix_units", dtype, store, rank, NEEDS[dtype], GLSL_TYPES[dtype])

    def label(self, params: Contraction) -> str:
        return "matmul"


CONTRACT = Contract()


def _complex_product(a: Array, b: Array, batch: int, summed: int) -> Array:
    """One real product of four times the terms. It reads the larger operand where it lies, and copies the other."""
    shared, dtype = batch + summed, a.dtype
    if b.size <= a.size:
        # The real parts of a meet b, and its imaginary parts meet i·b.
        both, before = ops.empty((*b.shape[:shared], 2, *b.shape[shared:]), dtype), [slice(None)] * shared
        both[(*before, 0)] = b
        times_i(b, both[(*before, 1)])
        return contract(as_pairs(a), as_pairs(both), batch, summed + 1).view(dtype)[..., 0]
    planes = ops.moveaxis(as_pairs(a), -1, batch).copy()
    of_real, of_imag = ops.unstack(contract(planes, as_pairs(b), batch, summed).view(dtype)[..., 0], axis=batch)
    return add_times_i(of_real, of_imag)


def _swapped(x: Array, batch: int, count: int) -> Array:
    """The array with the `count` axes that follow the batch moved to the end."""
    return x.transpose(*range(batch), *range(batch + count, x.ndim), *range(batch, batch + count))
