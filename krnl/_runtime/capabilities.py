"""What a device offers, and the profiles that hold krnl to less."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

PROFILES = ("full", "minimal")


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

    def __post_init__(self) -> None:
        object.__setattr__(self, "emulated", ("i64", "u64") if self.float64 else ("i64", "u64", "f64"))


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
    """A device that `krnl.Device` can open."""

    index: int
    name: str
    kind: Literal["discrete", "integrated", "virtual", "other", "cpu"]
    memory_bytes: int = field(repr=False)
    vulkan_version: tuple[int, int, int] = field(repr=False)
