"""Random ops, which draw from one of krnl's generators on the device."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import torch

from ...._base.dtypes import BOOL, I64
from ...._core.array import Array
from ...._core.bind import tracing
from ...._core.device import default_device
from ...._core.registry import ops
from ...._functions.random.generator import Generator, default_rng
from ..dtypes import from_torch
from .operands import cast, fused, like, wide
from .sorting import searchsorted
from .table import implements


class _State:
    seed: int | None = None
    generator: Generator | None = None


def seed(number: int) -> None:
    """The generator's memory stays the same, since fused functions and graphs hold on to it."""
    _State.seed = number % (1 << 64)
    if (old := _State.generator) and old.device._engine.failure is None:
        old._state.words[...] = default_rng(_State.seed, old.device)._state.words


def words() -> Array:
    """All of the generator's state."""
    return _rng()._state.words


def _rng(generator: torch.Generator | None = None) -> Generator:
    if generator is not None:  # PyTorch has none for the device, so one of the CPU seeds each call.
        return default_rng(torch.randint(1 << 62, (), generator=generator, device="cpu").item())
    if _State.generator is None or _State.generator.device is not default_device():
        with tracing(None):
            _State.generator = default_rng(torch.initial_seed() if _State.seed is None else _State.seed)
    return _State.generator


@implements("uniform")
def uniform(x: Array, low: float = 0.0, high: float = 1.0, *, generator: Any = None) -> Array:
    if (low, high) == (0, 1):
        return _rng(generator).random(x.shape, x.dtype)
    return _rng(generator).uniform(low, high, x.shape, dtype=x.dtype)


@implements("normal_functional")
def normal(x: Array, mean: float = 0.0, std: float = 1.0, *, generator: Any = None) -> Array:
    return _rng(generator).normal(mean, std, x.shape, dtype=x.dtype)


@implements("normal.Tensor_float normal.float_Tensor normal.Tensor_Tensor")
def normal_around(mean: Any, std: Any = 1.0, *, generator: Any = None) -> Array:
    return _rng(generator).normal(mean, std, dtype=(mean if type(mean) is Array else std).dtype)


@implements("exponential")
def exponential(x: Array, rate: float = 1.0, *, generator: Any = None) -> Array:
    if rate <= 0:
        raise ValueError(f"lambda must be positive, not {rate}")
    return _rng(generator).exponential(1 / rate, x.shape, dtype=x.dtype)


@implements("_standard_gamma")
def standard_gamma(shape: Array, generator: Any = None) -> Array:
    return ops.maximum(_rng(generator).gamma(shape, dtype=shape.dtype), float(ops.finfo(shape.dtype).tiny))


@implements("_sample_dirichlet")
def dirichlet(concentration: Array, generator: Any = None) -> Array:
    gammas, limits = standard_gamma(wide(concentration), generator), ops.finfo(concentration.dtype)
    shares = gammas / gammas.sum(-1, keepdims=True)
    return like(ops.clip(shares, float(limits.tiny), 1 - float(limits.eps) / 2), concentration)


@implements("bernoulli.p bernoulli.Tensor")
def bernoulli(x: Array, p: Any = 0.5, *, generator: Any = None) -> Array:
    if type(p) is not Array and not 0 <= p <= 1:
        raise ValueError(f"p must be from 0 to 1, not {p}")
    return like(_rng(generator).random(x.shape, "f32") < p, x)


implements("bernoulli")(lambda p, generator=None: bernoulli(p, p, generator=generator))


@implements("random.from")
def integers(x: Array, low: int, high: int | None, *, generator: Any = None) -> Array:
    dtype = x._view.dtype
    last = high - 1 if high is not None else 1 << dtype.precision if dtype.is_float else dtype.max
    return like(_rng(generator).integers(low, last, x.shape, endpoint=True), x)


implements("random.to")(lambda x, high, generator=None: integers(x, 0, high, generator=generator))
implements("random")(lambda x, generator=None: integers(x, 0, None, generator=generator))


@implements("rand", traced_only=True)
def rand(size: Sequence[int], *, dtype: Any = None, **options: Any) -> Array:
    return _rng().random(size, from_torch(dtype).name)


@implements("randn", traced_only=True)
def randn(size: Sequence[int], *, dtype: Any = None, **options: Any) -> Array:
    return _rng().standard_normal(size, from_torch(dtype).name)


@implements("randperm randperm.generator")
def randperm(count: int, *, generator: Any = None, dtype: Any = None, **options: Any) -> Array:
    if count < 0:
        raise ValueError(f"n must not be negative, and is {count}")
    return cast(_rng(generator).permutation(count), from_torch(dtype, I64))


@implements("multinomial")
def multinomial(weights: Array, count: int, replacement: bool = False, *, generator: Any = None) -> Array:
    if weights.ndim not in (1, 2) or count < 1 or not (replacement or count <= weights.shape[-1]):
        raise ValueError(f"cannot draw {count} samples from weights of the shape {weights.shape}")
    p = wide(weights)
    totals = p.sum(-1)
    if not p._view.is_traced and not ((p >= 0).all(-1) & (totals > 0) & (totals < math.inf)).all():
        raise ValueError("the weights must be finite and not negative, and their sum positive")
    if not replacement or count == 1:  # The first to arrive in a race whose rates are the weights.
        scores = ops.where(p > 0, p / _rng(generator).standard_exponential(p.shape, p.dtype), 0)
        return scores.argmax(-1, keepdims=True) if count == 1 else ops.topk(scores, count)[1]
    sums = ops.cummax(ops.where(p > 0, p.astype("f64").cumsum(-1), 0), p.ndim - 1)
    draws = _rng(generator).random((*p.shape[:-1], count)) * sums[..., -1:]
    return searchsorted(sums, draws, right=True)


@implements("native_dropout")
def dropout(x: Array, p: float, train: bool | None) -> tuple[Array, Array]:
    if train is False:
        return x, ops.ones(x.shape, BOOL)
    return _dropped(_rng(), x, p, 0.0 if p == 1 else 1 / (1 - p))


@fused()
def _dropped(generator: Generator, x: Array, p: float, scale: float) -> tuple[Array, Array]:
    is_kept = generator.random(x.shape, "f32") >= p
    return dropout_backward(x, is_kept, scale), is_kept


@implements("native_dropout_backward")
@fused()
def dropout_backward(grad: Array, is_kept: Array, scale: float) -> Array:
    return like(wide(grad) * is_kept * scale, grad)
