"""A gather that does not wait for the check of its indices. It writes only its result, which an error discards."""

from __future__ import annotations

from .._base.dtypes import I64, U64
from .._core.bind import bind, current_tracer
from .._core.view import View, download
from .._runtime import captures
from .check_indices import check_range
from .copy import copy
from .extremes import extremes
from .gather import GATHER, GatherParams

# Where an index picks more bytes than this, a pass over the indices costs less than waiting for the whole gather.
_FEW_BYTES = 64


def can_check_meanwhile(x: View, indices: View) -> bool:
    is_eager = current_tracer() is None and captures.current() is None
    return is_eager and x.size > 0 and indices.size > 1 and indices.dtype is not U64


def checked_gather(x: View, indices: View, params: GatherParams) -> View:
    """Gather at one array of indices, or raise IndexError."""
    length, results = x.shape[params.axes[0]], list[View]()
    inputs = x, indices if indices.dtype is I64 else copy(indices, I64)
    picked = x.size // length * (indices.shape[params.axes[0]] if params.along_lines else indices.size)
    if picked * x.dtype.size > _FEW_BYTES * indices.size:
        check_range(extremes([indices], lambda: results.extend(bind(GATHER, x.device, inputs, params)))[0], length)
        return results[0]
    result, fault = bind(GATHER, x.device, inputs, params._replace(checks=True), (0,))
    if download(fault):
        check_range(extremes([indices])[0], length)
    return result
