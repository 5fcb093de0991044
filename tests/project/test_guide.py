"""A copy of the project gains a primitive by following docs/extending.md."""

import re
import shutil

import pytest

from tests.support import ROOT, run_python


@pytest.mark.slow
@pytest.mark.toolchain
def test_a_row_a_file_and_a_shader_make_a_primitive(tmp_path):
    _, section = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8").split("\n## Adding a primitive\n")
    blocks = dict(re.findall(r"(?ms)^```(\w+)\n(.*?)^```", section))
    for folder in ("krnl", "shaders", "tests", "tools", "docs"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "build").symlink_to(ROOT / "build")
    (tmp_path / "ops.yaml").write_text((ROOT / "ops.yaml").read_text() + blocks["yaml"])
    (tmp_path / "krnl/_primitives/cross.py").write_text(blocks["py"])
    (tmp_path / "shaders/kernels/cross.comp").write_text(blocks["glsl"])
    code = """
        import numpy as np, pytest, krnl
        from tools import write_docs

        x, y = krnl.asarray([1, 0, 0], "f32"), krnl.asarray([0, 1, 0], "f32")
        before = x.device.stats.dispatches
        assert np.cross(x, y).tolist() == x.cross(y).tolist() == [0, 0, 1]
        assert x.device.stats.dispatches == before + 2
        assert sum("cross(a" in text for text in write_docs.files().values()) == 2
        files = ["tests/primitives/test_samples.py", "tests/project/test_docstrings.py"]
        assert pytest.main([*files, "-q", "-k", "cross"]) == 0
    """
    assert int(re.search(r"(\d+) passed", run_python(code, cwd=tmp_path))[1]) >= 9
