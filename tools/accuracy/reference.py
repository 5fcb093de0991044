"""What the right result of an op is, and where it is hard to get."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.special

from . import references


@dataclass(frozen=True)
class Reference:
    quick: Callable[..., Any]
    """(xp, *inputs, **parameters) on f64 arrays, where `xp` is a Namespace. It judges f32 and the halves,
    so it must not cancel; and zeros, infinities and NaN in every dtype, so its signs must be right."""
    exact: Callable[..., Any] | None = None
    """(*inputs, **parameters) on mpmath numbers, which judges f64. None if `quick` never rounds."""
    hard: Sequence[float | tuple[float, float]] = ()
    """Points whose neighbours are all tried, and intervals that are sampled densely, with both signs."""
    hard_operands: Callable[[np.random.Generator, int, np.dtype[Any]], Sequence[Any]] | None = None
    """For several inputs: (random, count, dtype) gives an array for each, of cases that are hard together."""
    is_arithmetic: bool = False
    """Whether a device that flushes may take its subnormal f32 and bf16 operands for zeros."""
    parameters: Sequence[Mapping[str, Any]] = ({},)
    """The calls to try. The first is also the one that is benchmarked."""


class Namespace:
    """Array functions by name, so that one formula runs on NumPy with SciPy and on PyTorch."""

    def __init__(self, *modules: Any) -> None:
        self._modules = modules

    def __getattr__(self, name: str) -> Any:
        for module in self._modules:
            if hasattr(module, name):
                return getattr(module, name)
        raise AttributeError(name)


NUMPY = Namespace(np, scipy.special)


def all_references() -> dict[str, Reference]:
    found: dict[str, Reference] = {}
    for module in pkgutil.iter_modules(references.__path__):
        found |= importlib.import_module(f"{references.__name__}.{module.name}").REFERENCES
    return found
