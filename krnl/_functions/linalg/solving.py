"""What rests on Cholesky's and the LU factorization: systems, inverses, determinants and powers."""

from __future__ import annotations

import math
import operator
from typing import Any, NamedTuple, SupportsIndex

from ..._base.layout import broadcast_shapes
from ..._codegen.solving_kernels import IS_ODD, IS_SINGULAR
from ..._core.array import Array
from ..._core.convert import asarray
from ..._core.registry import ops
from ..._primitives.cholesky import cholesky_factor
from ..._primitives.lu import lu_factors
from ..._primitives.solve import solutions
from ..._transforms.fused import Fused
from ..creation import empty
from ..diagonals import diagonal, eye
from ..manipulation import broadcast_to
from .matrices import check_each, check_matrices, flattened, floating, matrices, restacked


class SlogdetResult(NamedTuple):
    """What `slogdet` gives."""

    sign: Array
    logabsdet: Array


def cholesky(a: Any, /, *, upper: bool = False) -> Array:
    """Return the lower triangular L for which `L @ L.conj().mT` is `a`. It waits for the device.

    Args:
        a: A Hermitian positive definite matrix, or a stack of them. Only the lower triangle is read. A matrix that
            is not positive definite raises `LinAlgError`.
        upper: Whether to read the upper triangle instead, and return the conjugate transpose of L.

    Example:
        >>> krnl.linalg.cholesky([[4, 2], [2, 10]]).tolist()
        [[2.0, 0.0], [1.0, 3.0]]
    """
    x = matrices("cholesky", a, square=True)
    if x.size == 0:
        return x.copy()
    factor, failed = (restacked(result, x) for result in cholesky_factor(flattened(x.mT if upper else x)))
    check_each("cholesky", failed, "is not positive definite")
    return factor.mT if upper else factor


def solve(a: Any, b: Any) -> Array:
    """Return the x for which `a @ x` is `b`. It waits for the device.

    Args:
        a: A square matrix, or a stack of them. A singular one raises `LinAlgError`.
        b: One vector; or a matrix of right sides, or a stack of those that broadcasts with `a`'s.

    Example:
        >>> krnl.linalg.solve([[2, 1], [4, 4]], [4, 12]).tolist()
        [1.0, 2.0]
    """
    x, y = floating(a, b)
    check_matrices("solve", x.shape, square=True)
    if y.shape[-2:][:1] != x.shape[-1:]:
        raise ValueError(f"solve needs right sides of {x.shape[-1]} rows for the shape {x.shape}, not {y.shape}")
    return _solved("solve", x, y[:, None])[..., 0] if y.ndim == 1 else _solved("solve", x, y)


def inv(a: Any) -> Array:
    """Return the inverse of each matrix. It waits for the device.

    Args:
        a: A square matrix, or a stack of them. A singular one raises `LinAlgError`.

    Example:
        >>> krnl.linalg.inv([[2, 1], [4, 4]]).tolist()
        [[1.0, -0.25], [-1.0, 0.5]]
    """
    return _inverse("inv", a)


def det(a: Any) -> Array:
    """Return the determinant of each matrix.

    Args:
        a: A square matrix, or a stack of them.

    Example:
        >>> krnl.linalg.det([[2, 1], [4, 4]]).item()
        4.0
    """
    return determinants(*_pivots("det", a))  # type: ignore[no-any-return]


def slogdet(a: Any) -> SlogdetResult:
    """Return the sign of each determinant and the logarithm of its magnitude, which are 0 and -inf if it is zero.

    Args:
        a: A square matrix, or a stack of them. The sign of a complex one has the modulus 1.

    Example:
        >>> [x.item() for x in krnl.linalg.slogdet([[0, 1], [1, 0]])]
        [-1.0, 0.0]
    """
    return SlogdetResult(*signs_and_logs(*_pivots("slogdet", a)))


