"""The benchmark of masks, scatters, sorts and draws runs, and would see a wrong result."""

import json

import numpy as np
import pytest

from tools.bench import libraries, selection

ARGUMENTS = ["--shrink", "32", "--driver", "direct", "--match"]


@pytest.fixture(autouse=True)
def untimed(full_device, monkeypatch):
    monkeypatch.setattr(libraries, "seconds_per_call", lambda call, wait: 1e-3)


def measured(match, folder):
    selection.main([*ARGUMENTS, match, "--json", str(folder / "out.json"), "--markdown", str(folder / "out.md")])
    return json.loads((folder / "out.json").read_text())["selection"], (folder / "out.md").read_text(encoding="utf-8")


def test_draws_are_measured_at_ten_times_the_size(tmp_path):
    rows, tables = measured("normal draws none 976", tmp_path)
    assert [(row["elements"], row["agrees"]) for row in rows] == [(9765, True), (97657, True)]
    assert "| normal draws | 0.60× | 1.00× | 1.00× | 0.10× |" in tables


@pytest.mark.slow
def test_the_other_families_are_measured(tmp_path):
    rows, _ = measured(r"^(x.mask. sorted|bincount constant|sort of rows of 33 duplicates) 97..$", tmp_path)
    assert [row["agrees"] for row in rows] == [True] * 3


def test_scratch_is_what_a_call_holds_beside_its_result():
    ours = libraries.Krnl(np.ones(1 << 16, np.float32), "direct")
    assert selection.scratch_bytes(ours, lambda: ours.uniform.copy().copy()) == ours.uniform.nbytes


def test_a_wrong_result_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(libraries.Krnl, "sort", lambda self, x: x)
    with pytest.raises(SystemExit, match="disagree"):
        measured("^sort of one row random 9765$", tmp_path)
    normals = np.random.default_rng(0).normal(size=(2, 10_000))
    assert not selection.agree(normals[0] * 1.3, normals[1], is_drawn=True)
