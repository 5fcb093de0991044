"""Engine: an open device's working parts behind one lock. The layers above use nothing else of the runtime."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable, Hashable
from types import TracebackType
from typing import Any, TypeVar

import numpy as np

from .._codegen import kernel
from .._errors import DeviceError
from .capabilities import DeviceInfo, Features, Limits
from .driver import Buffer, Driver, DriverError
from .pipelines import Pipelines
from .pool import Pool
from .staging import Staging
from .stream import Stream

FORKED = 'Vulkan cannot be used after a fork; start processes with multiprocessing\'s "spawn" method'
_REMEMBERED_PLANS = 1024

T = TypeVar("T")


class Engine:
    """Use its parts inside `with engine:`, which locks it and raises if the device is closed or lost."""

    def __init__(self, driver: Driver, info: DeviceInfo, features: Features, limits: Limits, memory_limit: int) -> None:
        self.name, self.limits = info.name, limits
        self.driver = driver
        self.is_cpu = info.kind == "cpu"
        self.stream = Stream(driver, limits.workgroup_count, info.kind)
        self.pool = Pool(driver, self.stream, limits, memory_limit)
        self.staging = Staging(driver, self.stream, self.pool.segment_bytes)
        self.pipelines = Pipelines(driver, self.stream, info.name, features, limits)
        self.plans: dict[Hashable, Any] = {}  # For the layers above to remember how they launch a call.
        self._latest: dict[Hashable, Any] = {}
        self.lock = threading.RLock()
        self.failure: str | None = None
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

    def remembered(self, key: Hashable, make: Callable[[], T]) -> T:
        """A plan that depends on shapes or values. There is no end to those, so only the latest are kept."""
        with self.lock:
            if key not in self._latest:
                if len(self._latest) >= _REMEMBERED_PLANS:
                    del self._latest[next(iter(self._latest))]
                self._latest[key] = make()
            plan: T = self._latest[key]
            return plan

    def uniform_buffer(self, contents: bytes) -> Buffer:
        """A buffer that holds `contents` for the next command. Commands run in order, so one serves them all."""
        if self._uniform is None:
            self._uniform = self.driver.allocate(kernel.UNIFORM_BYTES, on_host=False)
        self.staging.upload_into(np.frombuffer(contents, np.uint8), self._uniform)
        return self._uniform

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
