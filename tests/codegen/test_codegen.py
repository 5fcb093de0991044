import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import krnl
from krnl import _table
from krnl._base.dtypes import F32, I32
from krnl._codegen import cache, compiler, elementwise, kernel
from krnl._primitives import catalog
from krnl._table import shaders
from tests.support import ROOT, run_python
from tests.support.kernels import op_kernel


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KRNL_CACHE_DIR", str(tmp_path))
    return tmp_path / "kernels"


def test_a_compile_error_names_the_op_and_shows_the_line(monkeypatch):
    files = shaders.library().files
    line = len(files["math/f32/exp.glsl"].splitlines()) + 1
    monkeypatch.setitem(
        files, "math/f32/exp.glsl", files["math/f32/exp.glsl"] + "float broken() { return nonsense; }\n"
    )
    expected = rf"special_exp does not compile:\nshaders/math/f32/exp.glsl:{line}: .*nonsense.*\n +float broken\(\)"
    with pytest.raises(krnl.CompileError, match=expected):
        cache.load(op_kernel("exp"))


def test_a_routine_that_a_dtype_lacks_names_the_row(tmp_path):
    path = tmp_path / "my.yaml"
    path.write_text("version: 1\nops:\n  odd:\n    dtypes: [f32]\n    expr: ~x\n")
    op = _table.load(path)["odd"]
    with pytest.raises(krnl.CompileError, match=r"my\.yaml:5: op 'odd' in f32: bitwise_not is not defined for float32"):
        elementwise.op_function(op, op.loop_in(F32))


def test_the_cache_is_keyed_by_content(empty_cache):
    first, compiled = cache.load(op_kernel("neg"))
    assert compiled
    assert cache.load(op_kernel("neg")) == (first, False)
    other, compiled = cache.load(op_kernel("neg", I32))  # The same name.
    assert compiled
    assert other != first


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:100], lambda data: data[:40] + b"?" + data[41:]]
)
def test_a_damaged_entry_is_compiled_again(empty_cache, damage):
    good, _ = cache.load(op_kernel("neg"))
    (entry,) = empty_cache.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.load(op_kernel("neg")) == (good, True)
    assert cache.load(op_kernel("neg")) == (good, False)


def test_an_unusable_cache_only_costs_time(empty_cache):
    empty_cache.write_text("a file, where a folder should be")
    assert cache.load(op_kernel("neg"))[1]


@pytest.mark.slow
def test_processes_can_fill_the_cache_together(empty_cache):
    code = """
        import hashlib
        from krnl._codegen import cache
        from tests.support.kernels import op_kernel
        print([hashlib.md5(cache.load(op_kernel(name))[0]).hexdigest() for name in ("neg", "abs", "relu")])
    """
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(run_python, [code] * 3))) == 1
    assert len(list(empty_cache.iterdir())) == 3
    assert not cache.load(op_kernel("relu"))[1]


def test_no_compiler_is_a_clear_error(empty_cache, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(compiler, "_IN_CHECKOUT", empty_cache / "absent")
    with pytest.raises(krnl.CompileError, match="install glslangValidator"):
        cache.load(op_kernel("neg"))


def test_the_prebuilt_set_is_complete(monkeypatch):
    kernels = [each for _, make in catalog.prebuilt() if compiler.can_compile((each := make()).needs)]
    monkeypatch.setattr(compiler, "find", lambda: None)
    for each in kernels:
        assert cache.load(each)[0], "run `make shaders`"


def test_all_shader_files_fit_in_one_kernel():
    files = [file for file in shaders.library().files if file.endswith(".glsl")]
    text = op_kernel("neg").source.partition("#line")[0] + '#include "lib/prelude.glsl"\n'
    text += "const bool SIGN_OF_NAN_MATTERS = true;\n"
    text += "".join(f'#include "{file}"\n' for file in files) + "layout(binding = 0) buffer B { float y; };\n"
    text += "void main() { y = exp_f32(y); }"
    whole = kernel.Kernel("whole", shaders.library().flatten(text, "whole.comp"), kernel.Signature(1, 1))
    assert compiler.compile_kernel(whole, compiler.find())


class TestBuildTool:
    @pytest.fixture
    def checkout(self, tmp_path):
        for name in ("krnl", "shaders", "tools"):
            shutil.copytree(ROOT / name, tmp_path / name)
        shutil.copy(ROOT / "ops.yaml", tmp_path)
        return tmp_path

    def build(self, checkout, *ops):
        command = [sys.executable, "-m", "tools.build_shaders", *ops]

        def written():
            return {(path.name, path.stat().st_mtime_ns) for path in checkout.glob("build/shaders/*.spv")}

        before = written()
        output = subprocess.run(command, cwd=checkout, capture_output=True, text=True, check=True).stdout
        assert len(output.splitlines()) <= 2  # Not one for each kernel, as this is no terminal.
        return {name.split(".")[0] for name, _ in written() - before}

    def edit(self, path, old, new):
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    @pytest.mark.slow
    def test_it_rebuilds_just_what_changed(self, checkout, monkeypatch):
        ops = ("frac", "hardshrink")
        everything = {f"{op}_{dtype}" for op in ops for dtype in ("f16", "bf16", "f32", "f64")}
        assert self.build(checkout, *ops) == everything
        assert "frac_f32(in0_x)" in (checkout / "build/shaders/frac_f32.comp").read_text()
        assert self.build(checkout, *ops) == set()

        self.edit(checkout / "ops.yaml", "expr: shaders.frac(x)", "expr: -shaders.frac(x)")
        assert self.build(checkout, *ops) == {name for name in everything if "frac" in name}
        self.edit(checkout / "shaders/math/f64/exact.glsl", "f64 abs_f64", "// Edited.\nf64 abs_f64")
        assert self.build(checkout, *ops) == {"frac_f64", "hardshrink_f64"}
        assert len(list(checkout.glob("build/shaders/*.spv"))) == len(everything)

        other = checkout / "glslangValidator"
        other.write_text(f'#!/bin/sh\nexec {compiler.find()} "$@"\n')
        other.chmod(0o755)
        monkeypatch.setenv("PATH", str(checkout), prepend=":")
        assert self.build(checkout, *ops) == everything

    def test_it_refuses_an_unknown_op(self, checkout):
        with pytest.raises(subprocess.CalledProcessError) as failure:
            self.build(checkout, "nonsense")
        assert failure.value.stderr == "ops.yaml has no op nonsense\n"
