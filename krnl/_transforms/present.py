"""Reading an array's values at once, even under `grad`, for a function whose shapes or checks depend on them."""

from __future__ import annotations

from typing import Any

import numpy as np
import numpy.typing as npt

from .._base.dtypes import BF16
from .._base.errors import CaptureError
from .._core.bind import tracing
from .._core.view import View, download
from .._runtime import captures
from .scheduling.structure import program_for
from .trace import current_trace


def present_values(view: View, remedy: str) -> View:
    """The values that a view has now, on which a size depends. Under `fuse` or `capture`, raise with the remedy."""
    if (present := _if_present(view)) is not None:
        return present
    if captures.current() is not None:
        raise CaptureError(f"a size that depends on data waits for the device, which a replay cannot do; {remedy}")
    raise TypeError(f"a fused function cannot make an array whose size depends on data; {remedy}")


def needed_on_host(view: View, remedy: str) -> npt.NDArray[Any]:
    """Wait for the `present_values`."""
    return _downloaded(present_values(view, remedy))


def known_on_host(view: View) -> npt.NDArray[Any] | None:
    """Wait for a view's values; or return None under `fuse` or `capture`."""
    return None if (present := _if_present(view)) is None else _downloaded(present)


def _downloaded(view: View) -> npt.NDArray[Any]:
    """A bf16 comes as an f32, which all of NumPy's functions take."""
    return download(view).astype(np.float32 if view.dtype is BF16 else view.dtype.numpy)


def _if_present(view: View) -> View | None:
    """None where this call is to serve later ones too, which may have other values."""
    if captures.current() is not None:
        return None
    if (trace := current_trace()) is None:
        return view
    if not trace.serves_one_call:
        return None
    ref = trace.ref(view)
    with tracing(None):
        return program_for(trace.device, trace.leaves, [ref]).run(trace.device, trace.leaves, ())[0]
