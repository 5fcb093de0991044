"""What a bug ticket needs to know of the software and the device."""

from __future__ import annotations

import dataclasses
import functools
import platform

import ml_dtypes
import numpy as np

from .. import __version__
from .._codegen import compiler
from .._runtime import choice
from .._runtime.device import Device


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
        "Vulkan": f"{'.'.join(map(str, info.vulkan_version))}, {_vulkan_driver(device)}",
        "Features": ", ".join(f"{name}={value}" for name, value in features.items()),
        "Float controls": ", ".join(f"{mode} {width}" for mode, width in controls) or "none",
        "Limits": ", ".join(f"{name}={value}" for name, value in dataclasses.asdict(device.limits).items()),
    }


def _vulkan_driver(device: Device) -> str:
    from .._runtime import vk  # Loads Vulkan, which a machine that only builds the answers may lack.

    handle = choice.choose_adapter(device._info).handle
    extensions = vk.listing(
        "ExtensionProperties", functools.partial(vk.lib.vkEnumerateDeviceExtensionProperties, handle, vk.NULL)
    )
    has_name = any(vk.text(extension.extensionName) == "VK_KHR_driver_properties" for extension in extensions)
    driver = vk.struct("PhysicalDeviceDriverProperties")
    query = vk.struct("PhysicalDeviceProperties2", pNext=driver if has_name else vk.NULL)
    vk.lib.vkGetPhysicalDeviceProperties2(handle, query)
    found = query.properties
    numbers = f"vendor {found.vendorID:#x}, device {found.deviceID:#x}, driver version {found.driverVersion:#x}"
    return f"{vk.text(driver.driverName)} {vk.text(driver.driverInfo)} ({numbers})" if has_name else numbers
