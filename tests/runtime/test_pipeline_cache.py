"""The direct driver's pipeline cache on disk."""

import pytest

import krnl
from krnl._base import resources
from krnl._runtime.drivers import pipeline_cache, vk
from tests.support import file_size_limit


@pytest.fixture
def run(open_device, tmp_path, monkeypatch):
    """Use a device, and give the data that its cache started from."""
    monkeypatch.setenv("KRNL_CACHE_DIR", str(tmp_path))
    seen, call = {}, vk.call

    def watched(name, *arguments):
        if name == "vkCreatePipelineCache":
            seen["data"] = bytes(vk.ffi.buffer(arguments[1].pInitialData, arguments[1].initialDataSize))
        assert name != "vkCreateComputePipelines" or arguments[1] != vk.NULL
        call(name, *arguments)

    def used():
        with open_device("direct", "minimal") as device:
            assert krnl.neg(krnl.asarray([1.0], "f32")).tolist() == [-1]
        device.close()
        return seen.pop("data")

    monkeypatch.setattr(vk, "call", watched)
    return used


def test_the_next_device_starts_from_what_was_saved(run, tmp_path):
    assert run() == b""
    (path,) = (tmp_path / "pipelines").iterdir()
    saved = resources.read_checked(path)
    assert len(saved) >= 32  # Vulkan's header.
    assert run() == saved


def test_a_damaged_file_never_reaches_the_driver(run, tmp_path):
    run()
    (path,) = (tmp_path / "pipelines").iterdir()
    path.write_bytes(path.read_bytes()[:-1])
    assert run() == b""
    assert resources.read_checked(path)


def test_a_cache_past_its_bound_starts_anew(run, monkeypatch):
    run()
    monkeypatch.setattr(pipeline_cache, "MAX_BYTES", 8)
    assert run() != b""
    assert run() == b""


def test_a_full_disk_costs_only_time(run, tmp_path):
    with file_size_limit(8):
        run()
    assert list((tmp_path / "pipelines").iterdir()) == []
