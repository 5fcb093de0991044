"""Trying the shortcuts that Vulkan does not promise, so that kernels use those that give right results."""

from __future__ import annotations

import dataclasses
import functools

import numpy as np

from ..._base import encoding
from ..._base.dtypes import F32, U32
from ..._base.errors import CompileError
from ..._base.layout import contiguous
from ..._codegen.kernel import KernelSpec
from ..._runtime.capabilities import Features
from ..._runtime.engine import Engine
from ..executor import Executor
from ..plan import Dispatch, KernelPlan, Operand
from .trial import run_trial

_INVOCATIONS = 1 << 16
_FMA_FAILED, _HALF_FAILED, _SUBNORMALS_FAILED, _ROUNDING_FAILED = 1, 2, 4, 8
_ALL_FAILED = 15


@functools.cache
def kernel(float64: bool) -> KernelSpec:
    return KernelSpec("probe_f64" if float64 else "probe", "probe", 1, ["one"], values={"float64": float64})


def probed(engine: Engine, offered: Features) -> Features:
    """The offered features, with the shortcuts that were seen to be right."""
    # Asking for the rounding that NVIDIA has anyway makes each of its divisions ten times as long.
    unrounded = frozenset(control for control in offered.float_controls if control[0] != "RoundingModeRTE")
    features = dataclasses.replace(offered, float_controls=unrounded)
    if (failures := _failures(engine, features)) & _ROUNDING_FAILED:
        features = offered
        failures = _failures(engine, features)
    return dataclasses.replace(
        features,
        fused_fma=not failures & _FMA_FAILED,
        exact_half_packing=not failures & _HALF_FAILED,
        float64_subnormals=features.float64 and not failures & _SUBNORMALS_FAILED,
    )


def _failures(engine: Engine, features: Features) -> int:
    """A probe that does not compile, or does not run to its end, has failed in everything."""
    executor, words = Executor(engine, features), np.zeros(2, np.uint32)
    block_size, result = executor.caps.block_size, Operand(0, contiguous(words.shape), U32)
    constants = {"one": encoding.encode(1.0, F32)}
    plan = KernelPlan([Dispatch(kernel(features.float64), [result], constants, _INVOCATIONS // block_size, block_size)])
    try:
        run_trial(executor, plan, words)
    except CompileError:
        return _ALL_FAILED
    failures, finished = map(int, words)
    return failures if finished >= _INVOCATIONS else _ALL_FAILED
