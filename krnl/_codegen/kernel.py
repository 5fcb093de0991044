"""Kernel: complete GLSL, made by filling a template of shaders/kernels/."""

from __future__ import annotations

import functools
import hashlib
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from .._base.dtypes import F64, I64, DType
from .._base.shader_interface import Needs, Signature
from .._table import shaders
from .function import ScalarFunction, register_type

if TYPE_CHECKING:
    import jinja2

VECTOR_BYTES = 16  # The widest load, and the fastest.
GATHER_RANK = 3  # Its words then fit the least push constants.
_MAX_FAST_PATH_STATEMENTS = 32

# How the tiled template reads an input: vectors along the last axis or the one before it, one element
# for a whole row, or element by element. "common" is "row", where all rows are one that is too long to stay cached.
Read: TypeAlias = Literal["row", "common", "column", "repeated", "element"]


@dataclass(frozen=True)
class Kernel:
    name: str
    source: str
    signature: Signature
    needs: Needs = Needs()  # noqa: RUF009 (it is frozen)

    @functools.cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.source.encode()).hexdigest()

    @property
    def own_source(self) -> str:
        """Without the files that it includes."""
        marks = r'^#line 1 ("shaders/.*")\n(?:.*\n)*?#line \d+ "[^/]*"$'
        return re.sub(r"^#line .*\n", "", re.sub(marks, r"#include \1", self.source, flags=re.M), flags=re.M)


class KernelVariant(NamedTuple):
    """How an elementwise kernel walks its operands. Each template's file says what it is for."""

    template: Literal["dense", "tiled", "strided_load", "strided_store"]
    vector_width: int  # Elements in a vector.
    rank: int = 1
    reads: tuple[Read, ...] = ()
    in_uniform: bool = False  # Where the launch's words are, if not in push constants.

    @property
    def has_tiles(self) -> bool:
        return "column" in self.reads or "common" in self.reads

    def __str__(self) -> str:
        return "" if self.template == "dense" else f"_{self.template}{self.rank}"


def vector_width(function: ScalarFunction, wanted: int | None = None) -> int:
    """Elements in a vector: by default one vector of the widest operand, and always whole words of each output."""
    widest = max(operand.dtype.size for operand in function.operands)
    return max(wanted or VECTOR_BYTES // widest, *(4 // result.dtype.size for result in function.results))


def push_layout(function: ScalarFunction, variant: KernelVariant) -> list[str]:
    """The names of the words that a launch passes, in the order in which krnl/_launch/variants.py gives them."""
    words = _variant_constants(len(function.operands), 0 if variant.template == "dense" else variant.rank)
    if variant.template == "strided_load":
        words += ["elements"]
    if variant.has_tiles:
        words += ["vectors_down", "vectors_across", "tile_height_log2", "tile_width_log2"]
    return words + function_constants(function)


def _variant_constants(operands: int, rank: int) -> list[str]:
    words = ["work_items", *(f"start{operand}" for operand in range(operands))]
    words += [f"{word}{axis}" for axis in range(1, rank) for word in ("length", "divider")]
    return words + [f"stride{operand}_{axis}" for operand in range(operands) for axis in range(rank)]


def function_constants(function: ScalarFunction) -> list[str]:
    """The last words of every launch."""
    words = ["backward", *(("first_index_low", "first_index_high") if function.uses_index else ())]
    for parameter in function.parameters:
        words += [parameter.glsl + half for half in (("_low", "_high") if parameter.dtype.size == 8 else ("",))]
    return words


def elementwise(name: str, function: ScalarFunction, variant: KernelVariant | None = None) -> Kernel:
    variant = variant or KernelVariant("dense", vector_width(function))
    words = push_layout(function, variant)
    signature = Signature(len(function.operands), 1 if variant.in_uniform else len(words), variant.in_uniform)
    numbered, count = list(enumerate(operand.dtype for operand in function.operands)), len(function.inputs)
    values = {
        "inputs": numbered[:count],
        "outputs": numbered[count:],
        "has_fast_path": has_fast_path(function, variant),
    }
    return fill(
        f"{name}{variant}",
        f"map/{variant.template}",
        signature,
        function=function,
        variant=variant,
        words=words,
        **values,
    )


def has_fast_path(function: ScalarFunction, variant: KernelVariant) -> bool:
    """Whether a kernel first takes each work item without the routines' rare branches; see `is_rare` in the prelude.

    One routine alone is bound by memory anyway, and a long function or one with f64 would be slow to compile twice.
    """
    stores_once = variant.template in ("dense", "tiled") and "column" not in variant.reads
    has_branches = any("is_rare(" in shaders.library().files[file] for file in function.includes)
    has_f64 = any(statement.value.dtype is F64 for statement in function.statements.values())
    return stores_once and has_branches and not has_f64 and 1 < len(function.statements) <= _MAX_FAST_PATH_STATEMENTS


def lookup(dtype: DType, is_put: bool) -> Kernel:
    words = [*_variant_constants(3, GATHER_RANK), "rest", "segment_length", "wraps", "backward"]
    words += [f"{word}_{half}" for word in ("last", "step", "base") for half in ("low", "high")]
    values = {"words": words, "rank": GATHER_RANK, "dtype": dtype, "index_dtype": I64, "is_put": is_put}
    return fill(f"{'put' if is_put else 'take'}_{dtype}", "gather", Signature(3, len(words)), **values)


def copy() -> Kernel:
    return fill("copy_words", "copy_words", Signature(buffers=2, push_words=3))


def probe(float64: bool) -> Kernel:
    return fill("probe_f64" if float64 else "probe", "probe", Signature(buffers=1, push_words=2), float64=float64)


def fill(name: str, template: str, signature: Signature, **values: Any) -> Kernel:
    text = _templates().get_template(f"kernels/{template}.comp").render(name=name, **values)
    return Kernel(name, shaders.library().flatten(text, f"{name}.comp"), signature)


@functools.cache
def _templates() -> jinja2.Environment:
    import jinja2  # Kept out of `import krnl`.

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda file: shaders.library().files.get(file)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["register"] = register_type
    for macros in ("buffers", "parts"):
        environment.globals[macros] = environment.get_template(f"lib/{macros}.jinja").module
    return environment
