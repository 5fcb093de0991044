"""The backend of `torch.compile`. It cuts each graph into stages: runs of ops that fuse, and single ops that do not."""

from __future__ import annotations

import functools
import operator
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx import GraphModule, Node

from . import nodes, private, schemas
from .aten import TABLE
from .stages import FusedStage, PlainStage
from .tensors import NAME


def compile_graph(module: GraphModule, inputs: Sequence[Any], **options: Any) -> Callable[..., Any]:
    """What `backend="krnl"` names. The `mode` and `options` of `torch.compile` are Inductor's, and change nothing."""
    weights = [x for x in inputs if isinstance(x, torch.nn.Parameter)]
    if weights and not any(isinstance(x, Tensor) and x.device.type == NAME for x in inputs):
        message = f'the model is on {weights[0].device}, and runs there uncompiled; move it with .to("{NAME}")'
        warnings.warn(message, stacklevel=2)
    return private.compile_both_ways(module, inputs, _compiled, _decompositions())


@functools.cache
def _decompositions() -> dict[private.Overload, Callable[..., Any]]:
    return {op: rule for op, rule in private.core_decompositions().items() if schemas.name_of(op) not in TABLE}


def _compiled(module: GraphModule, examples: Sequence[Any]) -> Callable[[list[Any]], Any]:
    """A forward or a backward graph, as a function that empties its list of arguments."""
    graph = module.graph
    inputs, (output,) = graph.find_nodes(op="placeholder"), graph.find_nodes(op="output")
    constants = {x: operator.attrgetter(x.target)(module) for x in graph.nodes if x.op == "get_attr"}
    groups = _grouped([x for x in graph.nodes if x.op == "call_function" and not nodes.is_derived(x)])
    last_use = {x: at for at, group in enumerate([*groups, [output]]) for x in nodes.sources(group)}
    stages = []
    for at, group in enumerate(groups):
        results = [x for x in group if x in last_use]
        stage = (FusedStage if nodes.is_fusible(group[0]) else PlainStage)(group, results)
        stages.append((stage, [x for x, last in last_use.items() if last == at]))

    def run(arguments: list[Any]) -> Any:
        values = constants | dict(zip(inputs, arguments, strict=True))
        arguments.clear()
        for stage, finished in stages:
            values.update(zip(stage.results, stage.run([values[x] for x in stage.inputs]), strict=True))
            for node in finished:
                del values[node]
        return nodes.resolved(output.args[0], values, nodes.on_tensors)

    return run


def _grouped(calls: Sequence[Node]) -> list[list[Node]]:
    """The nodes of each stage. The items of a result stay with the op that gives it."""
    groups: list[list[Node]] = []
    group_of: dict[Node, list[Node]] = {}
    for node in calls:
        if node.target is operator.getitem and node.args[0] in group_of:
            group = group_of[node.args[0]]
        elif groups and nodes.is_fusible(node) and nodes.is_fusible(groups[-1][0]):
            group = groups[-1]
        else:
            groups.append(group := [])
        group.append(node)
        group_of[node] = group
    return groups
