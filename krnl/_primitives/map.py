"""map: a row of the table of ops, applied to each element of arrays that broadcast together, and to scalars."""

from __future__ import annotations

import functools
import struct
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _table
from .._base import encoding, host
from .._base.dtypes import F32, F64, DType, comparable_number
from .._base.layout import broadcast_shapes
from .._base.traced_numbers import example_of
from .._codegen.elementwise import op_function, op_kernel_name, result_dtype
from .._codegen.function import ScalarFunction
from .._codegen.kernel import KernelSpec
from .._codegen.map_kernels import map_kernel
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.device import Device, default_device
from .._core.primitive import Applied, Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._core.view import View
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners.elementwise import plan_elementwise
from .._launch.scalars import for_call, for_kernel
from .._table.derivatives import derivative
from .._table.op import Loop, Op
from .complex_parts import part_ops
from .copy import copy
from .fill import full
from .samples import numbers

_HELD_BY_F32 = 1e38


class Scalar(NamedTuple):
    value: Any  # None for an optional input that was left out.
    dtype: DType | None = None  # None for a Python number, which is weak.


Input: TypeAlias = View | Scalar


@dataclass(frozen=True, eq=False)
class MapParams:
    """The params of one kind of elementwise call. Its scalars are the op's scalar inputs, and then its parameters."""

    op: Op
    loop: Loop
    scalar_names: tuple[str, ...]  # Of the inputs that are no arrays.

    @functools.cached_property
    def packs_floats(self) -> Callable[..., bytes] | None:
        """A quick way to pack Python's floats, if the op has no more to do with them than to round them."""
        loop = dict(zip(self.op.input_names, self.loop.inputs, strict=True))
        dtypes = [loop[name] for name in self.scalar_names]
        if self.op.parameters or self.op.requires or not {F32, F64}.issuperset(dtypes):
            return None
        return struct.Struct("<" + "".join(dtype.numpy.char for dtype in dtypes)).pack

    def split(self, scalars: Scalars) -> tuple[dict[str, Any], Scalars]:
        """The scalar inputs by name, and the parameters."""
        return dict(zip(self.scalar_names, scalars, strict=False)), scalars[len(self.scalar_names) :]


class Map(Primitive[MapParams]):
    name, fusion = "map", "map"
    takes_views = takes_segments = is_elementwise = works_in_place = is_queued = True

    def infer(self, inputs: Sequence[Shaped], params: MapParams) -> Sequence[Spec]:
        return [Spec(broadcast_shapes([x.shape for x in inputs]), result_dtype(params.op, params.loop))]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: MapParams
    ) -> KernelPlan | None:
        name, function, is_prebuilt = _function(params, tuple(x.dtype for x in inputs), outputs[0].dtype)
        operands = [*inputs, *outputs]
        is_prebuilt = is_prebuilt and all(x.is_whole and x.shape == outputs[0].shape for x in operands)
        return (
            plan_elementwise(caps, name, function, operands) if is_prebuilt or (caps.can_compile and inputs) else None
        )

    def pack(self, params: MapParams, scalars: Scalars) -> bytes:
        if params.packs_floats and all(type(x) is float and abs(x) < _HELD_BY_F32 for x in scalars):
            return params.packs_floats(*scalars)
        return for_kernel(params.op, params.loop, *params.split(scalars))

    def decompose(self, inputs: Sequence[Array], params: MapParams, scalars: Scalars) -> Sequence[Array]:
        """The prebuilt kernels take only whole arrays of one shape, in the op's own dtypes."""
        (given, values), arrays, op = params.split(scalars), iter(inputs), params.op
        bits, shape = for_call(op, params.loop, given, values)[0], broadcast_shapes([x.shape for x in inputs])
        whole = []
        for name, dtype in zip(op.input_names, params.loop.inputs, strict=True):
            x = (
                full(default_device(), shape, encoding.decode(bits[name], dtype), dtype)
                if name in given
                else next(arrays)._view
            )
            whole.append(x if x.is_whole and (x.dtype, x.shape) == (dtype, shape) else copy(x, dtype, shape))
        return [wrap(bind(MAP, default_device(), whole, map_params(op, params.loop, ()), values)[0])]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        params: MapParams = call.params
        (given, values), (cotangent,) = params.split(call.scalars), cotangents
        assert cotangent is not None
        names = [name for name in params.op.input_names if name not in given]
        known: dict[str, Input] = {"result": call.outputs[0]._view}
        known |= {name: x._view for name, x in zip(names, call.inputs, strict=True)}
        known |= {name: Scalar(value, host.scalar_dtype(value)) for name, value in given.items()}

        def gradient(name: str) -> Array:
            op = derivative(params.op, name)
            operands = [cotangent._view if x == op.cotangent else known[x] for x in op.input_names]
            return wrap(apply(op, operands, values, None, cotangent.device))

        return [gradient(name) if is_needed else None for name, is_needed in zip(names, needed, strict=True)]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        x, row = numbers(dtype, 70, 90), numbers(dtype, 90)
        yield Sample(ops.multiply, np.multiply, x, row)
        yield Sample(
            lambda x: ops.where(x.real > 0, x, True), lambda x: np.where(x.real > 0, x, dtype.numpy.type(1)), x
        )
        yield Sample(ops.add, np.add, x[:0], row)

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        for op in (*_table.builtin().values(), *part_ops().values()):
            for loop in op.loops():
                yield op.name, map_kernel(op_kernel_name(op, loop.inputs), op_function(op, loop))

    def label(self, params: MapParams) -> str:
        return params.op.name


