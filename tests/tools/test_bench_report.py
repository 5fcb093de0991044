"""The benchmark's tables, from made-up speeds."""

import json

import pytest

from tools.bench import case_tables, overview, report, suites

OURS = {"kompute": 300.0, "direct": 250.0}


@pytest.mark.parametrize(
    ("peers", "eager", "means"),
    [
        ({"PyTorch 2.11": 100.0, "CuPy": 200.0}, "100", "3.00× | 1.50×"),
        ({"NumPy": 5.0}, "", " | 60.00×"),
    ],
    ids=["with CUDA", "without"],
)
def test_pytorchs_columns_hold_only_its_figures(peers, eager, means):
    results = {("exp", "f32"): OURS | peers}
    assert case_tables.drivers(results).splitlines()[2:] == [f"| exp | f32 | 300 | 250 | {eager} |"]
    assert case_tables.families(results).splitlines()[2:] == [f"| unary | 1 | {means} |"]


def test_the_overview_names_the_worst_and_the_best(monkeypatch):
    monkeypatch.setattr(overview, "LINES", overview.LINES[:1])
    rows = [
        {"family": family, "title": title, "peer": "PyTorch", "seconds": {"kompute": seconds, "PyTorch": 8}}
        for family, title, seconds in [("programs", "slow, 9 wide", 16), ("programs", "fast", 1), ("calls", "x", 99)]
    ]
    assert overview.full({"programs": rows}).endswith("| 2.0× | 1 of 2 | 0.50× (slow) | 8.0× (fast) |")
    assert overview.headline({"programs": rows}).endswith("| 2.0× | 1 of 2 | 0.50× | 8.0× |")


def test_the_opening_names_the_device_that_was_measured():
    program = {"family": "programs", "title": "heat", "peer": "PyTorch", "seconds": {"kompute": 2, "PyTorch": 8}}
    models = [{"title": "BERT", "mode": mode, "seconds": s} for mode, s in [("cuda", 3), ("eager", 6), ("compiled", 1)]]
    opening = overview.sentence("NVIDIA A100", {"programs": [program], "models": models})
    assert opening.startswith("On an NVIDIA A100, whole programs in NumPy's style run at 4.0×")
    assert "models run at 0.50×, and at 3.0× once compiled" in opening


@pytest.mark.parametrize(
    ("fft", "message"),
    [(None, "lacks fft.json"), ({"device": "another"}, "several devices"), ({"device": "one"}, "PyTorch on CUDA")],
)
def test_only_a_whole_run_beside_cuda_is_published(tmp_path, fft, message):
    for name, figures in ({name: {"device": "one"} for name in suites.PUBLISHED} | {"fft": fft}).items():
        if figures:
            (tmp_path / f"{name}.json").write_text(json.dumps(figures))
    with pytest.raises(SystemExit, match=message):
        report.main([str(tmp_path)])
