"""scaled_dot_product_attention, on each tier, against its formula in f64."""

import numpy as np
import pytest

import krnl
from krnl._base.dtypes import to_dtype
from krnl._launch.planners import attention as planning
from krnl._primitives import attention, attention_blocks
from tests.support import assert_same

attend = krnl.scaled_dot_product_attention
TOLERANCES = {"f16": 2e-3, "bf16": 2e-2, "f32": 1e-5, "f64": 1e-13}


def formula(q, k, v, mask=None, *, is_causal=False, scale=None, enable_gqa=False):
    q, k, v = (np.asarray(x).astype(float) for x in (q, k, v))
    if enable_gqa:
        k, v = (x.repeat(q.shape[-3] // x.shape[-3], -3) for x in (k, v))
    scores = q @ k.mT * (q.shape[-1] ** -0.5 if scale is None else scale)
    if mask is not None:
        scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + mask.astype(float)
    if is_causal:
        rows, columns = scores.shape[-2:]
        scores = np.where(np.tri(rows, columns, 0 if is_causal is True else columns - rows), scores, -np.inf)
    top = scores.max(-1, keepdims=True)
    powers = np.exp(scores - np.where(top == -np.inf, 0, top))
    return powers @ v / np.maximum(powers.sum(-1, keepdims=True), 1)


def normals(dtype, *shapes, seed=0):
    random = np.random.default_rng(seed)
    return [random.normal(size=shape).astype(to_dtype(dtype).numpy) for shape in shapes]


def assert_near(got, wanted, dtype):
    assert got.dtype == to_dtype(dtype).numpy
    np.testing.assert_allclose(got.numpy().astype(float), wanted, TOLERANCES[dtype], TOLERANCES[dtype], strict=True)


def check(dtype, *inputs, **options):
    assert_near(attend(*inputs, **options), formula(*inputs, **options), dtype)


@pytest.fixture(params=["kernel", "blocks"])
def tier(request, full_device, monkeypatch):
    """The device's best kernel; or products, in blocks so small that there are several."""
    if request.param == "blocks":
        monkeypatch.setattr(attention, "plan_attention", lambda *arguments: None)
        monkeypatch.setattr(attention_blocks, "MAX_SCORES", 6000)
        monkeypatch.setattr(full_device._executor, "plans", type(full_device._executor.plans)(99))


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("dtype", "queries", "keys", "size", "value_size", "is_causal"),
    [
        ("f16", 70, 150, 16, 8, "lower_right"),
        slow("f16", 150, 70, 24, 20, "lower_right"),
        slow("bf16", 70, 700, 13, 7, "lower_right"),
        slow("f16", 300, 300, 64, 64, True),
        slow("f16", 150, 70, 128, 128, "lower_right"),
        slow("f16", 130, 200, 256, 256, True),
        slow("f16", 67, 129, 1, 255, False),
        slow("f16", 1, 3000, 128, 128, "lower_right"),
        slow("bf16", 200, 131, 80, 40, True),
        slow("bf16", 3, 2001, 33, 7, "lower_right"),
        slow("f32", 40, 140, 5, 3, True),
        slow("f32", 9, 5000, 256, 256, False),
        slow("f32", 1, 1, 96, 100, False),
        slow("f64", 90, 100, 7, 9, "lower_right"),
    ],
)
def test_sizes(tier, dtype, queries, keys, size, value_size, is_causal):
    check(dtype, *normals(dtype, (2, queries, size), (2, keys, size), (2, keys, value_size)), is_causal=is_causal)


@pytest.mark.parametrize("dtype", ["f16", slow("bf16"), slow("f32")])
def test_what_is_hidden_has_no_effect(tier, dtype):
    q, k, v = normals(dtype, (2, 70, 16), (2, 150, 16), (2, 150, 8))
    mask = np.random.default_rng(0).random((70, 150)) < 0.7
    mask[3] = mask[:, 5] = mask[:, 128:] = False
    wanted = formula(q, k, v, mask)
    k[:, 5], v[:, 5], v[:, 128:], v[1, 77, 2], k[0, 9, 0] = np.nan, np.inf, np.nan, np.nan, np.nan
    wanted[1, mask[:, 77], 2] = wanted[0, mask[:, 9]] = np.nan
    assert_near(attend(q, k, v, mask), wanted, dtype)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["f16", "f32"])
