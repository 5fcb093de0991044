"""The kernel around a user's own GLSL. That text is not searched for its arrays: spirv/raw.py gives them offsets."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from .._base.dtypes import BOOL, C64, C128, F32, F64, I32, I64, U32, U64, DType
from .._base.errors import CompileError
from .._table import glsl_names, shaders
from .function import Value, register_type
from .kernel import Kernel, KernelSpec, strided_constants

# Those whose elements are whole words, which is all that Vulkan 1.1 can address.
ARRAY_DTYPES = (I32, U32, I64, U64, F32, F64, C64, C128)
PARAMETER_DTYPES = (BOOL, *ARRAY_DTYPES)
PREFIX = "krnl_"  # Of all that the source is not meant to see.
# What it may use besides routines.
VISIBLE = frozenset({"main", "f64", "c128", "f32_from_f64", "f64_from_f32"})

_TYPES = {dtype: "int" if dtype is I32 else register_type(dtype) for dtype in PARAMETER_DTYPES}
_MAX_NAME = 60
_DECLARATIONS = '#line 1 "declarations"'
_Declared: TypeAlias = Sequence[tuple[str, DType]]


@dataclass(frozen=True, eq=False, kw_only=True)
class RawSpec(KernelSpec):
    """Its buffers are the outputs and then the inputs, and its first constants their sizes."""

    source: str  # Without its includes.
    inputs: Mapping[str, DType]
    outputs: Mapping[str, DType]
    parameters: Mapping[str, DType]
    workgroup: tuple[int, ...]  # Along x, y and z.

    def _rendered(self, in_uniform: bool) -> Kernel:
        kernel, library = super()._rendered(in_uniform), shaders.library()
        ours, _, declarations = kernel.source.partition(_DECLARATIONS)
        hidden = {name for name in glsl_names.declared(ours) - VISIBLE if not name.startswith(PREFIX)}
        ours = glsl_names.prefixed(ours, hidden - library.routine_functions, PREFIX)
        return dataclasses.replace(
            kernel, source=ours + _DECLARATIONS + declarations + library.flatten(self.source, "source")
        )


def raw_kernel(
    glsl: str, inputs: _Declared, outputs: _Declared, parameters: _Declared, workgroup: tuple[int, ...]
) -> RawSpec:
    includes, source = shaders.library().take_includes(glsl, "source")
    if not re.search(r"\bmain\b", glsl_names.without_comments(source)):
        raise CompileError("the source of a raw kernel must define `void main()`")
    buffers = len(inputs) + len(outputs)
    # A profile has a row for each name, so the arrays' names tell a program's kernels apart.
    name = "_".join(["raw", *dict(inputs), *(["to"] if inputs else []), *dict(outputs)])
    return RawSpec(
        name[:_MAX_NAME],
        "raw",
        buffers,
        [*(f"size{at}" for at in range(buffers)), "length0", *strided_constants((), range(3))],
        [Value(f"param{at}", dtype) for at, (_, dtype) in enumerate(parameters)],
        values={"includes": includes, "types": _TYPES, "version": 450},
        source=source,
        inputs=dict(inputs),
        outputs=dict(outputs),
        parameters=dict(parameters),
        workgroup=workgroup,
    )
