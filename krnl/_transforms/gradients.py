"""vjp, grad and value_and_grad, as in JAX."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .._base.errors import CompileError
from .._base.layout import to_integers
from .._base.tracing import TracedNumber, active, recording
from .._codegen.compiler import HOW_TO_INSTALL
from .._core.array import Array, asarray, device_of, wrap
from .._core.view import View
from .._functions.creation import full, ones
from .._functions.sparse.matrix import Matrix, matrix
from .._functions.sparse.scaling import differentiating
from . import trees
from .backward import backward
from .fused import Fused
from .graph import Copy, Node, Ref, rebuilt
from .trace import Trace, as_node


def vjp(function: Callable[..., Any], *primals: Any) -> tuple[Any, Callable[[Any], tuple[Any, ...]]]:
    """`function(*primals)`, and a pullback from a cotangent of that result to a tuple with one for each primal.

    `function` is called once. The pullback computes again what it needs of the forward pass, from what the
    arrays then hold.
    """
    primals = trees.mapped(_differentiable, primals)
    if active.get():
        forward = _forward(function, primals)
        return forward.result, forward.pullback
    recorded = Trace(device_of(trees.leaves_of(primals)))
    with recorded.device, recording(recorded):
        forward = _forward(function, primals)
        forward = forward._replace(result=trees.mapped(_settled, forward.result))
        forward.roots()  # A result may be an array from elsewhere, which this makes a leaf.
    arrays = tuple(map(wrap, recorded.leaves))
    value = Fused(lambda given: forward.on(given).result)(arrays)
    return value, functools.partial(Fused(lambda given, cotangent: forward.on(given).pullback(cotangent)), arrays)


def value_and_grad(function: Callable[..., Any], argnums: int | Sequence[int] = 0) -> Callable[..., Any]:
    """For a function with a 0-d float result: one that gives (result, gradient by the arguments at `argnums`).

    It traces at every call, unless `function` is fused or the call is inside a fused function.
    """
    return _differentiated(function, argnums, lambda value, gradient: (value, gradient))


def grad(function: Callable[..., Any], argnums: int | Sequence[int] = 0) -> Callable[..., Any]:
    """As `value_and_grad`, but gives only the gradient."""
    return _differentiated(function, argnums, lambda value, gradient: gradient)


def stop_gradient(x: Array) -> Array:
    """The same values, through which no gradient flows."""
    trace: Trace | None = active.get()
    if trace is None:
        return x
    return wrap(trace.view(Copy(x.shape, x._view.dtype, (trace.ref(x._view),), is_differentiable=False).whole))


def _differentiated(
    function: Callable[..., Any], argnums: Any, choose: Callable[[Any, Any], Any]
) -> Callable[..., Any]:
    if not callable(function):
        raise TypeError(f"only a function has a gradient, not {type(function).__name__}")
    positions = to_integers(argnums, "argnums")

    @functools.wraps(function, updated=())
    def differentiated(*arguments: Any, **keywords: Any) -> Any:
        if not active.get():
            return Fused(differentiated, traces_numbers=False)(*arguments, **keywords)
        count = len(arguments)
        if not all(-count <= at < count for at in positions) or len({at % count for at in positions}) < len(positions):
            raise ValueError(f"argnums must pick different ones of the {count} positional arguments, not {argnums}")

        def of_chosen(*chosen: Any) -> Any:
            replaced = {at % count: value for at, value in zip(positions, chosen, strict=True)}
            return function(*(replaced.get(at, x) for at, x in enumerate(arguments)), **keywords)

        forward = _forward(of_chosen, tuple(arguments[at] for at in positions))
        value = forward.result
        if not isinstance(value, Array) or value.shape or not value._view.dtype.is_float:
            shown = f"{value.dtype} of shape {value.shape}" if isinstance(value, Array) else type(value).__name__
            raise TypeError(f"grad needs a 0-d float result, not {shown}; sum it, or use vjp")
        gradients = forward.pullback(ones((), value.dtype))
        return choose(value, gradients if isinstance(argnums, Sequence) else gradients[0])

    return Fused(differentiated, function._static) if isinstance(function, Fused) else differentiated


def _differentiable(primal: Any) -> Array:
    if isinstance(primal, Matrix):
        raise TypeError("there is no gradient by a sparse matrix; call to_dense() on it")
    array = _as_array(primal, None)
    if not array._view.dtype.is_float:
        raise TypeError(f"a gradient is taken by floats, not by {array.dtype}; cast the argument, or leave it out")
    return array


def _as_array(data: Any, dtype: Any) -> Array:
    return full((), data, dtype) if isinstance(data, TracedNumber) else asarray(data, dtype)


def _settled(leaf: Any) -> Any:
    return leaf._settled() if isinstance(leaf, Matrix) else leaf


def _active_trace() -> Trace:
    trace: Trace | None = active.get()
    if trace is None:
        raise CompileError(f"gradients need a shader compiler: {HOW_TO_INSTALL}")
    return trace


class _Forward(NamedTuple):
    """A traced call of a function."""

    trace: Trace
    result: Any
    primals: Any  # Nested as the arguments are, with the node of each.

    def pullback(self, cotangent: Any) -> Any:
        outputs, given = trees.leaves_of(self.result), trees.leaves_of(trees.ordered_like(self.result, cotangent))
        if len(outputs) != len(given):
            raise ValueError(
                f"the function has {len(outputs)} results, so it needs as many cotangents, not {len(given)}"
            )
        pairs = []
        for output, each in zip(outputs, given, strict=True):
            if isinstance(output, Array) and output._view.dtype.is_float:
                if (each := _as_array(each, output.dtype)).shape != output.shape:
                    raise ValueError(f"a cotangent has the shape {each.shape}, but its result has {output.shape}")
                pairs.append((self.trace.ref(output._view), each))
        gradients = iter(backward(self.trace, pairs, trees.leaves_of(self.primals)))
        return trees.mapped(lambda primal: next(gradients), self.primals)

    def roots(self) -> list[Node]:
        arrays = [x.data if isinstance(x, Matrix) else x for x in trees.leaves_of(self.result)]
        return [*trees.leaves_of(self.primals), *(self.trace.ref(x._view).node for x in arrays if isinstance(x, Array))]

    def on(self, arrays: Sequence[Array]) -> _Forward:
        """The same in the active trace, where `arrays` stand for the leaves of its own."""
        trace = _active_trace()
        copies = rebuilt(self.roots(), [as_node(trace.ref(array._view)) for array in arrays])

        def moved(view: View) -> View:
            node, layout = self.trace.ref(view)
            return trace.view(Ref(copies[node], layout))

        def part(leaf: Any) -> Any:
            if isinstance(leaf, Matrix):
                return matrix(leaf._pattern, moved(leaf._data))
            return wrap(moved(leaf._view)) if isinstance(leaf, Array) else leaf

        return _Forward(trace, trees.mapped(part, self.result), trees.mapped(copies.__getitem__, self.primals))


@differentiating()
def _forward(function: Callable[..., Any], primals: tuple[Any, ...]) -> _Forward:
    trace = _active_trace()

    def marked(view: View) -> Node:
        """A node of its own, so that other uses of the same array do not count."""
        return Copy(view.shape, view.dtype, (trace.ref(view),))

    def argument(view: View, node: Node) -> Array:
        if not view.layout.may_repeat_elements:
            return wrap(trace.like(view, node))
        traced = trace.view(node.whole)  # Each repetition has a gradient of its own.
        traced.is_writeable = False
        return wrap(traced)

    views = trees.mapped(lambda primal: _differentiable(primal)._view, primals)
    nodes = trees.mapped(marked, views)
    given = iter(trees.leaves_of(nodes))
    return _Forward(trace, function(*trees.mapped(lambda view: argument(view, next(given)), views)), nodes)
