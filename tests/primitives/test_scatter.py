"""Scatter, by each of its kernels, against NumPy."""

import numpy as np
import pytest

import krnl
from krnl._base.dtypes import F32, F64, I16, I64, REAL_DTYPES
from krnl._primitives import scatter_plans
from krnl._primitives.samples import numbers
from tests.support import assert_same

REDUCTIONS = [None, "add", "multiply", "minimum", "maximum"]
# The target's shape and the number of indices that lead to each kernel, for floats.
DIRECT, PRIVATE, SORTED, ROWS = ((7, 5), 40), ((20,), 5000), ((3001,), 5000), ((9, 3), 700)
FIXED_POINT = (701,), 5000


def expected(x, indices, values, reduce, axis=0):
    """NumPy's result, with halves accumulated in f32."""
    is_half = x.dtype.kind not in "biu" and x.itemsize == 2
    result, key = x.astype(np.float32 if is_half else x.dtype), (*[slice(None)] * axis, indices)
    with np.errstate(all="ignore"):
        (getattr(np, reduce).at if reduce else np.ndarray.__setitem__)(result, key, np.asarray(values, result.dtype))
        return result.astype(x.dtype)


def check(x, indices, values, reduce, axis=0):
    target = krnl.asarray(x)
    krnl.scatter(target, indices, values, axis, reduce=reduce)
    assert_same(target, expected(x, indices, values, reduce, axis))


def check_numbers(dtype, reduce, shape, count):
    random = np.random.default_rng(count)
    # Some places get nothing, and one gets half of all.
    indices = np.where(random.random(count) < 0.5, -2, random.integers(0, shape[0] - 3, count))
    values = numbers(dtype, count, *shape[1:])
    if reduce == "multiply" and dtype.kind != "bool":
        values = random.choice([1, -1, 3] if dtype.is_integer else [1, -1], values.shape).astype(dtype.numpy)
    check(numbers(dtype, *shape), indices, values, reduce)


@pytest.mark.parametrize("size", [DIRECT, PRIVATE, SORTED, ROWS])
@pytest.mark.parametrize(("dtype", "reduce"), [(F32, None), (F32, "add"), (I16, "minimum"), (I64, "add")])
def test_each_kernel(full_device, dtype, reduce, size):
    check_numbers(dtype, reduce, *size)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_every_dtype_and_reduction(full_device, dtype):
    for number, reduce in enumerate(REDUCTIONS):
        check_numbers(dtype, reduce, *[DIRECT, PRIVATE, ROWS][(number + REAL_DTYPES.index(dtype)) % 3])


@pytest.mark.parametrize("count", [513, 4096, 4097, 4096 + 256 + 17])
def test_runs_of_every_length(full_device, count):
    values = numbers(F32, count)
    for indices in (
        np.full(count, 999),
        np.arange(count) // 16,
        np.arange(count) // 257,
        np.arange(count) ** 2 // 9000,
    ):
        check(numbers(F32, 3000), indices, values, "add")
        check(numbers(F32, 3000), indices, values, None)


def test_the_last_of_repeated_indices_wins(full_device):
    x = krnl.zeros(2, "f32")
    krnl.scatter(x, np.arange(3000) % 2, np.arange(3000))
    assert x.tolist() == [2998, 2999]


@pytest.mark.parametrize(("shape", "count"), [DIRECT, PRIVATE, FIXED_POINT, SORTED])
def test_sums_repeat_bit_for_bit(full_device, shape, count):
    random = np.random.default_rng(0)
    indices, values = random.integers(0, 7, count), random.normal(size=(count, *shape[1:])).astype(np.float32)
    results = [krnl.zeros(shape, "f32") for _ in range(3)]
    for x in results:
        krnl.scatter(x, indices, values, reduce="add")
    assert len({x.numpy().tobytes() for x in results}) == 1
    np.testing.assert_allclose(results[0].numpy(), expected(np.zeros(shape), indices, values, "add"), atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "count"), [((2,), 500), PRIVATE, FIXED_POINT, SORTED])
def test_halves_accumulate_in_f32(full_device, shape, count):
    x = krnl.full(shape, 2048, "f16")
    krnl.scatter(x, np.ones(count, int), 0.5, reduce="add")
    assert x[:2].tolist() == [2048, float(np.float16(2048 + count / 2))]


