"""Splitting a function that has more inputs than a device can bind."""

from __future__ import annotations

from .function import ScalarFunction, Value


def partition(function: ScalarFunction, max_inputs: int) -> list[ScalarFunction]:
    """Split a function into several to run in order. The last gives the result, and each other one a temporary.

    A temporary is named by its function's `result.glsl`. Halves stay in f32, so splitting changes no bit.
    """
    if len(function.inputs) <= max_inputs:
        return [function]
    values = {value.glsl: value for value in function.inputs}
    # The arrays that each value would be computed from.
    sources = {name: frozenset([name]) for name in values}
    stages = []
    for statement in function.statements.values():
        used = [name for name in statement.uses if name in sources]
        while len(needed := frozenset().union(*(sources[name] for name in used))) > max_inputs:
            largest = max(used, key=lambda name: len(sources[name]))
            values[largest] = Value(largest, values[largest].dtype.compute)
            stages.append(function.part([values[largest]], [values[name] for name in sorted(sources[largest])]))
            sources[largest] = frozenset([largest])
        values[statement.value.glsl], sources[statement.value.glsl] = statement.value, needed
    last = sorted(sources.get(function.result.glsl, ()))
    return [*stages, function.part([function.result], [values[name] for name in last])]
