"""Elementwise ops: the rows of ops.yaml that ATen has too, and arithmetic where the two differ."""

from __future__ import annotations

from typing import Any

from .... import _table
from ...._base.dtypes import BOOL, I64
from ...._core.array import Array
from ...._core.registry import ops
from ...._functions.table_ops import BUILTIN
from .. import private, schemas
from ..dtypes import from_torch, result_dtype
from .operands import cast, element, fitting, marked_pointwise, pointwise
from .table import TABLE, Entry, implements

# ATen's names of a row, where they are not the row's own. With none, its op of that name means something else.
_ATEN_NAMES = {
    "multiply": "mul",
    "divide": "div",
    "equal": "eq",
    "not_equal": "ne",
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
    "clip": "clamp",
    "left_shift": "bitwise_left_shift __lshift__",
    "right_shift": "bitwise_right_shift __rshift__",
    "prelu": "_prelu_kernel",
    **dict.fromkeys(["add", "subtract", "elu", "gelu", "ldexp", "nan_to_num", "sign", "softplus", "where"], ""),
}


def row(name: str) -> Entry:
    op = _table.builtin()[name]
    function = _prelu if name == "prelu" else BUILTIN[name]
    floats = all(dtype.is_inexact for dtype in op.dtypes)
    return pointwise(len(op.inputs), floats, widens=False, compares=op.compares)(function)


def _prelu(x: Array, weight: Array, out: Array | None) -> Array:
    """ATen has shaped the weight to broadcast."""
    return ops.where(x > 0, x, x * weight, out=out)


def _add_rows() -> None:
    for op in _table.builtin().values():
        for name in _ATEN_NAMES.get(op.name, op.name).split():
            for overload in schemas.overloads(name):
                schema = private.schema(overload)
                fits = len(schema.arguments) == len(op.inputs) + len(op.parameters)
                if fits and not schema.is_mutable and any(str(x.type) == "Tensor" for x in schema.arguments):
                    TABLE[schemas.name_of(overload)] = row(op.name)


_add_rows()
_plus, _minus, _fma, _power, _divide = map(row, ("add", "subtract", "fma", "pow", "divide"))
implements("clamp_min clamp_min.Tensor")(row("maximum"))
implements("clamp_max clamp_max.Tensor")(row("minimum"))


def _clamping(entry: Entry) -> Entry:
    """A bound must fit the dtype, where another operand would wrap."""

    def clamp(x: Array, *bounds: Any, out: Array | None = None, **keywords: Any) -> Array:
        if x._view.dtype.is_integer:
            dtype = result_dtype((x, *bounds))
            bounds = tuple(fitting(bound, dtype) if type(bound) is int else bound for bound in bounds)
        return entry(x, *bounds, out=out, **keywords)

    return marked_pointwise(clamp)


for _name in ("clamp", "clamp_min", "clamp_max"):
    TABLE[_name] = _clamping(TABLE[_name])


@implements("add.Tensor add.Scalar")
@marked_pointwise
def add(x: Any, y: Any, alpha: Any = 1, *, out: Array | None = None) -> Array:
    if alpha == 1 and type(alpha) is int:
        return _plus(x, y, out=out)
    dtype = result_dtype((x, y))
    if isinstance(alpha, float) and not dtype.is_float:
        raise TypeError("for integral input tensors, argument alpha must not be a floating point number")
    if type(y) is not Array:
        return _plus(x, element(y * alpha, dtype), out=out)
    return cast(_fma(y, alpha, x, out=out), dtype)


@implements("sub.Tensor sub.Scalar")
@marked_pointwise
def sub(x: Any, y: Any, alpha: Any = 1, *, out: Array | None = None) -> Array:
    if any(type(each) is Array and each._view.dtype is BOOL for each in (x, y)):
        raise TypeError("subtraction with a bool tensor is not supported; use `^` or `~`")
    return _minus(x, y, out=out) if alpha == 1 else add(x, y, -alpha, out=out)


implements("rsub.Tensor rsub.Scalar")(marked_pointwise(lambda x, y, alpha=1: sub(y, x, alpha)))