def test_later_values_and_padding_have_no_effect(tier, dtype):
    q, k, v = normals(dtype, (2, 70, 16), (2, 70, 16), (2, 70, 8))
    padding = np.arange(70) < 41
    causal, padded = formula(q, k, v, is_causal=True), formula(q, k, v, padding)
    v[:, 41:] = causal[:, 41:] = np.nan
    assert_near(attend(q, k, v, is_causal=True), causal, dtype)
    assert_near(attend(q, k, v, padding), padded, dtype)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dtype", "kind"),
    [("f32", "f32"), slow("f16", "f16"), slow("bf16", "bf16"), slow("f16", "f32"), slow("f32", "f64")],
)
def test_a_mask_that_is_added(tier, dtype, kind):
    (q, k, v), (mask,) = normals(dtype, (2, 20, 16), (150, 16), (150, 8)), normals(kind, (2, 20, 150))
    mask[0, 3] = mask[1, :, :140] = -np.inf
    if kind in ("f32", "bf16"):  # As some models hide keys. It swallows the scores, and so all weights are equal.
        mask[0, 4] = krnl.finfo(mask.dtype).min
    check(dtype, q, k, v, mask, scale=-0.3)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["f16", "bf16"])
@pytest.mark.parametrize("step", [0.05, -0.05, 3.0])
def test_scores_that_keep_rising_or_falling(tier, dtype, step):
    q, k, v = normals(dtype, (70, 16), (600, 16), (600, 8))
    q[:, 0], k[:, 0] = 4, step * np.arange(600)
    check(dtype, q, k, v)


@pytest.mark.slow
def test_cases_that_broke_other_libraries(device):
    ones, values = np.ones((2, 1), "f4"), np.array([[2], [6]], "f4")
    assert attend(ones, ones, values, [[True, True], [False, False]]).tolist() == [[4], [0]]
    assert attend(ones[:1], np.array([[0], [np.nan]], "f4"), values, [True, False]).tolist() == [[2]]
    inputs = ones[:1], np.ones((3, 1), "f4"), np.array([[3], [6], [9]], "f4")
    assert [attend(*inputs, is_causal=how).item() for how in (True, "lower_right")] == pytest.approx([3, 6])


@pytest.mark.parametrize(("dtype", "queries"), [("f16", 1), slow("f32", 1), slow("bf16", 5)])
def test_grouped_queries_against_a_slice_of_a_cache(full_device, dtype, queries):
    q, cache = normals(dtype, (2, queries, 6, 16), (2, 2, 900, 2, 16))
    mask = np.random.default_rng(0).random((6, 1, 700)) < 0.5

    def call(function, q, cache):
        k, v = (cache[at, :, 3:703].swapaxes(1, 2) for at in range(2))
        return function(q.swapaxes(1, 2), k, v, mask, is_causal="lower_right", enable_gqa=True)

    result = call(attend, krnl.asarray(q), krnl.asarray(cache))
    assert_near(result, call(formula, q, cache), dtype)
    assert_same(call(attend, krnl.asarray(q), krnl.asarray(cache)), result.numpy())


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["f16", "f32"])
@pytest.mark.parametrize("batch", [(2, 1, 3), (2, 1, 3, 1, 2)])
def test_odd_views_and_broadcast_batches(device, dtype, batch):
    inputs = normals(dtype, (*batch, 20, 17), (2, *batch[2:], 16, 70), (70, 16))

    def call(function, q, k, v):
        return function(q[..., ::-1, 1:], k.mT, v[:, ::-2], is_causal=True)

    assert_near(call(attend, *map(krnl.asarray, inputs)), call(formula, *inputs), dtype)


def test_long_work_takes_several_dispatches(open_device, monkeypatch):
    """Also the way by which weights reach the matrix units where a driver lays out sums and operands differently."""
    monkeypatch.setattr(planning, "_SEGMENTS_A_DISPATCH", 0)
    monkeypatch.setattr(planning, "_MATRIX_CHUNK", 128)
    monkeypatch.setattr(planning, "_PLAIN_CHUNK", 128)
    monkeypatch.setattr(planning, "_matrix_shape", lambda *arguments: (2, 2, 2))
    monkeypatch.setitem(planning._kernel("matrix", to_dtype("f16"), False).specialization, "TRUSTS_PLACES", False)
    with open_device("direct", "full") as device:
        check("f16", *normals("f16", (2, 150, 16), (2, 300, 16), (2, 300, 8)), is_causal="lower_right")
        assert device.stats.dispatches > 10
    device.close()


@pytest.mark.parametrize(
    ("q", "k", "v"),
    [((0, 3, 4), (5, 4), (5, 2)), ((0, 4), (5, 4), (5, 2)), ((3, 4), (0, 4), (0, 2)), ((3, 4), (5, 4), (5, 0))],
)
def test_empty_sizes(full_device, q, k, v):
    assert_same(attend(*normals("f32", q, k, v), is_causal=True), np.zeros((*q[:-1], v[-1]), "f4"))


@pytest.mark.slow
def test_heads_of_no_size_weigh_keys_equally(full_device):
    assert attend(krnl.ones((1, 0)), krnl.ones((2, 0)), [[2.0], [6.0]]).tolist() == [[4]]


