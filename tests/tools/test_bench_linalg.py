"""The benchmark of linear algebra runs, and would see a wrong result."""

import json
import threading

import pytest

import krnl
from tools.bench import libraries, linalg

pytestmark = pytest.mark.slow
ARGUMENTS = ["--shrink", "32", "--driver", "direct", "--match"]


@pytest.fixture(autouse=True)
def untimed(full_device, monkeypatch):
    monkeypatch.setattr(libraries, "seconds_per_call", lambda call, wait: 1e-3)


def test_each_function_is_measured(tmp_path):
    files = ["--json", str(tmp_path / "out.json"), "--markdown", str(tmp_path / "out.md")]
    linalg.main([*ARGUMENTS, "float32 (4×|48×|21×)", *files])
    assert [row["agrees"] for row in json.loads((tmp_path / "out.json").read_text())["linalg"]] == [True] * 6
    assert "| solve float32 48×12×12 | 1.00× | 1.00× |" in (tmp_path / "out.md").read_text(encoding="utf-8")


def test_times_are_taken_after_the_background_has_ended(monkeypatch, tmp_path):
    def timed(call, wait):
        if compiling.ident is None:
            compiling.start()
        return 1.0 if compiling.is_alive() else 1e-3

    compiling = threading.Timer(0.5, int)
    compiling.name = "krnl-background"
    monkeypatch.setattr(libraries, "seconds_per_call", timed)
    linalg.main([*ARGUMENTS, "solve float32 48×", "--json", str(tmp_path / "out.json")])
    (row,) = json.loads((tmp_path / "out.json").read_text())["linalg"]
    assert row["seconds"] == 1e-3


def test_a_wrong_result_fails(monkeypatch):
    monkeypatch.setattr(krnl.linalg, "solve", lambda a, b: b)
    with pytest.raises(SystemExit, match="disagree"):
        linalg.main([*ARGUMENTS, "solve float32 48×"])
