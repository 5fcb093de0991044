"""What NumPy's ufuncs and its other functions have in common."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

from .. import _dtypes, _host
from .._array import Array, asarray, device_of, out_view
from .._functions import BUILTIN
from .._ops import folds

# Values of NumPy's keywords that ask for what krnl does anyway.
_NEUTRAL = {"where": True, "casting": "same_kind", "order": "C", "out": None, "device": None}
# For each reduction: the op that joins two results, and the element that changes nothing, if all dtypes have one.
REDUCTIONS = {
    "sum": ("add", False),
    "prod": ("multiply", True),
    "any": ("logical_or", False),
    "all": ("logical_and", True),
    "max": ("maximum", None),
    "min": ("minimum", None),
}


def refuse(what: str) -> NoReturn:
    raise TypeError(f"krnl cannot run {what} on the device; to run it on the host, pass it np.asarray(x)")


def significant(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that change nothing, and with `dtype` in NumPy's own spelling, where "i8" has 8 bytes."""

    def is_neutral(name: str, value: Any) -> bool:
        is_default = name in _NEUTRAL and type(value) is type(_NEUTRAL[name]) and value == _NEUTRAL[name]
        return is_default or name == "subok" or value is np._NoValue

    kept = {name: value for name, value in keywords.items() if not is_neutral(name, value)}
    return kept | {"dtype": numpy_dtype(kept["dtype"])} if "dtype" in kept else kept


def numpy_dtype(dtype: Any) -> np.dtype[Any] | None:
    return None if dtype is None else np.dtype(dtype)


def delivered(name: str, result: Array, out: Any) -> Array:
    """`result`, or `out` with it."""
    if out is None:
        return result
    folds.check_out(name, out_view(out, result.device), result.shape, _dtypes.resolve(result.dtype))
    out[...] = result
    return out  # type: ignore[no-any-return]


def reduce(
    name: str,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """One of `REDUCTIONS`, with all of NumPy's options."""
    dtype, fold = numpy_dtype(dtype), BUILTIN[name]
    if initial is None and where is True:
        return fold(a, axis, dtype=dtype, out=out, keepdims=keepdims)
    join, identity = REDUCTIONS[name]
    x = asarray(a, device=device_of([a, where, out]))
    if identity is None:
        if initial is None:
            raise ValueError(f"{name} with where= needs initial=, for the places where nothing is chosen")
        identity = initial = _element(initial, x)
    if where is not True:
        x = BUILTIN["where"](where, x, identity, out=x.copy())  # `out` keeps the mask from enlarging x.
    if x.size or name not in ("max", "min"):
        result = fold(x, axis, dtype=dtype, keepdims=keepdims)
    else:
        result = x.any(axis, keepdims=keepdims).astype(x.dtype if dtype is None else dtype)
        result[...] = initial
    return delivered(name, result if initial is None else BUILTIN[join](result, _element(initial, result)), out)


def _element(scalar: Any, like: Array) -> Any:
    return like.dtype.type(scalar) if _host.is_scalar(scalar) else asarray(scalar, like.dtype, like.device)