@pytest.mark.slow
@pytest.mark.parametrize("count", [5, 5000])
def test_nan_passes_and_untouched_elements_keep_their_bits(full_device, count):
    x, values = np.float32([np.nan, 1, 1, -0.0, 1e-42]), np.full(count, 2, np.float32)
    values[1] = np.nan
    for reduce in ("maximum", "add"):
        check(x, np.arange(count) % 3, values, reduce)


def test_fixed_point_sums_cover_the_range_of_f32(full_device):
    random, count = np.random.default_rng(0), 20_000
    # Each place has values of its own magnitude. The first gets enough to overflow words, in a slot and outside.
    indices = np.where(np.arange(count) // 256 % 2, 0, random.integers(0, 700, count))
    for sign in (1, -1):
        values = (sign * random.uniform(-0.5, 2, count) * 2.0 ** (indices % 215 - 100)).astype(np.float32)
        values[indices == 0] = sign * np.float32(2**19 - 1 / 32)
        krnl.scatter(x := krnl.zeros(700, "f32"), indices, values, reduce="add")
        error = np.abs(x.numpy() - np.bincount(indices, values))
        assert (error <= 2**-22 * np.bincount(indices, np.abs(values))).all()


def test_fixed_point_sums_that_cancel_or_are_not_finite(full_device):
    groups = [[3e38, 1e-30, -3e38], [np.inf, 1], [-np.inf, -np.inf], [np.inf, -np.inf], [1, np.nan], [3e38, 3e38]]
    indices, values = np.full(2000, 999), np.zeros(2000, np.float32)
    given = [(place, value) for place, group in enumerate(groups) for value in group]
    indices[: len(given)], values[: len(given)] = zip(*given, strict=True)
    x = krnl.asarray(np.pad(np.float32([0, 0, 0, 0, 0, 0, 1e-42, -0.0]), (0, 992)))
    krnl.scatter(x, indices, values, reduce="add")
    assert_same(x[:8], np.float32([1e-30, np.inf, -np.inf, np.nan, np.nan, np.inf, 1e-42, -0.0]))


def test_sums_of_integers_carry_between_words(full_device):
    random = np.random.default_rng(0)
    for places in (3, 5000):
        check(np.full(places, -1), random.integers(0, places, 9000), random.integers(-(2**62), 2**62, 9000), "add")


@pytest.mark.slow
@pytest.mark.parametrize("count", [3, 600])
def test_views_and_axes(full_device, count):
    random, base = np.random.default_rng(count), numbers(I16, 6, 5, 8, 3, 4)
    for axis in (0, 2, 4):
        whole, wanted = krnl.asarray(base), base.copy()
        view, same = (x[1:, ::-1, 1::2, :, 1:].transpose(2, 0, 4, 3, 1) for x in (whole, wanted))
        indices = random.integers(-3, 3, (count // 3, 3))
        values = numbers(I16, *same.take(indices, axis).shape[1:])
        krnl.scatter(view, indices, values, axis, reduce="minimum")
        np.minimum.at(same, (*[slice(None)] * axis, indices), values)
        assert_same(whole, wanted)


def test_indices_and_values_that_overlap_the_target(full_device):
    order = np.random.default_rng(0).permutation(700)
    for function in (lambda x: krnl.scatter(x, x, x[::-1]), krnl.fuse(lambda x: krnl.scatter(x, x, x[::-1]))):
        function(x := krnl.asarray(order))
        assert_same(x, expected(order, order, order[::-1], None))


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "count"), [((9000,), 5000), ((20,), 5000), ((70, 90), 200), ((3, 9000), 5)])
def test_arrays_of_several_segments(tiny_device, shape, count):
    check_numbers(F32, "add", (shape[0] + 1, *shape[1:]), count)
    check_numbers(I64, "add", (shape[0] + 1, *shape[1:]), count)


def test_an_axis_with_more_places_than_keys(full_device, monkeypatch):
    monkeypatch.setattr(scatter_plans, "MAX_KEYS", 1000)
    for count in (40, 900):
        check_numbers(F32, "add", (2050,), count)


@pytest.mark.slow
def test_with_no_compiler(no_compiler):
    for dtype, size in ((F32, PRIVATE), (F32, FIXED_POINT), (F64, SORTED), (I64, SORTED)):
        check_numbers(dtype, "add", *size)


def test_few_indices_take_one_dispatch_and_no_wait(full_device, no_downloads):
    cache, position, row = krnl.zeros((2, 4, 500, 8), "f32"), krnl.asarray([7]), krnl.ones((2, 4, 1, 8), "f32")
    before = full_device.stats.dispatches
    with no_downloads():
        krnl.scatter(cache, position, row, 2, mode="clip")
    assert full_device.stats.dispatches == before + 1
    assert cache.sum().item() == cache[:, :, 7].sum().item() == 64


def test_modes_and_shapes(full_device):
    for mode, wanted in (("clip", [2, 0, 1]), ("wrap", [0, 1, 2])):
        krnl.scatter(x := krnl.zeros(3, "f32"), [4, -1], [1, 2], mode=mode)
        assert x.tolist() == wanted
    krnl.scatter((x := krnl.zeros((2, 2), "f32")).T, [1, -1], [5, 6], None)
    assert x.tolist() == [[0, 0], [5, 6]]
    krnl.scatter(x, [], 1, reduce="add")
    krnl.scatter(x[:, :0], [1], 1)
    krnl.scatter(x[0, 1, ...], [0, 0], 2, reduce="add")
    krnl.scatter(x, 1, [1, 1], -1, reduce="add")
    assert x.tolist() == [[0, 5], [5, 7]]


def test_a_wide_integer_does_not_wrap_around_to_win(full_device):
    x = krnl.asarray([5, 3, 7], "i32")
    np.minimum.at(x, [0, 1], [2**32, 2])
    np.maximum.at(x, [2], np.int64(9 - 2**32))
    krnl.scatter(x, [0, 1], krnl.asarray([2**31, 1], "u32"), reduce="minimum")
    assert x.tolist() == [5, 1, 7]


def test_mistakes_write_nothing(full_device):
    x = krnl.zeros(3, "i32")
    for error, message, call in [
        (IndexError, "out of range", lambda: krnl.scatter(x, krnl.asarray([0, 3]), 1)),
        (IndexError, "only integers", lambda: krnl.scatter(x, [0.5], 1)),
        (ValueError, "broadcast", lambda: krnl.scatter(x, [0, 1], [1, 2, 3])),
        (ValueError, "reduce must be", lambda: krnl.scatter(x, [0], 1, reduce="sum")),
        (ValueError, "mode must be", lambda: krnl.scatter(x, [0], 1, mode="drop")),
        (ValueError, "cannot be written", lambda: krnl.scatter(krnl.broadcast_to(x, (2, 3)), [0], 1)),
        (np.exceptions.AxisError, "axis 1", lambda: krnl.scatter(x, [0], 1, 1)),
        (TypeError, "cannot be kept in int32", lambda: np.add.at(x, [0], 1.5)),
        (TypeError, "only a krnl.Array", lambda: np.add.at(np.zeros(3), x, 1)),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert x.tolist() == [0, 0, 0]


@pytest.mark.slow
@pytest.mark.parametrize("ufunc", [np.add, np.subtract, np.multiply, np.minimum, np.maximum])
def test_at_with_any_key(full_device, ufunc):
    x, rows = numbers(F32, 4, 5, 6), np.array([3, 0, 3, -1])
    keys = [rows, (rows, ..., rows[:, None]), (None, 1, slice(None, None, -2), [2, 2]), x[..., 0] > 0, (1, 2, 3), ...]
    for key in keys:
        for values in (2, numbers(F32, *x[key].shape)):
            got, wanted = krnl.asarray(x), x.copy()
            assert ufunc.at(got, key, values) is None
            ufunc.at(wanted, key, values)
            assert_same(got, wanted)


def test_at_takes_host_values_that_the_target_holds_and_logical_ufuncs(full_device):
    integers, bools = np.int32([1, 2, 3]), np.array([False, True, False])
    calls = [(np.add, integers, 1.0), (np.subtract, integers, np.float32([4, -1, 2])), (np.add, bools, 1)]
    for ufunc, x, values in [*calls, (np.logical_or, bools, [0.5, 0, 0]), (np.logical_and, bools, [1, 1, 0])]:
        ufunc.at(got := krnl.asarray(x), [0, 0, 1], values)
        ufunc.at(wanted := x.copy(), [0, 0, 1], values)
        assert_same(got, wanted)


def test_at_wraps_an_integer_as_numpy_does(full_device):
    np.add.at(x := krnl.ones(2, "u32"), [0, 0], -1)
    assert x.tolist() == [2**32 - 1, 1]
