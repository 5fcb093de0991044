"""The public function of each table op."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from typing import Any, SupportsIndex

from .. import _table
from .._base import host
from .._base.layout import to_axis
from .._core.array import Array, call, device_of, on_device, reduction_function, wrap
from .._table.op import Op, Reduction


def functions_of(ops: Iterable[Op], module: str) -> dict[str, Callable[..., Array]]:
    """By name and by alias."""
    functions: dict[str, Callable[..., Array]] = {}
    for op in ops:
        function = reduction_function(op) if isinstance(op, Reduction) else _function_of(op)
        function.__name__ = function.__qualname__ = op.name
        function.__module__ = module
        function.__doc__ = f"{op.doc}\n\nComputes in {', '.join(map(str, op.dtypes))}."
        functions.update(dict.fromkeys((op.name, *op.aliases), function))
    return functions


def _function_of(op: Op) -> Callable[..., Array]:
    declared = op.signature.parameters.values()
    defaults = tuple(argument.default for argument in declared if argument.default is not argument.empty)
    inputs, most, least = len(op.inputs), len(declared), len(declared) - len(defaults)
    out = inspect.Parameter("out", inspect.Parameter.KEYWORD_ONLY, default=None)
    signature = inspect.Signature([*declared, out])

    def function(*arguments: Any, out: Array | None = None, **keywords: Any) -> Array:
        if keywords or not least <= len(arguments) <= most:
            try:
                bound = op.signature.bind(*arguments, **keywords)
            except TypeError as error:
                raise TypeError(f"{op.name}{signature}: {error}") from None
            bound.apply_defaults()
            arguments = bound.args
        arguments += defaults[len(arguments) - least :]
        return call(op, arguments[:inputs], arguments[inputs:], out)

    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def prelu(x: Any, weight: Any, axis: SupportsIndex = 1, *, out: Array | None = None) -> Array:
    """Return x if x > 0, else weight·x.

    Args:
        x: An array.
        weight: One weight for each index along `axis`, or one for all.
        axis: The axis of the channels.
        out: An array to write the result to.

    Example:
        >>> krnl.prelu(np.float32([[-2, -2]]), np.float32([0.5, 2])).tolist()
        [[-1.0, -4.0]]
    """
    device = device_of((x, weight, out))
    x = wrap(on_device(x, device))
    if not host.is_scalar(weight):
        weight = wrap(on_device(weight, device))
        if weight.size == 1:
            weight = weight.reshape(())
        else:
            channels = to_axis(axis, x.ndim)
            if weight.shape != (x.shape[channels],):
                raise ValueError(f"prelu needs 1 or {x.shape[channels]} weights in a vector, not {weight.shape}")
            weight = weight.reshape(weight.size, *[1] * (x.ndim - channels - 1))
    return call(_table.builtin()["prelu"], (x, weight), (), out)


BUILTIN: dict[str, Callable[..., Array]] = functions_of(_table.builtin_rows().values(), "krnl") | {"prelu": prelu}
