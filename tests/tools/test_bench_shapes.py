"""The benchmark of drawn shapes runs, draws what it says, and would see a wrong result."""

import json
import math

import numpy as np
import pytest

from tools.bench import libraries, shape_cases, shapes

ARGUMENTS = ["--shrink", "32", "--driver", "direct", "--count", "8"]


@pytest.fixture
def untimed(full_device, monkeypatch):
    monkeypatch.setattr(libraries, "seconds_per_call", lambda call, wait: 1e-3)


def cases(seed, count):
    return [case for family in shape_cases.FAMILIES for case in shape_cases.drawn(family, seed, count, shrink=1)]


@pytest.mark.slow
def test_a_case_of_each_family_is_measured(untimed, tmp_path, capsys):
    shapes.main([*ARGUMENTS, "--json", str(tmp_path / "out.json")])
    rows = json.loads((tmp_path / "out.json").read_text())["shapes"]
    assert [(row["family"], row["agrees"]) for row in rows] == [(family, True) for family in shape_cases.FAMILIES]
    assert "| all | 8 | 1.00× | 1.00× | 1.00× | 0.0% | 0.0% |" in capsys.readouterr().out


def test_a_wrong_result_fails(untimed, monkeypatch):
    monkeypatch.setattr(libraries.Krnl, "permute", lambda self, x, *axes: x.reshape([x.shape[at] for at in axes]))
    with pytest.raises(SystemExit, match="disagree"):
        shapes.main([*ARGUMENTS, "--match", "^transposes"])


def test_a_seed_fixes_the_cases():
    few, more, other = ({case.title for case in cases(*drawn)} for drawn in [(1, 20), (1, 40), (2, 40)])
    assert few < more
    assert not more & other


def test_the_shapes_cover_their_ranges():
    inputs = [case.x for case in cases(0, 200)]
    assert all(10**7 <= math.prod(x.shape) <= 10**8 for x in inputs)
    assert {len(x.shape) for x in inputs} == {2, 3, 4, 5}
    by_decade, _ = np.histogram([x.shape[-1] for x in inputs], [2, 10, 100, 1000, 10_000, 100_000])
    assert by_decade.min() >= 15


def test_the_summary_shows_the_slow_cases():
    ratios = [0.5, 0.8, *[2] * 19]
    rows = [shapes.Row(0, "scans", "cumsum", "f32", f"{at}x3", 1, ratio, True) for at, ratio in enumerate(ratios)]
    assert "| all | 21 | 1.79× | 0.80× | 0.50× | 9.5% | 4.8% |" in shapes.summary(rows)
