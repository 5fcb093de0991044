"""The standard's `fft` extension."""

from __future__ import annotations

from collections.abc import Sequence

from .._base.dtypes import DTypeLike
from .._core.array import Array
from .._core.device import DeviceLike
from .._functions import fft as _fft
from .._functions import frequencies as _frequencies
from .._functions.fft import Lengths, Norm


def fft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The discrete Fourier transform along an axis."""
    return _fft.fft(x, n, axis, norm)


def ifft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The inverse of `fft`."""
    return _fft.ifft(x, n, axis, norm)


def rfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The first n // 2 + 1 terms of a real array's `fft`."""
    return _fft.rfft(x, n, axis, norm)


def irfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The inverse of `rfft`, as n real numbers."""
    return _fft.irfft(x, n, axis, norm)


def hfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The `fft` of a signal with Hermitian symmetry, given its first half."""
    return _fft.hfft(x, n, axis, norm)


def ihfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The inverse of `hfft`."""
    return _fft.ihfft(x, n, axis, norm)


def fftn(x: Array, /, *, s: Lengths = None, axes: Lengths = None, norm: Norm = "backward") -> Array:
    """The discrete Fourier transform along several axes."""
    return _fft.fftn(x, s, axes, norm)


def ifftn(x: Array, /, *, s: Lengths = None, axes: Lengths = None, norm: Norm = "backward") -> Array:
    """The inverse of `fftn`."""
    return _fft.ifftn(x, s, axes, norm)


def rfftn(x: Array, /, *, s: Lengths = None, axes: Lengths = None, norm: Norm = "backward") -> Array:
    """The `fftn` of a real array, with half of the last axis's terms."""
    return _fft.rfftn(x, s, axes, norm)


def irfftn(x: Array, /, *, s: Lengths = None, axes: Lengths = None, norm: Norm = "backward") -> Array:
    """The inverse of `rfftn`."""
    return _fft.irfftn(x, s, axes, norm)


def fftfreq(n: int, /, *, d: float = 1.0, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """The frequency of each term of `fft`."""
    return _frequencies.fftfreq(n, d, device, dtype=dtype)


def rfftfreq(n: int, /, *, d: float = 1.0, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Array:
    """The frequency of each term of `rfft`."""
    return _frequencies.rfftfreq(n, d, device, dtype=dtype)


def fftshift(x: Array, /, *, axes: int | Sequence[int] | None = None) -> Array:
    """The terms with that of frequency zero in the middle."""
    return _frequencies.fftshift(x, axes)


def ifftshift(x: Array, /, *, axes: int | Sequence[int] | None = None) -> Array:
    """The inverse of `fftshift`."""
    return _frequencies.ifftshift(x, axes)


__all__ = [
    "fft",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfftn",
    "rfft",
    "rfftfreq",
    "rfftn",
]


def __dir__() -> list[str]:
    return __all__
