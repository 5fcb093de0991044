"""Plan: a function of any number of inputs, run on views that may broadcast and overlap."""

from __future__ import annotations

from collections.abc import Sequence

from .._base.layout import Layout, Shape, broadcast_shapes
from .._codegen.function import ScalarFunction
from .._codegen.kernel import Kernel
from .._codegen.partition import partition
from .._core.view import View, empty_view
from .._primitives import copy
from .._runtime.engine import Engine
from .elementwise import DEFAULT_POLICY, Launcher, Policy

_MAX_BUFFERS = 32  # More would make drivers slow to compile, for no gain.


def max_buffers(engine: Engine) -> int:
    return min(engine.limits.storage_buffers, _MAX_BUFFERS)


class Plan:
    def __init__(self, engine: Engine, name: str, function: ScalarFunction, policy: Policy = DEFAULT_POLICY) -> None:
        self._input_names = [value.glsl for value in function.inputs]
        parts = partition(function, max_buffers(engine) - 1)
        *self._earlier, self._last = (Launcher(engine, name, part, policy, can_compile=True) for part in parts)
        self._is_split = parts[-1] is not function

    def run(
        self, engine: Engine, inputs: Sequence[View], out: View, parameters: bytes, others: Sequence[View] = ()
    ) -> None:
        """`others` take the function's results before the last. They are new arrays, as `out` then is."""
        if self._is_split:
            inputs = self._run_earlier(engine, inputs, parameters, out)
        operands = [x if x.storage is not out.storage else copy.apart(x, out) for x in inputs]
        self._last.run(engine, [*operands, *others, out], parameters)

    def kernels(self, layouts: Sequence[Layout]) -> list[Kernel]:
        """For people to read. The parts of a split function are shown as they are for contiguous operands."""
        return [launcher.kernel(() if self._is_split else layouts) for launcher in (*self._earlier, self._last)]

    def _run_earlier(self, engine: Engine, inputs: Sequence[View], parameters: bytes, out: View) -> list[View]:
        """Make the temporaries, and return what the last part reads."""
        views = dict(zip(self._input_names, inputs, strict=True))
        for position, launcher in enumerate(self._earlier, start=1):
            part = launcher.function
            operands = [views[value.glsl] for value in part.inputs]
            temporary = empty_view(out.device, broadcast_shapes([x.shape for x in operands]), part.result.dtype)
            launcher.run(engine, [*operands, temporary], parameters)
            later = (*self._earlier[position:], self._last)
            views[part.result.glsl] = temporary
            views = {value.glsl: views[value.glsl] for x in later for value in x.function.inputs if value.glsl in views}
        return [views[value.glsl] for value in self._last.function.inputs]


def result_shape(name: str, inputs: Sequence[View], out: View | None) -> Shape:
    """The shape that a call gives, once its operands are seen to fit together."""
    views = inputs if out is None else [*inputs, out]
    shape = views[0].shape
    for view in views:
        if view.shape != shape:
            shape = broadcast_shapes([x.shape for x in views])
    if out is not None:
        copy.check_target(name, out, shape)
    return shape
