"""What singular values decide: the rank, the pseudo-inverse and least squares."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from ..._core.array import Array
from ..._core.convert import asarray
from ..._core.registry import ops
from ..._transforms.present import needed_on_host
from .matrices import adjoint, check_matrices, floating, matrices
from .svd import singular_factors, singular_values

_UNSET: Any = type("Unset", (), {"__repr__": lambda _: "<no value>"})()


def matrix_rank(A: Any, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Array:
    """Count the singular values of each matrix that are above a threshold, in i64.

    Args:
        A: A matrix of m × n, or a stack of them. A vector has rank 1 unless it is zero.
        tol: The threshold, or one for each matrix.
        hermitian: Whether the matrices are symmetric or Hermitian. Then only their lower triangles are read.
        rtol: In place of `tol`, its ratio to the largest singular value. By default it is max(m, n) times epsilon.

    Example:
        >>> krnl.linalg.matrix_rank([[1.0, 2.0], [2.0, 4.0]]).item()
        1
    """
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank takes tol or rtol, not both")
    (x,) = floating(A)
    if x.ndim < 2:
        return ops.any(x != 0).astype("i64")  # type: ignore[no-any-return]
    s = singular_values("matrix_rank", x, hermitian)
    threshold = _threshold(x, s, rtol) if tol is None else _for_each(tol, s)
    return ops.count_nonzero(s > threshold, -1)  # type: ignore[no-any-return]


def pinv(a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = _UNSET) -> Array:
    """Return the Moore-Penrose pseudo-inverse of each matrix.

    Args:
        a: A matrix of m × n, or a stack of them.
        rcond: A singular value counts as zero if its ratio to the largest is at most this. It may be one for each
            matrix. By default it is 1e-15 in double precision, and max(m, n) times epsilon in single.
        hermitian: Whether the matrices are symmetric or Hermitian. Then only their lower triangles are read.
        rtol: The standard's name for `rcond`. None means max(m, n) times epsilon.

    Example:
        >>> krnl.linalg.pinv([[2.0, 0.0], [0.0, 0.0]]).tolist()
        [[0.5, 0.0], [0.0, 0.0]]
    """
    if rcond is not None and rtol is not _UNSET:
        raise ValueError("pinv takes rcond or rtol, not both")
    x = matrices("pinv", a)
    if rtol is not _UNSET:
        rcond = rtol
    elif rcond is None and np.finfo(x.dtype).bits == 64:
        rcond = 1e-15
    u, s, vh = singular_factors("pinv", x, hermitian)
    return adjoint(vh) @ _rows_over(adjoint(u), s, s > _threshold(x, s, rcond))


def lstsq(a: Any, b: Any, rcond: float | None = None) -> tuple[Array, Array, Array, Array]:
    """Return the x of least norm that minimizes `|b - a @ x|`, the squared residuals, the rank and the singular values.

    The residuals are empty unless each matrix has full rank and more rows than columns.

    Args:
        a: A matrix of m × n, or a stack of them.
        b: A vector of m elements; or a matrix with a column for each problem, or a stack that broadcasts with `a`.
        rcond: A singular value counts as zero if its ratio to the largest is at most this. By default it is max(m, n)
            times epsilon. Zero or less means half an epsilon.

    Example:
        >>> x, residuals, rank, s = krnl.linalg.lstsq([[1.0], [1.0]], [1.0, 3.0])
        >>> x.round(6).tolist(), residuals.round(6).tolist(), rank.item()
        ([2.0], [2.0], 1)
    """
    x, y = floating(a, b)
    check_matrices("lstsq", x.shape)
    (rows, columns), targets = x.shape[-2:], y[:, None] if y.ndim == 1 else y
    if targets.shape[-2:-1] != (rows,):
        raise LinAlgError(f"lstsq: b has the shape {y.shape}, but needs the {rows} rows of a")
    u, s, vh = singular_factors("lstsq", x)
    is_kept = s > _threshold(x, s, float(np.finfo(s.dtype).epsneg) if rcond is not None and rcond <= 0 else rcond)
    solution = adjoint(vh) @ _rows_over(adjoint(u) @ targets, s, is_kept)
    rank = ops.count_nonzero(is_kept, -1).astype("i32")
    if rows > columns and (needed_on_host(rank._view, "use pinv(a) @ b in place of lstsq") == columns).all():
        residuals = ops.sum_squares(abs(targets - x @ solution), -2)
    else:
        residuals = ops.zeros(0, s.dtype, s.device)
    return solution[..., 0] if y.ndim == 1 else solution, residuals, rank, s


def _for_each(number: Any, s: Array) -> Array:
    """A number, or one for each matrix, to be compared with the rows of `s`."""
    return asarray(number, s.dtype, s.device)[..., None]


def _threshold(x: Array, s: Array, ratio: Any) -> Array:
    if ratio is None:
        ratio = max(x.shape[-2:]) * float(np.finfo(s.dtype).eps)
    return s[..., :1] * (ratio if isinstance(ratio, int | float) else _for_each(ratio, s))


def _rows_over(x: Array, s: Array, is_kept: Array) -> Array:
    """Each row divided by its singular value, or zero if that is not kept. NaN stays, so that a failure shows."""
    return x / ops.where(is_kept | ops.isnan(s), s, np.inf)[..., None]  # type: ignore[no-any-return]
