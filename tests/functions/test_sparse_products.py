"""Products with a sparse matrix agree with SciPy's and NumPy's. Their small integers make every sum exact."""

import gc
import weakref

import numpy as np
import pytest
import scipy.sparse

import krnl
from krnl._base.dtypes import I8, REAL_DTYPES
from krnl._launch.planners import sparse_runs
from krnl._primitives import sparse_product
from tests.support import assert_same

# Around each size of team, and the length at which a row is cut.
LENGTHS = [0, 1, 8, 9, 0, 16, 32, 33, 70, 129, 257, 512, 513, 2100, 3, 0]


def whole(*shape, dtype="f4"):
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(dtype)


def with_rows(lengths, columns, dtype="f4"):
    random = np.random.default_rng(0)
    indices = np.concatenate([np.sort(random.choice(columns, length, replace=False)) for length in lengths])
    parts = whole(len(indices), dtype=dtype), indices, np.cumsum([0, *lengths])
    return scipy.sparse.csr_array(parts, (len(lengths), columns))


def assert_equal(got, wanted):
    assert isinstance(got, krnl.Array)
    np.testing.assert_array_equal(got.numpy(), wanted, strict=True)


def check_each_side(m, rest):
    s, x, y = krnl.sparse.asarray(m), whole(m.shape[1], *rest), whole(m.shape[0], *rest)
    assert_equal(s @ krnl.asarray(x), m @ x)
    assert_equal(s.T @ y, m.T @ y)
    assert_equal(krnl.asarray(y).T @ s, y.T @ m)


@pytest.mark.parametrize("rest", [(), (3,), (32,), (37,)])
def test_rows_of_every_length(device, rest):
    check_each_side(with_rows(LENGTHS * 2, 2200), rest)


@pytest.mark.parametrize("rest", [(), (3,)])
def test_operands_of_several_segments(tiny_device, rest):
    check_each_side(with_rows([0, 4500, 3, 700, *[2] * 40], 5000), rest)


def test_several_segments_fused_and_differentiated(tiny_device):
    m, x = with_rows([0, 4500, 3], 5000), whole(5000)
    assert_equal(krnl.fuse(krnl.grad(lambda x, s: (s @ x)[1]))(x, krnl.sparse.asarray(m)), m.toarray()[1])
    assert_equal(krnl.fuse(lambda x, s: s @ x)(x, krnl.sparse.asarray(m)), m @ x)


def test_columns_in_several_dispatches(full_device, monkeypatch):
    monkeypatch.setattr(sparse_product, "_DISPATCH_COST", 1)
    check_each_side(with_rows(LENGTHS, 2200), (70,))


def test_many_rows_and_one_that_takes_three_passes(full_device):
    lengths = np.zeros(600_000, int)
    lengths[::7], lengths[300_000] = 2, 300_000
    indptr = np.cumsum([0, *lengths])
    indices = np.arange(indptr[-1]) - np.repeat(indptr[:-1], lengths)
    m, x = scipy.sparse.csr_array((whole(len(indices)), indices, indptr)), whole(300_000)
    assert_equal(krnl.sparse.asarray(m) @ x, m @ x)


