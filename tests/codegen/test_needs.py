"""How a kernel's needs steer the compiler and the caches."""

import dataclasses
import subprocess

import pytest

from krnl._base import resources
from krnl._base.shader_interface import Needs, Signature
from krnl._codegen import cache, compiler, kernel
from krnl._codegen.spirv import edits
from tests.support import run_python
from tools import build_shaders

pytestmark = pytest.mark.toolchain
SOURCE = """#version 450
layout(local_size_x_id = 0) in;
layout(binding = 0) buffer B { float x; };
void main() { x = x * x + 1.0; }
"""
HALVES = Needs(frozenset({"shaderFloat16", "storageBuffer16BitAccess"}), subgroup_operations=frozenset({"shuffle"}))
UNKNOWN = Needs(subgroup_operations=frozenset({"unheard_of"}))


@pytest.fixture(autouse=True)
def empty_caches(tmp_path, monkeypatch):
    monkeypatch.setenv("KRNL_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(compiler, "_answers", {})


def example(needs):
    return kernel.Kernel("example", SOURCE, Signature(1, 0), needs)


def tool(*command, code):
    return subprocess.run([*command, "-"], input=code, capture_output=True, check=True).stdout.decode()


@pytest.mark.parametrize(("minor", "vulkan"), [(3, "1.1"), (4, "1.1spv1.4"), (5, "1.2"), (6, "1.3")])
def test_each_spirv_version_is_reached_and_takes_float_controls(minor, vulkan):
    code = edits.add_float_controls(cache.load(example(Needs(spirv=(1, minor))))[0], [("RoundingModeRTE", 32)])
    assert f"Version: 1.{minor}" in tool("spirv-dis", code=code)
    assert tool("spirv-val", "--target-env", f"vulkan{vulkan}", code=code) == ""


def test_contraction_is_forbidden_unless_allowed():
    precise, free = (cache.load(example(Needs(allows_contraction=allows)))[0] for allows in (False, True))
    assert [tool("spirv-dis", code=code).count("NoContraction") for code in (precise, free)] == [2, 0]


def test_a_prebuilt_files_name_covers_the_needs_in_any_process():
    others = (Needs(), HALVES, Needs(spirv=(1, 6)), Needs(allows_contraction=True), Needs(extensions=frozenset("a")))
    assert len({cache.prebuilt_file(example(needs)) for needs in others}) == len(others)
    code = """
        from krnl._codegen import cache, kernel
        print(cache.prebuilt_file(kernel.Kernel("k", "", None, kernel.Needs(frozenset("abcdef")))))
    """
    assert len({run_python(code, environment={"PYTHONHASHSEED": seed}) for seed in "12"}) == 1


def test_a_compiler_is_asked_once(monkeypatch):
    assert [compiler.can_compile(needs) for needs in (HALVES, UNKNOWN)] == [True, False]
    compiler._answers.clear()
    monkeypatch.delattr(compiler, "compile_kernel")
    assert [compiler.can_compile(needs) for needs in (HALVES, UNKNOWN, Needs())] == [True, False, True]


def test_a_crash_of_the_compiler_is_not_remembered(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", lambda command, **options: subprocess.CompletedProcess(command, -9, b"", b""))
        assert not compiler.can_compile(HALVES)
    assert compiler.can_compile(HALVES)


def test_a_kernel_is_available_if_prebuilt_or_compilable(monkeypatch, tmp_path):
    monkeypatch.setattr(resources, "PREBUILT", tmp_path)
    assert [cache.is_available(example(needs)) for needs in (HALVES, UNKNOWN)] == [True, False]
    monkeypatch.setattr(compiler, "find", lambda: None)
    (tmp_path / cache.prebuilt_file(example(UNKNOWN))).touch()
    assert [cache.is_available(example(needs)) for needs in (Needs(), HALVES, UNKNOWN)] == [False, False, True]


def test_a_checkouts_own_compiler_comes_first(monkeypatch, tmp_path):
    own = tmp_path / "glslangValidator"
    monkeypatch.setattr(compiler, "_IN_CHECKOUT", own)
    assert compiler.find() not in (None, str(own))
    own.touch(0o755)
    assert compiler.find() == str(own)


def test_the_build_leaves_out_what_its_compiler_cannot_do(monkeypatch, tmp_path, capsys):
    kernels = [example(HALVES), dataclasses.replace(example(UNKNOWN), name="beyond")]
    monkeypatch.setattr(build_shaders.catalog, "prebuilt", lambda: [("all", lambda k=k: k) for k in kernels])
    assert build_shaders.build(tmp_path / "shaders") == ["example"]
    assert "Leaving out 1 kernels" in capsys.readouterr().out
