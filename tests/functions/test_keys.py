"""Reading, assigning and updating by any key, against NumPy."""

import numpy as np
import pytest

import krnl
from tests.support import DTYPES, assert_same, random_bits
from tests.support.strategies import twins


def random_key(random, shape):
    """Any mix of items. Some do not fit the shape or each other."""
    key, axis, count = [], 0, random.choice([1, 2, 3])
    while axis < len(shape) and random.random() < 0.85:
        length, kind = shape[axis], random.choice(["int", "slice", "array", "mask", "none", "bool", "dots"])
        reach = length + (random.random() < 0.05 or not length)
        if kind == "int":
            key.append(int(random.integers(-reach, reach)))
        elif kind == "slice":
            key.append(slice(random.choice([None, 1]), None, random.choice([1, -1, 2])))
        elif kind == "array":
            lengths = [(), (count,), (count,), (2, 1), (0,)][random.integers(5)]
            key.append(np.asarray(random.integers(-reach, reach, lengths)))
        elif kind == "mask":
            lengths = (reach, *shape[axis + 1 : axis + random.integers(1, 4)])
            key.append(random.random(lengths) < random.choice([0.2, 0.6]))
            axis += len(lengths) - 1
        elif kind == "dots":
            key.append(...)
            axis += random.integers(len(shape) - axis + 1) - 1
        else:
            key.append(None if kind == "none" else [True, True, np.array(True), np.False_][random.integers(4)])
            axis -= 1
        axis += 1
    return tuple(key)


def given_as(random, item):
    """An array as it is, on the device, or as a list."""
    if not isinstance(item, np.ndarray):
        return item
    way = random.integers(3)
    return krnl.asarray(item) if way == 0 else item.tolist() if way == 1 and item.size and item.ndim else item


