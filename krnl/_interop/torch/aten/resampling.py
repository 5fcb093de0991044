"""Interpolation and padding: along each of the last axes, an output is a weighted sum of a few inputs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...._core.array import Array
from ...._core.convert import asarray
from ...._core.registry import ops
from .indexing import added_at
from .operands import like, wide
from .table import implements


class Taps(NamedTuple):
    """For one axis, on the host: a row of places for each output and their weights, or one place with no weight."""

    places: Any
    weights: Any = None
    skips_zeros: bool = False  # Whether a tap of weight 0 is left out, even if its element is not finite.


def _weighted(x: Array, taps: Taps, axis: int) -> Array:
    weights = asarray(taps.weights.astype(x.dtype).reshape(*taps.weights.shape, *[1] * (x.ndim - axis - 2)))
    return ops.where(weights == 0, 0, x * weights) if taps.skips_zeros else x * weights


def resampled(x: Array, all_taps: Sequence[Taps]) -> Array:
    y = x
    for axis, taps in reversed(list(enumerate(all_taps, x.ndim - len(all_taps)))):
        y = y.take(taps.places, axis, mode="clip")
        if taps.weights is not None:
            y = _weighted(wide(y) if y._view.dtype.is_float else y.astype("f32"), taps, axis).sum(axis + 1)
    return like(y if x._view.dtype.is_float or y.dtype == x.dtype else ops.round(y), x)


def resampled_backward(grad: Array, shape: Sequence[int], all_taps: Sequence[Taps]) -> Array:
    g = wide(grad)
    for axis, taps in enumerate(all_taps, grad.ndim - len(all_taps)):
        values = g if taps.weights is None else _weighted(ops.expand_dims(g, axis + 1), taps, axis)
        g = added_at((*g.shape[:axis], shape[axis], *g.shape[axis + 1 :]), asarray(taps.places), values, axis)
    return like(g, grad)


def _nearest(length: int, count: int, scale: Any, real: Any, shift: float = 0.0) -> Taps:
    step = np.float32(1 / scale) if scale else np.float32(length) / np.float32(count)
    places = np.floor((np.arange(count, dtype=np.float32) + shift) * step).astype(np.int64)
    return Taps(np.minimum(places, length - 1))


def _step(length: int, count: int, scale: Any, real: Any, corners: bool) -> Any:
    if corners:
        return real(length - 1) / real(count - 1) if count > 1 else real(0)
    return real(1 / scale) if scale else real(length) / real(count)


def _centres(length: int, count: int, scale: Any, real: Any, corners: bool) -> Any:
    """Where the outputs lie among the inputs, rounded as PyTorch rounds them."""
    outputs, step = np.arange(count, dtype=real), _step(length, count, scale, real, corners)
    return outputs * step if corners else (outputs + 0.5) * step - 0.5


def _linear(length: int, count: int, scale: Any, real: Any, corners: bool) -> Taps:
    centres = np.arange(count) if length == count else _centres(length, count, scale, real, corners).clip(0)
    below = np.minimum(centres.astype(np.int64), length - 1)
    share = (centres - below).clip(0, 1)
    return Taps(np.stack([below, np.minimum(below + 1, length - 1)], 1), np.stack([1 - share, share], 1))


def _cubic_kernel(distances: Any, a: float) -> Any:
    d = abs(distances)
    return np.where(d < 1, ((a + 2) * d - (a + 3)) * d * d + 1, np.where(d < 2, a * (((d - 5) * d + 8) * d - 4), 0))


def _cubic(length: int, count: int, scale: Any, real: Any, corners: bool) -> Taps:
    centres = _centres(length, count, scale, real, corners)[:, None]
    places = np.floor(centres).astype(np.int64) + np.arange(-1, 3)
    return Taps(places.clip(0, length - 1), _cubic_kernel(places - centres, -0.75))


def _antialiased(radius: int, length: int, count: int, scale: Any, real: Any, corners: bool) -> Taps:
    """A linear or a cubic filter that widens as the image shrinks."""
    step = float(_step(length, count, scale, real, corners))
    centres, width = (np.arange(count)[:, None] + 0.5) * step, max(step, 1)
    places = (centres - radius * width + 0.5).astype(np.int64).clip(0) + np.arange(2 * int(radius * width + 1) + 1)
    distances = (places - centres + 0.5) / width
    weights = ((1 - abs(distances)).clip(0) if radius == 1 else _cubic_kernel(distances, -0.5)) * (places < length)
    totals = weights.sum(1, keepdims=True)
    return Taps(np.minimum(places, length - 1), weights / np.where(totals, totals, 1), True)


def _add_upsampling(name: str, rank: int, taps_of: Callable[..., Taps], has_corners: bool) -> None:
    def taps(x: Array, shape: Sequence[int], size: Sequence[int], options: tuple[Any, ...]) -> list[Taps]:
        if len(shape) != rank + 2 or len(size) != rank or min(*size, *shape[2:]) < 1:
            raise ValueError(f"an input of the shape {shape} cannot be resized to {size}")
        corners, scales = options[:has_corners], (*options[has_corners:], *[None] * rank)
        real = np.float64 if x.dtype == np.float64 else np.float32
        return [taps_of(*each, real, *corners) for each in zip(shape[2:], size, scales, strict=False)]

    @implements(name)
    def forward(x: Array, size: Sequence[int], *options: Any) -> Array:
        return resampled(x, taps(x, x.shape, size, options))

    @implements(f"{name}_backward")
    def backward(grad: Array, size: Sequence[int], shape: Sequence[int], *options: Any) -> Array:
        return resampled_backward(grad, shape, taps(grad, shape, size, options))


def _add_padding(name: str, mirrors: bool) -> None:
    def taps(x: Array, padding: Sequence[int]) -> list[Taps]:
        found = []
        for length, before, after in zip(x.shape[::-1], padding[::2], padding[1::2], strict=False):
            if not length or length + before + after < 1 or (mirrors and max(before, after) >= length):
                raise ValueError(f"the padding {padding} does not fit an input of the shape {x.shape}")
            places, last = np.arange(-before, length + after), length - 1
            found.append(Taps(last - abs(last - abs(places)) if mirrors else places.clip(0, last)))
        return found[::-1]

    implements(name)(lambda x, padding: resampled(x, taps(x, padding)))
    implements(f"{name}_backward")(lambda grad, x, padding: resampled_backward(grad, x.shape, taps(x, padding)))


for _rank, _linear_name in enumerate(("linear", "bilinear", "trilinear"), 1):
    _add_upsampling(f"upsample_nearest{_rank}d", _rank, _nearest, False)
    _add_upsampling(f"_upsample_nearest_exact{_rank}d", _rank, functools.partial(_nearest, shift=0.5), False)
    _add_upsampling(f"upsample_{_linear_name}{_rank}d", _rank, _linear, True)
    _add_padding(f"reflection_pad{_rank}d", True)
    _add_padding(f"replication_pad{_rank}d", False)
_add_upsampling("upsample_bicubic2d", 2, _cubic, True)
_add_upsampling("_upsample_bilinear2d_aa", 2, functools.partial(_antialiased, 1), True)
_add_upsampling("_upsample_bicubic2d_aa", 2, functools.partial(_antialiased, 2), True)
