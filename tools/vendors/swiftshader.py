"""SwiftShader, Google's Vulkan for CPUs. It shares no code with lavapipe, has no Float64, and really runs kernels."""

from __future__ import annotations

import os
import subprocess
import sys

from . import packages


def environment() -> dict[str, str]:
    """The variables that make it krnl's device."""
    manifest = packages.chromium() / "usr/lib/chromium/vk_swiftshader_icd.json"
    return {"VK_DRIVER_FILES": str(manifest), "KRNL_DEVICE": "swiftshader"}


def fails_selftest() -> bool:
    return subprocess.call([sys.executable, "-m", "krnl", "selftest"], env=os.environ | environment()) != 0
