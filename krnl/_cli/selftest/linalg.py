"""A check of the factorizations, by residuals that NumPy works out in double precision. It returns its failures."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import linalg

_MAX_RATIO = 5  # Of a residual's largest element to epsilon, the number of columns and the largest element wanted.
# Stacks whose matrices share workgroups, and a matrix that takes several blocks.
_SQUARES = ((np.float32, (5, 13, 13)), (np.float32, (45, 45)), (np.float64, (5, 13, 13)), (np.complex64, (5, 13, 13)))
_TALL = (600, 40)  # Its panels take several tiles.


def factorizations() -> Iterator[str]:
    for dtype, shape in (*_SQUARES, (np.float32, _TALL)):
        real, imag = np.random.default_rng(shape).standard_normal((2, *shape))
        a = (real + 1j * imag if dtype is np.complex64 else real).astype(dtype)
        try:
            for what, got, wanted in _of_qr(a) if shape == _TALL else _of_all(a):
                ratio = abs(got - wanted).max() / (abs(wanted).max() * shape[-1] * np.finfo(dtype).eps)
                if not ratio < _MAX_RATIO:
                    yield f"{what} of {shape} in {a.dtype}: a residual of {ratio:.1f} epsilons a column"
        except linalg.LinAlgError as error:
            yield f"{error}, for {shape} in {a.dtype}"


def _of_all(a: Any) -> Iterator[tuple[str, Any, Any]]:
    """For each equation that should hold, its name and its two sides."""
    identity = np.eye(a.shape[-1], dtype=a.dtype)
    definite = a + _adjoint(a) + identity * a.shape[-1] * 2
    (factor,) = _wide(linalg.cholesky(definite))
    yield "cholesky", factor @ _adjoint(factor), definite
    shuffled = definite[..., ::-1, :]
    yield "solve", shuffled @ _wide(linalg.solve(shuffled, a))[0], a
    yield from _of_qr(a)
    values, vectors = _wide(*linalg.eigh(a + _adjoint(a)))
    yield "eigh", vectors * values[..., None, :] @ _adjoint(vectors), a + _adjoint(a)
    u, s, vh = _wide(*linalg.svd(a))
    yield "svd", u * s[..., None, :] @ vh, a
    for what, x in (("eigenvectors", vectors), ("U of svd", u), ("Vh of svd", vh)):
        yield what, _adjoint(x) @ x, identity


def _of_qr(a: Any) -> Iterator[tuple[str, Any, Any]]:
    q, r = _wide(*linalg.qr(a))
    yield "qr", q @ np.triu(r), a
    yield "Q of qr", _adjoint(q) @ q, np.eye(a.shape[-1])


def _wide(*results: Any) -> list[Any]:
    return [x.numpy().astype(np.complex128) for x in results]


def _adjoint(x: Any) -> Any:
    return x.conj().swapaxes(-1, -2)
