"""Complex arrays in the functions around the ops: beside NumPy, fused, stored, and where they are refused."""

import pickle

import numpy as np
import pytest
import scipy.signal
import scipy.sparse

import krnl
from krnl._cli.selftest import complex_numbers
from krnl._functions.table_ops import BUILTIN
from tests.support import COMPLEX, DTYPES, assert_same, random_bits
from tests.support.calls import counted

SLOW = pytest.mark.slow
QUICK = """
    z.real; z.T[::-1].imag; z[1, 2].imag; z.view(z.real.dtype); z * 2j + x; z.sum(0); z.mean()
    z.cumsum(1); z[[2, 0], 1:]; z[x > 0]; z @ z.T; z[:2] @ z.T[:, :1]; z[0] @ z.T; np.vdot(z, z[::-1]); z[:0].sum(0)
    z[:, :0] @ z.T[:0]; z.astype(bool); np.full_like(z, 1 - 2j)
"""
OTHERS = """
    z.var(1, ddof=1)
    z.prod(1); z.std(); np.cumprod(z, 0); z.all(0); np.count_nonzero(n); z[:0].mean(0); x.sum(dtype=z.dtype); +z
    np.nansum(n); np.nanmean(n); np.nanvar(n); np.nancumprod(n); np.average(z, 1, x[0] ** 2); np.cov(z); np.corrcoef(z)
    np.cov(z, aweights=x[0] ** 2); np.angle(z); np.angle(x, deg=True); np.round(z, 1); np.float_power(z, 2); z**2; 2**z
    np.where(x > 0, z, 1j); np.nonzero(n)[0]; np.take_along_axis(z, (x > 0) * 2, 1); np.concatenate([z, x]); np.tril(z)
    np.pad(z, 1, constant_values=2j); np.pad(z, 1, "mean"); np.roll(z, 3); np.repeat(z, 2, 1); np.diag(z[0])
    np.trace(z); np.diff(z); np.gradient(z, axis=1); np.linspace(z[0], 1j, 4); np.interp(x, [-1, 0, 1], z[0, :3])
    np.arange(1, 4, dtype=z.dtype, like=z); np.eye(2, dtype=z.dtype, like=z); np.outer(z[0], x[1]); np.vecdot(z, z[0])
    np.vecmat(z[:, 0], z); np.einsum("ij,kj,k->i", z, z, x[:, 0]); np.tensordot(z, z); x @ z.T
    z[:, None] @ z[..., None]
    np.convolve(z[0], z[1, :3]); np.correlate(z[0], z[1, :3], "full"); np.correlate(z[0, :2], z[1], "same")
    np.unique(n, return_counts=True, equal_nan=False)[1]
    np.unique(n[:-1]); np.unique(n).size; np.unique(z.round(-1), axis=1); np.isin(n, n[3:]); np.isin(x, [1j, 2])
    np.intersect1d(n[:-1], n[2:4], return_indices=True)[2]; np.allclose(z, z + 1e-7j); np.array_equal(n, n, True)
"""
REFUSED = """
    z < z; z.max(); z.argmin(); np.clip(z, 0, 1); np.sort(z); np.searchsorted(z[0], 1); np.median(z)
    np.histogram(z)
    np.bincount(z[0]); np.floor(z); z % 2; ~z; krnl.fabs(z); np.isposinf(z); krnl.gelu(z); krnl.softmax(z)
    z.astype(int)
    krnl.layer_norm(z); krnl.max_pool2d(z[None], 1); krnl.avg_pool2d(z[None], 1); z.astype("f32"); x.fill(1j)
    krnl.scaled_dot_product_attention(z, z, z); x.__setitem__(0, z[0]); x.__setitem__([0], 1j); x.__iadd__(1j)
    x.__setitem__(x > 0, 1j); np.add.at(x, [0], z[0]); np.multiply.at(z, [0], 2); krnl.full(2, 1j, "f32")
    krnl.asarray([1j], "f32"); z.sum(dtype="f32"); krnl.leaky_relu(x, 1j); krnl.ScalarElem(1j)
    krnl.ScalarElem(1, "c64")
    krnl.random.default_rng(0).random(2, "c64"); krnl.random.default_rng(0).integers(2, dtype="c64"); z[z]
    float(z[0, 0])
    krnl.sparse.asarray(scipy.sparse.csr_array([[1j]])); krnl.sparse.asarray(scipy.sparse.csr_array([[1.0]])) * 1j
"""


def listed(text):
    return [call.strip() for line in text.strip().splitlines() for call in line.split(";")]


def normal(dtype, *shape):
    return (np.random.default_rng(shape).normal(size=(*shape, 2)) @ [1, 1j]).astype(dtype)


def data(dtype):
    z, nan = normal(dtype, 3, 5), np.nan
    return {"z": z, "x": z.imag[::-1].copy(), "n": np.array([2j, 1, 0, 2j, 1 - 1j, complex(0, nan), nan], dtype)}


