"""Random numbers under fuse, grad and capture."""

import copy
import functools
import gc
import weakref

import numpy as np
import pytest

import krnl
from krnl.random import default_rng
from tests.support import assert_same
from tests.support.random import philox


def dropout(x, rng, p=0.5):
    return x * (rng.random(x.shape, dtype=x.dtype) > p)


def steps(function, *arguments):
    lines = function.explain(*arguments).splitlines()
    return [line.partition(": ")[2].partition(" over ")[0] for line in lines if line.startswith("Step")]


class Layer:
    def __init__(self, rng):
        self.rng = rng

    @krnl.fuse
    def __call__(self, x):
        return dropout(x, self.rng)


WAYS = {
    "argument": lambda rng: functools.partial(krnl.fuse(dropout), rng=rng),
    "closure": lambda rng: krnl.fuse(lambda x: dropout(x, rng)),
    "attribute": Layer,
    "nested": lambda rng: krnl.fuse(lambda x: krnl.fuse(dropout)(x, rng)),
    "grad": lambda rng: krnl.grad(lambda x: dropout(x, rng).sum()),
    "fused grad": lambda rng: krnl.fuse(krnl.grad(lambda x: dropout(x, rng).sum())),
}


@pytest.mark.parametrize("way", WAYS)
def test_each_call_and_replay_continues_the_stream(full_device, way):
    ones, rng, theirs = np.ones((7, 11), np.float32), default_rng(0), philox(0)
    function, x = WAYS[way](rng), krnl.asarray(ones)
    for _ in range(3):
        assert_same(function(x), dropout(ones, theirs))
    with krnl.capture() as graph:
        y = function(x)
    for _ in range(3):
        assert_same(y, dropout(ones, theirs))
        assert_same(rng.random(3), theirs.random(3))
        graph.replay()


def test_a_draw_is_never_stored(full_device):
    x, rng = krnl.ones((7, 11), "f32"), default_rng(0)
    assert steps(krnl.fuse(dropout), x, rng) == ["advance, which is not fused", "draw, greater, multiply"]
    noisy_sum = krnl.fuse(lambda x: rng.normal(x, 2, dtype="f32").sum(1))
    assert steps(noisy_sum, x) == ["advance, which is not fused", "draw, multiply, add, sum"]
    assert rng.random().item() == philox(0).random()  # Explaining drew nothing.


PROGRAMS = {
    "whole": lambda x, rng: (rng.random(9001, "f32"), rng.random(2500)),
    "broadcast operand": lambda x, rng: x[0] + rng.random(x.shape, "f32"),
    "ragged rows": lambda x, rng: x[:, :61] + rng.standard_normal((80, 61), "f32"),
    "transposed": lambda x, rng: x + rng.standard_exponential(x.shape[::-1], "f32").T,
    "reversed part": lambda x, rng: x[0] + rng.random(9000, "f32")[8000:100:-3][:64],
    "repeated": lambda x, rng: x * rng.random((80, 1), "f32"),
    "rows": lambda x, rng: (x * rng.random(x.shape, "f32")).max(1),
    "one ragged row": lambda x, rng: (rng.random(9001, "f32") < 0.5).sum(),
    "after a product": lambda x, rng: dropout(x[:8, :8] @ x[:8, :8], rng),
    "many": lambda x, rng: sum((rng.random(64, "f16").astype("f32") for _ in range(5)), x[0]),
    "not fused": lambda x, rng: rng.random(99, "f32").cumsum(),
    "integers": lambda x, rng: x[0] + rng.integers(0, 9, 64, "i8"),
}
SLOW = ("transposed", "one ragged row", "after a product", "many")


@pytest.mark.parametrize("name", [pytest.param(x, marks=[pytest.mark.slow] * (x in SLOW)) for x in PROGRAMS])
def test_fusion_changes_no_number(tiny_device, name):
    x, function = krnl.asarray(np.arange(80 * 64).reshape(80, 64) % 7, "f32"), PROGRAMS[name]
    fused, rng, twin = krnl.fuse(function), default_rng(1), default_rng(1)
    for _ in range(2):
        got, wanted = ([y] if isinstance(y, krnl.Array) else y for y in (fused(x, rng), function(x, twin)))
        for each, expected in zip(got, wanted, strict=True):
            assert_same(each, expected.numpy())


