"""Measures models of `transformers` on the PyTorch device, eager and compiled, beside eager CUDA if there is one.

    python -m tools.bench.torch_models [FAMILY ...] [--match "32 of"] [--json FILE] [--markdown FILE]

The weights are random, in f32, and TF32 is off. A ratio is the speed, or the peak memory, over CUDA's.
"""

from __future__ import annotations

import gc
import importlib
import json
import os
import re
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import krnl
from krnl._cli.timing import seconds_per_call
from tools import pages

from . import device_costs, runner
from .libraries import join_background

_FAMILIES = ("bert", "gpt2", "resnet")
_HEADER = ["Model", "Mode", "First, s", "Steady, ms", "Peak, MB", "Speed", "Target", "Memory"]
_WIDTHS = -34, *[10] * 7
_EAGER_SHARE = 0.7  # Of a large case's target.


class Case(NamedTuple):
    family: str
    title: str
    model: Callable[[], Any]
    inputs: dict[str, Any]  # With labels, the gradients are taken too.
    targets: dict[str, float]  # By mode.


class Row(NamedTuple):
    title: str
    mode: str
    first_seconds: float
    seconds: float
    peak_bytes: int
    target: float | None
    agrees: bool  # With the case's first row.

    def cells(self, first: Row) -> list[str]:
        figures = f"{self.first_seconds:.1f}", f"{self.seconds * 1e3:.2f}", f"{self.peak_bytes / 1e6:.0f}"
        ratios = first.seconds / self.seconds, self.target, self.peak_bytes / first.peak_bytes
        shown = map(runner.times, ratios) if first.mode == "cuda" else [""] * len(ratios)
        return [self.title, self.mode + " (disagrees)" * (not self.agrees), *figures, *shown]


def cases(torch: Any, transformers: Any, shrink: int) -> list[Case]:
    """`shrink` divides the batches, the lengths, the depths and GPT-2's vocabulary."""

    def less(count: int) -> int:
        return max(count // shrink, 1)

    def targets(compiled: float) -> dict[str, float]:
        return {"compiled": compiled, "eager": compiled * _EAGER_SHARE}

    def bert() -> Any:
        return transformers.BertModel(transformers.BertConfig(num_hidden_layers=less(12)))

    def gpt2() -> Any:
        sizes = {"n_layer": less(12), "vocab_size": less(50_257), "bos_token_id": 0, "eos_token_id": 0}
        return transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes, use_cache=False))

    def resnet() -> Any:
        config = transformers.ResNetConfig(depths=list(map(less, (3, 4, 6, 3))), num_labels=1000)
        return transformers.ResNetForImageClassification(config)

    short, long, text = (torch.randint(less(30_000), (less(n), less(m))) for n, m in ((1, 32), (32, 128), (8, 512)))
    images = torch.randn(less(64), 3, side := max(less(224), 32), side)
    found = [
        ("bert", "BERT-base, {} of {}", bert, {"input_ids": short}, {"compiled": 1.5}),
        ("bert", "BERT-base, {} of {}", bert, {"input_ids": long}, targets(0.7)),
        ("gpt2", "GPT-2 with backward, {} of {}", gpt2, {"input_ids": text, "labels": text}, targets(0.6)),
        ("resnet", "ResNet-50, {} of {} × {} × {}", resnet, {"pixel_values": images}, targets(0.5)),
    ]
    return [
        Case(name, title.format(*next(iter(x.values())).shape), make, x, aims) for name, title, make, x, aims in found
    ]


def peak_bytes(torch: Any, place: str, call: Callable[[], object]) -> int:
    """The most that tensors held during a call, with the weights."""
    if place == "krnl":
        return device_costs.peak_bytes(krnl.default_device(), call)
    torch.cuda.reset_peak_memory_stats()
    call()
    return int(torch.cuda.max_memory_allocated())


def measure(torch: Any, case: Case, mode: str, shows_kernels: bool) -> tuple[float, float, int, Any]:
    """The first and the steady seconds, the peak memory, and a sample of the result."""
    place, trains = "cuda" if mode == "cuda" else "krnl", "labels" in case.inputs
    torch.manual_seed(0)
    model, wait = case.model().eval().to(place), getattr(torch, place).synchronize
    inputs = {name: x.to(place) for name, x in case.inputs.items()}
    forward = torch.compile(model, backend="krnl") if mode == "compiled" else model

    def call() -> Any:
        model.zero_grad()
        with torch.set_grad_enabled(trains):
            result = forward(**inputs)[0]
        if trains:
            result.backward()
        return next(model.parameters()).grad if trains else result

    wait()
    start = time.perf_counter()
    call()
    wait()
    first_seconds = time.perf_counter() - start
    for _ in range(3):  # Plain calls are merged, and graphs captured, once they repeat.
        call()
    join_background()
    seconds = seconds_per_call(call, wait)
    if shows_kernels and place == "krnl":
        device_costs.print_kernels(krnl.default_device(), call)
    return first_seconds, seconds, peak_bytes(torch, place, call), call().flatten()[:4096].cpu().numpy()


def main(arguments: Sequence[str] | None = None) -> None:
    options = runner.parser(__doc__, _FAMILIES).parse_args(arguments)
    if options.driver:
        os.environ["KRNL_DRIVER"] = options.driver
    try:
        torch, transformers = map(importlib.import_module, ("torch", "transformers"))
    except ImportError as error:
        sys.exit(f"this benchmark needs PyTorch and transformers in the environment: {error}")
    torch.manual_seed(0)
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    with runner.short_errors():
        name, every = krnl.default_device().name, cases(torch, transformers, runner.shrink_of(options))
    chosen = [x for x in every if x.family in (options.families or _FAMILIES) and re.search(options.match, x.title)]
    print(f"{name}\n\n{runner.line(_HEADER, _WIDTHS)}" if chosen else sys.exit("no case matches"))

    rows: list[Row] = []
    firsts: dict[int, tuple[Row, Any]] = {}
    lines = []
    # CUDA goes first: once krnl's device is registered, PyTorch no longer takes CUDA for its accelerator.
    for mode in ["cuda"] * torch.cuda.is_available() + ["eager", "compiled"]:
        if mode == "eager":
            torch.cuda.empty_cache()
            importlib.import_module("krnl.torch")
        for at, case in enumerate(chosen):
            first_seconds, seconds, peak, sample = measure(torch, case, mode, options.kernels)
            agrees = at not in firsts or runner.is_close(sample, firsts[at][1], runner.TOLERANCES["f32"])
            rows.append(row := Row(case.title, mode, first_seconds, seconds, peak, case.targets.get(mode), agrees))
            lines.append(row.cells(firsts.setdefault(at, (row, sample))[0]))
            print(runner.line(lines[-1], _WIDTHS), flush=True)
            if options.json:
                options.json.write_text(json.dumps({"device": name, "models": [x._asdict() for x in rows]}, indent=1))
            torch.compiler.reset()  # Or the second shape of a model would be compiled as a dynamic one.
            gc.collect()
    if options.markdown:
        options.markdown.write_text(f"{name}\n\n{pages.table(_HEADER, lines)}\n", encoding="utf-8")
    if not all(row.agrees for row in rows):
        sys.exit("some results disagree; see above")


if __name__ == "__main__":
    main()
