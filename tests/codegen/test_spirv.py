"""The SPIR-V that drivers are given is valid Vulkan 1.1, and uses only what their device has enabled."""

import functools
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from krnl._base import resources
from krnl._codegen import cache, compiler, kernel
from krnl._launch import matrix_units
from krnl._launch.pipelines import adapted
from krnl._primitives import catalog
from krnl._runtime.capabilities import Features
from krnl._table import shaders

pytestmark = pytest.mark.toolchain
MODES = ("DenormPreserve", "RoundingModeRTE", "SignedZeroInfNanPreserve")
PROFILES = {
    "full": Features(float64=True, float_controls=frozenset((mode, width) for mode in MODES for width in (32, 64))),
    "full without Float64": Features(float_controls=frozenset((mode, 32) for mode in MODES)),
    "minimal": Features(),
}
FUNCTION, CALL, BARRIER, RETURNS, SIGNED_REMAINDERS = 54, 57, 224, (253, 254), (138, 139)
ARM = 0x13B5  # Its PCI vendor id.
SAMPLE = ("probe", "copy_words", "cast_f64_bf16", "abs_f64", "add_f64", "fma_f64", "pow_f64", "exp_f16", "pow_i64")


def prebuilt_file(name):
    (file,) = resources.PREBUILT.glob(f"{name}.*.spv")
    return file


def run(*command, code):
    result = subprocess.run([*command, "-"], input=code, capture_output=True, timeout=60)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


def check(file, features):
    code = adapted(file.read_bytes(), features)
    assert run("spirv-val", "--target-env", "vulkan1.1", code=code) == "", file.name
    # spirv-val knows no device, so it accepts any capability that Vulkan has.
    enabled = {"Shader", *(mode for mode, _ in features.float_controls), *["Float64"] * features.float64}
    assert set(re.findall(r"OpCapability (\w+)", run("spirv-dis", code=code))) <= enabled, file.name


def compiled(body):
    source = "#version 430\nlayout(binding = 0) buffer B { int n; };\nvoid wait() { barrier(); }\n"
    example = kernel.Kernel("example", f"{source}void main() {{ {body} }}", kernel.Signature(1, 0))
    return compiler.compile_kernel(example, compiler.find())


def instructions(code):
    words, at = memoryview(code).cast("I"), 5
    while at < len(words):
        yield words[at] & 0xFFFF, words[at : at + 4]
        at += words[at] >> 16


def has_signed_remainder(code):
    return any(opcode in SIGNED_REMAINDERS for opcode, _ in instructions(code))


def returns_before_a_barrier(code):
    steps = {}  # Of each function: a return, a barrier, or the function that it calls.
    for opcode, words in instructions(code):
        if opcode == FUNCTION:
            body = steps[words[2]] = []
        elif opcode in (CALL, BARRIER, *RETURNS):
            body.append(words[3] if opcode == CALL else "barrier" if opcode == BARRIER else "return")

    @functools.cache
    def waits(step):
        return step == "barrier" or any(map(waits, steps.get(step, ())))

    return any(any(map(waits, body[body.index("return") :])) for body in steps.values())


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("name", SAMPLE)
def test_a_sample_of_the_base_set(name, profile):
    check(prebuilt_file(name), PROFILES[profile])


@functools.cache
def files_with_needs():
    """The prebuilt kernels that only some devices get."""
    kernels = (make() for _, make in catalog.prebuilt())
    files = {resources.PREBUILT / cache.prebuilt_file(each): each.needs for each in kernels}
    return [file for file, needs in files.items() if kernel.glsl_extensions(needs) and compiler.can_compile(needs)]


@pytest.mark.slow
def test_the_kernels_of_the_faster_tiers():
    """Only a validator as recent as their compiler knows them, and conda-forge puts one beside it."""
    validator = shutil.which("spirv-val", path=Path(compiler.find()).parent) or "spirv-val"
    for file in files_with_needs():
        code = adapted(file.read_bytes(), PROFILES["full"])
        assert run(validator, "--target-env", "vulkan1.3", code=code) == "", file.name


@pytest.mark.slow
@pytest.mark.parametrize("profile", PROFILES)
def test_the_whole_base_set(profile):
    files = set(resources.PREBUILT.glob("*.spv")) - set(files_with_needs())
    if not PROFILES[profile].float64:
        files.remove(prebuilt_file("probe_f64"))  # It tries the device's own doubles.
        files -= set(resources.PREBUILT.glob("*_native*.spv"))  # Their needs say Float64, so no such device gets them.
    for file in sorted(files):
        check(file, PROFILES[profile])


def test_a_device_gets_only_its_own_kind_of_f64():
    code = prebuilt_file("multiply_f64").read_bytes()
    native, software = (run("spirv-dis", code=adapted(code, PROFILES[name])) for name in ("full", "minimal"))
    assert "OpFMul %double" in native
    assert "OpUMulExtended" not in native
    assert "OpUMulExtended" in software
    assert "%double" not in software
    assert native.count("NoContraction") == len(re.findall(r"OpF(?:Add|Sub|Mul) | Fma ", native))


def test_no_kernel_takes_a_signed_remainder():
    """Vulkan leaves it undefined for negative operands."""
    assert has_signed_remainder(compiled("n %= 3;"))
    assert [file.name for file in resources.PREBUILT.glob("*.spv") if has_signed_remainder(file.read_bytes())] == []


def test_no_kernel_for_mali_returns_before_a_barrier():
    """That hangs Mali GPUs, which get no kernel for matrix units."""
    assert returns_before_a_barrier(compiled("if (n > 0) return; wait();"))
    assert not returns_before_a_barrier(compiled("wait(); if (n > 0) return; n++;"))
    returning = [file for file in resources.PREBUILT.glob("*.spv") if returns_before_a_barrier(file.read_bytes())]
    assert [file.name for file in returning if not file.name.startswith("attention_matrix_")] == []
    assert ARM not in {vendor for vendor, _ in matrix_units.ALLOWED}


def test_only_the_primitives_and_the_probe_use_double():
    """Any other use would be left without its type on a device that lacks Float64."""
    code = {file: re.sub(r"//.*", "", text) for file, text in shaders.library().files.items()}
    users = {file for file, text in code.items() if re.search(r"\b(double|dvec[234])\b[( ]|\dLF\b", text)}
    assert users == {"math/f64/primitives.glsl", "kernels/probe.comp"}
