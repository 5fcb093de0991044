"""Calling an elementwise op on whatever a user passed, with a shortcut for calls of a kind that was seen before."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from .._base import host
from .._base.scalar import to_any_number
from .._core.array import Array, ArrayBase, wrap
from .._core.bind import current_tracer, start
from .._core.convert import device_of, on_device, out_view
from .._core.dense import DenseKernel, are_dense
from .._core.primitive import Scalars
from .._core.registry import provides
from .._core.view import View
from .._primitives.map import Input, Scalar, apply
from .._table.op import Op

_HELD_BY_ALL = range(128)  # Beside other integers, a comparison must first see whether the array's dtype holds them.
_ABSENT: Any = object()


@provides("usual_call")
def usual_call(op: Op, x: Any, y: Any = _ABSENT) -> Array | None:
    """Queue a call of one or two operands that needs nothing new; or else return None."""
    b, number = None, _ABSENT
    if type(x) is Array:
        a = x._view
        if type(y) is Array:
            key: Any = op, a.form, (b := y._view).form
            if b.device is not a.device:
                return None
        elif y is _ABSENT:
            key = op, a.form
        else:
            key, number = (op, a.form, type(y)), y
    elif type(y) is Array:
        key, number = (op, type(x), (a := y._view).form), x
    else:
        return None
    if current_tracer() is not None:
        return None
    if (kind := a.device._executor.plans.find(key)) is None:
        scalars = () if number is _ABSENT else (number,)
        return None if scalars and op.compares else _by_dense_kernel(key, [a, b] if b else [a], scalars)
    if not kind.is_queued:
        return None
    if number is _ABSENT:
        view = a.device._queue.add_usual(kind, a, b, b"")
    elif (number or type(number) is int) and (packed := kind.packed.get((number,))):  # As -0.0 == 0.0.
        view = a.device._queue.add_usual(kind, a, b, packed)
    else:
        return None
    return None if view is None else wrap(view)


@provides("usual_update")
def usual_update(op: Op, x: Array, y: Any) -> bool:
    """Do the same for a call that writes to its first operand, and return whether it did."""
    a = x._view
    second: Any
    if type(y) is not Array:
        b, second = None, type(y)
    elif (b := y._view).device is a.device and b.storage is not a.storage:
        second = b.form
    else:
        return False
    kind = a.device._executor.plans.find((op, a.form, second, None, a.form))
    if kind is None or not (kind.is_queued and a.is_writeable) or current_tracer() is not None:
        return False
    packed = b"" if b else kind.packed.get((y,)) if y or second is int else None
    return packed is not None and a.device._queue.add_usual(kind, a, b, packed) is not None


@provides("call")
def call(op: Op, operands: Sequence[Any], values: Sequence[object], out: Array | None) -> Array:
    """Run an op, with `values` for its parameters. The shortcut takes Arrays on one device and Python's numbers."""
    key: list[object] = [op]
    views: list[View] = []
    scalars: Scalars = ()
    device = None
    for x in operands:
        if (kind := type(x)) is Array and ((view := x._view).device is device or device is None):
            device = view.device
            views.append(view)
            key.append(view.form)
        elif kind is float or (kind is int and (not op.compares or x in _HELD_BY_ALL)) or x is None:
            scalars += (x,)
            key.append(kind)
        else:
            return _converted(op, operands, values, out)
    if device is None or current_tracer() is not None:
        return _converted(op, operands, values, out)
    if out is not None:
        if type(out) is not Array or (target := out._view).device is not device or not target.is_writeable:
            return _converted(op, operands, values, out)
        for view in views:
            if view.storage is target.storage and view.name != target.name:
                return _converted(op, operands, values, out)
        views.append(target)
        key += None, target.form

    if (prepared := device._executor.plans.find(shortcut := tuple(key))) is None:
        if out is not None:
            return _converted(op, operands, values, out, shortcut)
        if (result := _by_dense_kernel(shortcut, views, (*scalars, *values))) is None:
            result = _converted(op, operands, values, None, shortcut)
            _keep_as_dense_kernel(shortcut, views)
        return result
    start(prepared, device, views, prepared.pack((*scalars, *values)) if scalars or values else b"")
    return wrap(views[-1]) if out is None else out


def _by_dense_kernel(shortcut: tuple[Any, ...], views: list[View], scalars: Scalars) -> Array | None:
    """Run a call that has no plan yet with that of another shape, if there is one that serves."""
    kernel: DenseKernel | None = views[0].device._executor.plans.find(_shapeless(shortcut))
    return wrap(output) if kernel and are_dense(views) and (output := kernel.run(views, scalars)) else None


def _keep_as_dense_kernel(shortcut: tuple[Any, ...], views: list[View]) -> None:
    device, key = views[0].device, _shapeless(shortcut)
    plans = device._executor.plans
    prepared = None if plans.find(key) or not are_dense(views) else plans.find(shortcut)
    if prepared and DenseKernel.can_model(prepared, device):
        plans.put(key, DenseKernel(prepared, device))


def _shapeless(shortcut: tuple[Any, ...]) -> Any:
    """Keep of each form the dtype, and whether it is whole."""
    return tuple([(x[0], type(x[1])) if type(x) is tuple else x for x in shortcut])


def _converted(
    op: Op, operands: Sequence[Any], values: Sequence[object], out: Array | None, shortcut: Hashable = None
) -> Array:
    device = device_of((*operands, out))
    converted: list[Input] = []
    for declared, operand in zip(op.inputs, operands, strict=True):
        if type(operand) is Array:
            converted.append(on_device(operand, device))
        elif type(operand) in (bool, int, float) or (operand is None and not declared.required):
            converted.append(Scalar(operand))
        elif host.is_scalar(operand):
            converted.append(Scalar(to_any_number(operand), host.scalar_dtype(operand)))
        elif isinstance(operand, ArrayBase) and hasattr(operand, "_call"):
            return operand._call(op, operands, values, out)  # type: ignore[no-any-return]
        else:
            converted.append(on_device(operand, device))
    if out is None:
        return wrap(apply(op, converted, values, None, device, shortcut))
    apply(op, converted, values, out_view(out, device), device, shortcut)
    return out
