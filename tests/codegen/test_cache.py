"""The kernel cache on a bad disk, and at its size limit. test_codegen.py has damaged entries and shared use."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

import krnl
from krnl._codegen import cache, compiler
from krnl._codegen.spirv.module import is_whole
from tests.support import ROOT, cut_off_points, file_size_limit
from tests.support.kernels import op_kernel


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("KRNL_CACHE_DIR", str(tmp_path))
    return tmp_path / "kernels"


def test_a_full_disk_leaves_no_part_of_an_entry(folder, monkeypatch):
    def write_half(path, data, write=Path.write_bytes):
        write(path, data[: len(data) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_half)
    assert cache.load(op_kernel("neg"))[1]
    assert list(folder.iterdir()) == []


def test_an_entry_that_is_cut_off_anywhere_is_not_kept(folder, monkeypatch):
    kernel = op_kernel("neg")
    good = compiler.compile_kernel(kernel, compiler.find())
    monkeypatch.setattr(compiler, "compile_kernel", lambda *arguments: good)
    for size in cut_off_points(len(good) + 32):
        with file_size_limit(size):
            loaded = cache.load(kernel)
        assert (loaded, list(folder.iterdir())) == ((good, True), []), size


def test_no_part_of_a_compilers_output_passes_for_the_whole():
    good = compiler.compile_kernel(op_kernel("neg"), compiler.find())
    function_end = (1 << 16 | 56).to_bytes(4, sys.byteorder)
    between_functions = [size for size in range(0, len(good), 4) if good[:size].endswith(function_end)]
    assert between_functions
    assert [size for size in (*between_functions, *cut_off_points(len(good))) if is_whole(good[:size])] == []
    assert is_whole(good)


def test_a_read_only_cache_is_still_read(folder, monkeypatch):
    def refuse(*arguments, **keywords):
        raise OSError(errno.EROFS, "Read-only file system")

    good, _ = cache.load(op_kernel("neg"))
    for owner, name in ((Path, "write_bytes"), (Path, "mkdir"), (Path, "unlink"), (os, "utime")):
        monkeypatch.setattr(owner, name, refuse)
    monkeypatch.setattr(cache, "MAX_BYTES", 0)
    assert cache.load(op_kernel("abs"))[1]
    assert cache.load(op_kernel("neg")) == (good, False)


def test_a_kill_in_the_middle_of_a_write(folder):
    code = (
        "import os, pathlib; from krnl._codegen import cache; from tests.support.kernels import op_kernel\n"
        "write = pathlib.Path.write_bytes\n"
        "pathlib.Path.write_bytes = lambda path, data: (write(path, data[:100]), os._exit(9))\n"
        "cache.load(op_kernel('neg'))"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, timeout=300).returncode == 9
    (partial,) = folder.iterdir()
    assert cache.load(op_kernel("neg"))[1]
    assert partial.exists()  # Its writer could still be at work.
    os.utime(partial, (0, 0))
    cache.load(op_kernel("abs"))
    assert not partial.exists()


def test_the_entries_used_longest_ago_make_room(folder, monkeypatch):
    cache.load(op_kernel("neg"))
    (used_again,) = folder.iterdir()
    stale, foreign = folder / ("0" * 64), folder / "notes.txt"
    for path, time in ((used_again, 1), (stale, 2), (foreign, 0)):
        if not path.exists():
            path.write_bytes(bytes(100_000))
        os.utime(path, (time, time))
    assert not cache.load(op_kernel("neg"))[1]
    monkeypatch.setattr(cache, "MAX_BYTES", 100_000 + used_again.stat().st_size)
    cache.load(op_kernel("abs"))
    assert (used_again.exists(), stale.exists(), foreign.exists()) == (True, False, True)


@pytest.mark.parametrize(("status", "message"), [(0, "only part of"), (-11, "died on")])
def test_a_compiler_that_fails_silently_caches_nothing(folder, monkeypatch, status, message):
    def cut_short(command, run=subprocess.run, **options):
        result = run(command, **options)
        os.truncate(command[-1], 400)
        result.returncode = status
        return result

    monkeypatch.setattr(compiler.subprocess, "run", cut_short)
    with pytest.raises(krnl.CompileError, match=message):
        cache.load(op_kernel("neg"))
    assert not folder.exists()
