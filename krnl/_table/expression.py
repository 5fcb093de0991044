"""The expression language: a subset of Python, parsed into a small tree and never executed."""

from __future__ import annotations

import ast
import functools
import math
import textwrap
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

import numpy as np

MAX_CHARACTERS = 10_000
MAX_DEPTH = 100
MAX_INTEGER_BITS = 1023  # No dtype holds more.
ROUTINES = "shaders"  # `shaders.exp(x)` calls a routine in shaders/.
CONSTANTS = {"inf": math.inf, "nan": math.nan, "pi": math.pi}

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.FloorDiv: "floor_divide",
    ast.Mod: "remainder",
    ast.Pow: "pow",
    ast.LShift: "left_shift",
    ast.RShift: "right_shift",
    ast.USub: "negative",
    ast.BitAnd: "bitwise_and",
    ast.BitOr: "bitwise_or",
    ast.BitXor: "bitwise_xor",
    ast.Invert: "bitwise_not",
    ast.Eq: "equal",
    ast.NotEq: "not_equal",
    ast.Lt: "less",
    ast.LtE: "less_equal",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
    ast.And: "logical_and",
    ast.Or: "logical_or",
    ast.Not: "logical_not",
}


class ExpressionError(ValueError):
    """A mistake in an expression. `line` counts from 1 within its text."""

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Number:
    value: float  # Or complex.


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Operator:
    name: str  # As NumPy calls it: "add", "less".
    arguments: tuple[Term, ...]


@dataclass(frozen=True)
class Select:
    arguments: tuple[Term, Term, Term]  # Condition, then the values if true and if false.


@dataclass(frozen=True)
class Call:
    name: str
    arguments: tuple[Term, ...]
    keywords: tuple[tuple[str, Term], ...]
    is_routine: bool  # Otherwise a table op.
    line: int


Term: TypeAlias = Number | Name | Operator | Select | Call


@dataclass(frozen=True)
class Expression:
    text: str
    assignments: tuple[tuple[str, Term], ...]
    results: tuple[Term, ...]

    @functools.cached_property
    def names(self) -> frozenset[str]:
        """The names that it reads before it defines them, if it does."""

        def read_by(*terms: Term) -> frozenset[str]:
            return frozenset(term.name for term in Expression("", (), terms).terms() if isinstance(term, Name))

        names = read_by(*self.results)
        for name, term in reversed(self.assignments):
            names = names - {name} | read_by(term)
        return names

    def terms(self) -> Iterator[Term]:
        """Every term, each once."""
        pending = [*self.results, *(term for _, term in self.assignments)]
        seen = set()
        while pending:
            term = pending.pop()
            if id(term) in seen:
                continue
            seen.add(id(term))
            yield term
            if isinstance(term, Operator | Select | Call):
                pending.extend(term.arguments)
            if isinstance(term, Call):
                pending.extend(argument for _, argument in term.keywords)


def parse(text: str, names: Collection[str], results: int = 1, routines: Mapping[str, str] = {}) -> Expression:
    """Parse `name = expr` lines and the results, in which only `names` are defined at first.

    `routines` has the names that some routines go by outside this expression.
    """
    statements = syntax_tree(text).body
    return _Parser(textwrap.dedent(text).strip(), set(names), routines).parse(statements, results)


def syntax_tree(text: str) -> ast.Module:
    if len(text) > MAX_CHARACTERS:
        raise ExpressionError(f"an expression may have {MAX_CHARACTERS} characters, not {len(text)}")
    text = textwrap.dedent(text).strip()
    try:
        return ast.parse(text)
    except SyntaxError as error:
        raise ExpressionError(f"{error.msg} in `{(error.text or text).strip()}`", error.lineno or 1) from None
    except (MemoryError, RecursionError, ValueError):
        raise ExpressionError("this is not an expression that can be parsed") from None


