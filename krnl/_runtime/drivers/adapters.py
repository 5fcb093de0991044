"""Finding the physical devices, with their limits and memory. Every driver relies on this one account."""

from __future__ import annotations

import contextlib
import functools
import os
from dataclasses import dataclass
from typing import Any, Literal

from ..._base.errors import DeviceError
from ..capabilities import MOLTENVK, DeviceInfo, Features, Limits
from ..timeline import Clock
from . import memory_types, offered, vk
from .vk import NULL, ffi, lib

_VULKAN_1_0, _VULKAN_1_1, _VULKAN_1_3 = (1 << 22 | minor << 12 for minor in (0, 1, 3))
_KINDS: tuple[Literal["other", "integrated", "discrete", "virtual", "cpu"], ...] = (
    "other", "integrated", "discrete", "virtual", "cpu",
)  # fmt: skip
# MoltenVK is hidden unless the first is enabled, and must be opened with the second.
_PORTABILITY_ENUMERATION, _PORTABILITY_SUBSET = "VK_KHR_portability_enumeration", "VK_KHR_portability_subset"
_OLDEST_MOLTENVK = 1_03_00  # It gives each part of its version two decimal digits.


@dataclass(frozen=True)
class Adapter:
    info: DeviceInfo
    handle: Any
    vulkan_index: int  # Counts the devices that krnl cannot use too.
    queue_family: int
    features: Features
    limits: Limits
    is_portability_subset: bool
    vendor_id: int  # As in PCI, such as 0x10DE for NVIDIA.
    driver_id: int  # A VkDriverId, or 0 if the driver does not tell.
    driver_version: int  # In the driver's own encoding.
    overflow_bytes: int  # The part of `info.memory_bytes` that is not device-local.
    clock: Clock

    @property
    def refusal(self) -> str | None:
        """Why krnl will not open it, and what would change that."""
        if self.driver_id == MOLTENVK and (version := self.driver_version) < _OLDEST_MOLTENVK:
            # It ignores the specialization constants that size arrays.
            return (
                f"MoltenVK {version // 10000}.{version // 100 % 100}.{version % 100} would give wrong results; "
                "install 1.3.0 or later (`brew upgrade molten-vk`, or a recent Vulkan SDK)"
            )
        return None

    def extensions(self, features: Features) -> list[str]:
        """The device extensions to enable in order to use `features`."""
        return sorted(features.extensions) + [_PORTABILITY_SUBSET] * self.is_portability_subset

    def driver_description(self) -> str:
        """The Vulkan driver's name and version, for a bug ticket."""
        found = vk.struct("PhysicalDeviceProperties")
        lib.vkGetPhysicalDeviceProperties(self.handle, found)
        numbers = f"vendor {found.vendorID:#x}, device {found.deviceID:#x}, driver version {found.driverVersion:#x}"
        if not self.driver_id:
            return numbers
        driver = vk.properties(self.handle, "PhysicalDeviceDriverProperties")
        return f"{vk.text(driver.driverName)} {vk.text(driver.driverInfo)} ({numbers})"


@functools.cache
def find() -> tuple[Adapter, ...]:
    instance = _create_instance()
    if instance is None:
        return ()
    adapters: list[Adapter] = []
    # A loader whose drivers find no hardware reports an error, which leaves the list empty.
    handles = vk.listing("PhysicalDevice", functools.partial(lib.vkEnumeratePhysicalDevices, instance))
    for vulkan_index, handle in enumerate(handles):
        if adapter := _describe(instance, handle, len(adapters), vulkan_index):
            adapters.append(adapter)
    return tuple(adapters)


@functools.cache
def instance_version() -> int:
    """The version of Vulkan that instances ask for: the loader's, from 1.1 up to 1.3."""
    version = ffi.new("uint32_t *", _VULKAN_1_0)
    if enumerate_version := vk.function(NULL, "vkEnumerateInstanceVersion"):
        enumerate_version(version)
    return int(min(max(version[0] >> 12 << 12, _VULKAN_1_1), _VULKAN_1_3))


def _create_instance() -> Any:
    """The process's one instance, or None if no driver is installed."""
    known = _extension_names(functools.partial(lib.vkEnumerateInstanceExtensionProperties, NULL))
    portable = _PORTABILITY_ENUMERATION in known
    extensions = vk.Strings([_PORTABILITY_ENUMERATION])
    application = vk.struct("ApplicationInfo", apiVersion=instance_version())
    request = vk.struct(
        "InstanceCreateInfo",
        flags=lib.VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR if portable else 0,
        pApplicationInfo=application,
        enabledExtensionCount=int(portable),
        ppEnabledExtensionNames=extensions.pointer,
    )
    instance = ffi.new("VkInstance *")
    result = lib.vkCreateInstance(request, NULL, instance)
    if result == lib.VK_ERROR_INCOMPATIBLE_DRIVER:
        return None
    if result < 0:
        raise DeviceError(f"Vulkan did not start (VkResult {result}); check its driver with `vulkaninfo`")
    return instance[0]


