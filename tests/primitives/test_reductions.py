"""Reductions and scans against NumPy."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import krnl
from krnl import _table
from tests.support import BF16, DTYPES, FLOATS, assert_same, hard_values, random_bits
from tests.support.reductions import REDUCTIONS, REDUCTIONS_AND_SCANS, SCANS, assert_reduced, reference, sample
from tests.support.strategies import placements, shapes, twins

F32, I32, U8 = map(np.dtype, ("f4", "i4", "u1"))


def check(name, values, axis=None, x=None, **keywords):
    got = getattr(krnl, name)(krnl.asarray(values) if x is None else x, axis, **keywords)
    assert_reduced(name, got, reference(name, values, axis, **keywords))


def test_every_row_has_a_reference():
    assert set(REDUCTIONS_AND_SCANS) == set(_table.builtin_reductions())


@pytest.mark.parametrize("name", REDUCTIONS_AND_SCANS)
@pytest.mark.parametrize("dtype", [d if d == F32 else pytest.param(d, marks=pytest.mark.slow) for d in DTYPES], ids=str)
def test_rows_and_columns(full_device, name, dtype):
    values = sample(name, dtype, (7, 32))
    check(name, values, 1)
    check(name, values, 0)


@pytest.mark.parametrize("name", REDUCTIONS_AND_SCANS)
@pytest.mark.parametrize(
    "dtype", [F32, *(pytest.param(np.dtype(x), marks=pytest.mark.slow) for x in ("i1", "f8"))], ids=str
)
def test_rows_on_a_minimal_device(shared_devices, name, dtype):
    with shared_devices["minimal"]:
        check(name, sample(name, dtype, (7, 32)), 1)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(full_device, dtype):
    for name in ("sum", "min", "cummax"):
        check(name, sample(name, dtype, (3, 16)), -1)


@pytest.mark.parametrize("name", ["sum", "argmax", "var", "cumsum"])
def test_lengths_around_every_tile(device, name):
    values = sample(name, F32, 2 * 33_000)
    x = krnl.asarray(values)
    for length in sorted({(1 << power) + step for power in range(16) for step in (-1, 0, 1, 4)} - {0}):
        check(name, values[: 2 * length].reshape(2, length), 1, x[: 2 * length].reshape(2, length))


@pytest.mark.parametrize("name", ["sum", "argmin", "cumsum"])
def test_columns_around_every_tile(device, name):
    for shape in [(127, 33), (128, 2), (129, 32), (256, 3), (257, 65), (2, 1000), (70_000, 5)]:
        check(name, sample(name, I32, shape), 0)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "dtype"), [("sum", BF16), ("argmin", BF16), ("var", np.dtype("f2"))], ids=str)
def test_columns_that_share_their_words(tiny_device, name, dtype):
    values = sample(name, dtype, (3, 700, 10))
    x = krnl.asarray(values)
    for key in (np.s_[:], np.s_[:, ::-1, 2:], np.s_[1, :, :2], np.s_[..., 1:9]):
        check(name, values[key], -2, x[key])
    out = krnl.zeros((10, 3), "i64" if name == "argmin" else dtype)
    assert_reduced(name, getattr(krnl, name)(x, 1, out=out[::-1].T), reference(name, values, 1))


def check_any_view(data, name, dtype, max_axes):
    shape = data.draw(shapes(max_axes))
    needed, cut = data.draw(placements(shape))
    values = sample(name, dtype, needed)
    if dtype in FLOATS and data.draw(st.booleans()):
        values[::37] = np.nan
    x, values = cut(krnl.asarray(values)), cut(values)
    axes = st.integers(-len(shape), len(shape) - 1) if shape else st.nothing()
    several = st.lists(axes, unique_by=lambda axis: axis % len(shape)).map(tuple) if shape else st.just(())
    axis = data.draw(st.one_of(axes, st.none()) if name in SCANS else st.one_of(axes, st.none(), several))
    keywords = {} if name in SCANS else {"keepdims": data.draw(st.booleans())}
    wanted = reference(name, values, axis, **keywords)

    needed, cut = data.draw(placements(wanted.shape))
    base, guarded = twins(wanted.dtype, needed)
    out = cut(base)
    assert getattr(krnl, name)(x, axis, out=out, **keywords) is out
    assert_reduced(name, out, wanted)
    cut(guarded)[...] = out.numpy()
    assert_same(base, guarded)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "dtype"), [("sum", F32), ("argmax", F32), ("max", U8), ("cummin", BF16)], ids=str)
@settings(max_examples=15)
@given(data=st.data())
def test_any_view_and_axes(full_device, name, dtype, data):
    check_any_view(data, name, dtype, 3)


@pytest.mark.slow
@settings(max_examples=150)
@given(data=st.data(), name=st.sampled_from(sorted(set(REDUCTIONS_AND_SCANS) - {"prod", "cumprod"})))
def test_any_view_and_axes_across_buffers(tiny_device, name, data):
    check_any_view(data, name, data.draw(st.sampled_from([F32, F32, np.dtype("f2")])), 4)


@pytest.mark.parametrize("name", ["sum", "argmax", "cumsum"])
def test_rows_longer_than_a_binding(tiny_device, name):
    values = sample(name, F32, (3, 9001))
    values[1, 8000] = 5
    x = krnl.asarray(values)
    for axis in (0, 1, None):
        check(name, values, axis, x)
    check(name, values[::-1, ::-1], 1, x[::-1, ::-1])
    check(name, values[1, :8999], 0, x[1, :8999])  # Its later parts are whole vectors, at odd indices.


@pytest.mark.parametrize("name", ["sum", "mean", "var", "min", "argmax", "all", "cumsum", "cummax"])
def test_no_compiler_is_needed(no_compiler, name):
    for dtype, shape, axis in [(BF16, (2, 3, 5), 1), (np.dtype("i1"), (5000,), None)][: 2 - (name in ("mean", "var"))]:
        values = sample(name, dtype, shape)
        check(name, values[::-1], axis, krnl.asarray(values)[::-1])
    assert no_compiler.stats.compiles == 0


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_extremes_of_hard_values(full_device, dtype):
    """Subnormals, infinities and NaN of either sign, in rows of 16."""
    values = np.random.default_rng(0).permutation(hard_values(dtype))
    values = values[: len(values) // 16 * 16].reshape(-1, 16)
    for name in ("min", "max", "argmin", "argmax", "cummax"):
        got, wanted = getattr(krnl, name)(values, 1).numpy(), reference(name, values, 1)
        with np.errstate(invalid="ignore"):
            np.testing.assert_array_equal(got.astype(float), wanted.astype(float))


def test_special_values(full_device):
    def of(name, *numbers, **keywords):
        return getattr(krnl, name)(np.float32(numbers), **keywords)

    nan, inf = math.nan, math.inf
    assert math.isnan(of("max", 1, nan, 3).item())
    assert (of("argmin", 1, -nan, nan).item(), of("argmax", -0.0, 0.0).item()) == (1, 0)
    assert (of("max", -inf).item(), of("argmax", -inf, -inf).item(), of("argmin", inf, inf).item()) == (-inf, 0, 0)
    assert of("count_nonzero", nan, -0.0, 1e-45).item() == 2
    assert_same(of("cummin", 3, 2, nan, 1), np.float32([3, 2, nan, nan]))
    assert_same(of("cumsum", -0.0, inf, -inf), np.float32([-0.0, inf, nan]))
    assert_same(of("sum", -0.0), np.float32(0))
    assert [of("logsumexp", *x).item() for x in ((-inf, -inf), (inf, 0, inf), (1e30, -1e30))] == [
        -inf,
        inf,
        np.float32(1e30),
    ]
    assert math.isnan(of("logsumexp", inf, nan).item())
    assert math.isnan(of("var", inf).item())
    assert of("var", 1e30, 1e30).item() == 0
    assert (of("var", 1, 2, ddof=1).item(), of("var", 1, 2, ddof=3).item()) == (0.5, inf)


@pytest.mark.parametrize("name", REDUCTIONS_AND_SCANS)
def test_no_elements(device, name):
    values = np.zeros((0, 3), np.float32)
    check(name, values, 1)
    if name in ("min", "max", "argmin", "argmax"):
        with pytest.raises(ValueError, match="no elements"):
            getattr(krnl, name)(values, 0)
    else:
        check(name, values, 0)
    check(name, np.array(2, np.float32))


def check_uniform_sum(power):
    values = np.random.default_rng(0).random(1 << power, np.float32)
    x, exact = krnl.asarray(values), values.sum(dtype=np.float64)
    assert abs(x.sum().item() / exact - 1) < 1e-6
    assert abs(x.reshape(-1, 4).sum(0).numpy().sum(dtype=np.float64) / exact - 1) < 1e-6
    assert abs(x.cumsum()[-1].item() / exact - 1) < 1e-6
    assert x.sum().item() == x.sum().item()


def test_sums_are_pairwise(full_device):
    check_uniform_sum(22)
    assert krnl.broadcast_to(np.float32(1), 1 << 25).sum().item() == 1 << 25  # Adding in turn stops at 2^24.
    assert krnl.ones(4096, "bf16").sum().item() == 4096


@pytest.mark.slow
def test_sums_larger_than_a_binding(device):
    assert krnl.ones(1 << 26, "f32").sum().item() == 67108864
    check_uniform_sum(28)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("shape", [(2000, 37), (100, 1000), (1, 1 << 21)])
def test_a_cumsum_falls_only_by_its_rounding_errors(full_device, dtype, shape):
    random = np.random.default_rng(0)
    values = (random.random(shape) * (random.random(shape) < 0.3) / 64).astype(dtype)
    # In two parts, whose sums lose nothing that f64 could show.
    coarse = np.round(values.astype(float) * 2**30) / 2**30
    exact = (coarse.cumsum(1) + (values.astype(float) - coarse).cumsum(1)).astype(dtype)
    got, wanted = (x.view(f"i{dtype.itemsize}").astype(np.int64) for x in (krnl.cumsum(values, 1).numpy(), exact))
    assert abs(got - wanted).max() <= (1 if dtype.itemsize == 2 else 8)
    assert -np.diff(got).min() <= (1 if dtype.itemsize == 2 else 16)


@pytest.mark.parametrize("dtype", [pytest.param(x, marks=[pytest.mark.slow] * (x == "f8")) for x in FLOATS], ids=str)
@pytest.mark.parametrize("length", [7, 50_257])
def test_moments_of_a_constant_row(full_device, dtype, length):
    values = np.array([[100.1], [-60_000 if dtype == np.float16 else -1e30]]).astype(dtype).repeat(length, 1)
    for name in ("var", "std"):
        assert_same(getattr(krnl, name)(values, 1), np.zeros(2, dtype))
    tolerance = {2: 0, 4: 2**-22, 8: 2**-51}[dtype.itemsize]
    np.testing.assert_allclose(krnl.mean(values, 1).numpy().astype(float), values[:, 0].astype(float), tolerance)


def test_the_moments_of_halves_do_not_overflow_without_a_compiler(no_compiler):
    values = np.resize(np.float16([3000, 1000]), 5000)
    assert (krnl.mean(values).item(), krnl.std(values).item()) == (2000, 1000)


def test_variance_far_from_zero(device):
    values = np.random.default_rng(0).normal(1e4, 1, (300, 1000)).astype(np.float32)
    for axis in (0, 1, None):
        wanted = values.var(axis, np.float64, ddof=1)
        np.testing.assert_allclose(krnl.var(values, axis, ddof=1).numpy(), wanted, 2e-6)


@pytest.mark.slow
def test_dtype(full_device):
    x = np.array([[100.7, 100.7, 0.5]], np.float32)
    assert_same(krnl.sum(x, 1, dtype="i8"), np.int8([-56]))
    assert_same(krnl.cumsum(x, dtype=np.float64), np.cumsum(x, dtype=np.float64))
    assert_same(krnl.mean(np.int32([1, 2]), dtype="f32"), np.float32(1.5))
    assert_same(krnl.argmin(x, dtype="u8"), np.uint8(2))
    assert_same(krnl.all(x, dtype="i32"), np.int32(1))
    assert_same(krnl.sum(np.ones(300, bool), dtype=bool), np.True_)
    assert_same(krnl.sum(x[:, 2], out=krnl.empty((), "f64")), np.float64(0.5))


@pytest.mark.slow
def test_out_may_overlap(device):
    values = random_bits(I32, (3, 9000))
    x = krnl.asarray(values)
    krnl.cumsum(x, 1, dtype="i32", out=x)
    values = values.cumsum(1, I32)
    krnl.cummax(x[0, :-1], out=x[0, 1:])
    values[0, 1:] = np.maximum.accumulate(values[0, :-1])
    krnl.min(x, 1, out=x[:, 0])
    values[:, 0] = values.min(1)
    assert_same(x, values)


def test_a_short_row_takes_one_dispatch_and_a_long_one_two(full_device):
    for length, dispatches in ((1000, 1), (1_000_000, 2)):
        x = krnl.ones((2, length), "f32")
        before = full_device.stats.dispatches
        x.sum(1)
        assert full_device.stats.dispatches - before == dispatches


def test_methods_are_the_functions(full_device):
    values = sample("sum", F32, (7, 32))
    for name in set(REDUCTIONS) - {"count_nonzero", "sum_squares", "logsumexp"} | {"cumsum", "cumprod"}:
        assert_same(getattr(krnl.asarray(values), name)(axis=1), getattr(krnl, name)(values, 1).numpy())


@pytest.mark.parametrize(
    ("statement", "error", "message"),
    [
        ("x.sum(2)", IndexError, "out of bounds"),
        ("x.sum((0, -2))", ValueError, "repeated axis"),
        ("x.sum(0.5)", TypeError, "an axis"),
        ("x.cumsum((0, 1))", TypeError, "one integer"),
        ("x.cumsum(0, keepdims=True)", TypeError, "cumsum takes"),
        ("x.sum(0, out=x)", ValueError, "out has the shape"),
        ("x.mean(0, out=x[0])", TypeError, "cannot hold"),
        ("x.max(0, out=krnl.broadcast_to(x[0, 0], 3))", ValueError, "broadcast"),
        ("x.max(0, out=np.zeros(3))", TypeError, "must be a krnl.Array"),
        ("x.var(ddof='1')", TypeError, "ddof"),
        ("x.sum(dtype=object)", TypeError, "no dtype"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(full_device, statement, error, message):
    x, values = twins(U8, (2, 3))
    with pytest.raises(error, match=message):
        exec(statement, {"x": x, "krnl": krnl, "np": np})
    assert_same(x, values)


TABLE = """
version: 1
reductions:
  norm:
    {dtypes: [float], params: {p: 2}, identity: 0, map: abs(x) ** p, combine: total1 + total2, finish: total ** (1 / p)}
