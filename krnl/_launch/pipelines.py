"""A device's pipelines: kernels, specialized to what the device was seen to do right."""

from __future__ import annotations

import dataclasses
import struct

import numpy as np

from .._codegen import cache, kernel, spirv
from .._codegen.kernel import Kernel
from .._runtime.capabilities import Features, Limits, pipeline_signature
from .._runtime.drivers.interface import Driver
from .._runtime.pool import Pool
from .._runtime.staging import Staging
from .._runtime.stream import Pipeline, Stream

BLOCK_SIZE = 256
_PROBE_INVOCATIONS = 1 << 16
_FMA_FAILED, _HALF_FAILED, _SUBNORMALS_FAILED, _ROUNDING_FAILED = 1, 2, 4, 8


def adapted(code: bytes, features: Features) -> bytes:
    """A kernel's SPIR-V as a device with these features gets it."""
    code = spirv.choose_f64_arithmetic(code, in_software=not features.float64)
    return spirv.add_float_controls(code, features.float_controls)


class Pipelines:
    def __init__(self, driver: Driver, stream: Stream, name: str, features: Features, limits: Limits) -> None:
        self.features = features
        self._driver, self._stream, self._name, self._limits = driver, stream, name, limits
        self._made: dict[tuple[object, ...], Pipeline] = {}

    def __len__(self) -> int:
        return len(self._made)

    def get(self, source: Kernel, block_size: int = BLOCK_SIZE, repeats: int = 1, *for_rows: int) -> Pipeline:
        """`for_rows` are the constants that follow REPEATS in the prelude."""
        block_size = min(block_size, self._limits.workgroup_invocations)
        key = (source.digest, source.needs, block_size, repeats, *for_rows)
        if key not in self._made:
            features = self.features
            code, compiled = cache.load(source)
            self._stream.stats.compiles += compiled
            code = adapted(code, features)
            keeps_subnormals = features.float64_subnormals or not features.float64
            # In the order of shaders/lib/prelude.glsl.
            shortcuts = (features.fused_fma, features.exact_half_packing, keeps_subnormals)
            signature = pipeline_signature(features, source.needs, source.signature)
            handle = self._driver.create_pipeline(code, signature, (block_size, *shortcuts, repeats, *for_rows))
            self._made[key] = Pipeline(handle, block_size, repeats)
        return self._made[key]

    def probe(self, pool: Pool, staging: Staging) -> None:
        """Try the shortcuts that Vulkan does not promise, and enable those that give right results."""
        # Asking for the rounding that NVIDIA has anyway makes each of its divisions ten times as long.
        offered = self.features
        unrounded = frozenset(control for control in offered.float_controls if control[0] != "RoundingModeRTE")
        self.features = dataclasses.replace(offered, float_controls=unrounded)
        if (failures := self._run_probe(pool, staging)) & _ROUNDING_FAILED:
            self.features = offered
            failures = self._run_probe(pool, staging)
        self.features = dataclasses.replace(
            self.features,
            fused_fma=not failures & _FMA_FAILED,
            exact_half_packing=not failures & _HALF_FAILED,
            float64_subnormals=self.features.float64 and not failures & _SUBNORMALS_FAILED,
        )
        self._stream.stats.dispatches = self._stream.stats.submits = 0

    def _run_probe(self, pool: Pool, staging: Staging) -> int:
        pipeline = self.get(kernel.probe(self.features.float64))
        self._made.clear()  # Later ones have other features.
        failures = np.zeros(1, np.uint32)
        storage = pool.allocate(failures.nbytes)
        (block,) = storage.blocks
        staging.upload(failures, storage)
        push_constants = struct.pack("fI", 1.0, block.offset // 4)
        self._stream.dispatch(pipeline, (block.buffer,), push_constants, _PROBE_INVOCATIONS // pipeline.block_size, 0)
        staging.download(storage, 0, failures.view(np.uint8))
        return int(failures[0])
