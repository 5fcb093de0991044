"""Convolutions of one to three axes, their transposes and their gradients."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...._base.layout import Shape
from ...._core.array import Array
from ...._core.registry import ops
from ...._functions.convolution import per_axis, to_window
from ...._launch.planners.windows import Slide, Window
from ...._primitives.convolve import INPUT, OUTPUT, WEIGHT, Convolution, convolve
from .operands import along, same_dtype
from .table import implements


def convolve_for(wanted: int, a: Array, b: Array, shape: Shape, window: Window, groups: int) -> Array:
    """Of a convolution's input, weight and output, the one that is wanted from the other two."""
    if len(window) == 2:
        return convolve(a, b, Convolution(wanted, shape, a._view.dtype, window, groups))
    if len(window) == 1:
        flat = (*shape[:2], 1, shape[2])
        return convolve_for(wanted, a[:, :, None], b[:, :, None], flat, (Slide(1), *window), groups).reshape(shape)
    return _by_depth(wanted, a, b, shape, window, groups)


def _by_depth(wanted: int, a: Array, b: Array, shape: Shape, window: Window, groups: int) -> Array:
    """A convolution of volumes is one of images for each tap in depth."""
    arrays = [a, b]
    arrays.insert(wanted, ops.zeros(shape, a.dtype))
    (x, weight, y), slide = arrays, window[0]
    depth, count = x.shape[2], y.shape[2]
    for tap in range(slide.taps):
        start = tap * slide.dilation - slide.before
        first, last = max(0, -(start // slide.stride)), min(count - 1, (depth - 1 - start) // slide.stride)
        if first > last:
            continue
        reached = slice(start + first * slide.stride, start + last * slide.stride + 1, slide.stride)
        parts = [x[:, :, reached].swapaxes(1, 2), weight[:, :, tap], y[:, :, first : last + 1].swapaxes(1, 2)]
        shapes = [each.shape if each.ndim == 4 else (each.shape[0] * each.shape[1], *each.shape[2:]) for each in parts]
        p, q = (each.reshape(shapes[role]) for role, each in enumerate(parts) if role != wanted)
        parts[wanted] += convolve_for(wanted, p, q, shapes[wanted], window[1:], groups).reshape(parts[wanted].shape)
    return arrays[wanted]


@implements("convolution convolution_overrideable")
def convolution(
    x: Array,
    weight: Array,
    bias: Array | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> Array:
    same_dtype(x, weight, bias)
    misfit = f"the input {x.shape} and the weight {weight.shape} do not fit with groups={groups}"
    if not 3 <= x.ndim == weight.ndim <= 5 or groups < 1 or weight.shape[0] % groups or 0 in weight.shape[2:]:
        raise ValueError(misfit)
    window, channels = (
        to_window(weight.shape[2:], stride, padding, dilation),
        (weight.shape[0], weight.shape[1] * groups),
    )
    if transposed:
        extras = per_axis("output_padding", output_padding, len(window), 0)
        size = [s.reach(n) - 2 * s.before + extra for s, n, extra in zip(window, x.shape[2:], extras, strict=True)]
    else:
        size = [(n + 2 * s.before - s.reach()) // s.stride + 1 for s, n in zip(window, x.shape[2:], strict=True)]
    shape = (x.shape[0], channels[transposed], *size)
    if x.shape[1] != channels[not transposed] or min(size) < 1 or (bias is not None and bias.shape != shape[1:2]):
        raise ValueError(f"{misfit}, this padding and this bias")
    y = (
        convolve_for(INPUT, weight, x, shape, window, groups)
        if transposed
        else convolve_for(OUTPUT, x, weight, shape, window, groups)
    )
    if bias is not None:
        y += along(bias, 1, y.ndim)
    return y


@implements("convolution_backward")
def convolution_backward(grad: Array, x: Array, weight: Array, bias_sizes: Any, *options: Any) -> tuple[Any, ...]:
    stride, padding, dilation, transposed, _, groups, needed = options
    window = to_window(weight.shape[2:], stride, padding, dilation)
    for_x = (OUTPUT, grad, weight) if transposed else (INPUT, weight, grad)
    for_weight = (WEIGHT, grad, x) if transposed else (WEIGHT, x, grad)
    return (
        convolve_for(*for_x, x.shape, window, groups) if needed[0] else None,
        convolve_for(*for_weight, weight.shape, window, groups) if needed[1] else None,
        grad.sum((0, *range(2, grad.ndim))) if needed[2] else None,
    )
