"""Run PyTorch's OpInfo samples in f32 on the krnl device, and compare results and gradients with the CPU's.

Outcomes are kept in a file, so a sweep can go on where it stopped. See `python -m tools.opinfo --help`.
"""

from __future__ import annotations

import argparse
import collections
import json
import math
import random
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch.testing._internal.common_methods_invocations import op_db

import krnl.torch  # noqa: F401
from tools import pages

RELATIVE, ABSOLUTE = 1e-4, 1e-5  # The second is scaled by the largest finite element, if that is above 1.
LOOSE = 1e-3  # Both bounds of PyTorch's own comparison of devices.
# From the best to the worst. An op has the worst outcome of its samples.
OUTCOMES = {
    "pass": "values and gradients agree",
    "close": "they agree only within the 1e-3 that PyTorch allows between devices",
    "shapes": "the values are random or unset; shapes and dtypes agree",
    "no gradient": "values agree, and a backward op raises `NotImplementedError`",
    "missing": "raises `NotImplementedError`",
    "error": "raises another error",
    "wrong": "a value, a shape or a dtype differs",
}
_UNSET = {"empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"}
_FREE_SIGNS = {"linalg.eigh", "linalg.svd", "svd"}  # Their samples say which part of the vectors is unique.


class Outcome(NamedTuple):
    kind: str
    detail: str = ""


def ops() -> dict[str, Any]:
    """The OpInfos that take f32 on the CPU. Those of the jiterator are for CUDA alone."""
    found = {op.full_name: op for op in op_db if torch.float32 in op.supported_dtypes("cpu")}
    return {name: op for name, op in found.items() if not name.startswith("jiterator")}


