"""Deciding whether a device's products use its matrix units, which ends with a trial of their results."""

from __future__ import annotations

import functools

import numpy as np

from ..._base.dtypes import F32, DType
from ..._base.errors import CompileError
from ..._base.layout import contiguous
from ..._codegen import cache
from ..._codegen.kernel import KernelSpec
from ..._runtime.capabilities import Features
from ..._runtime.engine import Engine
from ..executor import Executor
from ..matrix_units import ALLOWED, GLSL_TYPES, NEEDS, MatrixUnits, offered
from ..plan import Dispatch, KernelPlan, Operand
from .trial import run_trial

_SUBGROUPS, _STEPS = 2, 2  # As in the shader.


@functools.cache
def kernel(dtype: DType) -> KernelSpec:
    values = {"element": GLSL_TYPES[dtype]}
    return KernelSpec(f"probe_matrix_{dtype}", "probe_matrix", 2, (), (), {"SIDE": 16}, values, NEEDS[dtype])


class MatrixTier:
    """A device's answer for each dtype, found when it is first asked for, since most programs never ask."""

    def __init__(self, engine: Engine, features: Features, maker: tuple[int, int], is_wanted: bool) -> None:
        self._engine, self._features, self._maker, self._is_wanted = engine, features, maker, is_wanted
        self._objections: dict[DType, str | None] = {}

    def units(self, dtype: DType) -> MatrixUnits | None:
        return None if self.objection(dtype) else offered(self._features, dtype)

    def objection(self, dtype: DType) -> str | None:
        """Why products of this dtype stay on the plain tier, and what would change that. None if they do not."""
        if dtype not in self._objections:
            self._objections[dtype] = self._examine(dtype)
        return self._objections[dtype]

    def _examine(self, dtype: DType) -> str | None:
        if not self._is_wanted:
            return "KRNL_MATRIX_UNITS is off"
        if (units := offered(self._features, dtype)) is None:
            return "the driver offers no cooperative matrices that fit; if the GPU has matrix units, a newer one may"
        if self._maker not in ALLOWED:
            return f"matrix units are trusted only under {', '.join(ALLOWED.values())}"
        if not cache.is_available(kernel(dtype).kernel):
            return (
                "the kernels for matrix units are not prebuilt, and no compiler here can make them; "
                "install glslang 15.3 or later (conda-forge: glslang)"
            )
        try:
            is_right = gives_right_results(self._engine, self._features, units, dtype)
        except CompileError as error:
            return f"a trial of the matrix units does not compile, and a newer glslang may: {error}"
        return None if is_right else "the matrix units gave wrong results in a trial; a newer driver may not"


def gives_right_results(engine: Engine, features: Features, units: MatrixUnits, dtype: DType) -> bool:
    # Both halves hold these integers exactly, but only f32 holds their sums.
    side, count = units.m, _SUBGROUPS * 2 * _STEPS * units.m**2
    numbers = (np.arange(count) ** 2 * 7919 % 251 - 125).reshape(_SUBGROUPS, 2, _STEPS, side, side)
    inputs, sums = numbers.astype(np.float32).astype(dtype.numpy), np.zeros((_SUBGROUPS, side, side), np.float32)
    operands = [Operand(0, contiguous(inputs.shape), dtype), Operand(1, contiguous(sums.shape), F32)]
    plan = KernelPlan([Dispatch(kernel(dtype), operands, {}, 1, _SUBGROUPS * units.subgroup_size, {"SIDE": side})])
    run_trial(Executor(engine, features), plan, inputs, sums)
    by_rows, by_columns = numbers[0], numbers[1].swapaxes(-1, -2)
    return np.array_equal(sums, [(a @ b).sum(0) for a, b in (by_rows, by_columns)])
