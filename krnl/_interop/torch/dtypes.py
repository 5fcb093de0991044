"""PyTorch's dtypes beside krnl's, and its rules of promotion."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

import torch

from ..._base.dtypes import ALL_DTYPES, BOOL, I64, DType
from ..._core.array import Array

# No complex ones: PyTorch's own kernels for those would read the tensor's pointer.
TO_TORCH: dict[DType, torch.dtype] = {x: getattr(torch, x.numpy_name) for x in ALL_DTYPES if not x.is_complex}
_FROM_TORCH = {theirs: ours for ours, theirs in TO_TORCH.items()}


def from_torch(dtype: torch.dtype | None, default: DType | None = None) -> DType:
    """krnl's dtype. None stands for `default`, or else for PyTorch's default float."""
    if dtype is None:
        return default or _FROM_TORCH[torch.get_default_dtype()]
    if dtype not in _FROM_TORCH:
        raise NotImplementedError(f"the krnl device has no {dtype}")
    return _FROM_TORCH[dtype]


def result_dtype(operands: Iterable[Any]) -> DType:
    """0-d arrays count only if they are of a higher kind than those with axes, and numbers only if higher than both."""
    tiers: list[DType | None] = [None, None, None]
    for x in operands:
        if type(x) is Array:
            tier, dtype = 0 if x.shape else 1, x._view.dtype
        elif x is not None:
            tier, dtype = 2, BOOL if isinstance(x, bool) else I64 if isinstance(x, int) else from_torch(None)
        else:
            continue
        tiers[tier] = promote(tiers[tier] or dtype, dtype)
    return max(filter(None, tiers), key=kind_rank)


@functools.cache
def promote(first: DType, second: DType) -> DType:
    return from_torch(torch.promote_types(TO_TORCH[first], TO_TORCH[second]))


def kind_rank(dtype: DType) -> int:
    """A result may be written to a dtype of no lower rank."""
    return 2 if dtype.is_float else int(dtype is not BOOL)
