"""A shortcut is taken only if the probe ran and saw it work."""

import dataclasses
import re

import pytest

import krnl
from krnl._codegen import cache, compiler
from krnl._launch.executor import Executor
from krnl._launch.probes import arithmetic as probe
from krnl._launch.probes import storage as storage_probe

# Doubles make an f32 fma that is fused on any device. Each fault spoils only what no float control covers.
FUSED = "float(double(a) * double(b) + double(c))"
FAULTS = {
    "none": "bits",
    "-0": "bits == 0x80000000u ? 0u : bits",
    "infinity": "bits == 0x7F800000u ? 0x7F7FFFFFu : bits",
    "NaN": "(bits << 1) > 0xFF000000u ? 0u : bits",
}


def probed(device, **changes):
    with device._engine as engine:
        before = dataclasses.replace(stats := engine.stream.stats)
        features = probe.probed(engine, dataclasses.replace(device.features, **changes))
        stats.dispatches, stats.submits = before.dispatches, before.submits
    return features


def shortcuts(features):
    return features.fused_fma, features.exact_half_packing, features.float64_subnormals


def test_a_sound_fma_fails_only_by_rounding_twice(full_device, monkeypatch):
    """Without the trials of its rounding, the device's own fma passes, in both widths."""

    def load(kernel):
        source, count = re.subn(r"if \(fma\(1\.0.*\n", "\n", kernel.source)
        assert count == 1 + full_device.features.float64
        return compiler.compile_kernel(dataclasses.replace(kernel, source=source), compiler.find()), False

    monkeypatch.setattr(cache, "load", load)
    assert probed(full_device).fused_fma


@pytest.mark.parametrize("fault", FAULTS)
def test_fma_must_keep_special_values(full_device, monkeypatch, fault):
    own = f"""float own_fma(float a, float b, float c) {{
        uint bits = floatBitsToUint({FUSED});
        return uintBitsToFloat({FAULTS[fault]});
    }}
    #define fma own_fma
    layout(binding = 0)"""

    def load(kernel):
        changed = dataclasses.replace(kernel, source=kernel.source.replace("layout(binding = 0)", own))
        return compiler.compile_kernel(changed, compiler.find()), False

    monkeypatch.setattr(cache, "load", load)
    assert probed(full_device, float64=False).fused_fma == (fault == "none")


@pytest.mark.parametrize("fault", ["no pipeline", "no dispatch", "half of the groups"])
def test_a_probe_that_did_not_run_enables_nothing(full_device, monkeypatch, fault):
    def refuse(*arguments):
        raise krnl.CompileError("refused")

    def half(launches, dispatch=full_device._engine.stream.dispatch):
        dispatch([dataclasses.replace(x, groups_x=x.groups_x // 2) for x in launches])

    assert any(shortcuts(full_device.features))
    monkeypatch.setattr(
        *{
            "no pipeline": (full_device._engine, "create_pipeline", refuse),
            "no dispatch": (Executor, "run", lambda *arguments: None),
            "half of the groups": (full_device._engine.stream, "dispatch", half),
        }[fault]
    )
    assert not any(shortcuts(probed(full_device)))


@pytest.mark.parametrize("store", ["", "uint8_t(", "uint16_t("])
def test_narrow_storage_is_used_only_if_its_stores_are_right(full_device, monkeypatch, store):
    def load(kernel):
        source = kernel.source.replace(store, store + "1u + ") if store else kernel.source
        return compiler.compile_kernel(dataclasses.replace(kernel, source=source), compiler.find()), False

    assert full_device._executor.caps.has_narrow_storage
    monkeypatch.setattr(cache, "load", load)
    with full_device._engine as engine:
        features = storage_probe.probed(engine, full_device.features)
    assert features.storage_8bit == features.storage_16bit == (not store)
