"""DenseKernel: one plan for contiguous arrays of any size, so that a shape need not be planned until it repeats."""

from __future__ import annotations

import struct
from collections.abc import Sequence

from .._base.cache import BoundedCache
from .._runtime.steps import ALL_MEMORY, Launch
from .device import Device
from .prepared import Prepared
from .primitive import Scalars
from .view import View, addresses_of

_REMEMBERED_SHAPES = 512


def are_dense(views: Sequence[View]) -> bool:
    """Whether they have one shape, consist of whole vectors, and each lie in one segment."""
    shape = views[0].shape
    for x in views:
        if x.shape != shape or type(x.address) is not int:
            return False
        if not (x.is_whole or (x.form[1].offset == 0 and x.size and x.form[1].is_contiguous)):
            return False
    return True


class DenseKernel:
    def __init__(self, model: Prepared, device: Device) -> None:
        """`model` is an elementwise call on dense views, which allocates its output."""
        assert model.executable
        (dispatch,), (self._command,), self._model = model.plan.dispatches, model.executable.commands, model
        self._width, self._dtype = dispatch.kernel.values["variant"].vector_width, model.operands[-1].dtype
        self._per_group = dispatch.block_size * dispatch.specialization["REPEATS"]
        self._item_cost = dispatch.cost // dispatch.constants["work_items"]
        self._pack = struct.Struct(f"{len(dispatch.buffers) + 2}I").pack  # The starts, `traversal` and `work_items`.
        caps = device._executor.caps
        max_items = min(caps.limits.workgroup_count * self._per_group, caps.max_cost // self._item_cost)
        self._max_elements = min(caps.segment_bytes // self._dtype.size, max_items * self._width)
        self._shapes = BoundedCache(_REMEMBERED_SHAPES)

    @staticmethod
    def can_model(call: Prepared, device: Device) -> bool:
        """Software f64 is left to `bind`, which warns of it on a large array."""
        assert call.executable
        is_slow = any(x.pipeline in device._executor.pipelines.with_software_f64 for x in call.executable.commands)
        is_one = len(call.executable.commands) == 1
        return is_one and not is_slow and list(call.plan.dispatches[0].constants) == ["work_items"]

    def run(self, inputs: list[View], scalars: Scalars) -> View | None:
        """Launch the model's call on other dense views. None means that their shape has come before or is too large."""
        like = inputs[0]
        if self._shapes.find(like.shape) or like.size > self._max_elements:
            return None
        self._shapes.put(like.shape, True)
        items, packed = -(-like.size // self._width), self._model.pack(scalars) if scalars else b""
        with like.device._engine as engine:
            if engine.recorder:
                return None
            output = View(like.device, engine.pool.allocate(like.size * self._dtype.size), self._dtype, like.shape)
            target, starts = like.device._executor.launches.located(self._command, addresses_of([*inputs, output]))
            constants, groups = (self._pack(*starts, 0, items) + packed,) * 2, -(-items // self._per_group)
            engine.stream.dispatch([Launch(target, constants, groups, 1, items * self._item_cost, [], ALL_MEMORY)])
        return output