def check(op: Any, count: int, seed: int = 0) -> Outcome:
    """The worst outcome among so many of an op's samples, chosen by the seed."""
    torch.manual_seed(seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        samples = list(op.sample_inputs("cpu", torch.float32, requires_grad=op.supports_autograd))
        chosen = random.Random(seed).sample(range(len(samples)), min(count, len(samples)))
        outcomes = []
        for at in chosen:
            if outcome := _compare(op, samples[at]):
                outcomes.append(outcome._replace(detail=outcome.detail and f"sample {at}: {outcome.detail[:300]}"))
    return max(outcomes, key=lambda x: list(OUTCOMES).index(x.kind), default=Outcome("error", "no sample ran"))


def _compare(op: Any, sample: Any) -> Outcome | None:
    """None if the CPU itself refuses the sample."""
    given = (sample.input, sample.args, sample.kwargs)
    on_cpu, on_device = (_mapped(_mover(device), given) for device in ("cpu", "krnl"))
    if op.name == "tensor_split":  # Its indices must be on the CPU.
        on_device = (on_device[0], *on_cpu[1:])

    def run(*arguments: Any, **keywords: Any) -> Any:
        results = op(*arguments, **keywords)
        return sample.output_process_fn_grad(results) if op.name in _FREE_SIGNS else results

    try:
        expected, is_random = _run_on_cpu(run, on_cpu)
    except Exception:
        return None
    stage = "missing"
    try:
        actual = list(_leaves(run(on_device[0], *on_device[1], **on_device[2])))
        has_values = not is_random and op.name not in _UNSET
        if (mismatch := _mismatch(actual, expected, has_values)) and mismatch.kind == "wrong":
            return mismatch
        stage = "no gradient"
        places = [at for at, x in enumerate(expected) if isinstance(x, torch.Tensor) and x.requires_grad]
        if places and any(_is_differentiated(x) for x in _leaves(on_cpu)):
            cotangents = [torch.randn(expected[at].shape, dtype=expected[at].dtype) for at in places]
            try:
                wanted = _gradients([expected[at] for at in places], on_cpu, cotangents)
            except RuntimeError:
                return mismatch or Outcome("pass" if has_values else "shapes")
            if not all(actual[at].requires_grad for at in places):
                return Outcome("wrong", "a result has no gradient")
            found = _gradients([actual[at] for at in places], on_device, cotangents)
            if other := _mismatch(found, wanted, has_values):
                return other._replace(detail=f"gradient: {other.detail}")
    except NotImplementedError as error:
        return Outcome(stage, str(error).partition(";")[0])
    except Exception as error:
        return Outcome("error", f"{type(error).__name__}: {error}")
    return mismatch or Outcome("pass" if has_values else "shapes")


def _run_on_cpu(op: Any, given: Any) -> tuple[list[Any], bool]:
    """The results, and whether they used random numbers. OpInfo's wrapper would hide that by restoring the state."""
    calls = _RandomCalls()
    with calls:
        results = op(given[0], *given[1], **given[2])
    return list(_leaves(results)), calls.were_made


class _RandomCalls(torch.utils._python_dispatch.TorchDispatchMode):  # type: ignore[misc]
    were_made = False

    def __torch_dispatch__(self, op: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        before = torch.get_rng_state()
        result = op(*arguments, **(keywords or {}))
        self.were_made |= not torch.equal(before, torch.get_rng_state())
        return result


def _mover(device: str) -> Callable[[Any], Any]:
    def moved(x: Any) -> Any:
        if isinstance(x, str | torch.device) and str(x) == "cpu":
            return device
        if not isinstance(x, torch.Tensor) or x.layout is not torch.strided or x.is_complex():
            return x
        # The whole storage goes along, so that the strides and the offset stay.
        whole = torch.empty(0, dtype=x.dtype).set_(x.untyped_storage()).to(device, copy=True)
        return whole.as_strided(x.shape, x.stride(), x.storage_offset()).detach().requires_grad_(x.requires_grad)

    return moved


def _mapped(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _mapped(function, x) for key, x in value.items()}
    return type(value)(_mapped(function, x) for x in value) if type(value) in (list, tuple) else function(value)


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple | dict):
        for x in value.values() if isinstance(value, dict) else value:
            yield from _leaves(x)
    else:
        yield value


def _is_differentiated(x: Any) -> bool:
    return isinstance(x, torch.Tensor) and x.requires_grad


def _gradients(outputs: list[Any], given: Any, cotangents: list[Any]) -> list[Any]:
    inputs = list(filter(_is_differentiated, _leaves(given)))
    cotangents = [cotangent.to(output.device) for cotangent, output in zip(cotangents, outputs, strict=True)]
    return list(torch.autograd.grad(outputs, inputs, cotangents, allow_unused=True, materialize_grads=True))


def _mismatch(actual: list[Any], expected: list[Any], has_values: bool) -> Outcome | None:
    if not (difference := _difference(actual, expected, has_values, is_strict=True)):
        return None
    return Outcome("wrong" if _difference(actual, expected, has_values, is_strict=False) else "close", difference)


def _difference(actual: list[Any], expected: list[Any], has_values: bool, is_strict: bool) -> str:
    if len(actual) != len(expected):
        return f"{len(actual)} results, not {len(expected)}"
    for at, (x, y) in enumerate(zip(actual, expected, strict=True)):
        scale = 1.0
        if isinstance(y, torch.Tensor) and isinstance(x, torch.Tensor):
            x, y = x.detach().cpu(), y.detach()
            if not has_values:
                x, y = torch.zeros_like(x), torch.zeros_like(y)
            if y.is_floating_point() and y.numel() and y.layout is torch.strided:
                scale = max(scale, y.nan_to_num(0, 0, 0).abs().max().item())
        is_float = y.is_floating_point() if isinstance(y, torch.Tensor) else isinstance(y, float)
        rtol, atol = (RELATIVE, ABSOLUTE * scale) if is_strict else (LOOSE, LOOSE)
        try:
            torch.testing.assert_close(x, y, rtol=rtol * is_float, atol=atol * is_float, equal_nan=True)
        except AssertionError as error:
            return f"result {at}: {' '.join(str(error).split())}"
    return ""


def tally(outcomes: dict[str, Outcome]) -> str:
    counts = collections.Counter(outcome.kind for outcome in outcomes.values())
    rows = [(kind, str(counts[kind]), meaning) for kind, meaning in OUTCOMES.items()]
    return pages.table(("Outcome", "Ops", "Meaning"), [*rows, ("all", str(len(outcomes)), "")])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help="ops to run even if they have an outcome; by default all that have none"
    )
    parser.add_argument("--samples", type=int, default=sys.maxsize, help="the most samples of each op; by default all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--again", nargs="+", default=[], choices=OUTCOMES, help="also run the ops with these outcomes")
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no op after this time")
    parser.add_argument(
        "--file", type=Path, default=pages.ROOT / "build" / "opinfo.json", help="where outcomes are kept"
    )
    parser.add_argument("--write-docs", action="store_true", help="put the tally into docs/torch.md")
    options, known = parser.parse_args(), ops()
    if unknown := set(options.names) - known.keys():
        parser.error(f"no OpInfo is named {', '.join(sorted(unknown))}")

    kept = json.loads(options.file.read_text(encoding="utf-8")) if options.file.exists() else {}
    outcomes, end = {name: Outcome(*each) for name, each in kept.items()}, time.monotonic() + options.seconds
    options.file.parent.mkdir(parents=True, exist_ok=True)
    again = [name for name, outcome in outcomes.items() if outcome.kind in options.again]
    for name in again + (options.names or [name for name in known if name not in outcomes]):
        if time.monotonic() > end:
            break
        outcomes[name] = Outcome("error", "the process ended")  # This stays if it does.
        options.file.write_text(json.dumps(outcomes), encoding="utf-8")
        outcomes[name] = outcome = check(known[name], options.samples, options.seed)
        options.file.write_text(json.dumps(outcomes), encoding="utf-8")
        if outcome.detail:
            print(f"{name}: {outcome.kind}: {outcome.detail}", flush=True)
    print(tally(outcomes))
    if left := len(known.keys() - outcomes.keys()):
        raise SystemExit(f"{left} ops have not run yet")
    if options.write_docs:
        pages.write_part(pages.ROOT / "docs" / "torch.md", "opinfo", tally(outcomes))


if __name__ == "__main__":
    main()
