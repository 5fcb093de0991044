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


def dominant(dtype: DType, batch: int, size: int) -> npt.NDArray[Any]:
    """Matrices whose large diagonal is a power of two, so that eliminating a triangle rounds nothing."""
    return np.where(np.eye(size, dtype=bool), 64, numbers(dtype, batch, size, size))


def shuffled_product(dtype: DType, batch: int, size: int) -> npt.NDArray[Any]:
    """Matrices whose elimination swaps rows and rounds nothing."""
    both = dominant(dtype, batch, size)
    return np.random.default_rng(size).permutation(np.tril(both) / 64 @ np.triu(both), axis=1)


def separated(dtype: DType, rows: int, columns: int) -> npt.NDArray[Any]:
    """Two matrices whose values lie well apart, or no two methods would agree on the vectors."""
    diagonal = np.eye(rows, columns) * np.arange(1, columns + 1) * 8
    return np.asarray(normals(dtype, 2, rows, columns) + diagonal, dtype.numpy)
