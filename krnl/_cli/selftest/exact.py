"""Checks of arithmetic, casts, views and rows, bit for bit against the host. Each returns its failures."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._base import encoding
from ..._base.dtypes import DTYPES_BY_NAME, F32, F64, REAL_DTYPES, DType
from ..._core.convert import asarray
from ..._functions.table_ops import BUILTIN
from .comparing import bit_differences, words_of

_RANDOM_VALUES = 64


def assumed_arithmetic() -> Iterator[str]:
    """Check that +, - and * round to nearest even and keep infinities, NaN and -0, and that NaN compares false."""
    for dtype in (F32, F64):
        info = np.finfo(dtype.numpy)
        # Sums and products of these tie, to either side, and overflow. None is subnormal.
        last = float(info.eps)
        sizes = [0, last / 2, 1.5 * last, 1 - last / 2, 1, 1 + last, 1.5, 1 + 3 * last, info.max, math.inf, math.nan]
        values = np.array(sizes, dtype.numpy)
        for name in ("add", "subtract", "multiply", "less", "less_equal", "equal"):
            yield from _against_numpy(name, np.concatenate([values, -values]))


def integers() -> Iterator[str]:
    for dtype, name in itertools.product(
        ("i8", "u16", "i32", "u32", "i64", "u64"),
        ("add", "multiply", "floor_divide", "remainder", "left_shift", "right_shift", "less"),
    ):
        yield from _against_numpy(name, _values(DTYPES_BY_NAME[dtype]))


def casts() -> Iterator[str]:
    numeric = [dtype for dtype in REAL_DTYPES if dtype.kind != "bool"]
    for source, target in itertools.permutations(numeric, 2):
        if source.is_float or target.is_float:
            values = _values(source)
            words = [encoding.cast(encoding.decode(word, source), target) for word in words_of(values).tolist()]
            wanted = np.array(words, f"u{target.size}").view(target.numpy)
            yield from bit_differences(f"cast to {target.name}", [values], asarray(values).astype(target.numpy), wanted)


def views() -> Iterator[str]:
    """Check reading and writing strided elements, parts of words included."""
    for dtype in ("u1", "u2", "u4", "u8"):
        values = np.random.default_rng(0).integers(0, 256, (48, 48), dtype)
        x, wanted = asarray(values), values.copy()
        x[1::3, ::2], wanted[1::3, ::2] = x.T[:16, :23:-1] + x[0, :24], values.T[:16, :23:-1] + values[0, :24]
        yield from bit_differences("a strided sum over the element", [values], x, wanted)


def rows() -> Iterator[str]:
    """Check reductions and scans, which depend on shared memory and barriers. Sums of these values are exact."""
    values = np.random.default_rng(0).integers(-9, 10, (37, 9000)).astype(np.float32)
    x = asarray(values)
    for name, axis in itertools.product(("sum", "max", "argmin", "cumsum"), (1, 0)):
        wanted = getattr(values, name)(axis)
        yield from bit_differences(
            f"{name} along axis {axis}, at", list(np.indices(wanted.shape)), BUILTIN[name](x, axis), wanted
        )


def _values(dtype: DType) -> Any:
    """Random bits, both ends of the range, and ties for each float type."""
    random = np.frombuffer(np.random.default_rng(0).bytes(_RANDOM_VALUES * dtype.size), dtype.numpy)
    numbers: list[float] = [0, 1, 2, 7, 31, 32, 63, 64, 127, 128, 2**15, 2**31, 2**63]
    numbers += [2**precision + odd for precision in (8, 11, 24, 53) for odd in (1, 3)]
    if dtype.is_float:
        numbers += [0.0, 0.5, 2.5, 65520.0, 3 * 2.0**-25, 3 * 2.0**-134, 3 * 2.0**-150, math.inf, math.nan]
    chosen = np.array([encoding.cast(sign * number, dtype) for number in numbers for sign in (1, -1)], f"u{dtype.size}")
    return np.concatenate([chosen.view(dtype.numpy), random])


def _against_numpy(name: str, values: Any) -> Iterator[str]:
    operands = [grid.ravel() for grid in np.meshgrid(values, values)]
    with np.errstate(all="ignore"):
        wanted = getattr(np, name)(*operands)
    return bit_differences(name, operands, BUILTIN[name](*operands), wanted)
