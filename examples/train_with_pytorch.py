"""Train a small GPT in plain PyTorch on any Vulkan GPU, and let it continue a text.

    pip install torch
    python examples/train_with_pytorch.py README.md --steps 1000

Only the import of `krnl.torch` and the name "krnl" are particular to krnl. With no file, it learns its own source.
"""

import argparse
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

import krnl.torch  # noqa: F401

SYMBOLS, CONTEXT, WIDTH, HEADS, LAYERS = 256, 32, 64, 4, 2
BATCH, RATE = 8, 3e-3


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.projection = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.projection(mixed.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class GPT(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.symbols, self.positions = nn.Embedding(SYMBOLS, WIDTH), nn.Parameter(torch.zeros(CONTEXT, WIDTH))
        self.layers = nn.Sequential(*(Block() for _ in range(LAYERS)), nn.LayerNorm(WIDTH), nn.Linear(WIDTH, SYMBOLS))

    def forward(self, text: Tensor) -> Tensor:
        """The scores of the byte that follows each one."""
        return self.layers(self.symbols(text) + self.positions[: text.shape[1]])

    def loss(self, batch: Tensor) -> Tensor:
        return functional.cross_entropy(self(batch[:, :-1]).flatten(0, 1), batch[:, 1:].flatten())


def train(model: GPT, data: bytes, steps: int, compiled: bool) -> list[float]:
    """Return the loss of each step."""
    windows = torch.tensor(list(data)).unfold(0, CONTEXT + 1, 1)
    optimizer = torch.optim.AdamW(model.parameters(), RATE)
    loss_of = torch.compile(model.loss, backend="krnl") if compiled else model.loss
    losses = []
    for _ in (bar := trange(steps, unit="step")):
        loss = loss_of(windows[torch.randint(len(windows), (BATCH,))].to(model.positions.device))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
        bar.set_postfix(loss=f"{losses[-1]:.3f}", refresh=False)
    return losses


@torch.no_grad()
def continued(model: GPT, start: bytes, count: int) -> bytes:
    text = torch.tensor([list(start)], device=model.positions.device)
    for _ in range(count):
        text = torch.cat([text, model(text[:, -CONTEXT:])[:, -1].softmax(-1).multinomial(1)], 1)
    return bytes(text[0].tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", nargs="?", type=Path, default=Path(__file__))
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--sample", type=int, default=100, metavar="BYTES", help="how much text to write at the end")
    parser.add_argument("--eager", action="store_true", help="do without torch.compile")
    options = parser.parse_args()
    if len(data := options.file.read_bytes()) <= CONTEXT:
        parser.error(f"the file must have more than {CONTEXT} bytes")
    torch.manual_seed(0)
    model = GPT().to("krnl")
    train(model, data, options.steps, compiled=not options.eager)
    print(continued(model, data[:CONTEXT], options.sample).decode(errors="replace"))


if __name__ == "__main__":
    main()
