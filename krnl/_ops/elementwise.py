"""Table ops and casts on views."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from .. import _dtypes, _view
from .._codegen import compiler
from .._codegen.elementwise import cast_function, kernel_name, op_function
from .._dtypes import DType
from .._op import Op
from .._runtime.engine import Engine
from .._view import View
from . import parameters
from .launch import Plan


def apply(op: Op, inputs: Sequence[View], values: Sequence[object], out: View | None) -> View:
    """`op` of `inputs`, with `values` for its parameters."""
    first = inputs[0]
    for other in (*inputs[1:], *([out] if out else [])):
        check_out(op.name, first, other)
    with first.device._engine as engine:
        key = (op, out and out.dtype, *(x.dtype for x in inputs))
        if key not in engine.plans:
            engine.plans[key] = _plan(engine, op, [x.dtype for x in inputs], out.dtype if out else None)
        dtype, plan, input_dtypes = engine.plans[key]
        packed = parameters.pack_for(op, dtype, values) if values else b""
        inputs = [x if x.dtype is read else cast(x, read) for x, read in zip(inputs, input_dtypes, strict=True)]
        is_direct = out is not None and out.dtype is plan.output_dtype
        result = out if out is not None and is_direct else _view.empty(first.device, first.shape, plan.output_dtype)
        plan.run(engine, (*inputs, result), packed)
    return result if out is None or is_direct else cast(result, out.dtype, out)


def check_out(name: str, x: View, out: View) -> None:
    if out.device is not x.device:
        raise ValueError(f"{name}: out is on another device than the input; use to_device")
    if out.shape != x.shape:
        raise ValueError(f"{name}: out has the shape {out.shape}, but the result has {x.shape}")


def _plan(engine: Engine, op: Op, inputs: list[DType], output: DType | None) -> tuple[DType, Plan, list[DType]]:
    """The dtype that the op runs in, its kernel, and the dtypes that the kernel reads."""
    dtype = op.loop(functools.reduce(_dtypes.promote, inputs))
    function = op_function(op, dtype)
    result, plain = function.outputs[0].dtype, [dtype] * len(inputs)
    output = output or result
    if not _dtypes.can_cast_same_kind(result, output):
        raise TypeError(f"{op.name} gives {result.numpy}, which out cannot hold as {output.numpy}; use astype")
    # Converting inside the kernel saves a temporary, but only the plain kernel is prebuilt.
    if (inputs, output) == (plain, result) or compiler.find() is None:
        return dtype, Plan(engine, kernel_name(op.name, dtype), function), plain
    return (
        dtype,
        Plan(engine, kernel_name(op.name, *inputs, output), op_function(op, dtype, inputs, output)),
        inputs,
    )


def cast(x: View, dtype: DType, out: View | None = None) -> View:
    with x.device._engine as engine:
        key = ("cast", x.dtype, dtype)
        if key not in engine.plans:
            engine.plans[key] = Plan(engine, kernel_name(*key), cast_function(x.dtype, dtype))
        out = out or _view.empty(x.device, x.shape, dtype)
        engine.plans[key].run(engine, (x, out), b"")
    return out
