"""A gather that starts before its indices are known to be in range. It writes only a result that an error discards."""

from __future__ import annotations

from .._base.dtypes import I64, U64
from .._core.bind import bind, current_tracer
from .._core.view import View, download
from .._runtime import captures
from .check_indices import check_range
from .copy import copy
from .extremes import extremes
from .gather import GATHER, GatherParams

# A pass over fewer indices than this costs less than the time for which the device idles after a wait for the gather.
MANY_INDICES = 1 << 24


def can_check_meanwhile(x: View, indices: View) -> bool:
    is_eager = current_tracer() is None and captures.current() is None
    return is_eager and x.size > 0 and indices.size > 1 and indices.dtype is not U64


def checked_gather(x: View, indices: View, params: GatherParams) -> View:
    """Gather at one array of indices, or raise IndexError."""
    length, results = x.shape[params.axes[0]], list[View]()
    inputs = x, indices if indices.dtype is I64 else copy(indices, I64)
    if indices.size < MANY_INDICES:
        check_range(extremes([indices], lambda: results.extend(bind(GATHER, x.device, inputs, params)))[0], length)
        return results[0]
    result, fault = bind(GATHER, x.device, inputs, params._replace(checks=True), (0,))
    if download(fault):
        check_range(extremes([indices])[0], length)
    return result
