"""A kernel with needs: it sums 16-bit integers over each subgroup."""

import numpy as np

import krnl
from krnl._base.shader_interface import Needs
from krnl._codegen.kernel import KernelSpec
from krnl._launch.plan import Dispatch, KernelPlan
from krnl._runtime import capabilities
from krnl._table import shaders

TEMPLATE = """{% extends "lib/base.jinja" %}{% block kernel %}
layout(binding = 0) buffer Elements { uint16_t elements[]; };
void main() {
    uint at = launch.start0 + gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
    elements[at] = uint16_t(subgroupAdd(uint(elements[at])));
}
{% endblock %}"""
INVOCATIONS = 128


def kernel(spirv):
    shaders.library().files["kernels/subgroup_sums.comp"] = TEMPLATE
    features = frozenset({"storageBuffer16BitAccess", "computeFullSubgroups"})
    needs = Needs(features, spirv=spirv, subgroup_operations=frozenset({"arithmetic"}))
    return KernelSpec("subgroup_sums", "subgroup_sums", 1, needs=needs)


def check(device):
    """Run it as the oldest and as the latest SPIR-V that the device takes."""
    features, executor = device.features, device._executor
    for version in ((1, 3), features.spirv_version):
        assert capabilities.lacking(features, kernel(version).needs) == []
        values = np.arange(INVOCATIONS, dtype=np.uint16) * 3
        x = krnl.asarray(values, device=device)
        with device._engine:
            plan = KernelPlan([Dispatch(kernel(version), [x._view.operand(0)], {}, 1, INVOCATIONS)])
            executor.run(executor.link(plan), [x._view.storage.address], b"")
        assert x.tolist() == values.reshape(-1, features.subgroup_size).sum(1).repeat(features.subgroup_size).tolist()
