"""From the rows of reductions and scans to the statements and programs that run them."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from .._base.dtypes import BOOL, I64, U32, DType, record_dtype
from .._base.errors import CompileError
from .._table import row_constants
from .._table.expression import Expression
from .._table.op import Reduction
from .function import Operand, ScalarFunction, Value
from .program import EARLIER, Accumulator, Port, ReduceProgram

MAX_STATE_WORDS = 16  # For 128 invocations, half of the shared memory that every device has.


class Use(NamedTuple):
    """A row, applied to a value that has the dtype in which it runs."""

    op: Reduction
    x: Value
    parameters: Sequence[Value]  # Those of `parameter_dtypes`.


def parameter_dtypes(op: Reduction, dtype: DType) -> dict[str, DType]:
    """The row's own, and `count` if it reads that."""
    dtypes = {parameter.name: parameter.dtype or dtype.wide.real_dtype for parameter in op.parameters}
    return dtypes | ({"count": _counting(dtype)} if "count" in op.expressions[dtype].names else {})


def accumulate(
    function: ScalarFunction, uses: Sequence[Use], index: Value | None = None
) -> tuple[Accumulator, list[Value]]:
    """Reduce several values in one pass. Gives the accumulator, and the result of each."""
    distinct = list({_state_key(use): use for use in uses}.values())
    items = [_map(function, use, index, 1) for use in distinct]
    flat = [value for item in items for value in item]
    combine = ScalarFunction(includes=function.includes)
    sides = [_unpack(combine, combine.input(name, _record(flat)), items) for name in ("first", "second")]
    combined = [
        value for use, *states in zip(distinct, *sides, strict=True) for value in _combine(combine, use, *states)
    ]
    identity = [value for use, like in zip(distinct, items, strict=True) for value in _identity(use, like)]
    item = _pack(function, flat)
    total = function.assign(item.dtype, "fold({})", item)
    kind = "inclusive" if uses[0].op.is_scan else "reduce"
    identity_glsl = _packing(identity).format(*(value.glsl for value in identity))
    accumulator = Accumulator(item, total, identity_glsl, combine.returning(_pack(combine, combined)), kind)  # type: ignore[arg-type]
    states = dict(zip(map(_state_key, distinct), _unpack(function, total, items), strict=True))
    return accumulator, [_finish(function, use, states[_state_key(use)]) for use in uses]


def _state_key(use: Use) -> Hashable:
    """Equal for uses that differ only in how they finish, as var and std do."""
    codes = tuple(part[use.x.dtype] for part in (use.op.identity, use.op.map, use.op.combine))
    has_parameters = any(parameter.name in codes[1].names for parameter in use.op.parameters)
    return use.x, id(use.op.table), *(code.text for code in codes), *(use.parameters if has_parameters else ())


def reduce_program(
    op: Reduction, source: DType, input_cast: DType, target: DType | None, has_indices: bool = False
) -> ReduceProgram:
    """Return the program of `op` on `source`, cast to `input_cast` first. Without a `target`, the result is not cast.

    With `has_indices`, each element's index is read from a second array.
    """
    function = ScalarFunction()
    x = function.input("x", source)
    ports = [Port("x", x, per_row=False)]
    if has_indices and op.uses_index:
        ports.append(Port("indices", function.input("indices", I64), per_row=False))
    use = _use(function, op, function.convert(x, input_cast))
    accumulator, (result,) = accumulate(function, [use], ports[1].value if len(ports) > 1 else None)
    ports.append(Port("out", _stored(function, result, target), per_row=not op.is_scan, is_output=True))
    return ReduceProgram(f"{op.name}_{source}", function, [accumulator], ports)


def pair_program(op: Reduction, source: DType, input_cast: DType, target: DType | None) -> ReduceProgram:
    """Return the program that reduces two columns of a 16-bit dtype at once, whose elements share their words."""
    function = ScalarFunction()
    word = function.input("x", U32)
    use = _use(function, op, function.convert(function.assign(source, f"unpack_{source}({{}}, 0)", word), input_cast))
    second = function.convert(function.assign(source, f"unpack_{source}({{}}, 16)", word), input_cast)
    accumulator, results = accumulate(function, [use, use._replace(x=function.convert(second, use.x.dtype))])
    ports = [Port(f"out{n}", _stored(function, x, target), True, is_output=True) for n, x in enumerate(results)]
    return ReduceProgram(f"{op.name}_{source}_pairs", function, [accumulator], [Port("x", word, per_row=False), *ports])


def gaps_program(op: Reduction, dtype: DType, target: DType) -> ReduceProgram:
    """Return the program that finishes sparse rows, from their entries' state and their gaps' count and first place."""
    function = ScalarFunction()
    use = _use(function, op, function.convert(0, dtype))
    gaps, first_gap = function.input("gaps", I64), function.input("first_gap", I64)
    zeros = _map(function, use, first_gap, function.convert(gaps, _counting(use.x.dtype)))
    earlier = function.input(EARLIER, _record(zeros))
    (stored,) = _unpack(function, earlier, [zeros])
    both = zip(_combine(function, use, stored, zeros), stored, strict=True)
    result = _finish(function, use, [function.select(gaps, *choices) for choices in both])
    ports = [Port(name, value, True) for name, value in ((EARLIER, earlier), ("gaps", gaps), ("first_gap", first_gap))]
    ports.append(Port("out", _stored(function, result, target), per_row=True, is_output=True))
    return ReduceProgram(f"{op.name}_{dtype}_gaps", function, [], ports)


