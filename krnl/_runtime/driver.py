"""The narrow interface to Vulkan, which Kompute and the direct driver both implement.

A buffer is always bound whole, and kernels get their offsets as push constants. That is all that
Kompute can do, it needs no alignment rules, and few distinct bindings ever exist.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
import numpy.typing as npt

from .._codegen.kernel import Signature
from .._errors import DeviceError, KrnlError, OutOfMemoryError

Bytes: TypeAlias = npt.NDArray[np.uint8]
Handle: TypeAlias = Any  # Whatever the driver likes. It is only ever handed back.

COMMANDS_PER_BATCH = 128  # Enough to hide a submit's cost, and few enough to keep the device fed.

_OUT_OF_HOST_MEMORY, _OUT_OF_DEVICE_MEMORY, _DEVICE_LOST, _TOO_MANY_OBJECTS = -1, -2, -4, -10


class DriverError(DeviceError):
    """A Vulkan call failed. Commands may have been lost, so the device is not used again."""


@dataclass(eq=False, slots=True)
class Buffer:
    handle: Handle
    size: int
    mapped: Bytes | None = None  # The contents, if it is in host memory.


class Batch(Protocol):
    """A reusable list of commands. Each command sees the writes of all that were submitted before it."""

    def dispatch(self, binding: Handle, push_constants: bytes, groups_x: int, groups_y: int) -> None: ...

    def copy(self, source: Buffer, source_offset: int, target: Buffer, target_offset: int, size: int) -> None:
        """Offsets and the size are multiples of 4 bytes."""

    def submit(self) -> None:
        """Start the commands, without waiting for them."""

    def wait(self, nanoseconds: int) -> bool:
        """Whether the commands finished in time. If so, the batch is empty again."""


class Driver(Protocol):
    """An open device. Its caller holds a lock, and frees nothing that unfinished commands use."""

    commands_per_batch: int
    has_uniform_buffers: bool

    def allocate(self, size: int, on_host: bool) -> Buffer: ...

    def free(self, buffer: Buffer) -> None: ...

    def create_pipeline(self, spirv: bytes, signature: Signature, constants: Sequence[int]) -> Handle: ...

    def bind(self, pipeline: Handle, buffers: Sequence[Buffer]) -> Handle: ...

    def unbind(self, binding: Handle) -> None: ...

    def create_batch(self) -> Batch: ...

    def close(self) -> None:
        """Wait for the device, then destroy it and all that is left of the above."""


def failure(call: str, result: int) -> KrnlError:
    """The error for a VkResult."""
    if result in (_OUT_OF_HOST_MEMORY, _OUT_OF_DEVICE_MEMORY, _TOO_MANY_OBJECTS):
        return OutOfMemoryError(f"{call} ran out of memory; drop some arrays or use smaller ones")
    if result == _DEVICE_LOST:
        return DriverError(f"the device was lost in {call}; open a new krnl.Device")
    return DriverError(f"{call} failed with VkResult {result}; check the Vulkan driver with `vulkaninfo`")
