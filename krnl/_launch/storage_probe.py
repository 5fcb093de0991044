"""Trying a device's 8- and 16-bit loads and stores, which kernels may then use in place of masks and atomics."""

from __future__ import annotations

import dataclasses

import numpy as np

from .._base.dtypes import U8
from .._base.errors import CompileError
from .._base.layout import contiguous
from .._codegen.kernel import NARROW_STORAGE, KernelSpec
from .._runtime.capabilities import Features, lacking
from .._runtime.engine import Engine
from .executor import Executor
from .plan import Dispatch, KernelPlan, Operand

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
    executor, stats = Executor(engine, features), engine.stream.stats
    before = stats.dispatches, stats.submits
    try:
        dispatch = Dispatch(KERNEL, operands, {"count": _COUNT}, _COUNT // _BLOCK_SIZE, _BLOCK_SIZE)
        executable = executor.link(KernelPlan([dispatch]))
    except CompileError:
        return False
    source, target = engine.pool.allocate(given.nbytes), engine.pool.allocate(found.nbytes)
    engine.staging.upload(given, source)
    engine.staging.upload(found, target)
    executor.run(executable, [source.address, target.address], b"")
    engine.staging.download(target, 0, found)
    stats.dispatches, stats.submits = before
    return found.tobytes() == given[:_COUNT][::-1].tobytes() + given[_COUNT:].view(np.uint16)[::-1].tobytes()
