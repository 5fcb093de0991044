"""Hatchling's build hook: puts the table, the shaders, the prebuilt kernels and the selftest's answers in the wheel."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class WheelHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # The checkout's own files are used.
        if subprocess.run([sys.executable, "-m", "tools.build_shaders"], cwd=self.root, check=False).returncode:
            sys.exit("krnl's wheel carries compiled shaders, so building it needs glslangValidator; see above")
        if subprocess.run([sys.executable, "-m", "tools.get_compiler", "--check"], cwd=self.root).returncode:
            self.app.display_warning(
                "This wheel lacks kernels for matrix units, as glslang is too old for them, so f16 and bf16 products "
                "will be slower. Build it with `make wheel`, or install glslang 15.3 or later."
            )
        subprocess.run([sys.executable, "-m", "tools.accuracy.answers"], cwd=self.root, check=True)
        build_data["force_include"] |= {
            "ops.yaml": "krnl/_data/ops.yaml",
            "build/answers.npz": "krnl/_data/answers.npz",
            "shaders": "krnl/_data/shaders",
            **{str(file): f"krnl/_data/spirv/{file.name}" for file in Path(self.root).glob("build/shaders/*.spv")},
        }
