"""The body of a kernel: what happens to one element, as a list of GLSL statements.

Every operator, op and cast becomes calls to the routines in shaders/. A table op is inlined, so a
single op, a fused chain and a user's kernel are all built the same way.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from .._base import encoding
from .._base.dtypes import (
    BOOL,
    C64,
    F32,
    F64,
    I32,
    U32,
    U64,
    DType,
    check_cast,
    common_dtype,
    comparable_number,
    promote_weak,
)
from .._table import builtin, row_constants, shaders
from .._table.expression import Call, Expression, Name, Number, Operator, Select, Term
from .._table.op import Loop, Op

MAX_STATEMENTS = 4096
_TABLE_OPERATORS = ("floor_divide", "remainder", "pow", "left_shift", "right_shift")
_SHORT_ROUTINES = tuple(f"/{name}.glsl" for name in ("bits", "exact", "fma", "operators", "parts", "shift"))
_ROUTINE_INSTRUCTIONS = 60  # Of any other; shaders/README.md has the budget.
_MIRRORED = {"greater": "less", "greater_equal": "less_equal"}


def register_type(dtype: DType) -> str:
    """The GLSL type that holds a value. shaders/README.md says how."""
    if dtype.kind == "record":
        return f"uint[{dtype.size // 4}]"
    if dtype.is_complex:
        return "vec2" if dtype is C64 else "c128"
    if dtype.is_float:
        return "f64" if dtype.size == 8 else "float"
    return "bool" if dtype is BOOL else "uvec2" if dtype.size == 8 else "uint"


@dataclass(frozen=True)
class Value:
    glsl: str
    dtype: DType

    def standing_for(self, dtype: DType) -> Value:
        """A half is held in a float, so a parameter of the compute type can pass for one without being rounded."""
        return Value(self.glsl, dtype)


# A Python number is weak: it takes the dtype of the values that it meets.
Operand: TypeAlias = Value | float


@dataclass(frozen=True)
class Statement:
    value: Value
    glsl: str
    uses: tuple[str, ...]
    instructions: int  # Roughly, if it were in 32 bits.


@dataclass(eq=False)
class ScalarFunction:
    inputs: list[Value] = field(default_factory=list)
    parameters: list[Value] = field(default_factory=list)
    statements: dict[str, Statement] = field(default_factory=dict)  # By their GLSL, so each is computed once.
    includes: dict[str, None] = field(default_factory=dict)
    uses_index: bool = False
    results: list[Value] = field(default_factory=list)
    _unrounded: dict[Value, Value] = field(default_factory=dict)
    _inlined: dict[tuple[object, ...], Value] = field(default_factory=dict)

    @property
    def operands(self) -> list[Value]:
        """What the kernel's buffers hold."""
        return [*self.inputs, *self.results]

    @property
    def result(self) -> Value:
        (only,) = self.results
        return only

    @property
    def handles_signs(self) -> bool:
        """Whether it has one of the operations that IEEE 754 defines on the sign bit, even of NaN."""
        return any(
            glsl.startswith(("negative_f32", "abs_f32", "copysign_f32", "signbit_f32")) for glsl in self.statements
        )

    def input(self, name: str, dtype: DType) -> Value:
        self.inputs.append(self._value(_identifier("in", len(self.inputs), name), dtype))
        return self.inputs[-1]

    def parameter(self, name: str, dtype: DType) -> Value:
        self.parameters.append(self._value(_identifier("param", len(self.parameters), name), dtype))
        return self.parameters[-1]

    def _value(self, glsl: str, dtype: DType) -> Value:
        """A new value. Only the kernels that have complex ones declare their types."""
        if dtype.is_complex:
            self.includes["lib/complex.glsl"] = None
        return Value(glsl, dtype)

    def index(self) -> Value:
        """The element's place in the flattened output, or in its row."""
        self.uses_index = True
        self.includes["math/int64/words.glsl"] = None
        return Value("index", U64)

    def returning(self, *values: Value) -> ScalarFunction:
        # Storing a half rounds it, so a cast just before need not.
        self.results = [self._unrounded.get(value, value) for value in values]
        return self

    def part(self, results: Sequence[Value], sources: Sequence[Value]) -> ScalarFunction:
        """What it takes to compute `results`, reading those of `sources` that they need."""
        needed, known, kept = {result.glsl for result in results}, {source.glsl for source in sources}, {}
        for key, statement in reversed(self.statements.items()):
            if statement.value.glsl in needed and statement.value.glsl not in known:
                kept[key] = statement
                needed.update(statement.uses)
        inputs, statements = [source for source in sources if source.glsl in needed], dict(reversed(kept.items()))
        return ScalarFunction(inputs, self.parameters, statements, self.includes, "index" in needed, list(results))

    def apply(self, op: Op, inputs: Sequence[Operand | None], parameters: Sequence[Operand | None]) -> Value:
        """Call a table op. None stands for an argument that is left out."""
        if op.compares:
            inputs = [x if x is None else _comparable(x, inputs) for x in inputs]
        loop = op.loop([x.dtype if isinstance(x, Value) else x for x in inputs])
        dtypes = (*loop.inputs, *(parameter.dtype or loop.dtype.parameter for parameter in op.parameters))
        held = {
            argument.name: given if isinstance(given, Value) else argument.held(given, dtype)
            for argument, given, dtype in zip((*op.inputs, *op.parameters), (*inputs, *parameters), dtypes, strict=True)
        }
        op.check(loop.dtype, {name: x for name, x in held.items() if not isinstance(x, Value)})
        values = list(map(self.convert, held.values(), dtypes))
        return self.inline(op, loop, values[: len(inputs)], values[len(inputs) :])

    def inline(self, op: Op, loop: Loop, inputs: Sequence[Value], parameters: Sequence[Value]) -> Value:
        """Write out a table op, on arguments that have its dtypes already."""
        key, dtype = (op, *inputs, *parameters), loop.dtype
        if key in self._inlined:
            return self._inlined[key]
        scope: dict[str, Operand] = {**row_constants(dtype), **dict(zip(op.input_names, inputs, strict=True))}
        for parameter, value in zip(op.parameters, parameters, strict=True):
            scope[parameter.name] = value.standing_for(parameter.dtype or dtype.real_dtype)
        self._inlined[key] = self.typed(self.evaluate(op.expressions[dtype], scope, op.table, dtype), dtype)
        return self._inlined[key]

    def evaluate(
        self, expression: Expression, names: Mapping[str, Operand], ops: Mapping[str, Op], dtype: DType
    ) -> Operand:
        """Inline an expression. Numbers that meet no value take `dtype`, or that of its parts."""
        return self.evaluate_all(expression, names, ops, dtype)[0]

    def evaluate_all(
        self, expression: Expression, names: Mapping[str, Operand], ops: Mapping[str, Op], dtype: DType
    ) -> list[Operand]:
        scope = dict(names)
        known: dict[int, Operand] = {}  # `a < b < c` has b twice, so nesting it would take exponential time.

        def typed(terms: Sequence[Term]) -> list[Operand]:
            operands = [value(term) for term in terms]
            if any(isinstance(operand, Value) for operand in operands):
                return operands
            return [self.typed(operand, result_type([Value("", dtype.real_dtype), *operands])) for operand in operands]

        def value(term: Term) -> Operand:
            if id(term) not in known:
                known[id(term)] = compute(term)
            return known[id(term)]

        def compute(term: Term) -> Operand:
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
            inputs = [value(given[name]) if name in given else None for name in op.input_names]
            # An input of a fixed dtype, such as where's condition, gives the numbers beside it none.
            free = [x.name for x in op.inputs if x.dtype is None and x.name in given]
            inputs[op.input_names.index(free[0])] = typed([given[name] for name in free])[0]
            return self.apply(op, inputs, [value(given[p.name]) if p.name in given else None for p in op.parameters])

        for name, term in expression.assignments:
            scope[name] = value(term)
        return [value(term) for term in expression.results]

    def operator(self, name: str, operands: Sequence[Operand]) -> Value:
        if name == "pow" and not isinstance(operands[1], Value) and repr(operands[1]) == "2":
            return self.apply(builtin()["square"], operands[:1], [])
        if name in _TABLE_OPERATORS:
            return self.apply(builtin()[name], operands, [])
        if name in _MIRRORED:
            return self.operator(_MIRRORED[name], operands[::-1])
        if name == "not_equal":
            return self.operator("logical_not", [self.operator("equal", operands)])
        if name.startswith("logical_"):
            truths = [self.convert(operand, BOOL) for operand in operands]
            return self.routine(name.replace("logical", "bitwise"), truths)
        if name in ("less", "less_equal", "equal") and (signed := _signed_beside_u64(operands)):
            # No dtype holds both. A negative number is below any u64, and any other is one.
            unsigned = self.routine(name, [self.convert(operand, U64) for operand in operands])
            return self.select(self.routine("less", [signed, 0]), name != "equal" and signed is operands[0], unsigned)
        if name in ("less", "less_equal", "equal"):
            operands = [_comparable(operand, operands) for operand in operands]
        if name == "divide" and not result_type(operands).is_inexact:
            operands = [self.convert(operand, F64) for operand in operands]
        return self.routine(name, operands)

    def routine(self, name: str, operands: Sequence[Operand]) -> Value:
        """Call the variant of a routine that serves its operands' dtype."""
        library = shaders.library()
        takes = next(iter(library.routines[name].values())).takes
        # An `int` argument is a count, and has no say in the dtype.
        dtype = result_type([operand for operand, kind in zip(operands, takes, strict=True) if kind != "int"])
        routine = library.routine(name, dtype)
        if routine is None:
            raise TypeError(f"{shaders.as_written(name)} is not defined for {dtype.numpy}")
        self.includes[routine.file] = None
        arguments = [self.convert(x, I32 if kind == "int" else dtype) for x, kind in zip(operands, takes, strict=True)]
        slots = ", ".join("int({})" if kind == "int" else "{}" for kind in takes)
        returned = dtype if routine.returns == register_type(dtype) else shaders.HELD_IN[routine.returns]
        instructions = 1 if routine.file.endswith(_SHORT_ROUTINES) else _ROUTINE_INSTRUCTIONS
        result = self.assign(returned, f"{routine.function}({slots})", *arguments, instructions=instructions)
        return self._wrap(result, returned)

    def select(self, condition: Operand, if_true: Operand, if_false: Operand) -> Value:
        dtype = result_type([if_true, if_false])
        first, second = self.convert(if_true, dtype), self.convert(if_false, dtype)
        return self.assign(dtype, "{} ? {} : {}", self.convert(condition, BOOL), first, second)

    def typed(self, operand: Operand, dtype: DType) -> Value:
        """A value as it is, and a number as `dtype` if that is of its kind."""
        return operand if isinstance(operand, Value) else self.convert(operand, promote_weak(dtype, operand))

    def convert(self, operand: Operand, dtype: DType) -> Value:
        """An implicit conversion: a value of that dtype stays as it is, unrounded."""
        if not isinstance(operand, Value):
            return self._value(_literal(operand, dtype), dtype)
        return operand if operand.dtype is dtype else self.cast(operand, dtype)

    def cast(self, value: Value, target: DType) -> Value:
        """An explicit cast, which always rounds."""
        if target is BOOL:
            return value if value.dtype is BOOL else self.operator("not_equal", [value, 0])
        check_cast(value.dtype, target)
        if target.is_complex and not value.dtype.is_complex:
            return self.routine("complex", [self.convert(value, target.real_dtype), 0])
        self.includes["lib/cast.glsl"] = None
        if value.dtype is BOOL:
            value = self.select(value, self.convert(1, U32), 0)
        source, wide = value.dtype.wide, target.wide
        if target.is_half:
            if source is not F32:
                value = self._call(F32, f"odd_f32_from_{source}", value)
            rounded = self._call(target, f"round_to_{target}", value)
            self._unrounded[rounded] = Value(value.glsl, target)
            return rounded
        if source is not wide and not (source.is_integer and wide.is_integer and source.size == wide.size):
            value = self._call(wide, f"{wide}_from_{source}", value)
        if source.is_float and target.size < 4:
            return self._call(target, f"saturate_{target.kind}", value, target.bits)
        return self._wrap(value, target)

    def _wrap(self, value: Value, dtype: DType) -> Value:
        if dtype.is_integer and dtype.size < 4:
            return self._call(dtype, f"wrap_{dtype.kind}", value, dtype.bits)
        return Value(value.glsl, dtype)

    def _call(self, dtype: DType, function: str, value: Value, width: int | None = None) -> Value:
        return self.assign(dtype, f"{function}({{}}, {width})" if width else f"{function}({{}})", value)

    def assign(self, dtype: DType, template: str, *arguments: Value, instructions: int = 1) -> Value:
        """A statement of the GLSL in `template`, which has a `{}` for each argument."""
        uses = tuple(argument.glsl for argument in arguments)
        glsl = template.format(*uses)
        if glsl not in self.statements:
            if len(self.statements) == MAX_STATEMENTS:
                raise ValueError(f"a kernel may have {MAX_STATEMENTS} operations; split this one")
            value = self._value(f"t{len(self.statements)}", dtype)
            self.statements[glsl] = Statement(value, glsl, uses, instructions)
        return Value(self.statements[glsl].value.glsl, dtype)


