"""The singular value decomposition."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..._core.array import Array
from ..._core.registry import ops
from ..._primitives.qr import Mode
from ..._primitives.svd import singular_triples
from .eigen import hermitian_pairs
from .matrices import adjoint, check_converged, flattened, identities, matrices, restacked


class SVDResult(NamedTuple):
    """The factors of `U * S @ Vh`, with S in descending order."""

    U: Array
    S: Array
    Vh: Array


def svd(a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Any:
    """Factor each matrix into U, singular values S in descending order, and Vh. U and Vh.mT have orthonormal columns.

    Args:
        a: A matrix of m × n, or a stack of them.
        full_matrices: Whether U and Vh are square. Otherwise they have min(m, n) columns and rows.
        compute_uv: False gives S alone.
        hermitian: Whether the matrices are symmetric or Hermitian. Then only their lower triangles are read.

    Example:
        >>> u, s, vh = krnl.linalg.svd([[0.0, 2.0], [-3.0, 0.0]])
        >>> s.tolist(), (u * s @ vh).tolist()
        ([3.0, 2.0], [[0.0, 2.0], [-3.0, 0.0]])
    """
    if not compute_uv:
        return singular_values("svd", a, hermitian)
    return singular_factors("svd", a, hermitian, full_matrices)


def svdvals(x: Any, /) -> Array:
    """Return the singular values of each matrix, in descending order.

    Args:
        x: A matrix, or a stack of them.

    Example:
        >>> krnl.linalg.svdvals([[3.0], [4.0]]).tolist()
        [5.0]
    """
    return singular_values("svdvals", x)


def singular_values(name: str, a: Any, is_hermitian: bool = False) -> Array:
    """`svdvals`, on behalf of the function `name`."""
    if is_hermitian:
        return ops.sort(abs(hermitian_pairs(name, a).eigenvalues), descending=True)  # type: ignore[no-any-return]
    return _triples(name, matrices(name, a), "r")[0]


def singular_factors(name: str, a: Any, is_hermitian: bool = False, is_full: bool = False) -> SVDResult:
    """`svd`, on behalf of the function `name`."""
    if is_hermitian:
        values, vectors = hermitian_pairs(name, a)
        order = ops.argsort(abs(values), descending=True)
        values, u = ops.take_along_axis(values, order), ops.take_along_axis(vectors, order[..., None, :])
        return SVDResult(u, abs(values), adjoint(ops.where(values[..., None, :] < 0, -u, u)))
    s, u, v = _triples(name, matrices(name, a), "complete" if is_full else "reduced")
    return SVDResult(u, s, adjoint(v))


def _triples(name: str, x: Array, mode: Mode) -> list[Array]:
    """S, and then U and V unless the mode is "r"."""
    rows, columns = x.shape[-2:]
    if rows < columns:
        s, *vectors = _triples(name, adjoint(x), mode)
        return [s, *reversed(vectors)]
    if x.size == 0:
        s = ops.zeros((*x.shape[:-2], columns), np.finfo(x.dtype).dtype, x.device)
        shapes = (rows, rows if mode == "complete" else columns), (columns, columns)
        return [s, *(identities(x, *shape) for shape in shapes if mode != "r")]
    results = [restacked(result, x) for result in singular_triples(flattened(x), mode)]
    check_converged(name, results[0])
    return results
