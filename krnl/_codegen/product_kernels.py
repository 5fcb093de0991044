"""The kernels of products, which shaders/kernels/product/base.jinja describes."""

from __future__ import annotations

import dataclasses
import functools

from .._base.dtypes import DType
from .._base.shader_interface import Needs
from .function import ScalarFunction
from .kernel import KernelSpec, strided_constants

INDICES = ("batch", "row", "column", "depth")
NATIVE_F64 = Needs(frozenset({"shaderFloat64"}))
RANKS = (1, 3)  # The axes that one index may stand for. Only the first keeps within the fewest push constants.

_COUNTS = ("batches", "rows", "columns", "depth", "slice_depth", "slice_stride", "first_tile", "end_tile")
_FLAGS = ("A_ALONG_DEPTH", "A_ALIGNED", "B_ALONG_DEPTH", "B_ALIGNED", "OUT_ALIGNED")
_DIRECT = {"THREADS": 64, "DEPTH_THREADS": 1, "ROWS": 1, "COLUMNS": 4, "REPEATS": 1}
_TILED = {"ROW_THREADS": 8, "COLUMN_THREADS": 8, "ROW_BLOCKS": 1, "COLUMN_BLOCKS": 1, "STEP": 8, "STAGES": 1}
_SHAPES = {
    "tiled": _TILED,
    "teams": _TILED | {"TEAMS": 2},
    "direct": _DIRECT,
    "join": _DIRECT,
    "matrix_units": {"SIDE": 16, "SUBGROUP_SIZE": 32, "ROW_SUBGROUPS": 1, "COLUMN_SUBGROUPS": 1}
    | {"ROW_BLOCKS": 1, "COLUMN_BLOCKS": 1, "STEP": 32},
}


@functools.cache
def no_epilogue(dtype: DType) -> ScalarFunction:
    function = ScalarFunction()
    return function.returning(function.input("sum", dtype))


class _Subtraction(ScalarFunction):
    """Its kernels are prebuilt, so they need names of their own."""


@functools.cache
def subtraction(dtype: DType) -> ScalarFunction:
    """The epilogue that subtracts the sum from its other input."""
    function = _Subtraction()
    total, start = function.input("sum", dtype), function.input("start", dtype)
    return function.returning(function.operator("subtract", [start, total]))


def operands_along(index: str, buffers: int) -> list[int]:
    """The buffers whose elements change with an index."""
    outputs = list(range(2, buffers))
    return {"batch": [0, 1, *outputs], "row": [0, *outputs], "column": [1, *outputs], "depth": [0, 1]}[index]


@functools.lru_cache(maxsize=1024)
def product_kernel(
    template: str, dtype: DType, epilogue: ScalarFunction, rank: int, needs: Needs | None = None, element: str = ""
) -> KernelSpec:
    """The kernel for inputs of `dtype`. The epilogue's first input is the sum; `element` is for matrix units."""
    buffers, constants = 2 + len(epilogue.inputs), list(_COUNTS)
    indices = {index: operands_along(index, buffers) for index in INDICES}
    for number, operands in enumerate(indices.values()):
        constants += strided_constants(operands, range(number * rank, (number + 1) * rank))
    specialization = _SHAPES[template] | dict.fromkeys(_FLAGS, False) | {f"{x.upper()}_RANK": rank for x in INDICES}
    values = {"dtype": dtype, "function": epilogue, "rank": rank, "indices": indices, "element": element}
    name = f"product_{template}_{dtype}_to_{epilogue.result.dtype}_rank{rank}" + "_native" * (needs is NATIVE_F64)
    name += "_subtract" * isinstance(epilogue, _Subtraction)
    # An epilogue's routines are exact only without contraction.
    needs = dataclasses.replace(needs or Needs(), allows_contraction=False)
    file, values["has_teams"] = "tiled" if template == "teams" else template, template == "teams"
    return KernelSpec(name, f"product/{file}", buffers, constants, epilogue.parameters, specialization, values, needs)
