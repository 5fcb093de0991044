"""Pooling, with the arguments of torch.nn.functional."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from .._base.dtypes import BOOL, check_real
from .._base.layout import Shape
from .._core.array import Array
from .._launch.planners.windows import Window
from .._primitives.pool import Pooling, pool
from .convolution import per_axis, to_window
from .operands import dense_operand


def max_pool2d(
    input: Any,
    kernel_size: int | Sequence[int],
    stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0,
    dilation: int | Sequence[int] = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """Take the maximum of each window. NaN is the greatest, and the gradient goes to the first maximum.

    Args:
        input: An array of the shape (N, C, H, W) or (C, H, W).
        kernel_size: The taps of a window: one number, or a pair for down and across.
        stride: The step from one window to the next, by default `kernel_size`.
        padding: How far windows may overhang each side, up to half of `kernel_size`.
        dilation: The step from one tap to the next.
        ceil_mode: Whether to keep a last window that passes the end of the padding.
        return_indices: Whether to return also each maximum's place, as `row * W + column` in int64.

    Example:
        >>> krnl.max_pool2d([[[1, 5, 2, 0], [3, 4, 8, 6]]], 2).tolist()
        [[[5, 8]]]
    """
    x = dense_operand(input)
    if x._view.dtype is BOOL:
        raise TypeError("max_pool2d does not take bool; cast to an integer or a float")
    check_real("max_pool2d", x._view.dtype)
    window, size = _windows("max_pool2d", x, kernel_size, stride, padding, dilation, ceil_mode)
    for slide, length, count in zip(window, x.shape[-2:], size, strict=True):
        if any(start % slide.dilation >= length for start in range(-slide.before, 0, slide.stride)[:count]):
            raise _misfit("max_pool2d", x, window, "a window has all of its taps in the padding")
    values = _pooled(x, Pooling("max", size, window))
    return (values, _pooled(x, Pooling("argmax", size, window))) if return_indices else values


def avg_pool2d(
    input: Any,
    kernel_size: int | Sequence[int],
    stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Array:
    """Take the mean of each window. Integers give float64, as they do in `mean`.

    Args:
        input: An array of the shape (N, C, H, W) or (C, H, W).
        kernel_size: The size of a window: one number, or a pair for down and across.
        stride: The step from one window to the next, by default `kernel_size`.
        padding: The zeros on each side, up to half of `kernel_size`.
        ceil_mode: Whether to keep a last window that passes the end of the padding.
        count_include_pad: Whether the zeros count as elements.
        divisor_override: What to divide each sum by, in place of the count.

    Example:
        >>> krnl.avg_pool2d([[[1.0, 5.0, 2.0, 0.0], [3.0, 4.0, 8.0, 6.0]]], 2).tolist()
        [[[3.25, 4.0]]]
    """
    x = dense_operand(input)
    check_real("avg_pool2d", x._view.dtype)
    window, size = _windows("avg_pool2d", x, kernel_size, stride, padding, 1, ceil_mode)
    divisor = 0 if divisor_override is None else operator.index(divisor_override)
    if divisor_override is not None and not 0 < abs(divisor) < 1 << 31:
        raise ValueError(f"avg_pool2d: divisor_override cannot be 0 or have more than 31 bits, and is {divisor}")
    x = x if x._view.dtype.is_float else x.astype("f64")
    return _pooled(x, Pooling("mean", size, window, bool(count_include_pad), divisor))


def _pooled(x: Array, params: Pooling) -> Array:
    return pool(params, x) if x.ndim == 4 else pool(params, x[None])[0]


def _windows(
    name: str, x: Array, kernel_size: Any, stride: Any, padding: Any, dilation: Any, ceil_mode: bool
) -> tuple[Window, Shape]:
    """The window, and how many of them there are along each axis."""
    taps = per_axis("kernel_size", kernel_size, 2, 1)
    is_default = stride is None or (isinstance(stride, list | tuple) and not stride)
    window, size = to_window(taps, taps if is_default else stride, padding, dilation), []
    if x.ndim not in (3, 4) or 0 in x.shape[-2:]:
        raise _misfit(name, x, window, "the input needs 3 or 4 axes, of which the last two are not empty")
    for slide, length in zip(window, x.shape[-2:], strict=True):
        if 2 * slide.before > slide.taps:
            raise _misfit(name, x, window, f"the padding {padding} is more than half of the window")
        last = (length + 2 * slide.before - slide.reach() + (slide.stride - 1 if ceil_mode else 0)) // slide.stride
        size.append(last if ceil_mode and last * slide.stride >= length + slide.before else last + 1)
    if min(size) < 1:
        raise _misfit(name, x, window, "the window is larger than the padded input")
    return window, tuple(size)


def _misfit(name: str, x: Array, window: Window, reason: str) -> ValueError:
    taps = tuple(slide.taps for slide in window)
    return ValueError(f"{name}: the input {x.shape} and the window {taps} do not fit: {reason}")
