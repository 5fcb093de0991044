"""Mesa's drivers for other vendors' GPUs, each on a shim that pretends to be the GPU's kernel driver."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from . import packages
from .report import Compiled, Report


class Target(NamedTuple):
    driver: str
    shim: str
    chip: Mapping[str, str] = {}  # As the shim reads it from the environment.


TARGETS = {
    "amd": Target("radeon", "amdgpu", {"AMDGPU_GPU_ID": "navi31"}),  # It has matrix units.
    "apple": Target("asahi", "asahi"),
    "adreno": Target("freedreno", "freedreno", {"FD_GPU_ID": "740"}),
    "nvk": Target("nouveau", "nouveau", {"NOUVEAU_CHIPSET": "192"}),
}


def compile_samples(name: str, pattern: str, every_op: bool) -> Report:
    driver, shim, chip = TARGETS[name]
    manifest = next(packages.mesa().glob(f"usr/share/vulkan/icd.d/{driver}_icd*.json"))
    environment = {
        "VK_DRIVER_FILES": str(manifest),
        "NODEVICE_SELECT": "1",
        "MESA_SHADER_CACHE_DISABLE": "true",
        **chip,
    }
    python = packages.command(sys.executable, [f"lib{shim}_noop_drm_shim.so"])
    return collect(name, [*python, "-m", "tools.vendors.compiling", pattern, *["every op"] * every_op], environment)


def collect(name: str, command: Sequence[str], environment: Mapping[str, str]) -> Report:
    """Read what tools.vendors.compiling prints. If a driver crashes, that is a failure of the last sample."""
    done = subprocess.run(command, env=os.environ | dict(environment), stdout=subprocess.PIPE, text=True, check=False)
    report, sample = Report(name), "opening the device"
    for fields in (json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")):
        if "device" in fields:
            report.target = f"{name}, {fields['device']}"
        elif "sample" in fields:
            sample = fields["sample"]
        else:
            report.kernels.append(Compiled(sample, **fields))
    if done.returncode:
        report.kernels.append(Compiled(sample, "a kernel", "", failure=f"the process ended with {done.returncode}"))
    return report
