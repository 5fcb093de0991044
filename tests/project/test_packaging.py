"""krnl as its users install it: in a new environment, away from the checkout."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support import ROOT, run_python

pytestmark = [pytest.mark.slow, pytest.mark.toolchain]
INTEROP_TESTS = ("array_api", "cli", "dask", "dlpack", "files", "imports", "numpy_protocols")
RELEASE_TESTS = ("pickles", "released_files", "released_names")
GELU = """
    import math, krnl
    assert "site-packages" in krnl.__file__
    got = krnl.gelu(krnl.asarray([-1.0, 2.0], "f32")[::-1]).numpy()
    assert all(math.isclose(y, x * (1 + math.erf(x / 2**0.5)) / 2, rel_tol=1e-6) for x, y in zip([2, -1], got))
    print(krnl.default_device().driver, krnl.default_device().stats.compiles)
"""


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=1200, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def installed(directory, *requirements, base=sys.executable):
    run(base, "-m", "venv", directory)
    python = directory / "bin" / "python"
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", *requirements)
    return python


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", directory, ROOT)
    return next(directory.glob("*.whl"))


def gelu_without_compiler(python):
    """The driver, and how many kernels it compiled."""
    environment = {"PATH": "", "KRNL_DRIVER": "", "PYTHONPATH": ""}
    return run_python(GELU, python=python, cwd=python.parent, environment=environment).split()


def test_a_wheel_carries_the_kernels_for_matrix_units(wheel):
    with zipfile.ZipFile(wheel) as archive:
        assert any("/spirv/probe_matrix_bf16." in name for name in archive.namelist()), "run `make compiler`"


def test_a_wheel_offers_the_backend_of_torch_compile(wheel):
    (package,) = importlib.metadata.distributions(path=[str(wheel)])
    assert package.entry_points.select(group="torch_dynamo_backends")["krnl"].value == "krnl.torch:_compile_graph"
    assert "torch" in package.metadata.get_all("Provides-Extra")


def test_a_wheel_runs_with_no_compiler_and_then_builds_kompute(wheel, tmp_path):
    python = installed(tmp_path / "venv", wheel)
    assert gelu_without_compiler(python) == ["direct", "0"]
    assert "None failed" in run(python.with_name("krnl"), "selftest", cwd=tmp_path, env={**os.environ, "PATH": ""})
    run(python.with_name("krnl"), "build-kompute", cwd=tmp_path)
    assert gelu_without_compiler(python) == ["kompute", "0"]


@pytest.mark.parametrize("version", ["3.10", "3.11", "3.13"])
def test_a_wheel_fits_into_each_python(wheel, tmp_path, version):
    base = ROOT / "build" / f"python{version}" / "bin" / "python"
    assert base.exists(), f"run `make {base.relative_to(ROOT)}`"
    tools = ["array-api-strict", "hypothesis", "mypy", "pytest", "scipy"]
    python = installed(tmp_path / "venv", f"{wheel}[dask]", *tools, base=base)
    # With the tests alone beside it, only the installed krnl can be found.
    shutil.copytree(ROOT / "tests", tmp_path / "tests")
    (tmp_path / "build").symlink_to(ROOT / "build")  # For the cache of kernels.
    files = [
        str(next(ROOT.glob(f"tests/*/test_{name}.py")).relative_to(ROOT)) for name in INTEROP_TESTS + RELEASE_TESTS
    ]
    files += [
        f"tests/core/test_array.py::test_{name}"
        for name in ("pickles_keep_every_bit", "repr_downloads_only_what_it_shows")
    ]
    files.append("tests/runtime/test_exit.py")  # Each Python shuts down in its own order.
    left_out = "torch or tensor or jax or the_demo or (test_exit.py and kompute)"  # The demo is the checkout's.
    options = ["--direct-only", "--rootdir=.", "-q", "-k", f"not ({left_out})"]
    if version != "3.10":  # The slow ones run on the checkout's Python and on the oldest.
        options += ["-m", "not slow"]
    environment = {**os.environ, "PYTHONPATH": "", "KRNL_DRIVER": "", "PYTHONDONTWRITEBYTECODE": ""}
    assert " passed" in run(python, "-m", "pytest", *options, *files, cwd=tmp_path, env=environment)
    assert "gelu(x)" in run(python.with_name("krnl"), "ops", cwd=tmp_path)


def test_pip_installs_from_git(tmp_path):
    # A repository of the files as they are now, committed or not.
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "dist", "__pycache__"))
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "--message", "All"]):
        run(*git, *command)
    assert gelu_without_compiler(installed(tmp_path / "venv", f"git+{source.as_uri()}")) == ["direct", "0"]


def test_building_a_wheel_asks_for_the_compiler(tmp_path):
    source = tmp_path / "source"  # The checkout may have a compiler of its own.
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "dist", "__pycache__"))
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source]
    result = subprocess.run(command, env={**os.environ, "PATH": ""}, capture_output=True, text=True)
    assert result.returncode != 0
    assert "needs glslangValidator" in result.stdout + result.stderr