def evaluated(expression, arrays, convert=krnl.asarray):
    return eval(expression, {"np": np, "krnl": krnl, "scipy": scipy} | {name: convert(x) for name, x in arrays.items()})


def assert_close(got, wanted, dtype=None):
    tolerance = 30 * np.finfo(dtype or wanted.dtype).eps
    np.testing.assert_allclose(np.asarray(got), wanted, tolerance, tolerance, strict=True)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("expression", "dtype"),
    [
        *((x, "complex64") for x in listed(QUICK)),
        *(pytest.param(x, "complex128", marks=SLOW) for x in listed(QUICK)),
        *(pytest.param(x, "complex64", marks=SLOW) for x in listed(OTHERS)),
        pytest.param("z.var()", "complex128", marks=SLOW),
    ],
)
def test_it_gives_what_numpy_gives(full_device, expression, dtype):
    assert_close(evaluated(expression, data(dtype)), evaluated(expression, data(dtype), np.asarray), dtype)


@pytest.mark.parametrize("expression", listed(REFUSED))
def test_what_has_no_complex_meaning_is_refused(full_device, expression):
    with pytest.raises(IndexError if expression == "z[z]" else TypeError, match="complex"):
        evaluated(expression, data("complex64"))


@SLOW
def test_functions_that_look_for_parts_take_a_real_sparse_matrix(full_device):
    values = np.float32([[0, 1.26], [2, 0]])
    s = krnl.sparse.asarray(scipy.sparse.csr_array(values))
    assert_close(krnl.round(s, 1).to_dense(), values.round(1))
    assert_close(krnl.nanvar(s), values.var())


def test_promotion_is_numpys():
    for first in COMPLEX:
        for second in (*(x for x in DTYPES + COMPLEX if x.name != "bfloat16"), True, 1, 1.0, 1j):
            assert krnl.result_type(first, second) == np.result_type(first, second)
    weak = [krnl.result_type(x, 1j).name for x in ("bool", "i8", "f16", "bf16", "f32", "f64")]
    assert weak == ["complex128"] * 2 + ["complex64"] * 3 + ["complex128"]
    assert len(krnl.ScalarType) == 12


def test_a_sum_has_no_negative_zero(full_device):
    assert_same(krnl.full(3, complex(-0.0, -0.0), "c64").sum(), np.complex64(0))


def test_casts_round_each_part_once(full_device):
    wide = np.array([complex(1 + 2**-24, -0.0), complex(1e300, 1 + 3 * 2**-24), complex(np.nan, 2.0**-149)])
    with np.errstate(over="ignore"):
        narrow = wide.astype("complex64")
    assert_same(krnl.cast(wide, "c64"), narrow)
    assert_same(krnl.cast(narrow, "c128"), narrow.astype("complex128"))
    assert krnl.cast([2**60 + 2**36 + 1], "c64").item() == 2**60 + 2**37


@pytest.mark.parametrize("dtype", ["complex64", pytest.param("complex128", marks=SLOW)])
def test_writes_to_parts_and_elements(full_device, dtype):
    def written(z, xp):
        z.real, z.imag = z.imag[::-1], 2
        z.T[1:].imag *= z.real.T[:-1]
        xp.abs(z[0].real, out=z[0].imag)
        xp.add(z[1].imag[::-1], 1j, out=z[1])
        z[[2, 2], [0, 3]] = 5j
        z[z.real < 0] = 1 - 1j
        np.add.at(z, ([1, 1], 4), 2 + 1j)
        return z

    z = normal(dtype, 3, 5).round()
    assert written(krnl.asarray(z), krnl).tolist() == written(z, np).tolist()
    with pytest.raises(ValueError, match="cannot be written"):
        krnl.broadcast_to(krnl.asarray(z), (2, 3, 5)).real[...] = 0
    with pytest.raises(TypeError, match="no imaginary part"):
        krnl.ones(1).imag = 1


@SLOW
@pytest.mark.parametrize(("dtype", "other"), [("complex64", "z.ravel().cumsum()"), ("complex128", "z[:1] @ z[1]")])
def test_across_segments_and_without_float64(tiny_device, dtype, other):
    z = (3 * normal(dtype, 3, 1501)).round()
    for expression in ("z.imag.copy()", "z * z[::-1]", "z.sum(1)", "z[[2, 0]]", other):
        assert evaluated(expression, {"z": z}).tolist() == eval(expression).tolist(), expression


@SLOW
def test_it_needs_no_compiler(no_compiler):
    for expression in ("np.exp(z[::-1] * 1j) + (x > 0)", "z.var(0)", "z @ z.T", "z[0] @ z.T", "z.any(1)"):
        wanted = evaluated(expression, data("complex64"), np.asarray)
        assert_close(evaluated(expression, data("complex64")), wanted, "complex64")
    z = normal("complex64", 4)
    assert_close(krnl.fuse(lambda z: (z * z).imag)(krnl.asarray(z)), (z * z).imag)


