"""Discrete Fourier transforms on the device, with the names and arguments of `numpy.fft`."""

from . import _api  # noqa: F401  It gives Array its public path, and the functions that the transforms call.
from ._functions.fft import fft, fft2, fftn, hfft, ifft, ifft2, ifftn, ihfft, irfft, irfft2, irfftn, rfft, rfft2, rfftn
from ._functions.frequencies import fftfreq, fftshift, ifftshift, rfftfreq
from ._pickling import publish as _publish

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

_publish(__name__, globals())
