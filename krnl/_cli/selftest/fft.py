"""A check of Fourier transforms against NumPy's in f64. It returns its failures."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import fft

_MAX_ERROR = 8  # The norm of the error over the result's, in epsilons. In f64 that counts NumPy's own as well.
# Small calls share one kernel. With a compiler, large ones get their own: with a fold, as a convolution, and in passes.
_SMALL = ((np.float32, (5, 1000)), (np.float32, (3, 1009)), (np.float64, (3, 1009)))
_LARGE = ((np.float32, (66, 1000)), (np.float32, (1800, 37)), (np.float32, (1, 1 << 17)))


def transforms() -> Iterator[str]:
    for dtype, shape in (*_SMALL, *_LARGE):
        values = np.random.default_rng(shape).standard_normal(shape).astype(dtype)
        wanted = np.fft.rfft(values.astype(np.float64))
        spectrum = fft.rfft(values)
        results: list[tuple[str, Any, Any]] = [("rfft", spectrum, wanted)]
        if (dtype, shape) in _SMALL:
            results.append(("irfft", fft.irfft(wanted.astype(spectrum.dtype), shape[1]), values))
        for name, got, right in results:
            error = np.linalg.norm(got.numpy() - right) / np.linalg.norm(right) / np.finfo(dtype).eps
            if not error < _MAX_ERROR:
                yield f"{name} of {shape} in {values.dtype}: an error of {error:.1f} epsilons"
