"""Discrete Fourier transforms along one axis or several."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

from .._base.dtypes import C128, DType
from .._base.layout import Shape, to_axis, to_integers
from .._codegen.fft_kernels import Form
from .._core.array import Array
from .._launch.planners.fft import Transform
from .._primitives.fft import transformed
from .operands import delivered, dense_operand

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
Lengths: TypeAlias = Sequence[SupportsIndex] | None


def fft(a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: Array | None = None) -> Array:
    """Take the discrete Fourier transform along an axis.

    Args:
        a: An array. f16, bf16, f32 and complex64 give complex64, and the rest complex128.
        n: The length of the transform, to which the axis is cut or padded with zeros. By default it stays.
        axis: The axis.
        norm: The direction that divides by n: "backward", the default, or "forward". With "ortho" both divide by √n.
        out: An array to write to.

    Example:
        >>> krnl.fft.fft([1, 2, 3, 4]).tolist()
        [(10+0j), (-2+2j), (-2+0j), (-2-2j)]
    """
    return delivered("fft", _along(a, n, axis, norm, is_inverse=False), out)


def ifft(a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: Array | None = None) -> Array:
    """Invert `fft`.

    Args:
        a, n, axis, norm, out: As for `fft`.

    Example:
        >>> krnl.fft.ifft([10, -2 + 2j, -2, -2 - 2j]).real.tolist()
        [1.0, 2.0, 3.0, 4.0]
    """
    return delivered("ifft", _along(a, n, axis, norm, is_inverse=True), out)


def rfft(a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: Array | None = None) -> Array:
    """Take the first n // 2 + 1 terms of a real array's `fft`, whose conjugates are the rest.

    Args:
        a, n, axis, norm, out: As for `fft`.

    Example:
        >>> krnl.fft.rfft([1, 2, 3, 4]).tolist()
        [(10+0j), (-2+2j), (-2+0j)]
    """
    return delivered("rfft", _along(a, n, axis, norm, is_inverse=False, target=Form.HERMITIAN), out)


def irfft(a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: Array | None = None) -> Array:
    """Invert `rfft`. The imaginary parts of the terms 0 and n / 2 are ignored.

    Args:
        a, axis, norm, out: As for `fft`.
        n: The length of the real result. For m terms it is 2 × (m - 1) by default, so an odd one must be given.

    Example:
        >>> krnl.fft.irfft([10, -2 + 2j, -2]).tolist()
        [1.0, 2.0, 3.0, 4.0]
    """
    return delivered("irfft", _along(a, n, axis, norm, is_inverse=True, target=Form.REAL), out)


def hfft(a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: Array | None = None) -> Array:
    """Take the `fft`, which is real, of a signal with Hermitian symmetry, given its first half.

    Args:
        a, n, axis, norm, out: As for `irfft`.

    Example:
        >>> krnl.fft.hfft([1, 2j, 3]).tolist()
        [4.0, 2.0, 4.0, -6.0]
    """
    return delivered("hfft", _along(a, n, axis, norm, is_inverse=False, target=Form.REAL), out)


def ihfft(a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: Array | None = None) -> Array:
    """Invert `hfft`.

    Args:
        a, n, axis, norm, out: As for `rfft`.

    Example:
        >>> krnl.fft.ihfft([4, 2, 4, -6]).tolist()
        [(1+0j), 2j, (3+0j)]
    """
    return delivered("ihfft", _along(a, n, axis, norm, is_inverse=True, target=Form.HERMITIAN), out)


def fftn(a: Any, s: Lengths = None, axes: Lengths = None, norm: Norm = None, out: Array | None = None) -> Array:
    """Take the discrete Fourier transform along several axes.

    Args:
        a, norm, out: As for `fft`.
        s: The length of the transform along each of the axes, where -1 is the axis's own.
        axes: By default the last `len(s)`, or with no `s` all.

    Example:
        >>> krnl.fft.fftn([[1, 2], [3, 4]]).real.tolist()
        [[10.0, -2.0], [-4.0, 0.0]]
    """
    return delivered("fftn", _along_each(a, s, axes, norm, is_inverse=False), out)


def ifftn(a: Any, s: Lengths = None, axes: Lengths = None, norm: Norm = None, out: Array | None = None) -> Array:
    """Invert `fftn`.

    Args:
        a, s, axes, norm, out: As for `fftn`.

    Example:
        >>> krnl.fft.ifftn([[10, -2], [-4, 0]]).real.tolist()
        [[1.0, 2.0], [3.0, 4.0]]
    """
    return delivered("ifftn", _along_each(a, s, axes, norm, is_inverse=True), out)


def rfftn(a: Any, s: Lengths = None, axes: Lengths = None, norm: Norm = None, out: Array | None = None) -> Array:
    """Take a real array's `rfft` along the last of the axes, and then the `fft` along the others.

    Args:
        a, s, axes, norm, out: As for `fftn`.

    Example:
        >>> krnl.fft.rfftn(krnl.ones((6, 6))).shape
        (6, 4)
    """
    return delivered("rfftn", _along_each(a, s, axes, norm, is_inverse=False, target=Form.HERMITIAN), out)


def irfftn(a: Any, s: Lengths = None, axes: Lengths = None, norm: Norm = None, out: Array | None = None) -> Array:
    """Invert `rfftn`.

    Args:
        a, axes, norm, out: As for `fftn`.
        s: The lengths of the real result. The last is by default that of `irfft`.

    Example:
        >>> krnl.fft.irfftn(krnl.fft.rfftn(krnl.ones((6, 5))), (6, 5)).shape
        (6, 5)
    """
    return delivered("irfftn", _along_each(a, s, axes, norm, is_inverse=True, target=Form.REAL), out)


def fft2(a: Any, s: Lengths = None, axes: Lengths = (-2, -1), norm: Norm = None, out: Array | None = None) -> Array:
    """Take the `fftn`, by default along the last two axes.

    Args:
        a, s, axes, norm, out: As for `fftn`.

    Example:
        >>> krnl.fft.fft2(krnl.ones((3, 2, 2)))[:, 0, 0].real.tolist()
        [4.0, 4.0, 4.0]
    """
    return delivered("fft2", fftn(a, s, axes, norm), out)


def ifft2(a: Any, s: Lengths = None, axes: Lengths = (-2, -1), norm: Norm = None, out: Array | None = None) -> Array:
    """Invert `fft2`.

    Args:
        a, s, axes, norm, out: As for `fftn`.

    Example:
        >>> krnl.fft.ifft2([[4, 0], [0, 0]]).real.tolist()
        [[1.0, 1.0], [1.0, 1.0]]
    """
    return delivered("ifft2", ifftn(a, s, axes, norm), out)


def rfft2(a: Any, s: Lengths = None, axes: Lengths = (-2, -1), norm: Norm = None, out: Array | None = None) -> Array:
    """Take the `rfftn`, by default along the last two axes.

    Args:
        a, s, axes, norm, out: As for `fftn`.

    Example:
        >>> krnl.fft.rfft2(krnl.ones((3, 6, 6))).shape
        (3, 6, 4)
    """
    return delivered("rfft2", rfftn(a, s, axes, norm), out)


def irfft2(a: Any, s: Lengths = None, axes: Lengths = (-2, -1), norm: Norm = None, out: Array | None = None) -> Array:
    """Invert `rfft2`.

    Args:
        a, s, axes, norm, out: As for `irfftn`.

    Example:
        >>> krnl.fft.irfft2([[4, 0], [0, 0]]).tolist()
        [[1.0, 1.0], [1.0, 1.0]]
    """
    return delivered("irfft2", irfftn(a, s, axes, norm), out)


def _along(a: Any, n: int | None, axis: int, norm: Norm, is_inverse: bool, target: Form = Form.COMPLEX) -> Array:
    x = a if type(a) is Array else dense_operand(a)
    view, n = x._view, n if n is None else operator.index(n)
    axis = axis if type(axis) is int else to_axis(axis, x.ndim)  # The cache must not take 1.0 for 1.
    dtype, axis, transform = _checked_transform(view.dtype, view.shape, n, axis, norm, is_inverse, target)
    return transformed(x if dtype is view.dtype else x.astype(dtype.numpy), axis, transform)


@functools.lru_cache(maxsize=256)
def _checked_transform(
    dtype: DType, shape: Shape, n: int | None, axis: int, norm: Norm, is_inverse: bool, target: Form
) -> tuple[DType, int, Transform]:
    """The dtype to cast the input to, the axis from the front, and the transform."""
    axis = to_axis(axis, len(shape))
    if dtype.is_complex and target is Form.HERMITIAN:
        raise TypeError(f"a real transform does not take {dtype.numpy}; use fft, or pass the array's real part")
    own = 2 * (shape[axis] - 1) if target is Form.REAL else shape[axis]
    if (points := own if n is None else n) < 1:
        raise ValueError(f"a Fourier transform needs at least one point, not {points}")
    source = Form.HERMITIAN if target is Form.REAL else Form.COMPLEX if dtype.is_complex else Form.REAL
    computed = _complex_dtype(dtype)
    transform = Transform(points, is_inverse, source, target, _scale(norm, points, is_inverse))
    return computed.real_dtype if source is Form.REAL else computed, axis, transform


def _along_each(a: Any, s: Lengths, axes: Lengths, norm: Norm, is_inverse: bool, target: Form = Form.COMPLEX) -> Array:
    """The last of the axes has the `target`. It comes first, unless that is real."""
    x = dense_operand(a)
    given = None if s is None else list(s)
    chosen = range(-(x.ndim if given is None else len(given)), 0) if axes is None else to_integers(axes, "axes")
    if given is not None and len(given) != len(chosen):
        raise ValueError(f"s has {len(given)} lengths for {len(chosen)} axes")
    if not chosen:
        if target is not Form.COMPLEX:
            raise IndexError("a real transform needs an axis")
        _scale(norm, 1, is_inverse)
        return x.astype(_complex_dtype(x._view.dtype).numpy)

    own = [x.shape[to_axis(axis, x.ndim)] for axis in chosen]
    lengths: list[Any] = own if given is None else [m if n == -1 else n for n, m in zip(given, own, strict=True)]
    steps = [(axis, n, Form.COMPLEX) for axis, n in zip(chosen, lengths, strict=True)]
    steps[-1] = chosen[-1], None if given is None and target is Form.REAL else lengths[-1], target
    for axis, n, form in steps if target is Form.REAL else reversed(steps):
        x = _along(x, n, axis, norm, is_inverse, form)
    return x


def _complex_dtype(dtype: DType) -> DType:
    return dtype.complex_dtype if dtype.is_inexact else C128


def _scale(norm: Norm, points: int, is_inverse: bool) -> float:
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f'norm is "backward", "ortho" or "forward", not {norm!r}')
    return 1 / math.sqrt(points) if norm == "ortho" else 1 / points if is_inverse != (norm == "forward") else 1.0
