"""krnl.array_api beside array-api-strict, the standard's reference, and under real SciPy functions."""

import inspect
import itertools
import math

import array_api_strict as strict
import numpy as np
import pytest

import krnl
from krnl import array_api as xp
from tests.support import BF16, COMPLEX, DTYPES, run_python

REDUCTIONS = ["sum", "prod", "max", "min", "mean", "var", "std", "all", "any", "count_nonzero", "argmax", "argmin"]
OUT_OF_SCOPE = [
    "set_array_api_strict_flags",
    "get_array_api_strict_flags",
    "reset_array_api_strict_flags",
]
FUNCTIONS = [name for name in strict.__all__ if inspect.isfunction(getattr(strict, name)) and name not in OUT_OF_SCOPE]
ELEMENTWISE = [
    name for name in FUNCTIONS if "elementwise" in getattr(strict, name).__module__ and name not in ("clip", "imag")
]
STANDARD_DTYPES = [dtype.name for dtype in DTYPES + COMPLEX if dtype not in (np.float16, BF16)]
SPECIAL = [0.0, -0.0, 0.5, -0.5, 1, -1, 1.5, 2, -2, 2.5, 3, -3, 20.25, math.inf, -math.inf, math.nan]
RANDOM = np.random.default_rng(0)
DATA = {
    "x": RANDOM.uniform(1, 2, (2, 3, 4)).astype(np.float32),
    "v": np.float32([2.5, -1.25, 30, 0]),
    "s": np.float32(7),
    "e": np.zeros((0, 3), np.float32),
    "u": RANDOM.integers(0, 255, (3, 4), np.uint8),
    "i": RANDOM.integers(-3, 3, (2, 3, 4)),
    "m": RANDOM.random((3, 4)) < 0.5,
}
CALLS = """
    asarray([1, 2]); asarray(True); asarray(v, dtype=float64, copy=True); asarray(memoryview(b"ab")); from_dlpack(u)
    arange(5); arange(1, stop=2, step=0.25); arange(9, 2, -3, dtype=uint8); empty((2, 0)); empty_like(e, dtype=int8)
    zeros(3); zeros_like(u); ones((), dtype=bool); ones_like(v, dtype=int8); full((2,), 3); full(1, True)
    full_like(v, fill_value=2); eye(3); eye(2, 4, k=1, dtype=uint8); eye(3, k=-9); eye(0); tril(x); triu(m, k=-1)
    tril(u, k=-1); triu(e); linspace(0, 1, 7); linspace(5, -1, num=4, endpoint=False, dtype=float32); linspace(1, 2, 1)
    linspace(1, 2, 0); linspace(0, 1.5e-323, 7); meshgrid(v, v[:2], v[:3]); meshgrid(v, v[:2], indexing="ij")
    linspace(1, 2 - 3j, 5); linspace(1j, 0, 2, dtype=complex64); full(2, 1j); result_type(v, 1j); finfo(complex64).eps
    meshgrid(v); meshgrid(); astype(v, int64); astype(u, bool, copy=False); broadcast_arrays(v, m, s)
    broadcast_shapes((2, 1), (3,), ()); broadcast_shapes(); broadcast_to(v, shape=(2, 4))
    concat([x, x], axis=-1); concat((v, x), axis=None); stack([u, u], axis=1); unstack(x, axis=1); unstack(e)
    expand_dims(v, axis=-1); expand_dims(u, (0, -1)); expand_dims(s, 0); squeeze(x[:1, :1, :], axis=(0, 1)); flip(x)
    flip(x, axis=(0, -1)); moveaxis(x, 0, -1); moveaxis(x, (0, 1), (2, 0)); permute_dims(x, (1, 2, 0)); x.mT; u.T
    matrix_transpose(x); reshape(x, (-1, 2)); reshape(x.mT, shape=(24,), copy=True); roll(x, 5); roll(x, -1, axis=1)
    roll(x, (1, 6), axis=(0, 2)); roll(x, 1, axis=(1, 2)); roll(e, 1); roll(s, 1); tile(v, (2, 3)); tile(x, (2,))
    tile(s, ()); tile(v, (0,)); repeat(x, 2); repeat(x, 3, axis=1); repeat(v, 0); repeat(s, 2); repeat(u, asarray([2]))
    repeat(x, asarray([0, 3, 0, 1]), axis=-1); repeat(x, reshape(abs(i), (-1,))); repeat(e, i[0, 0, :0], axis=0)
    take(v, i[0, 0, :]); take(x, i[0, 0, :], axis=1); take_along_axis(x, i); take_along_axis(x, i[:1, ...], axis=1)
    x[1, ::-1, None, ...]; x[i % 2, i, i]; x[asarray(1), 0, 0]; where(m, x, v); where(m, 1, u); where(m, v, 0.5)
    nonzero(u % 2); nonzero(v); nonzero(e); x[x > 1.5]; x[x[:, :, 0] > 1.5]; x[asarray(True)]
    sort(x, axis=1); argsort(x, descending=True); searchsorted(sort(v), x, side="right"); searchsorted(sort(v), 2.5)
    isin(i, 2); isin(i, i[0, 0, :]); sort(unique_values(v)); tuple(unique_all(v)); tuple(unique_counts(v))
    tuple(unique_inverse(x))
    clip(x, 1.2, 1.7); clip(x, max=v); clip(u, min=-5, max=999); clip(u); clip(v, min=nan); add(1, u); pow(2, v)
    sum(x); sum(u, axis=0); sum(x, axis=(0, 2), keepdims=True); sum(u, dtype=uint8); sum(e, axis=0); sum(x, axis=())
    prod(x, axis=1); prod(e); max(x, axis=-1); min(u); mean(x, axis=1); mean(e); var(x); std(x, axis=2, correction=1)
    var(x, correction=0.5, keepdims=True); argmax(x); argmin(u, axis=0, keepdims=True); count_nonzero(m, axis=1)
    all(m, axis=0); all(e); any(v); any(m, keepdims=True); cumulative_sum(v); cumulative_sum(u, axis=0, dtype=uint8)
    cumulative_sum(x, axis=-2, include_initial=True); cumulative_prod(v, include_initial=True)
    cumulative_prod(e, axis=0, include_initial=True); diff(x); diff(u, axis=0, n=2); diff(v, n=5)
    matmul(x, v); matmul(u, u.T); x @ x.mT; v @ v; vecdot(x, x, axis=-2)
    vecdot(i, u); tensordot(x, x[0, ...]); tensordot(v, v, axes=0); tensordot(i, u, axes=((2, 1), (1, 0)))
    diff(v, prepend=v[:1], append=v); result_type(u, int8, 1); result_type(v, 1.0); complex(s); (e_, pi, inf, newaxis)
"""
EXPRESSIONS = [call.strip() for line in CALLS.strip().splitlines() for call in line.split(";")]


