"""Errors in units in the last place (ULP) of the exact value. `xp` is NumPy, or a namespace like it."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from ..._base.dtypes import BF16, F32, F64, DType
from ..._functions.table_ops import BUILTIN
from ..._table.expression import evaluate_on_host
from ..._table.op import Op
from .answers import Answers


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
    peer_largest: float | None = None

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
    """Return all of a call's parameters, rounded to the compute type as a kernel gets them."""
    held = {}
    for parameter in op.parameters:
        value = given.get(parameter.name, parameter.default)
        held[parameter.name] = None if value is None else (parameter.dtype or dtype.compute).numpy.type(value).item()
    return held


def ulp_errors(
    xp: Any,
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


def bounds_of(
    op: Op, dtype: DType, wide: Sequence[Any], parameters: Mapping[str, Any], xp: Any
) -> tuple[Any, list[Any]]:
    """A row's `ulp` and `ulp_of` for these inputs."""
    names = {**dict(zip(op.input_names, wide, strict=True)), **parameters}
    return evaluate_on_host(op.ulp[dtype], names, xp), [evaluate_on_host(x, names, xp) for x in op.ulp_of]


def errors_of(op: Op, dtype: DType, answers: Answers, result: Any) -> tuple[Any, Any]:
    """The error of each element of `result`, and its bound."""
    with np.errstate(all="ignore"):
        wide = [operand.astype(np.float64) for operand in answers.operands]
        bounds, sizes = bounds_of(op, dtype, wide, held_parameters(op, dtype, answers.call), np)
        may_flush = dtype in (F32, BF16) and bool(np.all(bounds)) and flushes_f32()
        rest = answers.rest
        if sizes and dtype is F64:
            largest = np.fmax.reduce(np.abs(np.broadcast_arrays(answers.wanted, *sizes)))
            rest = np.nan_to_num(rest * (np.spacing(abs(answers.wanted)) / np.spacing(largest)))
        got = result.astype(np.float64)
        against = functools.partial(ulp_errors, np, dtype, got, rest=rest, sizes=sizes, may_flush=may_flush)
        errors = against(answers.wanted)
        if may_flush and answers.wanted_if_flushed is not None:
            errors = np.minimum(errors, against(answers.wanted_if_flushed))
    return errors, np.broadcast_to(bounds, errors.shape)


def worst_case(op: Op, dtype: DType, answers: Answers) -> Worst:
    """Make a call on the default device, and return its worst error against its bound."""
    result = BUILTIN[op.name](*answers.operands, **answers.call).numpy()
    errors, bounds = errors_of(op, dtype, answers, result)
    with np.errstate(all="ignore"):
        at = int(np.argmax(share_of_bound(errors, bounds)))
    where, got, wanted = tuple(float(x[at]) for x in answers.operands), float(result[at]), float(answers.wanted[at])
    return Worst(float(errors[at]), float(bounds[at]), where, answers.call, got, wanted, float(errors.max()))
