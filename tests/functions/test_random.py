"""krnl.random: NumPy's bits, SciPy's distributions, and the generator's state."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.stats

import krnl
from krnl._base.dtypes import F32, F64
from krnl._codegen import compiler
from krnl._codegen.function import ScalarFunction
from krnl._launch.planners.elementwise import plan_elementwise
from krnl.random import default_rng
from tests.support import assert_same
from tests.support.random import UNLIKELY, assert_counts, assert_follows, philox

FLOATS = ["f16", "bf16", "f32", "f64"]
COUNT = 50_001


# ---- NumPy's stream


@pytest.mark.parametrize(
    "seed", [0, 2**100 + 1, [3, 4], np.random.SeedSequence(5, spawn_key=(1,))], ids=["0", "long", "list", "sequence"]
)
def test_uniforms_have_numpys_bits_over_any_run_of_calls(device, seed):
    ours, theirs, chooser = default_rng(seed), philox(seed), np.random.default_rng(0)
    for _ in range(60):
        size = [None, 0, 1, 2, 3, 7, 8, 21, (5, 201)][chooser.integers(9)]
        dtype = np.float32 if chooser.random() < 0.6 else np.float64
        assert_same(ours.random(size, dtype), np.asarray(theirs.random(size, dtype), dtype))


def test_uniform_has_numpys_bits_too(full_device):
    ours, theirs = default_rng(1), philox(1)
    for arguments in ((), (-3, 5.5, 9), ([[0.0], [1.0]], [2.0, 3.0, 4.0])):
        assert_same(ours.uniform(*arguments), np.asarray(theirs.uniform(*arguments)))


def test_far_along_the_stream(full_device):
    rng, theirs, blocks = default_rng(2), philox(2), 2**32 - 3  # The counter's low word is about to carry.
    rng._state.words[2] = 4 * blocks
    theirs.bit_generator.advance(blocks)
    for size in (3, 50, 4):
        assert_same(rng.random(size, "f32"), theirs.random(size, np.float32))


def test_the_other_draws_use_the_published_philox4x32(full_device):
    """The answer is that of Random123's test vectors for a counter and key of zeros."""
    rng = default_rng(0)
    rng._state.words[...] = 0
    assert rng.integers(0, 2**64, 2, "u64").tolist() == [0xE169C58D_6627E8D5, 0x9B00DBD8_BC57AC4C]


def test_every_device_gives_the_same_numbers(shared_devices):
    def draws(device):
        rng = default_rng(3, device)
        exact = rng.random(9001, "f32"), rng.random(5001), rng.random(9001, "f16"), rng.integers(7, 10**15, 3001)
        return exact, rng.standard_normal(9001, "f32")

    (wanted, normals), *others = map(draws, shared_devices.values())
    for exact, close in others:
        for got, expected in zip(exact, wanted, strict=True):
            assert_same(got, expected.numpy())
        np.testing.assert_allclose(close.numpy(), normals.numpy(), 1e-6)


@pytest.mark.slow
def test_all_draws_work_with_no_compiler(full_device, open_device, monkeypatch):
    def draws(rng):
        return [
            *(rng.random(9, dtype) for dtype in FLOATS),
            *(rng.normal([1, 2], 3, dtype="f32"), rng.uniform(1, 2, 5, dtype="f32"), rng.gamma(2, size=3, dtype="f32")),
            *(rng.integers(-5, [9, 10**12]), rng.integers(3, size=9, dtype="u8"), rng.permutation(9)),
            *(rng.choice(3, 9, p=np.float32([0.5, 0, 0.5])), rng.choice(1000, 3, replace=False)),
        ]

    wanted = draws(default_rng(4))
    monkeypatch.setattr(compiler, "find", lambda: None)
    device = open_device("direct", "full")
    for got, expected in zip(draws(default_rng(4, device)), wanted, strict=True):
        assert_same(got, expected.numpy())
    device.close()


# ---- Floats


@pytest.mark.parametrize("dtype", ["f32", pytest.param("f64", marks=pytest.mark.slow)])
def test_the_distributions(full_device, dtype):
    rng, stats = default_rng(5), scipy.stats
    assert_follows(rng.standard_normal(COUNT, dtype), stats.norm())
    assert_follows(rng.normal(-2, 3, COUNT, dtype=dtype), stats.norm(-2, 3))
    assert_follows(rng.standard_exponential(COUNT, dtype), stats.expon())
    assert_follows(rng.exponential(0.25, COUNT, dtype=dtype), stats.expon(scale=0.25))
    assert_follows(rng.uniform(-1, 4, COUNT, dtype=dtype), stats.uniform(-1, 5))
    assert_follows(rng.standard_gamma(3, COUNT, dtype), stats.gamma(3))
    for shape in (0.1, 0.999, 1, 30, 1e7):
        assert_follows(rng.gamma(shape, 2, COUNT, dtype=dtype), stats.gamma(shape, scale=2))


