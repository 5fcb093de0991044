"""scatter: gather's counterpart. An array, with values written to or combined with the places that indices give."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.dtypes import C128, DType, check_real
from .._base.layout import Layout, Shape, contiguous
from .._codegen.kernel import KernelSpec
from .._codegen.scatter_kernels import prebuilt_kernels
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Applied, Primitive, Sample, Shaped, Spec
from .._core.registry import ops, provides
from .._core.view import View, check_writeable
from .._launch.plan import Capabilities, KernelPlan, Operand
from .complex_parts import paired_layout
from .copy import copy
from .gather import GATHER, GatherParams, from_front
from .samples import numbers
from .scatter_plans import Method, plan_scatter


class ScatterParams(NamedTuple):
    """The inputs are an array, integer indices along one of its axes, and values that broadcast to what those pick."""

    axis: int
    position: int  # Of the indices' shape, among the other axes of the values.
    method: Method
    window: Layout | None = None  # The view of a contiguous array to work on, if not the array as it is.


class Scatter(Primitive[ScatterParams]):
    name = "scatter"
    takes_views = takes_segments = works_in_place = updates = has_window = True

    def infer(self, inputs: Sequence[Shaped], params: ScatterParams) -> Sequence[Spec]:
        x, indices, values = inputs
        if params.method.reduce not in (None, "add"):
            check_real(f"a scatter that reduces by {params.method.reduce}", x.dtype)
        contiguous(values.shape).broadcast_to(_picked_shape((params.window or x).shape, indices.shape, params))
        return [Spec(x.shape, x.dtype)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: ScatterParams
    ) -> KernelPlan:
        (_, indices, values), (out,) = inputs, outputs
        target = _in_window(out.layout, params)
        spread = values.layout.broadcast_to(_picked_shape(target.shape, indices.shape, params))
        if 0 in spread.shape or 0 in target.shape:
            return KernelPlan()
        target, spread = _to_front(target, params.axis, 1), _to_front(spread, params.position, len(indices.shape))
        if out.dtype.is_complex and (params.method.reduce or out.dtype is C128):  # Each part goes by itself.
            out, values = (x._replace(dtype=x.dtype.real_dtype) for x in (out, values))
            target, spread = paired_layout(target), paired_layout(spread)
        return plan_scatter(caps, out.at(target), indices, values.at(spread), params.method)

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        (x, indices, values), (cotangent,), params = call.inputs, cotangents, call.params
        assert cotangent is not None
        if params.method.reduce == "multiply":
            raise TypeError('a scatter with reduce="multiply" has no gradient')
        if params.method.reduce == "add":
            of_x, of_values = cotangent, _picked(cotangent, indices, params)
        elif params.method.reduce is None:
            of_x = _scattered(cotangent, indices, ops.zeros((), x.dtype), params)
            of_values = _picked(cotangent, indices, params)
            if not params.method.are_distinct:
                of_values = ops.where(_is_last(x, indices, params), of_values, 0)
        else:  # All that tie for an extreme share its gradient, as in `max`.
            (result,), adding = call.outputs, params._replace(method=params.method._replace(reduce="add"))
            x_wins, value_wins = _is_same(x, result), _is_same(values, _picked(result, indices, params))
            share = cotangent / _scattered(x_wins.astype("f32"), indices, value_wins.astype("f32"), adding)
            of_x, of_values = ops.where(x_wins, share, 0), ops.where(value_wins, _picked(share, indices, params), 0)
        return [of_x, None, _summed_to(of_values, values.shape) if needed[2] else None]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def sample(reduce: str | None, x: Any, indices: Any, values: Any) -> Sample:
            def function(x: Array, indices: Array, values: Array) -> Array:
                params = GatherParams((0,), 0, True)
                scatter_into((x := x.copy())._view, [indices._view], values._view, params, reduce)
                return x

            def reference(x: Any, indices: Any, values: Any) -> Any:
                (getattr(np, reduce).at if reduce else np.ndarray.__setitem__)(x := x.copy(), indices, values)
                return x

            return Sample(function, reference, x, indices, values)

        yield sample(None, numbers(dtype, 70, 90), np.array([[69, -70], [3, 69]]), numbers(dtype, 2, 1, 90))
        yield sample("add", numbers(dtype, 50), np.arange(600) * 7 % 50, numbers(dtype, 600))

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        return (("scatter", kernel) for kernel in prebuilt_kernels())


SCATTER = Scatter()


@provides("scatter_into")
def scatter_into(x: View, places: Sequence[View], values: View, params: GatherParams, reduce: str | None) -> None:
    """Write `values` to the elements that a gather with these places and params reads, or combine them with those."""
    check_writeable(x)
    if not x.size:
        return
    values, *places = (copy(each) if each.storage is x.storage else each for each in (values, *places))
    x, indices = _along_one_axis(x, places, params) if len(places) > 1 else (x, places[0])
    axis = 0 if len(places) > 1 else params.axes[0]
    method = Method(reduce, "count_back" if params.counts_back else "clip", params.are_distinct)
    bind(SCATTER, x.device, (x, indices, values), ScatterParams(axis, params.position, method), (), (x,))


def add_in_range(x: View, indices: View, values: View) -> None:
    """Add values to a vector, at indices of any integer dtype. Those that are negative or past the end are dropped."""
    bind(SCATTER, x.device, (x, indices, values), ScatterParams(0, 0, Method("add", "drop", False)), (), (x,))


def scattered(background: View, shape: Shape, places: View, values: View) -> View:
    """An array of one value, but for other values at distinct places among its flattened elements."""
    flat = copy(background, shape=(math.prod(shape),))
    scatter_into(flat, [places], values, GatherParams((0,), 0, False, are_distinct=True), None)
    return flat.with_layout(contiguous(shape))


def _along_one_axis(x: View, places: Sequence[View], params: GatherParams) -> tuple[View, View]:
    """Join several indices into one, along a made-up first axis. Its step is long, so that a sort has few bits."""
    chosen = x.layout.axes(params.axes).canonical()
    (low, high), step = chosen.extent, math.gcd(*chosen.strides) or 1
    joined: Any = (chosen.offset - low) // step
    for index, length, stride in zip(places, chosen.shape, chosen.strides, strict=True):
        joined = from_front(wrap(index), length, params.counts_back) * (stride // step) + joined
    rest = x.layout.axes(axis for axis in range(len(x.shape)) if axis not in params.axes)
    return x.with_layout(Layout(((high - low) // step + 1, *rest.shape), (step, *rest.strides), low)), joined._view


def _picked_shape(shape: Shape, indices: Shape, params: ScatterParams) -> Shape:
    rest = (*shape[: params.axis], *shape[params.axis + 1 :])
    return (*rest[: params.position], *indices, *rest[params.position :])


def _to_front(layout: Layout, start: int, count: int) -> Layout:
    return layout.axes([*range(start, start + count), *range(start), *range(start + count, len(layout.shape))])


def _in_window(layout: Layout, params: ScatterParams) -> Layout:
    return layout if params.window is None else params.window._replace(offset=layout.offset + params.window.offset)


# ---- Parts of the gradient


def _scattered(x: Array, indices: Array, values: Array, params: ScatterParams) -> Array:
    return wrap(bind(SCATTER, x.device, (x._view, indices._view, values._view), params)[0])


def _picked(x: Array, indices: Array, params: ScatterParams) -> Array:
    """The elements that a scatter reaches, and 0 for each that it drops."""
    whole = x._view if x._view.is_whole else copy(x._view)
    source, mode = whole.with_layout(_in_window(whole.layout, params)), params.method.mode
    shape = _picked_shape(source.shape, indices.shape, params)
    if not source.size:
        return ops.zeros(shape, x.dtype)  # type: ignore[no-any-return]
    places = indices.astype("i64", copy=False)
    gather = GatherParams((params.axis,), params.position, mode == "count_back")
    picked = wrap(bind(GATHER, x.device, (source, places._view), gather)[0])
    return ops.where((places >= 0) & (places < x.size), picked, 0) if mode == "drop" else picked


def _is_last(x: Array, indices: Array, params: ScatterParams) -> Array:
    """Whether each index is the last to name its place, in a shape that broadcasts to the values'."""
    shape, alone = (params.window or x).shape, ScatterParams(0, 0, params.method)
    order = ops.arange(indices.size).reshape(indices.shape)
    last = _picked(_scattered(ops.empty(shape[params.axis], "i64"), indices, order, alone), indices, alone)
    return (last == order).reshape((*indices.shape, *[1] * (len(shape) - 1 - params.position)))  # type: ignore[no-any-return]


def _is_same(x: Array, extreme: Array) -> Array:
    return (x == extreme) | ops.isnan(x)  # type: ignore[no-any-return]


def _summed_to(x: Array, shape: Shape) -> Array:
    padded = (1,) * (x.ndim - len(shape)) + shape
    axes = tuple(axis for axis, length in enumerate(padded) if length != x.shape[axis])
    return (x.sum(axes) if axes else x).reshape(shape)