def evaluated(expression, namespace):
    names = {name: getattr(namespace, name) for name in xp.__all__ if hasattr(namespace, name)}
    return eval(expression, names | {"e_": namespace.e} | {name: namespace.asarray(x) for name, x in DATA.items()})


def assert_matches(got, wanted):
    if isinstance(wanted, tuple):
        assert type(got) is tuple
        for pair in zip(got, wanted, strict=True):
            assert_matches(*pair)
    elif hasattr(wanted, "__dlpack__"):
        assert type(got) is krnl.Array
        got, wanted = got.numpy(), np.from_dlpack(wanted)
        if wanted.dtype.kind in "fc":
            np.testing.assert_allclose(got, wanted, rtol=8 * np.finfo(wanted.dtype).eps, strict=True)
        else:
            np.testing.assert_array_equal(got, wanted, strict=True)
    else:
        assert str(got) == str(wanted).removeprefix("array_api_strict.")


def test_it_is_the_newest_version(full_device):
    x = xp.ones(1)
    assert xp.__array_api_version__ >= strict.__array_api_version__
    assert x.__array_namespace__() is x.__array_namespace__(api_version="2023.12") is xp
    with pytest.raises(ValueError, match=xp.__array_api_version__):
        x.__array_namespace__(api_version="2020.10")


