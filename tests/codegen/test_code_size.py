"""Software f64 stays short once a driver has inlined it, and gives the same bits in either form."""

import contextlib
import functools

import numpy as np
import pytest

import krnl
from krnl._codegen import cache
from krnl._codegen.spirv import code_size, f64_arithmetic
from krnl._codegen.spirv.module import DONT_UNROLL, UNROLL, Module, Op, opcode_of
from krnl._core.primitive import PRIMITIVES
from krnl._launch import pipelines
from krnl._primitives import catalog  # noqa: F401  It loads the primitives.
from krnl._runtime.capabilities import NVIDIA, TURNIP, Features
from tests.support import assert_same, hard_values

# Adreno's compiler, the slowest of `make vendors`, takes about 2 s over so many.
MAX_INSTRUCTIONS = 60_000
CONSTANTS = (128, False, False, True)


@functools.cache
def kernels():
    return {spec.name: spec for _, spec in PRIMITIVES["map"].prebuilt()}


def in_software(name, repeats=1, limits_loops=False):
    code = cache.load(kernels()[name].kernel)[0]
    return Module(f64_arithmetic.choose(code, True, (*CONSTANTS, repeats), limits_loops))


def inlined_size(module):
    @functools.cache
    def size(name):
        return len(module.functions[name]) + sum(size(call[3]) for call in module.calls(name))

    return size(module.entry_point)


@pytest.mark.parametrize("limits_loops", [False, True])
@pytest.mark.parametrize("name", ["gelu_f64", "digamma_f64", "sin_f64", "asin_c128", "pow_c128"])
def test_the_longest_ops_are_short(name, limits_loops):
    assert inlined_size(in_software(name, limits_loops=limits_loops)) < MAX_INSTRUCTIONS


@pytest.mark.parametrize("name", ["gelu_f64", "erfinv_f64", "atanh_f64"])
def test_adreno_gets_subroutines_sooner(name):
    code = cache.load(kernels()[name].kernel)[0]
    adreno, nvidia = (Module(pipelines.adapted(code, Features(), x, (*CONSTANTS, 1))) for x in (TURNIP, NVIDIA))
    assert 3 * inlined_size(adreno) < inlined_size(nvidia)


def controls(module):
    return [x[3] for body in module.functions.values() for x in body if opcode_of(x) == Op.LOOP_MERGE]


def test_polynomials_are_rolled_only_in_software():
    native = Module(f64_arithmetic.choose(cache.load(kernels()["exp_f64"].kernel)[0], False))
    assert set(controls(native)) == {UNROLL}
    assert controls(in_software("exp_f64")).count(DONT_UNROLL) == 2  # And the loop over a vector.


def test_a_loop_of_a_few_operations_is_unrolled():
    assert DONT_UNROLL not in controls(in_software("add_f64"))
    assert DONT_UNROLL in controls(in_software("add_f64", repeats=8))


def test_calls_that_the_constants_rule_out_are_dropped():
    """A sweep has a call for each of up to 16 states that it may combine, and each of these has an exponential."""
    spec = next(spec for _, spec in PRIMITIVES["reduce"].prebuilt() if spec.name == "logsumexp_f64")
    code = cache.load(spec.kernel)[0]

    def size(repeats):
        constants = (spec.specialization | {"WIDTH": 2, "REPEATS": repeats}).values()
        return inlined_size(Module(f64_arithmetic.choose(code, True, (*CONSTANTS, *constants))))

    assert 1.5 * size(1) < size(8)


def test_no_subroutines_where_lavapipe_would_end_their_loop():
    assert inlined_size(in_software("pow_c128", repeats=16)) < MAX_INSTRUCTIONS
    assert inlined_size(in_software("pow_c128", repeats=16, limits_loops=True)) > MAX_INSTRUCTIONS


def test_subroutines_keep_the_bits(open_device, monkeypatch):
    """The remainder has a loop, an output parameter, early returns, and calls that floor_divide shares."""
    values = hard_values(np.dtype("f8"))
    x, y = np.random.default_rng(0).choice(values, (2, 4000))
    monkeypatch.setattr(code_size, "MAX_INLINED", 2)
    with open_device("direct", "minimal") as device, np.errstate(all="ignore"):
        for name in ("remainder", "floor_divide"):
            assert_same(getattr(krnl, name)(x, y), getattr(np, name)(x, y))
    device.close()


@pytest.mark.slow
def test_adrenos_subroutines_keep_the_bits(open_device, monkeypatch):
    x = np.concatenate([hard_values(np.dtype("f8")), np.random.default_rng(0).uniform(-2, 2, 2000)])

    def results():
        with contextlib.closing(open_device("direct", "minimal")) as device, device:
            unary = [krnl.expm1, krnl.sinh, krnl.cosh, krnl.atanh, krnl.erfc, krnl.erfinv, krnl.gelu]
            return [y.numpy() for y in (*(op(x) for op in unary), krnl.atan2(x, x[::-1]), krnl.lerp(x, x[::-1], -x))]

    inlined = results()
    monkeypatch.setattr(code_size, "MAX_INLINED", code_size.MAX_INLINED_ON_ADRENO)
    for got, expected in zip(results(), inlined, strict=True):
        assert_same(got, expected)
