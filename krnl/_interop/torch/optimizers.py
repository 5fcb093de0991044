"""The kernels of optimizers with `fused=True`, and of `GradScaler`. Each updates lists of tensors in place."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ..._core.array import Array
from ..._core.registry import ops
from .aten.operands import fused, like, wide
from .memory import writable
from .shortcuts import Kernel, with_shortcuts

Tensors = Sequence[Tensor]


def kernels() -> dict[str, Kernel]:
    steps: dict[str, Kernel] = {
        "_fused_adam_": functools.partial(_adam, is_decoupled=False),
        "_fused_adamw_": functools.partial(_adam, is_decoupled=True),
        "_fused_sgd_": _sgd,
    }
    return {
        **steps,
        **{f"{name}.tensor_lr": kernel for name, kernel in steps.items()},
        "_amp_foreach_non_finite_check_and_unscale_": _unscale_all,
        "_amp_update_scale_": _update_scale,
    }


def _on_tensors(function: Callable[..., None]) -> Kernel:
    """The kernel of a function that writes to its arrays."""
    step = fused()(function)
    return with_shortcuts(lambda *given: step(*[writable(x) if isinstance(x, Tensor) else x for x in given]))


def _step_all(step: Kernel, lists: Sequence[Tensors], numbers: list[float], flags: list[bool], options: Any) -> None:
    """The numbers go to the device once for all parameters, so that each one's call repeats while they change."""
    if not lists[0]:
        return
    place, lr = lists[0][0].device, options["lr"]
    dtype = torch.float64 if any(x.dtype is torch.float64 for x in lists[0]) else torch.float32
    shared = torch.tensor([0.0, *numbers], dtype=dtype, device="cpu")
    if isinstance(lr, Tensor) and not lr.is_cpu:
        (shared := shared.to(place))[:1] = lr
    else:
        shared[0] = float(lr)
    scale, skips = (x if (x := options.get(name)) is None else x.to(place) for name in ("grad_scale", "found_inf"))
    rest = shared.to(place), scale, skips, options["maximize"], bool(options["weight_decay"]), *flags
    for at in range(len(lists[0])):
        step(*[each[at] if each else None for each in lists], *rest)


def _adam(*lists: Tensors, beta1: float, beta2: float, is_decoupled: bool, **options: Any) -> None:
    logs = [math.log(x) if x else -math.inf for x in (beta1, beta2)]
    numbers = [options["weight_decay"], options["eps"], beta1, beta2, 1 - beta1, 1 - beta2, *logs]
    _step_all(_adam_step, lists, numbers, [is_decoupled], options)


@_on_tensors
def _adam_step(weight: Array, grad: Array, mean: Array, square: Array, peak: Any, step: Array, *rest: Any) -> None:
    numbers, scale, skips, maximize, decays, is_decoupled = rest
    w, g = wide(weight), _gradient(grad, scale, skips, maximize)
    lr, decay, eps, beta1, beta2, rest1, rest2, *logs = like(numbers, w)
    if decays:
        w, g = (w * (1 - lr * decay), g) if is_decoupled else (w, g + w * decay)
    new_mean, new_square = wide(mean) * beta1 + g * rest1, wide(square) * beta2 + g * g * rest2
    new_peak = new_square if peak is None else ops.maximum(wide(peak), new_square)
    first, second = (-ops.expm1(like(step, w) * log) for log in logs)  # 1 - beta ** step, with all its digits.
    w = w - lr / first * new_mean / (ops.sqrt(new_peak / second) + eps)
    for old, new in ((weight, w), (mean, new_mean), (square, new_square), (peak, new_peak)):
        _update(old, new, skips)


def _sgd(*lists: Tensors, nesterov: bool, is_first_step: bool, **options: Any) -> None:
    numbers = [options["weight_decay"], options["momentum"], 1 - options["dampening"]]
    _step_all(_sgd_step, lists, numbers, [nesterov, is_first_step], options)


@_on_tensors
def _sgd_step(weight: Array, grad: Array, velocity: Any, *rest: Any) -> None:
    numbers, scale, skips, maximize, decays, nesterov, is_first = rest
    w, g = wide(weight), _gradient(grad, scale, skips, maximize)
    lr, decay, momentum, share = like(numbers, w)
    g = g + w * decay if decays else g
    if velocity is not None:
        new = g if is_first else wide(velocity) * momentum + g * share
        if is_first:  # It is unset, and the next step will read it even if this one is skipped.
            velocity[...] = 0
        _update(velocity, new, skips)
        g = g + new * momentum if nesterov else new
    _update(weight, w - lr * g, skips)


def _gradient(grad: Array, scale: Any, skips: Any, maximize: bool) -> Array:
    """As on other devices, it is also unscaled in place."""
    g = wide(grad)
    if scale is not None:
        _update(grad, g := g / scale.reshape(()), skips)
    return -g if maximize else g


def _update(old: Any, new: Array, skips: Any) -> None:
    if old is not None:
        old[...] = like(new, old) if skips is None else ops.where(skips.reshape(()) != 0, old, like(new, old))


def _unscale_all(grads: Tensors, found_inf: Tensor, inverse_scale: Tensor) -> None:
    for grad in grads:
        _unscale(grad, found_inf, inverse_scale)


@_on_tensors
def _unscale(grad: Array, found_inf: Array, factor: Array) -> None:
    found_inf[...] = ops.where(ops.isfinite(grad).all(), found_inf, 1)
    grad[...] = like(wide(grad) * factor.reshape(()), grad)


def _update_scale(scale: Tensor, *rest: Any) -> Tensor:
    _grow_or_back_off(scale, *rest)
    return scale


@_on_tensors
def _grow_or_back_off(scale: Array, streak: Array, found_inf: Any, growth: float, backoff: float, wait: int) -> None:
    has_failed, is_due, grown = found_inf.reshape(()) != 0, streak + 1 == wait, scale * growth
    scale[...] = ops.where(has_failed, scale * backoff, ops.where(is_due & ops.isfinite(grown), grown, scale))
    streak[...] = ops.where(has_failed | is_due, 0, streak + 1)
