"""What a trace records. A node stands for a contiguous array that may never exist, and a Ref for a view of one."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from .._base.dtypes import DType
from .._base.layout import Layout, Shape, contiguous
from .._core.primitive import Primitive, Scalars, Spec
from .._primitives.copy import COPY, CopyParams


@dataclass(eq=False)
class Siblings:
    """What the nodes of one call with several outputs share."""

    specs: Sequence[Spec]


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """One output of a call of a primitive. A leaf has no primitive, and its params are the slot of its array.

    The inputs of an elementwise primitive are broadcast to its shape already.
    """

    shape: Shape
    dtype: DType
    primitive: Primitive[Any] | None
    params: Any
    inputs: tuple[Ref, ...] = ()
    scalars: Scalars = ()
    siblings: Siblings | None = None
    index: int = 0  # Among them.

    @property
    def whole(self) -> Ref:
        return Ref(self, contiguous(self.shape))

    @property
    def is_fusible(self) -> bool:
        """Whether a kernel that needs it can compute it."""
        return self.primitive is not None and self.primitive.fusion != "none"

    @property
    def call(self) -> object:
        """An object that all outputs of one call share."""
        return self.siblings or self

    def outputs(self) -> list[Node]:
        """A node for each output of its call."""
        if self.siblings is None:
            return [self]
        return [replace(self, shape=x.shape, dtype=x.dtype, index=at) for at, x in enumerate(self.siblings.specs)]


class Ref(NamedTuple):
    node: Node
    layout: Layout

    @property
    def size(self) -> int:
        return math.prod(self.layout.shape)

    @property
    def is_whole(self) -> bool:
        """Whether it is all of its node, in that one's shape and order."""
        return self.layout.canonical() == contiguous(self.node.shape).canonical()

    def canonical(self) -> Ref:
        return Ref(self.node, self.layout.canonical())

    def broadcast_to(self, shape: Shape) -> Ref:
        return Ref(self.node, self.layout.broadcast_to(shape).canonical())


def copy_of(ref: Ref, dtype: DType | None = None, rounds: bool = False) -> Node:
    """A new node with the values of a Ref."""
    params = CopyParams(ref.layout.shape, dtype or ref.node.dtype, rounds)
    return Node(params.shape, params.dtype, COPY, params, (ref,))


def as_node(ref: Ref) -> Node:
    return ref.node if ref.is_whole else copy_of(ref)


def toposort(roots: Iterable[Node], inputs: Callable[[Node], Iterable[Node]] | None = None) -> list[Node]:
    """The roots and all that they need, each after its inputs."""
    ordered: dict[Node, None] = {}
    pending = [(root, False) for root in roots][::-1]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            ordered[node] = None
        elif node not in ordered:
            pending.append((node, True))
            for needed in reversed(list(inputs(node))) if inputs else [ref.node for ref in node.inputs][::-1]:
                pending.append((needed, False))
    return list(ordered)


def rebuilt(roots: Iterable[Node], leaves: Sequence[Node]) -> dict[Node, Node]:
    """A copy of each node that the roots need, computed from other `leaves`, by slot."""
    copies: dict[Node, Node] = {}
    calls: dict[Siblings, Siblings] = {}
    for node in toposort(roots):
        inputs = tuple(Ref(copies[ref.node], ref.layout) for ref in node.inputs)
        siblings = node.siblings and calls.setdefault(node.siblings, replace(node.siblings))
        copies[node] = replace(node, inputs=inputs, siblings=siblings) if node.primitive else leaves[node.params]
    return copies
