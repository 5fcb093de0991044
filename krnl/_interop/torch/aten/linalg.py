"""Factorizations and solvers. Most report a failure in `info`, as LAPACK does, and PyTorch then raises."""

from __future__ import annotations

from typing import Any

from ...._base.dtypes import F32, F64
from ...._base.layout import broadcast_shapes
from ...._core.array import Array
from ...._core.registry import ops
from ...._functions.indices import picked
from ...._functions.linalg import eigen, qr, rank, solving, svd
from ...._functions.linalg.matrices import check_each, flattened, restacked
from ...._primitives.cholesky import cholesky_factor
from ...._primitives.lu import Factors, lu_factors
from ...._primitives.triangular import solve_triangular
from ..dtypes import TO_TORCH
from .operands import same_dtype
from .table import implements


def _check(a: Array, *others: Array, square: bool = True) -> None:
    same_dtype(a, *others)
    if a._view.dtype not in (F32, F64):
        raise TypeError(f"expected float32 or float64 matrices, but got {TO_TORCH[a._view.dtype]}")
    if a.ndim < 2 or (square and a.shape[-1] != a.shape[-2]):
        raise ValueError(f"expected batches of {'square ' * square}matrices, but got the shape {a.shape}")


def _info(is_bad: Array, check_errors: bool, fault: str) -> Array:
    """For each row of flags, the place of the first that is set, counted from 1; or else 0."""
    length = is_bad.shape[-1]
    if not length:
        return ops.zeros(is_bad.shape[:-1], "i32")
    first = ops.where(is_bad, ops.arange(1, length + 1, dtype="i32"), length + 1).min(-1)
    info: Array = ops.where(first > length, 0, first)
    if check_errors:
        check_each("linalg", info, fault)
    return info


def _broadcast(a: Array, b: Array) -> tuple[Array, Array]:
    """Matrices and their right sides, with one stack."""
    if b.ndim < 2 or a.shape[-1] != b.shape[-2]:
        raise ValueError(f"the shapes {a.shape} and {b.shape} are no system of equations")
    stack = broadcast_shapes([a.shape[:-2], b.shape[:-2]])
    return ops.broadcast_to(a, (*stack, *a.shape[-2:])), ops.broadcast_to(b, (*stack, *b.shape[-2:]))


def _has_vectors(a: Array, b: Array) -> bool:
    """PyTorch's rule for whether right sides are vectors."""
    return b.ndim == 1 or b.shape == a.shape[:-1]


# ---- Triangles


@implements("linalg_solve_triangular")
def solve_triangle(a: Array, b: Array, *, upper: bool, left: bool = True, unitriangular: bool = False) -> Array:
    _check(a, b)
    if not left:
        return solve_triangle(a.mT, b.mT, upper=not upper, unitriangular=unitriangular).mT
    a, b = _broadcast(a, b)
    if not b.size:
        return b
    return restacked(solve_triangular(flattened(a), flattened(b), lower=not upper, unit=unitriangular), b)


@implements("triangular_solve")
def triangular_solve(b: Array, a: Array, upper: bool = True, transpose: bool = False, unit: bool = False) -> Any:
    solution = solve_triangle(a.mT if transpose else a, b, upper=upper != transpose, unitriangular=unit)
    return solution, _broadcast(a, b)[0]


@implements("linalg_cholesky_ex")
def cholesky_ex(a: Array, *, upper: bool = False, check_errors: bool = False) -> tuple[Array, Array]:
    _check(a)
    factor = restacked(cholesky_factor(flattened(a.mT if upper else a))[0], a) if a.size else a
    info = _info(ops.isnan(factor.diagonal(0, -2, -1)), check_errors, "is not positive definite")
    return factor.mT if upper else factor, info


@implements("cholesky")
def cholesky(a: Array, upper: bool = False) -> Array:
    return cholesky_ex(a, upper=upper, check_errors=True)[0]


@implements("_cholesky_solve_helper")
def cholesky_solve(b: Array, factor: Array, upper: bool) -> Array:
    lower = factor.mT if upper else factor
    return solve_triangle(lower.mT, solve_triangle(lower, b, upper=False), upper=True)


