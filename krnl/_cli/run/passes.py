"""Splitting an expression into passes over its arrays: one for each reduction, and one for the result."""

from __future__ import annotations

import ast
import inspect
import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy.typing as npt

from ... import _table
from ..._base.dtypes import DType, common_dtype, to_dtype
from ..._base.layout import Shape, broadcast_shapes, to_axes
from ..._codegen.function import ScalarFunction
from ..._core.primitive import Spec
from ..._functions.problem import check_names, returning_operation
from ..._primitives.reduce import dtypes_of, reduced_shape
from ..._table.expression import MAX_DEPTH, syntax_tree
from ..._table.op import Op, Reduction


class Reducing(NamedTuple):
    """A call of a reduction, whose result later passes read as the array `name`."""

    name: str
    op: Reduction
    axes: tuple[int, ...]
    values: Sequence[Any]  # Of the op's parameters.
    result: Spec


@dataclass(frozen=True)
class Pass:
    """An elementwise function of some arrays and numbers. Its values are reduced, or else are the output."""

    function: ScalarFunction
    inputs: Sequence[str]
    numbers: Mapping[str, complex]
    shape: Shape
    reducing: Reducing | None = None

    @property
    def dtype(self) -> DType:
        return self.function.result.dtype


def plan(
    expression: str,
    arrays: Mapping[str, npt.NDArray[Any]],
    numbers: Mapping[str, complex],
    ops: Mapping[str, Op],
    compute: DType | None,
    output: str | None,
) -> list[Pass]:
    """Check the whole expression, and return its passes in the order in which they must run."""
    check_names(list(arrays), list(numbers))
    files = {name: Spec(x.shape, to_dtype(x.dtype)) for name, x in arrays.items()}
    planner = _Planner(files, numbers, ops, compute or common_dtype([x.dtype for x in files.values()]))
    tree = syntax_tree(expression)
    if not any(map(planner.reduction_of, ast.walk(tree))):
        return [planner.elementwise(expression, [*files, *numbers], output)]
    return planner.split(tree, output)


class _Planner(ast.NodeTransformer):
    """Replaces each call of a reduction with the name of its result, innermost first."""

    def __init__(
        self, files: Mapping[str, Spec], numbers: Mapping[str, complex], ops: Mapping[str, Op], compute: DType
    ) -> None:
        self._files, self._numbers, self._ops, self._compute = files, numbers, ops, compute
        self._results: dict[str, Spec] = {}
        self._passes: list[Pass] = []
        self._earlier: list[ast.stmt] = []  # The lines before the one that is being visited.
        self._taken = {*files, *numbers}

    def split(self, tree: ast.Module, output: str | None) -> list[Pass]:
        self._taken |= _names(tree)
        try:
            for statement in tree.body:
                self._earlier.append(self.visit(statement))
            return [*self._passes, self.elementwise(*_standing_alone(self._earlier), output)]
        except RecursionError:
            raise ValueError(f"an expression may nest {MAX_DEPTH} deep; name a part of it") from None

    def reduction_of(self, node: ast.AST) -> Reduction | None:
        op = self._ops.get(node.func.id) if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else None
        return op if isinstance(op, Reduction) else None

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if not (op := self.reduction_of(node)):
            return node
        try:
            x, axis, keepdims, values = _arguments(op, node, self._numbers)
            mapped = self.elementwise(*_standing_alone([*self._earlier, ast.Expr(x)]), None)
            axes = tuple(sorted(to_axes(axis, len(mapped.shape))))
            result = Spec(reduced_shape(mapped.shape, axes, keepdims), dtypes_of(op, mapped.dtype, None)[1])
        except (TypeError, ValueError) as error:
            raise ValueError(f"in `{ast.unparse(node)[:200]}`: {error}") from None
        name = next(name for n in itertools.count(1) if (name := f"{op.name}{n}") not in self._taken)
        self._taken.add(name)
        self._results[name] = result
        self._passes.append(replace(mapped, reducing=Reducing(name, op, axes, values, result)))
        return ast.Name(name, ast.Load())

    def elementwise(self, text: str, reads: Collection[str], output: str | None) -> Pass:
        """Files are cast to the compute type, and the results of reductions keep their own."""
        arrays = {name: x for name, x in {**self._files, **self._results}.items() if name in reads}
        numbers = {name: x for name, x in self._numbers.items() if name in reads}
        compute = common_dtype([self._compute, *(x.dtype for name, x in arrays.items() if name in self._results)])
        function = ScalarFunction()
        scope = {name: function.input(name, x.dtype) for name, x in arrays.items()}
        scope |= {name: function.convert(x, self._compute) for name, x in scope.items() if name in self._files}
        scope |= {name: function.parameter(name, compute.compute).standing_for(compute) for name in numbers}
        # The others are there only for the message that lists the names.
        unread = dict.fromkeys({*self._files, *self._numbers} - scope.keys(), 0)
        returning_operation(function, text, {**scope, **unread}, self._ops, compute, output)
        if not 0 < len(arrays) <= _table.MAX_ARGUMENTS:
            raise ValueError(f"`{text[:200]}` must read from 1 to {_table.MAX_ARGUMENTS} arrays, not {len(arrays)}")
        return Pass(function, list(arrays), numbers, broadcast_shapes([x.shape for x in arrays.values()]))


def _arguments(op: Reduction, call: ast.Call, numbers: Mapping[str, complex]) -> tuple[ast.expr, Any, bool, list[Any]]:
    """What a call reduces, its `axis` and `keepdims`, and the values of the op's parameters."""
    if op.is_scan:
        raise ValueError("`krnl run` takes elementwise ops and reductions, but no scans; call it from Python")
    if op.name in ("max", "min") and len(call.args) > 1:
        raise ValueError(f"write {op.name}imum(a, b) to compare two values, or {op.name}(x, axis=...) to reduce")
    parameter = inspect.Parameter
    options = {"keepdims": False} | {x.name: parameter.empty if x.required else x.default for x in op.parameters}
    signature = inspect.Signature(
        [
            parameter("x", parameter.POSITIONAL_OR_KEYWORD),
            parameter("axis", parameter.POSITIONAL_OR_KEYWORD, default=None),
            *(parameter(name, parameter.KEYWORD_ONLY, default=default) for name, default in options.items()),
        ]
    )
    try:
        given = signature.bind(*call.args, **{str(keyword.arg): keyword.value for keyword in call.keywords}).arguments
    except TypeError as error:
        raise TypeError(f"{op.name}{signature}: {error}") from None
    x = given.pop("x")
    values = options | {name: _constant(name, node, numbers) for name, node in given.items()}
    return x, values.get("axis"), bool(values["keepdims"]), [values[each.name] for each in op.parameters]


def _constant(name: str, node: ast.expr, numbers: Mapping[str, complex]) -> Any:
    try:
        return numbers[node.id] if isinstance(node, ast.Name) else ast.literal_eval(node)
    except (KeyError, ValueError):
        raise ValueError(f"{name} must be a constant, and `{ast.unparse(node)}` is none") from None


def _standing_alone(statements: Sequence[ast.stmt]) -> tuple[str, set[str]]:
    """The text of the last statement, after the assignments that it needs; and the other names that they read."""
    *earlier, last = statements
    kept, reads = [last], _names(last)
    for statement in reversed(earlier):
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                if name in reads:
                    kept.append(statement)
                    reads = reads - {name} | _names(value)
            case _:
                kept.append(statement)  # For the parser to refuse.
    return "\n".join(map(ast.unparse, reversed(kept))), reads


def _names(tree: ast.AST) -> set[str]:
    """The names of values, which those of functions are not."""
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in called}
