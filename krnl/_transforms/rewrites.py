"""Softmax and layer norm, written plainly, reduce a row and then reduce it again. Where the row does not fit
on the chip each reduction costs a pass over memory, so the second is turned into one that needs no first.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Mapping, Sequence

from .. import _table
from .._base.dtypes import F32, U64, DType
from .._table.expression import Expression, parse
from .._table.op import Op, Reduction
from .graph import Apply, Copy, Node, Reduce, Ref

# base + shift has more digits than a float holds, and is exact for a constant row. But the shift has rounding errors
# of its own size, so the plain mean is the better where the base is far from it, or the row has an infinity.
_CENTRE = """
plain = total / count
is_near = 4 * abs(shift) < abs(plain)
centre = base + shift if is_near else plain
excess = (base - centre) + shift if is_near else centre - centre
"""
_MOMENTS = {
    "centre": "centre",  # The mean of x, rounded.
    "excess": "excess",  # The mean of x - centre.
    "mean_square": "squares / count + excess * excess",  # The mean of (x - centre)².
    "variance": "squares / count",
    "pair": "shaders.to_pair(centre, excess)",
}


def for_long_rows(reductions: Sequence[Reduce]) -> None:
    """Changes the nodes themselves, so that all their users gain. Their values stay, but for rounding."""
    rows = _table.builtin_reductions()
    for node in reductions:
        (source,) = node.inputs
        if node.input_cast is not source.node.dtype:
            continue
        if node.op is rows["sum"] and (top := _centred(_operand(source, "exp"), [rows["max"]], node)):
            node.op, node.inputs = _logsumexp_part("sum_exp", "scaled if isfinite(top) else nan"), top.inputs
            top.op = _logsumexp_part("max_exp", "nan if isnan(scaled) else top")
        elif node.op is rows["mean"]:
            squared = _operand(source, "square", "multiply")
            _unpivot(squared or source, node)
            if mean := _centred(squared or source, [rows["mean"], _moment("centre")], node):
                node.op, node.inputs = _moment("mean_square" if squared else "excess"), mean.inputs
                mean.op = _moment("centre")
            elif difference := _applied(squared, "subtract"):
                _centre_once(difference, node)


def _centre_once(difference: Apply, outer: Reduce) -> None:
    """For the mean of ((x - centre) - excess)², which is the variance of x."""
    centred, (excess, layout) = difference.inputs
    centre = _centred(centred, [_moment("centre")], outer)
    if not centre or not isinstance(excess, Reduce) or excess.op is not _moment("excess"):
        return
    if (excess.inputs, excess.axes) != (centre.inputs, centre.axes) or layout != centred.node.inputs[1].layout:
        return
    outer.op, outer.inputs = _moment("variance"), centre.inputs
    if centre.dtype.compute is F32:  # The last pass then binds one array less, and so fits any device.
        pair = dataclasses.replace(centre, dtype=U64, op=_moment("pair"))
        difference.op, difference.inputs = _minus_pair(), (*centre.inputs, Ref(pair, layout))
        difference.loop = difference.op.loop_in(difference.dtype)


def _unpivot(ref: Ref, outer: Reduce) -> None:
    """In layer_norm's x - stop_gradient(pivot + mean(x - pivot)), puts the mean of x itself."""
    if (difference := _applied(ref, "subtract")) is None:
        return
    x, (held, _) = difference.inputs
    if not isinstance(held, Copy) or held.is_differentiable or (total := _applied(held.inputs[0], "add")) is None:
        return
    mean = total.inputs[1].node
    if isinstance(mean, Reduce) and (mean.op, mean.axes) == (outer.op, outer.axes):
        pivoted = _applied(mean.inputs[0], "subtract")
        if pivoted and pivoted.inputs[0] == x:
            held.inputs = (dataclasses.replace(mean, inputs=(x,)).whole,)


def _applied(ref: Ref | None, *names: str) -> Apply | None:
    node: Node | None = ref and ref.node
    is_match = isinstance(node, Apply) and any(node.op is _table.builtin()[name] for name in names)
    if isinstance(node, Apply) and ref and is_match and not any(node.operands):
        return node if ref.layout == node.whole.layout.canonical() else None
    return None


def _operand(ref: Ref, *names: str) -> Ref | None:
    """x, if `ref` is one of those ops of x alone."""
    node = _applied(ref, *names)
    return node.inputs[0] if node and len(set(node.inputs)) == 1 and node.inputs[0].node.dtype is node.dtype else None


def _centred(ref: Ref | None, rows: Sequence[Reduction], outer: Reduce) -> Reduce | None:
    """The reduction in x - reduction(x), if `ref` is that, along the same rows as `outer`."""
    if (difference := _applied(ref, "subtract")) is None:
        return None
    x, (inner, layout) = difference.inputs
    while isinstance(inner, Copy) and not inner.is_differentiable:
        inner = inner.inputs[0].node
    if not isinstance(inner, Reduce) or not any(inner.op is op for op in rows) or not inner.dtype.is_float:
        return None
    is_same = (inner.inputs, inner.axes, inner.input_cast, inner.dtype) == (
        (x,),
        outer.axes,
        x.node.dtype,
        x.node.dtype,
    )
    return inner if is_same and layout == inner.whole.layout.broadcast_to(x.layout.shape).canonical() else None


@functools.cache
def _logsumexp_part(name: str, finish: str) -> Reduction:
    """A reduction with the state of logsumexp, which is the maximum and the sum of exp(x - maximum)."""
    op = _table.builtin_reductions()["logsumexp"]
    return dataclasses.replace(op, name=name, expressions=dict.fromkeys(op.dtypes, parse(finish, op.state)))


@functools.cache
def _moment(name: str) -> Reduction:
    """A reduction whose state is that of var and the sum. All of `_MOMENTS` share it, and so take one pass."""
    var = _table.builtin_reductions()["var"]
    state = (*var.state, "total")

    def extended(codes: Mapping[DType, Expression], part: str, names: Sequence[str]) -> dict[DType, Expression]:
        return {dtype: parse(f"{code.text}, {part}", names, len(state)) for dtype, code in codes.items()}

    return dataclasses.replace(
        _table.builtin_reductions()["mean"],
        name=name,
        state=state,
        identity=extended(var.identity, "0", []),
        map=extended(var.map, "x", ["x", "weight"]),
        combine=extended(var.combine, "total1 + total2", [part + side for part in state for side in "12"]),
        expressions=dict.fromkeys(var.dtypes, parse(_CENTRE + _MOMENTS[name], [*state, "count"])),
    )


@functools.cache
def _minus_pair() -> Op:
    op = _table.builtin()["subtract"]
    code = parse("(x - shaders.first_of_pair(y)) - shaders.second_of_pair(y)", op.input_names)
    inputs = (op.inputs[0], dataclasses.replace(op.inputs[1], dtype=U64))
    return dataclasses.replace(op, inputs=inputs, expressions=dict.fromkeys(op.dtypes, code))
