"""Sparse matrices give what their dense forms do."""

import copy
import operator
import pickle

import numpy as np
import pytest
import scipy.sparse

import krnl
from tests.support import assert_same
from tests.support.reductions import REDUCTIONS_AND_SCANS, assert_reduced, reference, sample

F32 = np.dtype("f4")


def uneven(name="sum", dtype=F32, columns=40):
    """With empty rows, full rows, and rows whose gaps come first, last and between."""
    values = sample(name, dtype, (9, columns))
    values[1::2] = np.where(values[1::2] == 0, dtype.type(1), values[1::2])
    values[2], values[3, 0], values[5, -1] = 0, 0, 0
    values[6:] *= np.random.default_rng(1).random((3, columns)) < 0.2
    values[values == 0] = 0  # No -0.
    return values


def sparse(values):
    return krnl.sparse.asarray(scipy.sparse.csr_array(values))


@pytest.mark.parametrize("kind", ["csr_array", "csr_matrix", "csc_array", "coo_array", "lil_matrix", "dok_array"])
def test_from_and_to_scipy(full_device, kind):
    values = uneven()
    s = krnl.sparse.asarray(getattr(scipy.sparse, kind)(values))
    assert (s.shape, s.dtype, s.nnz, s.device) == (values.shape, F32, np.count_nonzero(values), full_device)
    for dense in (s.to_scipy().toarray(), s.to_dense(), s.numpy(), s.T.numpy().T):
        assert_same(dense, values)
    assert_same(krnl.sparse.asarray(s, "bf16").to_scipy().toarray(), values)


def test_unsorted_duplicate_and_zero_entries(full_device):
    parts = np.float32([1, 2, 3, 0, 4, -4]), np.int32([2, 0, 2, 1, 1, 1]), np.int32([0, 3, 4, 6])
    source = scipy.sparse.csr_array(tuple(part.copy() for part in parts), (3, 3))
    s = krnl.sparse.asarray(source)
    assert [x.numpy().tolist() for x in (s.data, s.indices, s.indptr)] == [[2, 4, 0, 0], [0, 2, 1, 1], [0, 2, 3, 4]]
    assert krnl.count_nonzero(s, 1).numpy().tolist() == [2, 0, 0]
    for kept, given in zip((source.data, source.indices, source.indptr), parts, strict=True):
        assert_same(kept, given)


@pytest.mark.parametrize(
    ("part", "numbers"),
    [
        ("indices", [0, 2]),
        ("indices", [-1, 0]),
        ("indices", [0]),
        ("indices", [0.0, 1.0]),
        ("indptr", [0, 1]),
        ("indptr", [1, 1, 2]),
        ("indptr", [0, 2, 1]),
        ("indptr", [0, 1, 3]),
    ],
)
def test_a_malformed_matrix_is_refused(full_device, part, numbers):
    source = scipy.sparse.csr_array(np.eye(2))
    setattr(source, part, np.array(numbers))
    with pytest.raises(ValueError, match="not a valid CSR matrix"):
        krnl.sparse.asarray(source)


