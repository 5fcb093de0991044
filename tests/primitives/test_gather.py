"""`take`, and indexing by arrays of integers, against NumPy."""

import itertools

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import krnl
from krnl._primitives import checked_gather
from tests.support import DTYPES, INTEGERS, assert_same
from tests.support.strategies import placements, shapes, twins


@st.composite
def keys(draw, shape):
    """With at least one array."""
    random, key = np.random.default_rng(draw(st.integers(0, 9))), []
    sure = draw(st.integers(0, len(shape) - 1))
    for axis, length in enumerate(shape):
        key += draw(st.sampled_from([[], [], [None]]))
        array = random.integers(-length, length, draw(st.sampled_from([(), (3,), (2, 1), (2, 3)])))
        key.append(array if axis == sure else draw(st.sampled_from([array, -1, slice(None), slice(None, None, -2)])))
    if draw(st.booleans()):
        key.insert(draw(st.integers(0, len(key))), ...)
    return tuple(key)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["full", "tiny"])
@given(data=st.data(), shape=shapes(4).filter(len), dtype=st.sampled_from(["u1", "f2", "f8"]))
def test_any_key_on_any_view(shared_devices, name, data, shape, dtype):
    with shared_devices[name]:
        needed, cut = data.draw(placements(shape))
        x, values = map(cut, twins(dtype, needed))
        key = data.draw(keys(shape))
        ours = tuple(krnl.asarray(i) if isinstance(i, np.ndarray) and data.draw(st.booleans()) else i for i in key)
        assert_same(x[ours], values[key])


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(device, dtype):
    x, values = twins(dtype, (4, 5))
    assert_same(x[[3, 0, -1]], values[[3, 0, -1]])
    assert_same(krnl.take(x, [[19], [-20]]), np.take(values, [[19], [-20]]))


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_modes_with_every_index_dtype(full_device, dtype):
    x, values = twins("i4", (2, 7))
    numbers = [0, 6, 7, np.iinfo(dtype).max, np.iinfo(dtype).min, -3 * (dtype.kind == "i")]
    for indices in (np.array(numbers, dtype), krnl.asarray(numbers, dtype)):
        assert_same(x.take(indices, 1, mode="clip"), values[:, [min(max(n, 0), 6) for n in numbers]])
        assert_same(x.take(indices, -1, mode="wrap"), values[:, [n % 7 for n in numbers]])
        with pytest.raises(IndexError, match=f"index ({numbers[3]}|{numbers[4]}) is out of range"):
            x.take(indices, 1)


def test_indices_on_the_device_cost_one_wait_and_clip_none(fresh_device, monkeypatch):
    x, rows, columns = krnl.ones((4, 4), "f32"), krnl.arange(3), krnl.arange(3, dtype="u8")
    waits, download = [], fresh_device._engine.staging.download
    monkeypatch.setattr(fresh_device._engine.staging, "download", lambda *a: (waits.append(a), download(*a)))
    x.take(rows, mode="clip")
    x[[0, 1], 2]
    assert not waits
    x[rows, columns]
    assert len(waits) == 1


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_rows_of_any_width(as_gpu, dtype):
    indices = np.random.default_rng(0).integers(-50, 50, 70)
    for width in (3, 37):
        x, values = (each[:, 1:] for each in twins(dtype, (50, width + 1)))
        assert_same(x[krnl.asarray(indices)], values[indices])


def test_columns_pick_from_themselves(as_gpu):
    (x, values), indices = twins("f4", (2, 9, 201)), np.random.default_rng(0).integers(-9, 9, (2, 11, 201))
    assert_same(np.take_along_axis(x, krnl.asarray(indices), 1), np.take_along_axis(values, indices, 1))


@pytest.mark.parametrize("wrong", [50, -51, 1 << 32, -1 << 63])
@pytest.mark.parametrize("read", [lambda x, i: x[i], lambda x, i: x[i, 0], lambda x, i: np.take_along_axis(x, i, 0)])
@pytest.mark.parametrize("many", [2, 1 << 24])
def test_a_read_that_checks_as_it_goes_still_raises(full_device, monkeypatch, read, wrong, many):
    monkeypatch.setattr(checked_gather, "MANY_INDICES", many)
    (x, values), indices = twins("f4", (50, 40)), np.random.default_rng(0).integers(-50, 50, (99, 40))
    assert_same(read(x, krnl.asarray(indices)), read(values, indices))
    indices[-1, -1] = wrong
    with pytest.raises(IndexError, match=f"index {wrong} is out of range"):
        read(x, krnl.asarray(indices))


