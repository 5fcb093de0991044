"""Errors in units in the last place (ULP) of the exact value."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import ml_dtypes
import mpmath as mp
import numpy as np

from krnl import _expression
from krnl._dtypes import BF16, F32, F64, DType
from krnl._functions import BUILTIN
from krnl._op import Op

from . import inputs
from .reference import NUMPY, Namespace, Reference

_EXACT_BITS = 160
Peer = Callable[..., Any]  # From NumPy inputs and parameters to a NumPy f64 result.


@dataclass(frozen=True)
class Worst:
    """The input whose error comes nearest to its bound, or furthest past it."""

    error: float
    bound: float
    inputs: tuple[float, ...]
    parameters: Mapping[str, Any]
    got: float
    wanted: float
    largest: float  # Of all errors, whatever their bounds.
    peer_largest: float | None

    @property
    def share(self) -> float:
        return float(share_of_bound(self.error, self.bound))

    def __str__(self) -> str:
        arguments = [*map(repr, self.inputs), *(f"{name}={value}" for name, value in self.parameters.items())]
        return (
            f"{self.error:.4g} ULP (bound {self.bound:g}) at ({', '.join(arguments)}): "
            f"got {self.got!r}, wanted {self.wanted!r}"
        )


def flushes_f32() -> bool:
    """Whether the default device's arithmetic turns subnormal results into zeros, even if only in fma."""
    return any(BUILTIN[name](np.float32(1e-20), 1e-20, 0.0).item() == 0 for name in ("affine", "fma"))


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
    if sizes:  # A result that only cancels to zero has no sign to get right.
        wrong_zero = wrong_zero & (wanted == 0)
    wrong_infinity = xp.isinf(wanted) & (got != wanted)
    return xp.where(xp.isnan(errors) | wrong_zero | wrong_infinity, math.inf, errors)


def share_of_bound(errors: Any, bounds: Any) -> Any:
    """Above 1 where a bound is broken, bounds of 0 included."""
    return errors / (bounds + 1e-200)


def ordinary(xp: Namespace, dtype: DType, errors: Any, wanted: Any) -> Any:
    """The errors of normal results alone. A peer is judged on these, as its special cases may differ by design."""
    info = ml_dtypes.finfo(dtype.numpy)
    is_normal = (xp.abs(wanted) >= float(info.smallest_normal)) & (xp.abs(wanted) <= float(info.max))
    return xp.where(is_normal, errors, 0.0)


def measure(op: Op, reference: Reference, dtype: DType, operands: Sequence[Any], peer: Peer | None = None) -> Worst:
    """The worst case on the default device, over the reference's calls. The peer makes the first of them."""
    first, *others = reference.parameters
    results = [measure_at(op, reference, dtype, operands, first, peer)]
    results += [measure_at(op, reference, dtype, operands, call) for call in others]
    worst = max(results, key=lambda result: result.share)
    return replace(worst, largest=max(result.largest for result in results), peer_largest=results[0].peer_largest)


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


def measure_at(
    op: Op,
    reference: Reference,
    dtype: DType,
    operands: Sequence[Any],
    call: Mapping[str, Any],
    peer: Peer | None = None,
) -> Worst:
    result = BUILTIN[op.name](*operands, **call).numpy()
    parameters = held_parameters(op, dtype, call)
    with np.errstate(all="ignore"):
        wide = [operand.astype(np.float64) for operand in operands]
        got = result.astype(np.float64)
        wanted, rest = np.asarray(reference.quick(NUMPY, *wide, **parameters), np.float64), 0.0
        if dtype is F64 and reference.exact:
            wanted, rest = _exact(reference, wide, parameters, wanted)
        bounds, sizes = bounds_of(op, dtype, wide, parameters, NUMPY)
        may_flush = dtype in (F32, BF16) and bool(np.all(bounds)) and flushes_f32()
        if sizes and dtype is F64:
            largest = np.fmax.reduce(np.abs(np.broadcast_arrays(wanted, *sizes)))
            rest = np.nan_to_num(rest * (np.spacing(abs(wanted)) / np.spacing(largest)))
        judge = functools.partial(ulp_errors, NUMPY, dtype, wanted=wanted, rest=rest, sizes=sizes, may_flush=may_flush)
        errors = judge(got)
        if may_flush and reference.is_arithmetic:
            # An operand of binary arithmetic may be flushed too.
            flushed = (np.where(np.abs(x) < 2.0**-126, np.copysign(0, x), x) for x in wide)
            errors = np.minimum(errors, judge(got, wanted=reference.quick(NUMPY, *flushed, **parameters)))
        at = int(np.argmax(share_of_bound(errors, bounds)))
        theirs = peer and float(ordinary(NUMPY, dtype, judge(peer(*operands, *parameters.values())), wanted).max())
    bound, where = float(np.broadcast_to(bounds, errors.shape)[at]), tuple(float(x[at]) for x in wide)
    return Worst(float(errors[at]), bound, where, call, float(got[at]), float(wanted[at]), float(errors.max()), theirs)


def bounds_of(
    op: Op, dtype: DType, wide: Sequence[Any], parameters: Mapping[str, Any], xp: Namespace
) -> tuple[Any, list[Any]]:
    """A row's `ulp` and `ulp_of` for these inputs."""
    names = {**dict(zip(op.input_names, wide, strict=True)), **parameters}
    return _expression.evaluate(op.ulp[dtype], names, xp), [_expression.evaluate(x, names, xp) for x in op.ulp_of]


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
