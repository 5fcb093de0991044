"""krnl as its users install it: in a new environment, away from the checkout."""

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest
from packaging.requirements import Requirement

from krnl._cli.selftest.run import CHECKS
from krnl._codegen import compiler
from tests.support import ROOT, run_python
from tests.support.docs import examples
from tools.accuracy.reference import all_references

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


def run_the_readme(python):
    """Its examples print what NumPy and PyTorch's CPU compute. PyTorch is large, so the checkout lends its own."""
    arrays, model = examples(ROOT / "README.md", with_torch=True)
    code = f"""
        import sys
        import numpy as np

        printed = []
        exec({arrays!r}, names := {{"print": printed.append}})
        x = names["x"].numpy().astype(np.float64)
        powers = np.exp(x[:3] @ x.T / 8)
        np.testing.assert_allclose(printed.pop(), powers.max(1) / powers.sum(1), rtol=1e-4)

        sys.path.append({sysconfig.get_path("purelib")!r})
        import torch

        exec({model!r}, names)
        assert printed.pop().shape == (3,)
        x = torch.randn(5, 64)
        torch.testing.assert_close(names["model"](x.to("krnl")).cpu(), names["model"].cpu()(x))
        assert sys.modules["krnl.torch"].__file__.startswith(sys.prefix)
    """
    run_python(code, python=python, cwd=python.parent, environment={"KRNL_DRIVER": "", "PYTHONPATH": ""})


def test_a_wheel_carries_the_kernels_for_matrix_units(wheel):
    with zipfile.ZipFile(wheel) as archive:
        assert any("/spirv/probe_matrix_bf16." in name for name in archive.namelist()), "run `make compiler`"


