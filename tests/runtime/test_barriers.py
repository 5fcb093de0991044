"""A dispatch waits for those that it conflicts with, and for no others."""

import numpy as np
import pytest

import krnl
from krnl._runtime import recording, repeats, steps, stream
from tests.support import VALIDATION, assert_same, plain_programs, run_python
from tests.support.devices import DRIVERS


def patch_encode(monkeypatch, change):
    for module in (stream, recording, repeats):
        monkeypatch.setattr(module, "encode", lambda *arguments: change(steps.encode(*arguments)))


def out_of_order(commands):
    """Lavapipe runs commands in order. A GPU need not, between two barriers."""
    groups = []
    for command in commands:
        if len(command) == 3 or command[4]:
            groups.append([])
        groups[-1].insert(0, command if len(command) == 3 else (*command[:4], True))
    return [command for group in groups for command in group]


@pytest.fixture
def waits(fresh_device, monkeypatch):
    """A function that makes calls, each by itself, and says for each whether it waited."""
    seen = []
    fresh_device._engine.stream.always_waits = False
    patch_encode(monkeypatch, lambda commands: seen.extend(x[4] for x in commands if len(x) == 5) or commands)

    def of(*calls):
        fresh_device.synchronize()
        seen.clear()
        for call in calls:
            call()
            fresh_device._engine.catch_up()
        fresh_device.synchronize()
        return seen[1:]

    return of


def test_only_conflicts_wait(waits):
    a, b, c = (krnl.ones((4, 64), "i32") for _ in range(3))

    def add(x, out):
        return lambda: krnl.add(x, 1, out=out)

    assert waits(add(a, b), add(a, c)) == [False]
    assert waits(add(a, b), add(b, c)) == [True]
    assert waits(add(a, b), add(c, a)) == [True]
    assert waits(add(a, b), add(c, b)) == [True]
    assert waits(add(a, b), add(c, c), add(b, b)) == [False, True]
    assert waits(add(a[0], a[1]), add(a[2], a[3]), add(a[::-1, 0], b[:, 0])) == [False, True]
    assert waits(add(a[0, :3], a[0, :3]), add(a[0, 3:6], a[0, 3:6])) == [True]  # They share a vector.


def test_memory_that_is_cut_anew_waits_for_its_last_use(waits, fresh_device):
    x, kept = krnl.ones(4096, "i32"), []

    def take_its_second_half():
        assert fresh_device.memory.used == x.nbytes
        kept.extend([krnl.empty(2048, "i32"), x[:2048] * 3])

    assert waits(lambda: x + 1, take_its_second_half) == [True]


@pytest.mark.usefixtures("merging")
def test_programs_are_right_in_any_order_that_the_barriers_allow(full_device, open_device, monkeypatch):
    monkeypatch.setenv("KRNL_AUTOFUSE", "off")
    plain = open_device("direct", "full")
    patch_encode(monkeypatch, out_of_order)
    plain_programs.compare(full_device, plain, 0, np.dtype("i4"))
    plain.close()

    rows = krnl.zeros((40, 64), "i32")
    with krnl.capture() as graph:
        for at in range(2, 40):
            rows[at] += rows[at - 2] * 2 + at % 3
    graph.replay()
    expected = np.zeros((40, 64), "i4")
    for at in [*range(2, 40)] * 2:
        expected[at] += expected[at - 2] * 2 + at % 3
    assert_same(rows, expected)


@pytest.mark.slow
@pytest.mark.toolchain
@pytest.mark.parametrize("driver", DRIVERS)
def test_the_validation_layer_misses_no_barrier(driver):
    """The layer takes a kernel to touch whole buffers. So here krnl does too, and each array has its own buffer."""
    code = """
        import os, sys, numpy as np, krnl
        from krnl._launch import executor
        from krnl._runtime import pool, steps
        from tests.support import plain_programs
        pool.SLAB_BYTES, pool._MAX_PINNING, executor.ALIGNMENT = 0, 1, 1 << pool.OFFSET_BITS
        queued = krnl.Device()
        os.environ["KRNL_AUTOFUSE"] = "off"
        plain = krnl.Device()
        queued._engine.stream.always_waits = plain._engine.stream.always_waits = False
        plain_programs.compare(queued, plain, 1, np.dtype("i4"))

        x = krnl.ones(3, "i32", plain)
        (x + 1 + 1).numpy()
        print("without barriers", flush=True)
        steps._overlap = lambda *spans: False
        (x + 1 + 1).numpy()
    """
    before, after = run_python(code, environment={**VALIDATION, "KRNL_DRIVER": driver}).split("without barriers")
    assert before == ""
    assert "SYNC-HAZARD" in after
