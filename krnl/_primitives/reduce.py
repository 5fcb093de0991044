"""Reductions and scans of views."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

from .._base import encoding
from .._base.dtypes import DType
from .._base.layout import Layout, Shape
from .._base.tracing import active, example_of
from .._codegen.reductions import MAX_STATE_WORDS, pair_program, parameter_dtypes, reduce_program
from .._core import shapes as shaping
from .._core.view import View, empty_view
from .._launch import parameters, variants
from .._launch.rows import RowPlan
from .._runtime.engine import Engine
from .._table.op import Loop, Reduction
from . import copy

_program = functools.lru_cache(maxsize=1024)(reduce_program)
_pair_program = functools.lru_cache(maxsize=256)(pair_program)
_Kind = tuple[Reduction, DType, DType, DType | None]  # Their arguments.


@functools.lru_cache(maxsize=1024)
def dtypes_of(op: Reduction, source: DType, wanted: DType | None) -> tuple[DType, DType]:
    """The dtype to which the elements are cast, and the result's.

    As in NumPy, `wanted` is both, unless the row gives one dtype whatever it is given, as argmax does.
    """

    def natural(dtype: DType) -> DType:
        return _program(op, dtype, dtype, None).ports[-1].value.dtype

    if wanted is None:
        return source, natural(source)
    follows = len({natural(dtype) for dtype in op.dtypes}) > 1 or natural(op.dtypes[0]).is_float
    return (wanted if follows else source), wanted


@functools.lru_cache(maxsize=1024)
def _parameter_types(op: Reduction, input_cast: DType) -> tuple[Loop, DType | None]:
    """The loop that its parameters are checked in, and the dtype of `count` if it reads that."""
    dtype = op.loop([input_cast]).dtype
    return op.loop_in(dtype.wide), parameter_dtypes(op, dtype).get("count")


def packed_parameters(op: Reduction, input_cast: DType, values: Sequence[object], count: int) -> bytes:
    loop, counting = _parameter_types(op, input_cast)
    packed = parameters.for_call(op, loop, {}, values)[1] if values else b""
    return packed + (parameters.pack(count, counting) if counting else b"")


@functools.lru_cache(maxsize=1024)
def reduced_shape(shape: Shape, axes: tuple[int, ...], keepdims: bool) -> Shape:
    return tuple(1 if axis in axes else n for axis, n in enumerate(shape) if keepdims or axis not in axes)


def empty_result(op: Reduction) -> float:
    if op.empty is None:
        raise ValueError(f"{op.name} of no elements has no value; the axes that it reduces must not be empty")
    return op.empty


def check_out(name: str, out: View, shape: Shape, dtype: DType) -> None:
    copy.check_target(name, out, shape)
    copy.check_cast(name, dtype, out, "pass dtype=")


def reduce(
    op: Reduction,
    x: View,
    axes: tuple[int, ...],
    keepdims: bool,
    dtype: DType | None,
    values: Sequence[object],
    out: View | None,
) -> View:
    """Reduce `x` over `axes`, or scan it along the only one."""
    input_cast, result_dtype = dtypes_of(op, x.dtype, dtype)
    shape = x.shape if op.is_scan else reduced_shape(x.shape, axes, keepdims)
    if out:
        check_out(op.name, out, shape, result_dtype)
    if (op.uses_index and len(axes) != 1) or not axes:
        x, axes = as_rows(x, axes), (len(x.shape) - len(axes),)
    count = math.prod([x.shape[axis] for axis in axes])
    if (trace := active.get()) and x.size:
        traced = shaping.reshape(trace.fold(op, x, axes, dtype, values), shape, None)
        if out:
            copy.assign(out, traced)
        return out or traced
    packed = packed_parameters(op, input_cast, [example_of(value) for value in values], count)
    filling = None if count or op.is_scan else encoding.cast(empty_result(op), result_dtype)

    with x.device._engine as engine:
        is_direct = (
            out and out.dtype is result_dtype and (out.storage is not x.storage or (op.is_scan and x.is_same(out)))
        )
        result = out if out and is_direct else empty_view(x.device, shape, result_dtype)
        if filling is not None:
            copy.fill(result, filling)
        elif x.size and copy.can_compile(engine) and engine.driver.has_uniform_buffers:
            _run(engine, (op, x.dtype, input_cast, result_dtype), x, axes, result, packed)
        elif x.size:
            _run_prebuilt(engine, op, x if input_cast is x.dtype else copy.copy(x, input_cast), axes, result, packed)
        if out:
            copy.assign(out, result)
        return out or result


def as_rows(x: View, axes: Sequence[int]) -> View:
    """With `axes` joined into a last one, in C order."""
    kept = [axis for axis in range(len(x.shape)) if axis not in axes]
    shape = (*(x.shape[axis] for axis in kept), math.prod(x.shape[axis] for axis in axes))
    return shaping.reshape(shaping.transpose(x, (*kept, *sorted(axes))), shape, None)


def along_rows(result: Layout, shape: Shape, axes: Sequence[int]) -> Layout:
    """A reduction's result, with or without the reduced axes, repeated along the rows that it comes from."""
    strides = iter([stride for length, stride in zip(result.shape, result.strides, strict=True) if length != 1])
    return Layout(
        shape, tuple(0 if axis in axes or n == 1 else next(strides) for axis, n in enumerate(shape)), result.offset
    )


