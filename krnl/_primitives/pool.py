"""pool: the mean or the maximum of each window, the place of the maximum, and the moves that are its gradients."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from .._base.dtypes import BOOL, I64, DType
from .._base.layout import Shape
from .._codegen.kernel import KernelSpec
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Applied, Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners import windows
from .._launch.planners.windows import Slide, Window
from .convolve import OUTPUT, Convolution, convolve
from .gather import GATHER, GatherParams
from .samples import numbers

_MAX_TAPS = 256  # Larger windows are better shared among the threads of a reduction.


class Pooling(NamedTuple):
    """`pick` reads, and `spread` adds to, the places that their second input gives. Every window meets the image."""

    kind: Literal["mean", "max", "argmax", "pick", "spread"]
    size: Shape  # The result's height and width.
    window: Window
    counts_padding: bool = False  # These two are for a mean. Without a divisor, it counts the elements.
    divisor: int = 0


def pool(params: Pooling, *inputs: Array) -> Array:
    return wrap(bind(POOL, inputs[0].device, [x._view for x in inputs], params)[0])


class Pool(Primitive[Pooling]):
    name = "pool"

    def infer(self, inputs: Sequence[Shaped], params: Pooling) -> Sequence[Spec]:
        return [Spec(inputs[0].shape[:2] + params.size, I64 if params.kind == "argmax" else inputs[0].dtype)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: Pooling
    ) -> KernelPlan | None:
        kind, spreads = params.kind, params.kind == "spread"
        most = _MAX_TAPS if kind in ("max", "argmax") else windows.MAX_TERMS
        if kind == "pick" or inputs[0].dtype not in windows.DTYPES or windows.steps(params.window, spreads) > most:
            return None
        options = {"COUNTS_PADDING": params.counts_padding, "DIVISOR": params.divisor & 0xFFFFFFFF}
        template = "max" if kind == "argmax" else kind
        return windows.plan_tiles(caps, template, [*inputs, *outputs], params.window, spreads, **options)

    def decompose(self, inputs: Sequence[Array], params: Pooling, scalars: Scalars) -> Sequence[Array]:
        x, (kind, size, (down, across), *_) = inputs[0], params
        if kind == "mean":
            return [_means(x, params)]
        if kind == "pick":
            return [_taken(x.reshape(*x.shape[:2], -1, 1), inputs[1], 0)]
        if kind == "spread":
            return [_spread(x, inputs[1], params)]
        # One axis after the other, which needs no copy of the windows and still finds the first maximum.
        lines = _windows(x, 3, across, size[1])
        stacks = _windows(lines.max(-1), 2, down, size[0])
        if kind == "max":
            return [stacks.max(-1)]
        rows = _places(stacks.argmax(-1), _starts(down, size[0])[:, None], down)
        columns = _places(lines.argmax(-1), _starts(across, size[1]), across)
        return [rows * x.shape[3] + _taken(columns, rows, ops.arange(size[1]))]

    def vjp(
        self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]
    ) -> Sequence[Array | None] | None:
        (x, *given), params = call.inputs, call.params
        if params.kind == "mean":
            return None
        places = given[0] if given else pool(params._replace(kind="argmax"), x)
        back = params._replace(kind="pick" if params.kind == "spread" else "spread", size=x.shape[2:])
        assert cotangents[0] is not None
        return [pool(back, cotangents[0], places), *[None] * len(given)]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def reference(x: Any) -> Any:
            return np.maximum.reduce([x[..., i : i + 69 : 2, j : j + 29] for i in range(3) for j in range(2)])

        if dtype is not BOOL and not dtype.is_complex:
            # Each value comes once in a window, as a tie has no slope.
            x = (numbers(dtype, 1, 2, 71, 30) // 4 * 6 + np.arange(71)[:, None] % 3 * 2 + np.arange(30) % 2).astype(
                dtype.numpy
            )
            yield Sample(lambda x: ops.max_pool2d(x, (3, 2), (2, 1)), reference, x)
        if dtype.is_float:
            yield Sample(
                lambda x: ops.avg_pool2d(x, (1, 2)), lambda x: (x[..., ::2] + x[..., 1::2]) / dtype.numpy.type(2), x
            )

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        for dtype in windows.DTYPES:
            for template, buffers, result in (
                ("mean", 2, dtype),
                ("max", 2, dtype),
                ("max", 2, I64),
                ("spread", 3, dtype),
            ):
                yield "pool", windows.kernel(template, buffers, dtype, result)

    def label(self, params: Pooling) -> str:
        return f"pool_{params.kind}"


POOL = Pool()


def _means(x: Array, params: Pooling) -> Array:
    """A convolution with ones, whose sums are not rounded before they are divided."""
    planes, wide = x.reshape(-1, 1, *x.shape[2:]), x._view.dtype.compute
    box = ops.ones((1, 1, *(slide.taps for slide in params.window)), x.dtype)
    sums = convolve(planes, box, Convolution(OUTPUT, (planes.shape[0], 1, *params.size), wide, params.window, 1))
    counts = []
    for slide, length, count in zip(params.window, x.shape[2:], params.size, strict=True):
        starts, margin = _starts(slide, count), slide.before * params.counts_padding
        counts.append(ops.minimum(starts + slide.taps, length + margin) - ops.maximum(starts, -margin))
    means: Array = sums / (params.divisor or (counts[0][:, None] * counts[1]).astype(wide.numpy))
    return means.astype(x.dtype, copy=False).reshape(*x.shape[:2], *params.size)


def _windows(x: Array, axis: int, slide: Slide, count: int) -> Array:
    view, length = x._view, x.shape[axis]
    if slide.before or slide.reach(count) > length:
        shape = (*x.shape[:axis], max(slide.reach(count), slide.before + length), *x.shape[axis + 1 :])
        view = ops.full(shape, -math.inf if view.dtype.is_float else view.dtype.min, x.dtype)._view
        wrap(view.with_layout(view.layout.narrow(axis, slide.before, length)))[...] = x
    return wrap(view.with_layout(windows.slid(view.layout, axis, slide, count)))


def _starts(slide: Slide, count: int) -> Array:
    return ops.arange(-slide.before, count * slide.stride - slide.before, slide.stride)  # type: ignore[no-any-return]


def _places(taps: Array, starts: Array, slide: Slide) -> Array:
    """Where the taps lie. The padding wins only if the whole window ties with it, so it yields to the first element."""
    places = starts + taps * slide.dilation
    return ops.where(places < 0, places % slide.dilation, places)  # type: ignore[no-any-return]


def _taken(x: Array, rows: Array, columns: Any) -> Array:
    """The elements of each plane at these rows and columns."""
    planes = ops.arange(x.shape[0] * x.shape[1]).reshape(*x.shape[:2], 1, 1)
    places = (planes * x.shape[2] + rows) * x.shape[3] + columns
    return wrap(bind(GATHER, x.device, (x.ravel()._view, places._view), GatherParams((0,), 0, False))[0])


def _spread(x: Array, places: Array, params: Pooling) -> Array:
    """Tap by tap, since no two windows have the same tap in one place."""
    (height, width), (down, across), dtype = params.size, params.window, x._view.dtype
    lengths = (max(s.reach(n), s.before + m) for s, n, m in zip(params.window, x.shape[2:], params.size, strict=True))
    sums = ops.zeros((*x.shape[:2], *lengths), dtype.compute.numpy)
    layout = windows.slid(windows.slid(sums._view.layout, 2, down, x.shape[2]), 3, across, x.shape[3])
    offsets = places - (_starts(down, x.shape[2])[:, None] * width + _starts(across, x.shape[3]))
    for i, j in np.ndindex(down.taps, across.taps):
        part = wrap(sums._view.with_layout(layout.index((..., i, j))))
        # A tap beyond the side of the image has the offset of an element, but its sum is cut off.
        part += ops.where(offsets == i * down.dilation * width + j * across.dilation, x, 0)
    inside = sums[..., down.before : down.before + height, across.before : across.before + width]
    return inside.astype(dtype.numpy)  # type: ignore[no-any-return]
