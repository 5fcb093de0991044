"""The narrow interface to Vulkan, which Kompute and the direct driver both implement.

A buffer is always bound whole, and kernels get their offsets as push constants. That is all that
Kompute can do, it needs no alignment rules, and few distinct bindings ever exist.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ParamSpec, Protocol, TypeAlias, TypeVar

import numpy as np
import numpy.typing as npt

from ..._base.errors import CompileError, DeviceError, KrnlError, OutOfMemoryError
from ..._base.shader_interface import Signature

Bytes: TypeAlias = npt.NDArray[np.uint8]
Handle: TypeAlias = Any  # Whatever the driver likes. It is only ever handed back.

COMMANDS_PER_BATCH = 128  # Enough to hide a submit's cost, and few enough to keep the device fed.

_OUT_OF_HOST_MEMORY, _OUT_OF_DEVICE_MEMORY, _DEVICE_LOST, _TOO_MANY_OBJECTS = -1, -2, -4, -10

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class DriverError(DeviceError):
    """A Vulkan call failed. Commands may have been lost, so the device is not used again."""


@dataclass(eq=False, slots=True)
class Buffer:
    handle: Handle
    size: int
    mapped: Bytes | None = None  # The contents, if it is in host memory.
    address: int = 0  # The pool gives each of its buffers a range of addresses.


# Plain tuples, as one is made for each op. A dispatch has a binding, constants, the groups along x and y, and whether
# it waits for all that was submitted before it, as a copy always does. If the binding has a uniform buffer, the
# constants are written to that, and else they are pushed.
Dispatch: TypeAlias = tuple[Handle, bytes, int, int, bool]
# A source, a target, and the offset in each with the size, which are multiples of 4 bytes.
Copy: TypeAlias = tuple[Buffer, Buffer, tuple[int, int, int]]
Command: TypeAlias = Dispatch | Copy


class Batch(Protocol):
    """One submit at a time, and the means to wait for it."""

    def record(self, commands: list[Command], is_timed: bool) -> None:
        """Replace the commands that `submit` starts. If timed, a timestamp precedes the first and follows each."""

    def timestamps(self, count: int) -> Sequence[int]:
        """Those of a timed batch that has finished."""

    def submit(self) -> None:
        """Start the commands, without waiting for them."""

    def submit_recording(self, recording: Handle) -> None:
        """Start a recording instead, which other batches may be running too."""

    def is_running(self) -> bool:
        """Whether a submit reached the device and was not yet waited for, wherever an interrupt struck."""

    def wait(self, nanoseconds: int) -> bool:
        """Whether the commands finished in time."""


class Driver(Protocol):
    """An open device. Its caller holds a lock, and frees nothing that unfinished commands use.

    Only `create_pipeline` may run beside the other methods, on another thread.
    """

    commands_per_batch: int
    has_uniform_buffers: bool

    def allocate(self, size: int, on_host: bool) -> Buffer: ...

    def free(self, buffer: Buffer) -> None: ...

    def create_pipeline(self, spirv: bytes, signature: Signature, constants: Sequence[int]) -> Handle: ...

    def bind(self, pipeline: Handle, buffers: Sequence[Buffer]) -> Handle: ...

    def unbind(self, binding: Handle) -> None: ...

    def create_batch(self) -> Batch: ...

    def create_recording(self, commands: list[Command]) -> Handle:
        """Commands that can be submitted any number of times."""

    def free_recording(self, recording: Handle) -> None: ...

    def close(self) -> None:
        """Wait for the device, then destroy it and all that is left of the above."""


class WatchedDriver:
    """A Driver that remembers why it may no longer be used."""

    def __init__(self, driver: Driver) -> None:
        self.failure: str | None = None
        self.commands_per_batch, self.has_uniform_buffers = driver.commands_per_batch, driver.has_uniform_buffers
        self.allocate, self.free = self._watch(driver.allocate), self._watch(driver.free)
        self.create_pipeline = self._watch(driver.create_pipeline)
        self.bind, self.unbind = self._watch(driver.bind), self._watch(driver.unbind)
        self.create_batch = self._watch(driver.create_batch)
        self.create_recording = self._watch(driver.create_recording)
        self.free_recording = self._watch(driver.free_recording)
        self.close = driver.close

    def _watch(self, method: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        def watched(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
            try:
                return method(*arguments, **keywords)
            except DriverError as error:
                self.failure = str(error)
                raise

        return watched


def failure(call: str, result: int) -> KrnlError:
    """The error for a VkResult."""
    if result in (_OUT_OF_HOST_MEMORY, _OUT_OF_DEVICE_MEMORY, _TOO_MANY_OBJECTS):
        return OutOfMemoryError(f"{call} ran out of memory; drop some arrays or use smaller ones")
    if result == _DEVICE_LOST:
        return DriverError(f"the device was lost in {call}; open a new krnl.Device")
    # No command is lost, so the device can go on. Only a pipeline fails with a positive result, and Kompute then
    # names no call.
    if "ComputePipeline" in call or "ShaderModule" in call or result > 0:
        return CompileError(f"the Vulkan driver cannot compile a kernel (VkResult {result}); a newer driver may")
    return DriverError(f"{call} failed with VkResult {result}; check the Vulkan driver with `vulkaninfo`")
