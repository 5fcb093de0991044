"""A call that has come before takes a shorter way, and nothing but the clock shows it."""

import operator

import numpy as np
import pytest

import krnl
from krnl._core.shortcuts import with_shortcuts
from tests.support import assert_same

TIMES = range(4)  # The third call is the first that any shortcut serves.
HOST = np.arange(48, dtype="f4").reshape(6, 8)


def test_a_function_runs_only_until_its_calls_are_known(full_device):
    runs = []

    @with_shortcuts
    def shifted(x, y, by):
        runs.append(by)
        return (x[by:] * 2 - y[:-by]).T

    x, y = krnl.asarray(HOST), krnl.asarray(-HOST)
    for at in TIMES:
        assert_same(shifted(x + at, y, 2), ((HOST + at)[2:] * 2 + HOST[:-2]).T)
    assert runs == [2, 2]
    for _ in TIMES:
        assert_same(shifted(x, y, 1), (HOST[1:] * 2 + HOST[:-1]).T)
        assert_same(shifted(x, x, 2), (HOST[2:] * 2 - HOST[:-2]).T)
        for start in (0, 2):
            part = HOST[start : start + 4]
            assert_same(shifted(x[start : start + 4], y[:4], 1), (part[1:] * 2 + HOST[:3]).T)


def test_a_function_that_reads_values_or_other_arrays_always_runs(full_device):
    outside = [krnl.zeros(())]
    branches = with_shortcuts(lambda x: x + 1 if x.sum() > 1 else x - 1)
    reads = with_shortcuts(lambda x: x + outside[0])
    for at in [0, 0, 0, 2, 0, 2]:
        outside[0] = x = krnl.full((), float(at))
        assert branches(x).item() == (3 if at else -1)
        assert reads(krnl.ones(())).item() == at + 1


@pytest.mark.slow
def test_results_are_new_and_out_is_written_each_time(device):
    x, out = krnl.asarray(HOST), krnl.zeros((8, 8), "f32")
    results = []
    for _ in TIMES:
        x += 1
        assert krnl.dot(x.T, x, out=out) is out
        results.append((krnl.roll(x, 3, 1), x.sum(1, keepdims=True), x @ x.T, out.copy()))
    for at, result in enumerate(results, start=1):
        host = HOST + at
        wanted = np.roll(host, 3, 1), host.sum(1, keepdims=True), host @ host.T, host.T @ host
        for pair in zip(result, wanted, strict=True):
            assert_same(*pair)


@pytest.mark.parametrize("op", [operator.mul, operator.imul, lambda x, number: number * x])
def test_numbers_that_python_finds_equal_stay_apart(full_device, op):
    for _ in TIMES:
        for number in (0.0, -0.0, 0, 2, 2.0, 1e-46, 0.1, 3e38, float("inf")):
            assert_same(op(krnl.ones(3, "f32"), number), op(np.ones(3, "f4"), number))
        assert (krnl.ones(3, "i32") * 2).dtype == np.int32
        assert (krnl.ones(3, "i32") * 2.0).dtype == np.float64


def test_a_known_call_still_refuses_what_it_must(full_device, tiny_device):
    x, elsewhere = (krnl.ones(4, "u8", each) for each in (full_device, tiny_device))
    for _ in TIMES:
        x += x * 0
        x += 0
        assert ((x < 2).all().item(), (x < 300).all().item(), (x < -1).any().item()) == (True, True, False)
        assert x[1:].tolist() == [1] * 3
    for call in (operator.add, operator.iadd, operator.matmul, lambda *arrays: krnl.stack(arrays)):
        for _ in TIMES:
            call(x.copy(), x.copy())
        with pytest.raises(ValueError, match="different devices"):
            call(x, elsewhere) if call is not operator.iadd else call(elsewhere, x)
    with pytest.raises(OverflowError):
        x += 300
    with pytest.raises(ValueError, match="cannot be written to"):
        operator.iadd(krnl.broadcast_to(x, 4), 0)
    with pytest.raises(TypeError):
        x[1.0:]


def test_a_traced_array_that_escapes_is_refused_by_a_known_call(full_device):
    x, escaped = krnl.ones(3), []
    krnl.fuse(lambda x: escaped.append(x) or x + 1)(x)
    for call in (lambda x: x + 1, lambda x: x * x, krnl.sum, lambda x: operator.iadd(x, 1)):
        for _ in TIMES:
            call(x)
        with pytest.raises(TypeError, match="traced array"):
            call(escaped[0])
