"""What a bug ticket needs to know of the software and the device."""

from __future__ import annotations

import dataclasses
import platform

import ml_dtypes
import numpy as np

from ... import __version__
from ..._codegen import compiler
from ..._core.device import Device
from ..._runtime import choice


def describe(device: Device) -> dict[str, str]:
    info = device._info
    features = dataclasses.asdict(device.features)
    controls = sorted(features.pop("float_controls"))
    return {
        "krnl": f"{__version__}, driver {device.driver}, profile {device.profile}",
        "Python": f"{platform.python_version()}, NumPy {np.__version__}, ml_dtypes {ml_dtypes.__version__}",
        "System": platform.platform(),
        "Shader compiler": "found" if compiler.find() else "none",
        "Device": f"{info.name} ({info.kind}, {info.memory_bytes / 2**30:.1f} GiB)",
        "Vulkan": f"{'.'.join(map(str, info.vulkan_version))}, {choice.choose_adapter(info).driver_description()}",
        "Features": ", ".join(f"{name}={value}" for name, value in features.items()),
        "Float controls": ", ".join(f"{mode} {width}" for mode, width in controls) or "none",
        "Limits": ", ".join(f"{name}={value}" for name, value in dataclasses.asdict(device.limits).items()),
    }
