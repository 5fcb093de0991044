"""Products of two arrays, by NumPy's rules for which axes meet."""

from __future__ import annotations

import functools
import operator
from typing import Any

import numpy as np

from .._base.layout import Shape, broadcast_shapes, to_axes, to_axis, to_integers
from .._core.array import Array, Compressed
from .._core.registry import hooks
from .._core.shortcuts import remembered, with_shortcuts
from .._primitives.contract import contract
from .axes import moveaxis
from .operands import conjugated, delivered, dense, operand
from .pairing import Labels, paired, promoted


def matmul(x1: Any, x2: Any, /, out: Array | None = None) -> Array:
    """Multiply matrices, as `x1 @ x2` does.

    Args:
        x1, x2: Matrices, or stacks of them whose leading axes broadcast. A vector is a row on the left and a column
            on the right, and the result lacks that axis. One may be a sparse matrix.
        out: An array to write the result to. It may overlap an operand.

    Example:
        >>> krnl.matmul([[1, 2], [3, 4]], [10, 1]).tolist()
        [12, 34]
    """
    if type(x1) is not Array or type(x2) is not Array:
        if isinstance(x1, Compressed) or isinstance(x2, Compressed):
            return _sparse("matmul", x1, x2, out)
        x1, x2 = dense([x1, x2, out], 2)
    a, b = x1._view, x2._view
    if out is None and a.dtype is b.dtype and a.device is b.device:  # The commonest products need no views.
        if len(b.shape) in (1, 2) and a.shape[-1:] == b.shape[:1]:
            return remembered((contract, a.place, b.place, a.storage is b.storage), [a, b], contract, x1, x2, 0, 1)
        if len(a.shape) > 2 and a.shape[:-2] + a.shape[-1:] == b.shape[:-1]:
            return contract(x1, x2, len(a.shape) - 2, 1)
    return paired("matmul", x1, x2, _matmul_labels(a.shape, b.shape), out)


@with_shortcuts
def dot(a: Any, b: Any, out: Array | None = None) -> Array:
    """Multiply along the last axis of `a` and the second last of `b`, or its only one.

    Args:
        a, b: Arrays. The result has the other axes of `a`, and then those of `b`. If either is a number, it scales
            the other. One may be a sparse matrix.
        out: An array to write the result to.

    Example:
        >>> krnl.dot([1, 2], [3, 4]).item()
        11
    """
    a, b = operand(a, b, out), operand(b, a, out)
    if not (a.ndim and b.ndim):
        return delivered("dot", a * b, out)
    if isinstance(a, Compressed) or isinstance(b, Compressed):
        if b.ndim <= 2:
            return _sparse("dot", a, b, out)
        a, b = dense([a, b])
    return _along("dot", a, b, (a.ndim - 1,), (max(b.ndim - 2, 0),), out)


def inner(a: Any, b: Any, /) -> Array:
    """Multiply along the last axis of each.

    Args:
        a, b: Arrays. The result has the other axes of `a`, and then those of `b`. If either is a number, it scales
            the other.

    Example:
        >>> krnl.inner([[1, 2], [3, 4]], [[1, 1]]).tolist()
        [[3], [7]]
    """
    x, y = dense([a, b])
    return _along("inner", x, y, (x.ndim - 1,), (y.ndim - 1,)) if x.ndim and y.ndim else x * y


def vdot(a: Any, b: Any, /) -> Array:
    """Return the sum of the products of all elements, taken in C order.

    Args:
        a, b: Arrays of one size. The first is conjugated.

    Example:
        >>> krnl.vdot([[1, 2], [3, 4]], [1, 1, 1, 2]).item()
        14
    """
    x, y = dense([a, b])
    if x.size != y.size:
        raise _misfit("vdot", x.shape, y.shape, "their sizes differ")
    if x.shape != y.shape:  # A contiguous one takes any shape without a copy.
        x, y = (x.reshape(y.shape), y) if x._view.layout.is_contiguous else (x, y.reshape(x.shape))
    return contract(*promoted(conjugated(x), y), 0, x.ndim)


@with_shortcuts
def vecdot(x1: Any, x2: Any, /, out: Array | None = None, *, axis: int = -1) -> Array:
    """Return the dot product of each pair of vectors.

    Args:
        x1, x2: Vectors of one length, or stacks of them whose other axes broadcast. The first is conjugated.
        out: An array to write the result to.
        axis: The axis along which the vectors lie, in each operand.

    Example:
        >>> krnl.vecdot([[1, 2], [3, 4]], [[1, 1], [1, -1]]).tolist()
        [3, -1]
    """
    a, b = dense([x1, x2, out], 2)
    if not (a.ndim and b.ndim):
        raise _misfit("vecdot", a.shape, b.shape, "a number is no vector")
    x, y = (each if axis == -1 else moveaxis(each, to_axis(axis, each.ndim), -1) for each in (a, b))
    try:
        labels = _stacked_labels("vecdot", x.shape, y.shape, "k", "k")
    except ValueError:  # It names the shapes after the move.
        raise _misfit("vecdot", a.shape, b.shape, f"axis {axis} needs one length, and the rest to broadcast") from None
    return paired("vecdot", conjugated(x), y, labels, out)


