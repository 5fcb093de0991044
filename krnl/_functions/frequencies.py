"""The frequencies of a Fourier transform's terms, and the shifts that put them in order."""

from __future__ import annotations

import operator
from typing import Any

from .._base.dtypes import F64, DTypeLike, to_dtype
from .._base.layout import ShapeLike, to_axis, to_integers
from .._core.array import Array
from .._core.device import DeviceLike
from .creation import arange
from .operands import dense_operand
from .repeating import roll


def fftfreq(n: int, d: float = 1.0, device: DeviceLike | None = None, *, dtype: DTypeLike | None = None) -> Array:
    """Make the frequency of each term of `fft`, in cycles for each unit of `d`.

    Args:
        n: The length of the transform.
        d: The distance between samples.
        device: The device, by default `krnl.default_device()`.
        dtype: A real float dtype, by default f64.

    Example:
        >>> krnl.fft.fftfreq(4, 0.5).tolist()
        [0.0, 0.5, -1.0, -0.5]
    """
    points = _counted(n)
    return _frequencies(ifftshift(arange(-(points // 2), points - points // 2, device=device)), points * d, dtype)


def rfftfreq(n: int, d: float = 1.0, device: DeviceLike | None = None, *, dtype: DTypeLike | None = None) -> Array:
    """Make the frequency of each term of `rfft`.

    Args:
        n, d, device, dtype: As for `fftfreq`.

    Example:
        >>> krnl.fft.rfftfreq(4, 0.5).tolist()
        [0.0, 0.5, 1.0]
    """
    points = _counted(n)
    return _frequencies(arange(points // 2 + 1, device=device), points * d, dtype)


def fftshift(x: Any, axes: ShapeLike | None = None) -> Array:
    """Move the term of frequency zero to the middle.

    Args:
        x: An array.
        axes: The axes to shift, by default all.

    Example:
        >>> krnl.fft.fftshift([0, 1, 2, -2, -1]).tolist()
        [-2, -1, 0, 1, 2]
    """
    return _shifted(x, axes, 1)


def ifftshift(x: Any, axes: ShapeLike | None = None) -> Array:
    """Invert `fftshift`, which for an odd length is not its own inverse.

    Args:
        x, axes: As for `fftshift`.

    Example:
        >>> krnl.fft.ifftshift([-2, -1, 0, 1, 2]).tolist()
        [0, 1, 2, -2, -1]
    """
    return _shifted(x, axes, -1)


def _counted(n: Any) -> int:
    if not hasattr(n, "__index__") or operator.index(n) < 0:
        raise ValueError(f"n is a number of points, not {n!r}")
    return operator.index(n)


def _frequencies(counts: Array, duration: float, dtype: DTypeLike | None) -> Array:
    if not (wanted := F64 if dtype is None else to_dtype(dtype)).is_float:
        raise TypeError(f"frequencies have a real float dtype, not {wanted.numpy}")
    return (counts.astype(F64.numpy) * (1.0 / duration)).astype(wanted.numpy)


def _shifted(x: Any, axes: ShapeLike | None, direction: int) -> Array:
    x = dense_operand(x)
    chosen = range(x.ndim) if axes is None else to_integers(axes, "axes")
    return roll(x, [direction * (x.shape[to_axis(axis, x.ndim)] // 2) for axis in chosen], chosen)
