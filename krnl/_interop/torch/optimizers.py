"""The kernels of optimizers with `fused=True`, and of `GradScaler`. Each updates lists of tensors in place."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

from torch import Tensor

from ..._core.array import Array
from ..._core.registry import ops
from .aten.operands import fused, like, wide
from .eager import operand
from .memory import writable
from .shortcuts import Kernel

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


def _adam(
    *lists: Tensors, lr: Any, beta1: float, beta2: float, weight_decay: float, eps: float, **options: Any
) -> None:
    scale, skips, lr = map(_number, (options.get("grad_scale"), options.get("found_inf"), lr))
    numbers = lr, weight_decay or None, eps, beta1, beta2, *(math.log(x) if x else -math.inf for x in (beta1, beta2))
    for at in range(len(lists[0])):
        state = [writable(each[at]) if each else None for each in lists]
        _adam_step(*state, scale, skips, options["maximize"], options["is_decoupled"], *numbers)


@fused()
def _adam_step(
    weight: Array, grad: Array, mean: Array, square: Array, peak: Any, step: Array, scale: Any, skips: Any, *rest: Any
) -> None:
    maximize, is_decoupled, lr, decay, eps, beta1, beta2, log_beta1, log_beta2 = rest
    w, g = wide(weight), _gradient(grad, scale, skips, maximize)
    if decay is not None:
        w, g = (w * (1 - lr * decay), g) if is_decoupled else (w, g + w * decay)
    new_mean, new_square = wide(mean) * beta1 + g * (1 - beta1), wide(square) * beta2 + g * g * (1 - beta2)
    new_peak = new_square if peak is None else ops.maximum(wide(peak), new_square)
    # 1 - beta ** step, which f32 would round badly at first.
    first, second = (-ops.expm1(like(step, w) * log) for log in (log_beta1, log_beta2))
    w = w - lr / first * new_mean / (ops.sqrt(new_peak / second) + eps)
    for old, new in ((weight, w), (mean, new_mean), (square, new_square), (peak, new_peak)):
        _update(old, new, skips)


def _sgd(*lists: Tensors, weight_decay: float, momentum: float, lr: Any, dampening: float, **options: Any) -> None:
    scale, skips, lr = map(_number, (options.get("grad_scale"), options.get("found_inf"), lr))
    flags = options["maximize"], options["nesterov"], options["is_first_step"]
    for at in range(len(lists[0])):
        state = [writable(each[at]) if each else None for each in lists]
        _sgd_step(*state, scale, skips, *flags, lr, weight_decay or None, momentum, dampening)


@fused()
def _sgd_step(weight: Array, grad: Array, velocity: Any, scale: Any, skips: Any, *rest: Any) -> None:
    maximize, nesterov, is_first, lr, decay, momentum, dampening = rest
    w, g = wide(weight), _gradient(grad, scale, skips, maximize)
    g = g if decay is None else g + w * decay
    if velocity is not None:
        new = g if is_first else wide(velocity) * momentum + g * (1 - dampening)
        if is_first:  # It is unset, and the next step will read it even if this one is skipped.
            velocity[...] = 0
        _update(velocity, new, skips)
        g = g + new * momentum if nesterov else new
    _update(weight, w - like(lr * g, w), skips)


def _number(value: Any) -> Any:
    if not isinstance(value, Tensor):
        return value
    return value.item() if value.is_cpu else operand(value).reshape(())


def _gradient(grad: Array, scale: Any, skips: Any, maximize: bool) -> Array:
    """As on other devices, it is also unscaled in place."""
    g = wide(grad)
    if scale is not None:
        _update(grad, g := g / scale, skips)
    return -g if maximize else g


def _update(old: Any, new: Array, skips: Any) -> None:
    if old is not None:
        old[...] = like(new, old) if skips is None else ops.where(skips != 0, old, like(new, old))


def _unscale_all(grads: Tensors, found_inf: Tensor, inverse_scale: Tensor) -> None:
    flag, factor = writable(found_inf), _number(inverse_scale)
    for grad in grads:
        _unscale(writable(grad), flag, factor)


@fused()
def _unscale(grad: Array, flag: Array, factor: Any) -> None:
    flag[...] = ops.where(ops.isfinite(grad).all(), flag, 1)
    grad[...] = like(wide(grad) * factor, grad)


def _update_scale(scale: Tensor, streak: Tensor, found_inf: Tensor, *settings: Any) -> Tensor:
    _grow_or_back_off(writable(scale), writable(streak), _number(found_inf), *settings)
    return scale


@fused()
def _grow_or_back_off(scale: Array, streak: Array, found_inf: Any, growth: float, backoff: float, wait: int) -> None:
    has_failed, is_due, grown = found_inf != 0, streak + 1 == wait, scale * growth
    scale[...] = ops.where(has_failed, scale * backoff, ops.where(is_due & ops.isfinite(grown), grown, scale))
    streak[...] = ops.where(has_failed | is_due, 0, streak + 1)
