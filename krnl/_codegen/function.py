"""The body of a kernel: what happens to one element, as a list of GLSL statements.

Every operator, op and cast becomes calls to the routines in shaders/. A table op is inlined, so a
single op, a fused chain and a user's kernel are all built the same way.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from .. import _bits, _dtypes, _shaders
from .._dtypes import BOOL, F32, F64, I32, U32, DType
from .._expression import Call, Expression, Name, Number, Operator, Select, Term
from .._op import Op
from .._table import WIDTH

MAX_STATEMENTS = 4096
_MIRRORED = {"greater": "less", "greater_equal": "less_equal"}


def register_type(dtype: DType) -> str:
    """The GLSL type that holds a value. shaders/README.md says how."""
    if dtype.is_float:
        return "f64" if dtype is F64 else "float"
    return "bool" if dtype is BOOL else "uvec2" if dtype.size == 8 else "uint"


@dataclass(frozen=True)
class Value:
    glsl: str
    dtype: DType


# A Python number is weak: it takes the dtype of the values that it meets.
Operand: TypeAlias = Value | float


@dataclass
class Function:
    inputs: list[Value] = field(default_factory=list)
    parameters: list[Value] = field(default_factory=list)
    outputs: list[Value] = field(default_factory=list)
    statements: dict[str, Value] = field(default_factory=dict)  # By right-hand side, so each is computed once.
    uses_index: bool = False
    includes: dict[str, None] = field(default_factory=dict)
    _unrounded: dict[Value, Value] = field(default_factory=dict)
    _inlined: dict[tuple[object, ...], Value] = field(default_factory=dict)

    def input(self, name: str, dtype: DType) -> Value:
        self.inputs.append(Value(_identifier("in", len(self.inputs), name), dtype))
        return self.inputs[-1]

    def parameter(self, name: str, dtype: DType) -> Value:
        self.parameters.append(Value(_identifier("param", len(self.parameters), name), dtype))
        return self.parameters[-1]

    def index(self) -> Value:
        """The element's place in the flattened output."""
        self.uses_index = True
        self.includes["int64/words.glsl"] = None
        return Value("index", _dtypes.U64)

    def output(self, value: Value) -> None:
        # Storing a half rounds it, so a cast just before need not.
        self.outputs.append(self._unrounded.get(value, value))

    def apply(self, op: Op, inputs: Sequence[Operand], parameters: Sequence[Operand]) -> Value:
        """Inline a table op."""
        key = (op, *map(repr, (*inputs, *parameters)))  # By text, since 0.0 == -0.0 == 0.
        if key in self._inlined:
            return self._inlined[key]
        dtype = op.loop(result_type(inputs))
        scope: dict[str, Operand] = {WIDTH: dtype.bits}
        scope |= {name: self.convert(value, dtype) for name, value in zip(op.inputs, inputs, strict=True)}
        for parameter, value in zip(op.parameters, parameters, strict=True):
            # A half is held in a float, so a half op's parameter can pass for one without being rounded.
            held = self.convert(value, parameter.dtype or dtype.compute)
            scope[parameter.name] = Value(held.glsl, parameter.dtype or dtype)
        result = self.evaluate(op.expressions[dtype], scope, op.table, dtype)
        self._inlined[key] = result if isinstance(result, Value) else self.convert(result, dtype)
        return self._inlined[key]

    def evaluate(
        self, expression: Expression, names: Mapping[str, Operand], ops: Mapping[str, Op], dtype: DType
    ) -> Operand:
        """Inline an expression. Numbers that meet no value take `dtype`."""
        scope = dict(names)

        def typed(terms: Sequence[Term]) -> list[Operand]:
            operands = [value(term) for term in terms]
            if any(isinstance(operand, Value) for operand in operands):
                return operands
            return [self.convert(operand, result_type([Value("", dtype), *operands])) for operand in operands]

        def value(term: Term) -> Operand:
            match term:
                case Number():
                    return term.value
                case Name():
                    return scope[term.name]
                case Select():
                    return self.select(value(term.arguments[0]), *typed(term.arguments[1:]))
                case Operator():
                    return self.operator(term.name, typed(term.arguments))
                case Call(is_routine=True):
                    return self.routine(term.name, typed(term.arguments))
            op = ops[term.name]
            given = op.signature.bind(*term.arguments, **dict(term.keywords)).arguments
            parameters = [value(given[p.name]) if p.name in given else _default(op, p.name) for p in op.parameters]
            return self.apply(op, typed([given[name] for name in op.inputs]), parameters)

        for name, term in expression.assignments:
            scope[name] = value(term)
        return value(expression.result)

    def operator(self, name: str, operands: Sequence[Operand]) -> Value:
        if name in _MIRRORED:
            return self.operator(_MIRRORED[name], operands[::-1])
        if name == "not_equal":
            return self.operator("logical_not", [self.operator("equal", operands)])
        if name.startswith("logical_"):
            truths = [self.convert(operand, BOOL) for operand in operands]
            return self.routine(name.replace("logical", "bitwise"), truths)
        if name == "divide" and not result_type(operands).is_float:
            operands = [self.convert(operand, F64) for operand in operands]
        return self.routine(name, operands)

    def routine(self, name: str, operands: Sequence[Operand]) -> Value:
        """Call the variant of a routine that serves its operands' dtype."""
        library = _shaders.library()
        takes = next(iter(library.routines[name].values())).takes
        # An `int` argument is a count, and has no say in the dtype.
        dtype = result_type([operand for operand, kind in zip(operands, takes, strict=True) if kind != "int"])
        routine = library.routine(name, dtype)
        if routine is None:
            raise TypeError(f"{name} is not defined for {dtype.numpy}")
        self.includes[routine.file] = None
        arguments = [
            f"int({self.convert(operand, I32).glsl})" if kind == "int" else self.convert(operand, dtype).glsl
            for operand, kind in zip(operands, takes, strict=True)
        ]
        if routine.returns == "bool":
            return self._call(BOOL, routine.function, *arguments)
        return self._wrap(self._call(dtype, routine.function, *arguments), dtype)

    def select(self, condition: Operand, if_true: Operand, if_false: Operand) -> Value:
        dtype = result_type([if_true, if_false])
        first, second = self.convert(if_true, dtype), self.convert(if_false, dtype)
        return self._assign(dtype, f"{self.convert(condition, BOOL).glsl} ? {first.glsl} : {second.glsl}")

    def convert(self, operand: Operand, dtype: DType) -> Value:
        """An implicit conversion: a value of that dtype stays as it is, unrounded."""
        if not isinstance(operand, Value):
            return Value(_literal(operand, dtype), dtype)
        return operand if operand.dtype is dtype else self.cast(operand, dtype)

    def cast(self, value: Value, target: DType) -> Value:
        """An explicit cast, which always rounds."""
        if target is BOOL:
            return value if value.dtype is BOOL else self.operator("not_equal", [value, 0])
        self.includes["dtypes/cast.glsl"] = None
        if value.dtype is BOOL:
            value = self.select(value, self.convert(1, U32), 0)
        source, wide = _widened(value.dtype), _widened(target)
        if target.is_half:
            if source is not F32:
                value = self._call(F32, f"odd_f32_from_{source}", value.glsl)
            rounded = self._call(target, f"round_to_{target}", value.glsl)
            self._unrounded[rounded] = Value(value.glsl, target)
            return rounded
        if source is not wide and not (source.is_integer and wide.is_integer and source.size == wide.size):
            value = self._call(wide, f"{wide}_from_{source}", value.glsl)
        if source.is_float and target.size < 4:
            return self._call(target, f"saturate_{target.kind}", value.glsl, str(target.bits))
        return self._wrap(value, target)

    def _wrap(self, value: Value, dtype: DType) -> Value:
        if dtype.is_integer and dtype.size < 4:
            return self._call(dtype, f"wrap_{dtype.kind}", value.glsl, str(dtype.bits))
        return Value(value.glsl, dtype)

    def _call(self, dtype: DType, function: str, *arguments: str) -> Value:
        return self._assign(dtype, f"{function}({', '.join(arguments)})")

    def _assign(self, dtype: DType, glsl: str) -> Value:
        if glsl not in self.statements:
            if len(self.statements) == MAX_STATEMENTS:
                raise ValueError(f"a kernel may have {MAX_STATEMENTS} operations; split this one")
            self.statements[glsl] = Value(f"t{len(self.statements)}", dtype)
        return Value(self.statements[glsl].glsl, dtype)


