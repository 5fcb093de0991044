"""The benchmark of whole programs runs, waits for the background, and would see a wrong result."""

import json
import threading

import pytest

from tools.bench import libraries, programs

ARGUMENTS = ["--shrink", "32", "--driver", "direct", "--match", "Black-Scholes, 292 "]


@pytest.fixture(autouse=True)
def untimed(full_device, monkeypatch):
    monkeypatch.setattr(libraries, "seconds_per_call", lambda call, wait: 1e-3)


def test_a_program_is_measured_with_and_without_autofuse(tmp_path, capsys):
    programs.main([*ARGUMENTS, "--json", str(tmp_path / "out.json")])
    (row,) = json.loads((tmp_path / "out.json").read_text())["programs"]
    assert list(row["seconds"]) == list(row["first_seconds"])
    assert [name for name in row["seconds"] if "CuPy" not in name] == ["direct", "direct off", row["peer"]]
    assert row["disagreeing"] == []
    assert row["kernel_seconds"] > 0
    assert "| 1 programs, geometric mean | 1.00× | 1.00× |" in capsys.readouterr().out


def test_a_result_that_goes_wrong_in_the_background_fails(monkeypatch):
    def timed(call, wait):
        merging = threading.Timer(0.05, monkeypatch.setitem, (namespaces[-1], "erf", lambda x: x * 0))
        merging.name = "krnl-background"
        merging.start()
        return 1e-3

    def namespace(self):
        xp = programs.Library.namespace(self)
        namespaces.append(vars(xp))
        return xp

    namespaces = []
    monkeypatch.setattr(programs.Krnl, "namespace", namespace)
    monkeypatch.setattr(libraries, "seconds_per_call", timed)
    with pytest.raises(SystemExit, match="disagree"):
        programs.main(ARGUMENTS)
