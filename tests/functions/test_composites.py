"""krnl's functions that have NumPy's names. The same call of NumPy's is the reference."""

import inspect

import numpy as np
import pytest

import krnl
from tests.support import BF16, DTYPES, assert_same

DATA = {
    "x": np.float32([[0.5, -1.25, 2], [3.75, 0.125, -6]]),
    "v": np.float32([2.5, -1.5, 30]),
    "n": np.float32([[1, np.nan, -2], [4, 7, np.nan]]),
    "i": np.int32([[2, 0, 1], [1, 1, 0]]),
    "m": np.array([[True, False, True], [False, True, True]]),
}


def calls(text):
    return [call.strip() for line in text.strip().splitlines() for call in line.split(";")]


# Each is linear or smooth in x.
DIFFERENTIABLE = calls("""
    array(x, ndmin=3); astype(x, "float64"); tril(x); triu(x[0], -1); linspace(x[0], x[1], 4, axis=1); ravel(x.T)
    meshgrid(x[0], v)[0]; expand_dims(x, (0, -1)); atleast_1d(x[0, 0]); atleast_2d(x[0]); moveaxis(x, 0, 1)
    swapaxes(x, 0, -1); matrix_transpose(x); flipud(x); fliplr(x); broadcast_arrays(x[0], x)[0]; vstack([v, x])
    hstack([x, x]); append(x, v); array_split(x, 2, 1)[0]; split(x, [1], 1)[1]; unstack(x, axis=1)[2]; roll(x, 1, 1)
    tile(x, (2, 2)); repeat(x, 2, 0); ptp(x, 1); diff(x, prepend=x[0, 0]); cumulative_sum(x, axis=1)
    nansum(x + n, 1, where=m); nanprod(x + n); nancumsum(x + n, 1)
    nanmax(x + n, 0); nanmin(x + n); nanmean(x + n, 1); nanvar(x + n, 1); nanstd(x + n, ddof=1)
    fabs(x); deg2rad(x); rad2deg(x); float_power(x, 2); positive(x); conj(x); real(x); outer(x, v); full_like(v, x[0])
    pad(x, (1, 4), "reflect"); pad(x, 1); diag(x[0], -1); diagonal(x, 1); trace(x); average(x, 1, v)
    convolve(x[0], x[1]); correlate(x[0, 1:], x[1], "same")
""")
OTHERS = calls("""
    histogram(x, 2, (0, 4)); histogram_bin_edges(x, 2, (0, 1)); digitize(x, v[1:])
    zeros_like(x); ones_like(i, "float32", shape=2); full_like(i, 7.5); full_like(x, [1, 2, 3]); empty_like(x).shape
    eye(2, 3, 1); linspace(0, 1, 5, False, True); linspace(0, v, 1, retstep=True); linspace(-2, 2, 4, dtype="int32")
    meshgrid(v, i, sparse=True, indexing="ij"); hstack([v, 1], dtype="float64"); repeat(x, [0, 2, 1], 1); imag(x)
    take_along_axis(x, i, 1); take_along_axis(x, i[0], None); unravel_index(i, (2, 2)); diff(m, 2); nansum(m)
    ravel_multi_index((i, 1), (3, 2)); ravel_multi_index((i - 1, i), (2, 2), ("wrap", "clip")); diff(v, 0, append=1)
    round(x); round(x, 1); around(i * 15, -1); round(i, 2); rint(i); fabs(i); radians(i); degrees(v); conjugate(v)
    bitwise_count(-i); bitwise_count(m); divmod(x, 2); isposinf(x); isneginf(x); float_power(i + 1, v); shape(x)
    size(x, 1); iscomplexobj(x); isrealobj(x); result_type(i, v, 1.0); broadcast_shapes((2, 1), 3); ndim(1.5)
    nanprod(n, initial=2); nancumprod(n); cumulative_prod(v, include_initial=True); (pi, e, inf, newaxis)
    nanargmax(n, 1); nanargmin(n); cov(x, dtype="float32"); corrcoef(x, dtype="float32")
    gradient(x, [0, 1, 3], axis=1, edge_order=2)
""")
ON_THE_HOST = calls("""
    allclose(x, x + 0.05, atol=0.1); allclose(n, n); array_equal(n, n, True); array_equal(x, v); ravel([[1, 2], [3, 4]])
    nanmean([1, nan, 2]); round([1.26, 2.5], 1); outer([1, 2], [3]); size([[1, 2]]); iscomplexobj(1j); ptp([3, 9])
    isdtype(int8, ("bool", "integral")); finfo(float32).eps == 2**-23; iinfo(int16).min; repeat(5, 2); zeros_like(1.5)
""")


