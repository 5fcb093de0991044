"""Sparse matrices give what their dense forms do."""

import copy
import pickle

import numpy as np
import pytest
import scipy.sparse

import krnl

from .folding import FOLDS, assert_folded, reference, sample
from .support import assert_same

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
        (lambda: krnl.sparse.asarray(scipy.sparse.csr_array(np.eye(2) * 1j)), TypeError, "no dtype"),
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
        *((code, False) for code in ("exp(s)", "log(s)", "s + 1", "s == 0", "affine(s, 2, 1)", "s / other", "s * row")),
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
    assert_folded(name, got, np.asarray(wanted))


@pytest.mark.parametrize("name", FOLDS)
def test_folds_count_the_gaps(full_device, name):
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


def test_lookups(device):
    values = uneven()
    s, rows, columns = sparse(values), np.array([[8], [-9], [2]]), np.array([0, 39, -2, 7])
    for key in [
        (1, -1),
        3,
        (slice(None), 5),
        (rows, columns),
        (rows, slice(1, None, 2)),
        (slice(None, None, -1), rows),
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
