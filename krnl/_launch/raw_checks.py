"""Refusing a user's own kernel that a device cannot run, since a driver may crash on one instead."""

from __future__ import annotations

from .._base.errors import CompileError, DeviceError
from .._base.shader_interface import Needs
from .._codegen.spirv import raw
from .._runtime.capabilities import Features, Limits, lacking

# The SPIR-V capabilities that kernels most often ask for.
_CAPABILITIES = {9: "float16_t", 11: "int64_t", 22: "int16_t", 39: "int8_t", 6033: "float atomics"}


def check(code: bytes, buffers: int, features: Features, limits: Limits) -> None:
    demands = raw.demands(code)
    if demands.resources > buffers + 1:
        raise CompileError("a raw kernel cannot declare buffers or uniforms; name them in inputs, outputs or params")
    if demands.sets_workgroup:
        raise CompileError("a raw kernel cannot declare its local_size; pass that as workgroup")
    if demands.other_capabilities:
        names = sorted(_CAPABILITIES.get(x, f"the SPIR-V capability {x}") for x in demands.other_capabilities)
        raise CompileError(
            f"a raw kernel may use no optional feature but double and subgroups, and this one needs {', '.join(names)}"
        )
    if demands.has_doubles and not features.float64:
        raise DeviceError("the raw kernel uses double, which this device lacks; use the type f64 and its routines")
    if missing := lacking(features, Needs(subgroup_operations=frozenset(demands.subgroup_operations))):
        raise DeviceError(f"the raw kernel needs {', '.join(missing)}, which this device lacks")
    if demands.shared_bytes > limits.shared_memory_bytes:
        raise DeviceError(
            f"the raw kernel has {demands.shared_bytes:,} bytes of shared memory, "
            f"and this device allows {limits.shared_memory_bytes:,}"
        )