def _run(engine: Engine, kind: _Kind, x: View, axes: tuple[int, ...], out: View, packed: bytes) -> None:
    def plan() -> RowPlan:
        program = _program(*kind)
        written = out.layout if program.is_scan else along_rows(out.layout, x.shape, axes)
        has_pairs = x.dtype.is_half and not program.is_scan and 2 * program.state_words <= MAX_STATE_WORDS
        if has_pairs and (layouts := _in_pairs(x.layout.canonical(), axes, written)):
            return RowPlan(engine, _pair_program(*kind), layouts, layouts["x"].shape, axes)
        return RowPlan(engine, program, {"x": x.layout, "out": written}, x.shape, axes)

    engine.recent_plans.get((kind, x.layout, axes, out.layout), plan).run((x.storage, out.storage, out.storage), packed)


def _in_pairs(x: Layout, axes: Sequence[int], out: Layout) -> dict[str, Layout] | None:
    """The layouts for `pair_program`, if columns lie two to a word. One by one, their loads cost too much."""
    across = next((axis for axis in range(len(x.shape)) if axis not in axes and variants.has_vectors(x, axis, 2)), None)
    if across is None:
        return None
    count = x.shape[across] // 2
    first = x.narrow(across, 0, count, 2)
    words = Layout(first.shape, tuple(stride // 2 for stride in first.strides), first.offset // 2)
    return {"x": words, **{f"out{n}": out.narrow(across, n, count, 2) for n in range(2)}}


def _run_prebuilt(engine: Engine, op: Reduction, x: View, axes: tuple[int, ...], out: View, packed: bytes) -> None:
    """The prebuilt kernels have kernels for the rows of matrices, in the wide dtypes."""
    loop = op.loop([x.dtype]).dtype
    rows = as_rows(x, axes)
    if not rows.is_whole or rows.dtype is not loop.wide:
        rows = copy.copy(rows, loop.wide)
    result = empty_view(x.device, rows.shape if op.is_scan else rows.shape[:-1], dtypes_of(op, loop.wide, None)[1])
    _run(engine, (op, loop.wide, loop.wide, None), rows, (len(rows.shape) - 1,), result, packed)
    if (natural := dtypes_of(op, loop, None)[1]) is not result.dtype:
        result = copy.copy(result, natural)
    out = as_rows(out, axes) if op.is_scan else out
    copy.assign(out, shaping.reshape(result, out.shape, None))
