"""Kernel: complete GLSL, made by filling a skeleton of shaders/kernels/."""

from __future__ import annotations

import functools
import hashlib
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .. import _shaders
from .._dtypes import DType
from .function import Function, register_type

if TYPE_CHECKING:
    import jinja2

VECTOR_BYTES = 16  # The widest load, and the fastest.


@dataclass(frozen=True)
class Kernel:
    name: str
    source: str
    buffers: int
    push_words: int

    @functools.cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.source.encode()).hexdigest()


def lanes(function: Function) -> int:
    """Elements in a packet: one vector of the widest operand, and whole words of the narrowest."""
    sizes = [operand.dtype.size for operand in (*function.inputs, *function.outputs)]
    return max(VECTOR_BYTES // max(sizes), 4 // min(sizes))


def words(dtype: DType) -> int:
    """Push-constant words in a parameter."""
    return max(1, dtype.size // 4)


def dense(name: str, function: Function) -> Kernel:
    """The kernel for operands that are contiguous and start on a packet."""
    buffers = len(function.inputs) + len(function.outputs)
    push_words = (
        1 + buffers + 2 * function.uses_index + sum(words(parameter.dtype) for parameter in function.parameters)
    )
    return from_skeleton(name, "dense", buffers, push_words, function=function, lanes=lanes(function))


def copy() -> Kernel:
    return from_skeleton("copy_words", "copy", buffers=2, push_words=3)


def probe(float64: bool) -> Kernel:
    return from_skeleton("probe_f64" if float64 else "probe", "probe", buffers=1, push_words=2, float64=float64)


def from_skeleton(name: str, skeleton: str, buffers: int, push_words: int, **values: Any) -> Kernel:
    text = _templates().get_template(f"kernels/{skeleton}.comp").render(name=name, **values)
    return Kernel(name, _shaders.library().flatten(text, f"{name}.comp"), buffers, push_words)


@functools.cache
def _templates() -> jinja2.Environment:
    import jinja2  # Kept out of `import krnl`.

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda file: _shaders.library().files.get(file)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["register"] = register_type
    return environment
