"""The benchmark of PyTorch's models runs in both modes, and counts the weights in its peak memory."""

import json

import pytest

from tools.bench import torch_models


@pytest.mark.slow
def test_a_model_is_measured_eager_and_compiled(full_device, monkeypatch, tmp_path):
    import krnl.torch  # noqa: F401
    from krnl._interop.torch import tensors

    monkeypatch.setattr(tensors.state, "device", None)
    monkeypatch.setattr(torch_models, "seconds_per_call", lambda call, wait: 1e-3)
    torch_models.main(["bert", "--shrink", "32", "--match", "1 of 4", "--json", str(tmp_path / "out.json")])
    eager, compiled = json.loads((tmp_path / "out.json").read_text())["models"][-2:]
    assert (eager["mode"], compiled["mode"], compiled["agrees"]) == ("eager", "compiled", True)
    assert all(4 * 31e6 < row["peak_bytes"] < 2 * 4 * 31e6 for row in (eager, compiled))
