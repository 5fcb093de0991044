"""A seeded sample of PyTorch's own tests of its ops. `python -m tools.opinfo` runs them all."""

import random

import pytest

pytestmark = pytest.mark.slow


def test_a_sample_of_ops_agrees_with_the_cpu(torch):
    from tools import opinfo

    ops = opinfo.ops()
    outcomes = {name: opinfo.check(ops[name], 2) for name in random.Random(0).sample(sorted(ops), 40)}
    assert {name: x for name, x in outcomes.items() if x.kind in ("wrong", "error")} == {}
    assert sum(x.kind == "pass" for x in outcomes.values()) >= 28


def test_a_wrong_value_or_gradient_would_be_seen(torch, monkeypatch):
    from krnl._core.registry import ops
    from tools import opinfo

    known = opinfo.ops()
    monkeypatch.setattr(ops, "sprop", lambda x: x * 1.5)
    assert "gradient" in opinfo.check(known["sigmoid"], 1).detail
    monkeypatch.setattr(ops, "flip", lambda x, axes: x + 1)
    assert opinfo.check(known["fliplr"], 5).kind == "wrong"
