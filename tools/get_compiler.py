"""Take conda-forge's glslang into build/glslang, if the compiler at hand is too old for the matrix units' kernels.

python -m tools.get_compiler [--required | --check]

Without an option, a failure is only noted, since everything also runs on the plain tier.
"""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys
from collections.abc import Sequence

from krnl._codegen import compiler
from krnl._launch.matrix_units import NEEDS

from . import pages

PREFIX = pages.ROOT / "build" / "glslang"  # Where `compiler.find` looks first.
PACKAGE = "glslang>=15.3"  # The first with bf16.


def is_recent() -> bool:
    return all(map(compiler.can_compile, NEEDS.values()))


def fetch(retry: bool) -> str | None:
    """Install the compiler, or say what must change before that can be done."""
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        return f"install {PACKAGE}, or micromamba, mamba or conda, with which make gets it"
    # With no network a try can take minutes, which not every build should pay.
    failed = PREFIX.with_suffix(".failed")
    if retry or not failed.exists():
        print(f"Taking {PACKAGE} from conda-forge into {PREFIX}", flush=True)
        PREFIX.parent.mkdir(exist_ok=True)
        shutil.rmtree(PREFIX, ignore_errors=True)
        options = ["--yes", "--quiet", "--prefix", str(PREFIX), "--override-channels", "-c", "conda-forge"]
        if subprocess.run([conda, "create", *options, PACKAGE], check=False).returncode == 0 and is_recent():
            failed.unlink(missing_ok=True)
            return None
        shutil.rmtree(PREFIX, ignore_errors=True)  # Or what is left would hide the system's compiler.
        failed.touch()
    return "conda-forge's could not be installed, and `make compiler` tries again"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--required", action="store_true", help="fail if there is none to be had")
    mode.add_argument("--check", action="store_true", help="install nothing, and fail if the compiler is too old")
    options = parser.parse_args(arguments)
    if is_recent():
        return
    if options.check:
        sys.exit(1)
    if remedy := fetch(retry=options.required):
        if options.required:
            sys.exit(f"glslang is too old for the matrix units' kernels: {remedy}")
        print(f"Products will use the plain tier, as glslang is too old for matrix units: {remedy}")


if __name__ == "__main__":
    main()
