"""Errors in units in the last place (ULP) of the exact value."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import mpmath as mp
import numpy as np

import krnl
from krnl import _expression
from krnl._dtypes import BF16, F32, F64, DType
from krnl._op import Op

from . import inputs
from .reference import NUMPY, Namespace, Reference

_EXACT_BITS = 160


@dataclass(frozen=True)
class Worst:
    """The input whose error comes nearest to its bound, or furthest past it."""

    error: float
    bound: float
    inputs: tuple[float, ...]
    parameters: Mapping[str, Any]
    got: float
    wanted: float

    @property
    def share(self) -> float:
        return float(share_of_bound(NUMPY, np.float64(self.error), self.bound))

    def __str__(self) -> str:
        arguments = [*map(repr, self.inputs), *(f"{name}={value}" for name, value in self.parameters.items())]
        return (
            f"{self.error:.4g} ULP (bound {self.bound:g}) at ({', '.join(arguments)}): "
            f"got {self.got!r}, wanted {self.wanted!r}"
        )


def flushes_f32() -> bool:
    """Whether the default device's arithmetic turns subnormal results into zeros."""
    return bool(krnl.affine(np.float32(1e-20), 1e-20, 0.0).item() == 0)


def held_parameters(op: Op, dtype: DType, given: Mapping[str, Any]) -> dict[str, Any]:
    """All of a call's parameters, rounded to the compute type as a kernel gets them."""
    held = {}
    for parameter in op.parameters:
        value = given.get(parameter.name, parameter.default)
        held[parameter.name] = None if value is None else (parameter.dtype or dtype.compute).numpy.type(value).item()
    return held


def ulp_errors(
    xp: Namespace,
    dtype: DType,
    got: Any,
    wanted: Any,
    *,
    rest: Any = 0.0,
    sizes: Sequence[Any] = (),
    may_flush: bool,
) -> Any:
    """The errors of `got`. The exact values are `wanted` plus `rest` ULP. A wrong NaN or zero sign is infinite."""
    info = ml_dtypes.finfo(dtype.numpy)
    size = xp.abs(wanted)
    for other in sizes:
        size = xp.fmax(size, xp.abs(other + xp.zeros_like(size)))
    size = xp.clip(xp.nan_to_num(size), float(info.smallest_normal), float(info.max))
    unit = (size.view(xp.int64) & 0x7FF << 52).view(xp.float64) * float(info.eps)

    # An infinity stands for the next power of two, as it does in rounding.
    top = math.inf if dtype is F64 else 2.0 ** int(info.maxexp)
    errors = xp.abs((xp.clip(got, -top, top) - xp.clip(wanted, -top, top)) / unit - rest)
    errors = xp.where(xp.isinf(got) & (got == wanted), 0.0, errors)
    if may_flush:
        errors = xp.where((got == 0) & (xp.abs(wanted) < float(info.smallest_normal)), 0.0, errors)
    errors = xp.where(xp.isnan(got) & xp.isnan(wanted), 0.0, errors)
    wrong_zero = (got == 0) & (xp.signbit(got) != xp.signbit(wanted))
    wrong_infinity = xp.isinf(wanted) & (got != wanted)
    return xp.where(xp.isnan(errors) | wrong_zero | wrong_infinity, math.inf, errors)


def share_of_bound(xp: Namespace, errors: Any, bounds: Any) -> Any:
    """Above 1 where a bound is broken, bounds of 0 included."""
    return errors / (bounds + 1e-300)


def measure(op: Op, reference: Reference, dtype: DType, points: int, seed: int = 0) -> Worst:
    """The worst case on the default device, over a sweep of inputs for each of the reference's calls."""
    operands = operands_for(op, reference, dtype, points, seed)
    return max(
        (measure_at(op, reference, dtype, operands, call) for call in reference.parameters),
        key=lambda w: w.share,
    )


def operands_for(op: Op, reference: Reference, dtype: DType, points: int, seed: int) -> list[Any]:
    hard = [op.sample, *reference.hard]
    if len(op.inputs) == 1:
        return [inputs.sweep(dtype.numpy, hard, points, seed)]
    operands = inputs.combinations(dtype.numpy, len(op.inputs), hard, points, seed)
    if reference.hard_operands is None:
        return operands
    with np.errstate(all="ignore"):
        extra = reference.hard_operands(np.random.default_rng(seed), points // 2, dtype.numpy)
        return [np.concatenate([some, more.astype(dtype.numpy)]) for some, more in zip(operands, extra, strict=True)]


def measure_at(op: Op, reference: Reference, dtype: DType, operands: Sequence[Any], call: Mapping[str, Any]) -> Worst:
    result = getattr(krnl, op.name)(*operands, **call).numpy()
    parameters = held_parameters(op, dtype, call)
    with np.errstate(all="ignore"):
        wide = [operand.astype(np.float64) for operand in operands]
        got = result.astype(np.float64)
        wanted, rest = np.asarray(reference.quick(NUMPY, *wide, **parameters), np.float64), 0.0
        if dtype is F64 and reference.exact:
            wanted, rest = _exact(reference, wide, parameters, wanted)
        bounds, sizes = bounds_of(op, dtype, wide, parameters)
        may_flush = dtype in (F32, BF16) and bool(np.all(bounds)) and flushes_f32()
        if sizes and dtype is F64:
            rest = (
                rest * np.spacing(abs(wanted)) / np.spacing(np.fmax.reduce(np.abs(np.broadcast_arrays(wanted, *sizes))))
            )
        errors = ulp_errors(NUMPY, dtype, got, wanted, rest=np.nan_to_num(rest), sizes=sizes, may_flush=may_flush)
        at = int(np.argmax(share_of_bound(NUMPY, errors, bounds)))
    bound = float(np.broadcast_to(bounds, errors.shape)[at])
    return Worst(float(errors[at]), bound, tuple(float(x[at]) for x in wide), call, float(got[at]), float(wanted[at]))


def bounds_of(op: Op, dtype: DType, wide: Sequence[Any], parameters: Mapping[str, Any]) -> tuple[Any, list[Any]]:
    """A row's `ulp` and `ulp_of` for these inputs."""
    names = {**dict(zip(op.inputs, wide, strict=True)), **parameters}
    return _expression.evaluate(op.ulp[dtype], names), [_expression.evaluate(size, names) for size in op.ulp_of]


def _exact(reference: Reference, wide: Sequence[Any], parameters: Mapping[str, Any], quick: Any) -> tuple[Any, Any]:
    """The nearest f64 of each exact value, and the rest of it in ULP. Special cases stay as `quick` has them."""
    assert reference.exact is not None
    wanted, rest = quick.copy(), np.zeros_like(quick)
    ordinary = ~np.isnan(quick) & np.all([np.isfinite(x) & (x != 0) for x in wide], axis=0)
    with mp.workprec(_EXACT_BITS):
        for at in np.flatnonzero(ordinary):
            value = mp.mpf(reference.exact(*(mp.mpf(float(x[at])) for x in wide), **parameters))
            if value == 0 or not mp.isfinite(value):
                wanted[at] = math.copysign(0, quick[at]) if value == 0 else float(value)
            elif abs(value) < mp.ldexp(1, -1100) or abs(value) >= mp.ldexp(1, 1024) - mp.ldexp(1, 970):
                wanted[at] = math.copysign(0 if abs(value) < 1 else math.inf, mp.sign(value))
            else:
                wanted[at] = nearest = float(value)
                rest[at] = (value - nearest) / math.ulp(nearest)
    return wanted, rest
