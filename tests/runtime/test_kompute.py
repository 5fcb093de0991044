"""Building Kompute, and running on a stock one."""

import hashlib
import os
import sysconfig

import pytest

import krnl
from krnl import _cli
from krnl._runtime.drivers.kompute_build import build, download, edits, installed
from tests.support import ROOT, run_python
from tests.support.devices import DRIVERS

MODULE = f"kp{sysconfig.get_config_var('EXT_SUFFIX')}"


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A package index in a folder, which lists one file."""
    (tmp_path / "simple/thing").mkdir(parents=True)
    (tmp_path / "simple/thing/index.html").write_text('<a href="../../thing-1.tar.gz#sha256=0">thing</a>')
    (tmp_path / "thing-1.tar.gz").write_bytes(b"contents")
    monkeypatch.setenv("PIP_INDEX_URL", (tmp_path / "simple").as_uri())
    monkeypatch.setenv("KRNL_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path


def test_a_download_is_checked_and_kept(index):
    pinned = download.Pinned("thing", "thing-1.tar.gz", hashlib.sha256(b"contents").hexdigest())
    assert download.fetch(pinned) == b"contents"
    (index / "thing-1.tar.gz").write_bytes(b"tampered")
    assert download.fetch(pinned) == b"contents"
    (index / "cache/downloads/thing-1.tar.gz").write_bytes(b"cont")
    with pytest.raises(krnl.CompileError, match="SHA-256"):
        download.fetch(pinned)


def test_a_failed_build_is_one_line_and_installs_nothing(index, capsys):
    assert _cli.main(["build-kompute", "--target", str(index / "site")]) == 1
    assert capsys.readouterr().err.startswith("krnl: kp-0.9.0.tar.gz could not be fetched")
    assert list((index / "site").iterdir()) == []


def test_a_second_build_does_nothing(index, capsys):
    assert _cli.main(["build-kompute", "--target", str(installed.find().parent)]) == 0
    assert "up to date" in capsys.readouterr().out


def test_someone_elses_kp_is_not_replaced(index):
    (index / MODULE).write_bytes(b"theirs")
    with pytest.raises(krnl.CompileError, match="--force"):
        build.build(index)
    assert (index / MODULE).read_bytes() == b"theirs"


def test_an_anchor_must_occur_once(tmp_path):
    (tmp_path / "file").write_text("one two three two; four")
    edits.apply(tmp_path, (edits.Edit("file", "one", "zero @"), edits.Edit("file", "three", "3", through=";")))
    assert (tmp_path / "file").read_text() == "zero one two 3 four"
    for anchor in ("o", "five"):
        with pytest.raises(krnl.CompileError, match="not once"):
            edits.apply(tmp_path, (edits.Edit("file", anchor, ""),))


@pytest.mark.device
def test_our_build_leaves_logging_alone():
    assert run_python("import krnl, logging; krnl.Device(driver='kompute'); print(logging.root.handlers)") == "[]\n"


@pytest.mark.device
@pytest.mark.parametrize("driver", DRIVERS)
def test_real_lack_of_memory_is_an_exception(driver):
    code = f"""
        import krnl, pytest, resource
        device = krnl.Device(driver={driver!r})
        x = krnl.neg(krnl.ones(3, "i8", device))
        device.synchronize()
        if any(info.name == device.name and info.kind == "cpu" for info in krnl.devices()):
            pages = int(open("/proc/self/statm").read().split()[0])
            resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 2**29, -1))
        size, device.memory.limit = device.memory.limit, 2**60
        pytest.raises(krnl.OutOfMemoryError, krnl.empty, 2 * size, "u8", device)
        assert krnl.neg(x).numpy().tolist() == [1, 1, 1]
    """
    run_python(code)


@pytest.mark.device
@pytest.mark.slow
def test_stock_kompute_works_when_asked_for():
    code = """
        import kp, krnl, tests.support.workload
        assert not hasattr(kp.Sequence, "submit"), "run `make stock-kompute`"
        assert krnl.Device().driver == "direct"
        device = krnl.Device(driver="kompute")
        assert device.features == krnl.Device(profile="minimal").features
        x = krnl.neg(krnl.neg(krnl.ones(3, "f32", device)))
        assert (device.stats.dispatches, device.stats.submits) == (3, 3)
        tests.support.workload.run(device)
    """
    path = os.pathsep.join([str(ROOT / "build/stock-kompute"), os.environ.get("PYTHONPATH", ".")])
    run_python(code, environment={"PYTHONPATH": path, "KRNL_DRIVER": ""})
