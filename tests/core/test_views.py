"""Views, as inputs and as outputs, against NumPy.

Each array has a twin in NumPy. Comparing the whole of both after a write shows that no neighbour changed.
"""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import krnl
from krnl._base.cache import BoundedCache
from krnl._launch.executor import Executor
from krnl._runtime.stream import Stream
from tests.support import BF16, DTYPES, assert_same, cast_reference, random_bits
from tests.support.strategies import LENGTHS, broadcastable, placements, shapes, twins

WIDTHS = [np.dtype(name) for name in ("u1", "u2", "u4", "u8")]
U8, U16, U32, U64 = WIDTHS


def draw_operands(data, dtype, max_axes, inputs):
    """A base, then inputs and an output, each in krnl and in NumPy. An input may lie in the output's base."""
    shape = data.draw(shapes(max_axes))
    placed = [data.draw(placements(data.draw(broadcastable(shape)))) for _ in range(inputs)]
    placed.append(data.draw(placements(shape)))
    size = max(needed for needed, _ in placed)
    base = twins(dtype, size)
    owners = [base if data.draw(st.booleans()) else twins(dtype, size, seed + 1) for seed in range(inputs)]
    return base, *([cut(x) for x in owner] for (_, cut), owner in zip(placed, [*owners, base], strict=True))


def check_subtract(data, dtype, max_axes):
    base, x, y, out = draw_operands(data, dtype, max_axes, 2)
    assert krnl.subtract(x[0], y[0], out=out[0]) is out[0]
    out[1][...] = np.subtract(x[1], y[1])
    assert_same(*base)


def check_assignment(data, dtype, max_axes):
    base, source, out = draw_operands(data, dtype, max_axes, 1)
    out[0][...] = source[0]
    out[1][...] = source[1].copy()
    assert_same(*base)


@pytest.fixture
def variants(monkeypatch):
    """The variant of each elementwise dispatch from now on."""
    seen, known, link, dispatch = [], {}, Executor.link, Stream.dispatch

    def linked(self, plan, *sizes):
        executable = link(self, plan, *sizes)
        for command, planned in zip(executable.commands, plan.dispatches, strict=True):
            known[command.pipeline] = planned.kernel.values.get("variant")
        return executable

    def dispatched(self, launches):
        seen.extend(known[launch.target[0]] for launch in launches)
        dispatch(self, launches)

    monkeypatch.setattr(Executor, "link", linked)
    monkeypatch.setattr(Stream, "dispatch", dispatched)
    monkeypatch.setattr(krnl.default_device()._queue, "is_on", False)
    monkeypatch.setattr(krnl.default_device()._executor, "plans", BoundedCache(1000))
    return seen


# ---- Making views


def draw_step(data, values):
    """A way to make a view, as a function of the library and the array."""
    axes, ones = list(range(values.ndim)), [axis for axis, length in enumerate(values.shape) if length == 1]
    match data.draw(st.sampled_from(["index", "index", "transpose", "reshape", "broadcast", "squeeze", "flip"])):
        case "index":
            key = data.draw(hnp.basic_indices(values.shape, allow_newaxis=True))
            return lambda xp, x: x[key] if np.ndim(values[key]) or xp is krnl else np.asarray(x[key])
        case "transpose":
            order = data.draw(st.permutations(axes))
            return lambda xp, x: xp.transpose(x, [axis - len(axes) for axis in order])
        case "reshape":
            shape, left = [], values.size
            for _ in range(data.draw(st.integers(0, 3))):
                shape.append(data.draw(st.sampled_from([n for n in range(1, 13) if left % n == 0])))
                left //= shape[-1]
            shape.insert(data.draw(st.integers(0, len(shape))), -1)
            return lambda xp, x: xp.reshape(x, shape)
        case "broadcast":
            shape = [2] * data.draw(st.integers(0, 1)) + [3 if length == 1 else length for length in values.shape]
            return lambda xp, x: xp.broadcast_to(x, shape)
        case "squeeze":
            chosen = data.draw(st.sampled_from([None, tuple(ones[:1]), tuple(ones[1:])]))
            return lambda xp, x: xp.squeeze(x, chosen)
    chosen = data.draw(st.sampled_from([None, tuple(axes[-1:]), tuple(axes[::2])]))
    return lambda xp, x: xp.flip(x, chosen) if values.ndim or xp is krnl else x


