"""From SciPy's formats to a pattern and its values."""

from __future__ import annotations

from typing import Any

import numpy as np
import numpy.typing as npt

from ..._base.dtypes import DType
from ..._core.bind import tracing
from ..._core.device import Device
from ..._core.view import download, upload
from ..._primitives import copy
from ..._runtime import captures
from .pattern import Pattern

_FORMATS_WITH_DUPLICATES = ("coo", "csr", "csc", "bsr")


def entries(device: Device, source: Any, dtype: DType | None) -> tuple[Pattern, npt.NDArray[Any]]:
    """Return the pattern and the values of a SciPy matrix.

    Duplicates are cast to `dtype` before they are added. The values may still need that cast.
    """
    if dtype is None or dtype.numpy == source.dtype or source.format not in _FORMATS_WITH_DUPLICATES:
        return _summed(device, source)
    with np.errstate(all="ignore"):  # These sums are not kept.
        pattern, values = _summed(device, source)
    if len(values) == source.nnz:
        return pattern, values
    source = source.copy()
    with tracing(None), captures.paused():  # NumPy's casts have other rules than the device's.
        cast = copy.copy(upload(device, source.data), dtype)
        source.data = download(copy.copy(cast, dtype.compute) if dtype.is_half else cast)
    return _summed(device, source)


def _summed(device: Device, source: Any) -> tuple[Pattern, npt.NDArray[Any]]:
    if source.format != "csr":
        source = source.copy()
        if hasattr(source, "check_format"):
            source.check_format(full_check=True)  # SciPy's conversions trust the indices.
        source = source.tocsr()
    return _canonical(device, source.shape, source.data, source.indices, source.indptr)


def _canonical(device: Device, shape: Any, data: Any, indices: Any, indptr: Any) -> tuple[Pattern, npt.NDArray[Any]]:
    """Check CSR arrays, sort each row, and add up duplicates. The arguments are left as they are."""
    data, indices, indptr = np.asarray(data), np.asarray(indices), np.asarray(indptr)
    if problem := _problem(shape, data, indices, indptr):
        raise ValueError(f"this is not a valid CSR matrix: {problem}")
    count = int(indptr[-1])
    pattern = Pattern(device, shape, indptr.astype(np.int64), indices[:count].astype(np.int64))
    places = pattern.places
    if np.all(places[1:] > places[:-1]):
        return pattern, data[:count]
    order = np.argsort(places, kind="stable")
    distinct, firsts = np.unique(places[order], return_index=True)
    return Pattern.of_places(device, shape, distinct), np.add.reduceat(data[order], firsts, dtype=data.dtype.type)


def _problem(shape: Any, data: npt.NDArray[Any], indices: npt.NDArray[Any], indptr: npt.NDArray[Any]) -> str | None:
    if len(shape) != 2 or shape[0] * shape[1] >= 1 << 63:
        return f"it must have two axes and fewer than 2^63 elements, and its shape is {shape}"
    if any(x.ndim != 1 for x in (data, indices, indptr)) or any(
        x.size and x.dtype.kind not in "iu" for x in (indices, indptr)
    ):
        return "data, indices and indptr must be vectors, and the last two of integers"
    if len(indptr) != shape[0] + 1 or len(data) != len(indices):
        return f"indptr must have {shape[0] + 1} elements, and data as many as indices"
    if indptr[0] != 0 or np.any(indptr[1:] < indptr[:-1]) or indptr[-1] > len(indices):
        return f"indptr must ascend from 0 to at most {len(indices)}"
    used = indices[: int(indptr[-1])]
    if used.size and not 0 <= used.min() <= used.max() < shape[1]:
        return f"its indices go from {used.min()} to {used.max()}, and it has {shape[1]} columns"
    return None
