"""krnl.fft beside numpy.fft: arguments, dtypes, views, errors, and the ways to reach it."""

import inspect

import array_api_strict as strict
import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import krnl
from tests.support import BF16, assert_same
from tests.support.fft import assert_close, signal

ALONG_ONE = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
ALONG_SEVERAL = [f"{name}{suffix}" for name in ("fft", "ifft", "rfft", "irfft") for suffix in "n2"]
NORMS = st.sampled_from([None, "backward", "ortho", "forward"])


@st.composite
def views(draw, name, min_axes):
    """The same view on the device and on the host."""
    shape = draw(st.lists(st.sampled_from([2, 3, 4, 6, 9, 37]), min_size=min_axes, max_size=3))
    dtype = draw(st.sampled_from(["f4", "f8"] if name.startswith(("r", "ih")) else ["f4", "f8", "c8", "c16"]))
    order, step = draw(st.permutations(range(len(shape)))), draw(st.sampled_from([1, 1, -1]))
    host = signal(dtype, shape[0] + 1, *shape[1:])
    key = np.s_[draw(st.integers(0, 1)) :]
    return [x[key][::step].transpose(order) for x in (krnl.asarray(host), host)]


@pytest.mark.parametrize("name", ALONG_ONE)
@settings(max_examples=25)
@given(data=st.data())
def test_along_one_axis(full_device, name, data):
    x, host = data.draw(views(name, 1))
    arguments = data.draw(st.tuples(st.none() | st.integers(1, 45), st.integers(-x.ndim, x.ndim - 1), NORMS))
    assert_close(getattr(krnl.fft, name)(x, *arguments), name, host, *arguments)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # NumPy's, of `s` without `axes`.
@pytest.mark.parametrize("name", ALONG_SEVERAL)
@settings(max_examples=15)
@given(data=st.data())
def test_along_several_axes(full_device, name, data):
    x, host = data.draw(views(name, 2))
    count = data.draw(st.integers(1, x.ndim))
    axes = data.draw(st.none() | st.lists(st.integers(-x.ndim, x.ndim - 1), min_size=count, max_size=count))
    s = data.draw(st.none() | st.lists(st.sampled_from([-1, 2, 5, 8]), min_size=count, max_size=count))
    arguments = s, axes, data.draw(NORMS)
    assert_close(getattr(krnl.fft, name)(x, *arguments), name, host, *arguments)


@pytest.mark.parametrize("name", [name for name in ALONG_SEVERAL if name.endswith("2")])
def test_the_default_axes_are_the_last_two(full_device, name):
    assert_close(getattr(krnl.fft, name)(signal("f4", 3, 4, 5)), name, signal("f4", 3, 4, 5))


@pytest.mark.parametrize(("dtype", "wanted"), [("?", "c16"), ("i1", "c16"), ("u8", "c16"), ("f2", "c8"), (BF16, "c8")])
def test_other_dtypes_are_promoted(full_device, dtype, wanted):
    x = krnl.asarray(np.array([1, 0, 1, 1], dtype))
    assert_array_equal(krnl.fft.fft(x).numpy(), np.array([3, 1j, 1, -1j], wanted), strict=True)
    assert krnl.fft.irfft(x).dtype == np.finfo(wanted).dtype


def test_the_ends_of_a_real_signals_spectrum_are_real(device):
    assert krnl.fft.irfft(np.complex64([4 + 9j, 0, 4 - 5j])).tolist() == [2, 0, 2, 0]
    assert krnl.fft.irfft(np.complex64([complex(4, np.nan), 0, complex(4, np.inf)])).tolist() == [2, 0, 2, 0]
    assert krnl.fft.irfft(krnl.fft.rfft(np.float32([2, 7, 1])), 3).tolist() == pytest.approx([2, 7, 1])
    assert krnl.fft.rfft(signal("f4", 74)).imag[::37].tolist() == [0, 0]


@pytest.mark.parametrize("points", [12, 37])
def test_a_nan_stays_in_its_line(full_device, points):
    host = signal("c8", 5, points)
    host[2, 0] = np.nan
    for x, axis in ((host, 1), (host.T.copy(), 0)):
        assert np.isnan(krnl.fft.fft(x, axis=axis).numpy()).sum(axis).tolist() == [0, 0, points, 0, 0]


@pytest.mark.parametrize("scale", [1e-30, 1e34])
def test_a_convolution_keeps_the_range(full_device, scale):
    host = signal("c8", 1009) * np.float32(scale)
    assert_close(krnl.fft.fft(host), "fft", host)


