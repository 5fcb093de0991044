"""Softmax and layer norm, written plainly, reduce a row and then reduce it again. Where the row does not fit
on the chip each reduction costs a pass over memory, so the second is turned into one that needs no first.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence

from .. import _expression, _table
from .._op import Fold
from .graph import Apply, Copy, Node, Reduce, Ref


def for_long_rows(reductions: Sequence[Reduce]) -> None:
    """Changes the nodes themselves, so that all their users gain. Their values stay, but for rounding."""
    rows = _table.builtin_folds()
    for node in reductions:
        (source,) = node.inputs
        if node.through is not source.node.dtype:
            continue
        if node.row is rows["sum"] and (top := _centred(_operand(source, "exp"), "max", node)):
            node.row, node.inputs = _logsumexp_part("sum_exp", "scaled if isfinite(top) else nan"), top.inputs
            top.row = _logsumexp_part("max_exp", "nan if isnan(scaled) else top")
        elif node.row is rows["mean"] and (mean := _centred(_operand(source, "square", "multiply"), "mean", node)):
            node.row, node.inputs, node.values = rows["var"], mean.inputs, (0,)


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


def _centred(ref: Ref | None, name: str, outer: Reduce) -> Reduce | None:
    """The reduction in x - reduction(x), if `ref` is that, along the same rows as `outer`."""
    if (difference := _applied(ref, "subtract")) is None:
        return None
    x, (inner, layout) = difference.inputs
    while isinstance(inner, Copy) and not inner.is_differentiable:
        inner = inner.inputs[0].node
    if not isinstance(inner, Reduce) or inner.row is not _table.builtin_folds()[name] or not inner.dtype.is_float:
        return None
    is_same = (inner.inputs, inner.axes, inner.through, inner.dtype) == ((x,), outer.axes, x.node.dtype, x.node.dtype)
    return inner if is_same and layout == inner.whole.layout.broadcast_to(x.layout.shape).canonical() else None


@functools.cache
def _logsumexp_part(name: str, finish: str) -> Fold:
    """A reduction with the state of logsumexp, which is the maximum and the sum of exp(x - maximum)."""
    row = _table.builtin_folds()["logsumexp"]
    return dataclasses.replace(
        row, name=name, expressions=dict.fromkeys(row.dtypes, _expression.parse(finish, row.state))
    )
