"""The Kompute driver on an unedited `kp`: slow, but right.

It can enable no feature, and its barriers do not order one dispatch after another. So each command is
a submit of its own, which is waited for. It cannot copy part of a buffer, so a kernel does that.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._base.errors import CompileError
from ..._base.shader_interface import Signature
from ..capabilities import MINIMAL_LIMITS, Features
from .adapters import Adapter
from .interface import Buffer, Command
from .kompute import check_same_device

_ALGORITHMS_PER_BINDING = 8


@dataclass(frozen=True)
class _Pipeline:
    spirv: bytes
    constants: Sequence[int]


@dataclass
class _Binding:
    pipeline: _Pipeline
    tensors: list[Any]
    algorithms: dict[tuple[int, int], Any] = field(default_factory=dict)  # An Algorithm's grid is fixed.


class StockKomputeDriver:
    commands_per_batch = 1
    has_uniform_buffers = False

    def __init__(self, kp: Any, adapter: Adapter, copy_spirv: bytes) -> None:
        self._kp = kp
        self._manager = kp.Manager(adapter.vulkan_index, [adapter.queue_family], adapter.extensions(Features()))
        check_same_device(self._manager, adapter)
        self._copier = _Pipeline(copy_spirv, [MINIMAL_LIMITS.workgroup_invocations])
        self._copies: dict[tuple[Buffer, Buffer], _Binding] = {}

    def allocate(self, size: int, on_host: bool) -> Buffer:
        types = self._kp.TensorTypes
        tensor = self._manager.tensor_t(np.empty(size // 4, np.uint32), types.host if on_host else types.storage)
        return Buffer(tensor, size, tensor.data().view(np.uint8) if on_host else None)

    def free(self, buffer: Buffer) -> None:
        self._copies = {pair: binding for pair, binding in self._copies.items() if buffer not in pair}
        buffer.handle.destroy()

    def create_pipeline(self, spirv: bytes, signature: Signature, constants: Sequence[int]) -> _Pipeline:
        return _Pipeline(spirv, constants)

    def bind(self, pipeline: _Pipeline, buffers: Sequence[Buffer]) -> _Binding:
        return _Binding(pipeline, [buffer.handle for buffer in buffers])

    def unbind(self, binding: _Binding) -> None:
        binding.algorithms.clear()

    def create_batch(self) -> _StockBatch:
        return _StockBatch(self)

    def create_recording(self, commands: list[Command]) -> list[Command]:
        return commands

    def free_recording(self, recording: list[Command]) -> None:
        recording.clear()

    def close(self) -> None:
        self._manager.destroy()

    def dispatch(self, binding: _Binding, push_constants: bytes, groups_x: int, groups_y: int) -> None:
        # Both kinds of constants must be uint32 arrays: anything else is converted to floats.
        words = np.frombuffer(push_constants, np.uint32)
        if (groups_x, groups_y) not in binding.algorithms:
            if len(binding.algorithms) == _ALGORITHMS_PER_BINDING:
                binding.algorithms.clear()
            constants = np.array(binding.pipeline.constants, np.uint32)
            try:
                binding.algorithms[groups_x, groups_y] = self._manager.algorithm(
                    binding.tensors, binding.pipeline.spirv, (groups_x, groups_y, 1), constants, words
                )
            except RuntimeError as error:
                if "ComputePipeline" not in str(error):
                    raise
                raise CompileError(f"the Vulkan driver cannot compile a kernel ({error}); a newer driver may") from None
        # A Sequence cannot validly be recorded twice.
        self._manager.sequence().eval(self._kp.OpAlgoDispatch(binding.algorithms[groups_x, groups_y], words))

    def copy(self, source: Buffer, target: Buffer, source_offset: int, target_offset: int, size: int) -> None:
        if (source, target) not in self._copies:
            self._copies[source, target] = self.bind(self._copier, (source, target))
        push_constants = struct.pack("3I", size // 4, source_offset // 4, target_offset // 4)
        groups = -(-size // (4 * MINIMAL_LIMITS.workgroup_invocations))
        # Rounded up to a power of two, so that few Algorithms serve all sizes.
        groups = 1 << (groups - 1).bit_length()
        self.dispatch(self._copies[source, target], push_constants, min(groups, 1024), max(groups // 1024, 1))


class _StockBatch:
    """A batch whose every command has run by the time that a submit returns."""

    def __init__(self, driver: StockKomputeDriver) -> None:
        self._driver = driver
        self._commands: list[Command] = []
        self._is_running = False

    def record(self, commands: list[Command], is_timed: bool) -> None:
        self._commands = commands

    def timestamps(self, count: int) -> Sequence[int]:
        raise NotImplementedError("its engine has no clock")

    def submit(self) -> None:
        self.submit_recording(self._commands)

    def submit_recording(self, recording: list[Command]) -> None:
        self._is_running = True  # An interrupted call may lose its command, but must not run it twice.
        for command in recording:
            if len(command) == 5:
                self._driver.dispatch(*command[:4])
            else:
                self._driver.copy(*command[:2], *command[2])

    def is_running(self) -> bool:
        return self._is_running

    def wait(self, nanoseconds: int) -> bool:
        self._is_running = False
        return True
