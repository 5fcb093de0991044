"""Sentence embeddings with all-MiniLM-L6-v2, a six-layer BERT, straight from its safetensors.

    pip install huggingface_hub tokenizers
    python examples/sentence_embeddings.py "A cat sleeps." "The kitten naps." "Rates rose again."

It prints how alike each two sentences are. The first run downloads the model, which has 90 MB.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import huggingface_hub
from tokenizers import Tokenizer

import krnl

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 256  # The model's authors cut longer texts here.
SENTENCES = ["A cat sleeps on the sofa.", "The kitten is having a nap.", "Interest rates rose again."]


class Encoder:
    """Turns sentences into vectors of length 1, whose dot products say how alike their meanings are."""

    def __init__(self, model: str = MODEL) -> None:
        self.config = json.loads(find(model, "config.json").read_text(encoding="utf-8"))
        self.weights: dict[str, krnl.Array] = krnl.load(find(model, "model.safetensors"))
        self.tokenizer = Tokenizer.from_file(str(find(model, "tokenizer.json")))
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.tokenizer.enable_padding(pad_to_multiple_of=16)  # Each new shape is traced anew, so keep them few.

    def __call__(self, sentences: Sequence[str]) -> krnl.Array:
        batch = self.tokenizer.encode_batch(list(sentences))
        tokens = krnl.asarray([each.ids for each in batch], "i32")
        is_real = krnl.asarray([each.attention_mask for each in batch], "bool")
        return self.encode(tokens, is_real)

    @krnl.fuse
    def encode(self, tokens: krnl.Array, is_real: krnl.Array) -> krnl.Array:
        """From (sentences, tokens) to (sentences, features). `is_real` is False where a sentence is padded."""
        x = self.embed(tokens)
        for index in range(self.config["num_hidden_layers"]):
            x = self.layer(f"encoder.layer.{index}", x, is_real)
        total = krnl.where(is_real[:, :, None], x, 0).sum(axis=1)
        return total / krnl.sqrt(krnl.square(total).sum(axis=1, keepdims=True))

    def embed(self, tokens: krnl.Array) -> krnl.Array:
        words = krnl.take(self.weights["embeddings.word_embeddings.weight"], tokens, axis=0, mode="clip")
        segment = self.weights["embeddings.token_type_embeddings.weight"][0]
        places = self.weights["embeddings.position_embeddings.weight"][: tokens.shape[1]]
        return self.norm("embeddings.LayerNorm", words + segment + places)

    def layer(self, name: str, x: krnl.Array, is_real: krnl.Array) -> krnl.Array:
        attended = self.attend(f"{name}.attention.self", x, is_real)
        x = self.norm(f"{name}.attention.output.LayerNorm", x + self.linear(f"{name}.attention.output.dense", attended))
        hidden = krnl.gelu(self.linear(f"{name}.intermediate.dense", x))
        return self.norm(f"{name}.output.LayerNorm", x + self.linear(f"{name}.output.dense", hidden))

    def attend(self, name: str, x: krnl.Array, is_real: krnl.Array) -> krnl.Array:
        by_head = (*x.shape[:2], self.config["num_attention_heads"], -1)
        q, k, v = (
            self.linear(f"{name}.{part}", x).reshape(by_head).swapaxes(1, 2) for part in ("query", "key", "value")
        )
        heads = krnl.scaled_dot_product_attention(q, k, v, is_real[:, None, None, :])
        return heads.swapaxes(1, 2).reshape(x.shape)

    def linear(self, name: str, x: krnl.Array) -> krnl.Array:
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def norm(self, name: str, x: krnl.Array) -> krnl.Array:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return krnl.layer_norm(x, weight, bias, self.config["layer_norm_eps"])


def find(model: str, file: str) -> Path:
    """A file of a model that is a folder, or else a name on the Hugging Face Hub."""
    return Path(model, file) if Path(model).is_dir() else Path(huggingface_hub.hf_hub_download(model, file))


def main() -> None:
    parser = argparse.ArgumentParser(description="Print the cosine similarity of each two sentences.")
    parser.add_argument("sentences", nargs="*", default=SENTENCES)
    parser.add_argument("--model", default=MODEL, help="a BERT's folder, or its name on the Hugging Face Hub")
    arguments = parser.parse_args()

    vectors = Encoder(arguments.model)(arguments.sentences)
    for sentence, row in zip(arguments.sentences, (vectors @ vectors.T).tolist(), strict=True):
        print(*(f"{similarity:5.2f}" for similarity in row), "", sentence)


if __name__ == "__main__":
    main()
