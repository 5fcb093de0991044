"""The dtypes that krnl and NumPy spell alike but read differently."""

from __future__ import annotations

import sys
import warnings
from typing import Any, TypeVar

import numpy as np

from .._base.dtypes import to_dtype

T = TypeVar("T")


def unambiguous(dtype: T) -> T | np.dtype[Any]:
    """Warn of "i8" and "u8", by which code that was written for NumPy means 8 bytes, and give krnl's reading."""
    if not isinstance(dtype, str) or dtype not in ("i8", "u8"):
        return dtype
    ours, numpys = to_dtype(dtype).numpy, np.dtype(dtype)
    message = f'krnl reads the dtype "{dtype}" as {ours}, but NumPy as {numpys}; write "{ours}" or "{numpys}"'
    level = 1
    while sys._getframe(level - 1).f_globals.get("__package__") == __package__:
        level += 1
    warnings.warn(message, stacklevel=level)
    return ours