@pytest.mark.slow
@settings(max_examples=150)
@given(data=st.data())
def test_chains_of_views_are_numpys(full_device, data):
    shape = data.draw(hnp.array_shapes(min_dims=0, max_dims=4, max_side=6))
    x, values = twins(data.draw(st.sampled_from([np.dtype(bool), BF16, np.dtype("i4")])), shape)
    for _ in range(data.draw(st.integers(1, 4))):
        step = draw_step(data, values)
        view, wanted = step(krnl, x), step(np, values)
        if wanted.size > 1:
            assert (view._view.storage is x._view.storage) == np.shares_memory(wanted, values)
            assert all(a == b for n, a, b in zip(wanted.shape, view.strides, wanted.strides, strict=True) if n > 1)
        x, values = view, wanted
    assert_same(x, values)


def test_making_a_view_costs_no_memory_and_no_dispatch(fresh_device):
    x = krnl.zeros((4, 6), "f32")
    before = fresh_device.memory.used, fresh_device.stats.dispatches
    views = [x.T, x[::-1, None, 2], x.reshape(2, -1), krnl.broadcast_to(x, (10**12, 4, 6)), x.view("u8"), *x]
    assert (fresh_device.memory.used, fresh_device.stats.dispatches) == before
    del x
    krnl.ones((4, 6), "f32")  # It would take the memory, if the views did not keep it.
    assert_same(views[3][-1], np.zeros((4, 6), np.float32))


@pytest.mark.parametrize("new", WIDTHS, ids=str)
@pytest.mark.parametrize("old", WIDTHS, ids=str)
def test_a_view_as_another_dtype_shares_the_bytes(full_device, old, new):
    x, values = twins(old, (4, 32))
    for key in (..., np.s_[::-2, 8:24], np.s_[1], np.s_[:0], np.s_[:, :0]):
        assert_same(x[key].view(new), values[key].view(new))
    x[1:3, 16:].view(new)[...] = 1
    values[1:3, 16:].view(new)[...] = 1
    assert_same(x, values)


def test_overlap_is_seen_across_dtypes(full_device):
    x, values = twins(U8, 4096)
    x.view(U32)[...] = x[:1024]
    values.view(U32)[...] = values[:1024].copy()
    assert_same(x, values)


def test_any_byte_but_zero_is_true(full_device):
    mask = krnl.asarray([0, 1, 2, 128], "u8").view(bool)
    assert_same(mask & np.ones(4, bool), np.array([False, True, True, True]))


def test_an_element_is_a_view_and_a_number(full_device):
    x = krnl.arange(4, dtype="f32")
    element = x[-1]
    x[np.int8(3)] = 0.25
    assert (element.shape, f"{element:.3f}", f"{element}", f"{x[:1]}") == ((), "0.250", "0.25", repr(x[:1]))


# ---- Writing to views


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [U16, U32], ids=str)
@given(data=st.data())
def test_an_op_reads_and_writes_any_views(full_device, dtype, data):
    check_subtract(data, dtype, 2)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", WIDTHS, ids=str)
@given(data=st.data())
def test_any_view_is_assigned_to_any_other(full_device, dtype, data):
    check_assignment(data, dtype, 3)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", WIDTHS, ids=str)
@settings(max_examples=250)
@given(data=st.data())
def test_an_op_reads_and_writes_views_of_more_axes_across_buffers(tiny_device, dtype, data):
    check_subtract(data, dtype, 3)


@pytest.mark.slow
@settings(max_examples=100)
@given(data=st.data())
def test_views_of_any_two_dtypes(shared_devices, data):
    shape = data.draw(shapes(3))
    source, target = data.draw(st.sampled_from(DTYPES)), data.draw(st.sampled_from(DTYPES))
    (size, cut), (out_size, out_cut) = data.draw(placements(shape)), data.draw(placements(shape))
    with shared_devices[data.draw(st.sampled_from(list(shared_devices)))]:
        (x, values), (base, wanted) = twins(source, size), twins(target, out_size, 1)
    krnl.cast(cut(x), target, out=out_cut(base))
    out_cut(wanted)[...] = cast_reference(cut(values).ravel(), target).reshape(shape)
    assert_same(base, wanted)


