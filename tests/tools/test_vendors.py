"""The logic of `make vendors`, without the drivers."""

import json
import sys

import pytest

from krnl._launch.pipelines import Pipelines
from krnl._runtime.steps import Pipeline
from tests.support import run_python
from tools.vendors import __main__ as command
from tools.vendors import mesa, samples

LINES = [
    {"device": "A GPU"},
    {"sample": "gelu f64"},
    {"kernel": "gelu_f64", "template": "map/dense", "seconds": 3.0, "spills": 0},
    {"sample": "cumsum"},
    {"kernel": "cumsum_f32", "template": "scan", "seconds": 0.1, "spills": 12},
    {"kernel": "sum_f32", "template": "reduce", "seconds": 0.1, "spills": 0},
]


def reported(monkeypatch, lines, status):
    code = f"print('a driver talks'); print({chr(10).join(map(json.dumps, lines))!r}); raise SystemExit({status})"
    monkeypatch.setattr(mesa, "compile_samples", lambda name, *_: mesa.collect(name, [sys.executable, "-c", code], {}))
    monkeypatch.setattr(sys, "argv", ["vendors", "amd"])
    with pytest.raises(SystemExit) as ending:
        command.main()
    return ending.value.code


def test_slow_and_spilling_kernels_are_named_and_do_not_fail(monkeypatch, capsys):
    assert reported(monkeypatch, LINES, 0) == 0
    assert [line.strip() for line in capsys.readouterr().out.splitlines()] == [
        "amd, A GPU: 3 kernels of 3 kinds in 3 s, none failed",
        "3.0 s  gelu_f64, for gelu f64",
        "12 spills  cumsum_f32, for cumsum",
    ]


@pytest.mark.parametrize(("more", "status"), [([{"kernel": "k", "template": "scan", "failure": "no"}], 0), ([], 11)])
def test_a_refused_kernel_and_a_crash_fail(monkeypatch, capsys, more, status):
    assert reported(monkeypatch, [*LINES, *more], status) == "1 failed"
    assert "for cumsum: " in capsys.readouterr().out.partition("FAILED")[2]


@pytest.mark.slow
@pytest.mark.device
def test_a_sample_reports_its_kernel():
    """The tool reaches into krnl to time its pipelines. Only the count of spills needs another vendor's driver."""
    code = """
        from tools.vendors import compiling
        compiling._STATISTICS, compiling._spills = "VK_KHR_storage_buffer_storage_class", lambda *_: 7
        compiling.main("^gelu f32$")
    """
    *_, last = map(json.loads, run_python(code).splitlines())
    assert (last["kernel"], last["spills"], last["seconds"] > 0) == ("gelu_f32", 7, True)


def test_every_op_has_a_sample_that_it_takes(open_device, monkeypatch):
    """Nothing is compiled or run."""
    asked = set()
    with open_device("direct", "minimal") as device:
        monkeypatch.setattr(Pipelines, "get", lambda _, spec, *rest: asked.add(spec.name) or Pipeline(None, spec.name))
        monkeypatch.setattr(device._engine.stream, "dispatch", lambda launches: None)
        for sample in samples.of_every_op().values():
            sample()
        device.synchronize()
    device.close()
    assert {"digamma_f64", "pow_c128", "prelu_f64"} <= asked