@pytest.mark.slow
def test_normals_in_software_f64_agree_to_rounding(shared_devices):
    native, software = (default_rng(6, shared_devices[name]).standard_normal(5000) for name in ("full", "minimal"))
    np.testing.assert_allclose(software.numpy(), native.numpy(), 1e-14)


def test_normals_have_their_tails_and_are_independent(full_device):
    rng = default_rng(7)
    x, later = (rng.standard_normal(1 << 20, "f32").numpy().astype(float) for _ in range(2))
    edges = [-np.inf, -4, -3, -2, 0, 2, 3, 4, np.inf]
    assert_counts(np.histogram(x, edges)[0], np.diff(scipy.stats.norm.cdf(edges)))
    for a, b in ((x[::2], x[1::2]), (x[:-2], x[2:]), (x[:-4], x[4:]), (x, later)):
        assert min(scipy.stats.pearsonr(a**power, b**power).pvalue for power in (1, 2)) > UNLIKELY


@pytest.mark.parametrize("dtype", ["f16", "bf16"])
def test_halves(full_device, dtype):
    rng = default_rng(8)
    for drawn in (rng.random(10**6, dtype), rng.uniform(0, 1, 10**6, dtype=dtype)):
        assert drawn.dtype == krnl.ScalarType(dtype).dtype
        assert 0 <= drawn.numpy().min() < drawn.numpy().max() < 1
    # Rounding down leaves the chance of being below any of the dtype's numbers exact.
    edges = np.array([0, 2**-12, 2**-6, 0.125, 0.5, 1 - 2**-8, 1])
    assert_counts(np.histogram(rng.random(10**6, dtype).numpy().astype(float), edges)[0], np.diff(edges))
    for method in ("standard_normal", "standard_exponential"):
        wide = getattr(copy.deepcopy(rng), method)(99, "f32")
        assert_same(getattr(rng, method)(99, dtype), wide.astype(dtype).numpy())


@pytest.mark.parametrize(
    ("dtype", "call"), [(F32, "unit_normals(uvec2({0}))[1]"), (F64, "unit_normals(uvec4({0}))[1]")], ids=str
)
def test_words_of_all_zeros_and_all_ones_give_finite_normals(full_device, dtype, call):
    words, function = krnl.asarray([0, 2**32 - 1], "u32")._view, ScalarFunction()
    function.includes[f"math/{dtype}/random.glsl"] = None
    function.returning(function.assign(dtype, call, function.input("x", words.dtype)))
    executor, out = full_device._executor, krnl.empty(2, dtype.name)
    with full_device._engine:
        plan = plan_elementwise(executor.caps, "normal", function, [words.operand(0), out._view.operand(1)])
        executor.run(executor.link(plan), [words.storage.address, out._view.storage.address], b"")
    assert np.isfinite(out.numpy()).all()
    assert abs(out.numpy()).max() > 1e-20


def test_parameters_broadcast(full_device):
    rng, loc, scale = default_rng(9), np.float32([[0], [100]]), krnl.asarray([4, 0, 2, 0, 1], "f32")[::-2]
    wanted = loc + scale.numpy() * copy.deepcopy(rng).standard_normal((4, 2, 3), "f32").numpy()
    assert_same(rng.normal(loc, scale, (4, 2, 3), dtype="f32"), wanted)
    gammas = rng.gamma([0.5, 9, 0, np.inf, np.nan], size=(5000, 5), dtype="f32").numpy()
    assert_follows(gammas[:, 0], scipy.stats.gamma(0.5))
    assert_follows(gammas[:, 1], scipy.stats.gamma(9))
    np.testing.assert_array_equal(gammas[:, 2:], [[0, np.inf, np.nan]] * 5000)
    assert [rng.exponential(x).shape for x in (2, [], [[1, 2]])] == [(), (0,), (1, 2)]


def test_out(full_device):
    out = krnl.zeros((3, 4), "f32")
    part = out[:, 1::2]
    assert default_rng(10).random(out=part) is part
    assert_same(part, philox(10).random((3, 2), np.float32))
    assert not out[:, ::2].any()


# ---- Integers


