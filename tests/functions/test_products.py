"""The products of two arrays, beside NumPy's. Small whole numbers make every order of summing exact."""

import itertools

import numpy as np
import pytest
import scipy.sparse

import krnl
from krnl._base.dtypes import to_dtype
from tests.support import BF16, DTYPES, FLOATS, INTEGERS, assert_same, random_bits
from tests.support.calls import counted
from tests.support.products import assert_gradients, whole

SHAPES = {
    "matmul": [
        *(((3, 4), (4, 5)), ((4,), (4,)), ((4,), (4, 5)), ((3, 4), (4,)), ((2, 3, 4), (4, 5)), ((3, 4), (2, 4, 5))),
        *(((4,), (2, 4, 5)), ((2, 3, 4), (2, 4, 5)), ((2, 1, 3, 4), (6, 4, 5)), ((2, 6, 3, 4), (6, 4, 1))),
        *(((1, 3, 1), (2, 1, 5)), ((1, 1), (1, 1, 1)), ((0, 3, 4), (1, 4, 5)), ((0, 4), (2, 4, 5)), ((0,), (0,))),
    ],
    "dot": [((), (3,)), ((2, 3), ()), ((4,), (4,)), ((2, 3, 4), (4,)), ((2, 3, 4), (5, 4, 2)), ((4,), (2, 4, 5))],
    "inner": [((), (3,)), ((4,), (4,)), ((2, 3, 4), (5, 4))],
    "vdot": [((), ()), ((3, 4), (3, 4)), ((3, 4), (2, 6))],
    "vecdot": [((4,), (4,)), ((3, 4), (3, 4)), ((2, 1, 4), (3, 4)), ((3, 0), (0,))],
    "matvec": [((3, 4), (4,)), ((3, 4), (2, 4)), ((2, 3, 4), (2, 4))],
    "vecmat": [((4,), (4, 5)), ((2, 4), (2, 4, 5))],
    "tensordot": [((3, 4), (3, 4)), ((2, 3, 4), (3, 4, 5)), ((2, 1, 4), (1, 4, 1))],
}
VIEWS = {
    "transposed": lambda x: x[:9, :9].T,
    "sliced": lambda x: x[1:10, 3:12],
    "stepped": lambda x: x[::2, 1::2],
    "flipped": lambda x: x[:8:-1, :8:-1],
    "broadcast": lambda x: np.broadcast_to(x[5, :9], (9, 9)),
}


@pytest.mark.parametrize(
    ("name", "left", "right"), [(name, *pair) for name in SHAPES for pair in SHAPES[name]], ids=str
)
def test_shapes(full_device, name, left, right):
    a, b = whole(left), whole(right, seed=1)
    got = getattr(krnl, name)(krnl.asarray(a), b)
    np.testing.assert_array_equal(got.numpy(), getattr(np, name)(a, b), strict=True)
    assert got._view.is_whole


@pytest.mark.parametrize("axes", [0, 1, (1, 2), ([], []), ([2, 0], [0, -2]), ([-1], [0])], ids=str)
def test_tensordot_axes(full_device, axes):
    a, b = whole((2, 3, 4)), whole((4, 2, 3), seed=1)
    np.testing.assert_array_equal(krnl.tensordot(a, b, axes).numpy(), np.tensordot(a, b, axes), strict=True)


@pytest.mark.parametrize("axis", [0, -2])
def test_vecdot_finds_its_axis_in_each_operand(full_device, axis):
    a, b = whole((3, 3, 2)), whole((3, 2), seed=1)
    np.testing.assert_array_equal(krnl.vecdot(a, b, axis=axis).numpy(), np.vecdot(a, b, axis=axis), strict=True)


