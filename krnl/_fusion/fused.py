"""fuse: tracing a Python function once for each kind of call, and running what was planned."""

from __future__ import annotations

import functools
import inspect
import types
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _tracing
from .._array import Array, device_of, on_device, wrap
from .._dtypes import I64
from .._latest import Latest
from .._ops import copy
from .._runtime.device import Device
from .._scalar import ScalarElem
from .._sparse.matrix import Matrix, matrix
from .._sparse.pattern import Pattern
from .._tracing import Formulas, TracedNumber
from .._view import View
from . import planner, trees
from .graph import Ref
from .steps import Schedule
from .trace import Trace

_REMEMBERED_CALLS = 256


class _Static:
    """An argument that the function gets as it is. A wrapper keeps a tuple from being taken apart."""

    def __init__(self, value: Any) -> None:
        self.value = value


class _Traced(NamedTuple):
    schedule: Schedule
    formulas: Formulas
    rebuild: Callable[[Sequence[View], Sequence[Any]], Any]  # From the schedule's results and the traced numbers.
    written: list[int]  # The arguments whose new values are the schedule's last results.


class _Call:
    """The arguments of one call, sorted into arrays, numbers, and the key that tells what can be reused."""

    def __init__(self, arguments: Any, traces_numbers: bool) -> None:
        self.arguments = arguments
        leaves: list[Any] = []
        key: list[object] = [trees.flattened(arguments, leaves)]
        self.device: Device = device_of(leaves)
        self.views: list[View] = []
        self.uploaded: list[int] = []  # The places of those that came from the host.
        self.numbers: list[Any] = []
        self.pattern: Pattern | None = next((leaf._pattern for leaf in leaves if isinstance(leaf, Matrix)), None)
        traces_numbers = traces_numbers and not self.pattern  # Which results are sparse depends on the scalars.
        self.roles: list[str] = []
        for leaf in leaves:
            if isinstance(leaf, Array | Matrix | list | np.ndarray):
                view = on_device(leaf.data if isinstance(leaf, Matrix) else leaf, self.device)
                if isinstance(leaf, list | np.ndarray):
                    self.uploaded.append(len(self.views))
                self.views.append(view)
                self.roles.append("array")
                key.append((view.dtype, view.layout, view.is_writeable, isinstance(leaf, Matrix) and leaf._pattern))
            elif traces_numbers and _can_be_traced(leaf):
                self.numbers.append(leaf.cast(leaf.dtype) if isinstance(leaf, ScalarElem) else leaf)
                self.roles.append("number")
                key.append(type(self.numbers[-1]))
            else:
                self.roles.append("static")
                key.append(_static_key(leaf.value if isinstance(leaf, _Static) else leaf))
        self.key = (self.device._engine, *key)


