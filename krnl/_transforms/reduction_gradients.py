"""The gradient of each built-in reduction by its input. The reduced axes have length 1 in `grad` and `result`."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .. import _table
from .._base.dtypes import DType
from .._core.array import Array, reduction_function
from .._functions.table_ops import BUILTIN
from .._table.expression import Expression, parse

ldexp, where = BUILTIN["ldexp"], BUILTIN["where"]


def _extreme(grad: Array, x: Array, result: Array, axes: Any, count: int) -> Array:
    """Ties share it equally, as in PyTorch's amax."""
    is_chosen = x == result
    return is_chosen * (grad / is_chosen.sum(axes, keepdims=True, dtype=grad._view.dtype.compute.name))


def _product(grad: Array, x: Array, result: Array, axes: Any, count: int) -> Array:
    """The product of the others. Exponents are added apart, since the whole product may leave the dtype's range."""
    x = x.astype(x._view.dtype.compute.name, copy=False)
    is_zero, is_infinite = x == 0, BUILTIN["isinf"](x)
    ordinary = where(is_zero | is_infinite, where(x < 0, -1, 1).astype(x.dtype), x)
    exponents = BUILTIN["floor"](BUILTIN["log2"](abs(ordinary))).astype("i32")
    fractions = ldexp(where(x == x, ordinary, 1), -exponents)
    fraction, carried = (_scaled_product(part)(fractions, axes, keepdims=True) for part in ("fraction", "exponent"))
    exponent = exponents.sum(axes, keepdims=True) + carried.astype("i64")
    others = grad * (fraction / fractions)

    def among_others(is_such: Array) -> Array:
        return is_such.sum(axes, keepdims=True, dtype="i32") > is_such

    zero, infinite, missing = among_others(is_zero), among_others(is_infinite), among_others(x != x)
    special = where(missing | (zero & infinite), math.nan, where(zero, 0, others * math.inf))
    return where(zero | infinite | missing, special, ldexp(others, exponent - exponents))


@functools.cache
def _scaled_product(finish: str) -> Callable[..., Array]:
    """One part of a product of numbers near 1, which is kept as a fraction near 1 and a power of two."""
    row, state = _table.builtin_reductions()["prod"], ("fraction", "exponent")
    combine = """
        product = fraction1 * fraction2
        carry = 1.0 if abs(product) >= 2 else -1.0 if abs(product) < 1 else 0.0
        product * (0.5 if carry > 0 else 2.0 if carry < 0 else 1.0), exponent1 + exponent2 + carry
    """

    def code(text: str, results: int) -> dict[DType, Expression]:
        names = ["x", *state, *(part + side for part in state for side in "12")]
        return {dtype: parse(text, names, results) for dtype in row.dtypes if dtype.is_float}

    parts: dict[str, Any] = {"identity": code("1, 0", 2), "map": code("x, 0", 2), "combine": code(combine, 2)}
    return reduction_function(replace(row, name=f"prod_{finish}", state=state, expressions=code(finish, 1), **parts))


def _logsumexp(grad: Array, x: Array, result: Array, axes: Any, count: int) -> Array:
    """Not exp(x - result): a large result has lost the digits that tell the elements apart."""
    powers = BUILTIN["exp"](x - x.max(axes, keepdims=True))
    return powers * (grad / powers.sum(axes, keepdims=True, dtype=grad._view.dtype.compute.name))


def _variance(grad: Array, x: Array, result: Array, axes: Any, count: int, ddof: Any) -> Array:
    rough = x - x.mean(axes, keepdims=True)  # Far from zero, that mean is off by more than the spread.
    return _over(2 * grad, count - ddof) * (rough - rough.mean(axes, keepdims=True))


def _deviation(grad: Array, x: Array, result: Array, axes: Any, count: int, ddof: Any) -> Array:
    return _variance(where(result == 0, 0, grad / (2 * result)), x, result, axes, count, ddof)


def _over(grad: Array, count: float) -> Array:
    """In the compute type, since a half cannot hold most counts."""
    return grad.astype(grad._view.dtype.compute.name, copy=False) / count


REDUCTIONS: dict[str, Callable[..., Array]] = {
    "sum": lambda grad, x, result, axes, count: grad,
    "sum_squares": lambda grad, x, result, axes, count: 2 * grad * x,
    "mean": lambda grad, x, result, axes, count: _over(grad, count),
    "logsumexp": _logsumexp,
    "min": _extreme,
    "max": _extreme,
    "prod": _product,
    "var": _variance,
    "std": _deviation,
}