MAP = Map()
map_params = functools.cache(MapParams)
_KNOWN_CALLS: dict[tuple[object, ...], MapParams] = {}


@functools.cache
def _function(params: MapParams, dtypes: tuple[DType, ...], output: DType) -> tuple[str, ScalarFunction, bool]:
    """The kernel's name and function, and whether it is the op's plain one, which neither casts nor takes scalars."""
    op, loop, arrays = params.op, params.loop, iter(dtypes)
    inputs = tuple(None if name in params.scalar_names else next(arrays) for name in op.input_names)
    if (inputs, output) == (loop.inputs, result_dtype(op, loop)):
        return op_kernel_name(op, loop.inputs), op_function(op, loop), True
    return f"{op_kernel_name(op, inputs)}_to_{output}", op_function(op, loop, inputs, output), False


def apply(
    op: Op,
    operands: Sequence[Input],
    values: Sequence[object],
    out: View | None,
    device: Device,
    shortcut: Hashable = None,
) -> View:
    """Run `op` on views and scalars, with `values` for its parameters."""
    views, scalars = [], []
    key: list[object] = [op]
    for x in _comparable(*operands) if op.compares else operands:
        if isinstance(x, View):
            views.append(x)
            key.append(x.dtype)
        else:
            scalars.append(x.value)
            key.append((x.dtype, x.value.__class__))
    if (params := _KNOWN_CALLS.get(frozen := tuple(key))) is None:
        given = _comparable(*operands) if op.compares else operands
        loop = op.loop([x.dtype or (example_of(x.value) if isinstance(x, Scalar) else None) for x in given])
        names = tuple(name for name, x in zip(op.input_names, given, strict=True) if isinstance(x, Scalar))
        params = _KNOWN_CALLS[frozen] = map_params(op, loop, names)
    return bind(MAP, device, views, params, (*scalars, *values), (out,) if out else (), shortcut)[0]


def _comparable(first: Input, second: Input) -> tuple[Input, Input]:
    def beside(x: Input, other: Input) -> Input:
        if isinstance(x, Scalar) and x.dtype is None and x.value is not None and other.dtype:
            return Scalar(comparable_number(x.value, other.dtype))
        return x

    return beside(first, second), beside(second, first)
