"""The standard's elementwise functions: table ops under the standard's signatures."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias, TypeVar

from .._core.array import Array
from .._core.convert import asarray
from .._functions import complex_parts, elementwise
from .._functions.table_ops import BUILTIN

Operand: TypeAlias = Array | complex
F = TypeVar("F", bound=Callable[..., Array])


def _named(function: F, name: str) -> F:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = str(BUILTIN[name].__doc__).partition("\n\nArgs:")[0]  # The standard's arguments differ.
    return function


def _unary(name: str) -> Callable[[Array], Array]:
    op = BUILTIN[name]

    def function(x: Array, /) -> Array:
        return op(x)

    return _named(function, name)


def _binary(name: str) -> Callable[[Operand, Operand], Array]:
    op = BUILTIN[name]

    def function(x1: Operand, x2: Operand, /) -> Array:
        return op(x1, x2)

    return _named(function, name)


abs = _unary("abs")
acos = _unary("acos")
acosh = _unary("acosh")
asin = _unary("asin")
asinh = _unary("asinh")
atan = _unary("atan")
atanh = _unary("atanh")
bitwise_invert = _unary("bitwise_invert")
ceil = _unary("ceil")
cos = _unary("cos")
cosh = _unary("cosh")
exp = _unary("exp")
expm1 = _unary("expm1")
floor = _unary("floor")
isfinite = _unary("isfinite")
isinf = _unary("isinf")
isnan = _unary("isnan")
log = _unary("log")
log1p = _unary("log1p")
log2 = _unary("log2")
log10 = _unary("log10")
logical_not = _unary("logical_not")
negative = _unary("negative")
reciprocal = _unary("reciprocal")
sign = _unary("sign")
signbit = _unary("signbit")
sin = _unary("sin")
sinh = _unary("sinh")
sqrt = _unary("sqrt")
square = _unary("square")
tan = _unary("tan")
tanh = _unary("tanh")
trunc = _unary("trunc")

add = _binary("add")
atan2 = _binary("atan2")
bitwise_and = _binary("bitwise_and")
bitwise_left_shift = _binary("bitwise_left_shift")
bitwise_or = _binary("bitwise_or")
bitwise_right_shift = _binary("bitwise_right_shift")
bitwise_xor = _binary("bitwise_xor")
copysign = _binary("copysign")
divide = _binary("divide")
equal = _binary("equal")
floor_divide = _binary("floor_divide")
greater = _binary("greater")
greater_equal = _binary("greater_equal")
hypot = _binary("hypot")
less = _binary("less")
less_equal = _binary("less_equal")
logaddexp = _binary("logaddexp")
logical_and = _binary("logical_and")
logical_or = _binary("logical_or")
logical_xor = _binary("logical_xor")
maximum = _binary("maximum")
minimum = _binary("minimum")
multiply = _binary("multiply")
nextafter = _binary("nextafter")
not_equal = _binary("not_equal")
pow = _binary("pow")
remainder = _binary("remainder")
subtract = _binary("subtract")


def clip(x: Array, /, min: Operand | None = None, max: Operand | None = None) -> Array:
    """x limited to [min, max], in the dtype of x."""
    x = asarray(x)
    return BUILTIN["clip"](x, min, max).astype(x.dtype, copy=False)


def round(x: Array, /, decimals: int = 0) -> Array:
    """The nearest multiple of 10**-decimals, with ties to even. The standard lacks `decimals`, which is NumPy's."""
    return elementwise.round(x, decimals)


def where(condition: Array, x1: Operand, x2: Operand, /) -> Array:
    """x1 where the condition holds, else x2."""
    return BUILTIN["where"](condition, x1, x2)


def positive(x: Array, /) -> Array:
    """A copy."""
    return elementwise.positive(x)


def conj(x: Array, /) -> Array:
    """The complex conjugate."""
    return BUILTIN["conj"](x)


def real(x: Array, /) -> Array:
    """The real part, as a view."""
    return complex_parts.real(x)


def imag(x: Array, /) -> Array:
    """The imaginary part, as a view. For a real dtype it is zeros."""
    return complex_parts.imag(x)