def test_empty_arrays(full_device):
    assert_same(krnl.fft.rfft(krnl.ones((0, 6), "f32")), np.zeros((0, 4), "c8"))
    assert_array_equal(krnl.fft.fft(krnl.ones((2, 0)), 3).numpy(), np.zeros((2, 3), "c16"), strict=True)
    assert_same(krnl.fft.irfft(krnl.ones((2, 0)), 3) + 0, np.zeros((2, 3)))
    assert_same(krnl.fft.fftn(krnl.ones(2, "f32"), axes=()), np.ones(2, "c8"))


def test_out_may_be_the_input(full_device):
    x = krnl.asarray(host := signal("c8", 6, 10))
    assert np.fft.fft2(x, out=x) is x
    assert_close(x, "fft2", host)


@pytest.mark.parametrize(
    "call",
    """fft(x, 0); fft(x, -1); fft(x, 2.0); fft(x, axis=2); fft(x[0, 0]); fft(x[:, :0]); fft(x, norm="unit")
    irfft(x[:, :1]); rfft(x * 1j); ihfft(x * 1j); rfftn(x * 1j); fftn(x, (2, 2), (0,)); fftn(x, (0, 2), (0, 1))
    fftn(x, axes=(0, 2)); fft2(x[0]); rfftn(x, axes=()); fft(x, out=x); fft(x, 4, out=x * 1j); fftshift(x, 2)
    fftfreq(2.5); fftfreq(-1); fftfreq(0); rfftfreq(2.5)""".replace("\n", ";").split(";"),
)
def test_bad_arguments_raise_as_in_numpy(full_device, call):
    kinds = (ValueError, TypeError, IndexError, ZeroDivisionError)
    with pytest.raises(kinds) as theirs:
        eval(f"np.fft.{call.strip()}", {"np": np, "x": np.ones((2, 3))})
    with pytest.raises(next(kind for kind in kinds if isinstance(theirs.value, kind))):
        eval(f"krnl.fft.{call.strip()}", {"krnl": krnl, "x": krnl.ones((2, 3))})


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies_have_numpys_bits(full_device, name):
    for n in (1, 2, 7, 1000):
        assert_same(getattr(krnl.fft, name)(n, 0.3), getattr(np.fft, name)(n, 0.3))
    assert_same(getattr(krnl.array_api.fft, name)(9, dtype=krnl.float32), getattr(np.fft, name)(9).astype("f4"))
    with pytest.raises(TypeError, match="real float"):
        getattr(krnl.fft, name)(4, dtype="i32")


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
@pytest.mark.parametrize("axes", [None, 1, (0, -1), ()])
def test_shifts(full_device, name, axes):
    host = signal("c8", 3, 4, 5)
    assert_same(getattr(krnl.array_api.fft, name)(krnl.asarray(host), axes=axes), getattr(np.fft, name)(host, axes))


@pytest.mark.parametrize("name", strict.fft.__all__)
def test_the_standards_functions(full_device, name):
    ours, theirs = (getattr(xp.fft, name) for xp in (krnl.array_api, strict))
    described = [
        [(x.name, x.kind, x.default) for x in inspect.signature(f).parameters.values()] for f in (ours, theirs)
    ]
    assert described[0] == described[1]
    if name in ALONG_ONE + ALONG_SEVERAL:
        host, options = signal("f4", 4, 5), {"n": 3, "axis": 0} if name in ALONG_ONE else {"s": [3], "axes": [0]}
        assert_close(ours(krnl.asarray(host), norm="ortho", **options), name, host, norm="ortho", **options)


def test_a_filter_is_fused_and_replayed(full_device, no_downloads):
    def smoothed(xp, x):
        return xp.fft.irfft(xp.fft.rfft(x) * (xp.fft.rfftfreq(37) < 0.2), 37)

    x, host = krnl.zeros((3, 37)), signal("f8", 3, 37)
    with no_downloads(), krnl.capture() as graph:
        result = krnl.fuse(lambda x: smoothed(krnl, x))(x)
    x[...] = host
    graph.replay()
    np.testing.assert_allclose(result.numpy(), smoothed(np, host), atol=1e-14)


def test_a_gradient_is_refused(full_device):
    with pytest.raises(TypeError, match="complex"):
        krnl.grad(lambda x: krnl.fft.irfft(krnl.fft.rfft(x)).sum())(krnl.ones(4))


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
def test_dask_transforms_chunks_on_the_device(full_device, no_downloads, name):
    lazy = getattr(da.fft, name)(krnl.dask.asarray(host := signal("f4", 6, 10), chunks=(2, 10)))
    with no_downloads():
        result = lazy.compute(scheduler="synchronous")
    assert_close(result, name, host)
