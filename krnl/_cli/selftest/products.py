"""Checks of the products, on small integers, whose sums are exact in any order. Each returns its failures."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import _api  # noqa: F401  It gives the operators their functions.
from ..._base.dtypes import BF16, F16, F32, F64, I32
from ..._core.convert import asarray
from ..._core.device import default_device
from ..._functions.attention import scaled_dot_product_attention
from ..._functions.convolution import conv2d
from ..._functions.sparse.matrix import matrix
from ..._functions.sparse.pattern import Pattern
from ..._functions.table_ops import BUILTIN
from .comparing import differences


def _integers(*shape: int) -> Any:
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(np.float64)


def dense() -> Iterator[str]:
    """Check a shape for each kernel: whole tiles, ragged ones, a few rows, a vector, a batch and a long sum."""
    shapes = [(1, 128, 64, 128), (1, 131, 77, 70), (1, 3, 300, 200), (1, 200, 300, 1), (50, 5, 6, 7), (1, 20, 5000, 24)]
    for dtype in (F32, F16, BF16, F64, I32):
        for batch, m, k, n in shapes if dtype in (F32, F16) else shapes[:2]:
            a, b = _integers(batch, m, k), _integers(batch, k, n)
            x, y = asarray(a, dtype.numpy), asarray(b, dtype.numpy)
            yield from differences(f"{a.shape} @ {b.shape}", x @ y, a @ b)
            yield from differences(f"the transpose of {a.shape} @ {b.shape}", y.mT @ x.mT, (a @ b).swapaxes(1, 2))


def attention() -> Iterator[str]:
    """Check queries that each match one key so well that they get its value, to within rounding."""
    random = np.random.default_rng(0)
    k, v = random.choice([-1.0, 1.0], (2, 150, 64)), _integers(2, 150, 64)
    earlier = random.integers(0, np.arange(150) + 1)
    for dtype in (F32, F16, BF16):
        for chosen, is_causal in ((earlier, True), (earlier[-1:], False)):
            inputs = (asarray(x, dtype.numpy) for x in (8 * k[:, chosen], k, v))
            result = scaled_dot_product_attention(*inputs, is_causal=is_causal)
            yield from differences(f"attention of {len(chosen)} queries", BUILTIN["round"](result), v[:, chosen])


def convolution() -> Iterator[str]:
    """Check filters over all channels, which are a matrix product, and depthwise ones."""
    x = _integers(2, 16, 14, 13)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), (2, 3))
    for dtype, groups in itertools.product((F32, F16), (1, 16)):
        weight = _integers(32, 16 // groups, 3, 3)
        by_group = windows.reshape(2, groups, -1, 14, 13, 3, 3), weight.reshape(groups, -1, *weight.shape[1:])
        wanted = np.einsum("ngchwij,gkcij->ngkhw", *by_group).reshape(2, 32, 14, 13)
        result = conv2d(asarray(x, dtype.numpy), asarray(weight, dtype.numpy), padding=1, groups=groups)
        yield from differences(f"conv2d with groups={groups}", result, wanted)


def sparse() -> Iterator[str]:
    """Check rows that range from empty to full."""
    values = _integers(60, 3000) * (np.arange(3000) < np.arange(60)[:, None] ** 2)
    rows, columns = np.nonzero(values)
    pattern = Pattern(
        default_device(), values.shape, np.searchsorted(rows, np.arange(61)).astype(np.int32), columns.astype(np.int32)
    )
    s = matrix(pattern, asarray(values[rows, columns], np.float32)._view)
    for x in (_integers(3000), _integers(3000, 32)):
        yield from differences(f"sparse @ {x.shape}", s @ asarray(x, np.float32), values @ x)
