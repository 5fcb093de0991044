"""Finding the Vulkan loader."""

from __future__ import annotations

import contextlib
import os
import sys
from pathlib import Path
from typing import Any

from ..._base.errors import DeviceError

# Of Homebrew on Apple silicon; of the SDK's installer, and Homebrew on Intel; of MacPorts.
_MACOS_PREFIXES = ("/opt/homebrew", "/usr/local", "/opt/local")
_HOW_TO_INSTALL = {
    "darwin": "install it and MoltenVK (`brew install vulkan-loader molten-vk`), "
    "or install the Vulkan SDK and source its setup-env.sh",
    "win32": "install the latest driver from your GPU's maker, which brings vulkan-1.dll",
}
_HOW_TO_INSTALL_ELSEWHERE = "install your GPU's Vulkan driver (Debian and Ubuntu: libvulkan1 and mesa-vulkan-drivers)"


def load() -> tuple[Any, Any]:
    """Return cffi's declarations of Vulkan, and the loader."""
    with contextlib.suppress(OSError):
        import vulkan

        return vulkan.ffi, vulkan.lib
    # That package opens only bare names, which macOS no longer looks up in /usr/local/lib. Its declarations were
    # imported before it failed.
    if sys.platform == "darwin" and (declarations := sys.modules.get("vulkan._vulkancache")):
        named = [os.environ[name] for name in ("VULKAN_SDK", "HOMEBREW_PREFIX") if os.environ.get(name)]
        for prefix in (*named, sys.prefix, *_MACOS_PREFIXES):
            with contextlib.suppress(OSError):
                return declarations.ffi, declarations.ffi.dlopen(str(Path(prefix, "lib", "libvulkan.1.dylib")))
    raise DeviceError(
        f"the Vulkan loader was not found; {_HOW_TO_INSTALL.get(sys.platform, _HOW_TO_INSTALL_ELSEWHERE)}"
    )
