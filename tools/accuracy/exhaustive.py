"""All 2^32 f32 inputs of a unary op. The reference runs in f64 in PyTorch, so this needs a CUDA device."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import krnl
from krnl._base.dtypes import F32
from krnl._cli.selftest import ulp
from krnl._table.op import Op

from . import measure
from .reference import Namespace, Reference

_CHUNK = 1 << 25


def hardest_inputs(torch: Any, op: Op, reference: Reference, peer: Callable[..., Any] | None) -> Any:
    """The worst input of each chunk, for krnl and for the peer, in the reference's first call.

    `measure` then judges these few against the usual reference.
    """
    xp, call = Namespace(torch, torch.special), reference.parameters[0]
    parameters, may_flush = ulp.held_parameters(op, F32, call), ulp.flushes_f32()
    pinned, found = _pinned(torch), []
    for start in range(0, 1 << 32, _CHUNK):
        ours = getattr(krnl, op.name)(krnl.arange(start, start + _CHUNK, dtype="u32").view("f32"), **call)
        with ours.device._engine as engine:  # Into pinned memory, which is several times quicker than numpy().
            engine.staging.download(ours._view.storage, 0, pinned.numpy().view(np.uint8))
        first = start - (start >> 31 << 32)
        x = (torch.arange(_CHUNK, dtype=torch.int32, device="cuda") + first).view(torch.float32)
        wanted = reference.quick(xp, x.double(), **parameters)
        nearest = wanted.float().view(torch.int32)

        for is_ours, got in ((True, pinned.cuda()), (False, peer and peer(x, *parameters.values()))):
            if got is None:
                continue
            # Only a result that is not the correctly rounded one can be the worst, and most are.
            suspects = torch.nonzero((got.view(torch.int32) != nearest) & ~(got.isnan() & wanted.isnan()))[:, 0]
            if len(suspects):
                wide, exact = x[suspects].double(), wanted[suspects]
                bounds, sizes = ulp.bounds_of(op, F32, [wide], parameters, xp)
                flushes = may_flush and bool(torch.all(torch.as_tensor(bounds)))
                errors = ulp.ulp_errors(xp, F32, got[suspects].double(), exact, sizes=sizes, may_flush=flushes)
                ranks = ulp.share_of_bound(errors, bounds) if is_ours else measure.ordinary(xp, F32, errors, exact)
                found.append(start + int(suspects[ranks.argmax()]))
    torch.cuda.empty_cache()  # Other processes share the device.
    return np.array(found, np.uint32).view(np.float32)


@functools.cache
def _pinned(torch: Any) -> Any:
    return torch.empty(_CHUNK, dtype=torch.float32, pin_memory=True)
