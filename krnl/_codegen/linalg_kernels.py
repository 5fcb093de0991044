"""The kernels of linear algebra, which shaders/kernels/linalg/base.jinja describes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._base.dtypes import DTYPES_BY_NAME, DType
from .kernel import KernelSpec

DTYPES = tuple(x for x in DTYPES_BY_NAME.values() if x.numpy_name in ("float32", "float64", "complex64", "complex128"))


def linalg_kernel(
    template: str,
    dtype: DType,
    buffers: int,
    constants: Sequence[str] = (),
    specialization: Mapping[str, int] | None = None,
    **values: Any,
) -> KernelSpec:
    """A template of shaders/kernels/linalg/ for one of DTYPES. Cache the result, as it keeps its source."""
    is_complex = dtype.numpy.kind == "c"
    values |= {"dtype": dtype, "is_complex": is_complex, "is_wide": dtype.size == (16 if is_complex else 8)}
    name = f"linalg_{template}_{dtype}"
    return KernelSpec(name, f"linalg/{template}", buffers, constants, (), specialization or {}, values)
