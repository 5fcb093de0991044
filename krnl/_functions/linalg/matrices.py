"""How the functions of linear algebra take their matrices, and how they report one that fails."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from ..._base.dtypes import F64, DType, common_dtype
from ..._base.layout import Shape
from ..._core.array import Array
from ..._core.registry import ops
from ..._transforms.present import known_on_host
from ..operands import dense

_MAX_FLAGS = 1024  # More are first reduced on the device.


def floating(*operands: Any) -> list[Array]:
    """The operands as Arrays of the dtype to compute in. Bools and integers count as f64, and halves as f32."""
    arrays = dense(operands)
    dtype = common_dtype([_computed_in(x._view.dtype) for x in arrays])
    return [x if x._view.dtype is dtype else x.astype(dtype.numpy) for x in arrays]


def matrices(name: str, a: Any, *, square: bool = False) -> Array:
    """The operand of the function `name`, as a stack of `floating` matrices."""
    (x,) = floating(a)
    check_matrices(name, x.shape, square=square)
    return x


def check_matrices(name: str, shape: Shape, *, square: bool = False) -> None:
    if len(shape) < 2:
        raise LinAlgError(f"{name} takes a matrix or a stack of them, not the shape {shape}")
    if square and shape[-1] != shape[-2]:
        raise LinAlgError(f"{name} takes square matrices, not the shape {shape}")


def flattened(x: Array) -> Array:
    """The stack with exactly one leading axis."""
    return x if x.ndim == 3 else x.reshape(math.prod(x.shape[:-2]), *x.shape[-2:])


def restacked(result: Array, x: Array) -> Array:
    """A result for `flattened(x)`, with the leading axes of `x`."""
    return result if x.ndim == 3 else result.reshape((*x.shape[:-2], *result.shape[1:]))


def identities(x: Array, rows: int, columns: int) -> Array:
    """A matrix with ones on its diagonal for each one of `x`."""
    one = ops.eye(rows, columns, dtype=x.dtype, device=x.device)
    return ops.broadcast_to(one, (*x.shape[:-2], rows, columns)).copy()  # type: ignore[no-any-return]


def adjoint(x: Array) -> Array:
    """The conjugate transpose of each matrix. Of real ones it is a view."""
    return ops.conj(x).mT if x.dtype.kind == "c" else x.mT


def check_each(name: str, failed: Array, fault: str) -> None:
    """Wait, and raise for the first matrix whose element of `failed` is not zero. `failed` has the stack's shape.

    Under `fuse` and `capture` nothing can be checked.
    """
    if failed.size > _MAX_FLAGS and not known_on_host(failed.any()._view):
        return
    if failed.size == 0 or (flags := known_on_host(failed._view)) is None or not flags.any():
        return
    place = tuple(map(int, np.unravel_index(np.flatnonzero(flags)[0], flags.shape)))
    which = f"the matrix at {place[0] if len(place) == 1 else place}" if place else "the matrix"
    raise LinAlgError(f"{name}: {which} {fault}")


def check_converged(name: str, values: Array) -> None:
    """`check_each` for rows of eigenvalues or singular values, which are NaN where the iteration failed."""
    check_each(name, ops.isnan(values[..., 0]), "did not converge, or has an element that is not finite")


def _computed_in(dtype: DType) -> DType:
    return F64 if dtype.is_integer or dtype.kind == "bool" else dtype.compute
