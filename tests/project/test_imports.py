"""What importing krnl costs, and what tools see of it."""

import re
import subprocess
import sys

import pytest

import krnl
from tests.support import ROOT, run_python


def test_importing_does_next_to_nothing():
    code = """
        import logging, sys

        before = set(sys.modules)
        import krnl
        assert {name for name in set(sys.modules) - before if not name.startswith("importlib")} == {"krnl"}

        from krnl import *
        assert {"gelu", "Array", "sparse"} < set(dir(krnl)) and gelu is krnl.gelu and not hasattr(krnl, "nonesuch")
        print(sorted({"vulkan", "kp", "jinja2", "dask", "safetensors", "scipy", "tqdm"} & set(sys.modules)))
        root = logging.root
        print(root.handlers, root.level, root.manager.disable, root.manager.loggerDict)
    """
    assert run_python(code).splitlines() == ["[]", "[] 30 0 {}"]


def test_dask_is_asked_for():
    code = """
        import sys, krnl
        sys.modules["dask"] = None
        try:
            krnl.dask
        except ImportError as error:
            print(error)
    """
    assert "dask[array,distributed]" in run_python(code)


@pytest.mark.slow
def test_mypy_sees_every_function(tmp_path):
    lines = [
        "import krnl",
        "x = krnl.asarray([1.0])",
        *(f"krnl.{name}" for name in krnl.__all__),
        "krnl.unary(krnl.UnaryKind.GELU, krnl.sum(krnl.clamp(x, 0) + 1, 0, keepdims=True, dtype=krnl.float32))",
        "reveal_type(krnl.leaky_relu(x, alpha=0.5, out=x))",
        "reveal_type(krnl.array_api.acos(x).mT.sum())",
        "krnl.leaky_relu(x, slope=0.5)",
        "krnl.nonesuch",
    ]
    (tmp_path / "user.py").write_text("\n".join(lines))
    options = ["--strict", "--follow-imports=silent", "--cache-dir", tmp_path / "cache", tmp_path / "user.py"]
    report = subprocess.run([sys.executable, "-m", "mypy", *options], cwd=ROOT, capture_output=True, text=True).stdout
    errors = re.findall(r"user.py:(\d+): error: .*\[(.*)\]", report)
    assert errors == [(str(len(lines) - 1), "call-arg"), (str(len(lines)), "attr-defined")], report
    assert report.count('Revealed type is "krnl._core.array.Array"') == 2