@pytest.mark.parametrize(
    ("shapes", "options", "message"),
    [
        ([(4,), (5, 4), (5, 2)], {}, r"q \(4,\), k \(5, 4\)"),
        ([(3, 4), (5, 3), (5, 2)], {}, "do not fit"),
        ([(3, 4), (5, 4), (6, 2)], {}, "do not fit"),
        ([(3, 4), (5, 4), (5, 2), (3, 4)], {}, r"attn_mask \(3, 4\)"),
        ([(4, 3, 4), (2, 5, 4), (2, 5, 2)], {}, "do not fit"),
        ([(5, 3, 4), (2, 5, 4), (2, 5, 2)], {"enable_gqa": True}, "a multiple"),
        ([(4, 3, 4), (2, 5, 4), (2, 5, 2), (2, 3, 5)], {"enable_gqa": True}, "has 2 heads"),
        ([(3, 4), (5, 4), (5, 2)], {"is_causal": "upper"}, "is_causal"),
    ],
)
def test_bad_arguments(full_device, shapes, options, message):
    with pytest.raises(ValueError, match=message):
        attend(*normals("f32", *shapes), **options)


def test_bad_dtypes(full_device):
    x, whole = np.ones((2, 2), "f4"), np.ones((2, 2), "i4")
    for inputs in ((whole, whole, whole), (x, x, x, whole)):
        with pytest.raises(TypeError, match="int32"):
            attend(*inputs)


def test_a_fused_scale_may_change(full_device):
    inputs = normals("f16", (2, 70, 16), (2, 150, 16), (2, 150, 8))
    function = krnl.fuse(lambda q, k, v, scale: attend(q, k, v, scale=scale / 2))
    for scale in (0.5, 0.0, 1.5):
        assert_near(function(*map(krnl.asarray, inputs), scale), formula(*inputs, scale=scale / 2), "f16")


def slopes(function, inputs, step=1e-6):
    """For each input, a random direction and the function's slope along it."""
    for at, direction in enumerate(normals("f64", *(x.shape for x in inputs), seed=1)):
        ends = [function(*inputs[:at], inputs[at] + side * direction, *inputs[at + 1 :]) for side in (step, -step)]
        yield direction, (ends[0] - ends[1]) / (2 * step)


@pytest.mark.slow
@pytest.mark.parametrize(("dtype", "tolerance"), [("f64", 1e-7), ("f32", 1e-5), ("f16", 4e-3)])
def test_gradients(full_device, monkeypatch, dtype, tolerance):
    monkeypatch.setattr(attention_blocks, "MAX_SCORES", 400)
    *inputs, g = normals(dtype, (2, 4, 20, 8), (2, 2, 30, 8), (2, 30, 4), (4, 1, 30), (2, 4, 20, 4))
    options = {"is_causal": "lower_right", "enable_gqa": True}
    gradients = krnl.vjp(lambda *x: attend(*x, **options), *map(krnl.asarray, inputs))[1](g)
    wanted = slopes(lambda *x: (formula(*x, **options) * g).sum(), [x.astype(float) for x in inputs])
    for gradient, (direction, slope) in zip(gradients, wanted, strict=True):
        terms = gradient.numpy() * direction
        assert abs(terms.sum() - slope) < tolerance * np.linalg.norm(terms)


@pytest.mark.slow
def test_what_is_hidden_has_no_effect_on_gradients(full_device):
    q, k, v = normals("f32", (6, 4), (7, 4), (7, 3))
    mask = np.outer(np.arange(6) != 2, np.arange(7) != 5)

    def gradients():
        return krnl.vjp(lambda *x: attend(*x, mask), *map(krnl.asarray, (q, k, v)))[1](np.ones((6, 3), "f4"))

    wanted = [x.numpy() for x in gradients()]
    q[2] = k[5] = v[5] = np.nan
    for got, expected in zip(gradients(), wanted, strict=True):
        np.testing.assert_array_equal(got.numpy(), expected)
    assert np.isfinite(np.concatenate(wanted, None)).all()


@pytest.mark.slow
def test_memory_does_not_hold_all_scores(open_device, monkeypatch):
    monkeypatch.setattr(attention_blocks, "MAX_SCORES", 1 << 17)
    with open_device("direct", "full") as device:
        inputs = [krnl.asarray(x) for x in normals("f32", (8192, 2), (1024, 2), (1024, 2))]
        device.memory.limit = 8192 * 1024 * 4 - 1
        _, _, dv = krnl.vjp(attend, *inputs)[1](krnl.ones((8192, 2), "f32"))
        np.testing.assert_allclose(dv.sum(0).numpy(), 8192, 1e-5)  # Each query's weights add up to 1.
    device.close()
