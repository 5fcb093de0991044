"""Table ops on views and scalars."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from .._base.dtypes import DType, comparable_number
from .._base.tracing import active
from .._codegen.elementwise import op_function, op_kernel_name
from .._core.device import Device
from .._core.view import View, allocate, empty_view
from .._launch import parameters
from .._launch.plan import Plan, result_shape
from .._runtime.engine import Engine
from .._table.op import Loop, Op
from . import copy


class Scalar(NamedTuple):
    value: float | None  # None for an optional input that was left out.
    dtype: DType | None = None  # None for a Python number, which is weak.


Operand: TypeAlias = View | Scalar


@dataclass(frozen=True, slots=True)
class _Call:
    """How an op runs on operands of certain kinds."""

    loop: Loop
    plan: Plan
    result: DType
    # Whether the kernel itself converts dtypes, takes scalars and follows strides. The prebuilt one does not.
    is_specialized: bool


def apply(op: Op, operands: Sequence[Operand], values: Sequence[object], out: View | None, device: Device) -> View:
    """`op` of `operands`, with `values` for its parameters."""
    if trace := active.get():
        return trace.apply(op, operands, values, out)  # type: ignore[no-any-return]
    views = [x for x in operands if isinstance(x, View)]
    has_scalars = len(views) < len(operands)
    if has_scalars and op.compares:
        operands = comparable(*operands)
    shape = result_shape(op.name, views, out) if views or out else ()
    with device._engine as engine:
        kinds = [x.dtype if isinstance(x, View) else (x.dtype, type(x.value)) for x in operands]
        key: tuple[object, ...] = (op, out.dtype if out else None, *kinds)
        call: _Call = engine.plans.get(key) or engine.plans.setdefault(key, _plan(engine, op, operands, out))
        given = (
            {name: x.value for name, x in zip(op.input_names, operands, strict=True) if isinstance(x, Scalar)}
            if has_scalars
            else {}
        )
        if call.is_specialized:
            packed = parameters.for_kernel(op, call.loop, given, values) if given or values else b""
            out = out or allocate(device, shape, call.result)
            call.plan.run(engine, views, out, packed)
            return out

        scalars, packed = parameters.for_call(op, call.loop, given, values)
        inputs = []
        for name, x, dtype in zip(op.input_names, operands, call.loop.inputs, strict=True):
            if isinstance(x, Scalar):
                copy.fill(x := empty_view(device, shape, dtype), scalars[name])
            inputs.append(x if x.is_whole and (x.dtype, x.shape) == (dtype, shape) else copy.copy(x, dtype, shape))
        result = out if out and out.is_whole and out.dtype is call.result else empty_view(device, shape, call.result)
        call.plan.run(engine, inputs, result, packed)
        if out:
            copy.assign(out, result)
        return out or result


def _plan(engine: Engine, op: Op, operands: Sequence[Operand], out: View | None) -> _Call:
    loop = op.loop([x.dtype or (x.value if isinstance(x, Scalar) else None) for x in operands])
    function, name = op_function(op, loop), op_kernel_name(op, loop.inputs)
    result = function.result.dtype
    if out:
        copy.check_cast(op.name, result, out)
    inputs = tuple(x.dtype if isinstance(x, View) else None for x in operands)
    output = out.dtype if out else result
    is_specialized = copy.can_compile(engine) and any(inputs)
    if is_specialized and (inputs, output) != (loop.inputs, result):
        function, name = op_function(op, loop, inputs, output), f"{op_kernel_name(op, inputs)}_to_{output}"
    return _Call(loop, Plan(engine, name, function), result, is_specialized)


def comparable(first: Operand, second: Operand) -> tuple[Operand, Operand]:
    def beside(x: Operand, other: Operand) -> Operand:
        if isinstance(x, Scalar) and x.dtype is None and x.value is not None and other.dtype:
            return Scalar(comparable_number(x.value, other.dtype))
        return x

    return beside(first, second), beside(second, first)
