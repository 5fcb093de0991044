"""The functions of other libraries that do what krnl's ops do, for benchmarks and accuracy tables."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.special

from krnl._table.op import Op

Function = Callable[..., Any]


def cuda_torch() -> Any:
    """PyTorch, if it is installed and has a CUDA device; otherwise None."""
    try:
        torch = importlib.import_module("torch")
    except ImportError:
        return None
    return torch if torch.cuda.is_available() else None


def cuda_cupy() -> Any:
    """CuPy, if it is installed and has a CUDA device; otherwise None."""
    try:
        cupy = importlib.import_module("cupy")
    except ImportError:
        return None
    return cupy if cupy.cuda.is_available() else None


def torch_function(torch: Any, op: Op) -> Function | None:
    """Return PyTorch's single kernel for an op, or None. It takes the inputs and then the parameters, by position."""
    functional = torch.nn.functional
    renamed: dict[str, Function] = {
        "cube": lambda x: torch.pow(x, 3),
        "equal": torch.eq,
        "gelu_tanh": lambda x: functional.gelu(x, approximate="tanh"),
        "mult2": lambda x: x * 2,
        "powi": torch.pow,
        "step": lambda x: torch.heaviside(x, x.new_zeros(())),
    }
    return renamed[op.name] if op.name in renamed else by_name(op, functional, torch, torch.special)


def numpy_function(op: Op) -> Function | None:
    if op.name == "gelu":
        return lambda x: x * scipy.special.ndtr(x)
    return None if op.parameters else by_name(op, np, scipy.special)


def by_name(op: Op, *modules: Any) -> Function | None:
    found = (getattr(module, name, None) for module in modules for name in (op.name, *op.aliases))
    return next((function for function in found if callable(function)), None)
