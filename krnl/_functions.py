"""The public function of each table op."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from . import _dtypes
from ._array import Array, asarray, wrap
from ._dtypes import DTypeLike
from ._op import Op
from ._ops import elementwise


def functions_of(ops: Iterable[Op], module: str) -> dict[str, Callable[..., Array]]:
    """By name and by alias."""
    functions: dict[str, Callable[..., Array]] = {}
    for op in ops:
        functions.update(dict.fromkeys((op.name, *op.aliases), _function_of(op, module)))
    return functions


def _function_of(op: Op, module: str) -> Callable[..., Array]:
    defaults = tuple(parameter.default for parameter in op.parameters if not parameter.required)
    most = len(op.signature.parameters)
    least = most - len(defaults)

    def function(*arguments: Any, out: Array | None = None, **keywords: Any) -> Array:
        if keywords or not least <= len(arguments) <= most:
            arguments = _bind(op, arguments, keywords)
        arguments += defaults[len(arguments) - least :]
        if not isinstance(out, Array | None):
            raise TypeError(f"{op.name}: out must be a krnl.Array, not {type(out).__name__}")
        operands, values = arguments[: len(op.inputs)], arguments[len(op.inputs) :]
        device = next((x.device for x in (*operands, out) if isinstance(x, Array)), None)
        inputs = [(x if isinstance(x, Array) else asarray(x, device=device))._view for x in operands]
        result = elementwise.apply(op, inputs, values, None if out is None else out._view)
        return wrap(result) if out is None else out

    out = inspect.Parameter("out", inspect.Parameter.KEYWORD_ONLY, default=None)
    function.__signature__ = inspect.Signature([*op.signature.parameters.values(), out])  # type: ignore[attr-defined]
    function.__name__ = function.__qualname__ = op.name
    function.__module__ = module
    function.__doc__ = f"{op.doc}\n\nComputes in {', '.join(map(str, op.dtypes))}."
    return function


def _bind(op: Op, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
    try:
        bound = op.signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise TypeError(f"{op.name}{str(op.signature)[:-1]}, *, out=None): {error}") from None
    bound.apply_defaults()
    return bound.args


def cast(x: Any, dtype: DTypeLike, *, out: Array | None = None) -> Array:
    """Convert to another dtype.

    Between integers it wraps. From a float to an integer it truncates and saturates, and NaN gives 0.
    To a float it rounds once, to nearest even.
    """
    target = _dtypes.resolve(dtype)
    if out is None:
        return asarray(x).astype(target.numpy)
    if not isinstance(out, Array) or out._view.dtype is not target:
        raise TypeError(f"cast: out must be a krnl.Array of {target.numpy}")
    x = x if isinstance(x, Array) else asarray(x, device=out.device)
    elementwise.check_out("cast", x._view, out._view)
    elementwise.cast(x._view, target, out._view)
    return out
