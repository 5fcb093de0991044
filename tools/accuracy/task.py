"""One op in one dtype, as a worker process measures it."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np

import krnl
from krnl import _table
from krnl._base.dtypes import DTYPES_BY_NAME, F32, F64, DType
from krnl._table.op import Op
from tools import peers

from . import exhaustive, measure
from .reference import all_references


def run(task: tuple[str, str, argparse.Namespace]) -> dict[str, Any]:
    name, dtype_name, options = task
    op, reference, dtype = _table.builtin()[name], all_references()[name], DTYPES_BY_NAME[dtype_name]
    torch = peers.cuda_torch() if options.torch or options.exhaustive else None
    if torch is None and (options.torch or options.exhaustive):
        raise krnl.KrnlError("--torch and --exhaustive need PyTorch and a CUDA device")
    theirs = torch and peers.torch_function(torch, op)

    points = options.points // 256 if dtype is F64 else options.points
    operands = measure.operands_for(op, reference, dtype, points, options.seed)
    if options.exhaustive and dtype is F32 and len(operands) == 1:
        operands = [np.concatenate([operands[0], exhaustive.hardest_inputs(torch, op, reference, theirs)])]
    worst = measure.measure(op, reference, dtype, operands, theirs and _on_numpy(torch, theirs, op, dtype))
    return {
        "op": name,
        "dtype": dtype_name,
        "holds": worst.share <= 1,
        "worst": str(worst),
        "largest": worst.largest,
        "peer": worst.peer_largest,
    }


def _on_numpy(torch: Any, function: peers.Function, op: Op, dtype: DType) -> Callable[..., Any]:
    def on_numpy(*arguments: Any) -> Any:
        inputs, values = arguments[: len(op.inputs)], arguments[len(op.inputs) :]
        # As bits, since PyTorch cannot read NumPy's bf16.
        bits = (torch.from_numpy(x.view(f"int{dtype.bits}")).cuda() for x in inputs)
        return function(*(x.view(getattr(torch, dtype.numpy_name)) for x in bits), *values).double().cpu().numpy()

    return on_numpy
