"""The direct driver's pipeline cache: the machine code of kernels, kept on disk between processes."""

from __future__ import annotations

import contextlib
from typing import Any

from ..._base import resources
from . import vk
from .vk import NULL, ffi, lib

MAX_BYTES = 32 << 20  # Every process reads it whole. Vulkan cannot drop single entries, so a larger one starts anew.


class PipelineCache:
    def __init__(self, physical_device: Any, device: Any) -> None:
        found = vk.struct("PhysicalDeviceProperties")
        lib.vkGetPhysicalDeviceProperties(physical_device, found)
        # Vulkan ignores the data of another driver version, whose file is then replaced.
        self._path = resources.cache_directory() / "pipelines" / f"{found.vendorID:x}-{found.deviceID:x}"
        self._device, self._loaded = device, resources.read_checked(self._path) or b""
        data = ffi.from_buffer(self._loaded)
        self.handle = vk.create("PipelineCache", device, initialDataSize=len(data), pInitialData=data)

    def close(self) -> None:
        """Save what is new, and free the cache."""
        contents = self._contents()
        with contextlib.suppress(OSError):  # A full or read-only disk only costs time.
            if len(contents) > MAX_BYTES:
                self._path.unlink()
            elif contents != self._loaded:
                resources.write_checked(self._path, contents)
        lib.vkDestroyPipelineCache(self._device, self.handle, NULL)

    def _contents(self) -> bytes:
        size = ffi.new("size_t *")
        lib.vkGetPipelineCacheData(self._device, self.handle, size, NULL)
        data = ffi.new("char[]", size[0])
        is_whole = lib.vkGetPipelineCacheData(self._device, self.handle, size, data) == lib.VK_SUCCESS
        return bytes(ffi.unpack(data, size[0])) if is_whole else self._loaded
