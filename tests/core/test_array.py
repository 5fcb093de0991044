import copy
import itertools
import pickle
import re

import numpy as np
import pytest

import krnl
from tests.support import BF16, DTYPES, FLOATS, NUMERIC, assert_same, random_bits


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_any_shape_comes_back_as_it_went(device, dtype):
    for shape in [(), (0,), (0, 5), (1,), (3,), (5,), (257,), (3, 5, 7)]:
        values = random_bits(dtype, shape)
        x = krnl.asarray(values)
        assert (x.shape, x.dtype, x.device, x.ndim, x.nbytes) == (shape, dtype, device, len(shape), values.nbytes)
        assert x.numpy().tobytes() == values.tobytes()
        assert_same(x.copy(), values)


@pytest.mark.parametrize("dtype", [np.dtype("u1"), np.dtype("f2"), np.dtype("i4"), np.dtype("f8")], ids=str)
def test_any_numpy_layout_is_read(tiny_device, dtype):
    values = random_bits(dtype, (7, 131, 61))
    frozen = values.copy()
    frozen.flags.writeable = False
    unaligned = np.frombuffer(b"?" + values.tobytes(), dtype, offset=1)
    views = (values.T, values[::-1, 3::2, ::-3], np.broadcast_to(values[0, 0], (999, 61)), values[:, :, 0], values[:1])
    for source in (frozen, unaligned, *views):
        assert_same(krnl.asarray(source), source)
        assert_same(krnl.asarray(source.astype(dtype.newbyteorder())), source)


@pytest.mark.parametrize("data", [1, 1.5, True, [], [[1, 2], [3, 4]], [1, 2.5], (True, False), range(4), np.float16(2)])
def test_python_data_gets_numpys_dtype(device, data):
    assert_same(krnl.asarray(data), np.asarray(data))


def test_a_dtype_has_many_spellings(device):
    for spelling in ("bf16", "BF16", "bfloat16", BF16, BF16.type, krnl.bfloat16, krnl.ScalarType.BF16):
        assert krnl.asarray([1], spelling).dtype == BF16
    names = ("i8", "u8", "f16", "<i8", "uint8", float, int, bool)
    assert [krnl.zeros(1, name).dtype for name in names] == [
        "int8",
        "uint8",
        "f2",
        "int64",
        "uint8",
        "f8",
        "int64",
        "?",
    ]


def test_asarray_converts_as_cast_does(device):
    assert_same(krnl.asarray(np.array([300.0, np.nan, -1]), "u8"), np.uint8([255, 0, 0]))
    assert_same(krnl.asarray([1 + 2.0**-8 + 2.0**-40], "bf16"), np.array([1 + 2.0**-7], BF16))
    assert_same(krnl.asarray([2**64 - 1, 1], "u64"), np.array([2**64 - 1, 1], np.uint64))
    assert_same(krnl.asarray([2**70], "f32"), np.float32([2.0**70]))
    assert_same(krnl.asarray([krnl.ScalarElem(3, "i16")]), np.int16([3]))
    assert_same(krnl.asarray(krnl.ScalarElem(3, "bf16")), BF16.type(3))


@pytest.mark.parametrize(
    ("data", "dtype", "error"),
    [
        ([1j], "f32", TypeError),
        (["a"], None, TypeError),
        (["1"], "f32", TypeError),
        (None, None, TypeError),
        ([1], "f24", TypeError),
        ([1], np.longdouble, TypeError),
        (np.ma.array([1], mask=[True]), None, TypeError),
        ([[1], [1, 2]], None, ValueError),
        ([300], "u8", ValueError),
        ([float("nan")], "i32", ValueError),
    ],
)
def test_bad_data_is_refused(full_device, data, dtype, error):
    with pytest.raises(error):
        krnl.asarray(data, dtype)


