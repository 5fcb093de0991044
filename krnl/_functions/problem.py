"""Problem: a user's elementwise operation, checked and turned into a function."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .. import _table
from .._base.dtypes import DType, DTypeLike, common_dtype, to_dtype
from .._codegen.function import Operand, ScalarFunction
from .._table.checks import call_problem, name_problem
from .._table.expression import Call, ExpressionError, parse
from .._table.op import Op

# Arguments of ElementwiseKernel.launch, beside which parameters are passed by name.
_LAUNCH_ARGUMENTS = ("lens", "input_strides", "output_strides", "inputs")


class Problem:
    """The inputs, dtypes and expression of an ElementwiseKernel.

    Args:
        inputs: A mapping from names to dtypes.
        compute: The dtype that each input is converted to, by default their promoted dtype.
        output: The dtype that the result is converted to, by default its own.
        operation: The expression to evaluate, in the language of ops.yaml.
        params: The names of scalars that are passed at each call. They have the compute type, unless this maps them
            to dtypes.

    Example:
        >>> krnl.Problem({"a": "f16", "b": "f32"}, operation="a * exp(b)").output
        dtype('float32')
    """

    def __init__(
        self,
        inputs: Mapping[str, DTypeLike],
        compute: DTypeLike | None = None,
        output: DTypeLike | None = None,
        operation: str | None = None,
        params: Iterable[str] | Mapping[str, DTypeLike] | None = None,
    ) -> None:
        if not isinstance(inputs, Mapping) or not inputs:
            raise TypeError('inputs must map at least one name to its dtype, as in {"x": "f32"}')
        if not isinstance(operation, str):
            raise TypeError('operation must be the text of an expression, as in "a * exp(b)"')
        if isinstance(params, str):
            raise TypeError(f"params is a list of names, as in [{params!r}]")
        typed = dict(params) if isinstance(params, Mapping) else {}
        parameter_names = [] if params is None else list(params)
        check_names(list(inputs), parameter_names)

        self._inputs = {name: to_dtype(dtype) for name, dtype in inputs.items()}
        self._compute = common_dtype([*self._inputs.values()]) if compute is None else to_dtype(compute)
        self._parameters = {
            name: self._compute.compute if typed.get(name) is None else to_dtype(typed[name])
            for name in parameter_names
        }
        self._operation = operation
        self._typed = {name for name in typed if typed[name] is not None}
        self._function = self._build(output)

    @property
    def inputs(self) -> dict[str, np.dtype[Any]]:
        """The dtype of each array, by its name."""
        return {name: dtype.numpy for name, dtype in self._inputs.items()}

    @property
    def params(self) -> dict[str, np.dtype[Any]]:
        """The dtype of each scalar, by its name."""
        return {name: dtype.numpy for name, dtype in self._parameters.items()}

    @property
    def compute(self) -> np.dtype[Any]:
        """The dtype that the inputs are converted to."""
        return self._compute.numpy

    @property
    def output(self) -> np.dtype[Any]:
        """The dtype of the result."""
        return self._function.result.dtype.numpy

    @property
    def operation(self) -> str:
        """The expression's text."""
        return self._operation

    def __reduce__(self) -> tuple[Any, ...]:
        return Problem, tuple(self._arguments().values())

    def __repr__(self) -> str:
        return f"Problem({', '.join(f'{name}={value!r}' for name, value in self._arguments().items())})"

    def _arguments(self) -> dict[str, object]:
        """Return the arguments that make this Problem again."""
        params = {name: dtype.name if name in self._typed else None for name, dtype in self._parameters.items()}
        return {
            "inputs": {name: dtype.name for name, dtype in self._inputs.items()},
            "compute": self._compute.name,
            "output": self._function.result.dtype.name,
            "operation": self._operation,
            "params": params if self._typed else list(params),
        }

    def _build(self, output: DTypeLike | None) -> ScalarFunction:
        function = ScalarFunction()
        scope = {name: function.convert(function.input(name, d), self._compute) for name, d in self._inputs.items()}
        for name, dtype in self._parameters.items():
            value = function.parameter(name, dtype)
            scope[name] = value if name in self._typed else value.standing_for(self._compute)
        ops = _table.by_any_name(_table.builtin().values())
        return returning_operation(function, self._operation, scope, ops, self._compute, output)


def returning_operation(
    function: ScalarFunction,
    operation: str,
    scope: Mapping[str, Operand],
    ops: Mapping[str, Op],
    compute: DType,
    output: DTypeLike | None,
) -> ScalarFunction:
    """Finish `function` with a user's expression over the values in `scope`. Errors quote the user's text."""
    try:
        expression = parse(operation, scope)
        for term in expression.terms():
            if isinstance(term, Call) and (problem := call_problem(term, ops, routines=("real", "imag"))):
                raise ExpressionError(problem, term.line)
    except ExpressionError as error:
        lines = operation.strip().splitlines() or [""]
        line = lines[min(error.line, len(lines)) - 1].strip()[:200]
        reason = str(error).removeprefix(f"`{line}`: ")
        raise ValueError(f"line {error.line} of the operation, `{line}`: {reason}") from None

    target = None if output is None else to_dtype(output)
    try:
        result = function.typed(function.evaluate(expression, scope, ops, compute), compute)
    except (TypeError, ValueError) as error:
        raise type(error)(f"in the operation `{expression.text[:200]}`: {error}") from None
    return function.returning(function.convert(result, target or result.dtype))


def check_names(inputs: list[str], parameters: list[str]) -> None:
    if max(len(inputs), len(parameters)) > _table.MAX_ARGUMENTS:
        raise ValueError(f"a Problem may have {_table.MAX_ARGUMENTS} inputs and as many parameters")
    for name in (*inputs, *parameters):
        if not isinstance(name, str):
            raise TypeError(f"a name is a str, not {name!r}")
        if problem := name_problem(name):
            raise ValueError(problem)
        if (inputs + parameters).count(name) > 1 or (name in parameters and name in _LAUNCH_ARGUMENTS):
            raise ValueError(f"the name {name!r} is taken; choose another")
