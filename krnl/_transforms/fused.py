"""fuse: tracing a Python function once for each kind of call, and running what was planned."""

from __future__ import annotations

import functools
import inspect
import pickle
import types
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from .._base.cache import BoundedCache
from .._core.array import Array, Compressed, wrap
from .._core.convert import device_of, on_device
from .._core.device import Device
from .._core.view import View
from . import trees
from .arguments import Call, Reads, Static, flat_call, is_on_host
from .graph import as_node
from .mirror import Mirror, Outcome
from .outside import Outside
from .trace import current_trace
from .traced import Bound, trace_call

_REMEMBERED_CALLS = 256
_REMEMBERED_READS = 8  # Ways through an object's attributes, as when a flag decides which are read.


class Fused:
    """A function that runs as few kernels. `krnl.fuse` makes one."""

    def __init__(self, function: Callable[..., Any], static: Sequence[str] = (), remembers: bool = True) -> None:
        """Wrap a function. Unless it `remembers`, it is traced at each call, and gets its numbers as they are."""
        functools.update_wrapper(self, function, updated=())
        self._function, self._static, self._remembers = function, tuple(static), remembers
        self._traced, self._reads = BoundedCache(_REMEMBERED_CALLS), list[Reads]([()])
        self._flat = BoundedCache(_REMEMBERED_CALLS)  # A shorter way to some of the same traces.
        parameters = inspect.signature(function).parameters if static else {}
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        if not takes_any and (unknown := [name for name in static if name not in parameters]):
            raise ValueError(f"static= takes names of the function's arguments, and {unknown[0]!r} is none")
        self._static_places: set[int | str] = {*static} | {
            at for at, x in enumerate(parameters.values()) if x.name in static and x.kind <= x.POSITIONAL_OR_KEYWORD
        }

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        is_traced = current_trace() is not None
        is_plain = self._remembers and not (is_traced or self._outside.owners)
        if flat := is_plain and flat_call(arguments, keywords, self._static_places):
            key = (*flat[0], *self._outside.key())
            if (traced := self._flat.find(key)) and (bound := traced.bound(*flat[1:])):
                return bound.run()
        given = self._given(arguments, keywords)
        call = self._call(given)
        if is_traced or (self._remembers and not self._can_trace(call)):
            return self._unfused(given, call)
        bound = self._bound(given, call)
        if flat:
            self._flat.put(key, bound.traced)
        if not bound.writes_are_seen_elsewhere():
            return bound.run()
        if not self._remembers:
            raise ValueError("a function under grad may not write to an argument that overlaps another; copy it")
        return self._unfused(given, self._call(given))

    def explain(self, *arguments: Any, **keywords: Any) -> str:
        """The steps that this call would take, with the GLSL of their kernels. Nothing is run."""
        given = self._given(arguments, keywords)
        return self._bound(given, self._call(given)).explain()

    def __get__(self, instance: object, owner: object = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> Any:
        again = functools.partial(fuse, static=self._static) if self._static else fuse
        return own_name(self) or (again, (self._function,))

    def __repr__(self) -> str:
        return f"fuse({self._function!r})"

    @functools.cached_property
    def _outside(self) -> Outside:
        return Outside(self._function)

    def _given(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
        if self._static:
            arguments = tuple([Static(x) if at in self._static_places else x for at, x in enumerate(arguments)])
            keywords = {name: Static(x) if name in self._static else x for name, x in keywords.items()}
        owners = self._outside.owners if self._remembers else ()
        return Static(tuple(owners)) if owners else (), arguments, keywords

    def _call(self, given: Any) -> Call:
        call = Call(self._remembers)
        call.add(given)
        if call.pattern and call.numbers:  # Which results are sparse depends on the scalars.
            call = Call(traces_numbers=False)
            call.add(given)
        return call

    def _can_trace(self, call: Call) -> bool:
        return device_of(call.things)._executor.caps.can_compile and not (call.numbers and self._outside.calls_type)

    def _bound(self, given: Any, call: Call) -> Bound:
        """The call with the trace that serves it, which is made if there is none."""
        device, outside = device_of(call.things), self._outside.key() if self._remembers else ()
        direct = [_on_device(call.things[place], device) for place in call.arrays]
        if not self._remembers:
            return trace_call(self._function, given, call, device, direct, once=True)
        shapes = [(x.dtype, x.shape) for x in direct if not x.is_writeable]  # Those of uploads are known only now.
        # The attributes that a trace read are part of its key, so each known list of them is tried. Traces that differ
        # only in their guards form a chain, in which a key is the one before it with the guard that failed there.
        missed: dict[Reads, Hashable] = {}  # The key under which a new trace would go.
        for reads in self._reads:
            call, views = self._call(given) if missed else call, direct
            if reads:
                call.read(reads)
                views = direct + [_on_device(call.things[place], device) for place in call.arrays[len(direct) :]]
            key: Hashable = (device._engine, reads, *outside, *shapes, *call.key)
            while traced := self._cache(call).find(key):
                numbers = traced.formulas.evaluate(call.numbers)
                if (guard := traced.formulas.guard(numbers)) != traced.guard:
                    key = (key, guard)
                elif (leaves := traced.leaves(views)) is None:
                    break
                else:
                    return Bound(traced, device, call.things, views, leaves, numbers)
            missed[reads] = key

        call = self._call(given)
        bound = trace_call(self._function, given, call, device, direct)
        if all(pickle.dumps(value) == state for value, state in call.stateful):
            reads = bound.traced.reads
            self._cache(call).put(
                missed.get(reads) or (device._engine, reads, *outside, *shapes, *call.key), bound.traced
            )
            self._reads = [reads, *(other for other in self._reads if other != reads)][:_REMEMBERED_READS]
        return bound

    def _cache(self, call: Call) -> BoundedCache:
        # What was planned for a sparse matrix holds its pattern, so it is kept there, and the two go together.
        if call.pattern:
            return call.pattern.shared_with(self, "traces", lambda: BoundedCache(_REMEMBERED_CALLS))  # type: ignore[no-any-return]
        return self._traced

    def _unfused(self, given: Any, call: Call) -> Any:
        """The plain call, with the two things that `fuse` adds: data on the host is uploaded, and results are new."""
        things = call.things
        if not any(is_on_host(things[place]) for place in call.arrays):
            arguments = [x.value if type(x) is Static else x for x in given[1]]
            keywords = {name: x.value if type(x) is Static else x for name, x in given[2].items()}
            return trees.mapped(_renewed, self._function(*arguments, **keywords))

        def stand_in(place: int) -> Any:
            return wrap(_on_device(things[place], device_of(things))) if is_on_host(things[place]) else things[place]

        mirror = Mirror(call, stand_in, iter(call.numbers).__next__, watches=False)
        _, arguments, keywords = mirror.of(given)
        result = self._function(*arguments, **keywords)
        for change in list(mirror.changes(lambda value: lambda outcome: value)):
            change(Outcome(things, (), ()))
        return trees.mapped(_renewed, result)


def own_name(wrapper: object) -> str | None:
    """The name by which to pickle a function's wrapper, if it has taken that name as a decorator does."""
    name = getattr(wrapper, "__qualname__", "")
    return name if getattr(inspect.getmodule(wrapper), name, None) is wrapper else None


def _on_device(array: Any, device: Device) -> View:
    if isinstance(array, Array | Compressed):
        return on_device(wrap(array._data) if isinstance(array, Compressed) else array, device)
    uploaded = on_device(array, device)
    uploaded.is_writeable = False  # The caller would never see a write.
    return uploaded


def _renewed(leaf: Any) -> Any:
    if isinstance(leaf, Compressed):
        return leaf._with_data(_renewed(wrap(leaf._data))._view)
    if not isinstance(leaf, Array):
        return leaf
    return wrap(trace.view(as_node(trace.ref(leaf._view)))) if (trace := current_trace()) else leaf.copy()


def fuse(function: Callable[..., Any] | None = None, /, *, static: str | Iterable[str] = ()) -> Any:
    """Trace a function of arrays and scalars, and run it as few kernels. Use as `@fuse` or `@fuse(static=...)`.

    It is traced again for new shapes, strides and dtypes, and for new values of bools, strings, None and the
    arguments named in `static`. Other scalars may change freely, but Python cannot branch on them.

    Args:
        function: The function to trace.
        static: The names of arguments whose values Python may branch on.

    Example:
        >>> @krnl.fuse
        ... def scaled_relu(x, scale):
        ...     return krnl.relu(x) * scale + 1
        >>> scaled_relu(krnl.asarray([-1.0, 2.0]), 3).tolist()
        [1.0, 7.0]
    """
    names = (static,) if isinstance(static, str) else tuple(static)
    if function is None:
        return functools.partial(fuse, static=names)
    if not callable(function):
        raise TypeError(f"fuse takes a function, not {type(function).__name__}")
    return Fused(function, names)