def test_copy_argument(full_device):
    x = krnl.asarray([1.0])
    assert krnl.asarray(x) is krnl.asarray(x, "f64", copy=False) is x.astype("f64", copy=False) is x
    assert all(twin is not x and twin.item() == 1 for twin in (krnl.asarray(x, copy=True), copy.deepcopy(x)))
    for data, dtype in ((x, "f32"), (np.ones(1), None)):
        with pytest.raises(ValueError, match="copy=False"):
            krnl.asarray(data, dtype, copy=False)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_filled_arrays(device, dtype):
    assert_same(krnl.zeros((3, 5), dtype), np.zeros((3, 5), dtype))
    assert_same(krnl.ones(1001, dtype), np.ones(1001, dtype))
    assert_same(krnl.full((), 7.7, dtype), np.full((), 7.7, dtype))
    assert (krnl.empty([0, 2], dtype).shape, krnl.empty(3, dtype).dtype) == ((0, 2), dtype)


def test_filled_arrays_have_numpys_default_dtypes(device):
    assert krnl.zeros(1).dtype == krnl.ones(1).dtype == krnl.empty(1).dtype == np.float64
    for value in (True, -3, -0.0, np.float16(2), np.uint64(2**64 - 1)):
        assert_same(krnl.full(3, value), np.full(3, value))


@pytest.mark.parametrize(
    ("shape", "error"), [(-1, ValueError), (2.0, TypeError), ((1,) * 65, ValueError), (None, TypeError)]
)
def test_bad_shapes_are_refused(full_device, shape, error):
    with pytest.raises(error, match=r"shape|axes"):
        krnl.zeros(shape)


@pytest.mark.parametrize("dtype", [dtype for dtype in NUMERIC if dtype != BF16], ids=str)
def test_arange_is_numpys(full_device, dtype):
    cases = [(0,), (101,), (5, 2), (100, 3, -7), (3, 4, 100), (1.5, 9.25, 1.5)]
    for case in cases + [(0.1, 7, 0.013), (-3, 300)] * (dtype in FLOATS):
        assert_same(krnl.arange(*case, dtype=dtype), np.arange(*case, dtype=dtype))


def test_full_takes_an_element(full_device):
    assert_same(krnl.full((2, 3), krnl.asarray([1, 7], "u8")[1]), np.full((2, 3), 7, np.uint8))


def test_arange_waits_for_ends_that_are_arrays(full_device):
    end = krnl.asarray(4.0, "f32")
    assert krnl.arange(1, end + 1, krnl.asarray(2)).tolist() == [1, 3]
    with pytest.raises(TypeError, match="give arange Python numbers"):
        krnl.fuse(krnl.arange)(end)


def test_arange_counts_across_buffers(tiny_device):
    assert_same(krnl.arange(2**62, 2**62 + 30_000, 3), np.arange(2**62, 2**62 + 30_000, 3))
    assert_same(krnl.arange(200, dtype="bf16"), np.arange(200).astype(BF16))
    with pytest.raises(ValueError, match="step"):
        krnl.arange(0, 1, 0)


def test_a_reductions_result_rounds_as_a_number(full_device):
    x = krnl.asarray([1.0, 2.0, 5.0])
    assert (round(x.mean(), 2), round(x.mean())) == (2.67, 3)
    with pytest.raises(TypeError, match=r"x\.round"):
        round(x)


def test_python_conversions(full_device):
    x = krnl.asarray([[2.5]], "bf16")
    assert (x.item(), float(x), int(x), bool(x), len(x)) == (2.5, 2.5, 2, True, 1)
    assert type(krnl.asarray(3).item()) is int
    assert repr(krnl.arange(3)) == "Array([0, 1, 2], dtype=int64)"
    assert_same(np.asarray(x), np.array([[2.5]], BF16))
    with pytest.raises(ValueError, match="one element"):
        krnl.zeros(2).item()