@dataclass
class _Parser:
    text: str
    names: set[str]
    routines: Mapping[str, str]

    def parse(self, statements: list[ast.stmt], count: int) -> Expression:
        if not statements:
            raise ExpressionError("the expression is empty")
        *leading, last = statements
        assignments = []
        for statement in leading:
            match statement:
                case ast.Assign(targets=[ast.Name(id=name)], value=value):
                    assignments.append((name, self.term(value, 0)))
                    self.names.add(name)
                case _:
                    self.refuse(statement, "only `name = expression` may come before the result")
        if not isinstance(last, ast.Expr):
            self.refuse(last, "the last line must be the result")
        results = last.value.elts if count > 1 and isinstance(last.value, ast.Tuple) else [last.value]
        if len(results) != count:
            self.refuse(last, f"there must be {count} results, with commas between them")
        return Expression(self.text, tuple(assignments), tuple(self.term(result, 0) for result in results))

    def term(self, node: ast.expr, depth: int) -> Term:
        if depth > MAX_DEPTH:
            raise ExpressionError(f"an expression may nest {MAX_DEPTH} deep; name a part of it", node.lineno)

        def terms(*nodes: ast.expr) -> tuple[Term, ...]:
            return tuple(self.term(child, depth + 1) for child in nodes)

        match node:
            case ast.Constant(value=int() as whole) if whole.bit_length() > MAX_INTEGER_BITS:
                raise ExpressionError(f"an integer may have {MAX_INTEGER_BITS} bits; write it as a float", node.lineno)
            case ast.Constant(value=int() | float() | complex() as value):
                return Number(value)  # type: ignore[arg-type]
            case ast.Attribute(value=number, attr="real" | "imag" as part):
                return Call(part, terms(number), (), True, node.lineno)
            case ast.Name(id=name) if name in self.names:
                return Name(name)
            case ast.Name(id=name) if name in CONSTANTS:
                return Number(CONSTANTS[name])
            case ast.Name():
                self.refuse(node, f"unknown name; the names here are {', '.join(sorted(self.names))}")
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return terms(operand)[0]
            case ast.UnaryOp(op=operator, operand=operand):
                (argument,) = terms(operand)
                if isinstance(operator, ast.USub) and isinstance(argument, Number):
                    return Number(-argument.value)
                return Operator(self.operator(node, operator), (argument,))
            case ast.BinOp(left=left, op=operator, right=right):
                return Operator(self.operator(node, operator), terms(left, right))
            case ast.BoolOp(op=operator, values=values):
                return _chain(self.operator(node, operator), terms(*values))
            case ast.Compare(left=left, ops=operators, comparators=rest):
                sides = terms(left, *rest)
                pairs = (Operator(self.operator(node, op), sides[i : i + 2]) for i, op in enumerate(operators))
                return _chain("logical_and", tuple(pairs))
            case ast.IfExp(test=test, body=body, orelse=orelse):
                condition, if_true, if_false = terms(test, body, orelse)
                return Select((condition, if_true, if_false))
            case ast.Call(func=function, args=arguments, keywords=keywords) if all(k.arg for k in keywords):
                named = tuple((str(keyword.arg), terms(keyword.value)[0]) for keyword in keywords)
                if len(dict(named)) < len(named):
                    self.refuse(node, "a keyword is repeated")
                match function:
                    case ast.Name(id=name):
                        return Call(name, terms(*arguments), named, False, node.lineno)
                    case ast.Attribute(value=ast.Name(id=owner), attr=name) if owner == ROUTINES and not named:
                        return Call(self.routines.get(name, name), terms(*arguments), (), True, node.lineno)
        self.refuse(node, "this is not part of the expression language")

    def operator(self, node: ast.expr, operator: ast.AST) -> str:
        if type(operator) not in _OPERATORS:
            self.refuse(node, "this operator is not part of the expression language")
        return _OPERATORS[type(operator)]

    def refuse(self, node: ast.expr | ast.stmt, reason: str) -> NoReturn:
        raise ExpressionError(f"`{ast.get_source_segment(self.text, node)}`: {reason}", node.lineno)


def _chain(operator: str, terms: tuple[Term, ...]) -> Term:
    """Join terms by an associative operator, as a balanced tree so that it stays shallow."""
    if len(terms) == 1:
        return terms[0]
    middle = len(terms) // 2
    return Operator(operator, (_chain(operator, terms[:middle]), _chain(operator, terms[middle:])))


def evaluate_on_host(expression: Expression, values: Mapping[str, Any], xp: Any = np) -> Any:
    """Compute on the host an expression without calls: a row's conditions and error bounds."""
    scope = dict(values)
    known: dict[int, Any] = {}  # A chain of comparisons shares its middle terms, and chains nest.

    def value(term: Term) -> Any:
        if id(term) not in known:
            known[id(term)] = compute(term)
        return known[id(term)]

    def compute(term: Term) -> Any:
        match term:
            case Number():
                return term.value
            case Name():
                return scope[term.name]
            case Select():
                return xp.where(*map(_bounded, map(value, term.arguments)))
            case Operator():
                try:
                    return getattr(xp, term.name)(*map(_bounded, map(value, term.arguments)))
                except (OverflowError, TypeError, ValueError) as error:
                    raise ExpressionError(f"`{expression.text}` cannot be computed: {error}") from None
        raise ExpressionError(f"{term.name} cannot be called on the host")

    for name, term in expression.assignments:
        scope[name] = value(term)
    return value(expression.results[0])


def _bounded(value: Any) -> Any:
    """NumPy hands an integer beyond 64 bits to Python, whose powers and shifts can take for ever."""
    return float(value) if isinstance(value, int) and not -(1 << 63) <= value < 1 << 64 else value
