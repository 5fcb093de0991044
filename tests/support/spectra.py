"""Matrices that are hard on QR, eigh and SVD, and the ratios by which LAPACK's tests judge the results."""

import numpy as np

THRESHOLD = 5  # For every ratio. LAPACK's own tests allow 30 and more.


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def gaussian(dtype, *shape, seed=0):
    real, imag = np.random.default_rng([seed, *shape]).standard_normal((2, *shape))
    return (real + 1j * imag if np.dtype(dtype).kind == "c" else real).astype(dtype)


def with_spectrum(dtype, rows, columns, values, is_hermitian=False):
    """A matrix with these singular values, or eigenvalues, and random vectors."""
    wide = np.result_type(dtype, np.float64)
    u, v = (np.linalg.qr(gaussian(wide, n, len(values), seed=seed))[0] for seed, n in enumerate((rows, columns)))
    return u * values @ adjoint(u if is_hermitian else v)


def hard_matrices(dtype, rows, columns, is_hermitian=False):
    """A stack with one of each kind, and their names."""
    info, count = np.finfo(dtype), min(rows, columns)
    eps, index = float(info.eps), np.arange(count)
    spectra = {
        "evenly spaced": np.linspace(1, eps, count),
        "geometric": np.geomspace(1, eps, count),
        "far beyond singular": np.geomspace(1, eps**3, count),
        "one large": np.where(index == 0, 1, eps),
        "one small": np.where(index == 0, eps, 1),
        "clustered": 1 + 8 * eps * index,
        "half the rank": index % 2.0,
    }
    signs = (-1.0) ** (index // 2) if is_hermitian else 1
    kinds = {name: with_spectrum(dtype, rows, columns, signs * x, is_hermitian) for name, x in spectra.items()}
    noise = gaussian(np.result_type(dtype, np.float64), rows, columns)
    down, across = np.geomspace(1, eps**2, rows)[:, None], np.geomspace(1, eps**2, columns)
    i, j = np.ogrid[:rows, :columns]
    kinds |= {
        "zeros": 0 * noise,
        "identity": i == j,
        "ones": 0 * noise + 1,
        "permutation": i + j == count - 1,
        "Hilbert": 1 / (i + j + 1),
        "Wilkinson": (i == j) * abs(i - count // 2) + (abs(i - j) == 1),
        "shift": i + 1 == j,
        "Gaussian": noise,
        "near overflow": noise * (float(info.max) / 16 / max(rows, columns)),
        "near underflow": noise * (float(info.tiny) / eps),
        "graded rows": noise * down[::-1],
        "graded columns": noise * across,
        "graded both ways": noise * down * across,
        "zero columns": noise * (j % 3 == 1),
    }
    stack = np.stack(list(kinds.values()))
    return (stack / 2 + adjoint(stack) / 2 if is_hermitian else stack).astype(dtype), list(kinds)


def widened(x):
    x = np.asarray(x)
    return x.astype(np.result_type(x, np.float64))


def _norms(x):
    return abs(x).sum(-2).max(-1, initial=0)


def residual_ratios(a, restored):
    """|A - restored| / (|A| max(m, n) epsilon) for each matrix, in the 1-norm."""
    norms = _norms(widened(a))
    return _norms(a - restored) / np.where(norms, norms, 1e-300) / (max(a.shape[-2:]) * np.finfo(a.dtype).eps)


def orthogonality_ratios(q):
    """|I - Qᴴ Q| / (m epsilon) for each matrix."""
    gram = adjoint(widened(q)) @ widened(q)
    return _norms(np.eye(q.shape[-1]) - gram) / (q.shape[-2] * np.finfo(q.dtype).eps)


def value_ratios(values, wanted):
    """The largest error over the largest value, and over their number times epsilon."""
    largest = abs(wanted).max(-1)
    errors = abs(widened(values) - wanted).max(-1) / np.where(largest, largest, 1e-300)
    return errors / (values.shape[-1] * np.finfo(values.dtype).eps)


def assert_small(names, **ratios):
    failures = {
        (what, name): float(ratio)
        for what, each in ratios.items()
        for name, ratio in zip(names, np.ravel(each), strict=True)
        if not ratio < THRESHOLD
    }
    assert failures == {}
