"""custom_vjp: a function whose gradient its author gives, as in JAX."""

from __future__ import annotations

import functools
import inspect
import types
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .._base.dtypes import DType
from .._base.layout import to_integers
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.convert import asarray
from .._core.primitive import Applied, Primitive, Sample, Shaped, Spec
from .._core.registry import ops
from .._primitives.samples import numbers
from . import trees
from .backward import affected_by
from .fused import own_name
from .gradients import positions_among
from .graph import copy_of, toposort
from .trace import Trace, current_trace

_ANY = inspect.Parameter("any", inspect.Parameter.KEYWORD_ONLY)


class custom_vjp:
    """Give a function a gradient of your own. Use it as a decorator, and then call `defvjp`.

    Args:
        function: A function of arrays, which may be nested in tuples, lists and dicts. It runs as it is wherever no
            gradient is taken.
        nondiff_argnums: The places of the arguments that have no gradient. The backward rule gets them first.

    Example:
        >>> @krnl.custom_vjp
        ... def clipped_gradient(x):
        ...     return x
        >>> clipped_gradient.defvjp(lambda x: (x, None), lambda _, g: (krnl.clip(g, -1, 1),))
        >>> krnl.grad(lambda x: (5 * clipped_gradient(x)).sum())(krnl.ones(2)).tolist()
        [1.0, 1.0]
    """

    def __init__(self, function: Callable[..., Any], nondiff_argnums: int | Sequence[int] = ()) -> None:
        if not callable(function):
            raise TypeError(f"custom_vjp takes a function, not {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._function, self._fixed = function, to_integers(nondiff_argnums, "nondiff_argnums")
        self._rules: tuple[Callable[..., Any], Callable[..., Any]] | None = None

    def defvjp(self, forward: Callable[..., Any], backward: Callable[..., Any]) -> None:
        """Set the two rules that take the function's place under a gradient.

        Args:
            forward: Takes the function's arguments, and returns its result and the residuals for `backward`.
            backward: Takes the residuals and the result's cotangent, and returns a tuple with the gradient of each
                argument, or None for one that is zero.
        """
        self._rules = forward, backward

    def __reduce__(self) -> Any:
        return own_name(self) or (custom_vjp, (self._function, self._fixed), {"_rules": self._rules})

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        trace = current_trace()
        # A forward rule may call the function itself, and is then needed again only for each higher derivative.
        if trace is None or not trace.primals or trace.open_rules.count(self) >= trace.order:
            return self._function(*arguments, **keywords)
        bound = inspect.signature(self._function).bind(*arguments, **keywords)
        named = {name for name in bound.kwargs if bound.signature.parameters.get(name, _ANY).kind is _ANY.kind}
        bound.apply_defaults()
        if named or self._rules is None:
            problem = "takes no keyword-only argument" if named else "has no rules; call its defvjp"
            raise TypeError(f"{self._name} is a custom_vjp that {problem}")
        trace.open_rules.append(self)
        try:
            return self._differentiated(trace, bound.args, *self._rules)
        finally:
            trace.open_rules.pop()

    def __get__(self, instance: object, owner: object = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    @property
    def _name(self) -> str:
        return getattr(self, "__name__", "this function")

    def _differentiated(self, trace: Trace, given: Sequence[Any], forward: Any, backward: Any) -> Any:
        def marked(x: Any) -> Any:
            return wrap(trace.view(copy_of(trace.ref(x._view)))) if isinstance(x, Array) else x

        fixed_at = positions_among(len(given), self._fixed, "nondiff_argnums")
        free = [at for at in range(len(given)) if at not in fixed_at]
        arguments = [trees.mapped(marked, x) if at in free else x for at, x in enumerate(given)]
        primals = tuple(arguments[at] for at in free)
        marks = [trace.ref(x._view) for x in _arrays(primals)]  # Before the rule can write to them.
        if not isinstance(pair := forward(*arguments), tuple) or len(pair) != 2:
            raise TypeError(f"the forward rule of {self._name} must return its result and the residuals")
        outputs, ends = [x._view for x in _arrays(pair[0])], {ref.node for ref in marks}
        roots = [trace.ref(x).node for x in outputs]
        nodes = toposort(roots, lambda x: () if x in ends else [ref.node for ref in x.inputs])
        if not affected_by(trace.primals, [node for node in nodes if node not in ends]).isdisjoint(roots):
            raise TypeError(f"{self._name} reads a differentiated array that its rule gives no gradient; pass it in")
        if not outputs:
            return pair[0]
        fixed = tuple(given[at] for at in fixed_at)
        rule = _Rule(self._name, backward, *(_hollowed(x) for x in (pair[0], primals, (fixed, pair[1]))))
        inputs = [*outputs, *(trace.view(*ref) for ref in marks), *(x._view for x in _arrays((fixed, pair[1])))]
        return _filled(rule.result, map(wrap, bind(CUSTOM_GRADIENT, trace.device, inputs, rule)))


@dataclass(frozen=True, eq=False)
class _Rule:
    """The inputs of its call are the arrays of these three trees, in order."""

    name: str
    backward: Callable[..., Any]
    result: Any
    primals: Any
    residuals: Any  # With the arguments that have no gradient.


class CustomGradient(Primitive[_Rule]):
    name, fusion = "custom_gradient", "identity"

    def infer(self, inputs: Sequence[Shaped], params: _Rule) -> Sequence[Spec]:
        count = sum(leaf is _HOLE for leaf in trees.leaves_of(params.result))
        return [Spec(x.shape, x.dtype) for x in inputs[:count]]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        rule: _Rule = call.params
        inputs = iter(call.inputs[len(cotangents) :])
        primals, (fixed, residuals) = _filled(rule.primals, inputs), _filled(rule.residuals, inputs)
        given = (
            ops.zeros(x.shape, x.dtype) if g is None else g.copy()
            for x, g in zip(call.outputs, cotangents, strict=True)
        )
        found = rule.backward(*fixed, residuals, _filled(rule.result, given))
        if not isinstance(found, tuple) or len(found) != len(primals):
            raise TypeError(f"the backward rule of {rule.name} must return a tuple of {len(primals)} gradients")
        gradients = [x for primal, part in zip(primals, found, strict=True) for x in _checked(rule.name, primal, part)]
        return [*[None] * len(cotangents), *gradients, *[None] * (len(needed) - len(cotangents) - len(gradients))]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        function = custom_vjp(ops.multiply)
        function.defvjp(lambda x, y: (x * y, (x, y)), lambda saved, g: (g * saved[1], g * saved[0]))
        yield Sample(function, lambda x, y: x * y, numbers(dtype, 9), numbers(dtype, 9, seed=1))


CUSTOM_GRADIENT = CustomGradient()
_HOLE = object()


def _arrays(tree: Any) -> list[Array]:
    return [leaf for leaf in trees.leaves_of(tree) if isinstance(leaf, Array)]


def _hollowed(tree: Any) -> Any:
    return trees.mapped(lambda leaf: _HOLE if isinstance(leaf, Array) else leaf, tree)


def _filled(tree: Any, arrays: Iterator[Array]) -> Any:
    return trees.mapped(lambda leaf: next(arrays) if leaf is _HOLE else leaf, tree)


def _checked(name: str, primal: Any, gradient: Any) -> Iterator[Array | None]:
    """The gradient of each array in one argument."""
    leaves = trees.leaves_of(primal)
    given = [None] * len(leaves) if gradient is None else trees.leaves_of(trees.ordered_like(primal, gradient))
    if len(given) != len(leaves):
        raise TypeError(
            f"the backward rule of {name} gave {len(given)} gradients for an argument of {len(leaves)} parts"
        )
    for x, part in zip(leaves, given, strict=True):
        if isinstance(x, Array):
            part = None if part is None else asarray(part)
            if part is not None and part.shape != x.shape:
                raise ValueError(
                    f"the backward rule of {name} gave the shape {part.shape} for an argument of {x.shape}"
                )
            yield part
