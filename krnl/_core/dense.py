"""DenseKernel: one plan for contiguous arrays of any size, so that a shape need not be planned until it repeats."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from .._launch.executor import Command, Executable
from .prepared import Prepared
from .view import MAX_VECTOR_WIDTH, View


def dense_key(params: Any, inputs: Sequence[View]) -> Hashable | None:
    """What names the DenseKernel of a call, or None unless its inputs have one shape and consist of whole vectors."""
    key, shape = [params], inputs[0].shape
    for x in inputs:
        if x.shape != shape or not (x.is_whole or (x.layout.offset % MAX_VECTOR_WIDTH == 0 and x.layout.is_contiguous)):
            return None
        if len(x.storage.blocks) != 1 or not x.size:
            return None
        key += x.dtype, x.is_whole
    return tuple(key)


class DenseKernel:
    def __init__(self, model: Prepared, segment_bytes: int) -> None:
        """`model` is a call that has a `dense_key`."""
        assert model.executable
        (dispatch,), (self._command,), self._model = model.plan.dispatches, model.executable.commands, model
        self._width, self._dtype = dispatch.kernel.values["variant"].vector_width, model.operands[-1].dtype
        self._per_group = dispatch.block_size * dispatch.specialization["REPEATS"]
        self._item_cost, self._segment_bytes = dispatch.cost // dispatch.constants["work_items"], segment_bytes

    @staticmethod
    def can_model(call: Prepared) -> bool:
        return [list(x.constants) for x in call.plan.dispatches] == [["work_items"]]

    def prepared(self, like: View) -> Prepared | None:
        """The model's call on inputs of this view's shape. It is not queued."""
        if (size := like.size * self._dtype.size) > self._segment_bytes:
            return None
        model, items = self._model, -(-like.size // self._width)
        pipeline, buffers, pack_starts, _, scalar_bytes, in_uniform, _, _ = self._command
        constants, groups, cost = items.to_bytes(4, "little"), -(-items // self._per_group), items * self._item_cost
        command = Command(pipeline, buffers, pack_starts, constants, scalar_bytes, in_uniform, groups, cost)
        new, executable = [(like.shape, self._dtype, size)], Executable([command], [], [])
        return Prepared(model.primitive, model.params, (), new, model.plan, executable, False, cost, model.packed)