def test_a_wheel_trains_the_pytorch_example(wheel, tmp_path):
    """PyTorch is large, so this takes the checkout's, which must be what the extra asks for."""
    (package,) = importlib.metadata.distributions(path=[str(wheel)])
    (extra,) = [x for x in map(Requirement, package.requires) if x.marker and x.marker.evaluate({"extra": "torch"})]
    assert (extra.name, importlib.metadata.version("torch") in extra.specifier) == ("torch", True)
    run(sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--no-deps", "--target", tmp_path, wheel)
    assert package.entry_points.select(group="torch_dynamo_backends").names == {"krnl"}
    example = shutil.copy(ROOT / "examples" / "train_with_pytorch.py", tmp_path)
    code = f"""
        import runpy, sys, torch
        doubled = torch.compile(lambda x: x * 2, backend="krnl")  # The entry point needs no import.
        assert doubled(torch.ones(2, device="krnl")).tolist() == [2, 2]
        assert sys.modules["krnl"].__file__.startswith({str(tmp_path)!r})
        sys.argv[1:] = "--steps", "4", "--sample", "0"
        runpy.run_path({example!r}, run_name="__main__")
    """
    printed = run_python(code, cwd=tmp_path, environment={"PYTHONPATH": ""})
    assert float(re.search(r"4/4 .*loss=([\d.]+)", printed)[1]) < 5.4  # Guessing gives 5.55.


def test_a_wheel_runs_with_no_compiler_and_then_builds_kompute(wheel, tmp_path):
    python = installed(tmp_path / "venv", wheel)
    assert gelu_without_compiler(python) == ["direct", "0"]
    run_the_readme(python)
    report = run(python.with_name("krnl"), "selftest", cwd=tmp_path, env={**os.environ, "PATH": ""})
    assert "None failed" in report
    assert set(re.findall(r"(?m)^(\w+) .* f64 .*ok$", report)) == set(all_references())
    assert [name for name in CHECKS if not re.search(rf"(?m)^{name} +ok$", report)] == []
    # The checkout's own Kompute is the optimized one.
    run(python.with_name("krnl"), "build-kompute", cwd=tmp_path, env={**os.environ, "CXXFLAGS": "-O0"})
    assert gelu_without_compiler(python) == ["kompute", "0"]


@pytest.mark.parametrize("version", ["3.10", "3.11", "3.13"])
def test_a_wheel_fits_into_each_python(wheel, tmp_path, version):
    base = ROOT / "build" / f"python{version}" / "bin" / "python"
    assert base.exists(), f"run `make {base.relative_to(ROOT)}`"
    # On the checkout's own Python, all these tests have run already, and only the installing is new.
    is_oldest, is_own = version == "3.10", sys.version.startswith(f"{version}.")
    tools = ["hypothesis", "pytest", *["array-api-strict", "scipy"] * (not is_own), *["mypy"] * is_oldest]
    python = installed(tmp_path / "venv", f"{wheel}[dask]", *tools, base=base)
    # With the tests alone beside it, only the installed krnl can be found.
    shutil.copytree(ROOT / "tests", tmp_path / "tests")
    (tmp_path / "build").symlink_to(ROOT / "build")  # For the cache of kernels.
    names = ("imports", "files") if is_own else (*INTEROP_TESTS, *RELEASE_TESTS, "exit")
    files = [str(next(ROOT.glob(f"tests/*/test_{name}.py")).relative_to(ROOT)) for name in names]
    files += [
        f"tests/core/test_array.py::test_{name}"
        for name in ("pickles_keep_every_bit", "repr_downloads_only_what_it_shows")
    ]
    left_out = "torch or tensor or jax or (test_exit.py and kompute)"
    if not is_oldest:  # These take longest, so one Python runs them.
        left_out += " or cluster or mypy"
    options = ["--direct-only", "--rootdir=.", "-q", "-k", f"not ({left_out})"]
    environment = {**os.environ, "PYTHONPATH": "", "KRNL_DRIVER": "", "PYTHONDONTWRITEBYTECODE": ""}
    assert " passed" in run(python, "-m", "pytest", *options, *files, cwd=tmp_path, env=environment)
    assert "gelu(x)" in run(python.with_name("krnl"), "ops", cwd=tmp_path)


def sample_of(kernels):
    """Kernels that between them have every op, every template and every line of shaders/ that any has."""
    written = {line.strip() for file in (ROOT / "shaders").rglob("*.*") for line in file.read_text().splitlines()}
    seen = set()
    for file in sorted(kernels, key=lambda file: (-file.stat().st_size, file)):
        own = written.intersection(map(str.strip, file.read_text().splitlines()))
        own.add(re.sub(r"_?(bf|[fiuc])\d+|bool|\d", "", file.stem))
        if not own <= seen:
            seen |= own
            yield file


def test_pip_installs_from_git(wheel, tmp_path):
    """This build takes the system's compiler. To save time it makes a sample of the kernels, and finds the rest."""
    # A repository of the files as they are now, committed or not.
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "dist", "__pycache__"))
    kernels = shutil.copytree(ROOT / "build" / "shaders", source / "build" / "shaders")
    (kernels / "compiler.stamp").write_text(compiler.identity(shutil.which("glslangValidator")))
    for file in list(sample_of(kernels.glob("*.comp"))):
        next(kernels.glob(f"{file.stem}.*.spv")).unlink()
    for file in kernels.glob("*.comp"):  # The build looks only for their names.
        file.write_text("")
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "--message", "All"]):
        run(*git, *command)
    python = installed(tmp_path / "venv", f"git+{source.as_uri()}")
    assert gelu_without_compiler(python) == ["direct", "0"]
    run_the_readme(python)


def test_building_a_wheel_asks_for_the_compiler(tmp_path):
    source = tmp_path / "source"  # The checkout may have a compiler of its own.
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "dist", "__pycache__"))
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source]
    result = subprocess.run(command, env={**os.environ, "PATH": ""}, capture_output=True, text=True)
    assert result.returncode != 0
    assert "needs glslangValidator" in result.stdout + result.stderr
