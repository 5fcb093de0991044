"""What a bug ticket needs to know of the software and the device."""

from __future__ import annotations

import dataclasses
import platform

import ml_dtypes
import numpy as np

from ... import __version__
from ..._codegen import compiler
from ..._core.device import Device
from ..._launch.matrix_units import NEEDS
from ..._runtime import choice
from ..._runtime.capabilities import Features


def describe(device: Device) -> dict[str, str]:
    info = device._info
    features = device.features
    flags = ("float64", "fused_fma", "exact_half_packing", "float64_subnormals", "emulated")
    version = ".".join(map(str, features.spirv_version))
    operations = " ".join(sorted(features.subgroup_operations))
    return {
        "krnl": f"{__version__}, driver {device.driver}, profile {device.profile}",
        "Python": f"{platform.python_version()}, NumPy {np.__version__}, ml_dtypes {ml_dtypes.__version__}",
        "System": platform.platform(),
        "Shader compiler": "found" if compiler.find() else "none",
        "Device": f"{info.name} ({info.kind}, {info.memory_bytes / 2**30:.1f} GiB)",
        "Vulkan": f"{'.'.join(map(str, info.vulkan_version))}, {choice.choose_adapter(info).driver_description()}",
        "Features": ", ".join(f"{name}={getattr(features, name)}" for name in flags),
        "Enabled": " ".join(sorted(features.enabled)) or "none",
        "Extensions": " ".join(sorted(name.removeprefix("VK_") for name in features.extensions)) or "none",
        "SPIR-V": version,
        "Subgroups": f"{features.subgroup_size} invocations; {operations}" if features.subgroup_size else "unused",
        "Matrix shapes": _matrix_shapes(features),
        "Products": ". ".join(product_tiers(device)),
        "Float controls": ", ".join(f"{mode} {width}" for mode, width in sorted(features.float_controls)) or "none",
        "Limits": ", ".join(f"{name}={value}" for name, value in dataclasses.asdict(device.limits).items()),
    }


def product_tiers(device: Device) -> list[str]:
    """Say where the products of halves run, and if on the plain tier, why. Other dtypes have no choice."""
    by_tier: dict[str, list[str]] = {}
    for dtype in NEEDS:
        if units := device._matrix_tier.units(dtype):
            tier = f"the matrix units ({units.m}x{units.n}x{units.k})"
        elif device.profile == "minimal":
            tier = "the plain tier: the profile is minimal"
        elif not device._executor.caps.has_uniform_buffers:
            tier = "the plain tier: a stock Kompute enables no features; run `krnl build-kompute`"
        else:
            tier = f"the plain tier: {device._matrix_tier.objection(dtype)}"
        by_tier.setdefault(tier, []).append(dtype.name)
    return [f"{' and '.join(names)} on {tier}" for tier, names in by_tier.items()]


def _matrix_shapes(features: Features) -> str:
    by_dtypes: dict[str, list[str]] = {}
    for shape in features.matrix_shapes:
        by_dtypes.setdefault(f"{shape.input} to {shape.accumulator}", []).append(f"{shape.m}x{shape.n}x{shape.k}")
    return "; ".join(f"{dtypes} {' '.join(shapes)}" for dtypes, shapes in by_dtypes.items()) or "none"
