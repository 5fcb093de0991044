"""A device's pipelines: kernels, specialized to what the device was seen to do right."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .._base.errors import CompileError, DeviceError
from .._codegen import cache
from .._codegen.kernel import KernelSpec
from .._codegen.raw_kernels import RawSpec
from .._codegen.spirv import code_size, edits, f64_arithmetic, raw
from .._runtime import background
from .._runtime.capabilities import LAVAPIPE, MOLTENVK, SWIFTSHADER, TURNIP, Features, lacking, pipeline_signature
from .._runtime.engine import Engine
from .._runtime.steps import Pipeline
from . import raw_checks


def adapted(code: bytes, features: Features, driver_id: int = 0, constants: Sequence[int] = ()) -> bytes:
    """A kernel's SPIR-V as a device with these features gets it."""
    max_inlined = code_size.MAX_INLINED_ON_ADRENO if driver_id == TURNIP else code_size.MAX_INLINED
    code = f64_arithmetic.choose(code, not features.float64, constants, driver_id == LAVAPIPE, max_inlined)
    if driver_id == MOLTENVK:
        code = edits.multiply_by_fma(code)
    if driver_id == SWIFTSHADER:  # Its compiler stalls on some unrolled loops, such as eight integer divisions.
        code = edits.without_unrolling(code)
    return edits.add_float_controls(code, features.float_controls)


class Pipelines:
    def __init__(self, engine: Engine, features: Features) -> None:
        self._engine, self._features = engine, features
        self._made: dict[tuple[object, ...], Pipeline] = {}
        self._refused: dict[tuple[object, ...], str] = {}  # A driver may take long to fail, so it is asked once.
        self.with_software_f64: set[Pipeline] = set()

    def __len__(self) -> int:
        return len(self._made)

    def get(self, spec: KernelSpec, block_size: int, specialization: Mapping[str, int], in_uniform: bool) -> Pipeline:
        kernel, features = spec.kernel_with_uniform if in_uniform else spec.kernel, self._features
        own = [specialization.get(name, default) for name, default in spec.specialization.items()]
        key = (kernel.digest, kernel.needs, block_size, *own)
        if key not in self._made:
            if key in self._refused:
                raise CompileError(self._refused[key])
            if missing := lacking(features, kernel.needs):
                raise DeviceError(f"the kernel {kernel.name} needs {', '.join(missing)}, which this device lacks")
            code, compiled = cache.load(kernel)
            self._engine.stream.stats.compiles += compiled and not background.is_current()
            if isinstance(spec, RawSpec):
                raw_checks.check(code, spec.buffers, features, self._engine.limits)
                code = raw.with_offsets(code, spec.buffers)
            keeps_subnormals = features.float64_subnormals or not features.float64
            # In the order of shaders/lib/prelude.glsl.
            constants = (block_size, features.fused_fma, features.exact_half_packing, keeps_subnormals, *own)
            signature = pipeline_signature(features, kernel.needs, kernel.signature)
            given = adapted(code, features, self._engine.driver_id, constants)
            try:
                self._made[key] = self._engine.create_pipeline(kernel.name, given, signature, constants)
            except CompileError as error:
                self._refused[key] = f"{kernel.name}: {error}"
                raise CompileError(self._refused[key]) from None
            if not features.float64 and f64_arithmetic.is_used(code):
                self.with_software_f64.add(self._made[key])
        return self._made[key]
