"""The Kompute driver, on the `kp` that `krnl build-kompute` builds. kompute_build/ has the edits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._base.errors import DeviceError
from ..._base.shader_interface import Signature
from ..capabilities import Features
from .adapters import Adapter, instance_version
from .feature_chain import Chain
from .interface import COMMANDS_PER_BATCH, Batch, Buffer, Command, failure


class KomputeDriver:
    commands_per_batch = COMMANDS_PER_BATCH
    has_uniform_buffers = True

    def __init__(self, kp: Any, adapter: Adapter, features: Features) -> None:
        kp.set_error_factory(failure)
        self._kp = kp
        chain = Chain(features.enabled)
        self._manager = kp.Manager(
            adapter.vulkan_index,
            [adapter.queue_family],
            adapter.extensions(features),
            version=instance_version(),
            features=chain.address,
        )
        check_same_device(self._manager, adapter)
        # Kompute makes a pipeline only together with buffers.
        self._placeholder = self.allocate(4, on_host=False).handle

    def allocate(self, size: int, on_host: bool) -> Buffer:
        types = self._kp.TensorTypes
        tensor = self._manager.empty_tensor(size // 4, types.host if on_host else types.storage)
        return Buffer(tensor, size, tensor.data().view(np.uint8) if on_host else None)

    def free(self, buffer: Buffer) -> None:
        buffer.handle.destroy()
        self._manager.forget_destroyed()

    def create_pipeline(self, spirv: bytes, signature: Signature, constants: Sequence[int]) -> Any:
        tensors = [self._placeholder] * (signature.buffers + signature.has_uniform)
        return self._manager.pipeline(
            tensors, signature.has_uniform, spirv, list(constants), signature.push_words, signature.subgroup_size
        )

    def bind(self, pipeline: Any, buffers: Sequence[Buffer]) -> Any:
        return self._manager.rebind(pipeline, [buffer.handle for buffer in buffers])

    def unbind(self, binding: Any) -> None:
        binding.destroy()

    def create_batch(self) -> Batch:
        return _KomputeBatch(self._manager.sequence())

    def create_recording(self, commands: list[Command]) -> Any:
        sequence = self._manager.sequence()
        sequence.record_reusable(commands)
        return sequence

    def free_recording(self, recording: Any) -> None:
        recording.destroy()
        self._manager.forget_destroyed()

    def close(self) -> None:
        self._manager.wait_idle()
        self._manager.destroy()


class _KomputeBatch:
    def __init__(self, sequence: Any) -> None:
        # These have the Batch's signatures already, which spares a Python call on the hot path.
        self.record, self.submit, self.submit_recording = sequence.record_all, sequence.submit, sequence.submit_other
        self.is_running, self.wait, self.timestamps = sequence.is_running, sequence.wait, sequence.timestamps


def check_same_device(manager: Any, adapter: Adapter) -> None:
    """Kompute has a Vulkan instance of its own, which could list the devices in another order."""
    opened = manager.get_device_properties()["device_name"]
    if opened != adapter.info.name:
        manager.destroy()
        raise DeviceError(f'Kompute opened {opened} instead of {adapter.info.name}; use driver="direct"')
