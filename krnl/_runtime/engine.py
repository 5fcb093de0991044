"""Engine: an open device's working parts behind one lock."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import operator
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .._base.errors import DeviceError
from .._base.shader_interface import UNIFORM_BYTES, Signature
from . import watchdog
from .capabilities import DeviceInfo, Limits
from .drivers.interface import Buffer, Driver, WatchedDriver
from .forks import FORKED
from .pool import Pool
from .staging import Staging
from .steps import Pipeline
from .stream import Stream
from .timeline import Clock


class Engine:
    """Use its parts inside `with engine:`, which locks it, raises if it is closed or lost, and empties the queue."""

    def __init__(
        self,
        driver: Driver,
        info: DeviceInfo,
        limits: Limits,
        memory_limit: int,
        overflow_bytes: int = 0,
        driver_id: int = 0,
        clock: Clock = Clock(),  # noqa: B008 (it is a tuple)
    ) -> None:
        self.name, self.limits, self.driver_id, self.clock = info.name, limits, driver_id, clock
        self.driver = watched = WatchedDriver(driver)
        self.is_cpu = info.kind == "cpu"
        self.stream = Stream(watched, watchdog.burst_bytes(info), polls=not self.is_cpu)
        self.pool = Pool(watched, self.stream, limits, memory_limit, info, overflow_bytes)
        self.staging = Staging(watched, self.stream, self.pool)
        self.lock = threading.RLock()
        self.background_lock = threading.RLock()  # Keeps the device open, and holds up no call.
        self.launch_queued: Callable[[], None] | None = None  # Set while calls wait in a queue above.
        self.recorder: Any = None  # What notes each call for a shortcut. It holds the lock meanwhile.
        self._is_open = True

    @property
    def failure(self) -> str | None:
        """Why the device can no longer be used, if it cannot."""
        return self.driver.failure

    def __enter__(self) -> Engine:
        lock = None
        try:
            (lock := self.lock).acquire()
            if self.driver.failure is not None:
                raise DeviceError(self.driver.failure)
            if self.launch_queued is not None:
                self.launch_queued()
            return self
        except BaseException:
            if lock is not None:
                with contextlib.suppress(RuntimeError):  # Ctrl-C came while another thread had it.
                    lock.release()
            raise

    if TYPE_CHECKING:

        def __exit__(self, *exception: object) -> None: ...

    else:
        # The lock's own, in C: Ctrl-C can strike as a Python method starts, which would leave it locked.
        __exit__ = property(operator.attrgetter("lock.__exit__"))

    def catch_up(self) -> None:
        """Launch the queued calls, unless the device can no longer be used."""
        with self.lock:
            if self.launch_queued is not None and self.driver.failure is None:
                self.launch_queued()

    @functools.cached_property
    def uniform_buffer(self) -> Buffer:
        """Where constants go that are too many to push. Commands run in order, so one buffer serves them all."""
        return self.driver.allocate(UNIFORM_BYTES, on_host=False)

    def create_pipeline(self, name: str, spirv: bytes, signature: Signature, constants: Sequence[int]) -> Pipeline:
        """Make a pipeline. A thread without the engine's lock must hold `background_lock`."""
        if self.driver.failure is not None:
            raise DeviceError(self.driver.failure)
        return Pipeline(self.driver.create_pipeline(spirv, signature, constants), name)

    def close(self) -> None:
        with self.lock:
            if self._is_open:
                self._is_open = False
                self.driver.failure = f"{self.name} is closed; open a new krnl.Device"
                with self.background_lock:
                    self.driver.close()

    def abandon(self) -> None:
        """Give up the device in a forked child, where the driver's threads are gone and no Vulkan call is safe."""
        self.lock = threading.RLock()
        self._is_open = False
        self.driver.failure = FORKED
        # Kompute's destructors call Vulkan, so they must never run here, not even at exit.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
