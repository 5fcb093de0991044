"""What a trace records. A node stands for a contiguous array that may never exist, and a Ref for a view of one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from .._base.dtypes import DType
from .._base.layout import Layout, Shape, contiguous
from .._core.view import View
from .._table.op import Loop, Op, Reduction

Numbers = Sequence[Any]  # The values that the traced numbers have in one call.


@dataclass(eq=False, repr=False)
class Node:
    shape: Shape
    dtype: DType
    inputs: tuple[Ref, ...]

    @property
    def whole(self) -> Ref:
        return Ref(self, contiguous(self.shape))


class Ref(NamedTuple):
    node: Node
    layout: Layout


@dataclass(eq=False, repr=False)
class Leaf(Node):
    """An array that exists: an argument, or one that the function found elsewhere."""

    slot: int


@dataclass(eq=False, repr=False)
class Constant(Node):
    bits: Callable[[Numbers], int]


@dataclass(eq=False, repr=False)
class Copy(Node):
    """Its input, converted to its dtype. Like those of Apply, that is broadcast to its shape already."""

    rounds: bool = False  # Otherwise a half keeps all the digits of the f32 that it is held in or comes from.
    is_differentiable: bool = True


@dataclass(eq=False, repr=False)
class Apply(Node):
    op: Op
    loop: Loop
    operands: tuple[Any, ...]  # A Scalar, or None for the next of the inputs.
    values: tuple[Any, ...]


@dataclass(eq=False, repr=False)
class Reduce(Node):
    """Its shape has length 1 along the axes."""

    op: Reduction
    axes: tuple[int, ...]
    input_cast: DType
    values: tuple[Any, ...]


@dataclass(eq=False, repr=False)
class Assemble(Node):
    """Each input is written in turn to its place."""

    places: tuple[Layout, ...]


@dataclass(eq=False, repr=False)
class Opaque(Node):
    """What cannot be fused. `run` gives a new, whole view."""

    name: str
    run: Callable[[Sequence[View], Numbers], View]
    axes: tuple[int, ...] = ()  # These two are a scan's.
    op: Reduction | None = None


def toposort(roots: Iterable[Node], inputs: Callable[[Node], Iterable[Node]] | None = None) -> list[Node]:
    """The roots and all that they need, each after its inputs."""
    ordered: dict[Node, None] = {}
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            ordered[node] = None
        elif node not in ordered:
            needed = list(inputs(node)) if inputs else [ref.node for ref in node.inputs]
            pending += [(node, True), *((x, False) for x in reversed(needed))]
    return list(ordered)


def rebuilt(roots: Iterable[Node], leaves: Sequence[Node]) -> dict[Node, Node]:
    """A copy of each node that the roots need, computed from other `leaves`, by slot."""
    copies: dict[Node, Node] = {}
    for node in toposort(roots):
        inputs = tuple(Ref(copies[ref.node], ref.layout) for ref in node.inputs)
        copies[node] = leaves[node.slot] if isinstance(node, Leaf) else replace(node, inputs=inputs)
    return copies
