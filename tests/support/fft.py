"""Signals, and the error of a Fourier transform beside that of NumPy's."""

import numpy as np
import scipy.fft


def signal(dtype, *shape):
    real, imag = np.random.default_rng(shape).standard_normal((2, *shape))
    return (real + 1j * imag if np.dtype(dtype).kind == "c" else real).astype(dtype)


def _exact(name, host, *arguments, **options):
    return getattr(np.fft, name)(host.astype(np.result_type(host, np.longdouble)), *arguments, **options)


def _error(got, exact):
    """The norm of the error relative to the result's, in units of the dtype's epsilon."""
    return float(np.linalg.norm(got - exact) / np.linalg.norm(exact) / np.finfo(got.dtype).eps)


def assert_close(result, name, host, *arguments, **options):
    """It has NumPy's shape and dtype, and the error that docs/fft.md states."""
    got, numpys = result.numpy(), getattr(np.fft, name)(host, *arguments, **options)
    assert (got.shape, got.dtype) == (numpys.shape, numpys.dtype), (got.shape, got.dtype, numpys.shape, numpys.dtype)
    assert (error := _error(got, _exact(name, host, *arguments, **options))) < 5, error


def assert_accurate(result, name, host, *arguments):
    """Also at most three times the error of NumPy's pocketfft, which SciPy runs in the input's own precision."""
    assert_close(result, name, host, *arguments)
    exact = _exact(name, host, *arguments)
    ours, theirs = (_error(x, exact) for x in (result.numpy(), getattr(scipy.fft, name)(host, *arguments)))
    assert ours < 3 * theirs, (ours, theirs)
