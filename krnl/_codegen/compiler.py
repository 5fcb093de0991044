"""Running glslangValidator."""

from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from .._base.errors import CompileError
from . import spirv
from .kernel import Kernel

HOW_TO_INSTALL = "install glslangValidator (Debian and Ubuntu: glslang-tools; Homebrew and conda-forge: glslang)"
_FLAGS = ("-V", "--target-env", "vulkan1.1", "-g0", "--stdin", "-S", "comp")
_REVISION = 1  # Raise this when `compile_kernel` gives other bytes for the same source, to retire cached ones.


def find() -> str | None:
    return shutil.which("glslangValidator") or shutil.which("glslang")


def identity(program: str) -> str:
    """Changes whenever the compiler does, without the cost of running it."""
    path = Path(program).resolve()
    status = path.stat()
    return f"{path} {status.st_size} {status.st_mtime_ns} {' '.join(_FLAGS)} {_REVISION}"


def compile_kernel(kernel: Kernel, program: str) -> bytes:
    try:
        with tempfile.TemporaryDirectory(prefix="krnl-") as directory:
            output = Path(directory, "kernel.spv")
            command = [program, *_FLAGS, "-o", str(output)]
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
        raise CompileError(_explain(kernel, complaints))
    if not spirv.is_whole(code):  # It does not notice a full disk, and part of a kernel can crash a driver.
        raise CompileError(f"{program} wrote only part of {kernel.name}; make room in {tempfile.gettempdir()}")
    return spirv.make_precise(code)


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
    return "\n".join(report if len(report) > 1 else [*report, output.strip()])


def _lines_by_origin(source: str) -> dict[tuple[str, int], str]:
    lines = {}
    file, number = "0", 1
    for text in source.splitlines():
        if mark := re.fullmatch(r'#line (\d+) "(.*)"', text):
            file, number = mark[2], int(mark[1])
        else:
            lines[file, number] = text
            number += 1
    return lines
