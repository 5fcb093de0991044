"""reduce: a reduction of the table over some axes, which stay with length 1."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .. import _table
from .._base.dtypes import DType
from .._base.layout import Layout, Shape
from .._base.traced_numbers import example_of
from .._codegen.kernel import KernelSpec
from .._codegen.program import ReduceVariant
from .._codegen.reductions import MAX_STATE_WORDS, pair_program, parameter_dtypes, reduce_program
from .._core import shapes
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Applied, Primitive, Sample, Scalars, Shaped, Spec, check_out
from .._core.registry import ops
from .._core.view import View
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners.rows import plan_rows
from .._launch.scalars import for_call, pack
from .._table.op import Loop, Reduction
from .copy import assign, copy
from .fill import full
from .reduce_gradients import gradient_rule
from .samples import numbers

program_of = functools.lru_cache(maxsize=1024)(reduce_program)
_pair_program = functools.lru_cache(maxsize=256)(pair_program)


class ReduceParams(NamedTuple):
    """The scalars of a call are the op's parameters, and then the count of a row's elements."""

    op: Reduction
    axes: tuple[int, ...]
    input_cast: DType
    dtype: DType


class Reduce(Primitive[ReduceParams]):
    name, fusion = "reduce", "reduce"
    takes_views = takes_segments = is_queued = True

    def infer(self, inputs: Sequence[Shaped], params: ReduceParams) -> Sequence[Spec]:
        return [Spec(reduced_shape(inputs[0].shape, params.axes, True), params.dtype)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: ReduceParams
    ) -> KernelPlan | None:
        (x,), (out,), (op, axes, input_cast, dtype) = inputs, outputs, params
        if not can_plan(caps, x, out, params):
            return None
        program, written = program_of(op, x.dtype, input_cast, dtype), out.at(out.layout.broadcast_to(x.shape))
        has_pairs = x.dtype.is_half and 2 * program.state_words <= MAX_STATE_WORDS
        if has_pairs and (operands := _in_pairs(x.at(x.layout.canonical()), axes, written)):
            return plan_rows(caps, _pair_program(op, x.dtype, input_cast, dtype), operands, axes)
        return plan_rows(caps, program, {"x": x, "out": written}, axes)

    def pack(self, params: ReduceParams, scalars: Scalars) -> bytes:
        loop, counting = _parameter_types(params.op, params.input_cast)
        packed = for_call(params.op, loop, {}, scalars[:-1])[1] if len(scalars) > 1 else b""
        return packed + (pack(scalars[-1], counting) if counting else b"")

    def decompose(self, inputs: Sequence[Array], params: ReduceParams, scalars: Scalars) -> Sequence[Array]:
        shape = reduced_shape(inputs[0].shape, params.axes, True)
        return [wrap(on_wide_rows(self, inputs[0]._view, params, scalars)).reshape(shape)]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        x = call.inputs[0].astype(call.outputs[0].dtype, copy=False)
        *values, count = call.scalars
        gradient = gradient_rule(call.params.op)(cotangents[0], x, call.outputs[0], call.params.axes, count, *values)
        return [ops.broadcast_to(gradient, x.shape)]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        wide = np.float32 if dtype.is_half else None
        for shape, axis in (((3, 2100), 1), ((9, 4, 6), (0, 2))):
            yield Sample(
                lambda x, axis=axis: x.sum(axis, dtype=wide),
                lambda x, axis=axis: x.sum(axis, dtype=wide),
                numbers(dtype, *shape),
            )
        if not dtype.is_complex:
            yield Sample(lambda x: x.argmax(0), lambda x: x.argmax(0), numbers(dtype, 5, 7))

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        return row_kernels(is_scan=False)

    def label(self, params: ReduceParams) -> str:
        return params.op.name


REDUCE = Reduce()


def reduce(
    op: Reduction,
    x: View,
    axes: tuple[int, ...],
    keepdims: bool,
    dtype: DType | None,
    values: Sequence[object],
    out: View | None,
) -> View:
    """Reduce `x` over `axes`, which may be none."""
    params, shape, count = _described(op, x.dtype, x.shape, axes, keepdims, dtype)
    dtype, scalars = params.dtype, (*values, count)
    if out:
        check_out(op.name, Spec(shape, dtype), out)
    if not axes or (op.uses_index and len(axes) != 1):
        x = as_rows(x, axes)
        params = params._replace(axes=(axes := (len(x.shape) - 1,)))
    if not count:
        REDUCE.pack(params, tuple(map(example_of, scalars)))  # For its checks.
        result = full(x.device, shape, empty_result(op, dtype), dtype)
        if out:
            assign(out, result)
        return out or result
    if out:
        kept = out.layout.reshape(reduced_shape(x.shape, axes, True))
        assert kept is not None  # Only axes of length 1 differ.
        bind(REDUCE, x.device, (x,), params, scalars, (out.with_layout(kept),))
        return out
    (result,) = bind(REDUCE, x.device, (x,), params, scalars)
    return View(x.device, result.storage, dtype, shape)


@functools.lru_cache(maxsize=1024)
def _described(
    op: Reduction, source: DType, shape: Shape, axes: tuple[int, ...], keepdims: bool, wanted: DType | None
) -> tuple[ReduceParams, Shape, int]:
    """A call's params, the shape of its result, and the count of a row's elements."""
    params = ReduceParams(op, tuple(sorted(axes)), *dtypes_of(op, source, wanted))
    return params, reduced_shape(shape, axes, keepdims), math.prod([shape[axis] for axis in axes])


@functools.lru_cache(maxsize=1024)
def dtypes_of(op: Reduction, source: DType, wanted: DType | None) -> tuple[DType, DType]:
    """The dtype to which the elements are cast, and the result's.

    As in NumPy, `wanted` is both, unless the op gives one dtype whatever it is given, as argmax does.
    """

    def natural(dtype: DType) -> DType:
        return program_of(op, dtype, dtype, None).ports[-1].value.dtype

    if wanted is None:
        return source, natural(source)
    follows = len({natural(dtype) for dtype in op.dtypes}) > 1 or natural(op.dtypes[0]).is_float
    return (wanted if follows else source), wanted


@functools.lru_cache(maxsize=1024)
def reduced_shape(shape: Shape, axes: tuple[int, ...], keepdims: bool) -> Shape:
    return tuple(1 if axis in axes else n for axis, n in enumerate(shape) if keepdims or axis not in axes)


def empty_result(op: Reduction, dtype: DType) -> np.generic:
    """The result of reducing no elements, as a typed scalar, which is cast where a Python number would be refused."""
    if op.empty is None:
        raise ValueError(f"{op.name} of no elements has no value; the axes that it reduces must not be empty")
    if dtype.is_complex and math.isnan(op.empty):
        return np.complex128(op.empty, op.empty)
    return np.int64(op.empty) if isinstance(op.empty, int) else np.float64(op.empty)


def as_rows(x: View, axes: Sequence[int]) -> View:
    """A view or copy with `axes` joined into a last one, in C order."""
    kept = [axis for axis in range(len(x.shape)) if axis not in axes]
    shape = (*(x.shape[axis] for axis in kept), math.prod(x.shape[axis] for axis in axes))
    return shapes.reshape(shapes.transpose(x, (*kept, *sorted(axes))), shape, None)


# ---- What reductions and scans do without a compiler. The prebuilt kernels take whole matrices of the wide dtypes.


def row_kernels(is_scan: bool) -> Iterator[tuple[str, KernelSpec]]:
    for op in _table.builtin_reductions().values():
        for dtype in dict.fromkeys(dtype.wide for dtype in op.dtypes) if op.is_scan == is_scan else ():
            program = reduce_program(op, dtype, dtype, None)
            for stage in (program, program.head, program.tail, program.tail.head):
                yield op.name, stage.kernel(ReduceVariant(holds=stage.is_scan))


def can_plan(caps: Capabilities, x: Operand, out: Operand, params: ReduceParams) -> bool:
    if caps.can_compile and caps.has_uniform_buffers:
        return True
    wide = params.op.loop([params.input_cast]).dtype.wide
    return x.is_whole and out.is_whole and x.dtype is wide and params == _on_rows(params.op, wide, len(x.shape))


def on_wide_rows(primitive: Primitive[ReduceParams], x: View, params: ReduceParams, scalars: Scalars) -> View:
    """The result for `as_rows(x)`, by the prebuilt kernel."""
    op, axes, input_cast, dtype = params
    loop = op.loop([input_cast]).dtype
    rows = as_rows(x if input_cast is x.dtype else copy(x, input_cast), axes)
    rows = rows if rows.is_whole and rows.dtype is loop.wide else copy(rows, loop.wide)
    (result,) = bind(primitive, x.device, (rows,), _on_rows(op, loop.wide, len(rows.shape)), scalars)
    for step in (dtypes_of(op, loop, None)[1], dtype):
        result = result if result.dtype is step else copy(result, step)
    return result


def _on_rows(op: Reduction, wide: DType, rank: int) -> ReduceParams:
    return ReduceParams(op, (rank - 1,), *dtypes_of(op, wide, None))


@functools.lru_cache(maxsize=1024)
def _parameter_types(op: Reduction, input_cast: DType) -> tuple[Loop, DType | None]:
    """The loop that the op's parameters are checked in, and the dtype of `count` if it reads that."""
    dtype = op.loop([input_cast]).dtype
    return op.loop_in(dtype.wide), parameter_dtypes(op, dtype).get("count")


def _in_pairs(x: Operand, axes: Sequence[int], out: Operand) -> dict[str, Operand] | None:
    """The operands of `pair_program`, if columns lie two to a word. One by one, their loads cost too much."""
    across = next((n for n in range(len(x.shape)) if n not in axes and x.layout.has_vectors(n, 2)), None)
    if across is None:
        return None
    count = x.shape[across] // 2
    first = x.layout.narrow(across, 0, count, 2)
    words = Layout(first.shape, tuple(stride // 2 for stride in first.strides), first.offset // 2)
    return {"x": x.at(words), **{f"out{n}": out.at(out.layout.narrow(across, n, count, 2)) for n in range(2)}}
