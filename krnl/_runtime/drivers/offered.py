"""Asking a physical device for its optional abilities: features, subgroups, matrix shapes and float controls."""

from __future__ import annotations

import functools
from typing import Any

from ..._base.shader_interface import SUBGROUP_OPERATIONS
from ..capabilities import SWIFTSHADER, Features, MatrixShape
from . import feature_chain, vk
from .vk import lib

_SPIRV_VERSIONS = {(1, 1): (1, 3), (1, 2): (1, 5), (1, 3): (1, 6)}  # By Vulkan's version.
_FLOAT_CONTROLS = "VK_KHR_shader_float_controls"
# By VkComponentTypeKHR: the dtype, and the feature that a matrix of it needs.
_MATRIX_DTYPES = {
    0: ("f16", "shaderFloat16"),
    1: ("f32", "cooperativeMatrix"),
    2: ("f64", "shaderFloat64"),
    3: ("i8", "shaderInt8"),
    4: ("i16", "shaderInt16"),
    5: ("i32", "cooperativeMatrix"),
    7: ("u8", "shaderInt8"),
    8: ("u16", "shaderInt16"),
    9: ("u32", "cooperativeMatrix"),
    1000141000: ("bf16", "shaderBFloat16CooperativeMatrix"),
}


def features(instance: Any, handle: Any, version: tuple[int, int], extensions: set[str], driver_id: int) -> Features:
    """Return all the features that krnl can enable on a device."""
    if driver_id == SWIFTSHADER:  # With float controls its optimizer stalls on software f64. It is right without.
        extensions = extensions - {_FLOAT_CONTROLS}
    offered = feature_chain.offered(handle, version, extensions)
    if "subgroupSizeControl" in offered:
        stages = vk.properties(handle, "PhysicalDeviceSubgroupSizeControlProperties").requiredSubgroupSizeStages
        if not stages & lib.VK_SHADER_STAGE_COMPUTE_BIT:
            offered.remove("subgroupSizeControl")
    enabled = feature_chain.usable(offered)
    subgroups = vk.properties(handle, "PhysicalDeviceSubgroupProperties")
    operations = subgroups.supportedOperations if subgroups.supportedStages & lib.VK_SHADER_STAGE_COMPUTE_BIT else 0
    return Features(
        float64="shaderFloat64" in enabled,
        float_controls=_float_controls(handle) if _FLOAT_CONTROLS in extensions else frozenset(),
        subgroup_size=subgroups.subgroupSize,
        subgroup_operations=frozenset(name for bit, name in enumerate(SUBGROUP_OPERATIONS) if operations >> bit & 1),
        matrix_shapes=_matrix_shapes(instance, handle, enabled) if "cooperativeMatrix" in enabled else (),
        enabled=enabled,
        extensions=frozenset(extensions & {_FLOAT_CONTROLS, *feature_chain.extensions_of(enabled)}),
        spirv_version=_SPIRV_VERSIONS[version],
    )


def _matrix_shapes(instance: Any, handle: Any, enabled: frozenset[str]) -> tuple[MatrixShape, ...]:
    fill = vk.function(instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR")
    if not fill:
        return ()
    stype = lib.VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR
    offered = vk.listing("CooperativeMatrixPropertiesKHR", functools.partial(fill, handle), sType=stype)
    dtypes = {number: name for number, (name, feature) in _MATRIX_DTYPES.items() if feature in enabled}
    shapes = (
        MatrixShape(shape.MSize, shape.NSize, shape.KSize, dtypes[shape.AType], dtypes[shape.CType])
        for shape in offered
        if shape.scope == lib.VK_SCOPE_SUBGROUP_KHR and not shape.saturatingAccumulation
        if shape.AType == shape.BType and shape.CType == shape.ResultType
        if shape.AType in dtypes and shape.CType in dtypes
    )
    return tuple(dict.fromkeys(shapes))


def _float_controls(handle: Any) -> frozenset[tuple[str, int]]:
    offered = vk.properties(handle, "PhysicalDeviceFloatControlsProperties")
    # Which widths must share a mode, by VkShaderFloatControlsIndependence.
    separate = [(32,), (64,)]
    groups = ([(32,), (16, 64)], separate, [(16, 32, 64)])
    by_mode = {
        "SignedZeroInfNanPreserve": separate,
        "DenormPreserve": groups[offered.denormBehaviorIndependence],
        "RoundingModeRTE": groups[offered.roundingModeIndependence],
    }
    return frozenset(
        (mode, width)
        for mode, mode_groups in by_mode.items()
        for group in mode_groups
        if all(getattr(offered, f"shader{mode}Float{width}") for width in group)
        for width in group
    )
