"""`krnl selftest` passes on a sound device, and names what is wrong on one that is not."""

import dataclasses
import re

import numpy as np
import pytest

import krnl
from krnl import _cli, _table
from krnl._base.dtypes import BF16, F16, F32, F64
from krnl._cli import selftest
from krnl._cli.selftest import exact, products, run, selection
from krnl._functions.table_ops import BUILTIN
from krnl._runtime.drivers.interface import DriverError
from krnl._table.expression import parse
from tests.support import run_python
from tools.accuracy import answers


@pytest.fixture(scope="module")
def few_answers(tmp_path_factory):
    file = tmp_path_factory.mktemp("selftest") / "answers.npz"
    answers.write(file, ["exp", "multiply", "affine"])
    return file


@pytest.fixture
def float_ops_only(monkeypatch):
    monkeypatch.setattr(run, "CHECKS", {})


def one_place_up(function, dtype):
    """A device that is one place off in one dtype."""

    def wrong(*operands, **parameters):
        result = function(*operands, **parameters).numpy()
        if result.dtype == dtype:
            result.view(f"u{result.itemsize}")[(result > 1) & (result < 1000)] += 1
        return krnl.asarray(result)

    return wrong


def test_a_sound_device_passes(full_device, few_answers, capsys, monkeypatch):
    quick = {name: check for name, check in run.CHECKS.items() if check.__module__ == exact.__name__}
    monkeypatch.setattr(run, "CHECKS", quick)  # The test of the wheel runs them all.
    assert selftest.selftest(full_device, few_answers) == []
    report = capsys.readouterr().out
    for fact in (krnl.__version__, np.__version__, full_device.name, "driver version", "emulated=", "binding_bytes="):
        assert fact in report
    assert re.search(r"^exp +f16 0\.\d\d +bf16 0\.\d\d +f32 0\.\d\d +f64 0\.\d\d +ok$", report, re.MULTILINE)
    assert "FAILED" not in report


@pytest.mark.parametrize("dtype", [F16, BF16, F32, F64], ids=str)
def test_a_wrong_op_fails_with_its_input(full_device, few_answers, float_ops_only, monkeypatch, capsys, dtype):
    monkeypatch.setitem(BUILTIN, "exp", one_place_up(krnl.exp, dtype.numpy))
    (failure,) = selftest.selftest(full_device, few_answers)
    x, wanted = re.fullmatch(rf"exp in {dtype.name}: .* at \((.*)\): got .*, wanted (.*)", failure).groups()
    assert np.exp(float(x)) == pytest.approx(float(wanted))
    assert f"FAILED {failure}" in capsys.readouterr().out


def test_the_bounds_come_from_the_table(full_device, few_answers, float_ops_only, monkeypatch):
    op = _table.builtin()["exp"]
    too_tight = dataclasses.replace(op, ulp={**op.ulp, F64: parse("0.25", ())})
    monkeypatch.setattr(_table, "builtin", lambda: {"exp": too_tight})
    (failure,) = selftest.selftest(full_device, few_answers)
    assert re.match(r"exp in f64: .* \(bound 0.25\)", failure)


@pytest.mark.parametrize(("check", "dtype"), [(exact.assumed_arithmetic, "float32"), (exact.integers, "int64")])
def test_wrong_arithmetic_is_found(full_device, monkeypatch, check, dtype):
    monkeypatch.setitem(BUILTIN, "add", one_place_up(krnl.add, dtype))
    (failure,) = check()
    assert failure.startswith(f"add in {dtype}: ")


def test_an_op_that_raises_does_not_stop_the_others(full_device, few_answers, float_ops_only, monkeypatch, capsys):
    def refused(*operands):
        raise krnl.CompileError("refused")

    monkeypatch.setitem(BUILTIN, "multiply", refused)
    assert selftest.selftest(full_device, few_answers) == ["multiply: refused"]
    assert re.search(r"^exp .*ok$", capsys.readouterr().out, re.MULTILINE)


def test_a_lost_device_ends_the_report(open_device, few_answers, float_ops_only, monkeypatch):
    def lose(*operands):
        krnl.default_device()._engine.driver.failure = "lost"
        raise DriverError("lost")

    monkeypatch.setitem(BUILTIN, "multiply", lose)
    device = open_device("direct", "minimal")
    assert selftest.selftest(device, few_answers) == ["multiply: lost", "the remaining checks did not run: lost"]
    device.close()


def test_the_exit_code(full_device, few_answers, float_ops_only, monkeypatch, capsys):
    monkeypatch.setattr(selftest, "selftest", lambda: run.selftest(answers_file=few_answers))
    assert _cli.main(["selftest"]) == 0
    monkeypatch.setitem(BUILTIN, "exp", krnl.exp2)
    assert _cli.main(["selftest"]) == 1
    assert "4 of the checks failed" in capsys.readouterr().err


@pytest.mark.parametrize("kept_bytes", [None, 0, 1000])
def test_missing_or_damaged_answers_are_a_clear_error(few_answers, tmp_path, kept_bytes):
    if kept_bytes is not None:
        (tmp_path / "answers.npz").write_bytes(few_answers.read_bytes()[:kept_bytes])
    with pytest.raises(krnl.KrnlError, match="install krnl again"):
        selftest.selftest(answers_file=tmp_path / "answers.npz")


@pytest.mark.slow
@pytest.mark.device
def test_the_checks_have_the_operators_in_a_process_that_loaded_nothing_else():
    code = "from krnl._cli.selftest.products import asarray; x = asarray([2.0], 'f32'); print((x @ x).item())"
    assert run_python(code) == "4.0\n"


def test_a_wrong_product_fails_with_its_place(full_device, monkeypatch):
    monkeypatch.setattr(products, "conv2d", one_place_up(krnl.conv2d, np.float32))
    assert re.match(r"conv2d with groups=1 in float32: \d+ of \d+ are wrong, first at \(", next(products.convolution()))


@pytest.mark.slow
def test_the_check_that_a_compiler_changes_passes_with_one(full_device):
    assert list(run.CHECKS["FFT"]()) == []


def test_a_wrong_transform_is_found(full_device, monkeypatch):
    monkeypatch.setattr(krnl.fft, "rfft", krnl.fft.ihfft)
    assert next(run.CHECKS["FFT"]()).startswith("rfft of (5, 1000) in float32: an error of ")


@pytest.mark.slow
def test_a_wrong_factorization_is_found(full_device, monkeypatch):
    monkeypatch.setattr(krnl.linalg, "svd", lambda a: [krnl.asarray(x) for x in np.linalg.svd(a * 1.001)])
    assert next(run.CHECKS["linear algebra"]()).startswith("svd of (5, 13, 13) in float32: a residual of ")


def test_wrong_random_numbers_are_found(full_device, monkeypatch):
    monkeypatch.setattr(krnl.random.Generator, "standard_normal", krnl.random.Generator.standard_exponential)
    (failure,) = selection.random()
    assert failure.startswith("standard_normal: standard scores of the mean ")
