"""Finding a kernel's SPIR-V: in the prebuilt set, in the user's cache, or by compiling it.

Both stores are keyed by the GLSL itself and by the kernel's needs, so neither can be stale.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import time
from pathlib import Path

from .._base import resources
from .._base.errors import CompileError
from .._base.shader_interface import Needs
from . import compiler
from .kernel import Kernel

MAX_BYTES = 128 << 20
_ABANDONED_SECONDS = 3600  # A partial file this old was left by a writer that was killed.
_OUR_FILES = re.compile(r"[0-9a-f]{64}|(?P<partial>\.[0-9a-f]{64}\.\w+\.partial)")


def prebuilt_file(kernel: Kernel) -> str:
    return f"{kernel.name}.{_digest(kernel)[:16]}.spv"


def is_available(kernel: Kernel) -> bool:
    """Whether `load` can give the kernel: it is prebuilt, or the compiler at hand meets its needs."""
    return (resources.PREBUILT / prebuilt_file(kernel)).is_file() or compiler.can_compile(kernel.needs)


def load(kernel: Kernel) -> tuple[bytes, bool]:
    """The kernel's SPIR-V, and whether it had to be compiled."""
    with contextlib.suppress(OSError):
        return (resources.PREBUILT / prebuilt_file(kernel)).read_bytes(), False

    program = compiler.find()
    if program is None:
        raise CompileError(f"the kernel {kernel.name} is not prebuilt; {compiler.HOW_TO_INSTALL}")
    key = hashlib.sha256(f"{_digest(kernel)} {compiler.identity(program)}".encode()).hexdigest()
    path = resources.cache_directory() / "kernels" / key
    if cached := resources.read_checked(path):
        with contextlib.suppress(OSError):
            os.utime(path)  # Entries are evicted in order of last use.
        return cached, False

    spirv = compiler.compile_kernel(kernel, program)
    with contextlib.suppress(OSError):
        _trim(path.parent, MAX_BYTES - len(spirv) - resources.CHECKSUM_BYTES)
    with contextlib.suppress(OSError):  # A full or read-only cache only costs time.
        resources.write_checked(path, spirv)
    return spirv, True


def _digest(kernel: Kernel) -> str:
    if kernel.needs == Needs():
        return kernel.digest
    # Sorted, since a set's order differs between processes.
    needs = [sorted(value) if isinstance(value, frozenset) else value for value in vars(kernel.needs).values()]
    return hashlib.sha256(f"{kernel.digest} {needs}".encode()).hexdigest()


def _trim(directory: Path, max_bytes: int) -> None:
    """Delete the entries that were used longest ago. Other processes may be doing the same."""
    entries = []
    for path in directory.iterdir():
        if ours := _OUR_FILES.fullmatch(path.name):
            with contextlib.suppress(OSError):
                status = path.stat()
                if not ours["partial"]:
                    entries.append((status.st_mtime_ns, status.st_size, path))
                elif status.st_mtime < time.time() - _ABANDONED_SECONDS:
                    path.unlink()
    for _, size, path in sorted(entries, reverse=True):
        max_bytes -= size
        if max_bytes < 0:
            with contextlib.suppress(OSError):
                path.unlink()
