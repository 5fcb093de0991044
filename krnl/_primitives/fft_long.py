"""The Fourier transform of one line that is too long for a segment, from shorter ones and elementwise ops."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypeAlias

from .._base.dtypes import F64
from .._codegen.fft_kernels import Form
from .._core.array import Array
from .._core.registry import ops
from .._launch.planners.fft import Transform, padded_length

Shorter: TypeAlias = Callable[[Array, int, Transform], Array]  # It transforms along an axis.


def long_transform(x: Array, transform: Transform, shorter: Shorter) -> Array:
    points, is_inverse, source, target, scale = transform
    line: Array = ops.zeros(points, x._view.dtype.complex_dtype.numpy)
    line[: x.size] = x
    if source is Form.HERMITIAN:
        mirrored = x[1 : (points + 1) // 2]
        line[points - mirrored.size :] = ops.conj(mirrored[::-1])
        _make_ends_real(line, points)
    rows = next(rows for rows in range(math.isqrt(points), 0, -1) if points % rows == 0)
    plain = Transform(points, is_inverse, scale=scale)
    line = _four_step(line.reshape(rows, -1), plain, shorter) if rows > 1 else _bluestein(line, plain, shorter)
    if target is Form.HERMITIAN:
        _make_ends_real(line, points)
    return line.real if target is Form.REAL else line[: target.length(points)]


def _make_ends_real(spectrum: Array, points: int) -> None:
    spectrum.imag[:: points if points % 2 else points // 2] = 0


def _four_step(x: Array, transform: Transform, shorter: Shorter) -> Array:
    rows, columns = x.shape
    x = shorter(x, 0, Transform(rows, transform.is_inverse))
    x = x * _roots(ops.arange(rows)[:, None] * ops.arange(columns), transform.points, transform.is_inverse, x)
    return shorter(x, 1, transform._replace(points=columns)).T.reshape(-1)


def _bluestein(x: Array, transform: Transform, shorter: Shorter) -> Array:
    points, padded = transform.points, padded_length(transform.points)
    chirp = _roots(ops.square(ops.arange(points)), 2 * points, transform.is_inverse, x)
    wrapped = ops.concatenate([chirp, ops.zeros(padded - 2 * points + 1, x.dtype), chirp[:0:-1]])
    spectrum = shorter(ops.conj(wrapped), 0, Transform(padded, scale=1 / padded))
    product = shorter(x * chirp, 0, Transform(padded)) * spectrum
    return shorter(product, 0, Transform(padded, True, scale=transform.scale))[:points] * chirp


def _roots(indices: Array, steps: int, is_inverse: bool, like: Array) -> Array:
    """exp(∓2πi × indices / steps). Whole turns come off in integers, so the angles keep their digits."""
    nearest = (indices + steps // 2) % steps - steps // 2
    angles = nearest.astype(F64.numpy) * (math.tau / (steps if is_inverse else -steps))
    angles = angles.astype(like.real.dtype, copy=False)
    roots: Array = ops.empty(indices.shape, like.dtype)
    roots.real, roots.imag = ops.cos(angles), ops.sin(angles)
    return roots