@implements("cholesky_inverse")
def cholesky_inverse(factor: Array, upper: bool = False) -> Array:
    _check(factor)
    return cholesky_solve(ops.eye(factor.shape[-1], dtype=factor.dtype), factor, upper)


# ---- LU. krnl keeps the order of the rows, and PyTorch the row that each step swapped with, counted from 1


def _factors(a: Array, pivot: bool = True) -> Factors:
    if not pivot:
        raise ValueError("LU without pivoting is not implemented on this device")
    if a.size:
        return Factors(*(restacked(x, a) for x in lu_factors(flattened(a))))
    return Factors(a, ops.broadcast_to(ops.arange(a.shape[-2]), a.shape[:-1]), ops.zeros(a.shape[:-2], "u32"))


def _swaps_of(factors: Factors) -> Array:
    """Step j swaps with the first of order[j], order[order[j]] and so on that is j or more."""
    order, steps = factors.order.astype("i32"), min(factors.packed.shape[-2:])
    if not factors.packed.size:
        return order[..., :steps]
    rows = ops.arange(order.shape[-1], dtype="i32")
    jumps = ops.where(rows < rows[:steps, None], order[..., None, :], rows)
    for _ in range((steps - 1).bit_length()):
        jumps = picked(jumps, jumps, order.ndim)
    return picked(jumps, order[..., :steps, None], order.ndim)[..., 0] + 1


def _order_of(swaps: Array, count: int) -> Array:
    """Each swap is an order of the rows, and neighbouring ones are joined until one is left."""
    rows, steps = ops.arange(count, dtype="i32"), swaps.shape[-1]
    if not swaps.size:
        return ops.broadcast_to(rows, (*swaps.shape[:-1], count))
    own, other = rows[:steps, None], swaps[..., None] - 1
    orders = ops.where(rows == own, other, ops.where(rows == other, own, rows))
    while (length := orders.shape[-2]) > 1:
        joined = picked(orders[..., : length - 1 : 2, :], orders[..., 1::2, :], swaps.ndim)
        orders = ops.concatenate([joined, orders[..., -1:, :]], -2) if length % 2 else joined
    return orders[..., 0, :]


def _singularity(factors: Factors, check_errors: bool) -> Array:
    return _info(factors.packed.diagonal(0, -2, -1) == 0, check_errors, "is singular")


def _solved(packed: Array, order: Array, b: Array, transposes: bool = False) -> Array:
    packed, b = _broadcast(packed, b)
    if not b.size:
        return b
    if transposes:
        x = solve_triangle(packed.mT, solve_triangle(packed.mT, b, upper=False), upper=True, unitriangular=True)
        return _reordered(x, ops.argsort(order))
    x = solve_triangle(packed, _reordered(b, order), upper=False, unitriangular=True)
    return solve_triangle(packed, x, upper=True)


def _reordered(x: Array, order: Array) -> Array:
    return picked(x, ops.broadcast_to(order[..., None], x.shape), x.ndim - 2)


def _unpacked(packed: Array, order: Array) -> tuple[Array, Array, Array]:
    rows, steps = packed.shape[-2], min(packed.shape[-2:])
    permutation = (ops.arange(rows)[:, None] == order[..., None, :]).astype(packed.dtype)
    lower = ops.tril(packed[..., :steps], -1) + ops.eye(rows, steps, dtype=packed.dtype)
    return permutation, lower, ops.triu(packed[..., :steps, :])


@implements("linalg_lu_factor_ex")
def lu_factor(a: Array, *, pivot: bool = True, check_errors: bool = False) -> tuple[Array, Array, Array]:
    _check(a, square=False)
    factors = _factors(a, pivot)
    return factors.packed, _swaps_of(factors), _singularity(factors, check_errors)


@implements("linalg_lu")
def lu(a: Array, *, pivot: bool = True) -> tuple[Array, Array, Array]:
    _check(a, square=False)
    return _unpacked(*_factors(a, pivot)[:2])


