"""Trying a device's 8- and 16-bit loads and stores, which kernels may then use in place of masks and atomics."""

from __future__ import annotations

import dataclasses

import numpy as np

from ..._base.dtypes import U8
from ..._base.errors import CompileError
from ..._base.layout import contiguous
from ..._codegen.kernel import NARROW_STORAGE, KernelSpec
from ..._runtime.capabilities import Features, lacking
from ..._runtime.engine import Engine
from ..executor import Executor
from ..plan import Dispatch, KernelPlan, Operand
from .trial import run_trial

KERNEL = KernelSpec("probe_storage", "probe_storage", 2, ["count"], needs=NARROW_STORAGE)
_COUNT, _BLOCK_SIZE = 4096, 128


def probed(engine: Engine, offered: Features) -> Features:
    """The offered features, without those of narrow storage if it went wrong."""
    if lacking(offered, NARROW_STORAGE) or gives_right_results(engine, offered):
        return offered
    return dataclasses.replace(offered, enabled=offered.enabled - NARROW_STORAGE.features)


def gives_right_results(engine: Engine, features: Features) -> bool:
    given = (np.arange(3 * _COUNT) ** 2 % 251).astype(np.uint8)
    found, operands = np.zeros_like(given), [Operand(slot, contiguous(given.shape), U8) for slot in (0, 1)]
    dispatch = Dispatch(KERNEL, operands, {"count": _COUNT}, _COUNT // _BLOCK_SIZE, _BLOCK_SIZE)
    try:
        run_trial(Executor(engine, features), KernelPlan([dispatch]), given, found)
    except CompileError:
        return False
    return found.tobytes() == given[:_COUNT][::-1].tobytes() + given[_COUNT:].view(np.uint16)[::-1].tobytes()