def test_an_array_longer_than_a_binding(tiny_device):
    x, values = twins("u2", 30_000)
    indices = np.random.default_rng(0).integers(-30_000, 30_000, 10_000)
    assert_same(x[::-1][krnl.asarray(indices)], values[::-1][indices])


def test_no_compiler_is_needed(no_compiler):
    x, values = twins("u1", (5, 6, 7))
    assert_same(x.T[krnl.asarray([1, -1], "i16"), :, [[0], [4]]], values.T[[1, -1], :, [[0], [4]]])


def test_no_elements(full_device):
    x, values = twins("f4", (0, 3))
    assert_same(x[[]], values[[]])
    assert_same(x[:, [1, 1]], values[:, [1, 1]])


EMPTY_SHAPES = [(0,), (0, 0), (0, 3), (3, 0), (2, 0, 3), (0, 3, 0)]
INDICES = [np.array(x, int) for x in (0, 5, [], [0], [5], [[5], [0]], [[], []])]


def outcome(function, *arguments, **keywords):
    try:
        result = function(*arguments, **keywords)
    except IndexError:
        return IndexError
    return result.shape, result.dtype, result.tolist()


@pytest.mark.parametrize("shape", [*EMPTY_SHAPES, ()], ids=str)
def test_take_with_empty_axes(full_device, shape):
    x, values = twins("f4", shape)
    sources = [x, krnl.sparse.asarray(scipy.sparse.csr_array(values))] if len(shape) == 2 else [x]
    for indices, axis, mode in itertools.product(INDICES, [None, *range(len(shape) or 1)], ["raise", "clip", "wrap"]):
        # NumPy never ends wrapping an index into a length of 0.
        wanted = outcome(np.take, values, indices, axis, mode="clip" if mode == "wrap" else mode)
        for source, places in itertools.product(sources, (indices, krnl.asarray(indices))):
            assert outcome(krnl.take, source, places, axis, mode=mode) == wanted, (source, places, axis, mode)


@pytest.mark.parametrize("shape", [*EMPTY_SHAPES[1:], (2, 3)], ids=str)
def test_indices_that_pick_nothing(full_device, shape):
    x, values = twins("f4", shape)
    for key in itertools.product([*INDICES, slice(None)], repeat=2):
        assert outcome(x.__getitem__, key) == outcome(values.__getitem__, key), key
    for lengths, index, axis in itertools.product(itertools.product([0, 1], repeat=x.ndim), [0, 5], range(x.ndim)):
        indices = np.full(lengths, index)
        assert outcome(np.take_along_axis, x, indices, axis) == outcome(np.take_along_axis, values, indices, axis)


def test_fused_gathers_with_empty_axes(full_device):
    x, indices = krnl.ones((0, 0), "f32"), krnl.asarray([5])
    assert krnl.fuse(lambda x, i: x.take(i, 1) + 1)(x, indices).shape == (0, 1)
    assert krnl.fuse(lambda x, i: x[i, i[:0]] + 1)(x, indices).shape == (0,)


def test_out_may_be_the_array(full_device):
    x, values = twins("i8", 5)
    assert krnl.take(x, [4, 3, 2, 1, 0], out=x) is x
    assert_same(x, values[::-1])


@pytest.mark.parametrize(
    ("statement", "error", "message"),
    [
        ("x[[2]]", IndexError, "index 2 is out of range"),
        ("x[:, krnl.asarray([0, -4])]", IndexError, "index -4 is out of range"),
        ("x[[0], 3]", IndexError, "index 3 is out of range"),
        ("x[[0], [0], [0]]", IndexError, "too many indices"),
        ("x[[0, 1], [0, 1, 2]]", IndexError, "do not fit together"),
        ("x[[0.0]]", IndexError, "only integers"),
        ("x[[2**70]]", IndexError, "only integers"),
        ("x[:0].take([0], 0, mode='clip')", IndexError, "length 0"),
        ("x.take([0], mode='fill')", ValueError, "mode must be"),
        ("x.take([0, 9], out=x[0, :2])", IndexError, "index 9"),
        ("x.take([0], out=x)", ValueError, "out has the shape"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(full_device, statement, error, message):
    x, values = twins("u1", (2, 3))
    with pytest.raises(error, match=message):
        exec(statement, {"x": x, "krnl": krnl})
    assert_same(x, values)
