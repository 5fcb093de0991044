"""The functions of single table ops and casts, and the base set of kernels that covers them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeAlias

from .. import _dtypes, _table
from .._dtypes import DType
from .._errors import CompileError
from .._op import Op
from . import kernel
from .function import Function
from .kernel import Kernel

Maker: TypeAlias = Callable[[], Kernel]


def op_function(op: Op, dtype: DType, inputs: Sequence[DType] = (), output: DType | None = None) -> Function:
    """`op` run in `dtype`. Inputs and the output of other dtypes are converted in the kernel."""
    function = Function()
    operands = [function.input(*pair) for pair in zip(op.inputs, inputs or [dtype] * len(op.inputs), strict=True)]
    parameters = [function.parameter(p.name, p.dtype or dtype.compute) for p in op.parameters]
    try:
        result = function.apply(op, [function.convert(operand, dtype) for operand in operands], parameters)
    except (TypeError, ValueError) as error:
        raise CompileError(f"{op.origin}: op {op.name!r} in {dtype}: {error}") from None
    if output not in (None, result.dtype):
        # Rounding to the op's own dtype first gives the bits that a temporary would.
        result = function.cast(function.cast(result, result.dtype), output)
    function.output(result)
    return function


def cast_function(source: DType, target: DType) -> Function:
    function = Function()
    function.output(function.convert(function.input("x", source), target))
    return function


def fill_function(dtype: DType) -> Function:
    function = Function()
    function.output(function.parameter("value", dtype))
    return function


def arange_function(dtype: DType) -> Function:
    function = Function()
    start, step = function.parameter("start", dtype.compute), function.parameter("step", dtype.compute)
    distance = function.operator("multiply", [function.cast(function.index(), dtype.compute), step])
    function.output(function.convert(function.operator("add", [start, distance]), dtype))
    return function


def kernel_name(name: str, *dtypes: DType) -> str:
    return "_".join([name, *map(str, dtypes)])


def _dense(name: str, build: Callable[..., Function], *dtypes: DType) -> Kernel:
    return kernel.dense(kernel_name(name, *dtypes), build(*dtypes))


def base_set() -> Iterator[tuple[str, Maker]]:
    """What a wheel carries, as (group, maker): with these kernels, every op runs without a compiler."""
    yield "runtime", partial(kernel.probe, float64=False)
    yield "runtime", partial(kernel.probe, float64=True)
    yield "runtime", kernel.copy
    for source in _dtypes.ALL:
        if source.kind == "unsigned":
            yield "fill", partial(_dense, "fill", fill_function, source)
        if source.kind != "bool":
            yield "arange", partial(_dense, "arange", arange_function, source)
        for target in _dtypes.ALL:
            yield "cast", partial(_dense, "cast", cast_function, source, target)
    for op in _table.builtin().values():
        for dtype in op.dtypes:
            yield op.name, partial(_dense, op.name, partial(op_function, op), dtype)
