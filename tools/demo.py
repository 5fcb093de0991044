"""Runs ops, a matrix product and whole programs through Kompute on the best device, and checks them against NumPy."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

import krnl
from krnl import _table
from krnl._cli import plain_warnings
from krnl._cli.timing import seconds_per_call
from tools import peers
from tools.bench import program_cases

OPS = ("neg", "exp", "tanh", "gelu")
CHECKED = 1 << 20
TOLERANCES = {"float32": 1e-4, "bfloat16": 2**-7}


class Row(NamedTuple):
    work: str
    dtype: str
    error: float
    seconds: float
    note: str


def seconds(call: Callable[[], object]) -> float:
    return seconds_per_call(call, krnl.synchronize)


def error_of(got: krnl.Array, wanted: Any) -> float:
    """Relative to the largest element, since a sum's terms may cancel."""
    return float(np.abs(got.numpy() - wanted).max() / np.abs(wanted).max())


def ops(power: int) -> Iterator[Row]:
    values = np.random.default_rng(0).standard_normal(1 << power, np.float32)
    for dtype in (krnl.float32, krnl.bfloat16):
        x = krnl.asarray(values, dtype)
        exact_input = x.numpy()[:CHECKED].astype(np.float64)
        for name in OPS:
            formula = peers.numpy_function(_table.builtin()[name])
            assert formula
            call = functools.partial(getattr(krnl, name), x)
            wanted = formula(exact_input)
            error = np.abs(call().numpy()[:CHECKED].astype(np.float64) - wanted) / np.maximum(np.abs(wanted), 1e-30)
            taken = seconds(call)
            speed = f"{2 * x.nbytes / taken / 1e9:.1f} GB/s"
            yield Row(f"{name} of 2^{power} values", dtype.name, error.max(), taken, speed)


def matmul(side: int) -> Row:
    a, b = np.random.default_rng(0).standard_normal((2, side, side), np.float32)
    x, y = krnl.asarray(a), krnl.asarray(b)
    error = error_of((x @ y)[::16], a[::16].astype(np.float64) @ b)
    taken = seconds(lambda: x @ y)
    return Row(f"matmul of {side} x {side}", "float32", error, taken, f"{2 * side**3 / taken / 1e9:.1f} GFLOP/s")


def program(work: str, prepare: Callable[[Any, int], program_cases.Run], size: int) -> Row:
    """One source runs on krnl, on NumPy for its time, and on NumPy in f64 for the right results."""
    in_f64 = SimpleNamespace(**vars(np) | {"asarray": np.float64})
    ours, numpys, exact = (prepare(xp, size) for xp in (krnl, np, in_f64))
    error = np.max([error_of(got, wanted) for got, wanted in zip(ours(), exact(), strict=True)])
    note = f"NumPy takes {seconds_per_call(numpys, lambda: None) * 1e3:.1f} ms"
    return Row(work.format(size), "float32", error, seconds(ours), note)


def rows(is_small: bool) -> Iterator[Row]:
    yield from ops(20 if is_small else 26)
    yield matmul(256 if is_small else 4096)
    yield program("k-means of {:,} points", program_cases.k_means, 10_000 if is_small else 500_000)
    yield program("gravity of {:,} bodies", program_cases.n_body, 256 if is_small else 2048)


def main() -> None:
    with krnl.Device(driver="kompute") as device:
        is_cpu = any(info.name == device.name and info.kind == "cpu" for info in krnl.devices())
        print(f"device  {device.name}\ndriver  {device.driver}\n")
        print(f"{'work':28}{'dtype':10}{'error against NumPy':>20}{'ms':>9}")
        for row in rows(is_small=is_cpu):
            print(f"{row.work:28}{row.dtype:10}{row.error:20.1e}{row.seconds * 1e3:9.2f}   {row.note}", flush=True)
            if not row.error <= TOLERANCES[row.dtype]:
                raise SystemExit("That result is wrong. `make selftest` checks the device.")


if __name__ == "__main__":
    try:
        with plain_warnings():
            main()
    except krnl.KrnlError as error:
        raise SystemExit(f"krnl: {error}") from None
