"""The benchmark's tables, from made-up speeds."""

import pytest

from tools.bench import report

OURS = {"kompute": 300.0, "direct": 250.0}


@pytest.mark.parametrize(
    ("peers", "headline", "means"),
    [
        ({"PyTorch 2.11": 100.0, "CuPy": 200.0}, "100", "3.00× | 1.50×"),
        ({"NumPy": 5.0}, "", " | 60.00×"),
    ],
    ids=["with CUDA", "without"],
)
def test_pytorchs_columns_hold_only_its_figures(peers, headline, means):
    results = {("exp", "f32"): OURS | peers}
    assert report.headline(results).splitlines()[2:] == [f"| exp | f32 | 300 | 250 | {headline} |"]
    assert report.families(results).splitlines()[2:] == [f"| unary | 1 | {means} | 1.20 to 1.20 |"]
