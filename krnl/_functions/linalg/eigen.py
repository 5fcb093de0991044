"""Eigenvalues and eigenvectors."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..._core.array import Array
from ..._core.bind import current_tracer
from ..._core.convert import asarray
from ..._core.registry import ops
from ..._primitives.eigh import eigenpairs
from .matrices import adjoint, check_converged, flattened, matrices, restacked


class EighResult(NamedTuple):
    """Real eigenvalues in ascending order, and a unit eigenvector for each as a column."""

    eigenvalues: Array
    eigenvectors: Array


class EigResult(NamedTuple):
    """Eigenvalues, and a unit eigenvector for each as a column."""

    eigenvalues: Array
    eigenvectors: Array


def eigh(a: Any, UPLO: str = "L") -> EighResult:
    """Return the eigenvalues of each symmetric or Hermitian matrix in ascending order, and orthonormal eigenvectors.

    Args:
        a: A square matrix, or a stack of them.
        UPLO: "L" reads only the lower triangle, and "U" only the upper one.

    Example:
        >>> krnl.linalg.eigh([[3.0, 0.0], [0.0, 1.0]]).eigenvectors.tolist()
        [[0.0, 1.0], [1.0, 0.0]]
    """
    return hermitian_pairs("eigh", a, UPLO)


def eigvalsh(a: Any, UPLO: str = "L") -> Array:
    """Return the eigenvalues of each symmetric or Hermitian matrix, in ascending order.

    Args:
        a: A square matrix, or a stack of them.
        UPLO: "L" reads only the lower triangle, and "U" only the upper one.

    Example:
        >>> krnl.linalg.eigvalsh([[2.0, 1.0], [1.0, 2.0]]).round(6).tolist()
        [1.0, 3.0]
    """
    return hermitian_pairs("eigvalsh", a, UPLO).eigenvalues


def eig(a: Any) -> EigResult:
    """Return the eigenvalues and right eigenvectors of each matrix, as complex arrays. NumPy finds them on the host.

    Args:
        a: A square matrix, or a stack of them.

    Example:
        >>> krnl.linalg.eig([[2.0, 1.0], [0.0, 3.0]]).eigenvalues.tolist()
        [(2+0j), (3+0j)]
    """
    x = matrices("eig", a, square=True)
    return EigResult(*(_as_complex(result, x) for result in np.linalg.eig(_on_host("eig", x))))


def eigvals(a: Any) -> Array:
    """Return the eigenvalues of each matrix, as a complex array. NumPy finds them on the host.

    Args:
        a: A square matrix, or a stack of them.

    Example:
        >>> krnl.linalg.eigvals([[0.0, -1.0], [1.0, 0.0]]).imag.tolist()
        [1.0, -1.0]
    """
    x = matrices("eigvals", a, square=True)
    return _as_complex(np.linalg.eigvals(_on_host("eigvals", x)), x)


def hermitian_pairs(name: str, a: Any, triangle: str = "L") -> EighResult:
    """`eigh`, on behalf of the function `name`."""
    if not isinstance(triangle, str) or triangle.upper() not in ("L", "U"):
        raise ValueError(f"{name}: UPLO is 'L' or 'U', not {triangle!r}")
    x = matrices(name, a, square=True)
    if x.size == 0:
        return EighResult(ops.zeros(x.shape[:-1], np.finfo(x.dtype).dtype, x.device), x.copy())
    stack = flattened(x if triangle.upper() == "L" else adjoint(x))
    indices = ops.arange(x.shape[-1], dtype="i32", device=x.device)
    whole = ops.where(indices[:, None] >= indices, stack, adjoint(stack))
    if x.dtype.kind == "c":
        whole = ops.where(indices[:, None] == indices, ops.real(stack), whole)
    values, vectors = (restacked(result, x) for result in eigenpairs(whole))
    check_converged(name, values)
    return EighResult(values, vectors)


def _on_host(name: str, x: Array) -> Any:
    if current_tracer() is not None:
        raise TypeError(f"{name} runs on the host, so it works under neither fuse nor grad; eigh and eigvalsh do")
    return x.numpy()


def _as_complex(result: Any, x: Array) -> Array:
    return asarray(result.astype(np.result_type(x.dtype, np.complex64)), device=x.device)
