"""Pooling. Images use krnl's kernels; volumes and adaptive windows gather each window's elements."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...._base.layout import Shape
from ...._core.array import Array
from ...._core.registry import ops
from ...._functions.convolution import per_axis, to_window
from ...._functions.indices import picked
from ...._launch.planners.windows import Slide, Window
from ...._primitives.convolve import INPUT
from ...._primitives.pool import Pooling, pool
from .convolution import convolve_for
from .indexing import added_at
from .operands import like, wide
from .resampling import Taps, resampled, resampled_backward
from .table import implements


class _Windows(NamedTuple):
    """The windows along one axis, each a row of taps."""

    places: Any  # A tap that lies outside has the place of another that does not.
    is_inside: Any
    padded_counts: Any


def _window(rank: int, kernel: Any, stride: Any, padding: Any, dilation: Any = 1) -> Window:
    taps = per_axis("kernel_size", kernel, rank, 1)
    return to_window(taps, stride or taps, padding, dilation)


def _windows_of(slide: Slide, length: int, ceil_mode: bool) -> _Windows:
    last = (length + 2 * slide.before - slide.reach() + (slide.stride - 1) * ceil_mode) // slide.stride
    count = last if ceil_mode and last * slide.stride >= length + slide.before else last + 1
    if count < 1 or 2 * slide.before > slide.reach():
        raise ValueError(f"a window of {slide.taps} with a padding of {slide.before} does not fit a length of {length}")
    places = np.add.outer(np.arange(count) * slide.stride - slide.before, np.arange(slide.taps) * slide.dilation)
    is_inside = (places >= 0) & (places < length)
    first = np.take_along_axis(places, is_inside.argmax(1, keepdims=True), 1)
    return _Windows(np.where(is_inside, places, first), is_inside, (places < length + slide.before).sum(1))


def _adaptive_windows(length: int, count: int) -> _Windows:
    if not length:
        raise ValueError("adaptive pooling needs an input whose pooled axes are not empty")
    starts, ends = np.arange(count) * length // max(count, 1), -(np.arange(1, count + 1) * -length // max(count, 1))
    places = np.add.outer(starts, np.arange((ends - starts).max(initial=1)))
    return _Windows(np.minimum(places, ends[:, None] - 1), places < ends[:, None], ends - starts)


def _sliding(x: Array, window: Window, ceil_mode: bool) -> list[_Windows]:
    return [
        _windows_of(slide, length, ceil_mode) for slide, length in zip(window, x.shape[-len(window) :], strict=True)
    ]


def _adapted(x: Array, size: Sequence[int]) -> list[_Windows]:
    return list(map(_adaptive_windows, x.shape[-len(size) :], size))


def _maxima(x: Array, windows: Sequence[_Windows]) -> tuple[Array, Array]:
    rank, places = len(windows), ops.zeros((), "i64")
    for axis, (each, length) in enumerate(zip(windows, x.shape[-rank:], strict=True)):
        shape = [1] * (2 * rank)
        shape[axis], shape[rank + axis] = each.places.shape
        places = places * length + each.places.reshape(shape)
    size, planes = places.shape[:rank], _planes(x, rank)
    places = places.reshape(1, math.prod(size), math.prod(places.shape[rank:]))
    values = planes.take(places[0], 1, mode="clip")
    best, result = values.argmax(2, keepdims=True), x.shape[:-rank] + size
    return picked(values, best, 2).reshape(result), picked(places, best, 2).reshape(result)


def _planes(x: Array, rank: int) -> Array:
    return x.reshape(math.prod(x.shape[:-rank]), math.prod(x.shape[-rank:]))


def _maxima_backward(rank: int, grad: Array, x: Array, *options_and_places: Any) -> Array:
    """The gradient of any maximum whose places are known."""
    places, area = _planes(options_and_places[-1], rank), math.prod(x.shape[-rank:])
    starts = ops.arange(places.shape[0])[:, None] * area
    return added_at((x.size,), starts + places, _planes(grad, rank), 0).reshape(x.shape)


@implements("max_pool2d_with_indices")
def max_pool2d(x: Array, kernel: Any, stride: Any = (), padding: Any = 0, dilation: Any = 1, ceil: bool = False) -> Any:
    return ops.max_pool2d(x, kernel, stride, padding, dilation, ceil, return_indices=True)


@implements("max_pool2d_with_indices_backward")
def max_pool2d_backward(grad: Array, x: Array, *options: Any) -> Array:
    *window, _, places = options
    images = [each if each.ndim == 4 else each[None] for each in (grad, places)]
    return pool(Pooling("spread", x.shape[-2:], _window(2, *window)), *images).reshape(x.shape)


@implements("max_pool3d_with_indices")
def max_pool3d(x: Array, kernel: Any, stride: Any = (), padding: Any = 0, dilation: Any = 1, ceil: bool = False) -> Any:
    return _maxima(x, _sliding(x, _window(3, kernel, stride, padding, dilation), ceil))


implements("adaptive_max_pool2d adaptive_max_pool3d")(lambda x, size: _maxima(x, _adapted(x, size)))
implements("adaptive_max_pool2d_backward")(functools.partial(_maxima_backward, 2))
implements("adaptive_max_pool3d_backward max_pool3d_with_indices_backward")(functools.partial(_maxima_backward, 3))


def _mean_taps(windows: Sequence[_Windows], counts_padding: bool = True, divisor: int | None = None) -> list[Taps]:
    taps = []
    for axis, each in enumerate(windows):
        counts = each.padded_counts if counts_padding else each.is_inside.sum(1)
        taps.append(
            Taps(each.places, each.is_inside / ((1 if axis else divisor) if divisor else counts[:, None]), True)
        )
    return taps


@implements("avg_pool2d")
def avg_pool2d(x: Array, kernel: Any, *options: Any) -> Array:
    return like(ops.avg_pool2d(x, kernel, *options), x)


@implements("avg_pool2d_backward")
def avg_pool2d_backward(grad: Array, x: Array, kernel: Any, stride: Any, padding: Any, ceil: bool, *rest: Any) -> Array:
    """A transposed convolution with ones."""
    window = _window(2, kernel, stride, padding)
    down, across = (each.weights.max(1) for each in _mean_taps(_sliding(x, window, ceil), rest[0]))
    shares = wide(grad) * (1 / rest[1] if rest[1] else np.outer(down, across).astype(wide(grad).dtype))
    box, planes = ops.ones((1, 1, *(slide.taps for slide in window)), shares.dtype), math.prod(x.shape[:-2])
    shape: Shape = (planes, 1, *x.shape[-2:])
    spread = convolve_for(INPUT, box, shares.reshape(planes, 1, *grad.shape[-2:]), shape, window, 1)
    return like(spread, x).reshape(x.shape)


def _volume_taps(x: Array, kernel: Any, stride: Any = (), padding: Any = 0, ceil: bool = False, *rest: Any) -> Any:
    return _mean_taps(_sliding(x, _window(3, kernel, stride, padding), ceil), *rest)


implements("avg_pool3d")(lambda x, *options: resampled(x, _volume_taps(x, *options)))
implements("avg_pool3d_backward")(
    lambda grad, x, *options: resampled_backward(grad, x.shape, _volume_taps(x, *options))
)


@implements("_adaptive_avg_pool2d _adaptive_avg_pool3d")
def adaptive_avg_pool(x: Array, size: Sequence[int]) -> Array:
    return resampled(x, _mean_taps(_adapted(x, size)))


def _adaptive_avg_pool_backward(rank: int, grad: Array, x: Array) -> Array:
    return resampled_backward(grad, x.shape, _mean_taps(_adapted(x, grad.shape[-rank:])))


implements("_adaptive_avg_pool2d_backward")(functools.partial(_adaptive_avg_pool_backward, 2))
implements("_adaptive_avg_pool3d_backward")(functools.partial(_adaptive_avg_pool_backward, 3))
