"""Users' data on the host, made ready for the device."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import numpy.typing as npt

from . import encoding
from .dtypes import BOOL, DType, to_dtype
from .errors import RangeError
from .scalar import ScalarElem, to_any_number
from .traced_numbers import TracedNumber


def is_scalar(data: object) -> bool:
    return isinstance(data, int | float | complex | np.generic | ScalarElem | TracedNumber) or (
        type(data) is np.ndarray and data.ndim == 0
    )


def scalar_dtype(scalar: Any) -> DType | None:
    """Return a scalar's dtype, or None for a Python number, which takes the dtype of what it meets."""
    return to_dtype(scalar.dtype) if hasattr(scalar, "dtype") else None


def element_bits(scalar: Any, dtype: DType) -> int:
    """A scalar as an element. A typed one is cast; a Python number is truncated, and must then fit."""
    number = to_any_number(scalar)
    if dtype is BOOL or scalar_dtype(scalar):
        return encoding.cast(number, dtype)
    is_truncated = dtype.is_integer and isinstance(number, float) and math.isfinite(number)
    return encoding.encode(int(number) if is_truncated else number, dtype)


def to_numpy(data: Any, wanted: DType | None) -> npt.NDArray[Any]:
    """An array of a dtype that krnl has. The device casts it to `wanted`, unless only the host can."""
    if isinstance(data, np.ma.MaskedArray):
        raise TypeError("krnl has no masked arrays, and would lose the mask; pass data.filled(value)")
    if hasattr(data, "tocsr"):
        raise TypeError("this needs a dense array; pass a SciPy sparse matrix to krnl.sparse.asarray first")
    source = np.asarray(data)
    if source.dtype == object and all(isinstance(item, ScalarElem) for item in source.flat):
        source = np.array([item.cast(item.dtype) for item in source.flat]).reshape(source.shape)
    is_python = isinstance(data, list | tuple | range) or type(data) in (int, float)
    if is_python and wanted is not None and source.dtype.kind in "iufO":
        try:
            if wanted.is_integer:
                return np.asarray(data, wanted.numpy)
            if source.dtype == object and all(isinstance(item, int | float) for item in source.flat):
                return source.astype(np.float64)  # Integers beyond 64 bits.
        except OverflowError as error:
            raise RangeError(f"{error}; choose a wider dtype") from None
    to_dtype(source.dtype)
    return source