def result_type(operands: Sequence[Operand]) -> DType:
    return common_dtype([operand.dtype if isinstance(operand, Value) else operand for operand in operands])


def _comparable(operand: Operand, sides: Sequence[Operand | None]) -> Operand:
    other = next((side for side in sides if isinstance(side, Value)), None)
    return operand if isinstance(operand, Value) or other is None else comparable_number(operand, other.dtype)


def _signed_beside_u64(operands: Sequence[Operand]) -> Value | None:
    values = [operand for operand in operands if isinstance(operand, Value)]
    has_u64 = any(value.dtype is U64 for value in values)
    return next((value for value in values if has_u64 and value.dtype.kind == "signed"), None)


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
    if dtype.is_complex:
        parts = (_literal(part, dtype.real_dtype) for part in (number.real, number.imag))
        return f"{register_type(dtype)}({', '.join(parts)})"
    encoding.encode(number, dtype)  # Refuses an integer that does not fit.
    bits = encoding.cast(number, dtype.wide)
    if dtype.size == 8:
        return f"{register_type(dtype)}({bits & 0xFFFFFFFF:#x}u, {bits >> 32:#x}u)"
    if dtype.is_integer:
        return f"{bits}u"
    value = encoding.decode(bits, F32)
    # Bits where a decimal could be mistreated: -0, subnormals, infinities and NaN.
    return repr(value) if bits == 0 or 1e-30 < abs(value) < 1e30 else f"uintBitsToFloat({bits:#x}u)"
