"""`.ci/run` says what is missing before it starts any work."""

import shutil
import subprocess

import pytest

from tests.support import ROOT


@pytest.mark.parametrize(
    ("present", "missing"),
    [
        ("", ["make", "git", "micromamba, mamba or conda"]),
        ("make git", ["micromamba, mamba or conda"]),
        ("make git conda", []),
    ],
)
def test_missing_programs_are_listed(tmp_path, present, missing):
    (tmp_path / "dirname").symlink_to(shutil.which("dirname"))
    for name in present.split():
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@"\n')
        (tmp_path / name).chmod(0o755)
    command = [shutil.which("bash"), ROOT / ".ci" / "run"]
    result = subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert [line.removeprefix("  - ").partition(":")[0] for line in result.stderr.splitlines()[1:]] == missing
    assert (result.returncode, result.stdout) == ((1, "") if missing else (0, "make lint site\nmake test test-all\n"))
