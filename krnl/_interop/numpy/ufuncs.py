"""NEP 13: the ufuncs of NumPy and `scipy.special`, found by the names and aliases of the table's ops."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ... import _table
from ..._base import host
from ..._base.dtypes import BF16
from ..._core.array import Array, ArrayBase
from ..._core.convert import asarray, device_of
from ..._core.registry import provides
from ..._functions import assignment, elementwise, products, reductions
from ..._functions.manipulation import broadcast_to
from ..._functions.operands import check_out, operand
from ..._functions.table_ops import BUILTIN
from . import shared

# SciPy may wrap its ufuncs, and then only the second of its modules has them bare.
_MODULES = ("numpy", "scipy.special", "scipy.special._ufuncs")
_REDUCTIONS = {join: name for name, (join, _) in reductions.JOINS.items()}
_SCANS = {
    "add": "cumsum",
    "multiply": "cumprod",
    "maximum": "cummax",
    "minimum": "cummin",
    "logical_or": "cummax",
    "logical_and": "cummin",
}
# Those that no op matches by its name and its dtypes. Their operands arrive in the dtypes that NumPy would use.
_COMPOSED: dict[np.ufunc, Callable[..., Any]] = {
    **{
        getattr(np, name): getattr(elementwise, name)
        for name in ("bitwise_count", "deg2rad", "divmod", "fabs", "positive", "rad2deg", "rint")
    },
    np.degrees: elementwise.rad2deg,
    np.radians: elementwise.deg2rad,
    np.float_power: BUILTIN["pow"],
    np.reciprocal: lambda x: BUILTIN["reciprocal"](x).astype(x.dtype, copy=False),
}
# NumPy has had the last two since 2.2.
_PRODUCTS = {
    getattr(np, name): getattr(products, name) for name in ("matmul", "vecdot", "matvec", "vecmat") if hasattr(np, name)
}


@provides("array_ufunc")
def dispatch(ufunc: np.ufunc, method: str, inputs: Sequence[Any], keywords: dict[str, Any]) -> Any:
    outputs = keywords.pop("out", (None,) * ufunc.nout)
    if any(map(_is_foreign, (*inputs, *outputs))):
        return NotImplemented
    name = _op_name(ufunc)
    options = shared.significant(keywords) if keywords else keywords
    if options.get("order") in ("K", "A"):
        del options["order"]
    if ufunc in _PRODUCTS:
        if options.keys() <= ({"dtype", "axis"} if ufunc is np.vecdot else {"dtype"}):
            return _product(ufunc, inputs, outputs[0], **options)
    elif method in ("__call__", "outer") and (name or ufunc in _COMPOSED):
        if options.keys() <= {"dtype", "where"}:
            return _call(ufunc, name, inputs if method == "__call__" else _crossed(*inputs), outputs, **options)
    elif method == "reduce" and name in _REDUCTIONS:
        axis = options.pop("axis", 0 if np.ndim(inputs[0]) else None)
        return reductions.reduce(_REDUCTIONS[name], inputs[0], axis, out=outputs[0], **options)
    elif method == "accumulate" and name in _SCANS:
        dtype = options.get("dtype", np.dtype(bool) if name.startswith("logical") else None)
        return BUILTIN[_SCANS[name]](inputs[0], options.get("axis", 0), dtype=dtype, out=outputs[0])
    elif method == "at" and name in assignment.AT_REDUCTIONS:
        return assignment.apply_at(name, *inputs)
    called = ufunc.__name__ + ("" if method == "__call__" else f".{method}")
    shared.refuse(f"the ufunc {called}" + "".join(f" with {option}=" for option in options))


def _is_foreign(operand: object) -> bool:
    """Whether it is an array of another library that takes part in NEP 13, and so may know better."""
    return hasattr(operand, "__array_ufunc__") and not isinstance(operand, ArrayBase | np.ndarray)


@functools.lru_cache(maxsize=1024)
def _op_name(ufunc: np.ufunc) -> str | None:
    """Find a ufunc's op by identity, since any library may call a ufunc of its own "exp"."""
    modules = [vars(sys.modules[module]) for module in _MODULES if module in sys.modules]
    ops = _table.by_any_name(_table.builtin().values())
    ops["psi"] = ops["digamma"]  # The name of the bare one.
    return next((op.name for name, op in ops.items() if any(module.get(name) is ufunc for module in modules)), None)


def _call(
    ufunc: np.ufunc,
    name: str | None,
    inputs: Sequence[Any],
    outputs: Sequence[Any],
    dtype: Any = None,
    where: Any = True,
) -> Any:
    function = _COMPOSED.get(ufunc) or BUILTIN[str(name)]
    is_plain = ufunc not in _COMPOSED and dtype is None and getattr(np, ufunc.__name__, None) is ufunc
    if is_plain and where is True:
        return function(*inputs, out=outputs[0])
    device = device_of([*inputs, *outputs, where])
    inputs = [
        x if isinstance(x, ArrayBase) or type(x) in (int, float, complex) else asarray(x, device=device) for x in inputs
    ]
    result = function(*(inputs if is_plain else _in_loop(ufunc, inputs, dtype, device)))
    results = result if ufunc.nout > 1 else (result,)
    for each, out in zip(results, outputs, strict=True):
        if out is not None:
            check_out(ufunc.__name__, out, each, np.broadcast_shapes(each.shape, getattr(out, "shape", ())))
            if ufunc.nout > 1:
                out[...] = out  # If it is read-only, this raises before another output is written.
    results = tuple(_written(each, out, where) for each, out in zip(results, outputs, strict=True))
    return results if ufunc.nout > 1 else results[0]


def _product(ufunc: np.ufunc, inputs: Sequence[Any], out: Any, dtype: Any = None, **options: Any) -> Any:
    if dtype is not None:
        operands = [operand(x, *inputs, out) for x in inputs]
        inputs = _in_loop(ufunc, operands, dtype, device_of(operands))
    return _PRODUCTS[ufunc](*inputs, out, **options)


def _in_loop(ufunc: np.ufunc, inputs: Sequence[Any], dtype: Any, device: Any) -> list[Any]:
    """The operands in the dtypes of the loop that the ufunc itself would choose. It knows no bf16, which stays."""
    given = [getattr(x, "dtype", type(x)) for x in inputs]
    if any(getattr(each, "name", "") == BF16.numpy_name for each in (*given, dtype)):
        loop = [dtype] * ufunc.nin
    else:
        signature = (*[None] * ufunc.nin, *[dtype] * ufunc.nout)
        loop = list(ufunc.resolve_dtypes((*given, *[None] * ufunc.nout), signature=signature)[: ufunc.nin])
    return [
        x if each is None or getattr(x, "dtype", None) is each else _cast(x, each, device)
        for x, each in zip(inputs, loop, strict=True)
    ]


def _cast(x: Any, dtype: Any, device: Any) -> Any:
    return asarray(x, dtype, device) if host.is_scalar(x) else x.astype(dtype)


def _written(result: Array, out: Array | None, where: Any) -> Array:
    if out is None:  # NumPy leaves the elements that `where` does not choose undefined.
        shape = np.broadcast_shapes(result.shape, np.shape(where))
        return result if shape == result.shape else broadcast_to(result, shape).copy()
    if where is not True:
        return BUILTIN["where"](where, result.astype(out.dtype, copy=False), out, out=out)
    out[...] = result
    return out


def _crossed(first: Any, second: Any) -> tuple[Array, Array]:
    first, second = (asarray(x, device=device_of([x, first, second])) for x in (first, second))
    return first[(..., *[None] * second.ndim)], second