def merging_functions(op: Reduction, dtype: DType, parts: Sequence[DType]) -> list[ScalarFunction]:
    """Return a function for each part of the state. Its inputs are two states, of the dtypes `parts`."""
    functions = [ScalarFunction() for _ in parts]
    for number, function in enumerate(functions):
        first, second = ([function.input(side, part) for part in parts] for side in ("first", "second"))
        function.returning(_combine(function, _use(function, op, function.convert(0, dtype)), first, second)[number])
    return functions


def finishing_function(op: Reduction, dtype: DType, parts: Sequence[DType], target: DType) -> ScalarFunction:
    """Return the function from the parts of a state to the result. Its parameters are those of `parameter_dtypes`."""
    function = ScalarFunction()
    state = [function.input("state", part) for part in parts]
    _stored(function, _finish(function, _use(function, op, function.convert(0, dtype)), state), target)
    return function


def _use(function: ScalarFunction, op: Reduction, x: Value) -> Use:
    dtype = op.loop([x.dtype]).dtype
    parameters = [function.parameter(*parameter) for parameter in parameter_dtypes(op, dtype).items()]
    return Use(op, function.convert(x, dtype), parameters)


def _stored(function: ScalarFunction, result: Value, target: DType | None) -> Value:
    return function.returning(function.convert(result, target or result.dtype)).result


def _mistake(use: Use, reason: object) -> CompileError:
    return CompileError(f"{use.op.origin}: op {use.op.name!r} in {use.x.dtype}: {reason}")


def _counting(dtype: DType) -> DType:
    return dtype.wide.real_dtype if dtype.is_inexact else I64


def _evaluate(function: ScalarFunction, use: Use, code: Mapping[DType, Expression], **names: Operand) -> list[Operand]:
    dtype = use.x.dtype
    scope = row_constants(dtype.wide) | dict(zip(parameter_dtypes(use.op, dtype), use.parameters, strict=True))
    try:
        return function.evaluate_all(code[dtype], scope | names, use.op.table, dtype.wide)
    except (TypeError, ValueError) as error:
        raise _mistake(use, error) from None


def _map(function: ScalarFunction, use: Use, index: Value | None, weight: Operand) -> list[Value]:
    wide = use.x.dtype.wide
    names = {"x": use.x.standing_for(wide), "weight": function.convert(weight, _counting(wide))}
    if use.op.uses_index:
        names["index"] = index or function.index().standing_for(I64)
    return [function.typed(part, wide) for part in _evaluate(function, use, use.op.map, **names)]


def _identity(use: Use, like: Sequence[Value]) -> list[Value]:
    function = ScalarFunction()
    numbers = _evaluate(function, use, use.op.identity)
    try:
        if not function.statements:
            return [function.convert(number, part.dtype) for number, part in zip(numbers, like, strict=True)]
    except ValueError as error:
        raise _mistake(use, f"identity: {error}") from None
    raise _mistake(use, "identity must be plain numbers")


def _combine(function: ScalarFunction, use: Use, first: Sequence[Value], second: Sequence[Value]) -> list[Value]:
    sides = (("1", first), ("2", second))
    names = {name + side: part for side, state in sides for name, part in zip(use.op.state, state, strict=True)}
    combined = _evaluate(function, use, use.op.combine, **names)
    return [function.convert(part, like.dtype) for part, like in zip(combined, first, strict=True)]


def _finish(function: ScalarFunction, use: Use, state: Sequence[Value]) -> Value:
    dtype = use.x.dtype
    (finished,) = _evaluate(function, use, use.op.expressions, **dict(zip(use.op.state, state, strict=True)))
    result = function.typed(finished, dtype.wide)
    if not function.part([result], state).inputs:
        raise _mistake(use, "finish must read a part of the state")
    if result.dtype is not dtype.wide:
        return result
    return result.standing_for(dtype) if dtype.is_float else function.convert(result, dtype)


def _record(parts: Sequence[Value]) -> DType:
    words = sum(part.dtype.wide.size // 4 or 1 for part in parts)
    return record_dtype(1 << (words - 1).bit_length())


def _packing(parts: Sequence[Value]) -> str:
    """The GLSL of a record, with a place for each part."""
    words = []
    for number, part in enumerate(parts):
        packed = f"uint({{{number}}})" if part.dtype is BOOL else f"pack_{part.dtype.wide}({{{number}}})"
        words += [f"{packed}.{lane}" for lane in "xyzw"[: part.dtype.size // 4]] if part.dtype.size >= 8 else [packed]
    return f"uint[]({', '.join(words + ['0u'] * (_record(parts).size // 4 - len(words)))})"


def _pack(function: ScalarFunction, parts: Sequence[Value]) -> Value:
    return function.assign(_record(parts), _packing(parts), *parts)


def _unpack(function: ScalarFunction, record: Value, like: Sequence[Sequence[Value]]) -> list[list[Value]]:
    states: list[list[Value]] = []
    word = 0
    for parts in like:
        states.append([])
        for dtype in (part.dtype for part in parts):
            count = max(dtype.size // 4, 1)
            rest = ", ".join(f"{{0}}[{word + at}]" for at in range(1, count)) or "0"
            states[-1].append(function.assign(dtype, f"unpack_{dtype.wide}({{0}}[{word}], {rest})", record))
            word += count
    return states
