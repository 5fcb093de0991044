"""scan: a scan of the table along one axis."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from .._base.dtypes import DType
from .._codegen.kernel import KernelSpec
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Applied, Primitive, Sample, Scalars, Shaped, Spec, check_out
from .._core.view import View
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners.rows import plan_rows
from .._table.op import Reduction
from .reduce import REDUCE, ReduceParams, can_plan, dtypes_of, on_wide_rows, program_of, row_kernels
from .samples import numbers
from .scan_gradients import gradient_rule


class Scan(Primitive[ReduceParams]):
    name = "scan"
    takes_views = takes_segments = works_in_place = True

    def infer(self, inputs: Sequence[Shaped], params: ReduceParams) -> Sequence[Spec]:
        return [Spec(inputs[0].shape, params.dtype)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: ReduceParams
    ) -> KernelPlan | None:
        (x,), (out,) = inputs, outputs
        if not can_plan(caps, x, out, params):
            return None
        program = program_of(params.op, x.dtype, params.input_cast, params.dtype)
        return plan_rows(caps, program, {"x": x, "out": out}, params.axes)

    def pack(self, params: ReduceParams, scalars: Scalars) -> bytes:
        return REDUCE.pack(params, scalars)

    def decompose(self, inputs: Sequence[Array], params: ReduceParams, scalars: Scalars) -> Sequence[Array]:
        order = list(range(inputs[0].ndim - 1))
        order.insert(params.axes[0], len(order))
        return [wrap(on_wide_rows(self, inputs[0]._view, params, scalars)).transpose(order)]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        (grad,), (x,), (result,), (axis,) = cotangents, call.inputs, call.outputs, call.params.axes
        assert grad is not None
        return [gradient_rule(call.params.op)(grad, x, result, axis)]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        wide = np.float32 if dtype.is_half else None
        for shape, axis in (((2, 2500), 1), ((9, 4, 6), 0)):
            yield Sample(
                lambda x, axis=axis: x.cumsum(axis, dtype=wide),
                lambda x, axis=axis: x.cumsum(axis, dtype=wide),
                numbers(dtype, *shape),
            )

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        return row_kernels(is_scan=True)

    def label(self, params: ReduceParams) -> str:
        return params.op.name

    def check_out(self, params: ReduceParams, result: Spec, out: Shaped) -> None:
        check_out(params.op.name, result, out)


SCAN = Scan()


def scan(op: Reduction, x: View, axis: int, dtype: DType | None, values: Sequence[object], out: View | None) -> View:
    params = ReduceParams(op, (axis,), *dtypes_of(op, x.dtype, dtype))
    return bind(SCAN, x.device, (x,), params, (*values, x.shape[axis]), (out,) if out else ())[0]
