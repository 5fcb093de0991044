"""Working out the right results of an op, and judging the default device by them."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import ml_dtypes
import mpmath as mp
import numpy as np

from krnl._base.dtypes import F64, DType
from krnl._cli.selftest import ulp
from krnl._cli.selftest.answers import Answers
from krnl._table.op import Op

from . import inputs
from .reference import NUMPY, Namespace, Reference

_EXACT_BITS = 160
Peer = Callable[..., Any]  # From NumPy inputs and parameters to a NumPy f64 result.


def ordinary(xp: Namespace, dtype: DType, errors: Any, wanted: Any) -> Any:
    """The errors of normal results alone. A peer is judged on these, as its special cases may differ by design."""
    info = ml_dtypes.finfo(dtype.numpy)
    is_normal = (xp.abs(wanted) >= float(info.smallest_normal)) & (xp.abs(wanted) <= float(info.max))
    return xp.where(is_normal, errors, 0.0)


def measure(op: Op, reference: Reference, dtype: DType, operands: Sequence[Any], peer: Peer | None = None) -> ulp.Worst:
    """The worst case on the default device, over the reference's calls. The peer makes the first of them."""
    results, theirs = [], None
    for call in reference.parameters:
        answers = answers_for(op, reference, dtype, operands, call)
        results.append(ulp.worst_case(op, dtype, answers))
        if peer and theirs is None:
            result = peer(*operands, *ulp.held_parameters(op, dtype, call).values())
            errors, _ = ulp.errors_of(op, dtype, replace(answers, wanted_if_flushed=None), result)
            theirs = float(ordinary(NUMPY, dtype, errors, answers.wanted).max())
    worst = max(results, key=lambda result: result.share)
    return replace(worst, largest=max(result.largest for result in results), peer_largest=theirs)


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


def answers_for(
    op: Op, reference: Reference, dtype: DType, operands: Sequence[Any], call: Mapping[str, Any]
) -> Answers:
    parameters = ulp.held_parameters(op, dtype, call)
    with np.errstate(all="ignore"):
        wide = [operand.astype(np.float64) for operand in operands]
        # What NumPy makes of a signalling NaN depends on the processor, and on the place in the array.
        wide = [np.where(np.isnan(x), np.copysign(np.nan, x), x) for x in wide]
        wanted = np.asarray(reference.quick(NUMPY, *wide, **parameters), np.float64)
        if dtype is F64 and reference.exact:
            return Answers(operands, call, *_exact(reference, wide, parameters, wanted))
        flushed = (np.where(np.abs(x) < 2.0**-126, np.copysign(0, x), x) for x in wide)
        if_flushed = reference.quick(NUMPY, *flushed, **parameters) if reference.is_arithmetic else None
    return Answers(operands, call, wanted, wanted_if_flushed=if_flushed)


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
