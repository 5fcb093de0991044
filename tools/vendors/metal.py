"""Converting the prebuilt kernels to Metal's language with SPIRV-Cross, which is MoltenVK's first step."""

from __future__ import annotations

import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from krnl._codegen import cache
from krnl._codegen.kernel import Kernel
from krnl._launch.pipelines import adapted
from krnl._primitives import catalog
from krnl._runtime.capabilities import MOLTENVK, Features

from . import packages
from .report import Compiled, Report

_NOT_OFFERED = {"shaderFloat64", "cooperativeMatrix"}


def convert_all(pattern: str) -> Report:
    kernels = [(group, kernel) for group, make in catalog.prebuilt() if re.search(pattern, (kernel := make()).name)]
    usable = [(group, kernel) for group, kernel in kernels if not kernel.needs.features & _NOT_OFFERED]
    program = packages.command(packages.mesa() / "usr/bin/spirv-cross")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return Report("metal, by SPIRV-Cross", list(pool.map(lambda each: _converted(program, *each), usable)))


def _converted(program: list[str], group: str, kernel: Kernel) -> Compiled:
    code, start = adapted(cache.load(kernel)[0], Features(), MOLTENVK), time.monotonic()
    command = [*program, "-", "--msl", "--msl-version", "30000"]
    done = subprocess.run(command, input=code, capture_output=True, check=False)
    failure = done.stderr.decode().strip() or f"it ended with {done.returncode}" if done.returncode else ""
    return Compiled(group, kernel.name, group, time.monotonic() - start, failure=failure)