def matrix_power(a: Any, n: SupportsIndex) -> Array:
    """Multiply each matrix by itself, by repeated squaring.

    Args:
        a: A square matrix, or a stack of them. Its dtype stays, unless `n` is negative.
        n: The exponent. 0 gives the identity, and a negative one that power of the inverse.

    Example:
        >>> krnl.linalg.matrix_power([[1, 1], [1, 0]], 10).tolist()
        [[89, 55], [55, 34]]
    """
    x, exponent = asarray(a), operator.index(n)
    check_matrices("matrix_power", x.shape, square=True)
    if exponent == 0:
        return broadcast_to(eye(x.shape[-1], dtype=x.dtype, device=x.device), x.shape).copy()
    if exponent == 1:
        return x.copy()
    result = base = _inverse("matrix_power", x) if exponent < 0 else x
    for bit in f"{abs(exponent):b}"[1:]:
        result = result @ result @ base if bit == "1" else result @ result
    return result


def _inverse(name: str, a: Any) -> Array:
    x = matrices(name, a, square=True)
    return _solved(name, x, eye(x.shape[-1], dtype=x.dtype, device=x.device))


def _solved(name: str, a: Array, b: Array) -> Array:
    own, (size, sides) = a.shape[:-2], b.shape[-2:]
    stack = broadcast_shapes([own, b.shape[:-2]])
    if 0 in (*stack, size, sides):
        return empty((*stack, size, sides), b.dtype, b.device)
    if not own and stack:  # One matrix is factored once, for all of the right sides.
        x = _solved(name, a, ops.moveaxis(b, -2, 0).reshape(size, -1))
        return ops.moveaxis(x.reshape(size, *stack, sides), 0, -2)  # type: ignore[no-any-return]
    a, b = _spread(a, stack), _spread(b, stack)
    x, failed = (restacked(result, a) for result in solutions(flattened(a), flattened(b)))
    if own != stack:
        failed = failed[(*[0] * (len(stack) - len(own)), *map(slice, own))]
    check_each(name, failed, "is singular")
    return x


def _spread(x: Array, stack: tuple[int, ...]) -> Array:
    return x if x.shape[:-2] == stack else broadcast_to(x, (*stack, *x.shape[-2:]))


def _pivots(name: str, a: Any) -> tuple[Array, Array]:
    """For each matrix, U's diagonal and the status of its LU factorization."""
    x = matrices(name, a, square=True)
    if x.size == 0:
        return diagonal(x, 0, -2, -1), ops.zeros(x.shape[:-2], "u32", x.device)
    packed, _, status = lu_factors(flattened(x))
    return diagonal(packed.reshape(x.shape), 0, -2, -1), status.reshape(x.shape[:-2])


def _with_parity(x: Array, status: Array) -> Array:
    """Negate for an odd order of the rows. A singular matrix gets 0, though a pivot may be infinite."""
    return ops.where(status & IS_SINGULAR != 0, 0, ops.where(status & IS_ODD != 0, -x, x))  # type: ignore[no-any-return]


@Fused
def determinants(pivots: Array, status: Array) -> Array:
    logs = ops.log(abs(pivots))
    # The plain product rounds least, but a part of it may overflow or vanish where the whole does not.
    is_tame = abs(logs).sum(-1) < -math.log(ops.finfo(logs.dtype).smallest_normal)
    factors = ops.where(is_tame[..., None], pivots, ops.sign(pivots))
    value = _with_parity(factors.prod(-1) * ops.exp(ops.where(is_tame, 0, logs.sum(-1))), status)
    return ops.where(ops.isnan(pivots).any(-1), math.nan, value)  # type: ignore[no-any-return]


@Fused
def signs_and_logs(pivots: Array, status: Array) -> tuple[Array, Array]:
    sign = ops.sign(ops.sign(pivots).prod(-1))  # A complex product drifts off the unit circle.
    return _with_parity(sign, status), ops.where(status & IS_SINGULAR != 0, -math.inf, ops.log(abs(pivots)).sum(-1))
