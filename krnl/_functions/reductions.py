"""Reductions that are composed of the table's: those with a mask or an initial value, and `ptp`."""

from __future__ import annotations

from typing import Any

from .._base import host
from .._base.dtypes import DTypeLike
from .._base.layout import ShapeLike
from .._base.traced_numbers import TracedNumber
from .._core.array import Array
from .._core.convert import asarray
from .operands import delivered, dense_operand, operand
from .table_ops import BUILTIN

# For each reduction: the op that joins two results, and the element that changes nothing, if all dtypes have one.
JOINS = {
    "sum": ("add", False),
    "prod": ("multiply", True),
    "any": ("logical_or", False),
    "all": ("logical_and", True),
    "max": ("maximum", None),
    "min": ("minimum", None),
}


def reduce(
    name: str,
    a: Any,
    axis: ShapeLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """Run a reduction of `JOINS` over the elements that `where` chooses, starting from `initial`."""
    reduction = BUILTIN[name]
    if initial is None and where is True:
        return reduction(a, axis, dtype=dtype, out=out, keepdims=keepdims)
    join, identity = JOINS[name]
    x = dense_operand(a, where, out)
    if identity is None:
        if initial is None:
            raise ValueError(f"{name} with where= needs initial=, for the places where nothing is chosen")
        identity = initial = _element(initial, x)
    if where is not True:
        x = BUILTIN["where"](where, x, identity, out=x.copy())  # `out` keeps the mask from enlarging x.
    if x.size or name not in ("max", "min"):
        result = reduction(x, axis, dtype=dtype, keepdims=keepdims)
    else:
        result = x.any(axis, keepdims=keepdims).astype(x.dtype if dtype is None else dtype)
        result[...] = initial
    return delivered(name, result if initial is None else BUILTIN[join](result, _element(initial, result)), out)


def ptp(a: Any, axis: ShapeLike | None = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """Return the largest element less the smallest.

    Args:
        a: An array. The result has its dtype, so integers may wrap.
        axis: The axes to reduce, by default all.
        out: An array to write the result to.
        keepdims: Whether the reduced axes stay, with length 1.

    Example:
        >>> krnl.ptp([4, 9, 2]).item()
        7
    """
    x = operand(a, out)
    return BUILTIN["subtract"](x.max(axis, keepdims=keepdims), x.min(axis, keepdims=keepdims), out=out)


def chosen_ddof(ddof: float, correction: float) -> float:
    """Return whichever of a variance's two names for the same number was given."""
    if ddof and correction:
        raise ValueError("ddof is another name for correction; give only one")
    return ddof or correction


def _element(scalar: Any, like: Array) -> Any:
    if host.is_scalar(scalar) and type(scalar) is not TracedNumber:
        return like.dtype.type(scalar)
    return asarray(operand(scalar, like), like.dtype, like.device)
