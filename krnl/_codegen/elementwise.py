"""The functions of single table ops, casts and fills."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from .._base.dtypes import DType
from .._base.errors import CompileError
from .._table.op import Loop, Op
from .function import ScalarFunction, Value


def op_function(op: Op, loop: Loop, inputs: Sequence[DType | None] = (), output: DType | None = None) -> ScalarFunction:
    """Return the function of `op` in `loop`. Operands of other dtypes are converted; an input of None is a scalar."""
    function = ScalarFunction()
    operands = [
        function.convert(function.input(name, given), dtype) if given else function.parameter(name, dtype)
        for name, dtype, given in zip(op.input_names, loop.inputs, inputs or loop.inputs, strict=True)
    ]
    parameters = [function.parameter(p.name, p.dtype or loop.dtype.parameter) for p in op.parameters]
    result = inlined(function, op, loop, operands, parameters)
    if output not in (None, result.dtype):
        # Rounding to the op's own dtype first gives the bits that a temporary would.
        result = function.cast(function.cast(result, result.dtype), output)
    return function.returning(result)


def inlined(
    function: ScalarFunction, op: Op, loop: Loop, operands: Sequence[Value], parameters: Sequence[Value]
) -> Value:
    """Inline an op as `ScalarFunction.inline` does, and report a mistake in its row as such."""
    try:
        return function.inline(op, loop, operands, parameters)
    except (TypeError, ValueError) as error:
        raise CompileError(f"{op.origin}: op {op.name!r} in {loop.dtype}: {error}") from None
    except RecursionError:
        raise CompileError(f"{op.origin}: op {op.name!r}: its calls nest too deeply; flatten them") from None


@functools.lru_cache(maxsize=4096)
def result_dtype(op: Op, loop: Loop) -> DType:
    return op_function(op, loop).result.dtype


@functools.cache
def cast_function(source: DType, target: DType) -> ScalarFunction:
    function = ScalarFunction()
    return function.returning(function.convert(function.input("x", source), target))


@functools.cache
def fill_function(dtype: DType) -> ScalarFunction:
    function = ScalarFunction()
    return function.returning(function.parameter("value", dtype))


@functools.cache
def arange_function(dtype: DType) -> ScalarFunction:
    function = ScalarFunction()
    start, step = function.parameter("start", dtype.compute), function.parameter("step", dtype.compute)
    distance = function.operator("multiply", [function.cast(function.index(), dtype.compute), step])
    return function.returning(function.convert(function.operator("add", [start, distance]), dtype))


def kernel_name(name: str, *dtypes: DType | None) -> str:
    return "_".join([name, *(dtype.name if dtype else "scalar" for dtype in dtypes)])


def op_kernel_name(op: Op, inputs: Sequence[DType | None]) -> str:
    return kernel_name(op.name, *(inputs if len(set(inputs)) > 1 else inputs[:1]))
