"""The public function of each table op."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, SupportsIndex

from .. import _table
from .._base import host
from .._base.dtypes import DType, to_dtype
from .._base.layout import to_axes, to_axis
from .._core import shapes
from .._core.array import Array, ArrayBase, wrap
from .._core.convert import device_of, on_device, out_view
from .._core.registry import provides
from .._core.shortcuts import remembered
from .._primitives.reduce import reduce
from .._primitives.scan import scan
from .._table.op import Argument, Op, Reduction
from .calls import call, usual_call

_KEEPDIMS = "keepdims: Whether the reduced axes stay, with length 1."
_DTYPE = "dtype: The dtype of the result."


def functions_of(ops: Iterable[Op], module: str) -> dict[str, Callable[..., Array]]:
    """The public function of each op, by name and by alias."""
    functions: dict[str, Callable[..., Array]] = {}
    for op in ops:
        function = _reduction_function(op) if isinstance(op, Reduction) else _function_of(op)
        function.__name__ = function.__qualname__ = op.name
        function.__module__ = module
        function.__doc__ = _docstring(op, "krnl." if module == "krnl" else "")
        functions.update(dict.fromkeys((op.name, *op.aliases), function))
    return functions


def summary(op: Op) -> str:
    """Return the part of an op's docstring that names no argument of its function."""
    return f"{op.doc}\n\nComputes in {', '.join(map(str, op.dtypes))}."


def _docstring(op: Op, prefix: str) -> str:
    parameters = [_described(x, "A scalar") for x in op.parameters]
    if not isinstance(op, Reduction):
        kind = "An array or a number" + (", broadcast with the others" if len(op.inputs) > 1 else "")
        arguments = [_described(x, kind) for x in op.inputs]
    elif op.is_scan:
        arguments = ["x: An array.", "axis: The axis to scan along. By default, x is flattened.", _DTYPE]
    else:
        arguments = ["x: An array.", "axis: The axis or axes to reduce, by default all.", _KEEPDIMS, _DTYPE]
    lines = [*arguments, *parameters, "out: An array to write the result to."]
    text = f"{summary(op)}\n\nArgs:\n    " + "\n    ".join(lines)
    if example := op.example:
        shown = f"{prefix}{op.name}({example.arguments}){'.round(3)' * example.is_rounded}.tolist()"
        text += f"\n\nExample:\n    >>> {shown}\n    {example.result}"
    return text


def _described(argument: Argument, kind: str) -> str:
    dtype = f" Taken as {argument.dtype}." if argument.dtype else ""
    default = " Optional." if argument.default is None else f" The default is {argument.default}."
    return f"{argument.name}: {kind}.{dtype}{'' if argument.required else default}"


def _function_of(op: Op) -> Callable[..., Array]:
    declared = op.signature.parameters.values()
    defaults = tuple(argument.default for argument in declared if argument.default is not argument.empty)
    inputs, max_count, min_count = len(op.inputs), len(declared), len(declared) - len(defaults)
    out = inspect.Parameter("out", inspect.Parameter.KEYWORD_ONLY, default=None)
    signature = inspect.Signature([*declared, out])

    def function(*arguments: Any, out: Array | None = None, **keywords: Any) -> Array:
        if len(arguments) == inputs == max_count and not keywords:
            if out is None and max_count < 3 and (result := usual_call(op, *arguments)) is not None:
                return result
            return call(op, arguments, (), out)
        if keywords or not min_count <= len(arguments) <= max_count:
            try:
                bound = op.signature.bind(*arguments, **keywords)
            except TypeError as error:
                raise TypeError(f"{op.name}{signature}: {error}") from None
            bound.apply_defaults()
            arguments = bound.args
        arguments += defaults[len(arguments) - min_count :]
        return call(op, arguments[:inputs], arguments[inputs:], out)

    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def _reduction_function(op: Reduction) -> Callable[..., Array]:
    options = {"keepdims": False, "dtype": None, "out": None}
    options |= {x.name: inspect.Parameter.empty if x.required else x.default for x in op.parameters}  # type: ignore[misc]
    if op.is_scan:
        del options["keepdims"]
    positional, keyword = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    leading = [inspect.Parameter("x", positional), inspect.Parameter("axis", positional, default=None)]
    signature = inspect.Signature(
        [*leading, *(inspect.Parameter(name, keyword, default=d) for name, d in options.items())]
    )

    defaults = None if any(x.required for x in op.parameters) else [x.default for x in op.parameters]
    usual_options = options.keys() & {"keepdims"}

    def function(x: Any, axis: Any = None, **keywords: Any) -> Array:
        is_usual = type(x) is Array and defaults is not None and (axis is None or type(axis) is int)
        if is_usual and (not keywords or keywords.keys() <= usual_options):
            keeps, view = bool(keywords and keywords["keepdims"]), x._view
            return remembered((op, view.place, axis, keeps), [view], reduced, op, x, axis, keeps, None, defaults)
        given: dict[str, Any] = options | keywords
        if len(given) > len(options) or any(value is inspect.Parameter.empty for value in given.values()):
            raise TypeError(f"{op.name} takes {signature}, not {', '.join(keywords) or 'only those two'}")
        dtype, out = None if given["dtype"] is None else to_dtype(given["dtype"]), given["out"]
        x = x if isinstance(x, ArrayBase) else wrap(on_device(x, device_of([out])))
        values = [given[parameter.name] for parameter in op.parameters]
        return reduced(op, x, axis, bool(given.get("keepdims")), dtype, values, out)

    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


@provides("reduce")
def reduced(
    op: Reduction,
    x: Any,
    axis: Any,
    keepdims: bool,
    dtype: DType | None = None,
    values: Sequence[object] = (),
    out: Array | None = None,
) -> Array:
    """Run a reduction or a scan on an Array or a sparse matrix."""
    if type(x) is not Array:
        return x._reduce(op, axis, keepdims, dtype, values, out)  # type: ignore[no-any-return]
    view, target = x._view, None if out is None else out_view(out, x.device)
    if not op.is_scan:
        result = reduce(op, view, to_axes(axis, len(view.shape)), keepdims, dtype, values, target)
    elif axis is None:
        result = scan(op, shapes.reshape(view, -1, None), 0, dtype, values, target)
    else:
        result = scan(op, view, to_axis(axis, len(view.shape)), dtype, values, target)
    return wrap(result) if out is None else out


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


# The function of each built-in op, by name. Composites call these, since `krnl` itself lies above them.
BUILTIN: dict[str, Callable[..., Array]] = functions_of(_table.builtin_rows().values(), "krnl") | {"prelu": prelu}
