"""Convolutions, with the arguments of torch.nn.functional."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from .._base.dtypes import BOOL, common_dtype
from .._base.layout import Shape, to_integers
from .._core.array import Array
from .._core.shortcuts import with_shortcuts
from .._launch.planners.windows import Slide, Window
from .._primitives.convolve import INPUT, OUTPUT, Convolution, convolve
from .operands import dense

_LIMIT = 1 << 30  # Kernels find their places in 32 bits.


@with_shortcuts
def conv1d(
    input: Any,
    weight: Any,
    bias: Any = None,
    stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] | str = 0,
    dilation: int | Sequence[int] = 1,
    groups: int = 1,
) -> Array:
    """Slide filters along signals. As in PyTorch, the filters are not flipped.

    Args:
        input: An array of the shape (N, C, L) or (C, L).
        weight: The filters, of the shape (K, C / groups, taps).
        bias: A number to add for each of the K filters.
        stride: The step from one window to the next.
        padding: The zeros at each end, or "valid" for none, or "same" to keep the length.
        dilation: The step from one tap to the next.
        groups: Into how many parts the channels fall, each with its own filters.

    Example:
        >>> krnl.conv1d([[1.0, 2.0, 4.0, 8.0]], [[[-1.0, 1.0]]]).tolist()
        [[1.0, 2.0, 4.0]]
    """
    return _convolution("conv1d", 1, input, weight, bias, stride, padding, dilation, groups)


@with_shortcuts
def conv2d(
    input: Any,
    weight: Any,
    bias: Any = None,
    stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] | str = 0,
    dilation: int | Sequence[int] = 1,
    groups: int = 1,
) -> Array:
    """Slide filters over images. As in PyTorch, the filters are not flipped.

    Args:
        input: An array of the shape (N, C, H, W) or (C, H, W).
        weight: The filters, of the shape (K, C / groups, height, width).
        bias: A number to add for each of the K filters.
        stride: The step from one window to the next: one number, or a pair for down and across.
        padding: The zeros on each side, or "valid" for none, or "same" to keep the size.
        dilation: The step from one tap to the next.
        groups: Into how many parts the channels fall, each with its own filters.

    Example:
        >>> krnl.conv2d(krnl.ones((1, 2, 3)), krnl.ones((1, 1, 3, 3)), padding="same").tolist()
        [[[4.0, 6.0, 4.0], [4.0, 6.0, 4.0]]]
    """
    return _convolution("conv2d", 2, input, weight, bias, stride, padding, dilation, groups)


def conv_transpose2d(
    input: Any,
    weight: Any,
    bias: Any = None,
    stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] = 0,
    output_padding: int | Sequence[int] = 0,
    groups: int = 1,
    dilation: int | Sequence[int] = 1,
) -> Array:
    """Add up a copy of the filters for each pixel, scaled by it. This is the gradient of `conv2d` by its input.

    Args:
        input: An array of the shape (N, C, H, W) or (C, H, W).
        weight: The filters, of the shape (C, K / groups, height, width).
        bias: A number to add for each of the result's K channels.
        stride: The step from one copy to the next: one number, or a pair for down and across.
        padding: How much to cut from each side of the result.
        output_padding: How much to add at its bottom and right. It is less than the stride or the dilation.
        groups: Into how many parts the channels fall, each with its own filters.
        dilation: The step from one tap to the next.

    Example:
        >>> krnl.conv_transpose2d([[[1.0, 10.0]]], [[[[1.0, 2.0, 3.0]]]], stride=2).tolist()
        [[[1.0, 2.0, 13.0, 20.0, 30.0]]]
    """
    name, groups = "conv_transpose2d", operator.index(groups)
    x, w, b = _operands(name, 2, input, weight, bias, groups)
    if x.shape[-3] != w.shape[0]:
        raise _misfit(name, x, w, f"the weight is for {w.shape[0]} channels")
    window, extras = to_window(w.shape[2:], stride, padding, dilation), per_axis("output_padding", output_padding, 2, 0)
    if any(extra >= max(slide.stride, slide.dilation) for slide, extra in zip(window, extras, strict=True)):
        raise ValueError(f"{name}: output_padding must be less than the stride or the dilation, and is {extras}")
    size = [s.reach(n) - 2 * s.before + extra for s, n, extra in zip(window, x.shape[-2:], extras, strict=True)]
    if min(size) < 1:
        raise _misfit(name, x, w, "the padding leaves nothing of the result")
    images = x if x.ndim == 4 else x[None]
    shape = (images.shape[0], w.shape[1] * groups, *size)
    y = _biased(name, convolve(w, images, Convolution(INPUT, shape, x._view.dtype, window, groups)), w, b)
    return y if x.ndim == 4 else y[0]


def per_axis(name: str, value: Any, rank: int, least: int) -> Shape:
    """An argument that is one integer for all axes, or one for each."""
    values = (value,) if type(value) is int else to_integers(value, name)
    if len(values) not in (1, rank) or min(values) < least or max(values) >= _LIMIT:
        raise ValueError(f"{name} is an integer from {least} to below 2**30, or {rank} of them, not {value!r}")
    return values * (rank // len(values))


def to_window(taps: Shape, stride: Any, padding: Any, dilation: Any) -> Window:
    strides, dilations = per_axis("stride", stride, len(taps), 1), per_axis("dilation", dilation, len(taps), 1)
    return tuple(map(Slide, taps, strides, dilations, per_axis("padding", padding, len(taps), 0)))


def _convolution(
    name: str, rank: int, data: Any, weight: Any, bias: Any, stride: Any, padding: Any, dilation: Any, groups: int
) -> Array:
    x, w, b = _operands(name, rank, data, weight, bias, groups := operator.index(groups))
    if x.shape[-rank - 1] != w.shape[1] * groups:
        raise _misfit(name, x, w, f"with groups={groups} the weight is for {w.shape[1] * groups} channels")
    mode = padding if isinstance(padding, str) else None
    window, size = to_window(w.shape[2:], stride, padding if mode is None else 0, dilation), x.shape[-rank:]
    if mode in (None, "valid"):
        size = tuple((n + 2 * s.before - s.reach()) // s.stride + 1 for s, n in zip(window, size, strict=True))
    elif mode == "same" and all(slide.stride == 1 for slide in window):
        window = tuple(slide._replace(before=(slide.reach() - 1) // 2) for slide in window)
    else:
        raise ValueError(f'{name}: padding is numbers, "valid", or with a stride of 1 "same", not {padding!r}')
    if min(size) < 1:
        raise _misfit(name, x, w, "the window is larger than the padded input")
    is_batched = x.ndim == w.ndim
    images, filters = x if is_batched else x[None], w
    if rank == 1:
        images, filters, window, size = images[:, :, None], w[:, :, None], (Slide(1), *window), (1, *size)
    shape = (images.shape[0], w.shape[0], *size)
    y = _biased(name, convolve(images, filters, Convolution(OUTPUT, shape, x._view.dtype, window, groups)), w, b)
    y = y[:, :, 0] if rank == 1 else y
    return y if is_batched else y[0]


def _operands(
    name: str, rank: int, data: Any, weight: Any, bias: Any, groups: int
) -> tuple[Array, Array, Array | None]:
    """The arrays, in their common dtype."""
    arrays = dense([data, weight] if bias is None else [data, weight, bias])
    if (dtype := common_dtype([x._view.dtype for x in arrays])) is BOOL:
        raise TypeError(f"{name} does not take bool; cast to an integer or a float")
    x, w, *b = (x if x._view.dtype is dtype else x.astype(dtype.numpy) for x in arrays)
    if w.ndim != rank + 2 or x.ndim not in (rank + 1, rank + 2):
        raise _misfit(name, x, w, f"they need {rank + 2} axes, of which the input may lack the first")
    if groups < 1 or w.shape[0] % groups:
        raise _misfit(name, x, w, f"groups={groups} is no positive divisor of the weight's first axis")
    if 0 in w.shape[2:] + x.shape[-rank:]:
        raise _misfit(name, x, w, "only the batch and the channels may be empty")
    return x, w, b[0] if b else None


def _biased(name: str, y: Array, weight: Array, bias: Array | None) -> Array:
    if bias is not None:
        if bias.shape != y.shape[1:2]:
            raise ValueError(f"{name}: a weight of {weight.shape} needs a bias of {y.shape[1:2]}, not {bias.shape}")
        y += bias[:, None, None]
    return y


def _misfit(name: str, x: Array, weight: Array, reason: str) -> ValueError:
    return ValueError(f"{name}: the input {x.shape} and the weight {weight.shape} do not fit: {reason}")
