"""Runs a few ops through Kompute on the best device, and shows their error and speed."""

from __future__ import annotations

import functools

import numpy as np

import krnl
from krnl import _table
from krnl._cli import plain_warnings
from krnl._cli.timing import seconds_per_call
from tools import peers

OPS = ("neg", "exp", "tanh", "gelu")
CHECKED = 1 << 20


def main() -> None:
    device = krnl.Device(driver="kompute")
    is_cpu = any(info.name == device.name and info.kind == "cpu" for info in krnl.devices())
    values = np.random.default_rng(0).standard_normal(1 << (23 if is_cpu else 26), np.float32)
    print(f"device  {device.name}\ndriver  {device.driver}\ninput   {values.size:,} normal random values\n")
    print(f"{'op':6}{'dtype':10}{'relative error against NumPy':>30}{'GB/s':>10}")
    for dtype in (krnl.float32, krnl.bfloat16):
        x = krnl.asarray(values, dtype, device)
        exact_input = x.numpy()[:CHECKED].astype(np.float64)
        for name in OPS:
            formula = peers.numpy_function(_table.builtin()[name])
            assert formula
            call = functools.partial(getattr(krnl, name), x)
            wanted = formula(exact_input)
            error = np.abs(call().numpy()[:CHECKED].astype(np.float64) - wanted) / np.maximum(np.abs(wanted), 1e-30)
            speed = 2 * x.nbytes / seconds_per_call(call, device.synchronize) / 1e9
            print(f"{name:6}{dtype.name:10}{error.max():30.1e}{speed:10.1f}")


if __name__ == "__main__":
    try:
        with plain_warnings():
            main()
    except krnl.KrnlError as error:
        raise SystemExit(f"krnl: {error}") from None