@pytest.mark.parametrize("dtype", [U8, U16], ids=str)
def test_neighbours_in_a_word_are_kept(device, dtype):
    x, values = twins(dtype, 4 * 1000 + 1)
    keys = [np.s_[::2], np.s_[1::2], np.s_[::-3], np.s_[-1:], np.s_[:-1]]
    keys += [np.s_[start : start + length] for start in range(32, 37) for length in (1, 2, 3, 5, 16, 33)]
    for key in keys:
        x[key] += 1
        values[key] += 1
        assert_same(x, values)


def test_overlap_reads_first(device):
    x = krnl.arange(10_000, dtype="u32").reshape(100, 100)
    x += x.T
    values = x.numpy()
    assert values.sum() == 99_990_000
    for out, source in ((np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:]), (..., np.s_[::-1]), (..., np.s_[50])):
        x[out] += x[source]
        values[out] += values[source].copy()
        assert_same(x, values)


def test_working_in_place_makes_no_copy(full_device, variants):
    x = krnl.asarray(np.ones((8, 8), U32))
    x[2:4] += x[2:4]
    x[:2] += x[6:]
    assert len(variants) == 2


def test_no_elements_and_no_axes(device):
    empty = krnl.zeros((0, 5), "f32")
    assert_same(empty.T[::2] + empty[:, 0], np.zeros((3, 0), np.float32))
    assert_same(krnl.asarray(np.float32(5)) - krnl.asarray(np.float32(3)), np.float32(2))
    x, values = twins(U8, 5)
    x[9:] = 1
    x[2:2] += x[:1]
    x[3:1] = np.zeros(0)
    assert_same(x, values)
    assert_same(krnl.concatenate([x[:0], x, x[5:]]), values)


def test_assignment_converts_and_broadcasts(full_device):
    x, values = twins("i2", (3, 8))
    for key, value in [(0, -7.9), (1, True), ((2, 3), np.int8(4)), (np.s_[1:], range(8)), (0, np.ones((1, 1, 8), int))]:
        x[key] = values[key] = value
        assert_same(x, values)
    x[0] = np.full(8, 1e9)
    x[1] = krnl.ScalarElem(2.5, "bf16")
    assert_same(x[:2], np.int16([[32767] * 8, [2] * 8]))


@pytest.mark.parametrize("dtype", [np.dtype(bool), BF16, np.dtype("f8")], ids=str)
def test_assignment_through_a_mask(full_device, dtype):
    x, values = twins(dtype, (8, 16))
    mask = random_bits(np.dtype(bool), (8, 16), 1)
    x[krnl.asarray(mask)] = values[mask] = 1
    x[mask[0, :8].tolist()] = values[mask[0, :8]] = -0.0
    x[:, ::2][mask[:, :8]] = krnl.asarray(2.5)
    values[:, ::2][mask[:, :8]] = 2.5
    assert x.numpy().tobytes() == values.tobytes()  # The payloads of the other NaNs too.


def test_a_mask_may_overlap_its_array(full_device):
    x, values = twins(bool, 4099)
    x[x[::-1]] = False
    values[values[::-1].copy()] = False
    assert_same(x, values)


@settings(max_examples=40)
@given(data=st.data())
def test_joining(full_device, data):
    shape = data.draw(st.lists(LENGTHS, min_size=1, max_size=2))
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    parts = [
        [cut(x) for x in twins(U8, size, seed)]
        for seed, (size, cut) in enumerate(data.draw(st.lists(placements(shape), min_size=1, max_size=3)))
    ]
    ours, theirs = zip(*parts, strict=True)
    assert_same(krnl.stack(ours, axis), np.stack(theirs, axis))
    assert_same(krnl.concatenate(ours, None), np.concatenate(theirs, None))
    assert_same(krnl.concatenate([*ours, theirs[0]], axis), np.concatenate([*theirs, theirs[0]], axis))


def test_joining_promotes_as_numpy_does(full_device):
    for dtypes in itertools.product([dtype for dtype in DTYPES if dtype != BF16], repeat=3):
        assert krnl.concatenate([krnl.empty(0, dtype) for dtype in dtypes]).dtype == np.result_type(*dtypes)
    assert_same(krnl.concatenate([np.int8([-1]), np.uint8([255]), np.float16([0.5])]), np.float16([-1, 255, 0.5]))
    assert_same(krnl.stack([1, 2.5]), np.array([1, 2.5]))