@pytest.mark.parametrize("length", [0, 1, 33, 513, 1 << 19])
@pytest.mark.parametrize("for_vector", [False, True])
def test_the_bounds_on_a_table_hold(length, for_vector):
    rows = min((1 << 19) // (length + 1) + 1, 300_000)
    params, words = sparse_runs.arranged(np.arange(rows + 1) * length, np.zeros(rows * length, int), for_vector)
    assert len(words) <= sparse_runs.most_words(rows, rows * length)
    assert params.rows <= sparse_runs.most_rows(rows, rows * length)


def check_dtype(dtype, rest):
    m = with_rows(LENGTHS, 2200, "i8")
    s, x = krnl.sparse.asarray(m).astype(dtype.name), whole(2200, *rest, dtype="i8") * (1 if dtype.is_float else 3**20)
    dense, x = m.toarray().astype(dtype.numpy), x.astype(dtype.numpy)
    wanted = (dense.astype("f8") @ x.astype("f8")).astype(dtype.numpy) if dtype.is_float else dense @ x
    assert_same(s @ x, wanted)


@pytest.mark.parametrize("dtype", [x for x in REAL_DTYPES if x.name in ("bool", "i8", "i64", "f16", "f64")], ids=str)
def test_dtypes(full_device, dtype):
    check_dtype(dtype, ())


@pytest.mark.slow
@pytest.mark.parametrize("rest", [(), (5,), (8,)])
@pytest.mark.parametrize("dtype", REAL_DTYPES, ids=str)
def test_every_dtype(device, dtype, rest):
    check_dtype(dtype, rest)


@pytest.mark.parametrize(("first", "second"), [("u1", "i1"), ("f4", "i8"), ("?", "f4")])
def test_promotion(full_device, first, second):
    a, b = whole(5, 7, dtype="i1").astype(first), whole(7, dtype=second)
    assert_equal(krnl.sparse.asarray(scipy.sparse.csr_array(a)) @ b, a @ b)


def test_halves_are_summed_in_f32(full_device):
    s = krnl.sparse.asarray(scipy.sparse.csr_array([[300.0, 300, -300, -300, 1]]), "f16")
    assert_equal(s @ np.float16([200, 200, 200, 200, 3]), np.float16([3]))


def test_views_batches_and_spellings(full_device):
    m = with_rows([2, 0, 5, 1], 6).tocsc()
    s, dense, x, y = krnl.sparse.asarray(m), m.toarray(), whole(2, 3, 12, 3), whole(2, 3, 4)
    assert_equal(s @ krnl.asarray(x)[:, ::-1, ::2], dense @ x[:, ::-1, ::2])
    assert_equal(s @ krnl.broadcast_to(krnl.ones((), "f32"), (6, 3)), dense @ np.ones((6, 3), "f4"))
    assert_equal(y @ s, y @ dense)
    assert_equal(s @ x[0, 0, :6, :1], dense @ x[0, 0, :6, :1])
    assert_equal(s @ (s.T * np.ones(4, "f4")), dense @ dense.T)  # A scaled matrix serves as an Array.
    assert (y @ s).strides == (y @ dense).strides
    v, out = whole(6), krnl.ones(4, "f32")
    for result in (np.matmul(s, v), np.dot(s, v), s.dot(v), krnl.matmul(s, v, out=out), out, v @ s.T):
        assert_equal(result, dense @ v)
    small = krnl.sparse.asarray(scipy.sparse.csr_array([[0, 2], [1, 0]]), "f32")
    assert (krnl.arange(6, dtype="f32").reshape(2, 3).T @ small).tolist() == [[3, 0], [4, 2], [5, 4]]


@pytest.mark.parametrize(("rows", "length", "columns"), [(2, 0, 2), (0, 3, 2), (2, 3, 0), (2, 3, 2)])
def test_nothing_to_sum(full_device, rows, length, columns):
    s = krnl.sparse.asarray(scipy.sparse.csr_array((rows, length), dtype="f4"))
    assert_equal(s @ np.ones((length, columns), "f4"), np.zeros((rows, columns), "f4"))
    assert_equal(np.ones((columns, rows), "f4") @ s, np.zeros((columns, length), "f4"))


def test_gaps_ignore_nan_and_stored_zeros_do_not(full_device):
    m = scipy.sparse.csr_array((np.float32([np.inf, 0, 2]), [0, 1, 2], [0, 1, 2, 3, 3]))
    x = np.float32([np.nan, np.inf, 3])
    assert_equal(krnl.sparse.asarray(m) @ x, np.float32([np.nan, np.nan, 6, 0]))


def test_rounding_is_bounded_and_repeats(device):
    m, random = with_rows(LENGTHS, 2200), np.random.default_rng(1)
    m.data, x = random.normal(size=m.nnz).astype("f4"), random.normal(size=(2200, 32)).astype("f4")
    first, second = ((krnl.sparse.asarray(m) @ x).numpy() for _ in range(2))
    assert first.tobytes() == second.tobytes()
    assert np.all(abs(first - m.astype("f8") @ x) <= 64 * 2.0**-24 * (abs(m) @ abs(x)))


def test_mistakes(full_device, shared_devices):
    m = with_rows([1, 2], 3)
    s = krnl.sparse.asarray(m)
    with pytest.raises(ValueError, match=r"\(2, 3\) and \(2,\)"):
        s @ whole(2)
    with pytest.raises(ValueError, match=r"\(4, 3\) and \(2, 3\)"):
        whole(4, 3) @ s
    with pytest.raises(ValueError, match=r"\(2, 3\) and \(\)"):
        krnl.matmul(s, 2)
    with pytest.raises(ValueError, match="different devices"):
        s @ krnl.ones(3, device=shared_devices["minimal"])
    with pytest.raises(TypeError, match="only one sparse"):
        s @ s.T
    for left, right in [(s, m.T), (krnl.ones(2), m), (m.T, s)]:
        with pytest.raises(TypeError, match="sparse"):
            krnl.matmul(left, right)


def test_fused(full_device):
    m, x = with_rows(LENGTHS, 2200), whole(2200)
    s, function = krnl.sparse.asarray(m), krnl.fuse(lambda s, x: ((s * 2) @ x + 1) @ s)
    for v in (x, -x):
        assert_equal(function(s, krnl.asarray(v)), (m * 2 @ v + 1) @ m)
    assert_equal(krnl.fuse(lambda s, x: (s + 1) @ x)(s, x), (m.toarray() + 1) @ x)


def test_first_used_in_a_capture(device):
    m, x = with_rows(LENGTHS, 2200), krnl.zeros(len(LENGTHS), "f32")
    s = krnl.sparse.asarray(m)
    with krnl.capture() as graph:
        y = s @ (x @ s)
    x[...] = whole(*x.shape)
    s *= 2
    graph.replay()
    assert_equal(y, 4 * m @ (x.numpy() @ m))


def test_gradients(full_device):
    m = with_rows([2, 0, 5, 1], 6)
    s, x, y, dense = krnl.sparse.asarray(m), whole(6, 3), whole(3, 4), m.toarray()
    gradient = krnl.grad(lambda x: ((s @ x) ** 2).sum())
    assert_equal(gradient(x), 2 * dense.T @ dense @ x)
    assert_equal(krnl.grad(lambda x: gradient(x).sum())(x), 2 * dense.T @ dense @ np.ones_like(x))
    assert_equal(krnl.grad(lambda y, s: ((y @ s) * x.T).sum())(y, s), x.T @ dense.T)
    halves, v = s.astype("f16"), whole(6, dtype="f2")
    assert_equal(krnl.grad(lambda v: (halves @ v).sum())(v), dense.sum(0).astype("f2"))


def test_with_no_compiler(no_compiler):
    check_each_side(with_rows(LENGTHS, 2200), ())
    check_dtype(I8, (3,))


def test_no_plan_keeps_a_pattern_alive(full_device):
    s = krnl.sparse.asarray(with_rows([2, 0, 5, 1], 6))
    krnl.grad(lambda x, s: (s @ x).sum())(whole(6), s)
    pattern = weakref.ref(s._pattern)
    del s
    gc.collect()
    assert pattern() is None
