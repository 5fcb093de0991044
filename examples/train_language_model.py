"""Train a small network to predict each byte of a text from the few before it.

    python examples/train_language_model.py README.md --steps 1000

It has an embedding, a hidden layer and dropout. A whole step is one fused function: it draws a batch, takes the
gradient and updates the weights. With no file given, it learns its own source.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import krnl

SYMBOLS, CONTEXT, EMBEDDING, HIDDEN = 256, 4, 16, 128
BATCH, DROPOUT, RATE = 128, 0.1, 0.5

Weights = dict[str, krnl.Array]


def new_weights(rng: krnl.random.Generator) -> Weights:
    def normal(rows: int, columns: int, scale: float) -> krnl.Array:
        return scale * rng.standard_normal((rows, columns), dtype="f32")

    return {
        "embedding": normal(SYMBOLS, EMBEDDING, 1),
        "hidden": normal(CONTEXT * EMBEDDING, HIDDEN, (CONTEXT * EMBEDDING) ** -0.5),
        "output": normal(HIDDEN, SYMBOLS, 0.01),
        "bias": krnl.zeros(SYMBOLS, "f32"),
    }


def dropout(x: krnl.Array, rng: krnl.random.Generator) -> krnl.Array:
    return krnl.where(rng.random(x.shape, dtype="f32") < DROPOUT, 0, x / (1 - DROPOUT))


def loss(weights: Weights, batch: krnl.Array, rng: krnl.random.Generator) -> krnl.Array:
    """The cross-entropy of each row's last byte, given the others."""
    # Checking the indices would wait for the device, and clipping them does not.
    x = krnl.take(weights["embedding"], batch[:, :-1], axis=0, mode="clip").reshape(len(batch), -1)
    hidden = dropout(krnl.relu(x @ weights["hidden"]), rng)
    scores = krnl.log_softmax(hidden @ weights["output"] + weights["bias"])
    return -krnl.where(batch[:, -1:] == krnl.arange(SYMBOLS), scores, 0).sum() / len(batch)


@krnl.fuse
def step(weights: Weights, text: krnl.Array, rng: krnl.random.Generator) -> tuple[Weights, krnl.Array]:
    windows = krnl.sliding_window_view(text, CONTEXT + 1)
    batch = krnl.take(windows, rng.integers(len(windows), size=BATCH), axis=0, mode="clip")
    value, gradients = krnl.value_and_grad(loss)(weights, batch, rng)
    return {name: weights[name] - RATE * gradients[name] for name in weights}, value


def train(data: bytes, steps: int, seed: int = 0) -> Iterator[krnl.Array]:
    """Yield the loss of each step. It stays on the device, so only reading it waits."""
    rng = krnl.random.default_rng(seed)
    text, weights = krnl.asarray(list(data), "u8"), new_weights(rng)
    for _ in range(steps):
        weights, value = step(weights, text, rng)
        yield value


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a small language model, and print its loss.")
    parser.add_argument("file", nargs="?", type=Path, default=Path(__file__))
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    for number, value in enumerate(train(arguments.file.read_bytes(), arguments.steps, arguments.seed), start=1):
        if number in (1, arguments.steps) or number % 50 == 0:
            print(f"step {number:5}  loss {value:.3f}")


if __name__ == "__main__":
    main()