def random_view(random, shape):
    """A function that cuts a view of this shape from a vector of 4,000."""
    order, steps = random.permutation(len(shape)).tolist(), random.choice([1, 1, 1, -1, 2], len(shape)).tolist()
    if random.random() < 0.4:
        order, steps = sorted(order), [1] * len(shape)
    outer = [shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    start, key = random.choice([0, 3, 1990]), (*(slice(None, None, step) for step in steps), ...)
    return lambda base: base[start:][: np.prod(outer, dtype=int)].reshape(outer)[key].transpose(np.argsort(order))


def outcome(statement, **names):
    try:
        exec(statement, names)
    except (IndexError, TypeError, ValueError) as error:
        return next(kind for kind in (IndexError, TypeError, ValueError) if isinstance(error, kind))
    return names.get("result")


def check_random_key(seed, dtype):
    random = np.random.default_rng(seed)
    shape = tuple(random.choice(4, random.choice([0, 1, 2, 2, 3, 3, 4]), p=[0.03, 0.17, 0.3, 0.5]).tolist())
    base, wanted = twins(dtype, 4000, seed)
    cut, key = random_view(random, shape), random_key(random, shape)
    ours = {"x": cut(base), "key": tuple(given_as(random, item) for item in key)}
    theirs = {"x": cut(wanted), "key": key}

    picked = outcome("result = x[key]", **theirs)
    if picked is IndexError:
        assert outcome("x[key]", **ours) is outcome("x[key] = 1", **ours) is IndexError, (seed, shape, key)
        return assert_same(base, wanted)
    assert_same(outcome("result = x[key]", **ours), picked)
    for statement in ("x[key] = values", "x[key] ^= values"):
        lengths = [random.choice([length, length, 1]) for length in picked.shape][random.choice([0, 0, 1, 9]) :]
        values = random_bits(np.dtype(dtype), lengths, seed + 1)
        given = random.choice([krnl.asarray, np.asarray])(values)
        got, expected = outcome(statement, **ours, values=given), outcome(statement, **theirs, values=values)
        assert got is expected, (seed, shape, key)
        assert_same(base, wanted)


@pytest.mark.slow
def test_random_keys(full_device):
    for seed in range(120):
        check_random_key(seed, "u2")


@pytest.mark.slow
def test_random_keys_across_segments(tiny_device):
    for seed in range(1000, 1300):
        check_random_key(seed, "u8")


@pytest.mark.slow
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_keeps_its_bits(full_device, dtype):
    (x, values), (new, others), (mask, bools) = twins(dtype, (4, 8)), twins(dtype, 8, 1), twins(bool, 4)
    x[[3, 0]], values[[3, 0]] = new, others
    x[mask], values[bools] = new[::-1], others[::-1]
    assert x.tobytes() == values.tobytes()
    assert x[mask[:, None] | (krnl.arange(8) < 3)].tobytes() == values[bools[:, None] | (np.arange(8) < 3)].tobytes()


@pytest.mark.parametrize(
    "statement",
    [
        "x[[2, 0, 1]] = x",
        "x[:, [3, 2, 1]] = x[:, :3]",
        "x[x > 5] = x.ravel()[:6]",
        "x[x[:, 0] > 0] = x[1, ::-1]",
        "x.ravel()[x.ravel()[::-1]] = x.ravel()",
        "x[[0, 1]] = [[[1.9], [-2.9]]]",
        "x[:, [True, False, True, False]] = np.float32([[1.5], [2.5], [-3.5]])",
        "x[x % 2 == 0] *= x[x % 2 == 1]",
        "x[range(2), (1, 2)] = x[2, 3]",
        "x[[x[0, 1], x[0, 0]]] += 100",
        "x[np.zeros(0, bool)] = 1",
    ],
)
def test_values_may_overlap_and_are_cast(full_device, statement):
    x, values = krnl.arange(12).reshape(3, 4), np.arange(12).reshape(3, 4)
    for array in (x, values):
        exec(statement, {"x": array, "np": np})
    assert_same(x, values)


def test_take_put_and_repeat_read_bools_as_numbers(full_device):
    x = krnl.asarray([5, 6, 7])
    assert x.take([True, False, True]).tolist() == x.take(x != 6).tolist() == [6, 5, 6]
    assert np.repeat(x, x != 6).tolist() == [5, 7]
    x.put([True, False], [8, 9])
    assert x.tolist() == [9, 8, 7]


def test_counts_on_the_device_repeat_under_grad_but_not_under_fuse(full_device):
    x, counts = krnl.ones(3, "f32"), krnl.asarray([2, 0, 1])
    assert krnl.grad(lambda x: krnl.repeat(x, counts).sum())(x).tolist() == [2, 0, 1]
    with pytest.raises(TypeError, match="size depends on data; give repeat its counts as"):
        krnl.fuse(krnl.repeat)(x, counts)


def test_the_last_of_repeated_indices_wins(full_device):
    x = krnl.zeros(2, "f32")
    x[krnl.arange(3000) % 2] = krnl.arange(3000)
    assert x.tolist() == [2998, 2999]
    x = krnl.ones(2, "f32")
    x[[1, 1, 1]] += [10, 20, 30]
    assert x.tolist() == [1, 31]


@pytest.mark.parametrize(
    ("statement", "error", "message"),
    [
        ("x[[0], [3]] = 1", IndexError, "index 3 is out of range"),
        ("x[krnl.asarray([0, 1]), krnl.asarray([0, -4])] = 1", IndexError, "index -4 is out of range"),
        ("x[:, krnl.asarray(3)] = 1", IndexError, "index 3 is out of range"),
        ("x[:, [True, False]]", IndexError, r"mask of shape \(2,\) does not fit axes of shape \(3,\)"),
        ("x[x >= 0, 0]", IndexError, "too many indices"),
        ("x[[True, True], [0, 1, 2]] = 1", IndexError, "do not fit together"),
        ("x['a']", IndexError, "only integers"),
        ("x[[0, 1]] = [1, 2]", ValueError, "cannot be broadcast"),
        ("x[x >= 0] = [1, 2]", ValueError, "cannot be broadcast"),
        ("x[x >= 0] = x", TypeError, "a number or a vector"),
        ("x[[0]] = 256", OverflowError, "outside the range"),
        ("krnl.broadcast_to(x, (2, 2, 3))[[0]] = 0", ValueError, "cannot be written to"),
        ("krnl.put(x, [0, 6], 1)", IndexError, "index 6 is out of range"),
        ("krnl.put(x.T, [0], 1, mode='drop')", ValueError, "mode must be"),
        ("krnl.put(x.numpy(), [0], 1)", TypeError, "only a krnl.Array"),
        ("krnl.put_along_axis(x, [[0], [3]], 1, 1)", IndexError, "index 3 is out of range"),
        ("krnl.put_along_axis(x, [0], 1, 1)", ValueError, "must have 2 axes"),
        ("krnl.take_along_axis(x, x > 0)", IndexError, "only integers"),
        ("krnl.putmask(x, [True], 1)", ValueError, "6 elements"),
        ("krnl.place(x, x >= 0, [])", ValueError, "no values"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(full_device, statement, error, message):
    x, values = twins("u1", (2, 3))
    with pytest.raises(error, match=message):
        exec(statement, {"x": x, "krnl": krnl})
    assert_same(x, values)


@pytest.mark.parametrize(
    "statement",
    [
        "put(x, [[0, -1], [5, 0]], [70, 80, 90])",
        "put(x.T, [1, -2, 20], [70, 80, 90], mode='clip')",
        "put(x.T, [1, -2, 20], 70, mode='wrap')",
        "put(x[:, 1:], [-1, 3], x)",
        "put(x, [1], [])",
        "putmask(x.T, x > 4, [70, 80, 90])",
        "putmask(x, x % 2, 70)",
        "place(x.T, x > 4, [70, 80, 90])",
        "place(x, x > 4, 70)",
        "place(x, x > 99, [])",
        "put_along_axis(x, x[:, :2] % 3 - 1, x[::-1, 2:] + 50, 1)",
        "put_along_axis(x, x[:1, :1] + 2, 70, 0)",
        "put_along_axis(x[:1], x[:, :1] % 3, x[:, 1:2] + 50, -1)",
        "put_along_axis(x, x[0] * 3, 70, None)",
    ],
)
def test_put_and_its_kin(full_device, statement):
    x, values = krnl.arange(12).reshape(3, 4), np.arange(12).reshape(3, 4)
    eval(f"library.{statement}", {"library": krnl, "x": x})
    eval(f"library.{statement}", {"library": np, "x": values})
    assert_same(x, values)


def test_values_that_ignore_the_count_cost_no_wait(full_device, no_downloads):
    def assign(x, rows, columns, row):
        x[rows] = row
        x[1:, columns] = row[:2, None]
        x[1, None, columns] = row[3]
        x[x == 3] = -1

    given = np.arange(12).reshape(3, 4), np.array([True, False, False]), np.arange(4) % 3 == 0, np.arange(4) * 10 + 3
    wanted = given[0].copy()
    assign(wanted, *given[1:])
    for function in (assign, krnl.fuse(assign)):
        x, *others = map(krnl.asarray, given)
        with no_downloads():
            function(x, *others)
        assert_same(x, wanted)


@pytest.mark.parametrize("is_fused", [False, True])
@pytest.mark.parametrize("shape", [(), (1,)])
def test_a_cache_is_written_at_a_position_on_the_device(full_device, shape, is_fused):
    def step(cache, position, new):
        cache[:, :, position] = new
        position += 1

    step = krnl.fuse(step) if is_fused else step
    cache, position = krnl.zeros((2, 3, 4, 8), "f32"), krnl.zeros(shape, "i32")
    new = krnl.ones((2, 3, *shape, 8), "f32")
    with krnl.capture() as graph:
        step(cache, position, new)
        new += 1
    graph.replay()
    graph.replay()
    assert_same(cache, np.broadcast_to(np.float32([[1], [2], [3], [0]]), cache.shape))

    position[...] = -9  # A replay cannot raise, and takes the nearest end.
    graph.replay()
    with pytest.raises(IndexError, match="index -8 is out of range"), krnl.capture():
        step(cache, position, new)
    assert_same(cache, np.broadcast_to(np.float32([[4], [2], [3], [0]]), cache.shape))


def test_no_compiler_is_needed(no_compiler):
    (x, values), (mask, bools) = twins("u1", (5, 6, 7)), twins(bool, (7, 6))
    x.T[mask], values.T[bools] = x.T[mask][::-1], values.T[bools][::-1]
    x[[1, 1], :, [2, -5]], values[[1, 1], :, [2, -5]] = x[:2, :, 0], values[:2, :, 0].copy()
    assert_same(x, values)
