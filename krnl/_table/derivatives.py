"""The derivatives of elementwise ops, as ops of their own. Higher ones are worked out from expressions."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .expression import Call, Expression, Name, Number, Operator, Select, Term
from .op import Argument, Op
from .reader import by_any_name
from .tables import builtin

_CONSTANT_ROUTINES = ("float_of",)  # It reads its float only for the dtype.


@dataclass(frozen=True, eq=False)
class Derivative(Op):
    """An op that gives the gradient of one input of another. Its other inputs are that op's, or its `result`."""

    order: int

    @property
    def cotangent(self) -> str:
        """The name of the input that takes the gradient of the op's result."""
        return _cotangent(self.order)


@functools.cache
def derivative(op: Op, name: str) -> Derivative:
    """The op for the gradient of one input. It takes only what it reads, so as to keep no more alive."""
    order, table = op.order + 1 if isinstance(op, Derivative) else 1, dict(op.table)
    if isinstance(op, Derivative):
        code = next(iter(op.expressions.values()))
        tangent = _Tangents(code, name, Name(_cotangent(order)), table).of(_inlined(code))
        code = Expression(code.text, (), (tangent or Number(0),))
    elif name in op.derivatives:
        code = op.derivatives[name]
    else:
        raise TypeError(f"{op.name} has no `derivative` by {name} in its row")
    if _cotangent(order) not in code.names:
        code = dataclasses.replace(code, results=(Operator("multiply", (Name(_cotangent(order)), code.results[0])),))
    own = [_cotangent(order), *["result"] * (order == 1)]
    changed: dict[str, Any] = {
        "name": f"{op.name}_by_{name}",
        "inputs": tuple(x for x in (*(Argument(x, required=True) for x in own), *op.inputs) if x.name in code.names),
        "expressions": {dtype: code for dtype in op.dtypes if dtype.is_float},
        "table": table,
        **{key: {} for key in ("promotes", "requires", "derivatives")},
    }
    return Derivative(
        **{field.name: getattr(op, field.name) for field in dataclasses.fields(Op)} | changed, order=order
    )


def _cotangent(order: int) -> str:
    return "grad" + "_" * (order - 1)


def _inlined(code: Expression) -> Term:
    """The result, with each name that the expression assigns replaced by its term."""
    scope: dict[str, Term] = {}
    known: dict[int, Term] = {}

    def replaced(term: Term) -> Term:
        if isinstance(term, Name | Number):
            return scope.get(term.name, term) if isinstance(term, Name) else term
        if id(term) not in known:
            changes = {"arguments": tuple(map(replaced, term.arguments))}
            if isinstance(term, Call):
                changes["keywords"] = tuple((key, replaced(x)) for key, x in term.keywords)  # type: ignore[misc]
            known[id(term)] = dataclasses.replace(term, **changes)  # type: ignore[arg-type]
        return known[id(term)]

    for name, term in code.assignments:
        scope[name] = replaced(term)
    return replaced(code.results[0])


class _Tangents:
    """Forward-mode differentiation of terms by one name. None stands for a tangent that is zero."""

    def __init__(self, code: Expression, name: str, seed: Term, table: dict[str, Op]) -> None:
        self._code, self._name, self._seed, self._table = code, name, seed, table
        self._known: dict[int, Term | None] = {}

    def of(self, term: Term) -> Term | None:
        if id(term) not in self._known:
            self._known[id(term)] = self._compute(term)
        return self._known[id(term)]

    def _compute(self, term: Term) -> Term | None:
        match term:
            case Name():
                return self._seed if term.name == self._name else None
            case Select(arguments=(condition, *sides)):
                first, second = map(self.of, sides)
                return Select((condition, first or Number(0), second or Number(0))) if first or second else None
            case Operator():
                op = by_any_name(builtin().values())[term.name]
                return self._through(op, dict(zip(op.input_names, term.arguments, strict=True)), term)
            case Call(is_routine=False):
                op = self._table[term.name]
                return self._through(op, op.signature.bind(*term.arguments, **dict(term.keywords)).arguments, term)
            case Call() if term.name not in _CONSTANT_ROUTINES and any(map(self.of, term.arguments)):
                raise TypeError(f"there is no gradient of so high an order, as the routine {term.name} has none")
        return None

    def _through(self, op: Op, given: Mapping[str, Term], result: Term) -> Term | None:
        """The chain rule. A derivative is linear in its cotangent, so it passes tangents forward too."""
        if op is builtin().get(op.name) and not op.derivatives:  # Its result is no float.
            return None
        total: Term | None = None
        for name in op.input_names:
            if name in given and (tangent := self.of(given[name])):
                by_input = derivative(op, name)
                self._table[key := f"{by_input.name}_{id(by_input)}"] = by_input
                known = {"result": result, **given, by_input.cotangent: tangent}
                keywords = tuple((x, known[x]) for x in by_input.signature.parameters if x in known)
                part = Call(key, (), keywords, is_routine=False, line=1)
                total = Operator("add", (total, part)) if total else part
        return total
