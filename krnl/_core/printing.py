"""An array as text. Only the elements that are shown are downloaded."""

from __future__ import annotations

from typing import Any

import numpy as np
import numpy.typing as npt

from .._base.errors import KrnlError
from .._base.layout import Layout
from .view import View, download


def represented(view: View) -> str:
    try:
        parts = _described(view) if view.size else [f"shape={view.shape}"]
    except (KrnlError, TypeError):  # The device is closed, lost or full, or the array is being traced.
        parts = [f"shape={view.shape}"]
    return f"Array({', '.join(parts)}, dtype={view.dtype.numpy})"


def _described(view: View) -> list[str]:
    """The elements as NumPy prints them, and the shape if some are left out."""
    options = np.get_printoptions()
    if view.size <= options["threshold"]:
        return [np.array2string(download(view), separator=", ", prefix="Array(")]
    edge = max(options["edgeitems"], 1)  # NumPy shows the last element even with none.
    text = np.array2string(_corners(view, edge), separator=", ", prefix="Array(", threshold=0)
    return [text, f"shape={view.shape}"]


def _corners(view: View, edge: int) -> npt.NDArray[Any]:
    """The ends of each long axis, with one element between them for NumPy to leave out."""
    layout = view.layout
    axes: list[tuple[int, int]] = []
    for length, stride in zip(layout.shape, layout.strides, strict=True):
        axes += [(2, (length - edge) * stride), (edge, stride)] if length > 2 * edge else [(length, stride)]
    lengths, strides = zip((1, 0), *(axis for axis in axes if axis[0] > 1), strict=True)
    corners = download(view.with_layout(Layout(lengths, strides, layout.offset)))
    corners = corners.reshape([min(length, 2 * edge) for length in layout.shape])
    for axis, length in enumerate(layout.shape):
        if length > 2 * edge:
            corners = corners.take([*range(edge + 1), *range(edge, 2 * edge)], axis)
    return corners
