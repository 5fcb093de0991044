"""The Vulkan loader, through the `vulkan` package's raw cffi interface. Importing this loads it."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from . import loader
from .interface import failure

ffi, lib = loader.load()
NULL: Any = ffi.NULL


def struct(name: str, **fields: Any) -> Any:
    """A new `Vk<name>`, with its sType. Hold what its pointers point to until Vulkan has read it."""
    pointer = ffi.new(f"Vk{name} *", fields)
    if hasattr(pointer, "sType"):
        pointer.sType = getattr(lib, "VK_STRUCTURE_TYPE" + re.sub("([A-Z0-9])", r"_\1", name).upper())
    return pointer


def call(name: str, *arguments: Any) -> None:
    result = getattr(lib, name)(*arguments)
    if result < 0:
        raise failure(name, result)


def create(kind: str, device: Any, **fields: Any) -> Any:
    """Make a `Vk<kind>` from the fields of its create-info."""
    handle = ffi.new(f"Vk{kind} *")
    call(f"vkCreate{kind}", device, struct(f"{kind}CreateInfo", **fields), NULL, handle)
    return handle[0]


def listing(kind: str, fill: Callable[[Any, Any], object], **fields: Any) -> Any:
    """Call one of Vulkan's count-then-fill functions. Each item starts with `fields`; hold the result while in use."""
    count = ffi.new("uint32_t *")
    fill(count, NULL)
    items = ffi.new(f"Vk{kind}[]", [fields] * count[0] if fields else count[0])
    fill(count, items)
    return items


def properties(physical_device: Any, name: str) -> Any:
    """A `Vk<name>` that extends the device's properties, filled in."""
    found = struct(name)
    lib.vkGetPhysicalDeviceProperties2(physical_device, struct("PhysicalDeviceProperties2", pNext=found))
    return found


def function(instance: Any, name: str) -> Any:
    """Look up a function that the loader may not export. The result is false if there is none."""
    return ffi.cast(f"PFN_{name}", lib.vkGetInstanceProcAddr(instance, name.encode()))


def text(characters: Any) -> str:
    return str(ffi.string(characters).decode(errors="replace"))


class Strings:
    """A `const char **`, with what keeps it alive."""

    def __init__(self, strings: list[str]) -> None:
        self._items = [ffi.new("char[]", string.encode()) for string in strings]
        self.pointer = ffi.new("char *[]", self._items)