def test_a_fused_chain_is_one_kernel_for_any_scalar(full_device):
    def formula(z, x, c):
        turned = z * c.conjugate() + x
        return (turned.real**2 + turned.imag * c.imag).sum(1)

    traces = []
    fused, (z, x, _) = krnl.fuse(lambda *given: traces.append(0) or formula(*given)), data("complex64").values()
    for c in (1 + 2j, -0.5j):
        got, dispatches = counted(fused, krnl.asarray(z), krnl.asarray(x), c)
        assert_close(got, formula(z, x, c))
        assert (dispatches, len(traces)) == (1, 1)


@SLOW
def test_fused_writes_to_parts_and_products(full_device):
    def program(z):
        w = z * 2
        w.imag[1:] = w.real[:-1]
        z.real += 1
        return (w @ z.T + 1j) - w.view(w.real.dtype).sum(), (z.real @ z.imag.T) * 1j

    z = normal("complex64", 3, 5)
    x = krnl.asarray(z)
    for got, wanted in zip((*krnl.fuse(program)(x), x), (*program(z), z), strict=True):
        assert_close(got, wanted)


def test_no_gradient_flows_through_complex_values(full_device):
    x = krnl.ones(2, "f32")
    for function in (lambda x: abs(x * 1j).sum(), lambda x: (x * 1j).imag.sum(), lambda x: (x + 0j).view("f32").sum()):
        with pytest.raises(TypeError, match="complex"):
            krnl.grad(function)(x)
    with pytest.raises(TypeError, match="complex"):
        krnl.grad(lambda z: abs(z).sum())(x * 1j)
    z = krnl.asarray([3 + 4j, 1j], "c64")
    assert krnl.grad(lambda x: (x * abs(z)).sum())(x).tolist() == [5, 1]

    size = krnl.custom_vjp(lambda x: abs(x * z))
    size.defvjp(lambda x: (abs(x * z), None), lambda _, grad: (grad * abs(z),))
    assert krnl.grad(lambda x: size(x).sum())(x).tolist() == [5, 1]


def test_a_custom_kernel(full_device):
    kernel = krnl.ElementwiseKernel(krnl.Problem({"z": "c64"}, operation="conj(z) * c + z.imag * 1j", params=["c"]))
    assert kernel([1 + 2j], 3j).tolist() == [(1 - 2j) * 3j + 2j]


@SLOW
def test_convolutions_and_sparse_products(full_device):
    image, taps = normal("complex64", 6, 7), normal("complex64", 2, 3)
    wanted = scipy.signal.correlate2d(image, taps.conj(), "valid")
    assert_close(krnl.conv2d(image[None], taps[None, None])[0], wanted)
    s = scipy.sparse.csr_array(np.float32([[0, 2, 0, 0, 0, 1], [0, 0, 0, -3, 0, 0]]))
    assert_close(krnl.sparse.asarray(s) @ krnl.asarray(image), s @ image)
    assert_close(krnl.asarray(taps.T) @ krnl.sparse.asarray(s), taps.T @ s)


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_files_pickles_and_dlpack_keep_every_bit(full_device, tmp_path, dtype):
    z = random_bits(np.finfo(dtype).dtype, (3, 8)).view(dtype)
    x = krnl.asarray(z).T
    krnl.save(tmp_path / "z.npy", x)
    copies = [np.load(tmp_path / "z.npy"), krnl.load(tmp_path / "z.npy"), pickle.loads(pickle.dumps(x))]
    for copy in (*copies, np.from_dlpack(x, device="cpu"), krnl.from_dlpack(z.T)):
        assert (copy.dtype, copy.shape, copy.tobytes()) == (dtype, z.T.shape, z.T.tobytes())


def test_safetensors_has_only_complex64(full_device, tmp_path):
    krnl.save(file := tmp_path / "z.safetensors", krnl.asarray([1 + 2j], "c64"))
    with pytest.raises(TypeError, match="no complex128"):
        krnl.save(file, krnl.asarray([1j]))
    assert repr(krnl.load(file)) == "Array([1.+2.j], dtype=complex64)"


def test_the_selftest_finds_faults(full_device, monkeypatch):
    monkeypatch.setattr(complex_numbers, "_EXACT", {"parts": complex_numbers._EXACT["parts"]})
    monkeypatch.setitem(BUILTIN, "log", lambda z: krnl.log(z).conj())
    monkeypatch.setattr(krnl.Array, "imag", krnl.Array.real)
    found = [failure.split(":")[0] for failure in complex_numbers.check()]
    assert found == ["parts in complex64", "log in complex64", "parts in complex128"]