def matvec(x1: Any, x2: Any, /, out: Array | None = None) -> Array:
    """Multiply each matrix by a vector on its right.

    Args:
        x1, x2: A matrix and a vector, or stacks of them whose leading axes broadcast.
        out: An array to write the result to.

    Example:
        >>> krnl.matvec([[1, 2], [3, 4]], [[1, 0], [1, 1]]).tolist()
        [[1, 3], [3, 7]]
    """
    a, b = dense([x1, x2, out], 2)
    return paired("matvec", a, b, _stacked_labels("matvec", a.shape, b.shape, "mk", "k"), out)


def vecmat(x1: Any, x2: Any, /, out: Array | None = None) -> Array:
    """Multiply each matrix by a vector on its left.

    Args:
        x1, x2: A vector and a matrix, or stacks of them whose leading axes broadcast. The vector is conjugated.
        out: An array to write the result to.

    Example:
        >>> krnl.vecmat([[1, 0], [1, 1]], [[1, 2], [3, 4]]).tolist()
        [[1, 2], [4, 6]]
    """
    a, b = dense([x1, x2, out], 2)
    return paired("vecmat", conjugated(a), b, _stacked_labels("vecmat", a.shape, b.shape, "k", "kn"), out)


@with_shortcuts
def tensordot(a: Any, b: Any, axes: Any = 2) -> Array:
    """Multiply along pairs of axes.

    Args:
        a, b: Arrays. The result has the other axes of `a`, and then those of `b`.
        axes: A count of the last axes of `a` and the first of `b`, or a pair: the axes of `a`, and those of `b` that
            they meet.

    Example:
        >>> krnl.tensordot(krnl.ones((2, 3, 4)), krnl.ones((4, 5, 2)), ([0, 2], [2, 0])).shape
        (3, 5)
    """
    x, y = dense([a, b])
    if np.iterable(axes):
        if len(pair := [to_integers(each, "an axis") for each in axes]) != 2:
            raise ValueError(f"axes is a count, or the axes of a and those of b, not {axes!r}")
        first, second = pair
    elif 0 <= (count := operator.index(axes)) <= min(x.ndim, y.ndim):
        first, second = tuple(range(-count, 0)), tuple(range(count))
    else:
        raise _misfit("tensordot", x.shape, y.shape, f"they cannot share {count} axes")
    return _along("tensordot", x, y, to_axes(first, x.ndim), to_axes(second, y.ndim))


def _sparse(name: str, a: Any, b: Any, out: Array | None) -> Array:
    return delivered(name, hooks.sparse_matmul(operand(a, b), operand(b, a)), out)


def _along(name: str, a: Array, b: Array, first: Shape, second: Shape, out: Array | None = None) -> Array:
    return paired(name, a, b, _tensor_labels(name, a.shape, b.shape, first, second), out)


@functools.lru_cache(maxsize=1024)
def _tensor_labels(name: str, a: Shape, b: Shape, first: Shape, second: Shape) -> tuple[Labels, Labels, Labels]:
    lengths = tuple(a[axis] for axis in first), tuple(b[axis] for axis in second)
    if lengths[0] != lengths[1]:
        raise _misfit(name, a, b, f"the axes that meet have the lengths {lengths[0]} and {lengths[1]}")
    met = dict(zip(second, first, strict=True))
    left, right = tuple(range(len(a))), tuple(met.get(axis, len(a) + axis) for axis in range(len(b)))
    return left, right, tuple(label for label in left + right if label not in first)


def _matmul_labels(a: Shape, b: Shape) -> tuple[Labels, Labels, Labels]:
    return _stacked_labels("matmul", a, b, "mk" if len(a) > 1 else "k", "kn" if len(b) > 1 else "k")


@functools.lru_cache(maxsize=1024)
def _stacked_labels(name: str, a: Shape, b: Shape, left: str, right: str) -> tuple[Labels, Labels, Labels]:
    """For stacks whose items have the axes `left` and `right`, of which k is summed."""
    if len(a) < len(left) or len(b) < len(right):
        raise _misfit(name, a, b, f"it needs at least {len(left)} and {len(right)} axes")
    if a[-1] != b[-len(right)]:
        raise _misfit(name, a, b, f"the axes that meet have the lengths {a[-1]} and {b[-len(right)]}")
    stacks = a[: -len(left)], b[: -len(right)]
    try:
        stack = broadcast_shapes(stacks)
    except ValueError:
        raise _misfit(name, a, b, "their leading axes do not broadcast") from None
    first, second, result = (range(-len(each), 0) for each in (*stacks, stack))
    return (*first, *left), (*second, *right), (*result, *left[:-1], *right[1:])


def _misfit(name: str, a: Shape, b: Shape, reason: str) -> ValueError:
    return ValueError(f"{name} cannot take the shapes {a} and {b}: {reason}")
