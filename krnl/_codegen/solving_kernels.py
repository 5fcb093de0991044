"""The kernels of Cholesky's and the LU factorization, and of triangular systems."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from .._base.dtypes import F32, F64, DType
from .kernel import KernelSpec
from .linalg_kernels import DTYPES, linalg_kernel
from .product_kernels import NATIVE_F64, product_kernel, subtraction

IS_ODD, IS_SINGULAR = 1, 2  # The bits of a matrix's status, as in shaders/lib/lu_status.glsl.
MAX_ROW_BYTES = 512  # Of a small matrix, which an invocation keeps in registers.
LINES_BYTES = 14 << 10  # With a real for each invocation, they fit the least shared memory that a device has.
UPDATE_SIDE = 8  # A workgroup of update.comp has the square of so many invocations.

_STRIDES = [f"stride{buffer}_{axis}" for buffer in range(3) for axis in range(3)]
_SMALL = ["batches", "rows", "width", "per_group"]
_PANEL = ["batches", "rows", "first", "width"]
# The buffers and the push constants of each template.
_INTERFACES = {
    "cholesky": (3, ["batches", "rows", "width", "teams", "bands", *_STRIDES[:6], "is_first"]),
    "lu_small": (4, [*_SMALL, *_STRIDES[:3]]),
    "solve_small": (4, [*_SMALL, *_STRIDES[:6]]),
    "lu_panel": (4, [*_PANEL, "stride"]),
    "lu_swap": (3, [*_PANEL, "columns"]),
    "substitute": (2, ["batches", "rows", "columns", "per_group", *_STRIDES[:6], "is_unit"]),
    "update": (3, ["batches", "rows", "columns", "depth", *_STRIDES, "is_hermitian"]),
}


def panel_width(dtype: DType) -> int:
    """The columns that a blocked algorithm takes at a time. A square of them must fit in shared memory."""
    return 32 if dtype.size <= 8 else 16


@functools.cache
def kernel(template: str, dtype: DType) -> KernelSpec:
    small = {"FIXED_ROWS": 1, "MAX_WIDTH": MAX_ROW_BYTES // dtype.size, "CAPACITY": LINES_BYTES // dtype.size}
    shapes = {
        "cholesky": {"DEPTH": 1},
        "lu_small": small,
        "solve_small": small,
        "lu_panel": {"PANEL": 1, "ROWS": 1},
        "lu_swap": {},
        "substitute": {"PANEL": panel_width(dtype)},
        "update": {"STEP": 4, "ALONG_DEPTH0": False, "ALONG_DEPTH1": False},
    }
    specialization = shapes[template] | {"UNROLLED": False}
    return linalg_kernel(template, dtype, *_INTERFACES[template], specialization, update_side=UPDATE_SIDE)


def in_each_dtype(*templates: str) -> Iterator[tuple[str, KernelSpec]]:
    return (("solve", kernel(template, dtype)) for template in templates for dtype in DTYPES)


def updates() -> Iterator[tuple[str, KernelSpec]]:
    """The kernels that subtract a product from a part of a matrix."""
    yield from in_each_dtype("update")
    yield "solve", product_kernel("tiled", F64, subtraction(F64), 1, NATIVE_F64)
    for dtype in (F32, F64):
        for template in ("tiled", "direct", "join"):
            yield "solve", product_kernel(template, dtype, subtraction(dtype), 1)