class Fused:
    """A function that runs as few kernels. `krnl.fuse` makes one."""

    def __init__(self, function: Callable[..., Any], static: Sequence[str] = (), traces_numbers: bool = True) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function, self._static, self._traces_numbers = function, tuple(static), traces_numbers
        self._traced = Latest(_REMEMBERED_CALLS)
        parameters = inspect.signature(function).parameters if static else {}
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        if not takes_any and (unknown := [name for name in static if name not in parameters]):
            raise ValueError(f"static= takes names of the function's arguments, and {unknown[0]!r} is none")
        self._static_places = [
            at for at, x in enumerate(parameters.values()) if x.name in static and x.kind <= x.POSITIONAL_OR_KEYWORD
        ]

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if _tracing.active.get():
            return self._function(*arguments, **keywords)
        call = self._sorted(arguments, keywords)
        if self._traces_numbers and not copy.can_compile(call.device._engine):
            return self._function(*arguments, **keywords)
        traced = self._recalled(call)
        if traced.written and _writes_are_seen_elsewhere(traced, call):
            if not self._traces_numbers:
                raise ValueError("a function under grad may not write to an argument that overlaps another; copy it")
            return self._function(*arguments, **keywords)
        numbers = traced.formulas.evaluate(call.numbers)
        results = traced.schedule.run(call.device, call.views, numbers)
        for argument, value in zip(traced.written, results[len(results) - len(traced.written) :], strict=True):
            copy.assign(call.views[argument], value)
        return traced.rebuild(results, numbers)

    def explain(self, *arguments: Any, **keywords: Any) -> str:
        """The steps that this call would take, with the GLSL of their kernels. Nothing is run."""
        return self._recalled(self._sorted(arguments, keywords)).schedule.explain()

    def __get__(self, instance: object, owner: object = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> Any:
        """As a function is pickled, by its name, if it has taken that name."""
        is_named = getattr(inspect.getmodule(self), getattr(self, "__qualname__", ""), None) is self
        return self.__qualname__ if is_named else (Fused, (self._function, self._static))  # type: ignore[attr-defined]

    def __repr__(self) -> str:
        return f"fuse({self._function!r})"

    def _sorted(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> _Call:
        if self._static:
            arguments = tuple(_Static(x) if at in self._static_places else x for at, x in enumerate(arguments))
            keywords = {name: _Static(x) if name in self._static else x for name, x in keywords.items()}
        return _Call((arguments, keywords), self._traces_numbers)

    def _recalled(self, call: _Call) -> _Traced:
        # What was planned for a sparse matrix holds its pattern, so it is kept there, and the two go together.
        cache = self._traced
        if call.pattern:
            cache = call.pattern.shared_with(self, "traces", lambda: Latest(_REMEMBERED_CALLS))
        return cache.get(call.key, lambda: self._trace(call))

    def _trace(self, call: _Call) -> _Traced:
        trace, formulas = Trace(call.device), Formulas(call.numbers)
        inputs = [trace.argument(view) for view in call.views]
        originals = [trace.ref(view) for view in inputs]
        roles, views, numbers = iter(call.roles), iter(inputs), iter(formulas.arguments)

        def traced(leaf: Any) -> Any:
            if (role := next(roles)) == "array":
                return matrix(leaf._pattern, next(views)) if isinstance(leaf, Matrix) else wrap(next(views))
            if role == "number":
                return next(numbers)
            return leaf.value if isinstance(leaf, _Static) else leaf

        arguments, keywords = trees.mapped(traced, call.arguments)
        results: list[Ref] = []
        with call.device, _tracing.recording(trace):
            template = trees.mapped(functools.partial(_maker, trace, results), self._function(*arguments, **keywords))
        written = [at for at, view in enumerate(inputs) if trace.ref(view) != originals[at]]
        results += [trace.ref(inputs[at]) for at in written]
        with call.device._engine:
            schedule = planner.plan(trace, results, len(inputs))
        return _Traced(schedule, formulas, lambda *given: trees.mapped(lambda make: make(*given), template), written)


def _writes_are_seen_elsewhere(traced: _Traced, call: _Call) -> bool:
    """A trace takes its arrays to be apart, and writes to the arguments last."""
    if any(at in call.uploaded for at in traced.written):
        raise ValueError("a traced function cannot write to an argument on the host; pass a krnl.Array, or copy it")
    arrays = [*call.views, *filter(None, traced.schedule.slots)]
    return any(arrays[at].may_overlap(x) for at in traced.written for other, x in enumerate(arrays) if other != at)


def _maker(trace: Trace, results: list[Ref], leaf: Any) -> Callable[[Sequence[View], Sequence[Any]], Any]:
    """What gives this part of a result in each call."""
    at, leaf = len(results), leaf._settled() if isinstance(leaf, Matrix) else leaf
    if isinstance(leaf, Matrix):
        results.append(trace.ref(leaf._data))
        pattern = leaf._pattern
        return lambda views, numbers: matrix(pattern, views[at])
    if isinstance(leaf, Array):
        results.append(trace.ref(leaf._view))
        return lambda views, numbers: wrap(views[at])
    if not isinstance(leaf, TracedNumber | int | float | str | list | np.generic | np.ndarray | np.dtype | None):
        raise TypeError(
            f"a traced function returns arrays and scalars, in tuples, lists or dicts, not a {type(leaf).__name__}"
        )
    return lambda views, numbers: _tracing.value_of(leaf, numbers)


def _can_be_traced(leaf: Any) -> bool:
    if type(leaf) is int:
        return I64.min <= leaf <= I64.max  # A traced one is compared as an i64.
    return (
        type(leaf) is float
        or isinstance(leaf, ScalarElem)
        or (isinstance(leaf, np.generic) and leaf.dtype.kind in "iufV")
    )


def _static_key(value: Any) -> Hashable:
    """Tells 1 from 1.0 and True, and 0.0 from -0.0."""
    if isinstance(value, tuple | list):
        return type(value), *map(_static_key, value)
    if isinstance(value, float | np.generic | ScalarElem):
        return _tracing.identity_of(value)
    if not isinstance(value, Hashable):
        raise TypeError(f"a fused function takes arrays, numbers and hashable values, not this {type(value).__name__}")
    return type(value), value


def fuse(function: Callable[..., Any] | None = None, /, *, static: str | Iterable[str] = ()) -> Any:
    """Trace a function of arrays and scalars, and run it as few kernels. Use as `@fuse` or `@fuse(static=...)`.

    It is traced again for new shapes, strides and dtypes, and for new values of bools, strings, None and the
    arguments named in `static`. Other scalars may change freely, but Python cannot branch on them.
    """
    names = (static,) if isinstance(static, str) else tuple(static)
    if function is None:
        return functools.partial(fuse, static=names)
    if not callable(function):
        raise TypeError(f"fuse takes a function, not {type(function).__name__}")
    return Fused(function, names)