def test_integers_do_not_pass_through_floats(full_device):
    drawn = default_rng(11).integers(2**40, 2**40 + 3, 1000).numpy()
    assert (drawn.dtype, set(drawn.tolist())) == (np.int64, {2**40, 2**40 + 1, 2**40 + 2})


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "i8", "u8"])
def test_integers_fill_any_range_evenly(full_device, dtype):
    rng, dtype = default_rng(12), np.dtype(dtype)
    least, most = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    assert set(rng.integers(most - 2, most + 1, 999, dtype).tolist()) == {most - 2, most - 1, most}
    # Scaling too few bits to three quarters of the range would favour every third number.
    for count in (most - least + 1, (most - least + 1) // 4 * 3):
        drawn = rng.integers(least, least + count - 1, 20_001, dtype, endpoint=True).numpy()
        assert drawn.dtype == dtype
        offsets = drawn.astype(object) - least
        assert_counts(np.bincount((offsets * 8 // count).astype(int)), [1 / 8] * 8)
        assert_counts(np.bincount((offsets % 3).astype(int)), [((count + 2 - x) // 3) / count for x in range(3)])


def test_the_bounds_of_integers(full_device):
    rng = default_rng(13)
    drawn = rng.integers(krnl.asarray([-2, 5], "i8"), [[6], [7]], (500, 2, 2)).numpy().reshape(-1, 4)
    assert [sorted(set(column)) for column in drawn.T] == [[*range(-2, 6)], [5], [*range(-2, 7)], [5, 6]]
    assert rng.integers([2**64 - 1, 3], [2**64, 4], dtype="u64").tolist() == [2**64 - 1, 3]
    assert set(rng.integers(2, size=99, dtype=bool).tolist()) == {False, True}
    assert (rng.integers(1).item(), rng.integers(0, size=(0, 2)).shape) == (0, (0, 2))


# ---- Choices


def test_choice_with_replacement(full_device):
    rng, p = default_rng(14), np.array([0.1, 0.6, 0.3])
    assert_counts(np.bincount(rng.choice(3, COUNT).numpy()), [1 / 3] * 3)
    assert_counts(np.bincount(rng.choice(3, COUNT, p=p).numpy()), p)
    assert (rng.choice(1, p=[1]).item(), rng.choice(0, 0).shape) == (0, (0,))


@pytest.mark.parametrize("replace", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_choice_never_takes_what_has_no_chance(full_device, replace):
    source = np.random.default_rng(0)
    p = source.random(50_257, np.float32) ** 8 * (source.random(50_257) < 0.03)
    drawn = default_rng(15).choice(len(p), 200_000 if replace else (p > 0).sum(), replace, krnl.asarray(p / p.sum()))
    assert p[drawn.numpy()].min() > 0


def test_choice_without_replacement_draws_one_by_one(full_device):
    rng, p = default_rng(16), krnl.asarray([0.5, 0.3, 0.2], "f32")
    with krnl.capture() as graph:
        pair = rng.choice(3, 2, replace=False, p=p)
    counts = np.zeros((3, 3))
    for _ in range(400):
        graph.replay()
        counts[tuple(pair.tolist())] += 1
    chances, differ = np.outer(p.numpy() / (1 - p.numpy()), p.numpy()), ~np.eye(3, dtype=bool)
    assert not counts.diagonal().any()
    assert_counts(counts[differ], chances[differ])


@pytest.mark.parametrize(
    "population", [2000, pytest.param(40_000, marks=pytest.mark.slow), pytest.param(10**15, marks=pytest.mark.slow)]
)
def test_choice_without_replacement_is_distinct_and_even(full_device, population):
    drawn = default_rng(17).choice(population, (2, 1000), replace=False).numpy()
    assert len(set(drawn.flat)) == 2000
    assert 0 <= drawn.min() < drawn.max() < population
    assert_follows(drawn[0] + 0.5, scipy.stats.uniform(0, population))


def test_items_are_taken_along_an_axis(full_device):
    rng, items = default_rng(18), np.arange(24, dtype=np.int32).reshape(2, 4, 3)
    assert_same(copy.deepcopy(rng).choice(items, (5, 2), axis=-2), items[:, rng.choice(4, (5, 2)).numpy()])
    assert_same(copy.deepcopy(rng).permutation(items, 1), items[:, rng.permutation(4).numpy()])
    x = krnl.asarray(items)
    copy.deepcopy(rng).shuffle(x[1].T, axis=1)
    assert_same(x, np.stack([items[0], items[1, rng.permutation(4).numpy()]]))


def test_permutations_are_even(full_device):
    rng = default_rng(19)
    order = rng.permutation(6000).numpy()
    assert sorted(order) == [*range(6000)]
    assert_counts(np.unique(order.reshape(-1, 3).argsort(), axis=0, return_counts=True)[1], [1 / 6] * 6)
    assert rng.permutation(0).shape == (0,)


@pytest.mark.parametrize(
    "call",
    [
        "random(-1)",
        "random(2.5)",
        "random(2, np.int32)",
        "random(2, out=xp.zeros(3))",
        "random(dtype=np.float32, out=xp.zeros(3))",
        "normal(0, -1)",
        "normal(0, xp.asarray([1.0, -1.0]))",
        "normal([0, 1], size=3)",
        "normal([[0], [1]], size=3)",
        "exponential([-1])",
        "gamma(-0.5)",
        "uniform(0, np.inf)",
        "uniform([0, 2], 1)",
        "integers(0)",
        "integers(3, 2, endpoint=True)",
        "integers(-1, 5, dtype=np.uint8)",
        "integers(0, 256, dtype=np.uint8, endpoint=True)",
        "integers(0, 2**63 + 1)",
        "integers(xp.asarray([0, 5]), 5)",
        "integers(5, dtype=float)",
        "choice(0)",
        "choice([])",
        "choice(2.5)",
        "choice(3, 4, replace=False)",
        "choice(3, p=[0.5, 0.5])",
        "choice(2, p=[0.5, 0.6])",
        "choice(2, p=[np.nan, 1])",
        "choice(2, p=xp.asarray([1.5, -0.5]))",
        "choice(3, 2, replace=False, p=[1, 0, 0])",
        "permutation([1, 2], axis=1)",
        "shuffle(5)",
    ],
)
def test_a_mistake_raises_as_in_numpy_and_draws_nothing(full_device, call):
    with pytest.raises((TypeError, ValueError, OverflowError)) as expected:
        eval(f"rng.{call}", {"rng": philox(0), "np": np, "xp": np})
    rng = default_rng(0)
    with pytest.raises(expected.type):
        eval(f"rng.{call}", {"rng": rng, "np": np, "xp": krnl})
    assert rng.random().item() == philox(0).random()


# ---- The state


def test_children_are_numpys(full_device):
    ours, theirs = default_rng(20), philox(20)
    for count in (2, 0, 1):
        for child, wanted in zip(ours.spawn(count), theirs.spawn(count), strict=True):
            assert_same(child.random(5), wanted.random(5))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_continues_the_stream(full_device, duplicate):
    def sequel(rng):
        return [x.tolist() for x in (rng.random(4, "f32"), rng.standard_normal(3, "f32"), rng.spawn(1)[0].random())]

    rng = default_rng(np.array([21, 22]))
    rng.random(3, "f32"), rng.spawn(2)
    assert sequel(duplicate(rng)) == sequel(rng) != sequel(rng)


def test_the_stored_state_stays_readable(full_device):
    seeds = {"entropy": 7, "spawn_key": (), "pool_size": 4, "n_children_spawned": 1}
    key = philox(7).bit_generator.state["state"]["key"].tolist()
    record = {"seeds": seeds, "words": [*key, 2, 1 << 32 | int(philox(7).bit_generator.random_raw(2)[1]) >> 32, 1]}
    rng = default_rng(7)
    rng.random(3, "f32"), rng.spawn(1)
    assert rng.__getstate__() == record
    assert b"numpy" not in pickle.dumps(rng)


def test_seeds(full_device, shared_devices):
    rng = default_rng()
    assert default_rng(rng) is rng
    assert rng.random().item() != default_rng().random().item()
    assert default_rng(0, shared_devices["tiny"]).normal(size=2, dtype="f32").device is shared_devices["tiny"]
    for error, arguments in ((ValueError, [-1]), (TypeError, [philox(0)]), (ValueError, [rng, shared_devices["tiny"]])):
        with pytest.raises(error):
            default_rng(*arguments)


def test_threads_share_one_stream(full_device):
    rng, one = default_rng(23), krnl.ones(())
    fused = krnl.fuse(lambda one: one * rng.random(5))
    with ThreadPoolExecutor(4) as pool:
        parts = pool.map(lambda turn: (fused(one) if turn % 2 else rng.random(5, "f64")).numpy(), range(200))
    assert sorted(np.concatenate(list(parts))) == sorted(philox(23).random(1000))


def test_calls_that_repeat_draw_what_they_would_the_first_time(full_device):
    def draws(rng):
        return [rng.random(7, "f32"), rng.normal(-0.0, 0, 3), rng.normal(0.0, 0, 3), rng.integers(9, size=5)]

    runs = [krnl.random.default_rng(3) for _ in range(2)]
    first, again = ([x.numpy().tobytes() for _ in range(3) for x in draws(rng)] for rng in runs)
    assert first == again
    assert b"".join(first[::4]) == np.random.Generator(np.random.Philox(3)).random(21, "f4").tobytes()