def test_the_signatures_are_the_standards():
    def shape_of(function):
        declared = inspect.signature(function).parameters.values()
        return [(x.name, x.kind, None if "Undef" in repr(x.default) else x.default) for x in declared]

    added = {"mean": {"dtype"}, "var": {"dtype", "ddof"}, "std": {"dtype", "ddof"}, "round": {"decimals"}}
    by_position_too = {name: ["axis"] for name in REDUCTIONS} | {"diff": ["n", "axis"]}
    for name in FUNCTIONS:
        ours = [x for x in shape_of(getattr(xp, name)) if x[0] not in added.get(name, ())]
        wanted = shape_of(getattr(strict, name))
        if freed := by_position_too.get(name):
            defaults = {x[0]: x[2] for x in wanted}
            moved = [(x, inspect.Parameter.POSITIONAL_OR_KEYWORD, defaults[x]) for x in freed]
            wanted = [wanted[0], *moved, *(x for x in wanted[1:] if x[0] not in freed)]
        assert ours == wanted, name


@pytest.mark.slow
@pytest.mark.parametrize(
    "call",
    [
        *(f"{name}(x, 1)" for name in REDUCTIONS),
        *("std(x, ddof=1)", "var(x, axis=0, ddof=1, keepdims=True)", "var(x, dtype='float64')", "mean(x, dtype='f8')"),
        *("round(x, 2)", "round(x, decimals=-1)", "round(i, 1)", "round(i, -1)", "diff(x, 2)", "diff(x, 1, 0)"),
        *("cumsum(x)", "cumsum(x, axis=1, dtype='float64')", "cumprod(x, 0)"),
    ],
)
def test_numpys_arguments_are_taken_too(full_device, call):
    values = {"x": np.float32([[1.234, 25, -7.777], [0, 15.555, 3]]), "i": np.int32([14, 15, 25, -26])}
    got = eval(f"xp.{call}", {"xp": xp} | {name: xp.asarray(x) for name, x in values.items()})
    np.testing.assert_allclose(got.numpy(), eval(f"np.{call}", {"np": np} | values), rtol=1e-6, strict=True)


@pytest.mark.slow
def test_ddof_is_correction(full_device):
    assert math.isnan(xp.var(xp.asarray([1.0, 2.0]), ddof=2).item())
    with pytest.raises(ValueError, match="only one"):
        xp.std(xp.ones(3), ddof=1, correction=1)


@pytest.mark.slow
@pytest.mark.parametrize(("spelling", "ours", "numpys"), [("i8", "int8", "int64"), ("u8", "uint8", "uint64")])
def test_a_dtype_that_numpy_reads_otherwise_warns_once_at_the_caller(full_device, spelling, ours, numpys):
    x = xp.ones(2, dtype=xp.uint8)
    leading = {"asarray": [x], "full": [2, 1], "full_like": [x, 1], "linspace": [0, 1, 2]}
    leading |= {name: [2] for name in ("arange", "empty", "zeros", "ones", "eye")}
    calls = [
        lambda d: xp.astype(x, d).dtype,
        lambda d: xp.can_cast(d, xp.int16),
        lambda d: xp.can_cast(xp.uint16, d),
        lambda d: xp.iinfo(d),
        lambda d: xp.isdtype(d, (xp.int8, xp.uint8)),
        lambda d: xp.result_type(x, d),
    ]
    for name in FUNCTIONS:
        declared = inspect.signature(getattr(xp, name)).parameters.get("dtype")
        if declared and declared.kind is declared.KEYWORD_ONLY and name not in ("mean", "var", "std"):
            calls.append(lambda d, name=name: getattr(xp, name)(*leading.get(name, [x]), dtype=d).dtype)
    assert len(calls) == 22
    for call in calls:
        with pytest.warns(UserWarning, match=f'"{spelling}" as {ours}, but NumPy as {numpys}') as caught:
            got = call(spelling)
        assert (got, [warning.filename for warning in caught]) == (call(ours), [__file__])


