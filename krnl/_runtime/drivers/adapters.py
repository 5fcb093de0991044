"""Finding the physical devices and asking what they offer. Every driver relies on this one account."""

from __future__ import annotations

import contextlib
import functools
import os
from dataclasses import dataclass
from typing import Any, Literal

from ..._base.errors import DeviceError
from ..capabilities import DeviceInfo, Features, Limits
from . import vk
from .vk import NULL, ffi, lib

_VULKAN_1_1 = 1 << 22 | 1 << 12
_KINDS: tuple[Literal["other", "integrated", "discrete", "virtual", "cpu"], ...] = (
    "other", "integrated", "discrete", "virtual", "cpu",
)  # fmt: skip
_FLOAT_CONTROLS = "VK_KHR_shader_float_controls"
# MoltenVK is hidden unless the first is enabled, and must be opened with the second.
_PORTABILITY_ENUMERATION, _PORTABILITY_SUBSET = "VK_KHR_portability_enumeration", "VK_KHR_portability_subset"


@dataclass(frozen=True)
class Adapter:
    info: DeviceInfo
    handle: Any
    vulkan_index: int  # Counts the devices that krnl cannot use too.
    queue_family: int
    features: Features
    limits: Limits
    is_portability_subset: bool

    def extensions(self, features: Features) -> list[str]:
        """The device extensions to enable in order to use `features`."""
        wanted = {
            _FLOAT_CONTROLS: bool(features.float_controls),
            _PORTABILITY_SUBSET: self.is_portability_subset,
        }
        return [name for name, needed in wanted.items() if needed]

    def driver_description(self) -> str:
        """The Vulkan driver's name and version, for a bug ticket."""
        found = vk.struct("PhysicalDeviceProperties")
        lib.vkGetPhysicalDeviceProperties(self.handle, found)
        numbers = f"vendor {found.vendorID:#x}, device {found.deviceID:#x}, driver version {found.driverVersion:#x}"
        if "VK_KHR_driver_properties" not in _device_extensions(self.handle):
            return numbers
        driver = _query(self.handle, "PhysicalDeviceDriverProperties")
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
        if adapter := _describe(handle, len(adapters), vulkan_index):
            adapters.append(adapter)
    return tuple(adapters)


def _create_instance() -> Any:
    """The process's one instance, or None if no driver is installed."""
    offered = _extension_names(functools.partial(lib.vkEnumerateInstanceExtensionProperties, NULL))
    portable = _PORTABILITY_ENUMERATION in offered
    extensions = vk.Strings([_PORTABILITY_ENUMERATION])
    application = vk.struct("ApplicationInfo", apiVersion=_VULKAN_1_1)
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


def _describe(handle: Any, index: int, vulkan_index: int) -> Adapter | None:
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
    offered = vk.struct("PhysicalDeviceFeatures")
    lib.vkGetPhysicalDeviceFeatures(handle, offered)
    kind, limits = _KINDS[properties.deviceType], properties.limits
    return Adapter(
        info=DeviceInfo(
            index=index,
            name=vk.text(properties.deviceName),
            kind=kind,
            memory_bytes=_memory_bytes(handle, kind),
            vulkan_version=(version >> 22 & 0x7F, version >> 12 & 0x3FF, version & 0xFFF),
        ),
        handle=handle,
        vulkan_index=vulkan_index,
        queue_family=computing[0],
        features=Features(
            float64=bool(offered.shaderFloat64),
            float_controls=_float_controls(handle) if _FLOAT_CONTROLS in extensions else frozenset(),
        ),
        limits=Limits(
            storage_buffers=limits.maxPerStageDescriptorStorageBuffers,
            push_constant_bytes=limits.maxPushConstantsSize,
            workgroup_invocations=min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]),
            workgroup_count=limits.maxComputeWorkGroupCount[0],
            shared_memory_bytes=limits.maxComputeSharedMemorySize,
            binding_bytes=limits.maxStorageBufferRange,
            allocation_bytes=_query(handle, "PhysicalDeviceMaintenance3Properties").maxMemoryAllocationSize,
            allocations=limits.maxMemoryAllocationCount,
        ),
        is_portability_subset=_PORTABILITY_SUBSET in extensions,
    )


def _memory_bytes(handle: Any, kind: str) -> int:
    """How much a device can hold. A CPU device has all of the host's memory, whatever it reports."""
    if kind == "cpu":
        with contextlib.suppress(AttributeError, OSError, ValueError):
            return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    memory = vk.struct("PhysicalDeviceMemoryProperties")
    lib.vkGetPhysicalDeviceMemoryProperties(handle, memory)
    heaps = memory.memoryHeaps[0 : memory.memoryHeapCount]
    return max(int(heap.size) for heap in heaps if heap.flags & lib.VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)


def _query(handle: Any, name: str) -> Any:
    properties = vk.struct(name)
    lib.vkGetPhysicalDeviceProperties2(handle, vk.struct("PhysicalDeviceProperties2", pNext=properties))
    return properties


def _float_controls(handle: Any) -> frozenset[tuple[str, int]]:
    offered = _query(handle, "PhysicalDeviceFloatControlsProperties")
    # Which widths must share a mode, by VkShaderFloatControlsIndependence.
    separate = [(32,), (64,)]
    groups = ([(32,), (16, 64)], separate, [(16, 32, 64)])
    by_mode = {
        "SignedZeroInfNanPreserve": separate,
        "DenormPreserve": groups[offered.denormBehaviorIndependence],
        "RoundingModeRTE": groups[offered.roundingModeIndependence],
    }
    return frozenset(
        (mode, width)
        for mode, mode_groups in by_mode.items()
        for group in mode_groups
        if all(getattr(offered, f"shader{mode}Float{width}") for width in group)
        for width in group
    )
