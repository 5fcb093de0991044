"""The gradient of each built-in scan by its input."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .. import _table
from .._core.array import Array
from .._core.registry import ops
from .._table.op import Reduction


def gradient_rule(op: Reduction) -> Callable[[Array, Array, Array, int], Array]:
    """The function of (grad, x, result, axis) that gives the gradient of x."""
    if op is not _table.builtin_reductions().get(op.name) or op.name not in _RULES:
        raise TypeError(f"{op.name} has no gradient")
    return _RULES[op.name]


def _sum(grad: Array, x: Array, result: Array, axis: int) -> Any:
    return ops.flip(ops.flip(grad, axis).cumsum(axis), axis)


def _product(grad: Array, x: Array, result: Array, axis: int) -> Any:
    """The product before each element, times all that flows back to its result. No division, so zeros are ordinary."""
    grad, x, result = (each.astype(result._view.dtype.compute.name, copy=False) for each in (grad, x, result))
    before = _part(ops.pad(result, {axis: (1, 0)}, constant_values=1), axis, slice(-1))
    return _times(before, grad + _from_later(x, _times(x, grad), axis))


def _extreme(grad: Array, x: Array, result: Array, axis: int) -> Any:
    """Each result's gradient goes to the latest element that equals it, as in PyTorch."""
    grad = grad.astype(result._view.dtype.compute.name, copy=False)
    leads = (x.astype(result.dtype) == result) | (x != x)
    return ops.where(leads, grad + _from_later((~leads).astype(grad.dtype), ops.where(leads, 0, grad), axis), 0)


def _from_later(factors: Array, terms: Array, axis: int) -> Any:
    """Solve `s[i - 1] = terms[i] + factors[i] * s[i]` along an axis, where the last of s is 0.

    Each two neighbouring steps make one step of a recurrence that is half as long, so the work is linear.
    """
    length = terms.shape[axis]
    if length <= 1:
        return ops.zeros_like(terms)
    if length % 2:
        factors, terms = (ops.pad(each, {axis: (0, 1)}) for each in (factors, terms))
    (even_factors, even_terms), (odd_factors, odd_terms) = (
        [_part(each, axis, slice(start, None, 2)) for each in (factors, terms)] for start in (0, 1)
    )
    odd = _from_later(_times(even_factors, odd_factors), even_terms + _times(even_factors, odd_terms), axis)
    even = odd_terms + _times(odd_factors, odd)
    return _part(ops.stack([even, odd], axis + 1).reshape(terms.shape), axis, slice(length))


def _times(a: Array, b: Array) -> Any:
    """A product in which zero wins over infinity and NaN, since nothing flows back through it."""
    product = a * b
    return ops.where((product != product) & ((a == 0) | (b == 0)), 0, product)


def _part(x: Array, axis: int, chosen: slice) -> Array:
    return x[(*[slice(None)] * axis, chosen)]


_RULES: dict[str, Callable[[Array, Array, Array, int], Array]] = {
    "cumsum": _sum,
    "cumprod": _product,
    "cummax": _extreme,
    "cummin": _extreme,
}
