"""Finding the running sums of residual networks, which need arrays of their own."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from .._primitives.map import MAP
from .graph import Node


def residuals(nodes: Sequence[Node], is_fused: Callable[[Node], bool]) -> set[Node]:
    """Those of the sorted nodes that join several results, and are read both before and after some unfused call.

    Computed where they are used, each would read the results of all earlier layers, in a kernel unlike any other.
    """
    depths: dict[Node, int] = {}  # The most unfused calls on a path to it.
    uses: dict[Node, set[int]] = {node: set() for node in nodes}  # The depths at which it is read.
    for node in nodes:
        depth = max((depths[ref.node] for ref in node.inputs), default=0)
        depths[node] = depth + (node.primitive is not None and not is_fused(node))
        for ref in node.inputs:
            uses[ref.node].add(depth)

    found: set[Node] = set()
    sources: dict[Node, set[Node]] = {}  # The stored results of its own size that computing it reads.
    for node in nodes:
        if not is_fused(node):
            sources[node] = {node} if node.primitive else set()
            continue
        alike = [ref.node for ref in node.inputs if math.prod(ref.node.shape) == math.prod(node.shape)]
        sources[node] = {source for each in alike for source in sources[each]}
        if node.primitive is MAP and len(sources[node]) > 1 and len(uses[node]) > 1:
            found.add(node)
            sources[node] = {node}
    return found
