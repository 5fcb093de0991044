"""sparse_product: a sparse matrix, given as a table of runs and its values, times a dense vector or matrix."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._base.dtypes import BF16, F16, F32, F64, U32, U64, DType
from .._codegen.kernel import KernelSpec
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Primitive, Sample, Shaped, Spec
from .._core.view import upload
from .._launch.plan import Capabilities, Dispatch, KernelPlan, Operand, divided
from .._launch.planners.sparse_runs import CREW, LENGTH_BITS, SPAN, STRIP_BITS, Pass, Table, arranged
from .samples import numbers

_DTYPES = (U32, U64, F16, BF16, F32, F64)
_VECTOR_BLOCK = 128
_LANE_WIDTH = 4  # The columns of an invocation.
_DISPATCH_COST = 1 << 32


class SparseProduct(Primitive[Table]):
    """The inputs are the table, the values and the dense operand. Halves give f32, and the spare rows come last."""

    name = "sparse_product"

    def infer(self, inputs: Sequence[Shaped], params: Table) -> Sequence[Spec]:
        return [Spec((params.rows, *inputs[2].shape[1:]), inputs[2].dtype.compute)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: Table
    ) -> KernelPlan:
        (table, values, x), (out,), plan = inputs, outputs, KernelPlan()
        first_head, runs = 0, 4 * sum(each.heads for each in params.passes)
        places = {"runs": runs, "columns": runs + sum(each.run_words for each in params.passes)}
        for number, each in enumerate(params.passes):
            source, cost = out if number else x, (each.entries + each.run_words) * (4 + 2 * out.dtype.size)
            spec, buffers = kernel(source.dtype, len(x.shape) == 1), [table, values, source, out]
            constants = places | {"first_head": first_head, "heads": each.heads}
            whole = Dispatch(spec, buffers, constants, each.heads, _VECTOR_BLOCK, {"OF_SUMS": number > 0}, cost)
            plan.dispatches += [whole] if len(x.shape) == 1 else _by_tiles(whole, caps.block_size, each, out)
            first_head += each.heads
        return plan

    def samples(self, dtype: DType) -> Iterator[Sample]:
        indptr = np.array([0, 0, 3, 1103, 1143])
        indices = np.arange(indptr[-1]) * 7 % 50

        def function(x: Array) -> Array:
            table, words = arranged(indptr, indices, x.ndim == 1)
            inputs = upload(x.device, words), upload(x.device, numbers(dtype, len(indices))), x._view
            return wrap(bind(self, x.device, inputs, table)[0])[:4]

        def reference(x: Any) -> Any:
            terms = (numbers(dtype, len(indices)).astype(dtype.compute.numpy) * x[indices].T).T
            return np.stack([row.sum(0, row.dtype) for row in np.split(terms, indptr[1:-1])])

        for shape in [(50,), (50, 6)] if dtype in _DTYPES else []:
            yield Sample(function, reference, numbers(dtype, *shape))

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        return (("sparse_matmul", kernel(dtype, for_vector)) for dtype in _DTYPES for for_vector in (True, False))

    def label(self, params: Table) -> str:
        return "sparse matmul"


SPARSE_PRODUCT = SparseProduct()


def _by_tiles(whole: Dispatch, block: int, work: Pass, out: Operand) -> Iterator[Dispatch]:
    """Spread a pass over the tiles of a matrix's columns, in dispatches of bounded cost."""
    width = out.shape[1]
    lanes = min(1 << ((width - 1) // _LANE_WIDTH).bit_length(), block // CREW)
    tile, groups = lanes * _LANE_WIDTH, -(-work.heads * CREW * lanes // block)
    options = {**whole.specialization, "LANES": lanes, "ALIGNED": width % _LANE_WIDTH == 0}
    cost = (work.entries + work.run_words) * (8 + tile * out.dtype.size)
    step = max(_DISPATCH_COST // cost, 1) * tile
    for first in range(0, width, step):
        end = min(first + step, width)
        tiles = -(-(end - first) // tile)
        own = {**whole.constants, **divided((tiles, groups)), "width": width, "first_column": first, "end_column": end}
        yield Dispatch(whole.kernel, whole.buffers, own, tiles * groups, block, options, tiles * cost)


@functools.cache
def kernel(dtype: DType, for_vector: bool) -> KernelSpec:
    constants, options = ["first_head", "heads", "runs", "columns"], dict[str, int](OF_SUMS=False)
    values = {"dtype": dtype, "length_bits": LENGTH_BITS}
    if for_vector:
        values |= {"span": SPAN, "strip_bits": STRIP_BITS}
    else:
        constants += ["width", "first_column", "end_column", "length1", "divider1"]
        options |= {"LANES": 1, "ALIGNED": False}
        values |= {"width": _LANE_WIDTH, "crew": CREW}
    kind = "vector" if for_vector else "matrix"
    return KernelSpec(f"sparse_{kind}_{dtype}", f"sparse/{kind}", 4, constants, (), options, values)
