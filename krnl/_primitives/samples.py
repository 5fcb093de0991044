"""Inputs for the primitives' samples."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import numpy.typing as npt

from .._base.dtypes import DType


def numbers(dtype: DType, *shape: int, seed: int = 0) -> npt.NDArray[Any]:
    """Small numbers, which any dtype holds exactly and adds up without rounding in 32 bits. Floats are never 0."""
    if dtype.is_complex:
        real, imag = (numbers(dtype.real_dtype, *shape, seed=2 * seed + part) for part in range(2))
        return np.asarray(real + 1j * imag, dtype.numpy)
    whole = np.random.default_rng([seed, *shape]).integers(0, 8, math.prod(shape)).reshape(shape)
    if dtype.kind in ("bool", "unsigned"):
        return np.asarray(whole % 2 if dtype.kind == "bool" else whole).astype(dtype.numpy)
    return np.asarray(whole - (3.5 if dtype.is_float else 3)).astype(dtype.numpy)


def normals(dtype: DType, *shape: int) -> npt.NDArray[Any]:
    """Normal random numbers, for a sample whose result is rounded anyway."""
    real, imag = np.random.default_rng(shape).standard_normal((2, *shape))
    return np.asarray(real + 1j * imag if dtype.is_complex else real, dtype.numpy)
