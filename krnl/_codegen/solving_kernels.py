"""The kernels of Cholesky's and the LU factorization, and of triangular systems."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from .._base.dtypes import F32, F64, DType
from .kernel import KernelSpec
from .linalg_kernels import DTYPES, linalg_kernel
from .product_kernels import NATIVE_F64, accumulation, product_kernel

IS_ODD, IS_SINGULAR = 1, 2  # The bits of a matrix's status, as in shaders/lib/lu_status.glsl.
TILE_BYTES = 15 << 10  # With a word for each invocation, it fits the least shared memory that a device has.

_STRIDES = [f"stride{buffer}_{axis}" for buffer in range(2) for axis in range(3)]
_TEAMS = ["batches", "rows", "width", "per_group", "lanes"]
_PANEL = ["batches", "rows", "stride", "first", "width"]
# The buffers and the push constants of each template.
_INTERFACES = {
    "cholesky": (3, [*_TEAMS, *_STRIDES, "columns", "is_first"]),
    "lu_small": (4, [*_TEAMS, *_STRIDES[:3]]),
    "solve_small": (4, [*_TEAMS, *_STRIDES]),
    "lu_panel": (4, _PANEL),
    "lu_swap": (2, [*_PANEL, "others"]),
    "substitute": (2, ["batches", "rows", "columns", "per_group", *_STRIDES, "is_unit", "conjugates"]),
}


def panel_width(dtype: DType) -> int:
    """The columns that a blocked algorithm takes at a time. A square of them must fit the tile."""
    return 32 if dtype.size <= 8 else 16


@functools.cache
def kernel(template: str, dtype: DType) -> KernelSpec:
    shape = {"CAPACITY": TILE_BYTES // dtype.size, "PANEL": panel_width(dtype), "LOADS": 1}
    return linalg_kernel(template, dtype, *_INTERFACES[template], shape)


def in_each_dtype(*templates: str) -> Iterator[tuple[str, KernelSpec]]:
    return (("solve", kernel(template, dtype)) for template in templates for dtype in DTYPES)


def updates() -> Iterator[tuple[str, KernelSpec]]:
    """The products that the blocked algorithms add to a part of a matrix, or subtract from it."""
    for operation in ("add", "subtract"):
        yield "solve", product_kernel("tiled", F64, accumulation(operation, F64), 1, NATIVE_F64)
        for dtype in (F32, F64):
            for template in ("tiled", "direct", "join"):
                yield "solve", product_kernel(template, dtype, accumulation(operation, dtype), 1)
