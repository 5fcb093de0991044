"""What NumPy's ufuncs and its other functions have in common."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

# Values of NumPy's keywords that ask for what krnl does anyway.
_NEUTRAL = {"where": True, "casting": "same_kind", "order": "C", "out": None, "device": None}


def refuse(what: str) -> NoReturn:
    raise TypeError(f"krnl cannot run {what} on the device; to run it on the host, pass it np.asarray(x)")


def significant(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Drop the keywords that change nothing, and read `dtype` in NumPy's own spelling, where "i8" has 8 bytes."""

    def is_neutral(name: str, value: Any) -> bool:
        is_default = name in _NEUTRAL and type(value) is type(_NEUTRAL[name]) and value == _NEUTRAL[name]
        return is_default or name == "subok" or value is np._NoValue or (name == "order" and value is None)

    kept = {name: value for name, value in keywords.items() if not is_neutral(name, value)}
    return kept | {"dtype": numpy_dtype(kept["dtype"])} if "dtype" in kept else kept


def numpy_dtype(dtype: Any) -> np.dtype[Any] | None:
    return None if dtype is None else np.dtype(dtype)
