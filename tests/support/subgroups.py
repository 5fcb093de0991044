"""A kernel with needs: it sums 16-bit integers over each subgroup."""

import struct

import numpy as np

from krnl._base.shader_interface import Needs, Signature
from krnl._codegen.kernel import Kernel
from krnl._launch.pipelines import Pipelines
from krnl._runtime import capabilities

SOURCE = """#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Launch { uint start; };
layout(binding = 0) buffer Elements { uint16_t elements[]; };
void main() {
    uint at = start + gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
    elements[at] = uint16_t(subgroupAdd(uint(elements[at])));
}
"""
INVOCATIONS = 128


def kernel(spirv):
    features = frozenset({"storageBuffer16BitAccess", "computeFullSubgroups"})
    needs = Needs(features, spirv=spirv, subgroup_operations=frozenset({"arithmetic"}))
    return Kernel("subgroup_sums", SOURCE, Signature(1, 1), needs)


def check(device):
    """Run it as the oldest and as the latest SPIR-V that the device takes."""
    features = device.features
    for version in ((1, 3), features.spirv_version):
        assert capabilities.lacking(features, kernel(version).needs) == []
        values = np.arange(INVOCATIONS, dtype=np.uint16) * 3
        sums = values.reshape(-1, features.subgroup_size).sum(1).repeat(features.subgroup_size)
        with device._engine as engine:
            pipelines = Pipelines(engine.driver, engine.stream, device.name, features, device.limits)
            storage = engine.pool.allocate(values.nbytes)
            (block,) = storage.blocks
            engine.staging.upload(values, storage)
            pipeline = pipelines.get(kernel(version), INVOCATIONS)
            engine.stream.dispatch(pipeline, (block.buffer,), struct.pack("I", block.offset // 2), 1, 0)
            engine.staging.download(storage, 0, values.view(np.uint8))
        assert values.tolist() == sums.tolist()
