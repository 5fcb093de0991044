"""Text generation with distilgpt2, a six-layer GPT-2, straight from its safetensors.

    pip install huggingface_hub tokenizers
    python examples/generate_text.py "The best thing about a GPU is" --tokens 40

The last token, its position, the cache of keys and values and the random state all stay on the device. So a token
costs Python one replay, and one wait to read it. The first run downloads the model, which has 350 MB.
"""

import argparse
import itertools
import json
from collections.abc import Iterator
from pathlib import Path

import huggingface_hub
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

import krnl

MODEL = "distilbert/distilgpt2"
PROMPT = "Once upon a time, there was"

Cache = list[krnl.Array]  # For each layer, its keys and values: (2, heads, positions, size).


class GPT2:
    def __init__(self, model: str = MODEL) -> None:
        self.config = json.loads(find(model, "config.json").read_text(encoding="utf-8"))
        self.tokenizer = Tokenizer.from_file(str(find(model, "tokenizer.json")))
        weights = krnl.load(find(model, "model.safetensors"))
        self.weights = {name.removeprefix("transformer."): weight for name, weight in weights.items()}

    def new_cache(self, length: int) -> Cache:
        if length > self.config["n_positions"]:
            raise ValueError(f"the model reads at most {self.config['n_positions']} tokens, not {length}")
        heads = self.config["n_head"]
        shape = (2, heads, length, self.config["n_embd"] // heads)
        return [krnl.zeros(shape, "f32") for _ in range(self.config["n_layer"])]

    @krnl.fuse
    def logits(self, tokens: krnl.Array, positions: krnl.Array, cache: Cache) -> krnl.Array:
        """Add some tokens to the cache, and score each token that could follow the last of them."""
        words, places = self.weights["wte.weight"], self.weights["wpe.weight"]
        # Checking the indices would wait for the device, and clipping them does not.
        x = krnl.take(words, tokens, axis=0, mode="clip") + krnl.take(places, positions, axis=0, mode="clip")
        for index, past in enumerate(cache):
            x = x + self.attend(f"h.{index}.attn", self.norm(f"h.{index}.ln_1", x), positions, past)
            hidden = krnl.gelu_tanh(self.linear(f"h.{index}.mlp.c_fc", self.norm(f"h.{index}.ln_2", x)))
            x = x + self.linear(f"h.{index}.mlp.c_proj", hidden)
        return words @ self.norm("ln_f", x[-1])

    def attend(self, name: str, x: krnl.Array, positions: krnl.Array, past: krnl.Array) -> krnl.Array:
        qkv = self.linear(f"{name}.c_attn", x).reshape(len(x), 3, self.config["n_head"], -1).transpose(1, 2, 0, 3)
        krnl.scatter(past, positions, qkv[1:], axis=2, mode="clip")
        is_visible = krnl.arange(past.shape[2]) <= positions[:, None]
        heads = krnl.scaled_dot_product_attention(qkv[0], past[0], past[1], is_visible)
        return self.linear(f"{name}.c_proj", heads.swapaxes(0, 1).reshape(x.shape))

    def linear(self, name: str, x: krnl.Array) -> krnl.Array:
        return x @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def norm(self, name: str, x: krnl.Array) -> krnl.Array:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return krnl.layer_norm(x, weight, bias, self.config["layer_norm_epsilon"])


@krnl.fuse
def sample(logits: krnl.Array, top_p: float, rng: krnl.random.Generator) -> krnl.Array:
    """Draw from the fewest tokens whose probabilities exceed `top_p` together. With 0, that is the likeliest alone."""
    probabilities, tokens = krnl.topk(krnl.softmax(logits), len(logits))
    kept = krnl.where(probabilities.cumsum() - probabilities <= top_p, probabilities, 0)
    return rng.choice(tokens, 1, p=kept / kept.sum())


def generate(model: GPT2, prompt: list[int], count: int, top_p: float = 0.9, seed: int | None = None) -> Iterator[int]:
    """Yield `count` tokens that follow the prompt."""
    rng = krnl.random.default_rng(seed)
    cache = model.new_cache(len(prompt) + count)
    token = sample(model.logits(krnl.asarray(prompt), krnl.arange(len(prompt)), cache), top_p, rng)
    position = krnl.asarray([len(prompt)])

    graph = None
    for remaining in reversed(range(count)):
        yield token.item()
        if remaining and graph:
            graph.replay()
        elif remaining:
            with krnl.capture() as graph:  # This runs the step too.
                token[...] = sample(model.logits(token, position, cache), top_p, rng)
                position += 1


def find(model: str, file: str) -> Path:
    """A file of a model that is a folder, or else a name on the Hugging Face Hub."""
    return Path(model, file) if Path(model).is_dir() else Path(huggingface_hub.hf_hub_download(model, file))


def main() -> None:
    parser = argparse.ArgumentParser(description="Continue a text.")
    parser.add_argument("prompt", nargs="?", default=PROMPT)
    parser.add_argument("--tokens", type=int, default=40, help="the most tokens to add")
    parser.add_argument("--top-p", type=float, default=0.9, help="the share of probability to draw from; 0 is greedy")
    parser.add_argument("--seed", type=int)
    parser.add_argument("--model", default=MODEL, help="a GPT-2's folder, or its name on the Hugging Face Hub")
    arguments = parser.parse_args()

    model = GPT2(arguments.model)
    prompt = model.tokenizer.encode(arguments.prompt).ids or [model.config["bos_token_id"]]
    tokens = generate(model, prompt, arguments.tokens, arguments.top_p, arguments.seed)
    stream = DecodeStream()  # A character may take several tokens.
    print(arguments.prompt, end="")
    for token in itertools.takewhile(lambda token: token != model.config["eos_token_id"], tokens):
        print(stream.step(model.tokenizer, token) or "", end="", flush=True)
    print()


if __name__ == "__main__":
    main()
