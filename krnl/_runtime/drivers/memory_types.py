"""Choosing among a device's types of memory. krnl's build of Kompute makes the same choice."""

from __future__ import annotations

from collections.abc import Sequence

from .vk import lib

# Memory properties, best first. Vulkan promises that the last of each exists, so nothing needs flushing.
_COHERENT = lib.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | lib.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
_HOST_MEMORY = (_COHERENT | lib.VK_MEMORY_PROPERTY_HOST_CACHED_BIT, _COHERENT)
_DEVICE_MEMORY = (lib.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,)


def choose(offered: Sequence[int], allowed_bits: int, on_host: bool) -> int:
    """Vulkan lists the types with fewer properties, and then the faster ones, first."""
    return next(
        index
        for wanted in (_HOST_MEMORY if on_host else _DEVICE_MEMORY)
        for index, properties in enumerate(offered)
        if allowed_bits >> index & 1 and properties & wanted == wanted
    )