# ---- Paths

PATHS = {
    "contiguous": (lambda x: x, lambda out: out, "dense", ()),
    "both transposed": (lambda x: x.T, lambda out: out.T, "dense", ()),
    "both reversed": (lambda x: x[::-1], lambda out: out[::-1], "dense", ()),
    "row": (lambda x: x[3], lambda out: out, "tiled", ("row",)),
    "column": (lambda x: x[:, 3:4], lambda out: out, "tiled", ("repeated",)),
    "transposed": (lambda x: x.T, lambda out: out, "tiled", ("column",)),
    "transposed output": (lambda x: x[:72], lambda out: out[:, :72].T, "tiled", ("column",)),
    "stepped": (lambda x: x[:, :128:2], lambda out: out[:, :64], "strided_store", ("element",)),
    "odd offset": (lambda x: x.reshape(-1)[1:-2], lambda out: out.reshape(-1)[2:-1], "strided_store", ("row",)),
    "short rows": (lambda x: x[:, :9], lambda out: out.reshape(-1)[3:1299].reshape(144, 9), "strided_load", ()),
    "stepped output": (lambda x: x[:, :72], lambda out: out[:, ::2], "strided_store", ("element",)),
}


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("dtype", WIDTHS, ids=str)
def test_each_layout_takes_its_path(full_device, variants, dtype, path):
    source, target, template, reads = PATHS[path]
    (x, values), (out, wanted) = twins(dtype, (144, 144)), twins(dtype, (144, 144), 1)
    target(out)[...] = source(x)
    target(wanted)[...] = source(values)
    assert [(variant.template, variant.reads) for variant in variants] == [(template, reads)]
    assert_same(out, wanted)


@pytest.mark.parametrize("dtype", [U8, U16, U32], ids=str)
def test_rows_start_anywhere_in_a_vector(as_gpu, variants, dtype):
    """Each row of the output meets its input at another shift, and ends at another byte."""
    (x, values), (out, wanted) = twins(dtype, (256, 273)), twins(dtype, (256, 277), 1)
    for start in range(4):
        out[:, 3:261] -= x[:, start : start + 258]
        wanted[:, 3:261] -= values[:, start : start + 258]
    assert [(variant.template, variant.reads) for variant in variants] == [("strided_store", ("row", "row"))] * 4
    assert_same(out, wanted)


@pytest.mark.parametrize(
    ("dtype", "shape", "axes"),
    [
        (U8, (131, 67), (1, 0)),
        (U8, (1100, 7), (1, 0)),
        (U16, (3, 70, 5, 13), (3, 0, 2, 1)),
        (U16, (21, 70, 3), (1, 0, 2)),
        (U64, (5, 53, 3), (0, 2, 1)),
    ],
    ids=str,
)
def test_a_transpose_of_any_shape_goes_by_tiles(as_gpu, variants, dtype, shape, axes):
    x, values = (each[::-1].transpose(axes) for each in twins(dtype, shape))
    out, wanted = twins(dtype, (*x.shape[:-1], x.shape[-1] + 1), 1)
    out[..., 1:] -= x
    wanted[..., 1:] -= values
    assert [(variant.template, variant.reads) for variant in variants] == [("transposed", ("element", "column"))]
    assert_same(out, wanted)


@pytest.mark.parametrize("dtype", [U8, U64], ids=str)
@pytest.mark.parametrize("lengths", [(1, 1, 1), (37, 2, 50)], ids=str)
def test_a_join_is_one_pass(device, dtype, lengths):
    parts = [[x[::-1, 1:] for x in twins(dtype, (35, length + 1), seed)] for seed, length in enumerate(lengths)]
    ours, theirs = zip(*parts, strict=True)
    before = device.stats.dispatches
    joined = krnl.concatenate(ours, 1)
    assert device.stats.dispatches == before + 1
    assert_same(joined, np.concatenate(theirs, 1))


def test_each_input_of_a_tile_is_read_its_own_way(full_device, variants):
    (x, values), (mask, chosen) = twins("f8", (3, 8, 20)), twins(bool, (20, 1))
    y, others = twins("f2", (3, 20, 8))
    assert_same(krnl.where(mask, x.transpose(0, 2, 1), y), np.where(chosen, values.transpose(0, 2, 1), others))
    assert [variant.reads for variant in variants] == [("repeated", "column", "row")]


