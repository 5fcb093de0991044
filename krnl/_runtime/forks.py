"""Keeping a forked child away from its parent's GPU."""

from __future__ import annotations

import contextlib
import ctypes
import os

from .._base.errors import DeviceError

FORKED = 'Vulkan cannot be used after a fork; start processes with multiprocessing\'s "spawn" method'

_vulkan_process: int | None = None


def claim_vulkan() -> None:
    """Call this before loading Vulkan. It raises in the child of a process that has done so."""
    global _vulkan_process
    if _vulkan_process not in (None, os.getpid()):
        raise DeviceError(FORKED)
    _vulkan_process = os.getpid()


def _skip_inherited_exit_handlers() -> None:
    """Skip a parent's exit handlers: NVIDIA's would shut the channels that it still uses, and silently spoil results.

    Handlers run last first, so the child flushes C's streams and leaves before it comes to the parent's.
    """
    if _vulkan_process is not None:
        with contextlib.suppress(AttributeError):  # Only glibc has on_exit, and that driver needs glibc.
            libc = ctypes.CDLL(None)
            libc.on_exit(libc._exit, None)
            libc["__cxa_atexit"](libc.fflush, None, None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_skip_inherited_exit_handlers)
