"""Windows that slide along axes: as a view, and summed against a vector."""

from __future__ import annotations

from typing import Any

from .._base.layout import ShapeLike, to_axis, to_integers, to_shape
from .._core.array import Array, wrap
from .._core.convert import asarray
from .._launch.planners.windows import Slide, slid
from .._primitives import convolve as primitive
from .axes import with_ndim
from .operands import conjugated, dense
from .pairing import promoted


def sliding_window_view(x: Any, window_shape: ShapeLike, axis: ShapeLike | None = None) -> Array:
    """View every window of an array. The axes of a window come last, and the view is read-only.

    Args:
        x: An array.
        window_shape: A window's length along each of the axes.
        axis: The axes along which it slides, by default all.

    Example:
        >>> krnl.sliding_window_view([1, 2, 3, 4], 3).tolist()
        [[1, 2, 3], [2, 3, 4]]
    """
    view, lengths = asarray(x)._view, to_shape(window_shape)
    layout, ndim = view.layout, len(view.shape)
    axes = range(ndim) if axis is None else [to_axis(each, ndim) for each in to_integers(axis, "an axis")]
    if len(lengths) != len(axes):
        raise ValueError(f"window_shape needs one length for each of the axes {tuple(axes)}, and is {lengths}")
    for each, length in zip(axes, lengths, strict=True):
        if length > layout.shape[each]:
            raise ValueError(f"a window of the shape {lengths} is larger than the array, of {view.shape}")
        layout = slid(layout, each, Slide(length), layout.shape[each] - length + 1)
    to_shape(layout.shape)  # It may have too many axes now.
    windows = view.with_layout(layout)
    windows.is_writeable = False
    return wrap(windows)


def convolve(a: Any, v: Any, mode: str = "full") -> Array:
    """Convolve two vectors: slide one, reversed, along the other, and sum the products at each place.

    Args:
        a, v: The vectors. The longer is padded with zeros, so a NaN or infinity in the shorter reaches every result.
        mode: "full" for each place at which they meet, "same" for as many in the middle as the longer has elements,
            or "valid" for those at which one lies within the other.

    Example:
        >>> krnl.convolve([1, 2, 3], [1, 10]).tolist()
        [1, 12, 23, 30]
    """
    signal, taps = sorted(_vectors("convolve", [with_ndim(x, 1) for x in dense([a, v])]), key=len, reverse=True)
    return _correlated(signal, taps[::-1], mode)


def correlate(a: Any, v: Any, mode: str = "valid") -> Array:
    """Cross-correlate two vectors: slide the conjugate of `v` along `a`, and sum the products at each place.

    Args:
        a, v: The vectors. The longer is padded with zeros, so a NaN or infinity in the shorter reaches every result.
        mode: "valid", "same" or "full", as for `convolve`.

    Example:
        >>> krnl.correlate([1, 2, 3], [1, 10]).tolist()
        [21, 32]
    """
    a, v = _vectors("correlate", dense([a, v]))
    v = conjugated(v)
    return _correlated(a, v, mode) if len(a) >= len(v) else _correlated(v, a, mode)[::-1].copy()


def _vectors(name: str, pair: list[Array]) -> tuple[Array, Array]:
    a, v = pair
    if not (a.ndim == v.ndim == 1 and a.size and v.size):
        raise ValueError(f"{name} takes two vectors that are not empty, not the shapes {a.shape} and {v.shape}")
    return promoted(a, v)


def _correlated(signal: Array, taps: Array, mode: str) -> Array:
    """Slide the taps along a signal that is no shorter, as a convolution of one image with one row."""
    if signal.dtype == bool:
        return _correlated(signal.astype("f32"), taps.astype("f32"), mode) > 0
    reach = len(taps) - 1
    paddings = {"valid": (0, 0), "same": (reach - reach // 2, reach // 2), "full": (reach, reach)}
    if mode not in paddings:
        raise ValueError(f'mode must be "valid", "same" or "full", not {mode!r}')
    before, after = paddings[mode]
    shape, window = (1, 1, 1, before + len(signal) + after - reach), (Slide(1), Slide(len(taps), before=before))
    params = primitive.Convolution(primitive.OUTPUT, shape, signal._view.dtype, window, groups=1)
    return primitive.convolve(with_ndim(signal, 4), with_ndim(taps, 4), params).ravel()
