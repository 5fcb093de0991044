"""sort: the first elements of each row along the last axis in a stable order, their indices, or both."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.dtypes import I64, U32, DType
from .._base.layout import contiguous
from .._codegen import sort_kernels
from .._codegen.kernel import KernelSpec
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Applied, Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._core.view import MAX_VECTOR_WIDTH
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners.order import Order
from .._launch.planners.sorting import Results, SortPlanner, record_bytes
from .gather import GatherParams
from .samples import numbers
from .scatter import scatter_into
from .search import search

_MIN_BATCHES = 8  # Of an array that spans segments, so that the copies of one batch add little to its memory.


class SortParams(NamedTuple):
    """The outputs are the values if they are wanted, and then the indices if those have a dtype."""

    order: Order
    kept: int  # Of each row.
    has_values: bool
    index_dtype: DType | None  # u32 or i64.


class Sort(Primitive[SortParams]):
    name = "sort"

    def infer(self, inputs: Sequence[Shaped], params: SortParams) -> Sequence[Spec]:
        dtypes = [inputs[0].dtype if params.has_values else None, params.index_dtype]
        return [Spec((*inputs[0].shape[:-1], params.kept), dtype) for dtype in dtypes if dtype]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: SortParams
    ) -> KernelPlan | None:
        rows = math.prod(inputs[0].shape[:-1])
        x, *targets = (each._replace(layout=contiguous((rows, each.shape[-1]))) for each in (*inputs, *outputs))
        values, indices = targets[0] if params.has_values else None, targets[-1] if params.index_dtype else None
        planner = SortPlanner(caps)
        planner.sort(x, params.order, Results(values, indices, params.kept))
        return planner.plan if max(planner.plan.temporaries, default=0) <= caps.segment_bytes else None

    def decompose(self, inputs: Sequence[Array], params: SortParams, scalars: Scalars) -> Sequence[Array]:
        """Sort as many rows at a time as a segment has room for, or else pieces of a row."""
        x, specs = inputs[0].reshape(-1, inputs[0].shape[-1]), self.infer([inputs[0]._view], params)
        rows, length = x.shape
        room = x.device._executor.caps.segment_bytes // record_bytes(params.order, params.index_dtype is not None)
        if rows == 1:
            results = _merged(_sorted_pieces(x[0], params, room), params)
        else:
            batch = max(1, min(room // length, rows // _MIN_BATCHES))
            results = [ops.empty((rows, params.kept), spec.dtype.name) for spec in specs]
            for first in range(0, rows, batch):
                for result, part in zip(results, sort_rows(x[first : first + batch], params), strict=True):
                    result[first : first + batch] = part
        return [result.reshape(spec.shape) for result, spec in zip(results, specs, strict=True)]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        (x,), params, cotangent = call.inputs, call.params, cotangents[0]
        if cotangent is None:
            return [None]
        for_indices = params._replace(has_values=False, index_dtype=I64)
        indices = call.outputs[-1] if params.index_dtype else sort_rows(x, for_indices)[0]
        return [unsorted(cotangent, indices, x.shape[-1])]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def reference(x: Any, kept: int, original: Any) -> Any:
            indices = np.argsort(-original.astype(float), kind="stable")[..., :kept]
            return np.take_along_axis(x, indices, -1), indices

        for shape, kept in () if dtype.is_complex else (((7, 3, 20), 20), ((4200,), 4200), ((2, 4200), 5)):
            x, params = numbers(dtype, *shape), SortParams(Order(dtype, descending=True), kept, True, I64)
            # Finite differences would break the ties, so the reference keeps the order that it starts with.
            yield Sample(
                functools.partial(sort_rows, params=params), functools.partial(reference, kept=kept, original=x), x
            )

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        return (("sort", spec) for spec in sort_kernels.for_sorting())


SORT = Sort()


def sort_rows(x: Array, params: SortParams) -> list[Array]:
    return list(map(wrap, bind(SORT, x.device, (x._view,), params)))


def unsorted(values: Array, indices: Array, length: int) -> Array:
    """Rows of zeros of this length, with the values at the indices that a sort gave."""
    rows, device = math.prod(indices.shape[:-1]), values.device
    flat = ops.zeros(rows * length, values.dtype, device)
    if values.size:
        starts = ops.arange(0, flat.size, length, device=device).reshape(*indices.shape[:-1], 1) if rows > 1 else None
        _put(flat, indices if starts is None else indices + starts, values)
    return flat.reshape(*indices.shape[:-1], length)  # type: ignore[no-any-return]


def _put(vector: Array, places: Array, values: Array) -> None:
    scatter_into(vector._view, [places._view], values._view, GatherParams((0,), 0, False, are_distinct=True), None)


class _Run(NamedTuple):
    """A sorted piece of a row, and where in the row it starts."""

    start: int
    values: Array
    indices: Array | None = None


def _sorted_pieces(row: Array, params: SortParams, room: int) -> list[_Run]:
    length = -(-row.size // -(-row.size // room))
    own = params._replace(has_values=True, index_dtype=params.index_dtype and U32)
    pieces = {start: row[start : start + length] for start in range(0, row.size, length)}
    return [_Run(at, *sort_rows(x, own._replace(kept=min(params.kept, x.size)))) for at, x in pieces.items()]


def _merged(runs: Sequence[_Run], params: SortParams) -> list[Array]:
    total = sum(run.values.size for run in runs)
    values = ops.empty(total, params.order.dtype.name) if params.has_values else None
    indices = ops.empty(total, params.index_dtype.name) if params.index_dtype else None
    batch = -(-total // (_MIN_BATCHES * MAX_VECTOR_WIDTH)) * MAX_VECTOR_WIDTH
    for run in runs:
        for first in range(0, run.values.size, batch):
            part = run.values[first : first + batch].copy()
            places = _places(part, run, runs, params.order)
            if values is not None:
                _put(values[first:], places, part)
            if indices is not None and run.indices is not None:
                own = run.indices[first : first + batch].astype(indices.dtype)
                _put(indices[first:], places, ops.add(own, run.start, out=own))
                del own
            del part, places  # The next batch takes their memory.
    return [x[: params.kept] for x in (values, indices) if x is not None]


def _places(part: Array, run: _Run, runs: Sequence[_Run], order: Order) -> Array:
    """How many come before each element, in this part of a run and in all other runs. Ties in earlier runs do."""
    first, *others = (other for other in runs if other is not run)
    places = search(first.values, part, order, first.start < run.start, merges=True)
    for other in others:
        places += search(other.values, part, order, other.start < run.start)
    return places