def _extension_names(fill: Any) -> set[str]:
    extensions = vk.listing("ExtensionProperties", fill)
    return {vk.text(extension.extensionName) for extension in extensions}


def _device_extensions(handle: Any) -> set[str]:
    return _extension_names(functools.partial(lib.vkEnumerateDeviceExtensionProperties, handle, NULL))


def _describe(instance: Any, handle: Any, index: int, vulkan_index: int) -> Adapter | None:
    properties = vk.struct("PhysicalDeviceProperties")
    lib.vkGetPhysicalDeviceProperties(handle, properties)
    families = vk.listing(
        "QueueFamilyProperties", functools.partial(lib.vkGetPhysicalDeviceQueueFamilyProperties, handle)
    )
    computing = [i for i, family in enumerate(families) if family.queueFlags & lib.VK_QUEUE_COMPUTE_BIT]
    version = properties.apiVersion
    if version < _VULKAN_1_1 or not computing:
        return None

    extensions = _device_extensions(handle)
    usable_version = _version_numbers(min(version, instance_version()))[:2]
    tells_driver = usable_version >= (1, 2) or "VK_KHR_driver_properties" in extensions
    driver_id = vk.properties(handle, "PhysicalDeviceDriverProperties").driverID if tells_driver else 0
    kind, limits = _KINDS[properties.deviceType], properties.limits
    local_bytes, overflow_bytes = _memory_bytes(handle, kind)
    if not local_bytes:  # Vulkan promises such memory, and both drivers rely on it.
        return None
    return Adapter(
        info=DeviceInfo(
            index=index,
            name=vk.text(properties.deviceName),
            kind=kind,
            memory_bytes=local_bytes + overflow_bytes,
            vulkan_version=_version_numbers(version),
        ),
        handle=handle,
        vulkan_index=vulkan_index,
        queue_family=computing[0],
        features=offered.features(instance, handle, usable_version, extensions, driver_id),
        limits=Limits(
            storage_buffers=limits.maxPerStageDescriptorStorageBuffers,
            push_constant_bytes=limits.maxPushConstantsSize,
            workgroup_invocations=min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]),
            workgroup_count=limits.maxComputeWorkGroupCount[0],
            shared_memory_bytes=limits.maxComputeSharedMemorySize,
            binding_bytes=limits.maxStorageBufferRange,
            allocation_bytes=vk.properties(handle, "PhysicalDeviceMaintenance3Properties").maxMemoryAllocationSize,
            allocations=limits.maxMemoryAllocationCount,
        ),
        is_portability_subset=_PORTABILITY_SUBSET in extensions,
        vendor_id=properties.vendorID,
        driver_id=driver_id,
        driver_version=properties.driverVersion,
        overflow_bytes=overflow_bytes,
        clock=Clock(families[computing[0]].timestampValidBits, limits.timestampPeriod),
    )


def _version_numbers(version: int) -> tuple[int, int, int]:
    return version >> 22 & 0x7F, version >> 12 & 0x3FF, version & 0xFFF


def _memory_bytes(handle: Any, kind: str) -> tuple[int, int]:
    """How much a device can hold: in its own memory, and beyond that in the host's.

    A CPU device has all of the host's memory, whatever it reports. An integrated GPU may call only a sliver of that
    its own, and works on the rest too. A discrete one would have to cross the bus.
    """
    if kind == "cpu":
        with contextlib.suppress(AttributeError, OSError, ValueError):
            return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), 0
    memory = vk.struct("PhysicalDeviceMemoryProperties")
    lib.vkGetPhysicalDeviceMemoryProperties(handle, memory)
    heaps, types = memory.memoryHeaps[0 : memory.memoryHeapCount], memory.memoryTypes[0 : memory.memoryTypeCount]
    local = max((int(heap.size) for heap in heaps if heap.flags & lib.VK_MEMORY_HEAP_DEVICE_LOCAL_BIT), default=0)
    if kind != "integrated" or not local:
        return local, 0
    host = heaps[types[memory_types.choose([each.propertyFlags for each in types], ~0, on_host=True)].heapIndex]
    return local, 0 if host.flags & lib.VK_MEMORY_HEAP_DEVICE_LOCAL_BIT else int(host.size)