def test_other_mistakes(full_device):
    s = sparse(uneven())
    for call, error, message in [
        (lambda: krnl.sparse.asarray(np.eye(2)), TypeError, "SciPy sparse"),
        (lambda: krnl.sparse.asarray(scipy.sparse.csr_array(np.eye(2) * 1j)), TypeError, "not take complex"),
        (lambda: s.astype("c64"), TypeError, "not take complex"),
        (lambda: s * 1j, TypeError, "not take complex"),
        (lambda: s * krnl.ones(s.shape[1], "c64"), TypeError, "not take complex"),
        (lambda: krnl.asarray(s), TypeError, "to_dense"),
        (lambda: s[9, 0], IndexError, "out of range"),
        (lambda: s[0, krnl.asarray([40])], IndexError, "out of range"),
        (lambda: s[None], IndexError, "two axes"),
        (lambda: krnl.neg(s.indices, out=s.indices), ValueError, "cannot be written"),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.parametrize(
    ("code", "stays_sparse"),
    [
        *((code, True) for code in ("sin(s)", "-s", "s * 2", "s > 0", "s**2", "affine(s, 2, 0)", "s - other", "s * s")),
        *((code, False) for code in ("exp(s)", "log(s)", "s + 1", "s == 0", "affine(s, 2, 1)", "s / other", "s + row")),
        *((code, True) for code in ("s * row", "row * s", "s / (row + 1)", "s % row[3]", "logical_and(row, s)")),
        *((code, False) for code in ("row / s", "s ** row[0]", "s * exp(other)", "s * row[None, None]")),
    ],
)
def test_an_op_keeps_it_sparse_if_it_keeps_zero(full_device, code, stays_sparse):
    values = {"s": uneven(), "other": uneven()[::-1]}
    names = {**vars(krnl), "row": krnl.arange(40, dtype="f32")}
    got = eval(code, names | {name: sparse(x) for name, x in values.items()})
    wanted = eval(code, names | {name: krnl.asarray(x) for name, x in values.items()})
    assert (isinstance(got, krnl.sparse.Matrix), got.dtype) == (stays_sparse, wanted.dtype)
    np.testing.assert_array_equal(got.numpy(), wanted.numpy())


def check(name, values, axis):
    got, wanted = getattr(krnl, name)(sparse(values), axis), reference(name, values, axis)
    if "prod" in name:
        got, wanted = got + 0, wanted + 0  # A gap is +0, whatever its neighbours' signs.
    assert_reduced(name, got, np.asarray(wanted))


@pytest.mark.slow
@pytest.mark.parametrize("name", REDUCTIONS_AND_SCANS)
def test_reductions_count_the_gaps(full_device, name):
    for axis in (1, 0, None):
        check(name, uneven(name), axis)


@pytest.mark.parametrize(("name", "dtype"), [("sum", "i2"), ("argmin", "f4"), ("var", "f4")])
def test_long_rows_across_buffers(tiny_device, name, dtype):
    check(name, uneven(name, np.dtype(dtype), 5000), 1)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (3, 4)])
def test_no_entries(device, shape):
    values = np.zeros(shape, F32)
    for name in ("sum", "mean", "cumsum", *(("argmax",) if shape[1] else ())):
        check(name, values, 1)
    assert_same(krnl.cos(sparse(values)).numpy(), values + 1)
    assert_same(sparse(values)[:, :], values)


@pytest.mark.slow
def test_indexing(device):
    values = uneven()
    s, rows, columns = sparse(values), np.array([[8], [-9], [2]]), np.array([0, 39, -2, 7])
    for key in [
        (1, -1),
        3,
        (slice(None), 5),
        (rows, columns),
        (rows, slice(1, None, 2)),
        (slice(None, None, -1), rows),
        values > 0,
        (..., np.arange(40) % 3 == 0),
    ]:
        assert_same(s[key], values[key])
    assert_same(s[krnl.asarray(rows), krnl.asarray(columns)], values[rows, columns])
    assert_same(krnl.take(s, [-1, 41, 999], mode="clip"), values.take([-1, 41, 999], mode="clip"))
    assert_same(krnl.take(s, columns, 1), values.take(columns, 1))


def test_memory_grows_with_the_entries(fresh_device):
    fresh_device.memory.limit = 64 << 20
    random = np.random.default_rng(0)
    lengths = np.concatenate([[300_000], random.integers(0, 4, 50_000)])
    rows = np.repeat(np.arange(len(lengths)), lengths)
    source = scipy.sparse.coo_array(
        (np.ones(len(rows), F32), (rows, np.arange(len(rows)) * 1000)), (len(lengths), 10**9)
    )
    s = krnl.sign(krnl.sparse.asarray(source))
    assert_same(s.sum(1), lengths.astype(F32))
    assert (s.sum().item(), s[0, 7000].item(), s[0, 7001].item()) == (len(rows), 1, 0)


def test_a_capture_takes_new_ops_and_sees_new_values(fresh_device):
    s = sparse(np.float32([[0, 1], [2, 0]]))
    with krnl.capture() as graph:
        sums = (s * 7).sum(1)
    s.data *= 2
    graph.replay()
    assert sums.numpy().tolist() == [14, 28]


