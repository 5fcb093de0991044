"""The gradient of each built-in reduction by its input. The reduced axes have length 1 in `grad` and `result`."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .. import _table
from .._base.dtypes import DType
from .._core.array import Array
from .._core.registry import hooks, ops
from .._table.expression import Expression, parse
from .._table.op import Reduction


def gradient_rule(op: Reduction) -> Callable[..., Array]:
    """The function of (grad, x, result, axes, count, *parameters) that gives the gradient of x."""
    if op is _scaled_product("fraction"):
        return lambda grad, x, result, axes, count: grad * result / x
    if op is not _table.builtin_reductions().get(op.name) or op.name not in _RULES:
        raise TypeError(f"{op.name} has no gradient")
    return _RULES[op.name]


def _extreme(grad: Array, x: Array, result: Array, axes: Any, count: int) -> Any:
    """The gradient of min and max. Ties share it equally, as in PyTorch's amax."""
    is_chosen = x == result
    return is_chosen * (grad / is_chosen.sum(axes, keepdims=True, dtype=grad._view.dtype.compute.name))


def _product(grad: Array, x: Array, result: Array, axes: Any, count: int) -> Any:
    """The product of the others. Exponents are added apart, since the whole product may leave the dtype's range."""
    x = x.astype(x._view.dtype.compute.name, copy=False)
    is_zero, is_infinite = x == 0, ops.isinf(x)
    ordinary = ops.where(is_zero | is_infinite, ops.where(x < 0, -1, 1).astype(x.dtype), x)
    exponents = ops.floor(ops.log2(abs(ordinary))).astype("i32")
    fractions = ops.ldexp(ops.where(x == x, ordinary, 1), -exponents)
    fraction, carried = (
        hooks.reduce(_scaled_product(part), fractions, axes, True) for part in ("fraction", "exponent")
    )
    exponent = exponents.sum(axes, keepdims=True) + carried.astype("i64")
    others = grad * (fraction / fractions)

    def among_others(is_such: Array) -> Array:
        return is_such.sum(axes, keepdims=True, dtype="i32") > is_such

    zero, infinite, missing = among_others(is_zero), among_others(is_infinite), among_others(x != x)
    # A single other zero stays a factor, which makes the second derivative right there.
    zeros = ops.where(is_zero, x, 0)
    is_single = is_zero.sum(axes, keepdims=True, dtype="i32") - is_zero == 1
    others = others * ops.where(zero, ops.where(is_single, zeros.sum(axes, keepdims=True) - zeros, 0), 1)
    special = ops.where(infinite, math.inf, 1).astype(x.dtype) * ops.where(missing, math.nan, 1).astype(x.dtype)
    return ops.ldexp(others, ops.where(infinite, 0, exponent - exponents)) * special


@functools.cache
def _scaled_product(finish: str) -> Reduction:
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
    return replace(row, name=f"prod_{finish}", state=state, expressions=code(finish, 1), **parts)


def _logsumexp(grad: Array, x: Array, result: Array, axes: Any, count: int) -> Any:
    """The softmax of x, and not exp(x - result): a large result has lost the digits that tell the elements apart."""
    powers = ops.exp(x - x.max(axes, keepdims=True))
    return powers * (grad / powers.sum(axes, keepdims=True, dtype=grad._view.dtype.compute.name))


def _variance(grad: Array, x: Array, result: Array, axes: Any, count: int, ddof: Any) -> Any:
    rough = x - x.mean(axes, keepdims=True)  # Far from zero, that mean is off by more than the spread.
    return _over(2 * grad, count - ddof) * (rough - rough.mean(axes, keepdims=True))


def _deviation(grad: Array, x: Array, result: Array, axes: Any, count: int, ddof: Any) -> Any:
    return _variance(ops.where(result == 0, 0, grad / (2 * result)), x, result, axes, count, ddof)


def _over(grad: Array, count: float) -> Array:
    """The quotient in the compute type, since a half cannot hold most counts."""
    return grad.astype(grad._view.dtype.compute.name, copy=False) / count


_RULES: dict[str, Callable[..., Array]] = {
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
