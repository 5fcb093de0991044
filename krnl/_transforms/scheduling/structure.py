"""Finding a graph's schedule by its structure, so that only the first of many like graphs is planned."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ..._base.layout import Layout
from ..._core.device import Device
from ..._core.view import View
from ..._launch.plan import Operand
from ..._primitives.stop_gradient import STOP_GRADIENT
from ..graph import Node, Ref, Siblings, toposort
from . import planner
from .schedule import Program, Schedule

_SLOW_TO_PLAN = 1 << 40  # Bytes. A smaller result that does not fit is left to its step, which can say more.


def program_for(device: Device, leaves: Sequence[View], results: Sequence[Ref], written: Sequence[int] = ()) -> Program:
    """What computes the results from arrays that lie as these leaves do.

    The caller will assign the last results to the leaves in the slots `written`, so the program may write there too.
    """
    nodes = toposort([ref.node for ref in results], lambda node: [ref.node for ref in _inputs(node)])
    numbers = {node: number for number, node in enumerate(nodes)}
    calls: dict[object, int] = {}
    # A row is a node as plain values, so that it can be hashed. `_planned` makes the node again.
    rows: list[tuple[Any, ...]] = []
    scalars: list[Any] = []
    for node in nodes:
        inputs = tuple([(numbers[ref.node], ref.layout) for ref in _inputs(node)])
        if node.primitive and node.primitive.fusion == "identity":
            rows.append((node.shape, node.dtype, STOP_GRADIENT, None, inputs, 0, None))
        else:
            siblings = node.siblings
            call = siblings and (calls.setdefault(siblings, len(calls)), node.index, tuple(siblings.specs))
            rows.append((node.shape, node.dtype, node.primitive, node.params, inputs, len(node.scalars), call))
            scalars += node.scalars
    operands = tuple([Operand(slot, _placed(view), view.dtype) for slot, view in enumerate(leaves)])
    key = (operands, tuple(rows), tuple([(numbers[ref.node], ref.layout) for ref in results]), tuple(written))
    return Program(device._executor.plans.get(key, lambda: _planned(device, *key)), scalars)


def fixed_offset(view: View) -> int | None:
    """A leaf's offset, if that can change its schedule: if it is a view that spans segments."""
    return None if view.is_whole or type(view.address) is int or not view.address else view.layout.offset


def _placed(view: View) -> Layout:
    layout = view.layout
    if view.is_whole:
        return layout
    offset = fixed_offset(view)
    return layout.unbroadcast()._replace(offset=layout.offset - layout.extent[0] if offset is None else offset)


def _inputs(node: Node) -> Sequence[Ref]:
    """The inputs that its values need. An identity's others matter only to gradients."""
    is_identity = node.primitive and node.primitive.fusion == "identity"
    return node.inputs[node.index : node.index + 1] if is_identity else node.inputs


def _planned(
    device: Device, leaves: Sequence[Operand], rows: Sequence[tuple[Any, ...]], results: Any, written: Sequence[int]
) -> Schedule:
    """Plan a private graph, which rewrites may change, and whose scalars are their places."""
    nodes: list[Node] = []
    calls: dict[int, Siblings] = {}
    start = 0
    for shape, dtype, primitive, params, inputs, count, call in rows:
        refs = tuple(Ref(nodes[number], layout) for number, layout in inputs)
        siblings, index = (calls.setdefault(call[0], Siblings(call[2])), call[1]) if call else (None, 0)
        nodes.append(Node(shape, dtype, primitive, params, refs, tuple(range(start, start + count)), siblings, index))
        start += count
    largest = max((math.prod(layout.shape) * nodes[number].dtype.size for number, layout in results), default=0)
    if largest > _SLOW_TO_PLAN:
        with device._engine as engine:
            engine.pool.check_limit(largest)
    wanted = [Ref(nodes[number], layout) for number, layout in results]
    homes = {slot: number for number, slot in enumerate(written, len(results) - len(written))}
    return planner.plan(device._executor.caps, leaves, wanted, homes)
