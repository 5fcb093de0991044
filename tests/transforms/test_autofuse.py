"""Plain calls that repeat share kernels, and nothing but the count of dispatches shows it."""

import threading

import numpy as np
import pytest

import krnl
from krnl._codegen import compiler
from tests.support import BF16, VALIDATION, assert_same, plain_programs, run_python
from tests.support.devices import DRIVERS
from tests.support.plain_programs import finish_merging

pytestmark = pytest.mark.usefixtures("merging")
ROUNDS = 5  # The last one finds its runs merged.


def numbers(*shape, dtype="f4", seed=0):
    return np.random.default_rng(seed).uniform(0.5, 2, shape).astype(dtype)


def merged(program, device):
    """The result and the dispatches of a program once its runs have been merged."""
    for _ in range(ROUNDS):
        finish_merging()
        before = device.stats.dispatches
        outcome = program(), device.stats.dispatches - before
    return outcome


def check_programs(open_pair, profile, dtype, seeds):
    counts = [plain_programs.compare(*open_pair(profile), seed, np.dtype(dtype)) for seed in seeds]
    with_queue, without = map(sum, zip(*counts, strict=True))
    assert with_queue < 0.8 * without


@pytest.fixture(scope="module")
def open_pair(shared_devices, open_device):
    """For a profile, a device with the queue and one without."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KRNL_AUTOFUSE", "off")
        plain = {profile: open_device("direct", profile) for profile in ("full", "minimal")}
    yield lambda profile: (shared_devices[profile], plain[profile])
    for device in plain.values():
        device.close()


@pytest.mark.parametrize(("profile", "dtype", "seeds"), [("full", "i4", [0, 1]), ("minimal", "f2", [2])])
def test_random_programs(open_pair, profile, dtype, seeds):
    check_programs(open_pair, profile, dtype, seeds)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("profile", "dtype", "seeds"),
    [("full", "i4", range(3, 13)), ("full", "f4", range(13, 19)), ("minimal", "i1", range(19, 23))],
)
def test_more_random_programs(open_pair, profile, dtype, seeds):
    check_programs(open_pair, profile, dtype, seeds)


@pytest.mark.slow
@pytest.mark.toolchain
@pytest.mark.parametrize("driver", DRIVERS)
def test_random_programs_under_validation(driver):
    code = """
        import os, numpy as np, krnl
        from tests.support import plain_programs
        queued = krnl.Device()
        os.environ["KRNL_AUTOFUSE"] = "off"
        with_queue, without = plain_programs.compare(queued, krnl.Device(), 0, np.dtype("i4"))
        assert with_queue < without
    """
    assert run_python(code, environment={**VALIDATION, "KRNL_DRIVER": driver}) == ""


@pytest.mark.parametrize("dtype", [np.dtype("f2"), BF16, np.dtype("f4"), np.dtype("f8")], ids=str)
def test_a_formula_is_one_kernel_that_rounds_after_each_op(full_device, dtype):
    host = [numbers(1001, dtype=dtype, seed=seed) for seed in range(3)]
    a, b, c = map(krnl.asarray, host)
    result, dispatches = merged(lambda: (a * b + c) * a - b, full_device)
    assert dispatches == 1
    assert_same(result, (host[0] * host[1] + host[2]) * host[0] - host[1])


def test_scalars_may_change_from_run_to_run(device):
    x, factors = krnl.asarray(host := numbers(77)), iter(range(2, 99))
    (factor, result), dispatches = merged(lambda: ((factor := next(factors)), x * factor + 0.5 / factor), device)
    assert dispatches == 1
    assert_same(result, host * factor + 0.5 / factor)


def test_a_temporary_that_is_kept_is_stored(full_device):
    x = krnl.asarray(host := numbers(77))
    (square, result), dispatches = merged(lambda: ((square := x * x), square * 3 + 1), full_device)
    assert dispatches == 1
    assert_same(square, host * host)
    assert_same(result, host * host * 3 + 1)


def test_a_stencil_in_place_reads_the_old_neighbours(device):
    def step(u):
        u[1:-1, 1:-1] += 0.2 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1])

    u = krnl.asarray(host := numbers(41, 37))
    assert merged(lambda: step(u), device)[1] <= 3
    for _ in range(ROUNDS):
        step(host)
    assert_same(u, host)


@pytest.mark.parametrize(("shape", "axis"), [((5, 1001), 1), ((301, 7), 0), ((40_003,), None)])
def test_a_sum_adds_in_the_same_order(full_device, shape, axis):
    x = krnl.asarray(numbers(*shape))
    assert_same(merged(lambda: (x * x - 1).sum(axis), full_device)[0], krnl.asarray((x * x - 1).numpy()).sum(axis))


def test_dropped_results_and_equal_calls_are_all_computed(full_device):
    x = krnl.asarray(numbers(77))

    def timing_loop():
        for _ in range(20):
            krnl.exp(x)

    assert merged(timing_loop, full_device)[1] == 20


def test_a_dropped_result_is_stored_and_equal_calls_stay_apart(full_device, monkeypatch):
    kernels, load = [], krnl._codegen.cache.load
    x = krnl.asarray(numbers(79))
    krnl.tan(x) / krnl.tan(x)
    monkeypatch.setattr(krnl._codegen.cache, "load", lambda kernel: kernels.append(kernel.source) or load(kernel))
    assert merged(lambda: (krnl.tan(x) / krnl.tan(x)).shape, full_device)[1] == 1
    (source,) = kernels
    assert (source.count("= tan_f32("), source.count("store1(launch")) == (2, 1)


def test_no_call_waits_for_a_merged_kernel(fresh_device, monkeypatch):
    x, may_compile, merge = krnl.asarray(host := numbers(77)), threading.Event(), krnl._core.registry.hooks.merge
    monkeypatch.setattr(krnl._core.registry.hooks, "merge", lambda *run: may_compile.wait(60) and merge(*run))
    try:
        for _ in range(2 * ROUNDS):
            before = fresh_device.stats.dispatches
            assert_same(x * x + x, host * host + host)
            assert fresh_device.stats.dispatches - before == 2
    finally:
        may_compile.set()
    assert merged(lambda: x * x + x, fresh_device)[1] == 1


def test_runs_that_do_not_repeat_are_not_merged(fresh_device, monkeypatch):
    merges = []
    monkeypatch.setattr(krnl._core.registry.hooks, "merge", lambda *run: merges.append(run))
    for length in range(1, 20):
        x = krnl.ones(length, "f32")
        assert (x * x + x).numpy().sum() == 2 * length
    finish_merging()
    assert merges == []


def test_a_kernel_that_fails_to_compile_leaves_the_calls_as_they_are(fresh_device, monkeypatch):
    def refuse(kernel):
        raise krnl.CompileError("no")

    x = krnl.asarray(host := numbers(77))
    x * x + x
    monkeypatch.setattr(krnl._codegen.cache, "load", refuse)
    result, dispatches = merged(lambda: x * x + x, fresh_device)
    assert dispatches == 2
    assert_same(result, host * host + host)


def test_nothing_is_merged_without_a_compiler_or_when_turned_off(open_device, monkeypatch):
    def dispatches():
        with open_device("direct", "minimal") as device:
            x = krnl.ones(5, "f32")
            count = merged(lambda: x * x + x, device)[1]
        device.close()
        return count

    assert dispatches() == 1
    with monkeypatch.context() as patch:
        patch.setattr(compiler, "find", lambda: None)
        assert dispatches() == 2
    monkeypatch.setenv("KRNL_AUTOFUSE", "off")
    assert dispatches() == 2
    monkeypatch.setenv("KRNL_AUTOFUSE", "sometimes")
    with pytest.raises(ValueError, match="KRNL_AUTOFUSE must be 'on' or 'off'"):
        dispatches()
