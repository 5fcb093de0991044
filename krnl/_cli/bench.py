"""`krnl bench`: a few ops, timed beside NumPy."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._base.dtypes import DType, to_dtype
from .._core import device as devices
from .._core.convert import asarray
from .._core.device import Device
from .._functions.table_ops import BUILTIN
from .._table.op import Op
from . import catalog
from .timing import seconds_per_call

HEADLINE = ("add", "exp", "tanh", "sigmoid", "sum")
_NUMPY_FORMULAS: dict[str, Callable[..., Any]] = {
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "relu": lambda x: np.maximum(x, 0),
}


def bench(names: Sequence[str], spelling: str, size: int, wanted_device: str | None) -> None:
    ops, dtype = [catalog.find(name) for name in names or HEADLINE], to_dtype(spelling)
    device, count = devices.resolve(wanted_device), max(size // dtype.size, 1)
    print(f"{device.name}, {device.driver} driver; {count:,} elements of {dtype}; GB/s count bytes read and written")
    print(f"{'op':14}{'krnl ms':>10}{'GB/s':>10}{'NumPy ms':>10}{'GB/s':>10}{'speed-up':>10}")
    for op in ops:
        moved, ours, theirs = _measure(op, dtype, count, device)
        line = f"{op.name:14}{ours * 1e3:10.3f}{moved / ours / 1e9:10.2f}"
        peer = f"{theirs * 1e3:10.3f}{moved / theirs / 1e9:10.2f}{theirs / ours:10.2f}" if theirs else f"{'-':>10}" * 3
        print(line + peer, flush=True)


def _measure(op: Op, dtype: DType, count: int, device: Device) -> tuple[int, float, float | None]:
    """The bytes that a call moves, and its seconds in krnl and, if that has the op, in NumPy."""
    random = np.random.default_rng(0)
    inputs = [
        asarray(random.uniform(*op.sample, count).astype(np.float32), (operand.dtype or dtype).name, device)
        for operand in op.inputs
        if operand.required
    ]
    values = [2 for parameter in op.parameters if parameter.required]
    call = functools.partial(BUILTIN[op.name], *inputs, *values, **({"axis": 0} if op.name == "prelu" else {}))
    moved = sum(x.nbytes for x in (*inputs, call()))
    ours = seconds_per_call(call, device.synchronize)
    twins = (getattr(np, name) for name in (op.name, *op.aliases) if hasattr(np, name))
    if (twin := _NUMPY_FORMULAS.get(op.name) or next(twins, None)) is None:
        return moved, ours, None
    with np.errstate(all="ignore"):
        return moved, ours, seconds_per_call(functools.partial(twin, *(x.numpy() for x in inputs)), lambda: None)
