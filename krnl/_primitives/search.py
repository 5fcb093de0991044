"""search: for each value, how many elements of a sorted vector come before it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._base.dtypes import I64, DType
from .._codegen import sort_kernels
from .._codegen.kernel import KernelSpec
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._launch.plan import Capabilities, Dispatch, KernelPlan, Operand, floor_power_of_two
from .._launch.planners.order import Order, packed
from .samples import numbers


class SearchParams(NamedTuple):
    order: Order
    counts_ties: bool
    merges: bool = False  # Each value's own index is added, which for sorted values gives its place among both.


class Search(Primitive[SearchParams]):
    """The inputs are the vector, which is not empty, and values of its dtype."""

    name = "search"
    passes_gradient = False

    def infer(self, inputs: Sequence[Shaped], params: SearchParams) -> Sequence[Spec]:
        return [Spec(inputs[1].shape, I64)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: SearchParams
    ) -> KernelPlan:
        (vector, values), (length,) = inputs, inputs[0].shape
        count, spec = math.prod(values.shape), sort_kernels.search(params.order.is_wide)
        constants = params.order.constants(vector) | {"columns": length, "count": count}
        constants |= {"counts_ties": params.counts_ties, "merges": params.merges}
        block, cost = floor_power_of_two(caps.block_size), 32 * length.bit_length() * count
        groups = -(-count // (block * sort_kernels.SEARCH_ITEMS))
        return KernelPlan([Dispatch(spec, [*inputs, *outputs], constants, groups, block, packed(vector), cost)])

    def decompose(self, inputs: Sequence[Array], params: SearchParams, scalars: Scalars) -> Sequence[Array]:
        """Add up the counts in each segment of the vector, for a segment's worth of results at a time."""
        vector, values = inputs[0], inputs[1].reshape(-1)
        segment_bytes = vector.device._executor.caps.segment_bytes
        span, batch = segment_bytes // vector.itemsize, segment_bytes // I64.size
        places = ops.arange(values.size) if params.merges else ops.zeros(values.size, "i64")
        for start in range(0, vector.size, span):
            piece = vector if vector.size <= span else vector[start : start + span].copy()
            for first in range(0, values.size, batch):
                places[first : first + batch] += search(piece, values[first : first + batch], *params[:2])
        return [places.reshape(inputs[1].shape)]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def function(vector: Array, values: Array) -> Array:
            return search(vector, values, Order(dtype), True)

        if dtype.is_complex:
            return
        vector = np.sort(numbers(dtype, 5000).astype(float)).astype(dtype.numpy)
        # Floats lie between the vector's, since a count jumps where they meet.
        values = (numbers(dtype, 30, 70).astype(float) + 0.25 * dtype.is_float).astype(dtype.numpy)
        yield Sample(function, lambda a, v: np.searchsorted(a.astype(float), v.astype(float), "right"), vector, values)

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        return (("sort", sort_kernels.search(wide)) for wide in (False, True))

    def label(self, params: SearchParams) -> str:
        return "searchsorted"


SEARCH = Search()


def search(vector: Array, values: Array, order: Order, counts_ties: bool, merges: bool = False) -> Array:
    return wrap(bind(SEARCH, vector.device, (vector._view, values._view), SearchParams(order, counts_ties, merges))[0])
