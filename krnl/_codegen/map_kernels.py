"""The kernels that run a scalar function on each element, one for each way in which its operands can lie."""

from __future__ import annotations

import functools
from typing import Literal, NamedTuple, TypeAlias

from .._base.dtypes import F64
from .._base.shader_interface import Needs
from .._table import shaders
from .function import ScalarFunction
from .kernel import NARROW_STORAGE, VECTOR_BYTES, KernelSpec, halves, strided_constants
from .samplers import draw_constants

# The ranks of the prebuilt strided copies. A dispatch has at most 2^31 elements, and so at most 31 axes.
PREBUILT_RANKS = (2, 4, 31)
_MAX_FAST_PATH_STATEMENTS = 32

# How a template reads an input: vectors along the last axis or the one before it, one element
# for a whole row, or element by element. "common" is "row", where all rows are one that is too long to stay cached.
Read: TypeAlias = Literal["row", "common", "column", "repeated", "element"]


class KernelVariant(NamedTuple):
    """How an elementwise kernel goes through its operands. Each template's file says what it is for."""

    template: Literal["dense", "tiled", "transposed", "strided_load", "strided_store"]
    vector_width: int
    rank: int = 1
    reads: tuple[Read, ...] = ()
    narrow_storage: bool = False

    @property
    def has_tiles(self) -> bool:
        return self.template == "tiled" and ("column" in self.reads or "common" in self.reads)

    @property
    def stores_once(self) -> bool:
        """Whether a work item is at most one vector of the output, whose loads all come before its store."""
        return self.template in ("dense", "tiled", "strided_store") and "column" not in self.reads

    def __str__(self) -> str:
        return "" if self.template == "dense" else f"_{self.template}{self.rank}"


def vector_width(function: ScalarFunction, wanted: int | None = None) -> int:
    """The elements in a vector: by default 16 bytes of the widest operand, and always whole words of each output."""
    widest = max(operand.dtype.size for operand in function.operands)
    return max(wanted or VECTOR_BYTES // widest, *(4 // result.dtype.size for result in function.results))


@functools.lru_cache(maxsize=4096)
def map_kernel(name: str, function: ScalarFunction, variant: KernelVariant | None = None) -> KernelSpec:
    """The kernel of a function, by default for contiguous operands."""
    variant = variant or KernelVariant("dense", vector_width(function))
    numbered, count = list(enumerate(operand.dtype for operand in function.operands)), len(function.inputs)
    constants, specialization = ["work_items"], {"REPEATS": 1}
    if variant.template != "dense":
        constants += strided_constants(range(len(numbered)), range(variant.rank))
    if variant.template == "strided_load":
        constants += ["elements"]
    if variant.template == "strided_store":
        constants += ["last_column"]
    if variant.template == "transposed":
        constants += ["height", "width", "tiles_across", "tiles_divider"]
        specialization |= {"TILE_HEIGHT": 1, "TILE_WIDTH": 1}
    if variant.has_tiles:
        constants += ["vectors_down", "vectors_across", "tile_height_log2", "tile_width_log2"]
    if function.uses_index:
        constants += halves("first_index")
    constants += draw_constants(operand.dtype for operand in function.operands)
    values = {"function": function, "variant": variant, "inputs": numbered[:count], "outputs": numbered[count:]}
    return KernelSpec(
        f"{name}{variant}",
        f"map/{variant.template}",
        buffers=len(numbered),
        constants=constants,
        scalars=function.parameters,
        specialization=specialization,
        values=values | {"has_fast_path": _has_fast_path(function, variant)},
        needs=NARROW_STORAGE if variant.narrow_storage else Needs(),
    )


def _has_fast_path(function: ScalarFunction, variant: KernelVariant) -> bool:
    """Whether a kernel first runs each work item without the routines' rare branches; see `is_rare` in the prelude.

    One routine alone is bound by memory anyway, and a long function or one with f64 would be slow to compile twice.
    """
    has_branches = any("is_rare(" in shaders.library().text(file) for file in function.includes)
    has_f64 = any(statement.value.dtype.real_dtype is F64 for statement in function.statements.values())
    is_short = 1 < len(function.statements) <= _MAX_FAST_PATH_STATEMENTS
    return variant.stores_once and has_branches and not has_f64 and is_short