def test_two_patterns_are_joined_once(full_device):
    first, second = uneven(), uneven()[::-1]
    a, b = sparse(first), sparse(second)
    assert (a + b)._pattern is krnl.maximum(a, b)._pattern
    b.data *= 2
    assert_same((a + b).to_dense(), first + 2 * second)


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))])
def test_a_copy_has_values_of_its_own(full_device, copied):
    s = sparse(uneven()).astype("f16")
    other = copied(s)
    s.data *= 2
    assert other.nnz == s.nnz
    assert_same(other.to_dense(), uneven().astype("f2"))


@pytest.mark.parametrize("kind", ["coo_array", "csr_array", "csc_array", "bsr_array"])
@pytest.mark.parametrize(
    ("given", "dtype", "total"),
    [
        (np.int8([100, 100]), "f32", 200),
        (np.array([True, True]), "i32", 2),
        (np.float32([3e38, 3e38]), "f64", 2 * float(np.float32(3e38))),
        (np.float32([1.75, 1.75]), "i32", 2),
        (np.float32([1e9, -27]), "i8", 100),
        (np.int8([1, -1]), "bool", True),
        (np.int8([100, 100]), "bf16", 200),
    ],
)
def test_duplicates_are_cast_before_they_are_added(full_device, kind, given, dtype, total):
    parts = (given, ([0, 0], [0, 0])) if kind == "coo_array" else (given, [0, 0], [0, 2, 2])
    parts = (given.reshape(2, 1, 1), *parts[1:]) if kind == "bsr_array" else parts
    source = getattr(scipy.sparse, kind)(parts, (2, 2))
    assert krnl.sparse.asarray(source, dtype).numpy().tolist() == [[total, 0], [0, 0]]
    assert_same(source.data.ravel(), given)


def run(statement, s, **names):
    exec(statement, names := {"s": s, "krnl": krnl, **names})
    return names["s"]


@pytest.mark.parametrize("wrapped", [lambda f: f, krnl.fuse], ids=["plain", "fused"])
@pytest.mark.parametrize(
    ("statement", "dtype", "is_in_place"),
    [
        *((f"s {code}", "f4", True) for code in ("*= 2", "/= 4", "**= 2", "+= s", "-= part", "+= 0", "*= row")),
        *((f"s {code}", "i4", True) for code in ("//= 2", "%= 3", "&= 6", "|= part", "^= part", "<<= 1", ">>= 1")),
        *((f"s {code}", "f4", False) for code in ("+= 1", "+= other", "+= row", "*= (s + 1) - 1")),
        *((f"s {code}", "i4", False) for code in ("/= 2", "*= 0.5")),
        ("s = t = s + 1; t -= 1; t += 2", "f4", False),
    ],
)
def test_in_place_operators(full_device, wrapped, statement, dtype, is_in_place):
    values = np.array([[0, 4, 0], [7, 0, 9]], dtype)
    others = {"part": values * (values > 4), "other": values[::-1], "row": np.array([1, 2, 3], dtype)}
    given = {name: sparse(x) if x.ndim == 2 else krnl.asarray(x) for name, x in others.items()}
    wanted = run(
        statement if dtype == "f4" or is_in_place else statement.replace("=", "").replace("s", "s = s"),
        values.copy(),
        **others,
    )
    s = sparse(values)
    data = s.data
    assert_same(wrapped(lambda s, given: run(statement, s, **given))(s, given).numpy(), wanted)
    assert_same(s.numpy(), wanted if is_in_place else values)
    assert_same(data, s.data.numpy())


def test_a_capture_repeats_writes_and_scaling(fresh_device):
    s, column = sparse(np.float32([[0, 1], [3, 0]])), krnl.ones((2, 1), "f32")
    with krnl.capture() as graph:
        assert operator.imul(s, 2) is s
        shares = s / s.sum() * column
    column[...] = np.float32([[4], [8]])
    graph.replay()
    assert (s.data.tolist(), shares.data.tolist()) == ([4, 12], [1, 6])


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (2, 3)])
@pytest.mark.parametrize(
    "code", ["s + 1", "s * 2", "s.sum(1)", "s.T + 1", "s * row", "s.cumsum(1)", "s[:, :]", "s + row"]
)
def test_no_entries_under_fuse(full_device, shape, code):
    function, values, row = eval(f"lambda s, row: {code}"), np.zeros(shape, F32), np.ones(shape[1], F32)
    assert_same(krnl.fuse(function)(sparse(values), row).numpy(), function(values, row))


