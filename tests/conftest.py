"""Devices for the tests. Without a device or without Kompute they fail; none is ever skipped."""

import contextlib
import dataclasses
import math
import os

import pytest
from hypothesis import HealthCheck, settings

import krnl
from krnl._base.cache import BoundedCache
from krnl._codegen import compiler
from krnl._core import runs
from krnl._runtime import capabilities, staging
from krnl._runtime.drivers.kompute_build import installed
from tests.support import plain_programs, second_mesa
from tests.support.devices import DRIVERS, TINY_LIMITS

settings.register_profile(
    "krnl", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("krnl")
# Calls are queued in every test, but merged only in those that ask: counts of dispatches would depend on timing.
REPEATS, runs.REPEATS = runs.REPEATS, math.inf
# On lavapipe, a device's pipelines and buffers are the host's memory, and all tests together would take over 10 GB.
KEPT_PIPELINES, KEPT_BYTES = 600, 1 << 30


def pytest_addoption(parser):
    parser.addoption("--swap-drivers", action="store_true", help="pair each profile with the other driver")
    parser.addoption("--matrix-units", action="store_true", help="fail unless f16 products use the matrix units")
    parser.addoption("--direct-only", action="store_true", help="use the direct driver in place of Kompute")


def pytest_configure(config):
    if not os.environ.get("KRNL_DEVICE") and all(info.kind == "cpu" for info in krnl.devices()):
        os.environ["KRNL_DEVICE"] = "cpu"


def pytest_collection_modifyitems(items):
    for item in items:
        if "open_device" in item.fixturenames:
            item.add_marker(pytest.mark.device)
        if any(pattern.match(item.nodeid) for pattern in second_mesa.PATTERNS.values()):
            item.add_marker(pytest.mark.second_mesa)


@pytest.fixture(scope="session", autouse=True)
def private_cache(request):
    """Kept between runs, and apart from the user's own."""
    os.environ["KRNL_CACHE_DIR"] = str(request.config.rootpath / "build" / "test-cache")


@pytest.fixture(scope="session")
def open_device(request):
    def opened(driver, profile, limits=None):
        driver = "direct" if request.config.getoption("--direct-only") else driver
        assert driver == "direct" or installed.is_current(), "the tests need Kompute: run `make kompute`"
        with pytest.MonkeyPatch.context() as patch:
            if limits:
                patch.setattr(capabilities, "MINIMAL_LIMITS", limits)
            return krnl.Device(driver=driver, profile=profile)

    return opened


@pytest.fixture(scope="session")
def kept_devices():
    return {}


@pytest.fixture(scope="module")
def shared_devices(open_device, kept_devices, request):
    """One device for each profile, on different drivers, and kept a while so that pipelines are made once."""
    if not kept_devices:
        first, second = DRIVERS[::-1] if request.config.getoption("--swap-drivers") else DRIVERS
        kept_devices["full"] = open_device(first, "full")
        kept_devices["minimal"] = open_device(second, "minimal")
        kept_devices["tiny"] = open_device(first, "minimal", TINY_LIMITS)
    yield kept_devices
    pipelines = sum(len(each._executor.pipelines) for each in kept_devices.values())
    if pipelines > KEPT_PIPELINES or sum(each.memory.reserved for each in kept_devices.values()) > KEPT_BYTES:
        while kept_devices:
            kept_devices.popitem()[1].close()


@pytest.fixture(params=["full", "minimal"])
def device(request, shared_devices):
    with shared_devices[request.param] as entered:
        yield entered


@pytest.fixture
def full_device(shared_devices):
    with shared_devices["full"] as entered:
        yield entered


@pytest.fixture
def tiny_device(shared_devices):
    with shared_devices["tiny"] as entered:
        yield entered


@pytest.fixture(params=DRIVERS)
def fresh_device(request, open_device):
    """A device of the test's own, with the same limits on any hardware."""
    with open_device(request.param, "minimal") as entered:
        yield entered
    entered.close()


@pytest.fixture
def as_gpu(device, monkeypatch):
    """A device that plans as a GPU does, even if it is a CPU."""
    monkeypatch.setattr(device._executor, "caps", dataclasses.replace(device._executor.caps, is_cpu=False))
    monkeypatch.setattr(device._executor, "plans", BoundedCache(1000))
    return device


@pytest.fixture
def downloads(monkeypatch):
    """The bytes of each transfer to the host."""
    sizes, download = [], staging.Staging.download

    def counted(self, storage, start, target, *more):
        sizes.append(target.size)
        download(self, storage, start, target, *more)

    monkeypatch.setattr(staging.Staging, "download", counted)
    return sizes


@pytest.fixture
def no_downloads(downloads):
    @contextlib.contextmanager
    def block(allowed_bytes=0):
        downloads.clear()
        yield
        assert sum(downloads) <= allowed_bytes

    return block


@pytest.fixture
def no_compiler(fresh_device, monkeypatch):
    monkeypatch.setattr(compiler, "find", lambda: None)
    return fresh_device


@pytest.fixture
def merging(monkeypatch):
    monkeypatch.setattr(runs, "REPEATS", REPEATS)
    yield
    plain_programs.finish_merging()


@pytest.fixture
def torch(full_device, monkeypatch):
    """PyTorch, which only the slow tests have, with its krnl tensors on the device of the test's last such fixture."""
    import torch

    import krnl.torch  # noqa: F401
    from krnl._interop.torch import tensors

    monkeypatch.setattr(tensors.state, "device", None)
    monkeypatch.delenv("KRNL_TORCH_FALLBACK", raising=False)
    torch.compiler.reset()
    torch.manual_seed(0)
    return torch
