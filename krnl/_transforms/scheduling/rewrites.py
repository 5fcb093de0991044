"""Softmax and layer norm, written plainly, reduce a row and then reduce it again. Where the row does not fit
on the chip each reduction costs a pass over memory, so the second is turned into one that needs no first.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Mapping, Sequence

from ... import _table
from ..._base.dtypes import F32, U64, DType
from ..._primitives.map import MAP, map_params
from ..._primitives.reduce import REDUCE
from ..._primitives.stop_gradient import STOP_GRADIENT
from ..._table.expression import Expression, parse
from ..._table.op import Op, Reduction
from ..graph import Node, Ref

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


def for_long_rows(reductions: Sequence[Node]) -> None:
    """Change the nodes themselves, so that all their users gain. Their values stay, but for rounding."""
    ops = _table.builtin_reductions()
    for node in reductions:
        (source,) = node.inputs
        if node.params.input_cast is not source.node.dtype or source.node.dtype.is_complex:
            continue
        if node.params.op is ops["sum"] and (top := _centred(_operand(source, "exp"), [ops["max"]], node)):
            _change(node, _logsumexp_part("sum_exp", "scaled if isfinite(top) else nan"), top)
            _change(top, _logsumexp_part("max_exp", "nan if isnan(scaled) else top"), top)
        elif node.params.op is ops["mean"]:
            squared = _operand(source, "square", "multiply")
            _unpivot(squared or source, node)
            if mean := _centred(squared or source, [ops["mean"], _moment("centre")], node):
                _change(node, _moment("mean_square" if squared else "excess"), mean)
                _change(mean, _moment("centre"), mean)
            elif difference := _applied(squared, "subtract"):
                _centre_once(difference, node)


def _change(node: Node, op: Reduction, model: Node) -> None:
    """Make a reduction another one, of the input of `model`."""
    node.params, node.inputs = node.params._replace(op=op), model.inputs


def _centre_once(difference: Node, outer: Node) -> None:
    """Turn the mean of ((x - centre) - excess)² into the variance of x."""
    centred, (excess, layout) = difference.inputs
    centre = _centred(centred, [_moment("centre")], outer)
    if not centre or not _is_reduction(excess, [_moment("excess")], centre):
        return
    if excess.inputs != centre.inputs or layout != centred.node.inputs[1].layout:
        return
    _change(outer, _moment("variance"), centre)
    if centre.dtype.compute is F32:  # The last pass then binds one array less, and so fits any device.
        pair = dataclasses.replace(centre, dtype=U64, params=centre.params._replace(op=_moment("pair"), dtype=U64))
        difference.inputs = (*centre.inputs, Ref(pair, layout))
        difference.params = map_params(_minus_pair(), _minus_pair().loop_in(difference.dtype), ())


def _unpivot(ref: Ref, outer: Node) -> None:
    """Put the mean of x itself into layer_norm's x - stop_gradient(pivot + mean(x - pivot))."""
    if (difference := _applied(ref, "subtract")) is None:
        return
    x, (held, _) = difference.inputs
    if held.primitive is not STOP_GRADIENT or (total := _applied(held.inputs[0], "add")) is None:
        return
    mean = total.inputs[1].node
    if _is_reduction(mean, [outer.params.op], outer):
        pivoted = _applied(mean.inputs[0], "subtract")
        if pivoted and pivoted.inputs == (x, total.inputs[0].broadcast_to(x.layout.shape)):
            held.inputs = (dataclasses.replace(mean, inputs=(x,)).whole,)


def _is_reduction(node: Node, ops: Sequence[Reduction], model: Node) -> bool:
    """Whether a node is one of these reductions, along the axes of `model`."""
    return node.primitive is REDUCE and node.params.op in ops and node.params.axes == model.params.axes


def _applied(ref: Ref | None, *names: str) -> Node | None:
    """The node, if `ref` is all of one of these ops, on arrays alone."""
    if ref is None or ref.node.primitive is not MAP or ref.layout != ref.node.whole.layout.canonical():
        return None
    params = ref.node.params
    return ref.node if any(params.op is _table.builtin()[name] for name in names) and not params.scalar_names else None


def _operand(ref: Ref, *names: str) -> Ref | None:
    """x, if `ref` is one of those ops of x alone."""
    node = _applied(ref, *names)
    return node.inputs[0] if node and len(set(node.inputs)) == 1 and node.inputs[0].node.dtype is node.dtype else None


def _centred(ref: Ref | None, ops: Sequence[Reduction], outer: Node) -> Node | None:
    """The reduction in x - reduction(x), if `ref` is that, along the same rows as `outer`."""
    if (difference := _applied(ref, "subtract")) is None:
        return None
    x, (inner, layout) = difference.inputs
    while inner.primitive is STOP_GRADIENT and inner.inputs[0].layout.canonical() == inner.whole.layout.canonical():
        inner = inner.inputs[0].node
    if not _is_reduction(inner, ops, outer) or not inner.dtype.is_float:
        return None
    is_same = (inner.inputs, inner.params.input_cast, inner.dtype) == ((x,), x.node.dtype, x.node.dtype)
    return inner if is_same and layout == inner.whole.broadcast_to(x.layout.shape).layout else None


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