def result_type(operands: Sequence[Operand]) -> DType:
    strong = [operand.dtype for operand in operands if isinstance(operand, Value)]
    dtype = functools.reduce(_dtypes.promote, strong) if strong else None
    for operand in operands:
        if not isinstance(operand, Value):
            dtype = _dtypes.promote_weak(dtype, operand)
    assert dtype is not None
    return dtype


def _default(op: Op, name: str) -> float:
    return next(parameter.default_number for parameter in op.parameters if parameter.name == name)


def _widened(dtype: DType) -> DType:
    """The 32- or 64-bit type whose registers hold `dtype`."""
    if dtype.size >= 4:
        return dtype
    return F32 if dtype.is_float else I32 if dtype.kind == "signed" else U32


def _identifier(role: str, index: int, name: str) -> str:
    """A GLSL name that no user's name can turn into anything else."""
    return (
        f"{role}{index}_{name}"
        if re.fullmatch("[A-Za-z0-9]{1,32}(_[A-Za-z0-9]{1,32}){0,3}", name)
        else f"{role}{index}"
    )


def _literal(number: float, dtype: DType) -> str:
    if dtype is BOOL:
        return "true" if number else "false"
    _bits.encode(number, dtype)  # Refuses an integer that does not fit.
    bits = _bits.cast(number, _widened(dtype))
    if dtype.size == 8:
        return f"{register_type(dtype)}({bits & 0xFFFFFFFF:#x}u, {bits >> 32:#x}u)"
    if dtype.is_integer:
        return f"{bits}u"
    value = _bits.decode(bits, F32)
    # Bits where a decimal could be mistreated: -0, subnormals, infinities and NaN.
    return repr(value) if bits == 0 or 1e-30 < abs(value) < 1e30 else f"uintBitsToFloat({bits:#x}u)"
