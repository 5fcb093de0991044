"""What NumPy's ufuncs and its other functions have in common."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, TypeVar

import numpy as np

from ..._base.dtypes import to_dtype
from ..._core.array import Array, out_view
from ..._primitives import reduce

# Values of NumPy's keywords that ask for what krnl does anyway.
_NEUTRAL = {"where": True, "casting": "same_kind", "order": "C", "out": None, "device": None}
F = TypeVar("F", bound=Callable[..., Any])
IMPLEMENTED: dict[Callable[..., Any], Callable[..., Any]] = {}


def register(names: str, implementation: F) -> F:
    IMPLEMENTED.update({getattr(np, name): implementation for name in names.split()})
    return implementation


def implements(names: str) -> Callable[[F], F]:
    return functools.partial(register, names)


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
    reduce.check_out(name, out_view(out, result.device), result.shape, to_dtype(result.dtype))
    out[...] = result
    return out  # type: ignore[no-any-return]
