"""What a device enables and reports, and kernels that need it."""

import pickle

import pytest

from krnl._base.shader_interface import Needs, Signature
from krnl._runtime import capabilities, choice
from krnl._runtime.capabilities import Features
from krnl._runtime.drivers import feature_chain, offered, vk
from tests.support import VALIDATION, run_python, subgroups
from tests.support.devices import DRIVERS


@pytest.mark.toolchain
@pytest.mark.parametrize("driver", DRIVERS)
def test_a_kernel_with_subgroups_and_16_bit_storage(open_device, driver):
    device = open_device(driver, "full")
    assert device.features.storage_16bit
    subgroups.check(device)
    device.close()


@pytest.mark.slow
@pytest.mark.toolchain
@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize(("minor", "spirv"), [(1, (1, 3)), (3, (1, 6))])
def test_it_is_valid_with_an_old_and_a_new_loader(driver, minor, spirv):
    code = f"""
        import krnl, tests.support.subgroups
        from krnl._runtime.drivers import adapters
        adapters.instance_version = lambda: 1 << 22 | {minor} << 12
        device = krnl.Device(driver={driver!r})
        assert device.features.spirv_version == {spirv}
        tests.support.subgroups.check(device)
    """
    assert run_python(code, environment=VALIDATION) == ""


@pytest.mark.slow
@pytest.mark.toolchain
@pytest.mark.parametrize("driver", DRIVERS)
def test_the_subgroup_size_reaches_vulkan(driver):
    """The validation layer objects to a workgroup that cannot be made of such subgroups."""
    code = f"""
        import contextlib, krnl, tests.support.subgroups
        device = krnl.Device(driver={driver!r})
        with device._engine as engine, contextlib.suppress(krnl.DeviceError):
            kernel = tests.support.subgroups.kernel((1, 3))
            device._executor.pipelines.get(kernel, device.features.subgroup_size + 1, {{}}, False)
    """
    assert "VkPipelineShaderStageCreateInfo-pNext-02757" in run_python(code, environment=VALIDATION)


def test_only_a_kernel_that_needs_full_subgroups_gets_a_size():
    features, plain = Features(subgroup_size=32), Signature(2, 1)
    assert capabilities.pipeline_signature(features, Needs(), plain) == plain
    full = Needs(frozenset({"computeFullSubgroups"}))
    assert capabilities.pipeline_signature(features, full, plain) == Signature(2, 1, subgroup_size=32)


def test_each_unmet_need_is_named():
    needs = Needs(frozenset({"shaderInt8"}), frozenset({"VK_KHR_8bit_storage"}), (1, 5), True, frozenset({"vote"}))
    names = ["shaderInt8", "VK_KHR_8bit_storage", "subgroup vote", "SPIR-V 1.5"]
    assert capabilities.lacking(Features(), needs) == names
    assert capabilities.lacking(Features(), Needs()) == []
    ample = Features(
        enabled=needs.features, extensions=needs.extensions, spirv_version=(1, 6), subgroup_operations={"vote"}
    )
    assert capabilities.lacking(ample, needs) == []


def test_a_feature_goes_with_those_that_it_requires():
    offered = {"shaderInt8", "vulkanMemoryModel", "cooperativeMatrix", "cooperativeMatrixReductions"}
    assert feature_chain.usable(offered) == {"shaderInt8"}
    offered.add("vulkanMemoryModelDeviceScope")
    assert feature_chain.usable(offered) == offered


@pytest.mark.parametrize(
    ("feature", "name"),
    [
        ("shaderFloat64", "Features"),
        ("shaderInt16", "Features"),
        ("storageBuffer16BitAccess", "16BitStorageFeatures"),
        ("storageBuffer8BitAccess", "8BitStorageFeatures"),
        ("shaderInt8", "ShaderFloat16Int8Features"),
        ("vulkanMemoryModelDeviceScope", "VulkanMemoryModelFeatures"),
        ("computeFullSubgroups", "SubgroupSizeControlFeatures"),
        ("maintenance4", "Maintenance4Features"),
        ("cooperativeMatrix", "CooperativeMatrixFeaturesKHR"),
    ],
)
def test_the_chain_agrees_with_vulkans_header(feature, name):
    chain = feature_chain.Chain([feature])
    if name == "Features":
        struct, name = vk.ffi.cast("VkPhysicalDeviceFeatures2 *", chain.pointer), "Features2"
        booleans = struct.features
    else:
        struct = vk.ffi.cast(f"VkPhysicalDevice{name} *", chain.pointer.pNext)
        booleans = struct[0]
    stype = vk.ffi.string(vk.ffi.cast("VkStructureType", struct.sType))
    assert stype.replace("_", "") == f"VkStructureTypePhysicalDevice{name}".upper()
    fields = [field for field, _ in vk.ffi.typeof(booleans).fields if field not in ("sType", "pNext")]
    assert [field for field in fields if getattr(booleans, field)] == [feature]
    assert len(fields) == feature_chain.FEATURES[feature].struct.booleans


def test_only_plain_subgroup_shapes_of_usable_dtypes_are_reported(monkeypatch):
    f16, f32, i8, i32, u8, bf16, fp8 = 0, 1, 3, 5, 7, 1000141000, 1000491002
    rows = [  # k, the types of A, B, C and the result, saturation, and scope.
        (16, f16, f16, f32, f32, 0, 3),
        (16, bf16, bf16, f32, f32, 0, 3),
        (1, f16, f16, f32, f32, 0, 2),
        (2, f16, f16, f16, f32, 0, 3),
        (3, i8, u8, i32, i32, 0, 3),
        (4, i8, i8, i32, i32, 1, 3),
        (5, fp8, fp8, f32, f32, 0, 3),
    ]

    def fill(handle, count, items):
        count[0] = len(rows)
        for at, row in enumerate(rows if items else ()):
            items[at] = (items[at].sType, vk.NULL, 16, 8, *row)

    monkeypatch.setattr(vk, "function", lambda instance, name: fill)
    enabled = frozenset({"cooperativeMatrix", "shaderFloat16", "shaderInt8"})
    assert offered._matrix_shapes(None, None, enabled) == ((16, 8, 16, "f16", "f32"),)
    with_bf16 = offered._matrix_shapes(None, None, enabled | {"shaderBFloat16CooperativeMatrix"})
    assert [shape.input for shape in with_bf16] == ["f16", "bf16"]


@pytest.mark.device
def test_an_adapter_tells_its_vendor_and_driver():
    adapter = choice.choose_adapter(None)
    assert adapter.driver_id > 0
    assert f"(vendor {adapter.vendor_id:#x}," in adapter.driver_description()


def test_a_pickle_from_before_subgroups_were_reported():
    old = Features(float64=True)
    for name in list(vars(old)):
        if name not in (
            "float64",
            "float_controls",
            "fused_fma",
            "exact_half_packing",
            "float64_subnormals",
            "emulated",
        ):
            del vars(old)[name]
    assert pickle.loads(pickle.dumps(old)) == Features(float64=True)
