"""A fused function gives what it gives unfused, in few dispatches."""

import gc
import math
import pickle

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

import krnl
from krnl._base.layout import Layout, compose
from krnl._transforms.scheduling import planner
from tests.support import BF16, assert_same
from tests.support.calls import counted, normal
from tests.support.strategies import placements, shapes


def check(function, *arguments, dispatches=None, tolerance=0):
    got, count = counted(krnl.fuse(function), *arguments)
    wanted = function(*arguments)
    for ours, theirs in zip(*((got, wanted) if isinstance(got, tuple) else ([got], [wanted])), strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        if tolerance:
            np.testing.assert_allclose(ours.numpy(), theirs.numpy(), tolerance, tolerance)
        else:
            assert_same(ours, theirs.numpy())
    assert dispatches in (None, count)


# ---- Random graphs

UNARY = [
    "-a",
    "abs(a)",
    "a * (1 / 3)",
    "a + s",
    "(2 - s) * a",
    "a ** 2",
    "a.T",
    "a[::-1]",
    "a[:, 1:2]",
    "a.astype('i16')",
]
UNARY += [
    "a.astype('f32')",
    "a.reshape(2, -1).reshape(a.shape) if a.size % 2 == 0 else a",
    "a // 3",
    "krnl.tanh(a * 1.0)",
]
BINARY = ["a + b", "a - b", "a * b", "a / b", "krnl.maximum(a, b)", "krnl.where(a < b, a, 5)", "krnl.fma(a, b, a)"]
REDUCING = [
    "a.sum(1, keepdims=True)",
    "a.max(0, keepdims=True)",
    "a.argmin(1)[:, None]",
    "a.cumsum(1)",
    "a[[1, 0, 0, -1] * 2]",
]


def check_graph(data, dtypes, templates, most_steps, dispatches):
    steps = data.draw(
        st.lists(
            st.tuples(st.sampled_from(templates), st.integers(1, 4), st.integers(1, 4)), min_size=2, max_size=most_steps
        )
    )

    def function(x, y, z, s):
        values = [z, y, x, x]
        for template, first, second in steps:
            a, b = (krnl.broadcast_to(values[-back], (8, 8)) for back in (first, second))
            values.append(eval(template, {"krnl": krnl, "a": a, "b": b, "s": s}))
        return values[-1], krnl.broadcast_to(values[-2], values[-1].shape if values[-1].size == 64 else (8, 8))

    inputs = [normal(*shape, dtype=data.draw(st.sampled_from(dtypes))) for shape in ((8, 8), (8,), (16, 8))]
    got, count = counted(krnl.fuse(function), inputs[0], inputs[1], inputs[2][::2].T, 3)
    for ours, theirs in zip(got, function(inputs[0], inputs[1], inputs[2][::2].T, 3), strict=True):
        assert_same(ours, theirs.numpy())
    assert dispatches is None or count <= dispatches


@settings(max_examples=25)
@given(data=st.data())
def test_random_elementwise_graphs_give_the_unfused_bits(full_device, data):
    views = [x for x in UNARY if "reshape" not in x]
    check_graph(data, ["f32", "f32", "i32", "f64"], views + BINARY, 6, dispatches=2)


@pytest.mark.slow
@settings(max_examples=25)
@given(data=st.data())
def test_random_graphs_that_reduce(device, data):
    exact = [x for x in UNARY + BINARY if not any(word in x for word in ("/", "f32", "tanh"))]
    check_graph(data, ["i32"], exact + REDUCING * 2, 6, dispatches=None)


@pytest.mark.slow
@settings(max_examples=150)
@given(data=st.data(), reduces=st.booleans())
def test_larger_random_graphs(shared_devices, data, reduces):
    exact = [x for x in UNARY + BINARY if not any(word in x for word in ("/", "f32", "tanh"))] + REDUCING * 2
    with shared_devices["minimal" if reduces else "full"]:
        check_graph(
            data, ["i32", "i64"] if reduces else ["f32", "i32", "f64"], exact if reduces else UNARY + BINARY, 12, None
        )


@settings(max_examples=300)
@given(data=st.data(), shape=shapes(3), other=shapes(3))
def test_composed_layouts_pick_the_same_elements(data, shape, other):
    def layout_of(view):
        return Layout(view.shape, tuple(stride // 8 for stride in view.strides), int(view.flat[0]))

    needed, cut = data.draw(placements(shape))
    base = cut(np.arange(needed))
    needed, cut = data.draw(placements(other))
    view = cut(np.arange(needed)) if needed <= base.size else np.arange(base.size).reshape(shape[::-1]).T
    composed = compose(layout_of(view), layout_of(base))
    assert composed or not base.flags.c_contiguous
    if composed:
        places = composed.offset + np.tensordot(composed.strides, np.indices(view.shape), 1)
        np.testing.assert_array_equal(places, base.reshape(-1)[view])


# ---- What fuses


@pytest.mark.parametrize(
    ("code", "dispatches"),
    [
        ("krnl.sqrt(abs(krnl.tanh(krnl.sigmoid(2 * x + 1) * x)))", 1),
        ("krnl.gelu(x + w), (x > w).astype('u8')", 1),
        ("(x * w).T[::2] + krnl.full((), 2, 'f32')", 1),
        ("(x + w).reshape(-1)", 2),
        ("krnl.exp(x * w).sum(1)", 1),
        ("(x * x).mean(0) + w", 1),
        ("(x * w).sum()", 1),
        ("x.sum(1), x.max(1), abs(x).argmin(1)", 1),
        ("x.var(1), x.std(1, ddof=1)", 1),
        ("x.sum(0), x.sum(1)", 2),
        ("(e := krnl.exp(x - x.max(1, keepdims=True))) / e.sum(1, keepdims=True)", 1),
        ("krnl.log(krnl.exp(x - x.max(1)[:, None]).sum(1)) + x.max(1)", 1),
        ("(x - x.mean(0)) / x.std(0) * w", 1),
        ("krnl.cumsum(x + 1, 1) * 2", 3),
        ("(x * 2)[[2, 0]] + krnl.arange(64, dtype='f32')", 4),
        ("krnl.concatenate([x + 1, krnl.exp(x)], 1)", 2),
        ("x[:0].sum(0), x[:0] + 1", 1),
    ],
)
def test_dispatch_counts(device, code, dispatches):
    check(eval(f"lambda x, w: ({code})"), normal(6, 64), normal(64, seed=1), dispatches=dispatches, tolerance=3e-6)


def test_reductions_of_long_rows_share_their_passes(device):
    check(lambda x: ((x * x).sum(1), x.min(1), x * 2), normal(2, 50_000), dispatches=2, tolerance=1e-6)


@pytest.mark.parametrize("length", [1, 3, 8, 9001])
def test_rows_that_repeat_one_element(full_device, length):
    rows = krnl.broadcast_to(krnl.asarray([[2], [3]], "i32"), (2, length))
    assert krnl.fuse(lambda x: x.sum(1))(rows).numpy().tolist() == [2 * length, 3 * length]
    assert krnl.fuse(lambda: krnl.ones(length, "i32").sum())().item() == length


def test_a_reduction_that_is_reordered_by_a_copy(full_device):
    check(lambda x: x.sum(-1).T.reshape(2, 3, 4), normal(2, 3, 4, 5, dtype="i32"))


def test_row_programs_across_buffers(tiny_device):
    check(lambda x, w: (x - x.mean(1, keepdims=True)) * w, normal(40, 300), normal(300), tolerance=3e-6)
    check(lambda x: (krnl.exp(x), x.T + 1), normal(100, 100))


@pytest.mark.slow
def test_more_operands_than_bindings(device):
    arrays = [normal(3, 8, seed=seed) for seed in range(40)]
    check(lambda *xs: sum(xs), *arrays)
    check(lambda *xs: (sum(xs[:6]).sum(1), *(x + 1 for x in xs[:5])), *arrays, tolerance=1e-6)


@pytest.mark.slow
def test_long_chains_and_repeated_stencils(full_device):
    def chain(x):
        for step in range(1200):
            x = x * 3 + step
        return x

    def smoothed(x):
        for _ in range(30):
            x = x[1:] + x[:-1]
        return x

    check(chain, krnl.arange(8, dtype="i32"))
    check(smoothed, krnl.arange(40, dtype="i32"))


@pytest.mark.slow
def test_loops_give_small_kernels_and_few_steps(full_device):
    def integrated(x):
        for _ in range(300):
            x = x + krnl.sin(x) * 0.01
        return x

    def doubled(x):
        for at in range(30):
            x[at + 1] = x[at] * 2
        return x

    assert max(step.count("sin,") for step in krnl.fuse(integrated).explain(normal(4)).split("Step ")) <= 20
    got, dispatches = counted(krnl.fuse(doubled), krnl.ones(31, "i32"))
    assert (got.numpy().tolist(), dispatches <= 62) == ([2**n for n in range(31)], True)


@pytest.mark.slow
def test_a_chain_of_reductions_repeats_a_few_small_kernels(full_device):
    def centred(x):
        for _ in range(100):
            x = x * 3 - x.sum(1, keepdims=True)
        return x

    x = krnl.arange(64, dtype="i32").reshape(4, 16)
    text = krnl.fuse(centred).explain(x)
    assert max(step.partition("\n")[0].count("sum") for step in text.split("Step ")) <= 8
    assert len({step.partition("\n")[2].strip() for step in text.split("Step ")[1:]}) <= 3
    assert_same(krnl.fuse(centred)(x), centred(x.numpy()))


def test_a_half_chain_rounds_once(device):
    x, y = normal(1000, dtype=BF16), normal(1000, dtype=BF16, seed=1)
    a, b = x.numpy().astype(np.float32), y.numpy().astype(np.float32)
    third = np.float32(np.array(1 / 3, BF16))
    assert_same(krnl.fuse(lambda x, y: (x * y + x) * (1 / 3) - y)(x, y), ((a * b + a) * third - b).astype(BF16))
    assert_same(krnl.fuse(lambda x, y: (x * y).astype(BF16) - y)(x, y), ((a * b).astype(BF16) - b).astype(BF16))


def test_common_subexpressions_are_computed_once(full_device):
    text = krnl.fuse(lambda x: krnl.exp(2 * x) / (1 + krnl.exp(2 * x))).explain(normal(8))
    assert "Step 1 of 1: multiply, exp, add, divide over (8,)" in text
    assert text.count("exp_f32(") == 1
    assert "void main()" in text


@pytest.mark.slow
def test_new_sizes_and_scalars_compile_nothing(fresh_device, tmp_path, monkeypatch):
    monkeypatch.setenv("KRNL_CACHE_DIR", str(tmp_path))
    f = krnl.fuse(lambda x, s: krnl.softmax(x * s / x.shape[1]))
    f(normal(4, 16), 2.0)
    before = fresh_device.stats.compiles
    for shape, scale in (((4, 16), 3.5), ((9, 333), 0.1), ((2, 1024), -1.0)):
        np.testing.assert_allclose(f(normal(*shape), scale).numpy().sum(1), 1, 1e-6)
    assert fresh_device.stats.compiles == before > 0


def test_scalars_keep_their_unfused_meaning(full_device):
    small, x = krnl.asarray([1, 200], "u8"), normal(100)
    f = krnl.fuse(lambda x, n: (x < n, x**n))
    for n in (2, 3, 255):
        for array in (small, x):
            assert_same(f(array, n)[1], (array**n).numpy())
    compare = krnl.fuse(lambda x, n: x < n)
    assert [compare(small, n).numpy().tolist() for n in (2, 300, -1)] == [[True, False], [True, True], [False, False]]
    assert compare(krnl.asarray([2**63, 2**63 + 1], "u64"), 2**63 + 1).numpy().tolist() == [True, False]
    with pytest.raises(ValueError, match="300"):
        f(small, 300)
    check(
        lambda x, a, b: (krnl.leaky_relu(x, a) * b, x.var(ddof=a), krnl.full(3, a)),
        x,
        0.3,
        np.float64(2),
        tolerance=1e-6,
    )


def test_what_is_part_of_the_key(full_device):
    traces = []

    @krnl.fuse(static="axis")
    def f(x, axis, scale=1.0, *, mode="sum", negate=False):
        traces.append(mode)
        return {"value": getattr(-x if negate else x, mode)(axis) * scale, "rest": [scale + 1, None]}

    x = krnl.asarray([[1, 2], [3, 4]], "f32")
    assert [f(x, 0, scale)["value"].numpy().tolist() for scale in (1.0, 2.0)] == [[4, 6], [8, 12]]
    assert (f(x, 0, 5.0)["rest"], len(traces)) == ([6.0, None], 1)
    assert f(x, 1, 1.0)["value"].numpy().tolist() == [3, 7]
    assert f(x, axis=(0, 1), mode="max", negate=True)["value"].item() == -1
    assert f(x.T, 0, 1.0)["value"].numpy().tolist() == [3, 7]
    assert pickle.loads(pickle.dumps(krnl.softmax)) is krnl.softmax


def test_writes_and_arrays_from_outside(full_device):
    outside = krnl.ones(4, "f32")

    def step(w, g):
        update = g * (outside + 1)
        update[1:3] += 1
        update[update < 0] = 0.5
        w -= update
        return w.view("i32") + 1

    fused, ours, theirs, g = krnl.fuse(step), normal(4), normal(4), normal(4, seed=2)
    for _ in range(2):
        assert_same(fused(ours, g), step(theirs, g).numpy())
        assert_same(ours, theirs.numpy())
        outside *= 3


def test_a_write_shows_in_the_arrays_that_overlap_it(full_device):
    def bump(written, read):
        written += 1
        return read * 1

    x = krnl.asarray([1, 2, 3], "i32")
    assert krnl.fuse(bump)(x, x).numpy().tolist() == [2, 3, 4]
    assert krnl.fuse(bump)(x[1:], x[:2]).numpy().tolist() == [2, 4]
    assert krnl.fuse(lambda y: bump(y, x))(x).numpy().tolist() == [3, 5, 6]
    with pytest.raises(ValueError, match="on the host"):
        krnl.fuse(bump)(np.int32([1, 2, 3]), x)
    with pytest.raises(ValueError, match="overlaps"):
        krnl.grad(lambda w, a, b: (w * bump(a, b)).sum())(normal(3), x, x[:])
    assert x.numpy().tolist() == [3, 5, 6]


def test_long_arithmetic_on_scalars(full_device):
    def grown(x, rate):
        for _ in range(2000):
            rate = rate + rate * 1e-3
        return x * rate

    check(grown, normal(3), 1.5)


@pytest.mark.slow
def test_a_sparse_argument_is_not_kept_alive(fresh_device):
    total = krnl.fuse(lambda s: (s * 2).sum(1))

    def used_after_a_call():
        total(krnl.sparse.asarray(scipy.sparse.eye_array(1000, dtype=np.float32)))
        gc.collect()
        return fresh_device.memory.used

    assert used_after_a_call() == used_after_a_call()


def test_users_ops_and_kernels(full_device):
    kernel = krnl.ElementwiseKernel(krnl.Problem({"a": "f32"}, operation="a * c", params=["c"]))
    check(lambda x: kernel(x + 1, 2.0) - x, normal(8), dispatches=3)


def test_a_chain_on_a_sparse_matrix_visits_its_entries(fresh_device):
    source = scipy.sparse.random_array((1000, 10**6), density=1e-5, format="csr", dtype=np.float32, rng=0)
    s, fresh_device.memory.limit = krnl.sparse.asarray(source), 64 << 20
    chain = krnl.fuse(lambda s, a: (krnl.exp(s * a) - 1) * s)
    chain(s, 2.0)
    got, dispatches = counted(chain, s, 2.0)
    wanted = (source * 2).expm1() * source
    assert (got.nnz, dispatches) == (s.nnz, 1)
    np.testing.assert_allclose(got.data.numpy(), wanted.data, 1e-6, 3e-7)
    np.testing.assert_allclose(krnl.fuse(lambda s: chain(s, 2.0).sum(1))(s).numpy(), wanted.sum(1), 1e-6, 1e-6)

    small = krnl.sparse.asarray(scipy.sparse.csr_array(np.float32([[0, 1, 0], [2, 0, 0]])))
    check(lambda s, x: (krnl.exp(s), (s + 1).sum(1), (s + 1)[1, [0, 1]], (s + 2).T * x), small, normal(2))


def test_without_a_compiler_it_runs_unfused(no_compiler):
    np.testing.assert_allclose(krnl.softmax(np.float32([0, math.log(3)])).numpy(), [0.25, 0.75], 1e-6)
    with pytest.raises(krnl.CompileError, match="glslangValidator"):
        krnl.grad(krnl.sum)(np.float32([1]))


@pytest.mark.parametrize(
    ("code", "error", "message"),
    [
        ("x if x.sum() > 0 else -x", TypeError, "branch on it"),
        ("x.T.numpy()", TypeError, "no values"),
        ("x if s > 0 else -x", TypeError, "static="),
        ("x.sum(s)", TypeError, "static="),
        ("x[s]", TypeError, "static="),
        ("math.sqrt(s) * x", TypeError, "static="),
        ("x + x[:, :2]", ValueError, "cannot be broadcast"),
        ("krnl.neg(x, out=outside)", ValueError, "may write only"),
        ("krnl.softshrink(x, -s)", ValueError, "lambd >= 0"),
        ("x[[5]]", IndexError, "out of range"),
        ("{1}", TypeError, "not a set"),
    ],
)
def test_a_mistake_is_named(full_device, code, error, message):
    function = eval(f"lambda x, s: {code}", {"krnl": krnl, "math": math, "outside": normal(2, 3)})
    with pytest.raises(error, match=message):
        krnl.fuse(function)(normal(2, 3), 1)
    assert (normal(2) + 1).shape == (2,)


def test_a_traced_array_cannot_escape(full_device):
    escaped = []
    krnl.fuse(escaped.append)(normal(3))
    assert krnl.fuse(repr)(normal(3)) == "Array(shape=(3,), dtype=float32)"
    for use in (krnl.exp, krnl.fuse(lambda x: x + 1)):
        with pytest.raises(TypeError, match="outlive"):
            use(escaped[0])
    with pytest.raises(ValueError, match="'axes' is none"):
        krnl.fuse(lambda x, axis: x, static="axes")


def test_planning_takes_no_attempt_for_each_node_that_must_be_stored(full_device, monkeypatch):
    attempts, attempt = [], planner._Attempt
    monkeypatch.setattr(planner, "_Attempt", lambda *given: attempts.append(None) or attempt(*given))

    def layers(x, w):
        for _ in range(9):
            x = (x - x.mean(0) - x.mean(1, keepdims=True)) @ w
        return x

    x, w = np.arange(12, dtype="f4").reshape(3, 4) ** 2, np.eye(4, dtype="f4")[::-1].copy()
    np.testing.assert_allclose(krnl.fuse(layers)(x, w).numpy(), layers(x, w), atol=1e-3)
    assert len(attempts) == 2


def test_any_beside_a_result_that_it_compares(full_device):
    """NVIDIA's driver 580 has given True."""

    @krnl.fuse
    def clipped(x):
        x = krnl.where(x < 0, 256, x)
        return (x != (y := krnl.clip(x, -256, 255))).any(), y

    x = np.arange(264).reshape(8, 33) % 100
    differs, y = clipped(krnl.asarray(x)[:, :-1])
    assert (differs.item(), y.tolist()) == (False, x[:, :-1].tolist())