def evaluated(expression, library, **arrays):
    names = {name: getattr(library, name) for name in dir(krnl) if hasattr(np, name)}
    return eval(expression, names | DATA | arrays)


def assert_matches(got, wanted):
    if isinstance(wanted, list | tuple):
        assert type(got) is type(wanted)
        for pair in zip(got, wanted, strict=True):
            assert_matches(*pair)
    elif isinstance(got, krnl.Array):
        np.testing.assert_allclose(got.numpy(), wanted, rtol=2e-6, strict=True)
    else:
        assert not isinstance(got, np.ndarray)
        assert got == wanted


@pytest.mark.slow
@pytest.mark.parametrize("expression", DIFFERENTIABLE + OTHERS + ON_THE_HOST)
def test_host_operands_give_numpys_results(full_device, expression):
    assert_matches(evaluated(expression, krnl), evaluated(expression, np))


@pytest.mark.slow
@pytest.mark.parametrize("expression", DIFFERENTIABLE + OTHERS)
def test_it_can_be_fused(full_device, expression):
    fused = krnl.fuse(lambda arrays: evaluated(expression, krnl, **arrays))
    assert_matches(fused({name: krnl.asarray(x) for name, x in DATA.items()}), evaluated(expression, np))


@pytest.mark.slow
@pytest.mark.parametrize("expression", DIFFERENTIABLE)
def test_gradients_agree_with_numpys_differences(full_device, expression):
    def loss(x, library):
        return (evaluated(expression, library, x=x, v=DATA["v"].astype(x.dtype)) ** 2).sum()

    x = DATA["x"].astype(np.float64)
    steps = 1e-5 * np.eye(x.size).reshape(-1, *x.shape)
    wanted = [(loss(x + step, np) - loss(x - step, np)) / 2e-5 for step in steps]
    got = krnl.grad(lambda x: loss(x, krnl))(krnl.asarray(DATA["x"]))
    np.testing.assert_allclose(got.numpy().ravel(), wanted, rtol=1e-5, atol=1e-5)


def test_the_signatures_are_numpys():
    """Arguments have NumPy's names, places and defaults. `device` is krnl's own, and `round` keeps its op's `x`."""
    names = {call.split("(")[0] for call in DIFFERENTIABLE + OTHERS + ON_THE_HOST} | {"copyto", "can_cast"}
    compared = set()
    for name in sorted(names - {"", "round", "around"}):
        try:
            theirs = inspect.signature(getattr(np, name)).parameters
        except ValueError:  # Older versions give none for functions in C.
            continue
        for place, ours in enumerate(inspect.signature(getattr(krnl, name)).parameters.values()):
            if ours.kind is ours.POSITIONAL_OR_KEYWORD:
                assert list(theirs)[place] == ours.name, name
            if ours.default is not ours.empty and ours.name not in ("device", "dtype"):
                assert theirs[ours.name].default in (ours.default, np._NoValue), name
        compared.add(name)
    assert len(compared) > 50


def test_numbers_may_be_traced(full_device):
    def ramp(library, x, top):
        return library.diff(x, append=top) + library.linspace(0, top, 3) + library.nansum(x, initial=top)

    fused = krnl.fuse(lambda x, top: ramp(krnl, x, top))
    for top in (2.0, 5.0):
        assert_matches(fused(krnl.asarray(DATA["v"]), top), ramp(np, DATA["v"], top))


def test_an_index_out_of_range_raises(full_device):
    for bad in (-1, 6):
        with pytest.raises(ValueError, match="from 0 to 5"):
            krnl.unravel_index([0, bad], (2, 3))
        with pytest.raises(IndexError, match="out of range"):
            krnl.fuse(lambda i: krnl.unravel_index(i, (2, 3)))(krnl.asarray([0, bad]))
    assert [x.item() for x in krnl.unravel_index(2**40 + 3, (2**21, 2**20))] == [2**20, 3]


@pytest.mark.parametrize("call", calls("round(v, 1, out=x); positive(v, out=x); nanmax(n, 0, v); ptp(x, 0, v)"))
def test_out_is_written_and_checked(full_device, call):
    def with_out(convert, library, **replaced):
        arrays = {name: convert(x.copy()) for name, x in (DATA | replaced).items()}
        return evaluated(call, library, **arrays), arrays["x" if "out=" in call else "v"]

    result, out = with_out(krnl.asarray, krnl)
    assert result is out
    assert_matches(out, evaluated(call.replace("(v,", "(broadcast_to(v, x.shape),"), np, x=+DATA["x"], v=+DATA["v"]))
    target = "x" if "out=" in call else "v"
    with pytest.raises(TypeError, match="cannot hold"):
        with_out(krnl.asarray, krnl, **{target: DATA[target].astype(np.int32)})
    with pytest.raises(ValueError, match="shape"):
        with_out(krnl.asarray, krnl, **{target: DATA[target][..., :2]})


