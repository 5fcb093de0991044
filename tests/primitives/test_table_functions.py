"""How the functions made from rows take their arguments."""

import inspect
import pickle

import numpy as np
import pytest

import krnl
from krnl._codegen import compiler
from tests.support import DTYPES, assert_same, random_bits, run_python


def test_a_function_looks_handwritten():
    assert str(inspect.signature(krnl.hardtanh)) == "(x, min_val=-1.0, max_val=1.0, *, out=None)"
    assert krnl.relu.__doc__.startswith("max(x, 0).")
    assert krnl.negative is krnl.neg is pickle.loads(pickle.dumps(krnl.neg))
    assert all(hasattr(krnl, name) for name in krnl.__all__)


def test_import_opens_nothing():
    code = "import krnl, logging, sys; print({'vulkan', 'kp'} & set(sys.modules), logging.root.handlers)"
    assert run_python(code) == "set() []\n"


@pytest.mark.parametrize("name", ["exp", "floor", "round", "square", "abs", "negative", "sign", "bitwise_not"])
def test_result_dtypes_are_numpys(full_device, name):
    for dtype in DTYPES:
        values = np.ones(2, dtype)
        try:
            wanted = getattr(np, name)(values).dtype
        except TypeError:
            with pytest.raises(TypeError, match=f"does not take {dtype}"):
                getattr(krnl, name)(values)
        else:
            assert getattr(krnl, name)(values).dtype == wanted


def test_parameters_by_position_keyword_and_type(device):
    x, wanted = np.float32([-2, 3]), np.float32([-1, 3])
    for alpha in (0.5, np.float16(0.5), np.array(0.5), krnl.ScalarElem(0.5, "bf16")):
        assert_same(krnl.leaky_relu(x, alpha), wanted)
        assert_same(krnl.leaky_relu(x=x, alpha=alpha), wanted)
    assert_same(krnl.threshold(x, 0, 1e300), np.float32([np.inf, 3]))


def test_a_parameter_stays_in_the_compute_type(full_device):
    assert krnl.affine(np.float64(1), 0.1, 0).item() == 0.1
    # As an f16, this threshold would be 1, and x would not pass it.
    assert krnl.threshold(np.float16(1), 1 - 2.0**-20, 0).item() == 1


def test_a_new_parameter_value_makes_no_pipeline(fresh_device):
    x = krnl.asarray([1], "f32")
    krnl.affine(x, 1, 0)
    before = len(fresh_device._executor.pipelines)
    assert [krnl.affine(x, a, 1).item() for a in range(5)] == [1, 2, 3, 4, 5]
    assert (len(fresh_device._executor.pipelines), fresh_device.stats.compiles) == (before, 0)


def test_affine_rounds_twice_as_numpy_does(device):
    x = np.random.default_rng(0).standard_normal(1000, np.float32)
    assert_same(krnl.affine(x, 0.7, -1.3), np.float32(0.7) * x + np.float32(-1.3))


def test_selecting_ops_keep_subnormals(device):
    x = np.float32([1e-45, -1e-40, 1e-39])
    assert_same(krnl.hardtanh(x), x)
    assert_same(krnl.threshold(x, 1e-42, 2e-44), np.float32([2e-44, 2e-44, 1e-39]))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x, out: krnl.neg(x, out), TypeError, "too many positional"),
        (lambda x, out: krnl.affine(x, 1, out=out), TypeError, "missing a required argument: 'b'"),
        (lambda x, out: krnl.affine(x, "1", 0, out=out), TypeError, "affine: a: expected a real number"),
        (lambda x, out: krnl.affine(x, None, 0, out=out), TypeError, "affine: a: expected a real number"),
        (lambda x, out: krnl.affine(x, 0.5, 0, out=out), ValueError, "not a whole number.*float dtype"),
        (lambda x, out: krnl.affine(x, 2**40, 0, out=out), ValueError, "outside the range of int32"),
        (lambda x, out: krnl.hardtanh(x, 2, 1, out=out), ValueError, "requires min_val <= max_val"),
        (lambda x, out: krnl.exp(x, out=out), TypeError, "gives float64, which out cannot hold as int32"),
        (lambda x, out: krnl.neg(np.int32([1, 2]), out=out), ValueError, "shape"),
        (lambda x, out: krnl.neg(x, out=np.zeros(3)), TypeError, "out must be a krnl.Array"),
    ],
)
def test_a_bad_call_writes_nothing(full_device, call, error, message):
    x, out = krnl.asarray([1, 2, 3], "i32"), krnl.full(3, 7, "i32")
    with pytest.raises(error, match=message):
        call(x, out)
    assert_same(out, np.int32([7, 7, 7]))


def test_out_on_another_device_is_refused(shared_devices):
    with pytest.raises(ValueError, match="to_device"):
        krnl.neg(krnl.ones(1, device=shared_devices["full"]), out=krnl.ones(1, device=shared_devices["minimal"]))


def test_out_may_be_the_input(device):
    values = random_bits(np.dtype("i2"), 1001)
    x = krnl.asarray(values)
    assert krnl.neg(x, out=x) is x
    assert_same(x, -values)
    assert_same(abs(~-x), abs(~values))


@pytest.mark.parametrize(("has_compiler", "dispatches"), [(True, 1), (False, 3)])
def test_other_dtypes_are_converted_with_or_without_a_compiler(fresh_device, monkeypatch, has_compiler, dispatches):
    if not has_compiler:
        monkeypatch.setattr(compiler, "find", lambda: None)
    x, out = krnl.asarray([-3, 0, 100], "i8"), krnl.empty(3, "f32")
    before = fresh_device.stats.dispatches
    krnl.leaky_relu(x, 0.1, out=out)
    assert_same(out, np.float16([-0.3, 0, 100]).astype(np.float32))
    assert fresh_device.stats.dispatches - before == dispatches