@pytest.mark.filterwarnings("error")
def test_other_uses_of_bytes_do_not_warn(full_device):
    x = krnl.ones(2, "i8")
    made = [xp.astype(x, xp.int8), xp.zeros_like(x), xp.linspace(0, 1, 2, dtype="int8"), xp.clip(x, 0, 1), xp.imag(x)]
    assert {each.dtype for each in (*made, xp.round(x, -1), xp.sum(x, dtype="i1"))} == {xp.int8}
    assert {np.zeros_like(x, "i8").dtype, np.cumulative_sum(x, dtype="i8").dtype, np.result_type(x, "i8")} == {xp.int64}


def values_of(dtype):
    if dtype == "bool":
        return np.array([False, True])
    if dtype.startswith("float"):
        return np.array(SPECIAL, dtype)
    limits = np.iinfo(dtype)
    return np.array([x for x in (limits.min, -7, -1, 0, 1, 2, 7, limits.max) if x >= limits.min], dtype)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "dtype",
    [
        pytest.param(x, marks=() if x in ("bool", "int16", "float32") else pytest.mark.slow)
        for x in STANDARD_DTYPES
        if "complex" not in x  # tests/primitives/test_complex_ops.py has their special cases.
    ],
)
def test_elementwise_functions_and_their_special_cases(full_device, dtype):
    checked = []
    for name in ELEMENTWISE:
        arity = len(inspect.signature(getattr(strict, name)).parameters)
        operands = [np.array(x, dtype) for x in zip(*itertools.product(values_of(dtype), repeat=arity), strict=True)]
        if "shift" in name or ("int" in dtype and name == "pow"):
            operands[1] = np.where(
                operands[1] >= 0, operands[1], operands[1].dtype.type(0)
            )  # The standard leaves the rest open.
        try:
            wanted = getattr(strict, name)(*map(strict.asarray, operands))
        except TypeError:
            continue
        got = getattr(xp, name)(*map(xp.asarray, operands))
        assert_matches(got, wanted)
        zeros = np.from_dlpack(wanted) == 0
        if name not in ("maximum", "minimum"):  # And which zero those two give.
            assert np.array_equal(np.signbit(got.numpy()[zeros]), np.signbit(np.from_dlpack(wanted)[zeros])), name
        checked.append(name)
    assert len(checked) >= (10 if dtype == "bool" else 30)


@pytest.mark.slow
def test_elementwise_functions_take_complex_numbers_where_the_reference_does(full_device):
    values, checked = np.complex64([0.5 - 1.25j, -2 + 0.75j]), []
    for name in (*ELEMENTWISE, "imag"):
        operands = [values, values[::-1]][: len(inspect.signature(getattr(strict, name)).parameters)]
        try:
            wanted = getattr(strict, name)(*map(strict.asarray, operands))
        except (TypeError, ValueError):
            continue
        assert_matches(getattr(xp, name)(*map(xp.asarray, operands)), wanted)
        checked.append(name)
    assert len(checked) >= 38


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_it_gives_what_the_reference_gives(full_device, no_downloads, expression):
    needs_numbers = any(word in expression for word in ("take", "x[i", "x[as", "x[x", "nonzero(", "repeat", "complex"))
    needs_numbers |= "unique" in expression
    with no_downloads(allowed_bytes=48 * needs_numbers):
        got = evaluated(expression, xp)
    assert_matches(got, evaluated(expression, strict))


@pytest.mark.parametrize(
    "expression",
    """expand_dims(v, 2); squeeze(v, 0); tril(v); v.mT; take(x, i[0, 0, :]); take(v, asarray([4])); cumulative_sum(x)
    take_along_axis(x, i[0, ...]); repeat(v, -1); repeat(v, asarray([1, -1, 1, 1])); repeat(v, asarray([1, 1]))
    repeat(v, v); roll(x, (1, 2), axis=(0, 1, 2)); moveaxis(x, (0, 1), 0); meshgrid(v, indexing="yx"); diff(v, n=-1)
    linspace(0, 1, -1); finfo(int8); iinfo(float32); isdtype(int8, "whole"); result_type(); max(e)
    reshape(x.mT, (-1,), copy=False); broadcast_shapes((2,), (3,)); nonzero(s); x[m]""".replace("\n", ";").split(";"),
)
def test_it_refuses_what_the_reference_refuses(full_device, expression):
    for namespace in (strict, xp):
        with pytest.raises((IndexError, TypeError, ValueError, AttributeError if namespace is strict else TypeError)):
            evaluated(expression.strip(), namespace)


