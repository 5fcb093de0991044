"""Device: the public face of the runtime, and the default device."""

from __future__ import annotations

import contextvars
import functools
import operator
import os
import threading
import weakref
from typing import TypeAlias

from .._codegen import cache, kernel
from .._launch.executor import Executor
from .._launch.probes import arithmetic, storage
from .._launch.probes.ballot import ranks_by_ballot
from .._launch.probes.matrix import MatrixTier
from .._runtime import captures, choice, exiting
from .._runtime.capabilities import DeviceInfo, Features, Limits
from .._runtime.engine import Engine
from .._runtime.stream import Stats
from .queue import Queue


class Memory:
    """A device's memory, in bytes."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._default_limit = engine.pool.limit

    @property
    def used(self) -> int:
        """What live arrays hold."""
        with self._engine.lock:
            self._engine.catch_up()
            self._engine.pool.collect()
            return self._engine.pool.used

    @property
    def reserved(self) -> int:
        """What krnl has taken from the device, which includes room for the next arrays."""
        return self._engine.pool.reserved

    @property
    def limit(self) -> int:
        """The most that krnl may reserve. Setting None restores the default, the device's size."""
        return self._engine.pool.limit

    @limit.setter
    def limit(self, limit: int | None) -> None:
        limit = self._default_limit if limit is None else operator.index(limit)
        if limit < 0:
            raise ValueError(f"a memory limit cannot be negative, and {limit} is")
        with self._engine as engine:
            engine.pool.limit = limit
            engine.pool.release_idle(keep=limit)

    def __repr__(self) -> str:
        return f"Memory(used={self.used}, reserved={self.reserved}, limit={self.limit})"


class Device:
    """An open Vulkan device. Inside `with device:` it is the default one.

    Args:
        device: An index into `krnl.devices()`, part of a name, or a kind such as "cpu". The default is KRNL_DEVICE.
        driver: "kompute" or "direct". The default is KRNL_DRIVER.
        profile: "full", or "minimal" for no optional feature and Vulkan's least limits. The default is KRNL_PROFILE.

    Example:
        >>> with krnl.Device(profile="minimal") as device:
        ...     krnl.zeros(2).device is device
        True
        >>> device.close()
    """

    def __init__(
        self,
        device: int | str | DeviceInfo | None = None,
        driver: str | None = None,
        profile: str | None = None,
    ) -> None:
        self._driver = choice.choose_driver(driver)
        self._profile = choice.choose_profile(profile)
        wants_units, wants_autofuse = choice.wants_matrix_units(), choice.wants_autofuse()
        adapter = choice.choose_adapter(device)
        self._info = adapter.info
        self._engine, offered = choice.open_engine(adapter, self._driver, self._profile, _copy_kernel)
        self._memory = Memory(self._engine)
        _engines.add(self._engine)
        weakref.finalize(self, self._engine.close).atexit = False  # Exit handlers that run later may need it.
        exiting.after_handlers(_close_all)
        try:
            features = storage.probed(self._engine, arithmetic.probed(self._engine, offered)) if offered else Features()
            self._engine.pool.collect()  # Kept as spares, the probes' blocks would split the first slab.
            self._matrix_tier = MatrixTier(self._engine, features, (adapter.vendor_id, adapter.driver_id), wants_units)
            by_ballot = functools.cache(functools.partial(ranks_by_ballot, self._engine, features))
            self._executor = Executor(self._engine, features, self._matrix_tier.units, by_ballot)
            self._queue = Queue(self._executor, weakref.ref(self), wants_autofuse)
        except BaseException:
            self.close()
            raise

    @property
    def name(self) -> str:
        """The device's name, as Vulkan reports it."""
        return self._info.name

    @property
    def driver(self) -> str:
        """The driver in use: "kompute" or "direct"."""
        return self._driver

    @property
    def profile(self) -> str:
        """The profile in use: "full" or "minimal"."""
        return self._profile

    @property
    def features(self) -> Features:
        """The optional features that kernels use on this device."""
        return self._executor.caps.features

    @property
    def limits(self) -> Limits:
        """The limits that krnl keeps to on this device."""
        return self._engine.limits

    @property
    def memory(self) -> Memory:
        """The memory in use and reserved, and its limit."""
        self._engine.catch_up()
        return self._memory

    @property
    def stats(self) -> Stats:
        """Counters of the work given to this device."""
        self._engine.catch_up()
        return self._engine.stream.stats

    def synchronize(self) -> None:
        """Wait for all work on this device.

        Example:
            >>> x = krnl.arange(1000) * 2
            >>> x.device.synchronize()
        """
        with self._engine as engine:
            captures.refuse_waiting("synchronize")
            engine.stream.synchronize()

    def close(self) -> None:
        """Free the device. Its arrays cannot be used afterwards.

        Example:
            >>> device = krnl.Device()
            >>> krnl.arange(3, device=device).tolist()
            [0, 1, 2]
            >>> device.close()
        """
        self._engine.close()

    def __enter__(self) -> Device:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.set(_entered.get()[:-1])

    def __repr__(self) -> str:
        return f"Device({self.name!r}, driver={self.driver!r}, profile={self.profile!r})"


DeviceLike: TypeAlias = Device | DeviceInfo | int | str

_entered: contextvars.ContextVar[tuple[Device, ...]] = contextvars.ContextVar("krnl_devices", default=())
_engines: weakref.WeakSet[Engine] = weakref.WeakSet()
_shared: dict[int | None, Device] = {}  # By index, and under None the default.
_shared_lock = threading.RLock()


def devices() -> list[DeviceInfo]:
    """List the Vulkan devices that krnl can open.

    Example:
        >>> krnl.default_device().name in [info.name for info in krnl.devices()]
        True
    """
    return [adapter.info for adapter in choice.find_adapters()]


def default_device() -> Device:
    """Return the device of the innermost `with device:` block, or else the best one, opened on first use.

    Example:
        >>> krnl.zeros(2).device is krnl.default_device()
        True
    """
    entered = _entered.get()
    return entered[-1] if entered else _shared_device(None)


def synchronize(device: DeviceLike | None = None) -> None:
    """Wait for all work on a device.

    Args:
        device: The device, by default `krnl.default_device()`.

    Example:
        >>> x = krnl.arange(1000) * 2  # Returns before the device has finished.
        >>> krnl.synchronize()
    """
    resolve(device).synchronize()


def resolve(device: DeviceLike | None) -> Device:
    """What a `device=` argument means. An index or a name always leads to the same Device."""
    if device is None:
        return default_device()
    return device if isinstance(device, Device) else _shared_device(choice.choose_adapter(device).info.index)


def _copy_kernel() -> bytes:
    return cache.load(kernel.copy_words())[0]


def _shared_device(index: int | None) -> Device:
    with _shared_lock:
        if index not in _shared or _shared[index]._engine.failure is not None:
            _shared[index] = Device(index) if index is not None else resolve(choice.choose_adapter(None).info)
        return _shared[index]


def _close_all() -> None:
    for engine in list(_engines):
        engine.close()


def _after_fork() -> None:
    global _shared_lock
    _shared_lock = threading.RLock()
    captures.OPEN.clear()
    for engine in _engines:
        engine.abandon()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
