"""Windows, as far as Linux can stand in for it: its code page, its rules for files, the SDK's folder, and spawn."""

import errno
import io
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import krnl
from krnl import _cli
from krnl._base import resources
from krnl._codegen import cache, compiler
from tests.support.kernels import op_kernel


@pytest.fixture
def windows_files(monkeypatch, tmp_path):
    """A file that is open or mapped cannot be replaced or deleted, and neither can a read-only one."""

    def check(path):
        opened = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
        is_held = str(path.resolve()) in opened + Path("/proc/self/maps").read_text().split()
        if path.exists() and (is_held or not path.stat().st_mode & 0o200):
            raise PermissionError(errno.EACCES, "Access is denied")

    def replace(self, target, real=Path.replace):
        check(self)
        check(target)
        return real(self, target)

    def unlink(self, missing_ok=False, real=Path.unlink):
        check(self)
        real(self, missing_ok)

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(Path, "unlink", unlink)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("arguments", [["ops"], ["show", "gelu", "f32"]], ids=["ops", "show"])
@pytest.mark.parametrize("errors", ["strict", "surrogateescape"])
def test_output_in_a_code_page(monkeypatch, arguments, errors):
    def printed(encoding):
        monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding, errors))
        assert _cli.main(arguments) == 0
        return stream.buffer.getvalue().decode(encoding)

    whole = printed("utf-8")
    assert printed("cp1252") == whole.encode("cp1252", "backslashreplace").decode("cp1252")


def test_a_file_that_was_read_can_be_replaced(full_device, windows_files):
    for name in ("x.safetensors", "x.npy"):
        krnl.save(name, np.arange(3, dtype="i4"))
        krnl.save(name, krnl.load(name) + 1)
        assert krnl.load(name).tolist() == [1, 2, 3]
    assert _cli.main(["run", "x + x", "x=x.npy", "-o", "x.npy"]) == 0
    assert np.load("x.npy").tolist() == [2, 4, 6]


def test_a_read_only_file_stays_and_nothing_is_left_beside_it(windows_files, monkeypatch):
    np.save("x.npy", [1])
    Path("x.npy").chmod(0o444)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        with pytest.raises(PermissionError, match=r"x\.npy"):
            krnl.save("x.npy", np.array([2]))
    assert (os.listdir(), np.load("x.npy").tolist()) == (["x.npy"], [1])


def test_a_cache_entry_that_another_process_holds_only_costs_time(windows_files, monkeypatch, tmp_path):
    monkeypatch.setenv("KRNL_CACHE_DIR", str(tmp_path))
    code, _ = cache.load(kernel := op_kernel("neg"))
    (entry,) = (tmp_path / "kernels").iterdir()
    entry.write_bytes(b"damaged")
    with entry.open("rb"):
        assert cache.load(kernel) == (code, True)
    assert (list(entry.parent.iterdir()), resources.read_checked(entry)) == ([entry], None)


def test_the_compiler_is_found_in_the_sdk(monkeypatch, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/glslang").symlink_to(compiler.find())
    monkeypatch.setattr(compiler, "_IN_CHECKOUT", tmp_path / "absent")
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("VULKAN_SDK", "")
    assert compiler.find() is None
    monkeypatch.setenv("VULKAN_SDK", str(tmp_path))
    assert compiler.find() == str(tmp_path / "bin/glslang")


@pytest.mark.slow
def test_arrays_pass_to_and_from_a_spawned_process(full_device):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(krnl.neg, krnl.arange(3)).result(timeout=120).tolist() == [0, -1, -2]
