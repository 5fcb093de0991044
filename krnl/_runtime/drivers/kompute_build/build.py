"""Fetch, edit, compile and install `kp`.

Kompute's own build clones three repositories and links libpython. Compiling its sources as one file
needs neither, nor CMake, and takes a third of the time.
"""

from __future__ import annotations

import importlib
import io
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

from ...._base import resources
from ...._base.errors import CompileError
from . import edits, installed
from .download import Pinned, fetch

KOMPUTE = Pinned("kp", "kp-0.9.0.tar.gz", "98e583dc6e9731ff6d7a3e3317817e4d93f7b2945929619e29a56325db279949")
PYBIND11 = Pinned(
    "pybind11",
    "pybind11-3.1.0-py3-none-any.whl",
    "b8488090f8acffbcb6b5d6a85571a6827a0a2981ffb75e5a0b27b87c4a6b7dd0",
)
STOCK = "stock"  # The recipe of a build without our edits, which the tests use.

_HERE = Path(__file__).parent
_NEEDS = "(Debian and Ubuntu: apt install g++ libvulkan-dev libfmt-dev python3-dev)"
_DEFINES = (
    "NDEBUG",
    "FMT_HEADER_ONLY",
    "KOMPUTE_OPT_LOG_LEVEL_DISABLED=1",
    "KOMPUTE_OPT_ACTIVE_LOG_LEVEL=KOMPUTE_LOG_LEVEL_OFF",
    "KOMPUTE_DISABLE_VK_DEBUG_LAYERS",
    'VERSION_INFO="0.9.0"',
)


def build(target: Path | None, *, force: bool = False, stock: bool = False) -> Path:
    """Install `kp` into `target`, by default this Python's site-packages, unless it is there already."""
    directory = target or Path(sysconfig.get_path("platlib"))
    module = directory / f"kp{sysconfig.get_config_var('EXT_SUFFIX')}"
    recipe = STOCK if stock else installed.recipe()
    if not force:
        if installed.recipe_of(module) == recipe:
            print(f"Kompute is up to date: {module}")
            return module
        if module.exists() and installed.recipe_of(module) is None:
            raise CompileError(f"{module} was not built by krnl; pass --force to replace it")
    compiler = _find_compiler()
    try:
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError as error:
        raise CompileError(f"cannot write to {directory} ({error}); use a virtual environment or --target") from None

    with tempfile.TemporaryDirectory(prefix="krnl-kompute-") as scratch:
        print(f"Fetching {KOMPUTE.file} and the headers of pybind11")
        root = _unpack(Path(scratch))
        if not stock:
            edits.apply(root)
        print("Compiling Kompute, which takes about a minute")
        resources.write_atomically(module, _compile(root, compiler))
    resources.write_atomically(installed.stamp_file(module), installed.stamp(module, recipe).encode())
    importlib.invalidate_caches()
    print(f"Installed {module}")
    return module


def _find_compiler() -> list[str]:
    if sysconfig.get_platform().startswith("win"):
        raise CompileError("krnl cannot build Kompute on Windows; its direct driver needs no build, and is the default")
    command = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    if shutil.which(command[0]) is None:
        raise CompileError(f"there is no C++ compiler {command[0]!r}; install GCC or Clang, or set CXX {_NEEDS}")
    return command


def _unpack(scratch: Path) -> Path:
    """Unpack both archives. They have passed their hashes, so their paths can be trusted."""
    with tarfile.open(fileobj=io.BytesIO(fetch(KOMPUTE))) as sources:
        for member in sources:
            if member.isfile() and (contents := sources.extractfile(member)):
                # The shader headers come as .hpp.in, which CMake would only copy.
                path = scratch / member.name.partition("/")[2].removesuffix(".in")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(contents.read())
    with zipfile.ZipFile(io.BytesIO(fetch(PYBIND11))) as wheel:
        wheel.extractall(scratch, [name for name in wheel.namelist() if name.startswith("pybind11/include/")])
    return scratch


def _compile(root: Path, compiler: list[str]) -> bytes:
    files = [*sorted(root.glob("src/*.cpp")), root / "python/src/main.cpp"]
    lines = [
        "<Python.h>",
        "<fmt/format.h>",
        '"support.hpp"',
        *(f'"{file.relative_to(root).as_posix()}"' for file in files),
    ]
    (root / "all.cpp").write_text("".join(f"#include {line}\n" for line in lines), encoding="utf-8")

    includes = [root / "src/include", root / "src/shaders/glsl", root / "pybind11/include", _HERE]
    includes.append(Path(sysconfig.get_path("include")))
    libraries = ["-lvulkan", *(["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else [])]
    if sdk := os.environ.get("VULKAN_SDK"):
        includes.append(Path(sdk, "include"))
        libraries.insert(0, f"-L{Path(sdk, 'lib')}")
    command = [
        *compiler,
        *("-std=c++17", "-O1", "-shared", "-fPIC", "-fvisibility=hidden", "-w"),
        *(f"-D{define}" for define in _DEFINES),
        *(f"-I{directory}" for directory in includes),
        *shlex.split(os.environ.get("CXXFLAGS", "")),
        *("all.cpp", "-o", "kp.so", *libraries),
        *shlex.split(os.environ.get("LDFLAGS", "")),
    ]
    result = subprocess.run(command, cwd=root, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode != 0:
        errors = "\n".join([line for line in result.stderr.splitlines() if "error" in line][:5]) or result.stderr
        raise CompileError(
            f"Kompute did not compile. It needs the headers of Vulkan, fmt and Python {_NEEDS}:\n{errors}"
        )
    return (root / "kp.so").read_bytes()
