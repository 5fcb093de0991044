"""The optional Vulkan features that krnl enables, and the chain of structs through which Vulkan takes them.

A new feature is one row of FEATURES. The structs are built as plain memory, since the headers at hand may be older
than the device.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

from .vk import ffi, lib


class Struct(NamedTuple):
    """A VkPhysicalDevice...Features struct, which is an sType, a pNext and then VkBool32s."""

    stype: int
    booleans: int
    extensions: tuple[str, ...] = ()  # The one that defines it, and those that this depends on.
    core_since: tuple[int, int] | None = None  # The version of Vulkan that has it without them.


class Feature(NamedTuple):
    struct: Struct
    place: int  # Among the struct's booleans.
    requires: tuple[str, ...] = ()  # It is enabled only together with these.


_CORE = Struct(1000059000, 55, core_since=(1, 1))  # VkPhysicalDeviceFeatures2, which starts every chain.
_STORAGE_16BIT = Struct(1000083000, 4, core_since=(1, 1))
_STORAGE_8BIT = Struct(1000177000, 3, ("VK_KHR_8bit_storage",), (1, 2))
_FLOAT16_INT8 = Struct(1000082000, 2, ("VK_KHR_shader_float16_int8",), (1, 2))
_MEMORY_MODEL = Struct(1000211000, 3, ("VK_KHR_vulkan_memory_model",), (1, 2))
_SUBGROUP_SIZE = Struct(1000225002, 2, ("VK_EXT_subgroup_size_control",), (1, 3))
_MAINTENANCE4 = Struct(1000413000, 1, ("VK_KHR_maintenance4",), (1, 3))
_BFLOAT16 = Struct(1000141000, 3, ("VK_KHR_shader_bfloat16",))
_MATRIX = Struct(1000506000, 2, ("VK_KHR_cooperative_matrix",))
_MATRIX2 = Struct(1000593000, 7, ("VK_NV_cooperative_matrix2", "VK_KHR_cooperative_matrix"))

FEATURES = {
    "shaderFloat64": Feature(_CORE, 39),
    "shaderInt16": Feature(_CORE, 41),
    "storageBuffer16BitAccess": Feature(_STORAGE_16BIT, 0),
    "storageBuffer8BitAccess": Feature(_STORAGE_8BIT, 0),
    "shaderFloat16": Feature(_FLOAT16_INT8, 0),
    "shaderInt8": Feature(_FLOAT16_INT8, 1),
    # Enabled alone, it would forbid the atomics of every other kernel, whose scope is the device.
    "vulkanMemoryModel": Feature(_MEMORY_MODEL, 0, ("vulkanMemoryModelDeviceScope",)),
    "vulkanMemoryModelDeviceScope": Feature(_MEMORY_MODEL, 1, ("vulkanMemoryModel",)),
    "subgroupSizeControl": Feature(_SUBGROUP_SIZE, 0),
    "computeFullSubgroups": Feature(_SUBGROUP_SIZE, 1, ("subgroupSizeControl",)),  # krnl always names the size too.
    "maintenance4": Feature(_MAINTENANCE4, 0),  # SPIR-V 1.6 needs it to specialize the workgroup's size.
    "cooperativeMatrix": Feature(_MATRIX, 0, ("vulkanMemoryModel",)),
    "shaderBFloat16Type": Feature(_BFLOAT16, 0),
    "shaderBFloat16CooperativeMatrix": Feature(_BFLOAT16, 2, ("shaderBFloat16Type", "cooperativeMatrix")),
    "cooperativeMatrixWorkgroupScope": Feature(_MATRIX2, 0, ("cooperativeMatrix",)),
    "cooperativeMatrixFlexibleDimensions": Feature(_MATRIX2, 1, ("cooperativeMatrix",)),
    "cooperativeMatrixReductions": Feature(_MATRIX2, 2, ("cooperativeMatrix",)),
    "cooperativeMatrixConversions": Feature(_MATRIX2, 3, ("cooperativeMatrix",)),
    "cooperativeMatrixPerElementOperations": Feature(_MATRIX2, 4, ("cooperativeMatrix",)),
    "cooperativeMatrixTensorAddressing": Feature(_MATRIX2, 5, ("cooperativeMatrix",)),
    "cooperativeMatrixBlockLoads": Feature(_MATRIX2, 6, ("cooperativeMatrix",)),
}

_HEADER_WORDS = ffi.sizeof("VkBaseOutStructure") // 4


class Chain:
    """Linked structs in which the named features are set. Hold it until Vulkan has read `pointer`."""

    def __init__(self, names: Collection[str]) -> None:
        self._words: dict[Struct, Any] = {}
        self.pointer = ffi.NULL
        for struct in [*sorted({FEATURES[name].struct for name in names} - {_CORE}), _CORE]:
            # One spare word stands for the padding at a struct's end.
            words = self._words[struct] = ffi.new("uint32_t[]", _HEADER_WORDS + struct.booleans + 1)
            header = ffi.cast("VkBaseOutStructure *", words)
            header.sType, header.pNext = struct.stype, self.pointer
            self.pointer = header
        for name in names:
            self._words[FEATURES[name].struct][_HEADER_WORDS + FEATURES[name].place] = True

    @property
    def address(self) -> int:
        return int(ffi.cast("uintptr_t", self.pointer))

    def fill_from(self, physical_device: Any) -> None:
        """Set exactly the features that the device offers."""
        for words in self._words.values():
            words[_HEADER_WORDS : len(words)] = [False] * (len(words) - _HEADER_WORDS)
        lib.vkGetPhysicalDeviceFeatures2(physical_device, ffi.cast("VkPhysicalDeviceFeatures2 *", self.pointer))

    def is_set(self, name: str) -> bool:
        return bool(self._words[FEATURES[name].struct][_HEADER_WORDS + FEATURES[name].place])


def offered(physical_device: Any, version: tuple[int, int], extensions: Collection[str]) -> set[str]:
    """The features of the table that a device has. It is asked only about structs that it knows."""
    known = [name for name, feature in FEATURES.items() if _is_known(feature.struct, version, extensions)]
    chain = Chain(known)
    chain.fill_from(physical_device)
    return set(filter(chain.is_set, known))


def usable(names: Collection[str]) -> frozenset[str]:
    """Leave out the features that require one that is missing."""
    kept = frozenset(name for name in names if all(other in names for other in FEATURES[name].requires))
    return kept if len(kept) == len(names) else usable(kept)


def extensions_of(names: Collection[str]) -> set[str]:
    """The extensions that bring these features, where Vulkan's version does not."""
    return {extension for name in names for extension in FEATURES[name].struct.extensions}


def _is_known(struct: Struct, version: tuple[int, int], extensions: Collection[str]) -> bool:
    if struct.core_since is not None and version >= struct.core_since:
        return True
    return all(extension in extensions for extension in struct.extensions)
