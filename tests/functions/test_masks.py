"""Compaction: `x[mask]`, `nonzero` and their kin, against NumPy."""

import numpy as np
import pytest

import krnl
from krnl._core import guesses
from krnl._primitives.compact import TILE, Compact
from tests.support import assert_same
from tests.support.strategies import twins


def masks(length):
    """Full, empty, sparse and dense ones, and one whose only true elements lie at the ends of tiles."""
    chances = np.random.default_rng(length).random(length)
    return [*(chances < share for share in (0, 0.002, 0.5, 0.97, 1)), (np.arange(length) + 1) % TILE < 2]


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "f8"])
def test_any_length_and_density(full_device, dtype):
    for length in (1, 17, TILE - 1, TILE, 3 * TILE + 5):
        x, values = twins(dtype, length)
        for mask in masks(length):
            assert x[krnl.asarray(mask)].tobytes() == values[mask].tobytes()


@pytest.mark.parametrize("dtype", ["u1", "u8"])
def test_arrays_of_several_segments(tiny_device, dtype):
    x, values = twins(dtype, 35_001 if dtype == "u1" else 17_001)
    for mask in masks(x.size)[1:5]:
        ours, places = krnl.asarray(mask), np.flatnonzero(mask)
        assert_same(x[ours], values[mask])
        assert_same(krnl.flatnonzero(ours, size=5000, fill_value=-1), np.append(places, [-1] * 5000)[:5000])
    assert_same(x[::-1][1:][ours[1:]], values[::-1][1:][mask[1:]])


def test_a_segment_may_be_smaller_than_a_tile(tiny_device):
    values = np.arange(2 * TILE + 77) * (1 + 2j)
    x, mask = krnl.asarray(values), masks(values.size)[2]
    for part in (slice(None), slice(1500), slice(None, None, -2), slice(1100, 2000)):
        assert_same(x[part][krnl.asarray(mask[part])], values[part][mask[part]])


def test_any_byte_is_true_and_padding_is_not(full_device):
    krnl.full(256, 255, "u8")  # It leaves its bytes in the memory of the next array.
    mask = krnl.asarray([0, 1, 0, 128, 2, 0, 255], "u8").view(bool)
    assert krnl.flatnonzero(mask).tolist() == [1, 3, 4, 6]


@pytest.mark.parametrize("shape", [(), (0,), (7,), (3, 0), (4, 3), (2, 1, 3, 2)], ids=str)
@pytest.mark.parametrize("name", ["nonzero", "where", "argwhere", "flatnonzero"])
def test_indices_are_numpys(full_device, name, shape):
    values = np.resize(np.float32([np.nan, 0, -0.0, 1e-45, -2]), shape)
    for given in (krnl.asarray(values.T).T, values):
        if not shape and name in ("nonzero", "where"):
            with pytest.raises(ValueError, match="0-d"):
                getattr(krnl, name)(given)
            continue
        got, wanted = getattr(krnl, name)(given), getattr(np, name)(values)
        assert isinstance(got, tuple) == isinstance(wanted, tuple)
        assert_same(krnl.stack(got) if isinstance(got, tuple) else got, wanted)


def test_masks_with_nearly_the_same_count_share_a_plan(full_device, monkeypatch):
    x = krnl.arange(5000)
    masks = [x < count for count in (2949, 2950, 3001)]
    x[masks[0]]
    monkeypatch.setattr(Compact, "plan", None)
    assert [x[mask].tolist() for mask in masks[1:]] == [list(range(2950)), list(range(3001))]


def test_a_guess_of_the_count_may_be_too_small_or_too_large(full_device, monkeypatch):
    monkeypatch.setattr(guesses, "MIN_ELEMENTS", 0)
    x = krnl.arange(5001)
    for count in (2949, 2950, 3001, 4000, 4000, 4001, 7, 7, 7, 0, 0, 0):
        assert x[x >= 5001 - count].tolist() == list(range(5001 - count, 5001))


def test_a_size_cuts_off_or_pads(full_device):
    x = krnl.asarray([[0, 5, 0], [6, 0, 7]])
    assert krnl.argwhere(x, size=2).tolist() == [[0, 1], [1, 0]]
    assert krnl.argwhere(x, size=4, fill_value=(-1, 9)).tolist() == [[0, 1], [1, 0], [1, 2], [-1, 9]]
    assert krnl.argwhere(x[:0], size=1, fill_value=3).tolist() == [[3, 3]]
    assert krnl.nonzero(x[0], size=2, fill_value=-1)[0].tolist() == [1, -1]
    assert krnl.flatnonzero(x, size=0).shape == (0,)


def test_one_wait_for_a_mask_on_the_device_and_none_for_others(full_device, downloads):
    x, values = twins("f4", (3, TILE))
    x[values > 0], x[True], x[[True, False, True]], krnl.nonzero(x, size=3)
    assert downloads == []
    x[x > 0]
    assert downloads == [8]


def test_a_fixed_size_follows_the_data_when_fused_and_replayed(full_device):
    x = krnl.asarray([0, 4, 0, 5])
    find = krnl.fuse(lambda x, fill: krnl.flatnonzero(x > 0, size=3, fill_value=fill))
    with krnl.capture() as graph:
        found = find(x, -1)
    x[...] = [3, 0, 0, 0]
    graph.replay()
    assert (found.tolist(), find(x, 9).tolist()) == ([0, -1, -1], [0, 9, 9])


@pytest.mark.parametrize("expression", ["x[x > 0]", "x[mask]", "krnl.nonzero(x)", "x.__setitem__(mask, x)"])
def test_a_size_that_depends_on_data_is_refused_when_fused_or_captured(full_device, expression):
    x, mask = krnl.ones(2), krnl.ones(2, bool)

    def call(x):
        return eval(expression, {"krnl": krnl, "x": x, "mask": mask})

    with pytest.raises(TypeError, match="size="):
        krnl.fuse(call)(x)
    with pytest.raises(krnl.CaptureError, match="size="), krnl.capture():
        call(x)


@pytest.mark.parametrize(
    "call",
    """compress([0, 2, 1], x); compress([True], x, 0); compress(x[0] > 0, x, -1); compress([1, 0, 1, 0, 0], x, 0)
    compress([], x, 1); compress([1], x[0, 1]); extract(x % 3, x.T); extract([[0], [1]], x)""".replace("\n", ";").split(
        ";"
    ),
)
def test_compress_and_extract(full_device, call):
    values = np.arange(12).reshape(3, 4)
    wanted = eval(f"np.{call.strip()}", {"np": np, "x": values})
    assert_same(eval(f"krnl.{call.strip()}", {"krnl": krnl, "x": krnl.asarray(values)}), wanted)


@pytest.mark.parametrize(
    ("statement", "error", "message"),
    [
        ("krnl.nonzero(x, size=-1)", ValueError, "negative"),
        ("krnl.nonzero(x, size=1.5)", TypeError, "integer"),
        ("krnl.nonzero(x, size=1, fill_value=(0, 0, 0))", ValueError, "one for each of the 2 axes"),
        ("krnl.where(x, 1)", ValueError, "both x and y"),
        ("krnl.compress(x, x)", ValueError, "must be a vector"),
        ("krnl.compress([0, 0, 1], x, 0)", IndexError, "index 2 is out of range"),
    ],
)
def test_a_mistake_is_named(full_device, statement, error, message):
    with pytest.raises(error, match=message):
        exec(statement, {"x": krnl.ones((2, 3), bool), "krnl": krnl})