@pytest.mark.slow
def test_a_long_simulation_is_cut_into_kernels(full_device):
    def walk(x, rng):
        for _ in range(40):
            x = x + rng.standard_normal(x.shape, "f32")
        return x

    x = krnl.zeros(64, "f32")
    assert_same(krnl.fuse(walk)(x, default_rng(2)), walk(x, default_rng(2)).numpy())


def test_a_pullback_sees_the_numbers_of_its_call(full_device):
    ones, rng, theirs = np.ones((7, 11), np.float32), default_rng(3), philox(3)
    calls = [krnl.vjp(lambda x: dropout(x, rng), ones) for _ in range(2)]
    for y, pullback in calls:
        assert_same(y, mask := dropout(ones, theirs))
        assert_same(pullback(ones)[0], mask)
    assert_same(rng.random(3), theirs.random(3))


def test_gradients_reach_the_location_and_the_scale(full_device):
    rng, ones = default_rng(4), krnl.ones(5, "f32")
    noise = copy.deepcopy(rng).standard_normal(5, "f32")
    by_loc, by_scale = krnl.grad(lambda loc, scale: rng.normal(loc, scale, dtype="f32").sum(), (0, 1))(ones, ones)
    assert (by_loc.tolist(), by_scale.tolist()) == (ones.tolist(), noise.tolist())
    with pytest.raises(TypeError, match="standard_gamma has no"):
        krnl.grad(lambda k: rng.gamma(k, dtype="f32").sum())(ones)


def test_a_generator_made_inside_starts_again_only_if_it_has_a_seed(full_device):
    x = krnl.ones((7, 11), "f32")
    seeded, fresh = (krnl.fuse(lambda x, seed=seed: dropout(x, default_rng(seed))) for seed in (5, None))
    for _ in range(2):
        assert_same(seeded(x), dropout(x.numpy(), philox(5)))
    assert fresh(x).tolist() != fresh(x).tolist()


def test_another_generator_is_noticed_and_the_old_one_is_let_go(full_device):
    x, rng = krnl.ones((7, 11), "f32"), default_rng(6)
    fused, state = krnl.fuse(lambda x: dropout(x, rng)), weakref.ref(rng._state.words._view.storage)
    fused(x)
    rng = default_rng(7)
    assert_same(fused(x), dropout(x.numpy(), philox(7)))
    gc.collect()
    assert state() is None


def test_traced_numbers_are_parameters_and_are_checked(full_device):
    def function(rng, scale, high):
        return rng.uniform(-scale, scale, 9, dtype="f32") + rng.integers(high, size=9, dtype="i8")

    fused, rng, twin = krnl.fuse(function), default_rng(8), default_rng(8)
    for arguments in ((1.0, 5), (2.5, 100)):
        assert_same(fused(rng, *arguments), function(twin, *arguments).numpy())
    for arguments, message in (((-1.0, 5), "below low"), ((1.0, 200), "out of bounds")):
        with pytest.raises(ValueError, match=message):
            fused(rng, *arguments)


@pytest.mark.slow
def test_choices_need_no_wait(full_device):
    def function(p, rng):
        return rng.choice(4, 9, p=p), rng.choice(4, 2, False, p), rng.permutation(p), rng.choice(999, 3, False)

    p, rng, twin, fused = krnl.asarray([0.5, 0, 0.25, 0.25], "f32"), default_rng(9), default_rng(9), krnl.fuse(function)
    with krnl.capture() as graph:
        results = [*function(p, rng), *fused(p, rng)]
    for _ in range(2):
        assert [x.tolist() for x in results] == [x.tolist() for x in (*function(p, twin), *function(p, twin))]
        graph.replay()
