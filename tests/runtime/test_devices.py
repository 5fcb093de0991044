"""Listing, choosing and closing devices."""

import dataclasses

import pytest

import krnl
from krnl._runtime import choice
from tests.support import run_python
from tests.support.devices import DRIVERS

pytestmark = pytest.mark.device
UNSET = {"KRNL_DEVICE": "", "KRNL_DRIVER": "", "KRNL_PROFILE": ""}


def test_a_device_is_chosen_by_index_or_name():
    info = krnl.devices()[0]
    for wanted in (0, "0", info, info.name[1:7].upper()):
        assert krnl.Device(wanted, profile="minimal").name == info.name
    assert krnl.zeros(1, device=0).device is krnl.zeros(1, device=info.name).device
    for wanted in (99, -1, "no such card"):
        with pytest.raises(krnl.DeviceError, match="choose among 0: "):
            krnl.Device(wanted)


def test_the_default_prefers_discrete_then_integrated(monkeypatch):
    real = choice.find_adapters()[0]
    kinds = ["cpu", "integrated", "discrete", "discrete"]
    adapters = [
        dataclasses.replace(real, info=dataclasses.replace(real.info, index=i, kind=k)) for i, k in enumerate(kinds)
    ]
    monkeypatch.delenv("KRNL_DEVICE", raising=False)
    for count, best in ((4, 2), (2, 1)):
        monkeypatch.setattr(choice, "find_adapters", lambda count=count: adapters[:count])
        assert choice.choose_adapter(None).info.index == best


def test_only_a_cpu_is_said_once():
    code = "import krnl, warnings; warnings.simplefilter('always'); krnl.Device(); krnl.Device(); krnl.ones(1)"
    only_cpu = all(info.kind == "cpu" for info in krnl.devices())
    assert run_python(code, environment=UNSET).count("found no GPU") == only_cpu


def test_the_environment_sets_the_defaults(monkeypatch):
    for name, value in UNSET.items():
        monkeypatch.setenv(name, value)
    assert (krnl.Device(0).driver, krnl.Device(0).profile) == ("kompute", "full")
    monkeypatch.setenv("KRNL_DRIVER", "direct")
    monkeypatch.setenv("KRNL_PROFILE", "minimal")
    assert (krnl.Device(0).driver, krnl.Device(0).profile) == ("direct", "minimal")
    monkeypatch.setenv("KRNL_DRIVER", "cuda")
    with pytest.raises(ValueError, match="KRNL_DRIVER must be 'kompute' or 'direct', not 'cuda'"):
        krnl.Device(0)


def test_the_minimal_profile(fresh_device):
    reported = {name: value for name, value in vars(fresh_device.features).items() if value}
    assert reported == {"emulated": ("i64", "u64", "f64"), "spirv_version": (1, 3)}
    assert dataclasses.astuple(fresh_device.limits) == (4, 128, 128, 65_535, 16 << 10, 128 << 20, 1 << 30, 4096)


def test_with_sets_the_default(shared_devices):
    first, second = shared_devices["full"], shared_devices["minimal"]
    with first:
        with second:
            assert krnl.ones(1).device is krnl.default_device() is second
        assert krnl.neg([1]).device is first
        krnl.synchronize()
    assert krnl.default_device() not in (first, second)


def test_use_after_close(fresh_device):
    x = krnl.ones(3, "f32")
    fresh_device.close()
    fresh_device.close()
    for call in (x.numpy, lambda: krnl.neg(x), lambda: krnl.ones(1)):
        with pytest.raises(krnl.DeviceError, match="is closed"):
            call()


@pytest.mark.parametrize("driver", DRIVERS)
def test_fork_and_exit_with_work_queued(driver):
    code = """
        import os, sys, warnings, krnl
        warnings.simplefilter("ignore", DeprecationWarning)
        x = krnl.exp(krnl.ones(1 << 24, "f32"))
        if os.fork() == 0:
            for call in (lambda: krnl.neg(x), lambda: krnl.ones(1)):
                try:
                    call()
                except krnl.DeviceError as error:
                    print("spawn" in str(error), flush=True)
            os._exit(0)
        print(os.wait()[1])
        x = krnl.neg(x)
    """
    assert run_python(code, environment={"KRNL_DRIVER": driver}).split() == ["True", "True", "0"]


def test_no_driver_is_a_clear_error(tmp_path):
    code = """
        import krnl, pytest
        assert krnl.devices() == []
        pytest.raises(krnl.DeviceError, krnl.ones, 1).match("install your GPU's Vulkan driver")
    """
    nothing = str(tmp_path / "none.json")
    run_python(code, environment={"VK_DRIVER_FILES": nothing, "VK_ICD_FILENAMES": nothing})


def test_without_kompute_the_direct_driver_stands_in():
    code = """
        import sys, krnl, pytest
        sys.modules["kp"] = None
        assert krnl.neg(krnl.ones(1, device=0)).device.driver == "direct"
        pytest.raises(krnl.DeviceError, krnl.Device, 0, "kompute").match("krnl build-kompute")
    """
    run_python(code, environment=UNSET)
