"""Sampler: the dtype of a draw, an operand whose elements a kernel computes in place of reading them."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterable
from dataclasses import dataclass

from .._base.dtypes import BF16, F16, F32, F64, U64, DType
from .function import ScalarFunction
from .kernel import halves

DRAW_WORK = 64  # As so many statements of a function, for judging how long a driver will take over a kernel.


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sampler(DType):
    """A dtype with a distribution. shaders/lib/draws.jinja reads operands that have one."""

    dtype: DType  # The plain one.
    function: str  # It makes a group of so many elements, and is in this file of shaders/.
    group: int
    file: str


def _sampler(dtype: DType, function: str, group: int) -> Sampler:
    file = f"math/{dtype.compute}/random.glsl" if dtype.is_float else "lib/philox.glsl"
    return Sampler(**dataclasses.asdict(dtype), dtype=dtype, function=function, group=group, file=file)


SAMPLERS = {
    ("bits", U64): _sampler(U64, "draw_bits", 2),
    ("uniform", F16): _sampler(F16, "draw_f16_uniform", 4),
    ("uniform", BF16): _sampler(BF16, "draw_bf16_uniform", 4),
    ("uniform", F32): _sampler(F32, "draw_uniform", 8),
    ("uniform", F64): _sampler(F64, "draw_f64_uniform", 4),
    ("normal", F32): _sampler(F32, "draw_normal", 4),
    ("normal", F64): _sampler(F64, "draw_f64_normal", 2),
    ("exponential", F32): _sampler(F32, "draw_exponential", 4),
    ("exponential", F64): _sampler(F64, "draw_f64_exponential", 2),
}


@functools.cache
def draw_function(sampler: Sampler) -> ScalarFunction:
    """The function that stores a draw."""
    function = ScalarFunction()
    return function.returning(function.input("x", sampler).standing_for(sampler.dtype))


def samplers_of(function: ScalarFunction) -> list[Sampler]:
    """Those of the draws that it reads."""
    return [x.dtype for x in function.inputs if isinstance(x.dtype, Sampler)]


def draw_constants(dtypes: Iterable[DType]) -> list[str]:
    """The push constants that say where in each draw a dispatch starts, given the dtypes of its buffers."""
    return [half for n, dtype in enumerate(dtypes) if isinstance(dtype, Sampler) for half in halves(f"drawn{n}")]
