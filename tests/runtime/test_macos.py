"""macOS, as far as Linux can stand in for it: where the loader lies, and what SPIRV-Cross does to a product."""

import array
import dataclasses
import importlib.util
import itertools
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import krnl
from krnl._base import resources
from krnl._launch.pipelines import adapted
from krnl._runtime import choice
from krnl._runtime.capabilities import MOLTENVK, Features
from krnl._runtime.drivers import direct, loader
from tests.support import assert_same, run_python

IMPORT, EXT_INST, FLOAT, VECTOR, NULL, ADD, MULTIPLY = 11, 12, 22, 23, 46, 129, 133
ABS, MIN = 4, 79  # Of GLSL's instructions.


@pytest.mark.device
def test_the_loader_is_found_where_a_bare_name_is_not(tmp_path):
    package = Path(importlib.util.find_spec("vulkan").origin).parent
    shutil.copytree(package, tmp_path / "vulkan", ignore=shutil.ignore_patterns("__pycache__"))
    module = tmp_path / "vulkan/_vulkan.py"
    # The package as it is, up to its failure to open the loader.
    opening, _ = module.read_text().split("VK_ATTACHMENT_LOAD_OP_LOAD = ", 1)
    module.write_text(opening.replace("libvulkan.so.1", "libvulkan.absent"))
    krnl.devices()
    (real,) = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines() if "libvulkan.so" in line}
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/libvulkan.1.dylib").symlink_to(real)
    code = f"""
        import os, sys, pytest, krnl._api
        from krnl._runtime.drivers import loader
        sys.path.insert(0, {str(tmp_path)!r})
        os.environ.update(VULKAN_SDK="", HOMEBREW_PREFIX="")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "platform", "darwin")
            pytest.raises(krnl.DeviceError, loader.load).match("brew install vulkan-loader molten-vk")
            os.environ["VULKAN_SDK"] = {str(tmp_path)!r}
            assert loader.load()[1].vkCreateInstance
            os.environ["VULKAN_SDK"] = "/absent"
            loader._MACOS_PREFIXES += ({str(tmp_path)!r},)
            from krnl._runtime.drivers import vk
        print(krnl.arange(3, device=krnl.Device(driver="direct")).tolist())
    """
    assert run_python(code) == "[0, 1, 2]\n"


@pytest.mark.parametrize(("platform", "named"), [("win32", "vulkan-1.dll"), ("linux", "libvulkan1")])
def test_the_error_names_this_systems_packages(monkeypatch, platform, named):
    class Missing:
        def find_spec(self, name, *rest):
            raise OSError

    with monkeypatch.context() as patch:
        patch.delitem(sys.modules, "vulkan", raising=False)
        patch.setattr(sys, "meta_path", [Missing()])
        patch.setattr(sys, "platform", platform)
        with pytest.raises(krnl.DeviceError) as caught:
            loader.load()
    assert named in str(caught.value)


def as_for_metal(code):
    """Add +0 to each product, as SPIRV-Cross does by an fma that it forbids to optimize.

    Lavapipe would fold a constant, so the zero is the lesser of 0 and the product's size.
    """
    words, at = array.array("I", code).tolist(), 5
    header, result, zeros, names = words[:5], [], {}, itertools.count(words[3])
    while at < len(words):
        found, at = words[at : at + (words[at] >> 16)], at + (words[at] >> 16)
        opcode = found[0] & 0xFFFF
        if opcode == IMPORT:
            library = found[1]
        elif opcode in (FLOAT, VECTOR):
            zeros[found[1]] = next(names)
            found += [3 << 16 | NULL, found[1], zeros[found[1]]]
        elif opcode == MULTIPLY:
            (kind, precise), (found[2], size, zero) = found[1:3], itertools.islice(names, 3)
            found += [6 << 16 | EXT_INST, kind, size, library, ABS, found[2]]
            found += [7 << 16 | EXT_INST, kind, zero, library, MIN, size, zeros[kind]]
            found += [5 << 16 | ADD, kind, precise, found[2], zero]
        result += found
    header[3] = next(names)
    return array.array("I", header + result).tobytes()


@pytest.fixture
def on_metal(open_device, monkeypatch):
    adapter, create = choice.choose_adapter(None), direct.DirectDriver.create_pipeline
    monkeypatch.setattr(
        direct.DirectDriver, "create_pipeline", lambda self, code, *rest: create(self, as_for_metal(code), *rest)
    )
    devices = []

    def opened(profile, driver_id=14):
        changed = dataclasses.replace(adapter, driver_id=driver_id, driver_version=10300)
        monkeypatch.setattr(choice, "choose_adapter", lambda wanted: changed)
        devices.append(open_device("direct", profile))
        return devices[-1]

    yield opened
    for device in devices:
        device.close()


def signed_pairs(dtype):
    values = np.array([0, 1.5, 1e-30, 3], dtype)
    return np.meshgrid(*[np.concatenate([values, -values])] * 2)


def test_the_stand_in_loses_negative_zero(on_metal):
    a, b = signed_pairs("f4")
    with on_metal("full", driver_id=0):
        assert (np.signbit(krnl.multiply(a, b).numpy()) != np.signbit(a * b)).any()


@pytest.mark.parametrize(
    ("profile", "dtypes", "names"), [("full", ["f2", "f4", "f8"], ["sin", "tanh"]), ("minimal", ["f4"], [])]
)
def test_negative_zero_survives_on_moltenvk(on_metal, profile, dtypes, names):
    with on_metal(profile):
        for dtype in dtypes:
            a, b = signed_pairs(dtype)
            assert_same(krnl.multiply(a, b), a * b)
        zeros = np.float32([0.0, -0.0])
        for name in names:
            assert_same(getattr(krnl, name)(zeros), zeros)


@pytest.mark.toolchain
@pytest.mark.parametrize("float64", [False, True])
def test_the_kernels_for_moltenvk_are_valid_and_have_no_product(float64):
    for name in ("probe", "pow_f64", "gelu_f16", "lgamma_f32", "add_i32"):
        (file,) = resources.PREBUILT.glob(f"{name}.*.spv")
        code = adapted(file.read_bytes(), Features(float64=float64), driver_id=MOLTENVK)
        subprocess.run(["spirv-val", "--target-env", "vulkan1.1", "-"], input=code, check=True)
        assert b"OpFMul" not in subprocess.run(["spirv-dis", "-"], input=code, check=True, capture_output=True).stdout
