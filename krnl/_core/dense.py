"""DenseKernel: one plan for contiguous arrays of any size, so that a shape need not be planned until it repeats."""

from __future__ import annotations

from collections.abc import Sequence

from .._base.cache import BoundedCache
from .._runtime.steps import ALL_MEMORY, Launch
from .device import Device
from .prepared import Prepared
from .primitive import Scalars
from .view import View, addresses_of

_REMEMBERED_SHAPES = 256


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
    def __init__(self, model: Prepared) -> None:
        """`model` is an elementwise call on dense views, which allocates its output."""
        (dispatch,), self._model = model.plan.dispatches, model
        self._width, self._dtype = dispatch.kernel.values["variant"].vector_width, model.operands[-1].dtype
        self._per_group = dispatch.block_size * dispatch.specialization["REPEATS"]
        self._item_cost = dispatch.cost // dispatch.constants["work_items"]
        self._items_at = 4 * dispatch.kernel.push_layout.index("work_items")
        self._shapes = BoundedCache(_REMEMBERED_SHAPES)

    @staticmethod
    def can_model(call: Prepared, device: Device) -> bool:
        """Software f64 is left to `bind`, which warns of it on a large array."""
        assert call.executable
        is_slow = any(x.pipeline in device._executor.pipelines.with_software_f64 for x in call.executable.commands)
        return not is_slow and [list(x.constants) for x in call.plan.dispatches] == [["work_items"]]

    def run(self, inputs: list[View], scalars: Scalars) -> View | None:
        """Launch the model's call on other dense views. None means that their shape has come before or is too large."""
        like, at = inputs[0], self._items_at
        size, items, executor = like.size * self._dtype.size, -(-like.size // self._width), like.device._executor
        groups = -(-items // self._per_group)
        if size > executor.caps.segment_bytes or groups > executor.caps.limits.workgroup_count:
            return None
        if self._shapes.find(like.shape) or executor.engine.recorder:
            return None
        self._shapes.put(like.shape, True)
        packed = self._model.pack(scalars) if scalars else b""
        with executor.engine as engine:
            output = View(like.device, engine.pool.allocate(size), self._dtype, like.shape)
            (model,) = executor.launches[(self._model.executable, packed, *addresses_of([*inputs, output]))]
            constants = model.constants[0][:at] + items.to_bytes(4, "little") + model.constants[0][at + 4 :]
            cost = items * self._item_cost
            engine.stream.dispatch([Launch(model.target, (constants, constants), groups, 1, cost, [], ALL_MEMORY)])
        return output