@implements("lu_unpack")
def lu_unpack(packed: Array, swaps: Array, unpack_data: bool = True, unpack_pivots: bool = True) -> Any:
    _check(packed, square=False)
    results = _unpacked(packed, _order_of(swaps, packed.shape[-2]) if unpack_pivots else ops.empty(0, "i32"))
    wanted = (unpack_pivots, unpack_data, unpack_data)
    return tuple(x if is_wanted else ops.empty(0, packed.dtype) for x, is_wanted in zip(results, wanted, strict=True))


@implements("linalg_lu_solve")
def lu_solve(packed: Array, swaps: Array, b: Array, *, left: bool = True, adjoint: bool = False) -> Array:
    _check(packed, b)
    if swaps.shape != packed.shape[:-1]:
        raise ValueError(f"factors of the shape {packed.shape} need pivots of {packed.shape[:-1]}, not {swaps.shape}")
    order = _order_of(swaps, packed.shape[-2])
    return _solved(packed, order, b, adjoint) if left else _solved(packed, order, b.mT, not adjoint).mT


@implements("_linalg_solve_ex")
def solve(a: Array, b: Array, *, left: bool = True, check_errors: bool = False) -> tuple[Array, ...]:
    _check(a, b)
    factors, has_vectors = _factors(a), _has_vectors(a, b)
    sides = b[..., None] if has_vectors else b
    x = _solved(*factors[:2], sides) if left else _solved(*factors[:2], sides.mT, transposes=True).mT
    return x[..., 0] if has_vectors else x, factors.packed, _swaps_of(factors), _singularity(factors, check_errors)


@implements("linalg_inv_ex")
def inv(a: Array, *, check_errors: bool = False) -> tuple[Array, Array]:
    _check(a)
    factors = _factors(a)
    return _solved(*factors[:2], ops.eye(a.shape[-1], dtype=a.dtype)), _singularity(factors, check_errors)


@implements("_linalg_det")
def det(a: Array) -> tuple[Array, ...]:
    _check(a)
    packed, _, status = factors = _factors(a)
    return solving.determinants(packed.diagonal(0, -2, -1), status), packed, _swaps_of(factors)


@implements("_linalg_slogdet")
def slogdet(a: Array) -> tuple[Array, ...]:
    _check(a)
    packed, _, status = factors = _factors(a)
    return *solving.signs_and_logs(packed.diagonal(0, -2, -1), status), packed, _swaps_of(factors)


# ---- Orthogonal factors. What was not asked for is empty


@implements("linalg_qr")
def qr_factors(a: Array, mode: Any = "reduced") -> tuple[Array, Array]:
    _check(a, square=False)
    return (ops.empty(0, a.dtype), qr.qr(a, "r")) if mode == "r" else tuple(qr.qr(a, mode))


@implements("_linalg_eigh")
def eigh(a: Array, triangle: str = "L", compute_v: bool = True) -> tuple[Array, Array]:
    _check(a)
    values, vectors = eigen.eigh(a, triangle)
    return values, vectors if compute_v else ops.empty(0, a.dtype)


@implements("_linalg_svd")
def singular_factors(a: Array, full_matrices: bool = False, compute_uv: bool = True, *, driver: Any = None) -> Any:
    _check(a, square=False)
    if compute_uv:
        return tuple(svd.svd(a, full_matrices))
    return ops.empty(0, a.dtype), svd.svdvals(a), ops.empty(0, a.dtype)


@implements("linalg_lstsq")
def lstsq(a: Array, b: Array, rcond: float | None = None, *, driver: str | None = None) -> tuple[Array, ...]:
    """The solution is always that of the SVD. As on the CPU, the driver says which other results there are."""
    _check(a, b, square=False)
    if driver not in (None, "gels", "gelsy", "gelsd", "gelss"):
        raise ValueError(f"driver is gels, gelsy, gelsd or gelss, not {driver!r}")
    has_vectors = _has_vectors(a, b)
    x, residuals, ranks, values = rank.lstsq(a, b[..., None] if has_vectors else b, rcond)
    nothing = ops.empty(0, a.dtype)
    return (
        x[..., 0] if has_vectors else x,
        nothing if driver in (None, "gelsy") else residuals,
        ops.empty(0, "i64") if driver == "gels" else ranks.astype("i64"),
        values if driver in ("gelsd", "gelss") else nothing,
    )
