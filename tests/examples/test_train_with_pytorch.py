import runpy

import pytest

from tests.support import ROOT


@pytest.mark.slow
def test_the_gpt_trains_as_on_the_cpu(torch, capsys):
    example = runpy.run_path(str(ROOT / "examples" / "train_with_pytorch.py"))

    def train(place, compiled=False):
        torch.manual_seed(0)
        model = example["GPT"]().to(place)
        return model, example["train"](model, b"To be, or not to be, that is the question. " * 3, 8, compiled)

    _, expected = train("cpu")
    assert expected[-1] < 0.6 * expected[0]
    for compiled in (False, True):
        model, losses = train("krnl", compiled)
        assert losses == pytest.approx(expected, rel=1e-4)
    assert "8/8" in capsys.readouterr().err
    assert len(example["continued"](model, b"To be", 2)) == 7
