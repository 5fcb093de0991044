"""A seeded sample of PyTorch's own tests of its ops. `python -m tools.opinfo` runs them all."""

import json

import pytest

from tests.support import run_python

pytestmark = [pytest.mark.slow, pytest.mark.device]


@pytest.fixture(scope="module")
def outcomes():
    """From another process, since importing PyTorch's tests changes its global settings and those of Hypothesis."""
    code = """
        import json, random
        from krnl._core.registry import ops
        from tools import opinfo

        known = opinfo.ops()
        sampled = {name: opinfo.check(known[name], 3) for name in random.Random(0).sample(sorted(known), 80)}
        ops.sprop, ops.flip = lambda x: x * 1.5, lambda x, axes: x + 1
        broken = {name: opinfo.check(known[name], 3) for name in ("sigmoid", "fliplr")}
        print("outcomes:", json.dumps({"sampled": sampled, "broken": broken}))
    """
    return json.loads(run_python(code).partition("outcomes:")[2].splitlines()[0])


def test_a_sample_of_ops_agrees_with_the_cpu(outcomes):
    sampled = outcomes["sampled"]
    assert {name: detail for name, (kind, detail) in sampled.items() if kind in ("wrong", "error")} == {}
    assert sum(kind == "pass" for kind, _ in sampled.values()) >= 54


def test_a_wrong_value_or_gradient_would_be_seen(outcomes):
    seen = [(kind, "gradient" in detail) for kind, detail in outcomes["broken"].values()]
    assert seen == [("wrong", True), ("wrong", False)]