@pointwise(2)
def _truncated_quotient(x: Any, y: Any, out: Array | None) -> Array:
    if result_dtype((x, y)).is_float:
        return ops.trunc(ops.divide(x, y), out=out)
    return ops.floor_divide(x - ops.fmod(x, y), y)


@implements("div.Tensor_mode div.Scalar_mode")
@marked_pointwise
def div(x: Any, y: Any, *, rounding_mode: str | None, out: Array | None = None) -> Array:
    modes = {None: _divide, "floor": TABLE["floor_divide"], "trunc": _truncated_quotient}
    if rounding_mode not in modes:
        raise ValueError(f"rounding_mode is None, 'trunc' or 'floor', not {rounding_mode!r}")
    return modes[rounding_mode](x, y, out=out)


_POWERS = {2: row("square"), 3: row("cube"), 0.5: row("sqrt"), -0.5: row("rsqrt"), -1: row("reciprocal")}


@implements("pow.Tensor_Scalar")
@marked_pointwise
def power(x: Array, exponent: Any, *, out: Array | None = None) -> Array:
    if x._view.dtype.is_float and type(exponent) in (int, float) and exponent in _POWERS:
        return _POWERS[exponent](x, out=out)
    return _power(x, exponent, out=out)


@implements("addcmul")
@pointwise(3)
def addcmul(x: Array, a: Array, b: Array, *, value: Any = 1, out: Array | None) -> Array:
    return ops.fma(a * b, value, x, out=out)


@implements("addcdiv")
@pointwise(3)
def addcdiv(x: Array, a: Array, b: Array, *, value: Any = 1, out: Array | None) -> Array:
    return ops.fma(a / b, value, x, out=out)


@implements("sign sgn")
@pointwise(1, widens=False)
def sign(x: Array, out: Array | None) -> Array:
    return x.copy() if x._view.dtype is BOOL else ops.nan_to_num(ops.sign(x), out=out)


@implements("nan_to_num")
@pointwise(1, widens=False)
def nan_to_num(x: Array, nan: Any = None, posinf: Any = None, neginf: Any = None, *, out: Array | None) -> Array:
    return ops.nan_to_num(x, nan or 0.0, posinf, neginf, out=out) if x._view.dtype.is_float else x.copy()


@implements("round.decimals")
@pointwise(1)
def round_to(x: Array, *, decimals: int, out: Array | None) -> Array:
    return ops.round(x, decimals, out=out)


@pointwise(2, floats=True)
def _times_exp2(x: Array, n: Array, out: Array | None) -> Array:
    return ops.multiply(x, ops.exp2(n), out=out)


@implements("ldexp.Tensor")
@marked_pointwise
def ldexp(x: Array, n: Array) -> Array:
    """With whole exponents it is exact, also where 2 ** n alone would overflow."""
    return ops.ldexp(x, cast(n, I64)) if x._view.dtype.is_float and n._view.dtype.is_integer else _times_exp2(x, n)


@implements("angle")
@pointwise(1, floats=True)
def angle(x: Array, out: Array | None) -> Array:
    return ops.atan2(0, x + 0.0, out=out)


@implements("where.self")
@marked_pointwise
def where(condition: Array, x: Any, y: Any) -> Array:
    dtype = result_dtype((x, y))
    return cast(ops.where(condition, fitting(x, dtype), fitting(y, dtype)), dtype)


@implements("masked_fill.Scalar masked_fill.Tensor")
def masked_fill(x: Array, mask: Array, value: Any, *, out: Array | None = None) -> Array:
    if mask._view.dtype is not BOOL:
        raise TypeError(f"the mask must hold bools, not {mask.dtype}")
    return ops.where(mask, fitting(value, x._view.dtype), x, out=out)


@implements("_to_copy", traced_only=True)
def to_copy(x: Array, *, dtype: Any = None, **options: Any) -> Array:
    return cast(x, from_torch(dtype, x._view.dtype))


implements("prims::convert_element_type", traced_only=True)(lambda x, dtype: to_copy(x, dtype=dtype))
implements("isposinf")(lambda x: ops.isposinf(x))
implements("isneginf")(lambda x: ops.isneginf(x))
