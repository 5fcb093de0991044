"""Scatters under fuse, capture and grad."""

import numpy as np
import pytest

import krnl
from tests.support import assert_same


def decode(cache, position, x):
    """Like a transformer's step: each layer writes its keys and values, and reads all so far."""
    for layer in range(2):
        krnl.scatter(cache[layer, 0], position, x + 1, mode="clip")
        total = cache[layer, 0].sum(0)
        krnl.scatter(cache[layer, 1], position, x * 2, mode="clip")
        x = total + cache[layer, 1, 0]
    position += 1
    return x


@pytest.mark.parametrize("fused", [False, True])
def test_a_replay_writes_at_the_position_that_the_device_holds(full_device, fused):
    cache, position, x = krnl.zeros((2, 2, 50, 4), "f32"), krnl.asarray(0), krnl.ones(4, "f32")
    with krnl.capture() as graph:
        y = (krnl.fuse(decode) if fused else decode)(cache, position, x)
    graph.replay()
    graph.replay()
    assert position.item() == 3
    assert cache[0, 0, :4, 0].tolist() == [2, 2, 2, 0]
    assert cache[1, 0, :4, 0].tolist() == [5, 7, 9, 0]
    assert y.tolist() == [29] * 4


def test_an_argument_is_updated_with_no_copy(fresh_device):
    @krnl.fuse
    def append(cache, position, row):
        for layer in range(2):
            krnl.scatter(cache[layer], position, row, mode="clip")

    caches, position, row = krnl.zeros((2, 2, 1 << 15, 8), "f32"), krnl.asarray(5), krnl.ones(8, "f32")
    fresh_device.memory.limit = caches.nbytes * 9 // 8
    before = fresh_device.stats.dispatches
    append(caches[1], position, row)
    assert fresh_device.stats.dispatches == before + 2
    assert caches[1, :, 5].tolist() == [[1] * 8] * 2


def test_a_write_to_a_view_of_an_argument_copies_only_that_view(fresh_device):
    @krnl.fuse
    def update(x, row):
        x[5, ::-1] += row
        x[:2] = 7

    x, row = krnl.zeros((2, 1 << 15, 8), "f32"), krnl.arange(8, dtype="f32")
    fresh_device.memory.limit = x.nbytes * 9 // 8
    update(x[0], row)
    update(x[1], row + 1)
    assert x[:, 5].tolist() == [list(range(7, -1, -1)), list(range(8, 0, -1))]
    assert x[:, :3, 0].tolist() == [[7, 7, 0]] * 2


@pytest.mark.parametrize(
    "statements",
    [
        "x[1:] = x[:-1]",
        "x[:4] = y[:4]; x[2:] = 9; x[3:3] = 1",
        "old = x[:2].copy(); x[:2] = y[:2]; y[:2] = old",
        "x[::2] += 1; x[1:] *= 2",
        "x[1:] = 0; y[...] = x",
        "x[1:] = add(y, i)[1:]",
        "x.reshape(2, 3).T[1] = y[:2].sum()",
        "x.view('i32')[1:3] = i[1:]",
    ],
)
def test_fused_writes_to_views_act_as_plain_ones(full_device, statements):
    def outcome(function, part):
        x, y, i = krnl.arange(18, dtype="f32"), krnl.arange(6, dtype="f32") + 20, krnl.asarray([1, 2, 2])
        function(x[part], y, i)
        return x.tolist(), y.tolist()

    exec(f"def function(x, y, i): {statements}", scope := {"add": add})
    fused = krnl.fuse(scope["function"])
    for part in (slice(6), slice(7, 13), slice(11, 5, -1)):
        assert outcome(fused, part) == outcome(scope["function"], part)


def test_reads_between_updates_leave_them_in_place(full_device):
    arguments = krnl.zeros((2, 2, 50, 4), "f32"), krnl.asarray(0), krnl.ones(4, "f32")
    assert krnl.fuse(decode).explain(*arguments).count("scatter, in place") == 4


def add(x, indices, values=1):
    krnl.scatter(x, indices, values, reduce="add", mode="clip")
    return x


def reads_the_old_values_last(x, y, i):
    old = x * 2
    return old + add(x, i).cumsum()


def passes_the_update_on(x, y, i):
    y[...] = add(x, i)
    x *= 3


def swaps(x, y, i):
    old = x.copy()
    x[...] = add(y, i)
    y[...] = add(old, i, 5)


def updates_indices_that_were_checked(x, y, i):
    picked = x.cumsum().cumsum().cumsum()[i]
    add(i, i[:1].copy())
    return picked


FUNCTIONS = [
    lambda x, y, i: add(x, i),
    lambda x, y, i: add(x.copy(), i),
    lambda x, y, i: (add(z := x + y, i).copy(), add(z, i), x),
    lambda x, y, i: add(x[::-2], i, y[:3]).sum(),
    lambda x, y, i: add(x.view("i32"), i).sum(),
    reads_the_old_values_last,
    passes_the_update_on,
    swaps,
    updates_indices_that_were_checked,
]


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize("function", FUNCTIONS)
def test_fused_updates_act_as_plain_ones(full_device, function, step):
    def outcome(function):
        x, y, i = krnl.arange(12, dtype="f32"), krnl.ones(6, "f32"), krnl.asarray([1, 2, 2])
        results = function(x[::step][:6], y, i)
        results = [each.numpy() for each in (results if isinstance(results, tuple) else [results]) if each is not None]
        return [*results, x.numpy(), y.numpy(), i.numpy()]

    for got, wanted in zip(outcome(krnl.fuse(function)), outcome(function), strict=True):
        assert_same(got, wanted)


def test_a_result_does_not_share_the_arguments_memory(full_device):
    result = krnl.fuse(add)(x := krnl.zeros(2, "f32"), krnl.asarray([1]))
    result += 1
    assert (x.tolist(), result.tolist()) == ([0, 1], [1, 2])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reduce", "of_x", "of_values"),
    [
        (None, [1, 0, 0, 8], [0, 2, 4, 0]),
        ("add", [1, 2, 4, 8], [4, 2, 4, 0]),
        ("maximum", [1, 2, 0, 8], [2, 0, 2, 0]),
        ("minimum", [1, 0, 4, 8], [0, 2, 0, 0]),
    ],
)
def test_gradients(full_device, reduce, of_x, of_values):
    def loss(x, values):
        x = x.copy()
        krnl.scatter(x[::-1], [1, -2, 1], values[:3], reduce=reduce)
        return (x * np.float32([1, 2, 4, 8])).sum()

    gradients = krnl.grad(loss, (0, 1))(krnl.ones(4, "f32"), krnl.asarray([3, 0, 3, 9], "f32"))
    assert [each.tolist() for each in gradients] == [of_x, of_values]


@pytest.mark.slow
def test_the_gradient_of_broadcast_values_is_summed(full_device):
    def loss(row):
        x = krnl.zeros((3, 2, 3), "f32")
        x[[0, 0, 2], :, [1, 1, 0]] = row
        return (x * x).sum()

    row = krnl.asarray([1, 5], "f32")
    assert krnl.grad(loss)(row).tolist() == [4, 20]
    assert krnl.grad(lambda row: krnl.grad(loss)(row).sum())(row).tolist() == [4, 4]


def test_a_product_has_no_gradient(full_device):
    def loss(values):
        krnl.scatter(x := krnl.ones(2, "f32"), [0], values, reduce="multiply")
        return x.sum()

    with pytest.raises(TypeError, match="has no gradient"):
        krnl.grad(loss)(krnl.ones(1, "f32"))