@pytest.fixture
def huge(fresh_device):
    fresh_device.memory.limit = 64 << 20
    return scipy.sparse.random_array((200_000, 200_000), density=1e-7, format="csr", dtype=F32, rng=0)


@pytest.mark.parametrize("wrapped", [lambda f: f, krnl.fuse], ids=["plain", "fused"])
def test_scaling_stays_sparse(huge, wrapped):
    s, row = krnl.sparse.asarray(huge), np.arange(1, 200_001, dtype=F32)
    for function, wanted in [
        (lambda s: s / s.sum(), huge / huge.sum()),
        (lambda s: row * s, huge * row),
        (lambda s: s / krnl.asarray(row)[:, None], huge / row[:, None]),
        (lambda s: s / s.sum(1, keepdims=True), huge / np.maximum(huge.sum(1), 1e-30)[:, None]),
    ]:
        got = wrapped(function)(s).to_scipy()
        np.testing.assert_array_equal(got.indices, huge.indices)
        np.testing.assert_allclose(got.data, wanted.tocsr().data, 1e-6)


def test_scaling_leaves_the_gaps_alone(full_device):
    s, row = sparse(np.float32([[0, 0, 0], [1, 1, 1]])), np.float32([0, np.inf, np.nan])
    np.testing.assert_array_equal((s * row).numpy(), [[0, 0, 0], [0, np.inf, np.nan]])
    np.testing.assert_array_equal((s / row).numpy(), [[0, 0, 0], [np.inf, 0, np.nan]])
    np.testing.assert_array_equal((s / krnl.zeros((), "f32")).numpy(), [[0, 0, 0], [np.inf] * 3])


@pytest.mark.parametrize(
    "code",
    [
        *("np.asarray(r)", "np.asarray(abs(r).T)", "r.tolist()", "r.reshape(3, 2)", "r.transpose()", "r[None, 1]"),
        *("[len(r), r.size, r.nbytes]", "r.astype(r.dtype, copy=False).max(0)", "xp.concatenate([r, r])", "r + 1"),
    ],
)
def test_a_scaled_matrix_serves_as_an_array(full_device, code):
    values, row = np.float32([[0, 4, 0], [7, 0, 9]]), np.float32([1, 2, 3])
    wanted = eval(code, {"np": np, "xp": np, "r": values * row})
    for r in (sparse(values) * row, krnl.fuse(operator.mul)(sparse(values), row)):
        np.testing.assert_array_equal(np.asarray(eval(code, {"np": np, "xp": krnl, "r": r})), wanted)


def test_a_scaled_matrix_goes_through_layers(full_device):
    values, row = np.float32([[0, 4, 0], [1, 0, 2]]), np.float32([1, 2, 3])
    powers = np.exp(values * row)
    np.testing.assert_allclose(krnl.softmax(sparse(values) * row).numpy(), powers / powers.sum(1)[:, None], 1e-6)


def test_a_gradient_passes_through_a_dense_factor(full_device):
    values = np.float32([[0, 4, 0], [7, 0, 9]])
    gradient = krnl.grad(lambda w, s: (s * w).sum(1).sum())
    assert_same(gradient(np.ones(3, F32), sparse(values)), values.sum(0))
    assert gradient(krnl.ones((), "f32"), sparse(values)).item() == 20


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (krnl.exp, "this exp does not take 0 to 0"),
        (lambda s: s + s.sum(), "add has a dense operand"),
        (lambda s: s.cumsum(1), "cumsum gives a value for each element"),
        (lambda s: s.to_dense(), r"to_dense\(\) was called"),
        (lambda s: (s * s.sum()).ravel(), "only an Array has ravel"),
        (krnl.fuse(lambda s: s + 1), "the ops of a fused function do not take 0 to 0"),
    ],
)
def test_running_out_of_memory_says_why_it_densified(huge, function, reason):
    with pytest.raises(krnl.OutOfMemoryError, match=f"200,000 x 200,000 was densified, because {reason}: no room"):
        function(krnl.sparse.asarray(huge))
