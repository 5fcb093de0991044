"""Loading all primitives, their prebuilt kernels, and a public function for each row of `primitives` in ops.yaml."""

from __future__ import annotations

import collections
import functools
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .. import _table
from .._codegen.kernel import Kernel, copy_words
from .._core.array import wrap
from .._core.bind import bind
from .._core.convert import device_of, on_device, out_view
from .._core.primitive import PRIMITIVES, Primitive
from .._launch import matrix_units
from .._launch.probes import arithmetic, matrix, storage
from .._runtime.capabilities import MINIMAL_LIMITS
from .._table.op import PrimitiveRow

for _module in pkgutil.iter_modules([str(Path(__file__).parent)]):
    importlib.import_module(f"{__package__}.{_module.name}")


def prebuilt() -> Iterator[tuple[str, Callable[[], Kernel]]]:
    """The kernels that a wheel carries, with which every op runs without a compiler: each as its group and a maker."""
    yield "runtime", copy_words
    specs = [("runtime", arithmetic.kernel(float64)) for float64 in (False, True)]
    specs += [("runtime", storage.KERNEL)]
    specs += [("runtime", matrix.kernel(dtype)) for dtype in matrix_units.NEEDS]
    for group, spec in [*specs, *(each for primitive in PRIMITIVES.values() for each in primitive.prebuilt())]:
        in_uniform = 4 * len(spec.push_layout) > MINIMAL_LIMITS.push_constant_bytes
        yield group, lambda spec=spec, in_uniform=in_uniform: spec.kernel_with_uniform if in_uniform else spec.kernel  # type: ignore[misc]


@functools.cache
def public_functions() -> dict[str, Callable[..., Any]]:
    """The function of each row, by its name."""
    return {name: function_of(PRIMITIVES[name], row) for name, row in _table.builtin_primitives().items()}


def function_of(primitive: Primitive[Any], row: PrimitiveRow) -> Callable[..., Any]:
    """The public function of a row. The primitive gets the row's params as a named tuple."""
    params = collections.namedtuple("params", row.params)  # type: ignore[misc]
    kind, keyword = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    declared = [inspect.Parameter(name, kind) for name in row.inputs]
    declared += [inspect.Parameter(name, kind, default=default) for name, default in row.params.items()]
    signature = inspect.Signature([*declared, inspect.Parameter("out", keyword, default=None)])

    def function(*arguments: Any, **keywords: Any) -> Any:
        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise TypeError(f"{row.name}{signature}: {error}") from None
        bound.apply_defaults()
        given, out = bound.args[: len(row.inputs)], bound.kwargs["out"]
        targets = () if out is None else out if isinstance(out, tuple) else (out,)
        device = device_of([*given, *targets])
        inputs = [on_device(x, device) for x in given]
        if refused := [x.dtype for x in inputs if x.dtype not in row.dtypes]:
            raise TypeError(
                f"{row.name} does not take {refused[0].numpy}; cast to one of {', '.join(map(str, row.dtypes))}"
            )
        chosen = params(*(tuple(x) if isinstance(x, list) else x for x in bound.args[len(inputs) :]))
        results = bind(primitive, device, inputs, chosen, (), [out_view(x, device) for x in targets])
        return out if targets else wrap(results[0]) if len(results) == 1 else tuple(map(wrap, results))

    function.__name__ = function.__qualname__ = row.name
    function.__module__, function.__doc__, function.__signature__ = "krnl", row.doc, signature  # type: ignore[attr-defined]
    return function
