"""The example beside the same model in PyTorch. Both take it from the Hugging Face Hub."""

import runpy

import numpy as np
import pytest

from tests.support import ROOT, run_python

pytestmark = [pytest.mark.slow, pytest.mark.toolchain]
SCRIPT = ROOT / "examples" / "sentence_embeddings.py"
BATCHES = [
    ["A cat sleeps on the sofa.", "", "Wer weiß, ob 猫 naïve sind? " * 3, "Yes"],
    ["The same shapes, but other words.", "So this is not traced again. " * 4, "?", "No"],
    ["This goes on for longer than the model reads. " * 40],
]


def test_the_embeddings_are_pytorchs(full_device):
    import torch
    import transformers

    example = runpy.run_path(str(SCRIPT))
    encoder = example["Encoder"]()
    tokenizer = transformers.AutoTokenizer.from_pretrained(example["MODEL"])
    model = transformers.AutoModel.from_pretrained(example["MODEL"]).eval()
    for sentences in BATCHES:
        batch = tokenizer(sentences, padding=True, truncation=True, max_length=256, return_tensors="pt")
        with torch.no_grad():
            states, mask = model(**batch).last_hidden_state, batch["attention_mask"][..., None]
        wanted = torch.nn.functional.normalize((states * mask).sum(1) / mask.sum(1))
        np.testing.assert_allclose(encoder(sentences).numpy(), wanted.numpy(), rtol=0, atol=1e-5, strict=True)


@pytest.mark.device
def test_the_script_runs_without_pytorch():
    printed = run_python(
        f"""
        import runpy, sys
        sys.modules["torch"] = sys.modules["transformers"] = None
        runpy.run_path({str(SCRIPT)!r}, run_name="__main__")
        """
    )
    (line,) = (line for line in printed.splitlines() if line.endswith("on the sofa."))
    itself, kitten, rates = map(float, line.split()[:3])
    assert itself == 1 > kitten > 0.4 > rates
