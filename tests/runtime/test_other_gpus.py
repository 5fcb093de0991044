"""What other makers' drivers report or refuse. A Vulkan layer stands in for them, beneath both of krnl's drivers."""

import json
import os
import subprocess

import pytest

import krnl
from krnl._runtime import choice
from krnl._runtime.drivers import adapters, vk
from tests.support import ROOT, run_python

MIB, GIB = 1 << 20, 1 << 30
INTEGRATED, DISCRETE = 1, 2
LOCAL, MAPPED, CACHED = 1, 6, 8


@pytest.fixture(scope="module")
def under_layer(tmp_path_factory):
    folder, name = tmp_path_factory.mktemp("layer"), "VK_LAYER_KRNL_other_gpus"
    library = str(folder / "other_gpus.so")
    subprocess.run(["cc", "-shared", "-fPIC", ROOT / "tests/support/other_gpus.c", "-o", library], check=True)
    layer = {"name": name, "type": "GLOBAL", "library_path": library, "api_version": "1.3.0"}
    layer |= {"implementation_version": "1", "description": "Other GPUs"}
    (folder / "layer.json").write_text(json.dumps({"file_format_version": "1.1.0", "layer": layer}))
    chosen = {"VK_LAYER_PATH": str(folder), "VK_INSTANCE_LAYERS": name, "KRNL_DEVICE": str(krnl.devices()[0].index)}
    return lambda code, **environment: run_python(code, environment=chosen | environment)


FAILED_PIPELINES = """
    import os, krnl, pytest
    for driver in {drivers}:
        with krnl.Device(driver=driver):
            x = krnl.arange(3, dtype="i32")
            x += x
            for (name, result), call in zip({faults}, (krnl.neg, krnl.abs, krnl.sign)):
                os.environ[name] = result
                pytest.raises(krnl.CompileError, call, x).match("cannot compile")
                del os.environ[name]
            assert (x * x).tolist() == [0, 4, 16]
"""


@pytest.mark.device
@pytest.mark.toolchain
def test_a_failed_pipeline_leaves_the_device_and_its_work(under_layer):
    # The first is MoltenVK's result for a shader that Metal rejects. The second is no error code.
    faults = [("STAND_IN_PIPELINE", "-3"), ("STAND_IN_PIPELINE", "5"), ("STAND_IN_MODULE", "-1000012000")]
    under_layer(FAILED_PIPELINES.format(drivers=["kompute", "direct"], faults=faults))


@pytest.mark.device
@pytest.mark.toolchain
@pytest.mark.slow
def test_a_failed_pipeline_on_a_stock_kompute(under_layer):
    code = FAILED_PIPELINES.format(drivers=["kompute"], faults=[("STAND_IN_PIPELINE", "-3")])
    under_layer(code, PYTHONPATH=os.pathsep.join([str(ROOT / "build/stock-kompute"), "."]))


@pytest.mark.slow
@pytest.mark.device
@pytest.mark.toolchain
def test_moltenvk_before_1_3_is_refused(under_layer):
    code = """
        import os, krnl, pytest
        from krnl._runtime.drivers import adapters
        os.environ["STAND_IN_MOLTENVK"] = "10211"
        assert krnl.devices()
        pytest.raises(krnl.DeviceError, krnl.ones, 1).match(r"MoltenVK 1\\.2\\.11 .* install 1\\.3\\.0 or later")
        os.environ["STAND_IN_MOLTENVK"] = "10300"
        adapters.find.cache_clear()
        assert (krnl.ones(1, "f32") * -0.0).tobytes() == bytes([0, 0, 0, 128])
        assert krnl.default_device()._engine.driver_id == 14
    """
    under_layer(code)


@pytest.mark.device
@pytest.mark.toolchain
def test_an_integrated_gpu_fills_the_hosts_heap_too(under_layer):
    code = """
        import krnl, pytest
        MIB = 1 << 20
        for driver in ("kompute", "direct"):
            with krnl.Device(driver=driver) as device:
                assert device.memory.limit == (128 + 384) * MIB
                arrays = [krnl.empty(8 * MIB, "i32") for _ in range(4)]
                is_local = lambda: [x._view.storage.blocks[0].buffer.mapped is None for x in arrays]
                assert is_local()[0] and not is_local()[-1]
                with pytest.raises(krnl.OutOfMemoryError):
                    while True:
                        arrays.append(krnl.empty(8 * MIB, "i32"))
                # Both heaps are full. Staging has up to 96 MiB of the host's, and Kompute four bytes of the other.
                assert len(arrays) >= 12 and sum(is_local()) == {"kompute": 3, "direct": 4}[driver], is_local()
                for number, x in enumerate(arrays):
                    x[-5:] = number
                arrays[3][-5:] += arrays[-1][-5:]
                assert [x[-1].item() for x in arrays[2:5]] == [2, 3 + len(arrays) - 1, 4]
            device.close()
    """
    under_layer(code, STAND_IN_TYPE=str(INTEGRATED))


class Reporting:
    """The Vulkan loader, with one device repeated: each time of the next kind, with the next heaps and types."""

    def __init__(self, *devices):
        self._devices, self._handle = list(devices), choice.choose_adapter(None).handle

    def __getattr__(self, name):
        return getattr(vk.lib, name)

    def vkEnumeratePhysicalDevices(self, instance, count, handles):
        count[0] = len(self._devices)
        if handles != vk.NULL:
            handles[0 : count[0]] = [self._handle] * count[0]

    def vkGetPhysicalDeviceProperties(self, handle, properties):
        vk.lib.vkGetPhysicalDeviceProperties(handle, properties)
        properties.deviceType = self._devices[0][0]

    def vkGetPhysicalDeviceMemoryProperties(self, handle, memory):
        _, heaps, types = self._devices.pop(0)
        memory[0] = len(types), types, len(heaps), heaps


def found(monkeypatch, *devices):
    monkeypatch.setattr(adapters, "lib", Reporting(*devices))
    return adapters.find.__wrapped__()


CARVED_OUT = [(512 * MIB, LOCAL), (8 * GIB, 0)], [(LOCAL, 0), (MAPPED, 1), (MAPPED | CACHED, 1)]


@pytest.mark.device
@pytest.mark.parametrize(
    ("device", "total", "overflow"),
    [
        ((INTEGRATED, *CARVED_OUT), 8 * GIB + 512 * MIB, 8 * GIB),
        ((DISCRETE, *CARVED_OUT), 512 * MIB, 0),
        ((INTEGRATED, [(8 * GIB, LOCAL)], [(LOCAL, 0), (LOCAL | MAPPED | CACHED, 0)]), 8 * GIB, 0),
    ],
    ids=["carved-out", "discrete", "unified"],
)
def test_the_heaps_that_count(monkeypatch, device, total, overflow):
    (adapter,) = found(monkeypatch, device)
    assert (adapter.info.memory_bytes, adapter.overflow_bytes) == (total, overflow)


@pytest.mark.device
def test_a_device_with_no_local_heap_hides_no_other(monkeypatch):
    (adapter,) = found(monkeypatch, (INTEGRATED, [(GIB, 0)], [(MAPPED, 0)]), (DISCRETE, *CARVED_OUT))
    assert (adapter.info.kind, adapter.info.index, adapter.vulkan_index) == ("discrete", 0, 1)
