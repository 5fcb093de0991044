"""What a device offers, and the profiles that hold krnl to less."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .._base.shader_interface import Needs, Signature

PROFILES = ("full", "minimal")
NVIDIA, SWIFTSHADER, LAVAPIPE, MOLTENVK, TURNIP = 4, 10, 13, 14, 18  # Their VkDriverIds.


class MatrixShape(NamedTuple):
    """A product of an m × k and a k × n matrix that one subgroup can do on the matrix units."""

    m: int
    n: int
    k: int
    input: str  # A dtype's name, such as "f16".
    accumulator: str


@dataclass(frozen=True, kw_only=True)
class Features:
    """The optional abilities that krnl uses on a device."""

    float64: bool = False
    """The device does f64 arithmetic itself. Otherwise krnl does it in software, to the same bounds."""
    float_controls: frozenset[tuple[str, int]] = frozenset()
    """The SPIR-V execution modes that kernels ask for, with their widths: ("RoundingModeRTE", 32)."""
    fused_fma: bool = False
    """fma was seen to round once, so exact products take a shortcut."""
    exact_half_packing: bool = False
    """The built-in f16 conversions were seen to be right, so kernels use them."""
    float64_subnormals: bool = False
    """f64 arithmetic was seen to keep subnormals, so kernels need not work around their loss."""
    emulated: tuple[str, ...] = field(init=False)
    """The dtypes whose arithmetic runs on pairs of 32-bit words."""
    # Every later field has a default in the class, which is what a pickle without that field gets.
    subgroup_size: int = 0
    """The invocations in a subgroup, or 0 where krnl uses no subgroups."""
    subgroup_operations: frozenset[str] = frozenset()
    """The kinds of subgroup operation that kernels may use, such as "arithmetic" and "shuffle"."""
    storage_16bit: bool = field(default=False, init=False)
    """Kernels may load and store 16-bit elements directly."""
    storage_8bit: bool = field(default=False, init=False)
    """Kernels may load and store 8-bit elements directly."""
    matrix_shapes: tuple[MatrixShape, ...] = ()
    """The shapes and dtypes of the device's cooperative matrices."""
    enabled: frozenset[str] = field(default=frozenset(), repr=False)
    """The Vulkan features that are enabled, by Vulkan's names."""
    extensions: frozenset[str] = field(default=frozenset(), repr=False)
    """The Vulkan extensions that are enabled for kernels."""
    spirv_version: tuple[int, int] = (1, 3)
    """The latest SPIR-V that the device takes."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "emulated", ("i64", "u64") if self.float64 else ("i64", "u64", "f64"))
        object.__setattr__(self, "storage_16bit", "storageBuffer16BitAccess" in self.enabled)
        object.__setattr__(self, "storage_8bit", "storageBuffer8BitAccess" in self.enabled)


def lacking(features: Features, needs: Needs) -> list[str]:
    """Name each of a kernel's needs that a device does not meet."""
    names = sorted(needs.features - features.enabled) + sorted(needs.extensions - features.extensions)
    names += [f"subgroup {name}" for name in sorted(needs.subgroup_operations - features.subgroup_operations)]
    if needs.spirv > features.spirv_version:
        names.append(f"SPIR-V {needs.spirv[0]}.{needs.spirv[1]}")
    return names


def pipeline_signature(features: Features, needs: Needs, signature: Signature) -> Signature:
    """Complete a kernel's signature with the device's subgroup size, if the kernel needs full subgroups."""
    if "computeFullSubgroups" in needs.features:
        return signature._replace(subgroup_size=features.subgroup_size)
    return signature


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The limits that krnl keeps to on a device. The defaults are the least that Vulkan 1.1 allows."""

    storage_buffers: int = 4
    push_constant_bytes: int = 128
    workgroup_invocations: int = 128
    workgroup_count: int = 65_535
    shared_memory_bytes: int = 16 << 10
    binding_bytes: int = 128 << 20
    allocation_bytes: int = 1 << 30
    allocations: int = 4096


MINIMAL_LIMITS = Limits()


@dataclass(frozen=True, kw_only=True)
class DeviceInfo:
    """A device that `krnl.Device` can open.

    Args:
        index: Its place in `krnl.devices()`.
        name: Its name, as Vulkan reports it.
        kind: Vulkan's type of device.
        memory_bytes: The size of its memory.
        vulkan_version: The major, minor and patch numbers of the Vulkan that it supports.

    Example:
        >>> krnl.devices()[0].index
        0
    """

    index: int
    name: str
    kind: Literal["discrete", "integrated", "virtual", "other", "cpu"]
    memory_bytes: int = field(repr=False)
    vulkan_version: tuple[int, int, int] = field(repr=False)
