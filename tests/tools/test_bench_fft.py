"""The benchmark of Fourier transforms runs, and would see a wrong result."""

import json
import re

import pytest

import krnl
from tools.bench import fft, libraries

ARGUMENTS = ["--shrink", "32", "--driver", "direct", "--match"]


@pytest.fixture(autouse=True)
def untimed(full_device, monkeypatch):
    monkeypatch.setattr(libraries, "seconds_per_call", lambda call, wait: 1e-3)


@pytest.mark.slow
def test_each_family_is_measured(tmp_path):
    files = ["--json", str(tmp_path / "out.json"), "--markdown", str(tmp_path / "out.md")]
    fft.main([*ARGUMENTS, "rows of 1000 fft complex64|long rows rfft|images fft2", *files])
    assert [row["agrees"] for row in json.loads((tmp_path / "out.json").read_text())["fft"]] == [True] * 3
    assert "| rows of 1000 fft complex64 | 0.60× | 1.00× |" in (tmp_path / "out.md").read_text(encoding="utf-8")


def test_the_kernels_of_a_case_are_shown(capsys):
    fft.main([*ARGUMENTS, "rows of 64", "--kernels"])
    assert re.search(r"^    fft\S* +1 ", capsys.readouterr().out, re.MULTILINE)


def test_a_wrong_result_fails(monkeypatch):
    monkeypatch.setattr(krnl.fft, "fft", krnl.fft.ifft)
    with pytest.raises(SystemExit, match="disagree"):
        fft.main([*ARGUMENTS, "rows of 64"])
