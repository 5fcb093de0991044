"""Kernel: complete GLSL, made by filling a template of shaders/kernels/."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._base.shader_interface import Needs, Signature
from .._table import shaders
from .function import Value, register_type

if TYPE_CHECKING:
    import jinja2

VECTOR_BYTES = 16  # The widest load, and the fastest.
# For loading and storing single 8- and 16-bit elements. A template finds `narrow_storage` true if its kernel has it.
NARROW_STORAGE = Needs(frozenset({"storageBuffer16BitAccess", "storageBuffer8BitAccess"}))
# The GLSL extension through which a kernel uses a feature.
_GLSL_EXTENSIONS = {
    "shaderFloat16": "GL_EXT_shader_explicit_arithmetic_types_float16",
    "shaderInt16": "GL_EXT_shader_explicit_arithmetic_types_int16",
    "shaderInt8": "GL_EXT_shader_explicit_arithmetic_types_int8",
    "storageBuffer16BitAccess": "GL_EXT_shader_16bit_storage",
    "storageBuffer8BitAccess": "GL_EXT_shader_8bit_storage",
    "vulkanMemoryModel": "GL_KHR_memory_scope_semantics",
    "shaderBFloat16Type": "GL_EXT_bfloat16",
    "shaderBFloat16CooperativeMatrix": "GL_EXT_bfloat16",
    "cooperativeMatrix": "GL_KHR_cooperative_matrix",
}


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
        """The source without the files that it includes."""
        marks = r'^#line 1 ("shaders/.*")\n(?:.*\n)*?#line \d+ "[^/]*"$'
        return re.sub(r"^#line .*\n", "", re.sub(marks, r"#include \1", self.source, flags=re.M), flags=re.M)


@dataclass(frozen=True, eq=False)
class KernelSpec:
    """A kernel's template and interface. The declarations in its GLSL and the host's packing both come from this.

    Its push constants, which it reads as `launch.name`, are words: where each buffer starts, `traversal`, the
    `constants` that a plan gives by name, and the `scalars` that each call gives.
    """

    name: str
    template: str  # A file of shaders/kernels/, without its suffix.
    buffers: int
    constants: Sequence[str] = ()
    scalars: Sequence[Value] = ()
    specialization: Mapping[str, int] = field(default_factory=dict)  # By name, with their defaults.
    values: Mapping[str, Any] = field(default_factory=dict)  # For the template.
    needs: Needs = Needs()  # noqa: RUF009

    @functools.cached_property
    def push_layout(self) -> list[str]:
        starts = (f"start{buffer}" for buffer in range(self.buffers))
        scalars = (word_names(x.glsl, x.dtype.size) for x in self.scalars)
        return [*starts, "traversal", *self.constants, *(name for names in scalars for name in names)]

    @functools.cached_property
    def kernel(self) -> Kernel:
        return self._rendered(in_uniform=False)

    @functools.cached_property
    def kernel_with_uniform(self) -> Kernel:
        """The kernel for a device whose push constants are too few. It reads them from a uniform buffer."""
        return self._rendered(in_uniform=True)

    def _rendered(self, in_uniform: bool) -> Kernel:
        template = _templates().get_template(f"kernels/{self.template}.comp")
        given = {"name": self.name, "spec": self, "in_uniform": in_uniform, "extensions": glsl_extensions(self.needs)}
        given["narrow_storage"] = self.needs.features >= NARROW_STORAGE.features
        text = template.render(given | dict(self.values))
        signature = Signature(self.buffers, 1 if in_uniform else len(self.push_layout), in_uniform)
        return Kernel(self.name, shaders.library().flatten(text, f"{self.name}.comp"), signature, self.needs)


def glsl_extensions(needs: Needs) -> list[str]:
    """The GLSL extensions that a kernel with these needs asks for."""
    names = {_GLSL_EXTENSIONS[feature] for feature in needs.features & _GLSL_EXTENSIONS.keys()}
    names |= {f"GL_KHR_shader_subgroup_{operation}" for operation in needs.subgroup_operations}
    # All of that extension's features are named cooperativeMatrix and something.
    if any(re.fullmatch("cooperativeMatrix.+", feature) for feature in needs.features):
        names.add("GL_NV_cooperative_matrix2")
    return sorted(names)


def halves(name: str) -> list[str]:
    """The names of the two words of a 64-bit push constant."""
    return [f"{name}_low", f"{name}_high"]


def word_names(name: str, size: int) -> list[str]:
    """The names of the words of a push constant of so many bytes."""
    if size == 16:
        return [*halves(f"{name}_real"), *halves(f"{name}_imag")]
    return halves(name) if size == 8 else [name]


def strided_constants(operands: Iterable[object], axes: range) -> list[str]:
    """The push constants that the macros `coordinates` and `distance` read."""
    divided = [f"{word}{axis}" for axis in axes[1:] for word in ("length", "divider")]
    return divided + [f"stride{operand}_{axis}" for operand in operands for axis in axes]


def copy_words() -> Kernel:
    """The kernel with which a stock Kompute copies. Its driver launches it, so it declares its own push constants."""
    return dataclasses.replace(KernelSpec("copy_words", "copy_words", 2).kernel, signature=Signature(2, 3))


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
    environment.filters["word_names"] = word_names
    environment.tests["sampler"] = lambda dtype: hasattr(dtype, "group")
    for macros in ("buffers", "parts"):
        environment.globals[macros] = environment.get_template(f"lib/{macros}.jinja").module
    return environment
