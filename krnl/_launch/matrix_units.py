"""Matrix units: what a kernel needs in order to use KHR cooperative matrices, and where they are worth using."""

from __future__ import annotations

from typing import NamedTuple

from .._base.dtypes import BF16, F16, DType
from .._base.shader_interface import Needs
from .._runtime.capabilities import Features, lacking


class MatrixUnits(NamedTuple):
    """One full subgroup multiplies an m × k by a k × n matrix, and adds the product to sums in f32."""

    m: int
    n: int
    k: int
    subgroup_size: int
    needs: Needs
    glsl: str  # The type of the inputs' elements.


def _needs(*features: str) -> Needs:
    common = {"cooperativeMatrix", "vulkanMemoryModel", "storageBuffer16BitAccess", "computeFullSubgroups"}
    return Needs(frozenset({*common, *features}), allows_contraction=True, subgroup_operations=frozenset({"basic"}))


NEEDS = {F16: _needs("shaderFloat16"), BF16: _needs("shaderBFloat16Type", "shaderBFloat16CooperativeMatrix")}
GLSL_TYPES = {F16: "float16_t", BF16: "bfloat16_t"}

# By PCI vendor and VkDriverId. Having the extension proves nothing: AMD's own drivers emulate it on cards with no
# such units, Intel's Arc A is far slower with it, and Adreno gives wrong results.
ALLOWED = {
    (0x10DE, 4): "NVIDIA's own driver",
    (0x10DE, 24): "NVK",
    (0x1002, 3): "RADV",
    (0x10005, 13): "lavapipe",
}
_USUAL_SIDE = 16  # What kernels are tuned for.


def offered(features: Features, dtype: DType) -> MatrixUnits | None:
    """The shape that kernels would use for inputs of this dtype, if the device claims to have one."""
    if dtype not in NEEDS or lacking(features, NEEDS[dtype]):
        return None
    # Kernels move rows in parts of 16 bytes.
    sides = [
        m for m, n, k, *kinds in features.matrix_shapes if m == n == k and m % 8 == 0 and kinds == [dtype.name, "f32"]
    ]
    if not sides:
        return None
    side = _USUAL_SIDE if _USUAL_SIDE in sides else max(sides)
    return MatrixUnits(side, side, side, features.subgroup_size, NEEDS[dtype], GLSL_TYPES[dtype])
