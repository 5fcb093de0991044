"""Running glslangValidator."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from .._base import resources
from .._base.errors import CompileError
from .._base.shader_interface import Needs
from .._table import shaders
from .kernel import Kernel, KernelSpec, glsl_extensions
from .spirv.edits import make_precise
from .spirv.module import is_whole

HOW_TO_INSTALL = (
    "install glslangValidator "
    "(Debian and Ubuntu: glslang-tools; Homebrew and conda-forge: glslang; Windows: the Vulkan SDK)"
)
_FLAGS = ("-V", "-g0", "--stdin", "-S", "comp")
_TARGETS = {(1, 3): ("vulkan1.1",), (1, 4): ("vulkan1.1", "spirv1.4"), (1, 5): ("vulkan1.2",), (1, 6): ("vulkan1.3",)}
_REVISION = 1  # Raise this when `compile_kernel` gives other bytes for the same source, to retire cached ones.
_IN_CHECKOUT = resources.SHADERS.parent / "build/glslang/bin/glslangValidator"  # Newer than the system's.

_answers: dict[str, bool] = {}  # Of `can_compile`.


def find() -> str | None:
    found = shutil.which(_IN_CHECKOUT.as_posix()) or _search(None)
    return _search(os.path.join(sdk, "bin")) if not found and (sdk := os.environ.get("VULKAN_SDK")) else found


def _search(path: str | None) -> str | None:
    """Look for a bare name, since only that gets its .exe before Python 3.12."""
    return shutil.which("glslangValidator", path=path) or shutil.which("glslang", path=path)


def identity(program: str) -> str:
    """Return a key that changes whenever the compiler does, without the cost of running it."""
    path = Path(program).resolve()
    status = path.stat()
    return f"{path} {status.st_size} {status.st_mtime_ns} {' '.join(_FLAGS)} {_REVISION}"


def can_compile(needs: Needs) -> bool:
    """Whether there is a compiler, and it knows the GLSL extensions and the SPIR-V version of these needs.

    Each compiler is asked once, and its answer is kept in the user's cache.
    """
    program, extensions = find(), glsl_extensions(needs)
    if program is None or (not extensions and needs.spirv == Needs.spirv):
        return program is not None
    key = hashlib.sha256(f"{identity(program)} {extensions} {needs.spirv}".encode()).hexdigest()
    if key not in _answers:
        try:
            _answers[key] = _ask(program, extensions, needs.spirv, resources.cache_directory() / "compilers" / key)
        except CompileError:  # A fault, such as a full disk, is no answer to remember.
            return False
    return _answers[key]


def _ask(program: str, extensions: list[str], version: tuple[int, int], kept: Path) -> bool:
    with contextlib.suppress(OSError, KeyError):
        return {b"yes": True, b"no": False}[kept.read_bytes()]
    empty = KernelSpec("extensions", "extensions", 0, values={"extensions": extensions}).kernel
    try:
        compile_kernel(
            Kernel(empty.name, empty.source, empty.signature, Needs(spirv=version, allows_contraction=True)), program
        )
        answer = True
    except CompileError as error:
        if not re.search("extension not supported|--target-env expected", str(error)):
            raise
        answer = False
    with contextlib.suppress(OSError):
        resources.write_atomically(kept, b"yes" if answer else b"no")
    return answer


def compile_kernel(kernel: Kernel, program: str) -> bytes:
    target = [word for name in _TARGETS[kernel.needs.spirv] for word in ("--target-env", name)]
    try:
        with tempfile.TemporaryDirectory(prefix="krnl-") as directory:
            output = Path(directory, "kernel.spv")
            command = [program, *_FLAGS, *target, "-o", str(output)]
            result = subprocess.run(command, input=kernel.source.encode(), capture_output=True, check=False)
            code = output.read_bytes() if result.returncode == 0 else b""
    except OSError as error:
        raise CompileError(
            f"{kernel.name} could not be compiled with {program} ({error}); "
            "check that it runs, and that the folder for temporary files has room"
        ) from None
    complaints = (result.stdout + result.stderr).decode(errors="replace")
    if result.returncode < 0 or (result.returncode > 0 and not complaints.strip()):
        raise CompileError(f"{program} died on {kernel.name} with status {result.returncode}; try another version")
    if result.returncode > 0:
        raise CompileError(shaders.as_written(_explain(kernel, complaints)))
    if not is_whole(code):  # It does not notice a full disk, and part of a kernel can crash a driver.
        raise CompileError(f"{program} wrote only part of {kernel.name}; make room in {tempfile.gettempdir()}")
    return code if kernel.needs.allows_contraction else make_precise(code)


def _explain(kernel: Kernel, output: str) -> str:
    """The compiler's complaints, each with the line that it is about."""
    source = _lines_by_origin(kernel.source)
    report = [f"the kernel {kernel.name} does not compile:"]
    for file, line, message in re.findall(r"^ERROR: (.+?):(\d+): (.*)$", output, re.MULTILINE):
        if "compilation terminated" not in message:
            report += [
                f"{file}:{line}: {message.strip()}",
                f"    {source.get((file, int(line)), '').strip()}",
            ]
    for function in dict.fromkeys(re.findall(r"'(\w+)' : no matching overloaded function", output)):
        if (home := shaders.library().file_of(function)) and f'"shaders/{home}"' not in kernel.source:
            report.append(f'{function} needs #include "{home}"')
    return "\n".join(report if len(report) > 1 else [*report, output.strip()])


def _lines_by_origin(source: str) -> dict[tuple[str, int], str]:
    lines = {}
    file, number = "0", 1
    for text in source.split("\n"):
        if mark := re.fullmatch(r'#line (\d+) "(.*)"', text):
            file, number = mark[2], int(mark[1])
        else:
            lines[file, number] = text
            number += 1
    return lines
