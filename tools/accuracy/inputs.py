"""Seeded inputs that reach every part of a dtype's range."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[Any]


def special_values(dtype: np.dtype[Any]) -> Floats:
    info = ml_dtypes.finfo(dtype)
    tiny, least = float(info.smallest_normal), float(info.smallest_subnormal)
    magnitudes = np.array([0, least, tiny - least, tiny, 0.5, 1, 2, 3, float(info.max), np.inf, np.nan])
    return np.concatenate([magnitudes, -magnitudes]).astype(dtype)


def sweep(dtype: np.dtype[Any], hard: Sequence[float | tuple[float, float]], points: int, seed: int) -> Floats:
    """Every value of a half type. Otherwise about `points`: half of them anywhere, and half where it is hard."""
    bits = np.dtype(f"uint{8 * dtype.itemsize}")
    if dtype.itemsize == 2:
        return np.arange(1 << 16, dtype=bits).view(dtype)
    random = np.random.default_rng(seed)
    anywhere = random.integers(0, np.iinfo(bits).max, points // 4, dtype=bits, endpoint=True).view(dtype)
    subnormal = random.integers(0, 1 << np.finfo(dtype).nmant, points // 64, dtype=bits).view(dtype)
    magnitudes = [np.exp2(random.uniform(-30, 30, points // 8)), subnormal]
    each = max(points // 4 // max(len(hard), 1), 8)
    with np.errstate(over="ignore"):
        for place in hard:
            if isinstance(place, tuple):
                magnitudes.append(random.uniform(*place, each))
            else:
                # The nearest neighbours, and others ever further away.
                steps = np.exp2(random.uniform(0, np.finfo(dtype).nmant - 2, each)) * random.choice([-1, 1], each)
                steps[:7] = np.arange(-3, 4)
                magnitudes.append(
                    (np.array(abs(place), dtype).view(bits) + steps.astype(np.int64).astype(bits)).view(dtype)
                )
        chosen = np.concatenate([part.astype(dtype) for part in magnitudes])
    return np.concatenate([special_values(dtype), anywhere, chosen, -chosen])


def combinations(
    dtype: np.dtype[Any], count: int, hard: Sequence[float | tuple[float, float]], points: int, seed: int
) -> list[Floats]:
    """`count` operands: every combination of special values, then random ones from a sweep."""
    random = np.random.default_rng(seed)
    values = sweep(dtype, hard, points, seed)
    grids = np.meshgrid(*[special_values(dtype)] * count)
    return [np.concatenate([grid.ravel(), random.choice(values, points)]) for grid in grids]