@pytest.mark.parametrize("rows", [(2,), (7,), (3, 5)], ids=str)
def test_a_long_row_is_shared_by_a_tile(device, variants, rows):
    (x, values), (row, added) = twins("u4", (*rows, 16_400)), twins("u4", (16_400,))
    x[..., :-4] += row[4:]
    values[..., :-4] += added[4:]
    assert_same(x, values)
    assert [variant.reads for variant in variants] == [("row", "common")]


@pytest.mark.parametrize("shape", [(2, 3, 8, 8), (2, 64, 6, 6), (1, 4, 40, 52), (3, 1028, 2, 2)], ids=str)
def test_channels_first_to_last_and_back(full_device, shape):
    x, values = twins(U32, shape)
    last = x.permute(0, 2, 3, 1).copy()
    assert_same(last, values.transpose(0, 2, 3, 1))
    assert_same(last.permute(0, 3, 1, 2).copy(), values)


def test_many_axes_go_in_a_uniform_buffer(fresh_device, variants):
    x, values = twins(U32, (2, 3) * 5)
    # The calls share the buffer and a batch, and each must see its own words.
    results = [krnl.subtract(x.T, 1), krnl.subtract(krnl.flip(x, 2).T, 2), krnl.subtract(x.T[::-1], 3)]
    assert [variant.rank for variant in variants] == [10] * 3
    assert "uniform_buffer" in vars(fresh_device._engine)
    for result, wanted in zip(results, [values.T - 1, np.flip(values, 2).T - 2, values.T[::-1] - 3], strict=True):
        assert_same(result, wanted)


def test_eight_axes_and_sixty_four(full_device, variants):
    (x, values), (out, wanted) = twins(U16, (3,) * 8), twins(U16, (4,) * 8, 1)
    key = (slice(1, None),) * 8
    out[key] = x.T
    wanted[key] = values.T
    assert [variant.rank for variant in variants] == [8]
    assert_same(out, wanted)
    shape = (3, 1, 1, 1, 1, 1, 1, 1) * 8
    assert_same(x.reshape(shape).T.copy(), values.reshape(shape).T)


# ---- Views that span several bindings


@pytest.mark.parametrize("dtype", [U8, U32], ids=str)
@pytest.mark.parametrize("side", [208, 211])
def test_views_across_buffers(tiny_device, dtype, side):
    x, values = twins(dtype, (side, side))
    assert x.nbytes > 2 * tiny_device.limits.binding_bytes
    views = [lambda x: x.T, lambda x: x[::-1, ::-3], lambda x: x[:, 7], lambda x: x.reshape(-1)[5:]]
    for view in views:
        assert_same(view(x), view(values))
    x[1:, ::2] = x.T[:-1, ::-2]
    values[1:, ::2] = values.T[:-1, ::-2].copy()
    assert_same(x, values)
    x -= x.T
    assert_same(x, values - values.T)


def test_operands_of_different_widths_cross_buffers_at_different_places(tiny_device):
    x, values = twins(U8, (3, 20_000))
    assert_same(x[::-1].astype(U64), values[::-1].astype(U64))


@settings(max_examples=30)
@given(data=st.data())
def test_any_assignment_across_buffers(tiny_device, data):
    check_assignment(data, U64, 3)


# ---- Without a shader compiler


@settings(max_examples=40)
@given(data=st.data())
def test_views_need_no_compiler(no_compiler, data):
    check_subtract(data, data.draw(st.sampled_from(WIDTHS)), 3)


def test_scalars_casts_masks_and_many_axes_need_no_compiler(no_compiler):
    x, values = twins("i2", (2, 3) * 3)
    x[..., ::2] = values[..., ::2] = 7
    x[x < 0] = values[values < 0] = 1
    x[0] = x[1, ::-1].astype("i8")
    values[0] = values[1, ::-1].astype("i1")
    x[1, :, 1] = values[1, :, 1] = np.uint8([1, 2, 3])
    assert_same(x.T + np.float32([0.5, 2]), values.T + np.float32([0.5, 2]))
    assert_same(krnl.stack([x[0], x[1] > 7], -1), np.stack([values[0], values[1] > 7], -1))
    assert no_compiler.stats.compiles == 0
