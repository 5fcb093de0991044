"""The standard's linear algebra extension. It has the names of `krnl.linalg`, some with other arguments."""

from __future__ import annotations

from typing import Literal

from .._core.array import Array
from .._functions.linalg import eigen as _eigen
from .._functions.linalg import qr as _qr
from .._functions.linalg import rank as _rank
from .._functions.linalg import svd as _svd
from ..linalg import (  # noqa: F401
    LinAlgError,
    __all__,
    cholesky,
    cross,
    det,
    diagonal,
    inv,
    lstsq,
    matrix_norm,
    matrix_power,
    norm,
    outer,
    slogdet,
    solve,
    svdvals,
    trace,
    vector_norm,
)
from ._manipulation import matrix_transpose  # noqa: F401
from ._products import matmul, tensordot, vecdot  # noqa: F401


def qr(x: Array, /, *, mode: Literal["reduced", "complete"] = "reduced") -> _qr.QRResult:
    """Q, whose columns are orthonormal, and an upper triangular R."""
    return _qr.qr(x, mode)


def eigh(x: Array, /) -> _eigen.EighResult:
    """The eigenvalues of each Hermitian matrix in ascending order, and orthonormal eigenvectors."""
    return _eigen.eigh(x)


def eigvalsh(x: Array, /) -> Array:
    """The eigenvalues of each Hermitian matrix, in ascending order."""
    return _eigen.eigvalsh(x)


def eig(x: Array, /) -> _eigen.EigResult:
    """The complex eigenvalues and right eigenvectors of each matrix, found on the host."""
    return _eigen.eig(x)


def eigvals(x: Array, /) -> Array:
    """The complex eigenvalues of each matrix, found on the host."""
    return _eigen.eigvals(x)


def svd(x: Array, /, *, full_matrices: bool = True) -> _svd.SVDResult:
    """U, the singular values in descending order, and Vh."""
    return _svd.singular_factors("svd", x, is_full=full_matrices)


def matrix_rank(x: Array, /, *, rtol: float | Array | None = None) -> Array:
    """The number of singular values above `rtol` times the largest. By default that is max(m, n) times epsilon."""
    return _rank.matrix_rank(x, rtol=rtol)


def pinv(x: Array, /, *, rtol: float | Array | None = None) -> Array:
    """The pseudo-inverse, in which `rtol` is as for `matrix_rank`."""
    return _rank.pinv(x, rtol=rtol)


def __dir__() -> list[str]:
    return __all__
