"""The stages of a compiled graph. Each takes and gives tensors and numbers."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node

from ..._base.errors import OutOfMemoryError
from ..._core.array import Array, wrap
from ..._core.registry import ops
from ..._runtime import captures
from ..._transforms.fused import Fused
from ..._transforms.trace import current_trace
from . import nodes, private
from .orders import inverse
from .replay import Outcome, Replayer
from .tensors import NAME, device, result_tensor


class PlainStage:
    """One op that runs as it does in eager mode, with the nodes that take its result apart."""

    def __init__(self, group: Sequence[Node], results: Sequence[Node]) -> None:
        self.inputs, self.results, self._op = nodes.sources(group), results, group[0]
        target = self._op.target
        self._makes_new = private.is_overload(target) and not (target.is_view or private.schema(target).is_mutable)
        self._orders = [nodes.memory_order(x) for x in results]

    def run(self, arguments: Sequence[Any]) -> Sequence[Any]:
        values = dict(zip(self.inputs, arguments, strict=True))
        _, *results = nodes.resolved([self._op, *self.results], values, nodes.on_tensors)
        return list(map(_laid_out, results, self._orders)) if self._makes_new else results


class FusedStage:
    """A run of ops as one fused function of the table's entries."""

    def __init__(self, group: Sequence[Node], results: Sequence[Node]) -> None:
        self.inputs, self.results = nodes.sources(group), results
        self._orders = orders = [nodes.memory_order(x) for x in results]
        self._is_tensor = [isinstance(x.meta["val"], Tensor) for x in self.inputs]
        inputs = list(zip(self.inputs, self._is_tensor, strict=True))
        numbers_first = [x for wanted in (False, True) for x, is_tensor in inputs if is_tensor is wanted]

        def compute(numbers: tuple[Any, ...], *arrays: Array) -> tuple[list[Any], list[Array], int]:
            faults: list[Any] = []
            if trace := current_trace():
                trace.index_faults = faults
            values = dict(zip(numbers_first, (*numbers, *arrays), strict=True))
            made = nodes.resolved(group, values, nodes.on_arrays)
            found = [
                ops.transpose(values[x], order) if order else values[x]
                for x, order in zip(results, orders, strict=True)
            ]
            return found, list(map(wrap, faults)), sum(x.nbytes for x in made if type(x) is Array)

        self._replayer = Replayer(functools.partial(_outcome, Fused(compute, ["numbers"])))

    def run(self, arguments: Sequence[Any]) -> Sequence[Any]:
        tensors = [x for x, is_tensor in zip(arguments, self._is_tensor, strict=True) if is_tensor]
        numbers = tuple([x for x, is_tensor in zip(arguments, self._is_tensor, strict=True) if not is_tensor])
        try:
            with device():
                arrays, fault = self._replayer.run(numbers, tensors)
                taken: set[Any] = set()
                results = [
                    None if x is None else result_tensor(x, taken, order)
                    for x, order in zip(arrays, self._orders, strict=True)
                ]
        except OutOfMemoryError as error:
            raise torch.OutOfMemoryError(str(error)) from error
        if fault is not None and captures.current() is None and fault:
            raise IndexError("an index is out of range; run the model without torch.compile to see where")
        return results


def _outcome(function: Fused, *arguments: Any) -> Outcome:
    results, faults, size = function(*arguments)
    # Not fused: in one kernel with the clipping of strided indices, NVIDIA's driver 580 finds a fault where none is.
    return results, functools.reduce(operator.or_, [x.any() for x in faults]) if faults else None, size


def _laid_out(value: Any, order: list[int] | None) -> Any:
    if not isinstance(value, Tensor) or value.device.type != NAME:
        return value
    if order is None:
        return value.contiguous()
    return value.permute(order).contiguous().permute(inverse(order))