def test_casting_rules_are_numpys():
    dtypes = [dtype for dtype in DTYPES if dtype != BF16]
    for rule in ("no", "equiv", "safe", "same_kind", "unsafe"):
        got, wanted = ([[each.can_cast(a, b, rule) for a in dtypes] for b in dtypes] for each in (krnl, np))
        assert got == wanted


@pytest.mark.filterwarnings("error")
def test_dtype_names_count_bits(full_device):
    made = krnl.zeros_like([1], "i8"), krnl.eye(1, dtype="i8"), krnl.astype([1], "i8"), krnl.iinfo("i8")
    assert {each.dtype for each in made} == {krnl.result_type("i8")} == {np.dtype(np.int8)}
    assert float(krnl.finfo("bf16").eps) == 2**-7


def test_angles_in_halves_round_once(full_device):
    degrees = np.float16([-0.0, 0.0, *range(1, 360)])
    assert_same(krnl.deg2rad(degrees), np.deg2rad(degrees))


def test_host_operands_join_the_arrays_device(shared_devices):
    x = krnl.ones(2, "i64", shared_devices["minimal"])
    with shared_devices["full"]:
        results = (
            *(krnl.append([1], x), krnl.hstack([[1], x]), krnl.outer([1], x), krnl.repeat([1, 2], x)),
            *(krnl.linspace(0, x, 2), krnl.diff([1], prepend=x), krnl.take_along_axis([1, 2], x), krnl.ones_like(x)),
            *krnl.meshgrid([1], x),
        )
    assert {result.device for result in results} == {x.device}


def test_importing_all_keeps_pythons_divmod():
    names = {}
    exec("from krnl import *", names)
    assert "divmod" not in names
    assert (names["e"], names["round"], names["Graph"]) == (np.e, krnl.round, krnl.Graph)
    assert not {"BUILTIN", "publish", "UNLISTED"} & set(dir(krnl))


@pytest.mark.parametrize("call", calls('full((2, 3), v); full((2, 2), [1, 2], "float32")'))
def test_full_broadcasts_host_arrays(full_device, call):
    assert_same(evaluated(call, krnl), evaluated(call, np))


@pytest.mark.parametrize("source", [np.uint64([2**62 + 1, 4]), np.int64([[[3, 4]]]), [[5, 6]]], ids=str)
def test_copyto_takes_what_numpys_does(full_device, source):
    np.copyto(wanted := np.int64([1, 2]), source, where=[True, False])
    krnl.copyto(got := krnl.asarray([1, 2]), source, where=[True, False])
    assert_same(got, wanted)


@pytest.mark.parametrize("call", calls("ravel_multi_index((i, i), (2**40, 2**40)); diff(v, -1)"))
def test_numpys_refusals(full_device, call):
    for library in (np, krnl):
        with pytest.raises(ValueError):  # noqa: PT011
            evaluated(call, library)


@pytest.mark.parametrize("function", [np.var, np.nanstd])
def test_ddof_and_correction_exclude_each_other(full_device, function):
    for x in (DATA["v"], krnl.asarray(DATA["v"])):
        with pytest.raises(ValueError, match=r"ddof.*correction"):
            function(x, ddof=1, correction=2)


# Each reads v and i, of which one is on another device.
ACROSS_DEVICES = calls("""
    searchsorted(v, i); digitize(i, v); lexsort([v, i]); linalg.solve(v[None, :1], i[:1]); linalg.lstsq(v[:, None], i)
    isin(v, i); interp(v, i, i); histogram(v, i); bincount(i, v); convolve(v, i); repeat(v, i); quantile(v, i)
    average(v, weights=i); cov(v, i); vdot(v, i); einsum("k,k", v, i); compress(i, v); take_along_axis(v, i, 0)
    putmask(v, i, 1); put(v, [0], i); copyto(v, i); gradient(v, i); outer(v, i); nanmean(i, out=v[0])
""")


@pytest.mark.parametrize("call", ACROSS_DEVICES)
def test_no_kernel_reads_another_devices_memory(shared_devices, call):
    v, i = (
        krnl.asarray(DATA["v"], device=shared_devices["full"]),
        krnl.asarray([0, 1, 1], device=shared_devices["tiny"]),
    )
    with pytest.raises(ValueError, match="different devices"):
        evaluated(call, krnl, v=v, i=i)
    assert [x.device for x in krnl.broadcast_arrays(v, i)] == [v.device, i.device]
