"""vjp, grad and value_and_grad, as in JAX."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import CompileError
from .._base.layout import to_integers
from .._base.traced_numbers import TracedNumber
from .._codegen.compiler import HOW_TO_INSTALL
from .._core.array import Array, Compressed, wrap
from .._core.bind import tracing
from .._core.convert import asarray, device_of
from .._core.registry import ops
from .._core.view import View
from . import trees
from .backward import backward
from .fused import Fused
from .graph import Node, Ref, as_node, copy_of, rebuilt
from .trace import Trace, current_trace


def vjp(function: Callable[..., Any], *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """Call a function once, and give its result with a pullback from a cotangent of that to the primals' gradients.

    The pullback computes again what it needs of the forward pass, from what the arrays then hold.

    Args:
        function: A function of float arrays, which may be nested in tuples, lists and dicts.
        *primals: Its arguments.
        has_aux: Whether it returns a pair, whose second part has no gradient and is returned third.

    Example:
        >>> y, pullback = krnl.vjp(krnl.square, krnl.asarray([1.0, 3.0]))
        >>> pullback(krnl.ones(2))[0].tolist()
        [2.0, 6.0]
    """
    primals = trees.mapped(_differentiable, primals)
    if current_trace():
        forward = _forward(function, primals, has_aux)
        (value, aux), pullback = forward.result, forward.pullback
    else:
        recorded = Trace(device_of(trees.leaves_of(primals)), serves_one_call=True)
        with recorded.device, tracing(recorded):
            forward = _forward(function, primals, has_aux)
            value, aux = trees.mapped(_settled, forward.result)
            carried = {slot: wrap(view) for slot, view in recorded.carried.values()}
            forward = forward._replace(result=(value, (aux, list(carried.values()))))
            forward.roots()  # A result may be an array from elsewhere, which this makes a leaf.
        leaves = list(map(wrap, recorded.leaves))
        with recorded.device._engine:
            # The pullback must draw the same random numbers again, so it keeps the states that they came from.
            arrays = tuple(x.copy() if slot in carried else x for slot, x in enumerate(leaves))
            value, (aux, states) = Fused(lambda given: forward.on(given).result)(arrays)
            for slot, state in zip(carried, states, strict=True):
                leaves[slot][...] = state
        pullback = functools.partial(Fused(lambda given, cotangent: forward.on(given).pullback(cotangent)), arrays)
    return (value, pullback, aux) if has_aux else (value, pullback)


def value_and_grad(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """Make a function that gives another's 0-d float result and its gradient, as a pair.

    It traces at every call, unless `function` is fused or the call is inside a fused function.

    Args:
        function: A function of float arrays, which may be nested in tuples, lists and dicts.
        argnums: The place of the argument to differentiate by. For a tuple of places, the gradient is a tuple.
        has_aux: Whether it returns a pair, whose second part has no gradient. The value is then that pair.

    Example:
        >>> value, gradient = krnl.value_and_grad(krnl.sum_squares)(krnl.asarray([1.0, 3.0]))
        >>> value.item(), gradient.tolist()
        (10.0, [2.0, 6.0])
    """
    return _differentiated(function, argnums, has_aux, gives_value=True)


def grad(function: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Callable[..., Any]:
    """Make a function that gives the gradient of another's 0-d float result.

    Args:
        function: A function of float arrays, which may be nested in tuples, lists and dicts.
        argnums: The place of the argument to differentiate by. For a tuple of places, the gradient is a tuple.
        has_aux: Whether it returns a pair, whose second part has no gradient and is returned after the gradient.

    Example:
        >>> krnl.grad(krnl.grad(lambda x: x**3))(2.0).item()
        12.0
    """
    return _differentiated(function, argnums, has_aux, gives_value=False)


def is_differentiating() -> bool:
    """Whether this thread is tracing a function for its gradient."""
    trace = current_trace()
    return trace is not None and bool(trace.primals)


def positions_among(count: int, argnums: Sequence[int], what: str) -> list[int]:
    """The places of some of so many arguments, counted from the front."""
    positions = [at % count for at in argnums if -count <= at < count]
    if len(set(positions)) < len(argnums):
        shown = argnums[0] if len(argnums) == 1 else argnums
        raise ValueError(f"{what} must pick different ones of the {count} positional arguments, not {shown}")
    return positions


def _differentiated(function: Callable[..., Any], argnums: Any, has_aux: bool, gives_value: bool) -> Callable[..., Any]:
    if not callable(function):
        raise TypeError(f"only a function has a gradient, not {type(function).__name__}")
    given, gives_tuple = to_integers(argnums, "argnums"), np.iterable(argnums)

    @functools.wraps(function, updated=())
    def differentiated(*arguments: Any, **keywords: Any) -> Any:
        if not current_trace():
            return traced_afresh(*arguments, **keywords)
        positions = positions_among(len(arguments), given, "argnums")

        def of_chosen(*chosen: Any) -> Any:
            replaced = dict(zip(positions, chosen, strict=True))
            return function(*(replaced.get(at, x) for at, x in enumerate(arguments)), **keywords)

        forward = _forward(of_chosen, tuple(arguments[at] for at in positions), has_aux)
        value, aux = forward.result
        if not isinstance(value, Array) or value.shape or not value._view.dtype.is_float:
            shown = f"{value.dtype} of shape {value.shape}" if isinstance(value, Array) else type(value).__name__
            raise TypeError(f"grad needs a 0-d float result, not {shown}; sum it, use vjp, or pass has_aux=True")
        gradients = forward.pullback(ops.ones((), value.dtype))
        gradient = gradients if gives_tuple else gradients[0]
        if gives_value:
            return (value, aux) if has_aux else value, gradient
        return (gradient, aux) if has_aux else gradient

    traced_afresh = Fused(differentiated, remembers=False)
    return Fused(differentiated, function._static) if isinstance(function, Fused) else differentiated


def _differentiable(primal: Any) -> Array:
    if isinstance(primal, Compressed):
        raise TypeError("there is no gradient by a sparse matrix; call to_dense() on it")
    array = _as_array(primal, None)
    if not array._view.dtype.is_float:
        raise TypeError(f"a gradient is taken by floats, not by {array.dtype}; cast the argument, or leave it out")
    return array


def _as_array(data: Any, dtype: Any) -> Array:
    if data is None or dataclasses.is_dataclass(data):
        shown = "None" if data is None else f"a {type(data).__name__}"
        raise TypeError(f"primals and cotangents are arrays, nested only in tuples, lists and dicts, not {shown}")
    return ops.full((), data, dtype) if isinstance(data, TracedNumber) else asarray(data, dtype)


def _settled(leaf: Any) -> Any:
    return leaf._settled() if isinstance(leaf, Compressed) else leaf


def _active_trace() -> Trace:
    trace = current_trace()
    if trace is None:
        raise CompileError(f"gradients need a shader compiler: {HOW_TO_INSTALL}")
    return trace


class _Forward(NamedTuple):
    """A traced call of a function."""

    trace: Trace
    result: Any  # A pair, of which the second part is auxiliary.
    primals: Any  # Nested as the arguments are, with the node of each.

    def pullback(self, cotangent: Any) -> Any:
        outputs, given = trees.leaves_of(self.result[0]), trees.leaves_of(trees.ordered_like(self.result[0], cotangent))
        if len(outputs) != len(given):
            raise ValueError(
                f"the function has {len(outputs)} results, so it needs as many cotangents, not {len(given)}"
            )
        pairs = []
        for output, each in zip(outputs, given, strict=True):
            if isinstance(output, Array) and output._view.dtype.is_inexact:
                if (each := _as_array(each, output.dtype)).shape != output.shape:
                    raise ValueError(f"a cotangent has the shape {each.shape}, but its result has {output.shape}")
                pairs.append((self.trace.ref(output._view), each))
        gradients = iter(backward(self.trace, pairs, trees.leaves_of(self.primals)))
        return trees.mapped(lambda primal: next(gradients), self.primals)

    def roots(self) -> list[Node]:
        arrays = [wrap(x._data) if isinstance(x, Compressed) else x for x in trees.leaves_of(self.result)]
        return [*trees.leaves_of(self.primals), *(self.trace.ref(x._view).node for x in arrays if isinstance(x, Array))]

    def on(self, arrays: Sequence[Array]) -> _Forward:
        """Repeat the call in the active trace, where `arrays` stand for the leaves of its own."""
        trace = _active_trace()
        copies = rebuilt(self.roots(), [as_node(trace.ref(array._view)) for array in arrays])

        def moved(view: View) -> View:
            node, layout = self.trace.ref(view)
            return trace.view(as_node(Ref(copies[node], layout)))

        def part(leaf: Any) -> Any:
            if isinstance(leaf, Compressed):
                return leaf._with_data(moved(leaf._data))
            return wrap(moved(leaf._view)) if isinstance(leaf, Array) else leaf

        return _Forward(trace, trees.mapped(part, self.result), trees.mapped(copies.__getitem__, self.primals))


def _forward(function: Callable[..., Any], primals: tuple[Any, ...], has_aux: bool) -> _Forward:
    trace = _active_trace()

    def marked(view: View) -> Node:
        """A node of its own, so that other uses of the same array do not count."""
        return copy_of(trace.ref(view))

    def argument(view: View, node: Node) -> Array:
        if not view.layout.may_repeat_elements:
            return wrap(trace.like(view, node))
        traced = trace.view(node)  # Each repetition has a gradient of its own.
        traced.is_writeable = False
        return wrap(traced)

    views = trees.mapped(lambda primal: _differentiable(primal)._view, primals)
    nodes = trees.mapped(marked, views)
    outer, trace.primals = trace.primals, [*trace.primals, *trees.leaves_of(nodes)]
    given = iter(trace.primals[len(outer) :])
    trace.order += 1
    try:
        result = function(*trees.mapped(lambda view: argument(view, next(given)), views))
    finally:
        trace.primals, trace.order = outer, trace.order - 1
    if has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
        raise TypeError(f"with has_aux=True the function must return a pair, not {type(result).__name__}")
    return _Forward(trace, tuple(result) if has_aux else (result, None), nodes)