scans:
  parity: {dtypes: [int], identity: 0, combine: total1 ^ total2}
"""


def test_users_tables_may_reduce(full_device, tmp_path):
    (path := tmp_path / "mine.yaml").write_text(TABLE)
    mine = krnl.load_ops(path)
    np.testing.assert_allclose(mine.norm(np.float32([[3, -4], [1, 0]]), 1, p=3).numpy(), [91 ** (1 / 3), 1], 1e-6)
    values = random_bits(U8, 20_000)
    assert_same(mine.parity(values), np.bitwise_xor.accumulate(values))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("identity: 0, map", "map", "op 'norm': the key 'identity' is missing"),
        ("total1 + total2", "total1 + x", "unknown name"),
        ("{p: 2}", "{p: 2}, state: [a, b]", "unknown name|2 results"),
        ("{p: 2}", "{axis: 2}", "avoid x, index"),
        ("dtypes: [int]", "like: nothing", "earlier reduction"),
    ],
)
def test_a_mistake_in_a_reduction_names_its_line(tmp_path, old, new, message):
    (path := tmp_path / "mine.yaml").write_text(TABLE.replace(old, new))
    with pytest.raises(ValueError, match=rf"mine.yaml:\d: .*({message})"):
        krnl.load_ops(path)


def test_a_reduction_must_finish_its_state(full_device, tmp_path):
    row = "constant: {dtypes: [float], identity: 0, combine: total1 + total2, finish: count}"
    (path := tmp_path / "mine.yaml").write_text(f"version: 1\nreductions:\n  {row}\n")
    with pytest.raises(krnl.CompileError, match=r"mine.yaml:3: .*finish must read"):
        krnl.load_ops(path).constant([1.0])
