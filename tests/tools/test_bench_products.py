"""The benchmark of products runs, and would see a wrong result."""

import json

import numpy as np
import pytest

from tools.bench import libraries, products


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "match"),
    [
        ("products", " f16 128x128x128 TN|2x256x512 NT f32"),
        ("attention", "64, 31x|1x32"),
        ("convolution", "x14x14"),
        ("sparse_products", "power"),
    ],
)
def test_a_family_is_measured(full_device, tmp_path, monkeypatch, family, match):
    monkeypatch.setattr(libraries, "seconds_per_call", lambda call, wait: 1e-3)
    files = ["--json", str(tmp_path / "out.json"), "--markdown", str(tmp_path / "out.md")]
    products.main([family, "--shrink", "32", "--match", match, "--driver", "direct", *files])
    rows = json.loads((tmp_path / "out.json").read_text())["products"]
    assert [row["agrees"] for row in rows] == [True, True]
    summary = f"| {rows[0]['group']} | 1 | {rows[0]['flops'] / 1e9:.3g} | 1.00× | 1.00× | 1.00× |"
    assert summary in (tmp_path / "out.md").read_text(encoding="utf-8")


def test_one_wrong_element_disagrees():
    right = np.linspace(-5, 5, 101)
    assert products.agree(right + 1e-4, right, "f32")
    for wrong in (0.1, np.nan):
        assert not products.agree(np.where(right == 0, wrong, right), right, "f16")
