"""Finding the physical devices and asking what they offer. Every driver relies on this one account."""

from __future__ import annotations

import contextlib
import functools
import os
from dataclasses import dataclass
from typing import Any, Literal

from ..._base.errors import DeviceError
from ..._base.shader_interface import SUBGROUP_OPERATIONS
from ..capabilities import MOLTENVK, SWIFTSHADER, DeviceInfo, Features, Limits, MatrixShape
from ..timeline import Clock
from . import feature_chain, memory_types, vk
from .vk import NULL, ffi, lib

_VULKAN_1_0, _VULKAN_1_1, _VULKAN_1_3 = (1 << 22 | minor << 12 for minor in (0, 1, 3))
_SPIRV_VERSIONS = {(1, 1): (1, 3), (1, 2): (1, 5), (1, 3): (1, 6)}  # By Vulkan's version.
_KINDS: tuple[Literal["other", "integrated", "discrete", "virtual", "cpu"], ...] = (
    "other", "integrated", "discrete", "virtual", "cpu",
)  # fmt: skip
_FLOAT_CONTROLS = "VK_KHR_shader_float_controls"
# MoltenVK is hidden unless the first is enabled, and must be opened with the second.
_PORTABILITY_ENUMERATION, _PORTABILITY_SUBSET = "VK_KHR_portability_enumeration", "VK_KHR_portability_subset"
_OLDEST_MOLTENVK = 1_03_00  # It gives each part of its version two decimal digits.
# By VkComponentTypeKHR: the dtype, and the feature that a matrix of it needs.
_MATRIX_DTYPES = {
    0: ("f16", "shaderFloat16"),
    1: ("f32", "cooperativeMatrix"),
    2: ("f64", "shaderFloat64"),
    3: ("i8", "shaderInt8"),
    4: ("i16", "shaderInt16"),
    5: ("i32", "cooperativeMatrix"),
    7: ("u8", "shaderInt8"),
    8: ("u16", "shaderInt16"),
    9: ("u32", "cooperativeMatrix"),
    1000141000: ("bf16", "shaderBFloat16CooperativeMatrix"),
}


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
    offered = _extension_names(functools.partial(lib.vkEnumerateInstanceExtensionProperties, NULL))
    portable = _PORTABILITY_ENUMERATION in offered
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
    driver_id = _query(handle, "PhysicalDeviceDriverProperties").driverID if tells_driver else 0
    if driver_id == SWIFTSHADER:  # With float controls its optimizer stalls on software f64. It is right without.
        extensions.discard(_FLOAT_CONTROLS)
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
        features=_features(instance, handle, usable_version, extensions),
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
        vendor_id=properties.vendorID,
        driver_id=driver_id,
        driver_version=properties.driverVersion,
        overflow_bytes=overflow_bytes,
        clock=Clock(families[computing[0]].timestampValidBits, limits.timestampPeriod),
    )


def _version_numbers(version: int) -> tuple[int, int, int]:
    return version >> 22 & 0x7F, version >> 12 & 0x3FF, version & 0xFFF


def _features(instance: Any, handle: Any, version: tuple[int, int], extensions: set[str]) -> Features:
    """Return all the features that krnl can enable on a device."""
    offered = feature_chain.offered(handle, version, extensions)
    if "subgroupSizeControl" in offered:
        stages = _query(handle, "PhysicalDeviceSubgroupSizeControlProperties").requiredSubgroupSizeStages
        if not stages & lib.VK_SHADER_STAGE_COMPUTE_BIT:
            offered.remove("subgroupSizeControl")
    enabled = feature_chain.usable(offered)
    subgroups = _query(handle, "PhysicalDeviceSubgroupProperties")
    operations = subgroups.supportedOperations if subgroups.supportedStages & lib.VK_SHADER_STAGE_COMPUTE_BIT else 0
    return Features(
        float64="shaderFloat64" in enabled,
        float_controls=_float_controls(handle) if _FLOAT_CONTROLS in extensions else frozenset(),
        subgroup_size=subgroups.subgroupSize,
        subgroup_operations=frozenset(name for bit, name in enumerate(SUBGROUP_OPERATIONS) if operations >> bit & 1),
        matrix_shapes=_matrix_shapes(instance, handle, enabled) if "cooperativeMatrix" in enabled else (),
        enabled=enabled,
        extensions=frozenset(extensions & {_FLOAT_CONTROLS, *feature_chain.extensions_of(enabled)}),
        spirv_version=_SPIRV_VERSIONS[version],
    )


def _matrix_shapes(instance: Any, handle: Any, enabled: frozenset[str]) -> tuple[MatrixShape, ...]:
    fill = vk.function(instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR")
    if not fill:
        return ()
    stype = lib.VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR
    offered = vk.listing("CooperativeMatrixPropertiesKHR", functools.partial(fill, handle), sType=stype)
    dtypes = {number: name for number, (name, feature) in _MATRIX_DTYPES.items() if feature in enabled}
    shapes = (
        MatrixShape(shape.MSize, shape.NSize, shape.KSize, dtypes[shape.AType], dtypes[shape.CType])
        for shape in offered
        if shape.scope == lib.VK_SCOPE_SUBGROUP_KHR and not shape.saturatingAccumulation
        if shape.AType == shape.BType and shape.CType == shape.ResultType
        if shape.AType in dtypes and shape.CType in dtypes
    )
    return tuple(dict.fromkeys(shapes))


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