def test_lists_of_arrays_are_joined_on_the_device(full_device, no_downloads):
    x = krnl.arange(3, dtype="i16")
    with no_downloads():
        joined = krnl.asarray([[x[2], x[0]], [x[1], 7]], "i16")
        negated = krnl.neg([x[1], x[2]])
    assert_same(negated, np.int16([-1, -2]))
    assert_same(joined, np.int16([[2, 0], [1, 7]]))


def test_iteration_and_membership(full_device):
    x = krnl.arange(6).reshape(3, 2)
    assert [row.tolist() for row in x] == x.tolist() == [[0, 1], [2, 3], [4, 5]]
    assert (5 in x, 6 in x, None in x, complex(x[1, 1])) == (True, False, False, 3)


@pytest.mark.parametrize("shape", [(1000,), (1001,), (2000, 2), (7, 6, 50), (40, 1, 40)])
@pytest.mark.parametrize("edge", [1, 3])
def test_repr_downloads_only_what_it_shows(full_device, downloads, shape, edge):
    values = np.random.default_rng(0).integers(-999, 999, shape, np.int32)
    x = krnl.asarray(values)[::-1]
    with np.printoptions(edgeitems=edge):
        shown = np.array2string(values[::-1], separator=", ", prefix="Array(")
        assert repr(x) == f"Array({shown}{f', shape={shape}' * (x.size > 1000)}, dtype=int32)"
    assert sum(downloads) == 4 * len(re.findall(r"\d+", shown))


def test_repr_needs_no_values(fresh_device):
    x = krnl.ones((2, 3), "bf16")
    fresh_device.close()
    assert repr(x) == "Array(shape=(2, 3), dtype=bfloat16)"


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_pickles_keep_every_bit(full_device, dtype):
    for shape, protocol in itertools.product([(), (0, 2), (3, 5)], [2, pickle.HIGHEST_PROTOCOL]):
        values = random_bits(dtype, shape)
        twin = pickle.loads(pickle.dumps(krnl.asarray(values).T, protocol))
        assert type(twin) is krnl.Array
        assert_same(twin, values.T)


def test_a_pickle_names_nothing_private_of_krnl(full_device):
    assert re.findall(rb"krnl.*\n\w+", pickle.dumps(krnl.ones(2), protocol=0)) == [b"krnl\nasarray"]


def test_to_device(shared_devices):
    first, second = shared_devices["full"], shared_devices["minimal"]
    x = krnl.arange(5, device=first)
    assert x.to_device(first) is x
    assert x.to_device(second).device is krnl.asarray(x, device=second).device is second
    assert_same(x.to_device(second), np.arange(5))


METHODS = {
    "flatten": lambda x: x.flatten(),
    "clip": lambda x: x.clip(-2, 3),
    "clip above": lambda x: x.clip(max=3),
    "round": lambda x: x.round(),
    "round to tens": lambda x: x.round(-1),
    "repeat": lambda x: x.repeat(2),
    "repeat along an axis": lambda x: x.repeat([1, 0, 2], axis=1),
    "swapaxes": lambda x: x.swapaxes(0, -1),
    "conj": lambda x: x.conj(),
    "conjugate": lambda x: x.conjugate(),
    "real": lambda x: x.real,
    "imag": lambda x: x.imag,
}


@pytest.mark.parametrize("dtype", ["int16", "float32"])
@pytest.mark.parametrize("name", METHODS)
def test_a_method_gives_what_numpys_does(full_device, name, dtype):
    values = (np.arange(-11, 13).reshape(2, 3, 4) * 1.5).astype(dtype)
    assert_same(METHODS[name](krnl.asarray(values).T), METHODS[name](values.T))


def test_fill_and_tobytes_follow_a_view_as_numpys_do(full_device):
    values = np.arange(12, dtype="int16").reshape(3, 4)
    x = krnl.asarray(values)
    for each in (x, values):
        assert each[:, ::2].fill(-7) is None
        each.flatten().fill(0)  # A copy, so nothing changes.
    assert x.T.tobytes() == values.T.tobytes()
    with pytest.raises(ValueError, match="one number"):
        x.fill([1, 2, 3, 4])