@pytest.mark.parametrize(
    ("name", "left", "right"),
    [
        *(("matmul", (3, 4), (5, 6)), ("matmul", (3, 4), (1, 6)), ("matmul", (2, 3, 4), (3, 4, 5))),
        *(("matmul", (), (3,)), ("matmul", (3,), ()), ("matmul", (), ()), ("matmul", (3,), (4,))),
        *(("dot", (3, 4), (3, 4)), ("inner", (3, 4), (4, 3)), ("vdot", (3,), (4,)), ("vecdot", (3, 4), (3, 1))),
        *(("vecdot", (2, 4), (3, 4)), ("vecdot", (), (3,)), ("matvec", (4,), (4,)), ("vecmat", (4,), (3, 4))),
        *(("tensordot", (3, 4), (4, 3)), ("tensordot", (3,), (3, 4))),
    ],
    ids=str,
)
def test_bad_shapes_are_both_named(full_device, name, left, right):
    with pytest.raises(ValueError, match=name) as raised:
        getattr(krnl, name)(krnl.ones(left), krnl.ones(right))
    assert f"{left} and {right}" in str(raised.value)


def test_bad_axes(full_device):
    a, b = krnl.ones((2, 3)), krnl.ones((3, 3))
    with pytest.raises(ValueError, match=r"\(2, 3\) and \(3, 3\)"):
        krnl.vecdot(a, b, axis=0)
    for axes in (-1, [1], ([1], [0, 1]), ([1, 1], [0, 1]), (2, 0)):
        with pytest.raises(ValueError, match=r"ax[ie]s"):
            krnl.tensordot(a, b, axes)
    with pytest.raises(TypeError, match="axis"):
        krnl.tensordot(b, b, (None, None))


def test_inputs_that_broke_other_libraries(device):
    def f32(values):
        return krnl.asarray(values, "f32")

    for _ in range(2):  # The second time, the result gets memory that held something else.
        assert (f32(np.ones((2, 1, 0))) @ f32(np.ones((2, 0, 2)))).tolist() == [[[0, 0]], [[0, 0]]]
        krnl.full(4, 7, "f32")
    repeated = krnl.broadcast_to(f32([[1, 2], [3, 4]]), (2, 2, 2))
    assert (repeated @ f32(np.arange(4).reshape(2, 2, 1))).tolist() == [[[2], [4]], [[8], [18]]]
    assert (f32(np.arange(12).reshape(2, 6))[:, 3:5] @ f32([1, -2])).tolist() == [-5, -11]
    assert (krnl.asarray([300, 300, -300, -300, 1], "f16") @ krnl.asarray([200, 200, 200, 200, 3], "f16")).item() == 3
    fine = np.full((64, 64), 1 + 2**-20, np.float32)
    assert_same(f32(fine) @ f32(np.eye(64)), fine)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integers_wrap(full_device, dtype):
    a, b = random_bits(dtype, (19, 37)), random_bits(dtype, (37, 21), seed=1)
    exact = a.astype(object) @ b.astype(object) % 2 ** (8 * dtype.itemsize)
    assert_same(krnl.asarray(a) @ krnl.asarray(b), exact.astype(f"u{dtype.itemsize}").view(dtype))


def test_bools_give_an_or_of_ands(full_device):
    a, b = (np.random.default_rng(seed).random((19, 256)) < 0.06 for seed in range(2))
    a[0] = b[0] = True  # A count of 256 would wrap to 0 in a byte.
    assert_same(krnl.asarray(a) @ krnl.asarray(b).T, (a[:, None] & b).any(-1))


def assert_within_bound(dtype, m, k, n):
    random = np.random.default_rng(k)
    a, b = ((random.normal(size=shape) * 2 ** random.uniform(-3, 3, shape)).astype(dtype) for shape in ((m, k), (k, n)))
    got = (krnl.asarray(a) @ krnl.asarray(b)).numpy()
    assert got.dtype == dtype
    a, b, got = (x.astype(np.float64).astype(np.longdouble) for x in (a, b, got))
    exact, is_half = a @ b, dtype.itemsize == 2
    bound = (k + 2) * (2.0**-53 if dtype == np.float64 else 2.0**-24) * (abs(a) @ abs(b))
    if is_half:
        bound *= 2 if krnl.default_device()._executor.caps.matrix_units(to_dtype(dtype)) else 1
        bound += np.maximum((abs(exact) + bound) * (2.0**-8 if dtype == BF16 else 2.0**-11), 2.0**-25)
    assert (abs(got - exact) <= bound).all()


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_floats_are_within_the_bound(full_device, dtype):
    assert_within_bound(dtype, 19, 37, 21)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("sizes", [(130, 257, 129), (64, 2, 64), (1, 3000, 70), (70, 3000, 1), (5, 40000, 6)], ids=str)
