"""Build the prebuilt kernels, like make: in parallel, and only what a change affects.

    python -m tools.build_shaders [OP ...]

Each kernel's GLSL is kept beside its SPIR-V. A kernel is up to date if its GLSL, includes and all, its
needs and the compiler are what they were.
"""

from __future__ import annotations

import argparse
import contextlib
import hashlib
import os
import sys
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from krnl import _table
from krnl._base import resources
from krnl._base.errors import CompileError
from krnl._codegen import cache, compiler
from krnl._codegen.kernel import Kernel
from krnl._primitives import catalog

_CLEAR_LINE = "\r\033[K"
_KERNELS_A_LINE = 400  # In a log, which needs only a sign of life.


def build(directory: Path, names: Collection[str] = (), jobs: int | None = None) -> list[str]:
    """Bring the kernels of the named ops, or of all, up to date. Returns the names of those compiled."""
    program = compiler.find()
    if program is None:
        raise CompileError(f"building krnl's shaders needs a compiler: {compiler.HOW_TO_INSTALL}")
    directory.mkdir(parents=True, exist_ok=True)
    compiler_stamp, inputs_stamp = directory / "compiler.stamp", directory / "inputs.stamp"
    if _read(compiler_stamp) != compiler.identity(program):
        for file in directory.glob("*.spv"):
            file.unlink()
        compiler_stamp.write_text(compiler.identity(program))
    makers = _select(names)
    if _read(inputs_stamp) == _fingerprint(directory):
        return []

    kernels = [make() for make in makers]
    if beyond := {needs for needs in {kernel.needs for kernel in kernels} if not compiler.can_compile(needs)}:
        count = sum(kernel.needs in beyond for kernel in kernels)
        print(f"Leaving out {count} kernels that {program} is too old for; conda-forge's glslang can compile them")
        kernels = [kernel for kernel in kernels if kernel.needs not in beyond]
    stale = [kernel for kernel in kernels if not all(file.exists() for file in _files(directory, kernel))]
    _compile_all(stale, directory, program, jobs)
    if not names:
        wanted = {file for kernel in kernels for file in _files(directory, kernel)}
        for file in {*directory.glob("*.spv"), *directory.glob("*.comp")} - wanted:
            file.unlink()
        inputs_stamp.write_text(_fingerprint(directory))
    return [kernel.name for kernel in stale]


def _select(names: Collection[str]) -> list[Callable[[], Kernel]]:
    makers = list(catalog.prebuilt())
    aliases = {alias: op.name for op in _table.builtin_rows().values() for alias in op.aliases}
    groups = {aliases.get(name, name) for name in names}
    if unknown := groups - {group for group, _ in makers}:
        raise CompileError(f"ops.yaml has no op {', '.join(sorted(unknown))}")
    return [make for group, make in makers if not groups or group in groups]


def _files(directory: Path, kernel: Kernel) -> tuple[Path, Path]:
    return directory / f"{kernel.name}.comp", directory / cache.prebuilt_file(kernel)


def _compile_all(kernels: Sequence[Kernel], directory: Path, program: str, jobs: int | None) -> None:
    def compile_one(kernel: Kernel) -> str:
        glsl, spirv = _files(directory, kernel)
        for old in directory.glob(f"{kernel.name}.*.spv"):
            old.unlink(missing_ok=True)
        glsl.write_text(kernel.source, encoding="utf-8")
        resources.write_atomically(spirv, compiler.compile_kernel(kernel, program))
        return kernel.name

    is_terminal = sys.stdout.isatty()
    if kernels and not is_terminal:
        print(f"Compiling {len(kernels)} kernels", flush=True)
    pool = ThreadPoolExecutor(jobs or os.cpu_count())
    try:
        for done, future in enumerate(as_completed([pool.submit(compile_one, k) for k in kernels]), start=1):
            name = future.result()
            if is_terminal:
                print(f"{_CLEAR_LINE}[{done}/{len(kernels)}] {name}", end="", flush=True)
            elif done % _KERNELS_A_LINE == 0:
                print(f"{done} of {len(kernels)} are done", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
        if is_terminal:
            print(_CLEAR_LINE, end="")


def _fingerprint(directory: Path) -> str:
    """Hash every input and output, so that having nothing to do is known without generating anything."""
    package = Path(resources.__file__).parent.parent
    digest = hashlib.sha256()
    for file in (resources.OPS_TABLE, *sorted(resources.SHADERS.rglob("*.*")), *sorted(package.rglob("*.py"))):
        digest.update(file.name.encode() + file.read_bytes())
    digest.update(" ".join(sorted(name for name in os.listdir(directory) if not name.endswith(".stamp"))).encode())
    return digest.hexdigest()


def _read(file: Path) -> str | None:
    with contextlib.suppress(OSError):
        return file.read_text()
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ops", nargs="*", metavar="OP", help="an op of ops.yaml, or cast; the default is all")
    parser.add_argument("-j", "--jobs", type=int, help="compilers at a time; the default is one a core")
    parser.add_argument("--out", type=Path, default=resources.PREBUILT, help="the default is build/shaders")
    options = parser.parse_args()
    try:
        built = build(options.out, options.ops, options.jobs)
    except CompileError as error:
        sys.exit(str(error))
    print(f"Compiled {len(built)} kernels into {options.out}" if built else "The shaders are up to date")


if __name__ == "__main__":
    main()
