"""Engine: an open device's working parts behind one lock. The layers above use nothing else of the runtime."""

from __future__ import annotations

import ctypes
import dataclasses
import struct
import threading
from collections.abc import Hashable
from types import TracebackType
from typing import Any

import numpy as np

from .._codegen import cache, kernel, spirv
from .._codegen.kernel import Kernel
from .._errors import DeviceError
from .capabilities import DeviceInfo, Features, Limits
from .driver import Buffer, Driver, DriverError
from .pool import Pool
from .staging import Staging
from .stream import Pipeline, Stream

BLOCK_SIZE = 256
FORKED = 'Vulkan cannot be used after a fork; start processes with multiprocessing\'s "spawn" method'
_PROBE_INVOCATIONS = 1 << 16
_FMA_FAILED, _HALF_FAILED, _SUBNORMALS_FAILED, _ROUNDING_FAILED = 1, 2, 4, 8


class Engine:
    """Use its parts inside `with engine:`, which locks it and raises if the device is closed or lost."""

    def __init__(self, driver: Driver, info: DeviceInfo, features: Features, limits: Limits, memory_limit: int) -> None:
        self.name, self.features, self.limits = info.name, features, limits
        self.driver = driver
        self.is_cpu = info.kind == "cpu"
        self.stream = Stream(driver, limits.workgroup_count, info.kind)
        self.pool = Pool(driver, self.stream, limits, memory_limit)
        self.staging = Staging(driver, self.stream, self.pool.segment_bytes)
        self.plans: dict[Hashable, Any] = {}  # For the layers above to remember how they launch a call.
        self.lock = threading.RLock()
        self.failure: str | None = None
        self._pipelines: dict[tuple[str, int, int], Pipeline] = {}
        self._uniform: Buffer | None = None
        self._is_open = True

    def __enter__(self) -> Engine:
        self.lock.acquire()
        if self.failure is not None:
            self.lock.release()
            raise DeviceError(self.failure)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error is not None and isinstance(error, DriverError):
            self.failure = str(error)
        self.lock.release()

    def pipeline(self, source: Kernel, block_size: int = BLOCK_SIZE, repeats: int = 1) -> Pipeline:
        block_size = min(block_size, self.limits.workgroup_invocations)
        key = (source.digest, block_size, repeats)
        if key not in self._pipelines:
            code, compiled = cache.load(source)
            self.stream.stats.compiles += compiled
            if spirv.needs_float64(code) and not self.features.float64:
                raise DeviceError(
                    f"{source.name} needs float64 arithmetic, which is not enabled on {self.name}; "
                    "cast the input to float32"
                )
            code = spirv.add_float_controls(code, self.features.float_controls)
            # In the order of shaders/kernels/prelude.glsl.
            features = self.features
            constants = (
                block_size,
                features.fused_fma,
                features.exact_half_packing,
                features.float64_subnormals,
                repeats,
            )
            handle = self.driver.create_pipeline(code, source.signature, constants)
            self._pipelines[key] = Pipeline(handle, block_size, repeats)
        return self._pipelines[key]

    def uniform_buffer(self, contents: bytes) -> Buffer:
        """A buffer that holds `contents` for the next command. Commands run in order, so one serves them all."""
        if self._uniform is None:
            self._uniform = self.driver.allocate(kernel.UNIFORM_BYTES, on_host=False)
        self.staging.upload_into(np.frombuffer(contents, np.uint8), self._uniform)
        return self._uniform

    def probe(self) -> None:
        """Try the shortcuts that Vulkan does not promise, and enable those that give right results."""
        # Asking for the rounding that NVIDIA has anyway makes each of its divisions ten times as long.
        offered = self.features
        unrounded = frozenset(control for control in offered.float_controls if control[0] != "RoundingModeRTE")
        self.features = dataclasses.replace(offered, float_controls=unrounded)
        if (failures := self._run_probe()) & _ROUNDING_FAILED:
            self.features = offered
            failures = self._run_probe()
        self.features = dataclasses.replace(
            self.features,
            fused_fma=not failures & _FMA_FAILED,
            exact_half_packing=not failures & _HALF_FAILED,
            float64_subnormals=self.features.float64 and not failures & _SUBNORMALS_FAILED,
        )
        self.stream.stats.dispatches = self.stream.stats.submits = 0

    def _run_probe(self) -> int:
        pipeline = self.pipeline(kernel.probe(self.features.float64))
        self._pipelines.clear()  # Later ones have other features.
        failures = np.zeros(1, np.uint32)
        storage = self.pool.allocate(failures.nbytes)
        (block,) = storage.blocks
        self.staging.upload(failures, storage)
        push_constants = struct.pack("fI", 1.0, block.offset // 4)
        self.stream.dispatch(pipeline, (block.buffer,), push_constants, _PROBE_INVOCATIONS // pipeline.block_size, 0)
        self.staging.download(storage, 0, failures.view(np.uint8))
        return int(failures[0])

    def close(self) -> None:
        with self.lock:
            if self._is_open:
                self._is_open = False
                self.failure = f"{self.name} is closed; open a new krnl.Device"
                self.driver.close()

    def abandon(self) -> None:
        """In a forked child, where the driver's threads are gone and no Vulkan call is safe."""
        self.lock = threading.RLock()
        self._is_open = False
        self.failure = FORKED
        # Kompute's destructors call Vulkan, so they must never run here, not even at exit.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
