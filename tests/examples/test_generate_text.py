"""The example beside the same model in PyTorch. Both take it from the Hugging Face Hub."""

import runpy
import sys

import numpy as np
import pytest

import krnl
from tests.support import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.toolchain]
COUNT = 6


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(str(ROOT / "examples" / "generate_text.py"))


@pytest.fixture(scope="module")
def model(example, shared_devices):
    with shared_devices["full"]:
        return example["GPT2"]()


@pytest.fixture(scope="module")
def prompt(example, model):
    return model.tokenizer.encode(example["PROMPT"]).ids


def test_the_greedy_tokens_are_pytorchs(full_device, example, model, prompt):
    import torch
    import transformers

    theirs, wanted = transformers.AutoModelForCausalLM.from_pretrained(example["MODEL"]).eval(), [*prompt]
    with torch.no_grad():
        for _ in range(COUNT):
            wanted.append(theirs(torch.tensor([wanted])).logits[0, -1].argmax().item())
    assert prompt + list(example["generate"](model, prompt, COUNT, top_p=0.0)) == wanted


def test_a_token_costs_one_replay_and_one_wait(full_device, example, model, prompt, downloads, monkeypatch):
    tokens = example["generate"](model, prompt, COUNT, seed=0)
    next(tokens), next(tokens)  # The prompt is read, and a step is captured.
    replay, replayed = krnl.Graph.replay, []

    def counted(graph):
        before = full_device.stats.dispatches
        replay(graph)
        replayed.append(full_device.stats.dispatches - before)

    monkeypatch.setattr(krnl.Graph, "replay", counted)
    for _ in range(2):
        before = full_device.stats.dispatches
        replayed.clear(), downloads.clear()
        next(tokens)
        assert replayed == [full_device.stats.dispatches - before]
        assert downloads == [8]


def test_replayed_draws_cover_the_nucleus_in_proportion(full_device, example):
    logits, rng = krnl.log(krnl.asarray([0.15, 0.5, 0.05, 0.3], "f32")), krnl.random.default_rng(0)
    with krnl.capture() as graph:
        token = example["sample"](logits, 0.7, rng)
    drawn = [graph.replay() or token.item() for _ in range(400)]
    assert set(drawn) == {1, 3}
    assert abs(np.mean(np.equal(drawn, 1)) - 0.625) < 0.08


def test_the_script_prints_the_text(full_device, example, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["generate_text.py", "--tokens", "1", "--top-p", "0"])
    example["main"]()
    assert capsys.readouterr().out == f"{example['PROMPT']} a\n"