@pytest.mark.slow
def test_too_few_elements_have_no_variance(full_device):
    """Here the standard differs from NumPy, and so from the reference."""
    assert all(math.isnan(spread(xp.asarray([1.0, 2.0]), correction=2)) for spread in (xp.var, xp.std))


def test_results_do_not_share_memory_with_their_inputs(full_device):
    x = xp.ones(2, dtype=xp.float32)
    made = xp.roll(x, 0), xp.tile(x, (1,)), xp.repeat(x, 1), xp.diff(x, n=0), xp.positive(x), xp.astype(x, x.dtype)
    for result in (*made, *xp.meshgrid(x)):
        result[...] = 0
    assert x.tolist() == [1, 1]


def test_dtype_functions():
    kinds = ["bool", "signed integer", "unsigned integer", "integral", "real floating", "complex floating", "numeric"]
    for name in STANDARD_DTYPES:
        ours, theirs = getattr(xp, name), getattr(strict, name)
        for kind in (*kinds, ("bool", "integral")):
            assert xp.isdtype(ours, kind) == strict.isdtype(theirs, kind)
        for other in STANDARD_DTYPES:
            assert xp.can_cast(ours, getattr(xp, other)) == strict.can_cast(theirs, getattr(strict, other))
        if name != "bool":
            info = "iinfo" if "int" in name else "finfo"
            part = np.zeros((), ours).real.dtype
            assert vars(getattr(xp, info)(ours)) == vars(getattr(strict, info)(theirs)) | {"dtype": part}
    assert (xp.finfo(BF16).eps, xp.finfo(np.float16).smallest_normal) == (2**-7, 2**-14)


def test_inspection(full_device):
    ours, theirs = xp.__array_namespace_info__(), strict.__array_namespace_info__()
    assert ours.capabilities() == theirs.capabilities()
    assert ours.default_device() is ours.devices()[0] is full_device
    assert ours.default_dtypes().keys() == theirs.default_dtypes().keys()
    assert ours.default_dtypes()["real floating"] == xp.asarray(1.0).dtype
    assert ours.default_dtypes()["complex floating"] == xp.asarray(1j).dtype
    assert list(ours.dtypes(kind="complex floating")) == ["complex64", "complex128"]
    assert sorted(ours.dtypes()) == sorted(STANDARD_DTYPES)
    assert ours.dtypes(kind=("bool", "integral")).keys() == theirs.dtypes(kind=("bool", "integral")).keys()
    for inspection in (ours.dtypes, ours.default_dtypes):
        assert inspection(device=full_device) == inspection()
        with pytest.raises(krnl.DeviceError, match="nonesuch"):
            inspection(device="nonesuch")


def test_new_arrays_follow_their_inputs_device(shared_devices):
    x = xp.ones((2, 2), dtype=xp.uint8, device=shared_devices["minimal"])
    with shared_devices["full"]:
        results = xp.zeros_like(x), xp.tril(x), xp.repeat(x, [1, 2], axis=0), xp.take_along_axis(x, x)
    assert {result.device for result in results} == {x.device}


@pytest.mark.slow
@pytest.mark.device
def test_scipy_computes_with_it():
    code = """
        import numpy as np, krnl, scipy
        from scipy import special, stats

        host = np.random.default_rng(0).normal(size=(5, 30)).astype(np.float32)
        x = krnl.asarray(host)
        krnl.Array.__array__ = None  # So SciPy cannot take the work to the host.
        cases = [(special.logsumexp, {"axis": 1}), (stats.zscore, {})]
        if np.lib.NumpyVersion(scipy.__version__) >= "1.17.0":  # The last one for Python 3.10 is older.
            cases += [(special.softmax, {"axis": 0}), (special.erf, {})]
        for function, options in cases:
            got = function(x, **options)
            assert type(got) is krnl.Array, function
            np.testing.assert_allclose(got.numpy(), function(host, **options), rtol=1e-5, atol=1e-6, strict=True)
        print("agreed")
    """
    assert "agreed" in run_python(code, environment={"SCIPY_ARRAY_API": "1"})