def test_floats_of_every_form_are_within_the_bound(device, dtype, sizes):
    assert_within_bound(dtype, *sizes)


def test_infinities_and_nans_reach_only_their_rows_and_columns(full_device):
    a, b = whole((19, 37)), whole((37, 21), seed=1)
    a[3, 36], a[18, 0], b[5, 20] = np.inf, np.nan, -np.inf
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(krnl.matmul(a, b).numpy(), (a[:, :, None] * b).sum(1))


def test_promotion(full_device):
    for left, right in itertools.product(DTYPES, repeat=2):
        wanted = krnl.result_type(left, right) if BF16 in (left, right) else np.promote_types(left, right)
        assert (krnl.empty((0, 0), left) @ krnl.empty((0, 0), right)).dtype == wanted
    a, b = np.int8([[100, -100]]), np.uint8([[200], [100]])
    assert_same(krnl.asarray(a) @ krnl.asarray(b), a @ b)
    assert_same(krnl.broadcast_to(krnl.asarray(a), (3, 2)) @ b, np.broadcast_to(a, (3, 2)) @ b)


@pytest.mark.parametrize("kind", VIEWS)
def test_views_are_not_copied(full_device, kind):
    host = whole((18, 18))
    view, plain = VIEWS[kind](krnl.asarray(host)), krnl.asarray(host[:9, :9])
    _, usual = counted(krnl.matmul, plain, plain)
    got, dispatches = counted(krnl.matmul, view, view)
    np.testing.assert_array_equal(got.numpy(), VIEWS[kind](host) @ VIEWS[kind](host))
    assert dispatches == usual


def test_operators(full_device):
    a, b = whole((3, 4)), whole((4, 4), seed=1)
    x = same = krnl.asarray(a)
    for got in (x @ b, a @ krnl.asarray(b), x.dot(b), x @ b.tolist(), a.tolist() @ krnl.asarray(b)):
        assert (type(got), got.tolist()) == (krnl.Array, (a @ b).tolist())
    x @= b
    assert x is same
    assert x.tolist() == (a @ b).tolist()
    with pytest.raises(ValueError, match=r"\(3, 4\).*\(3, 2\)"):
        x @= b[:, :2]
    with pytest.raises(ValueError, match=r"\(3, 4\) and \(\)"):
        x @ 2
    with pytest.raises(TypeError, match="unsupported operand"):
        x @ "b"


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: xp.matmul(x[0], x[1], out=x[0]),
        lambda xp, x: xp.matmul(x[0], x[0], out=x[0].T),
        lambda xp, x: xp.matmul(x[0], x, out=x[::-1]),
        lambda xp, x: xp.matmul(x[0, :2], x[0, :, :3], out=x[1, ::2, 1:]),
        lambda xp, x: xp.matmul(x[0, 0], x[0, 1], out=x[1, 1, 1, ...]),
        lambda xp, x: xp.matmul(x[0, :1], x[1].astype("int32"), out=x[1, 2:3]),
        lambda xp, x: xp.vecdot(x, x, out=x[:, 0]),
        lambda xp, x: xp.dot(x[0], x[1], out=x[2]),
    ],
)
@pytest.mark.parametrize("is_fused", [False, True])
def test_out_may_be_a_view_or_overlap(full_device, call, is_fused):
    host = whole((3, 4, 4))
    x = krnl.asarray(host)
    got = (krnl.fuse(lambda x: call(krnl, x)) if is_fused else lambda x: call(krnl, x))(x)
    assert got.tolist() == call(np, host).tolist()
    assert x.tolist() == host.tolist()


def test_bad_outs(full_device):
    x = krnl.ones((2, 2))
    with pytest.raises(ValueError, match=r"matmul: out has the shape \(4,\), but the result has \(2, 2\)"):
        krnl.matmul(x, x, krnl.empty(4))
    with pytest.raises(TypeError, match="cannot hold"):
        krnl.matmul(x, x, krnl.empty((2, 2), "i32"))
    with pytest.raises(TypeError, match=r"krnl\.Array"):
        krnl.matmul(x, x, np.empty((2, 2)))
    with pytest.raises(ValueError, match="cannot be written"):
        krnl.matmul(x, x, krnl.broadcast_to(krnl.empty(2), (2, 2)))


