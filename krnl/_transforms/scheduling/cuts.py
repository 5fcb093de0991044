"""The nodes that a look at the graph shows to need arrays of their own, before any kernel is tried."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from ..._codegen.samplers import DRAW_WORK
from ..._primitives.draw import DRAW
from ..._primitives.map import MAP
from ..._primitives.reduce import REDUCE
from ..graph import Node
from .lowering import MAX_WORK, work_of

_REDUCTION_WORK = 64  # Each round of reductions has barriers and a loop, over which drivers take long.


def first_cut(nodes: Sequence[Node], stored: Iterable[Node]) -> set[Node]:
    """Those of the sorted nodes at which kernels should end, with the `stored` ones."""
    cut = _residuals(nodes).union(stored)
    return cut | _ends_of_long_chains(nodes, cut)


def _residuals(nodes: Sequence[Node]) -> set[Node]:
    """The running sums of residual networks, which join several results and are read on both sides of an unfused call.

    Computed where they are used, each would read the results of all earlier layers, in a kernel unlike any other.
    """
    depths: dict[Node, int] = {}  # The most unfused calls on a path to it.
    uses: dict[Node, set[int]] = {node: set() for node in nodes}  # The depths at which it is read.
    for node in nodes:
        depth = max((depths[ref.node] for ref in node.inputs), default=0)
        depths[node] = depth + (node.primitive is not None and not node.is_fusible)
        for ref in node.inputs:
            uses[ref.node].add(depth)

    found: set[Node] = set()
    sources: dict[Node, set[Node]] = {}  # The stored results of its own size that computing it reads.
    for node in nodes:
        if not node.is_fusible:
            sources[node] = {node} if node.primitive else set()
            continue
        alike = [ref.node for ref in node.inputs if math.prod(ref.node.shape) == math.prod(node.shape)]
        sources[node] = {source for each in alike for source in sources[each]}
        if node.primitive is MAP and len(sources[node]) > 1 and len(uses[node]) > 1:
            found.add(node)
            sources[node] = {node}
    return found


def _ends_of_long_chains(nodes: Sequence[Node], cut: set[Node]) -> set[Node]:
    """The nodes at which kernels would grow too large, found in one pass: an attempt for each would take long."""
    ends: set[Node] = set()
    work: dict[Node, dict[Node, int]] = {}  # For each node, that of the ops which a kernel needs for it.
    for node in nodes:
        inputs = node.inputs if node.is_fusible and node not in cut else ()
        work[node] = {op: amount for ref in inputs for op, amount in work[ref.node].items()}
        if node.primitive is REDUCE:
            work[node][node] = _REDUCTION_WORK
        elif node.primitive is DRAW:
            work[node][node] = DRAW_WORK
        elif node.primitive is MAP:
            work[node][node] = work_of(node.params)
            # Storing one value for each row would leave the chain of the whole rows uncut, so that comes later.
            total = sum(work[node].values())
            if total > MAX_WORK or (total > MAX_WORK * 3 // 4 and node.whole.size == max(map(_widest, work[node]))):
                ends.add(node)
                work[node] = {}
    return ends


def _widest(node: Node) -> int:
    return max(ref.size for ref in (node.whole, *node.inputs))