def test_devices_are_not_mixed(full_device, shared_devices):
    here, there = krnl.ones((2, 2)), krnl.ones((2, 2), device=shared_devices["minimal"])
    for call in (lambda: here @ there, lambda: here @ there[None], lambda: krnl.matmul(here, here, there)):
        with pytest.raises(ValueError, match="different devices"):
            call()
    assert (np.ones((0, 2)) @ there).device is there.device


@pytest.mark.slow
@pytest.mark.parametrize(
    ("left", "right"), [((70, 90), (90, 80)), ((9000,), (9000,)), ((9, 50), (12, 50, 40))], ids=str
)
def test_arrays_of_several_segments(tiny_device, left, right):
    a, b = whole(left), whole(right, seed=1)
    np.testing.assert_array_equal((krnl.asarray(a.T.copy()).T @ krnl.asarray(b)).numpy(), a @ b)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "left", "right"),
    [
        *(("matmul", (3, 4), (4, 5)), ("matmul", (4,), (4,)), ("matmul", (2, 3, 4), (4, 5))),
        *(("matmul", (3, 4), (2, 4, 5)), ("matmul", (2, 1, 3, 4), (3, 4, 2)), ("matmul", (3, 0), (0, 2))),
        *(("dot", (2, 4), (3, 4, 2)), ("vecdot", (2, 3, 4), (3, 4)), ("tensordot", (2, 3, 4), (3, 4))),
    ],
    ids=str,
)
def test_gradients(full_device, name, left, right):
    assert_gradients(getattr(krnl, name), getattr(np, name), whole(left), whole(right, seed=1))


def test_a_second_derivative(full_device):
    a, x, v = whole((4, 4)), whole((4,), seed=1), whole((4,), seed=2)
    slope = krnl.grad(lambda x: x @ a @ x)
    assert krnl.grad(lambda x: slope(x) @ v)(krnl.asarray(x)).tolist() == ((a + a.T) @ v).tolist()


def test_the_gradient_of_shared_weights_stores_no_batch_of_them(fresh_device):
    x, w = krnl.ones((256, 1, 128), "f32"), krnl.ones((1, 128, 128), "f32")
    fresh_device.memory.limit = 256 * w.nbytes // 2
    assert (krnl.grad(lambda w: (x @ w).sum())(w) == 256).all()


@pytest.mark.slow
def test_fused_and_replayed(full_device):
    a, w, bias = whole((2, 3, 4)), whole((5, 4), seed=1), whole((5,), seed=2)
    x, *weights = map(krnl.asarray, (a, w, bias))
    layer = krnl.fuse(lambda x, w, bias: w.T @ krnl.relu(x @ w.T + bias).mT)
    with krnl.capture() as graph:
        y = layer(x, *weights)
    x *= -1
    graph.replay()
    assert y.tolist() == (w.T @ np.maximum(-a @ w.T + bias, 0).mT).tolist()


def test_a_fused_product_is_put_in_order_by_what_reads_it(full_device):
    a, b = whole((3, 4)), whole((2, 4, 5), seed=1)
    layer = krnl.fuse(lambda a, b: krnl.relu(a @ b + 1))
    got, dispatches = counted(layer, a, b)
    assert got.tolist() == np.maximum(a @ b + 1, 0).tolist()
    assert dispatches <= counted(krnl.fuse(krnl.dot), a, b)[1] + 1


def test_a_sparse_operand_has_its_own_product(full_device):
    a, b = np.float32([[0, 2], [1, 0]]), whole((2, 3))
    s, out = krnl.sparse.asarray(scipy.sparse.csr_array(a)), krnl.empty((2, 3), "f32")
    assert krnl.matmul(s, b, out) is out
    assert out.tolist() == s.dot(b).tolist() == (b.T @ s.T).T.tolist() == (a @ b).tolist()
    with pytest.raises(TypeError, match="to_dense"):
        krnl.tensordot(s, b, 1)
