"""Moving elements: copies, casts, fills and downloads, between views of any layout.

Without a shader compiler, these fall back on the prebuilt set, which has only plain copies for strided views.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.typing as npt

from .._base.dtypes import DType, can_cast_same_kind
from .._base.layout import Shape
from .._base.tracing import active, recording
from .._codegen import compiler
from .._codegen.elementwise import arange_function, cast_function, fill_function, kernel_name
from .._codegen.function import ScalarFunction
from .._core.view import View, empty_view
from .._launch import parameters
from .._launch.elementwise import DEFAULT_POLICY, Launcher
from .._runtime.engine import Engine


def can_compile(engine: Engine) -> bool:
    if "can_compile" not in engine.plans:
        engine.plans["can_compile"] = compiler.find() is not None
    return bool(engine.plans["can_compile"])


def check_writeable(out: View) -> None:
    if not out.is_writeable:
        raise ValueError(
            "this array cannot be written to: it is a broadcast view, a sparse pattern, "
            "or a traced function's argument that is on the host; copy it first"
        )


def check_target(name: str, out: View, shape: Shape) -> None:
    check_writeable(out)
    if out.shape != shape:
        raise ValueError(f"{name}: out has the shape {out.shape}, but the result has {shape}")


def check_cast(name: str, result: DType, out: View, remedy: str = "use astype") -> None:
    if not can_cast_same_kind(result, out.dtype):
        raise TypeError(f"{name} gives {result.numpy}, which out cannot hold as {out.dtype.numpy}; {remedy}")


def assign(out: View, source: View) -> None:
    """out[...] = source, broadcast and cast."""
    source.layout.broadcast_to(out.shape)
    if trace := active.get():
        return trace.assign(out, source)  # type: ignore[no-any-return]
    with out.device._engine as engine:
        if source.dtype is out.dtype:
            if source.is_same(out):
                return
            source, out = source.as_bits(), out.as_bits()
        elif not (can_compile(engine) or (source.is_whole and out.is_whole and source.size == out.size)):
            return assign(out, copy(source if source.is_whole else copy(source), out.dtype))
        _launcher(engine, "cast", cast_function, source.dtype, out.dtype).run(engine, (apart(source, out), out), b"")


def copy(source: View, dtype: DType | None = None, shape: Shape | None = None) -> View:
    """A new, whole view."""
    shape = source.shape if shape is None else shape
    if trace := active.get():
        return trace.copy(source, dtype, shape)  # type: ignore[no-any-return]
    out = empty_view(source.device, shape, dtype or source.dtype)
    assign(out, source)
    return out


def apart(source: View, out: View) -> View:
    """`source`, or a copy of it if writing `out` could change an element before it is read."""
    if source.storage is out.storage and source.may_overlap(out) and not source.is_same(out):
        return copy(source)
    return source


def fill(out: View, bits: int) -> None:
    if trace := active.get():
        return trace.fill(out, bits)  # type: ignore[no-any-return]
    out = out.as_bits()
    with out.device._engine as engine:
        if out.is_whole or can_compile(engine):
            _launcher(engine, "fill", fill_function, out.dtype).run(engine, (out,), parameters.words(bits, out.dtype))
        else:
            fill(one := empty_view(out.device, (), out.dtype), bits)
            assign(out, one)


def arange(out: View, start: float, step: float) -> None:
    """out[i] = start + i * step, in the compute type, for a whole view."""
    dtype = out.dtype.compute
    if dtype.is_integer:
        step = (int(step) - dtype.min) % (1 << dtype.bits) + dtype.min  # A negative step wraps back.
    packed = parameters.pack(start, dtype) + parameters.pack(step, dtype)
    with out.device._engine as engine:
        _launcher(engine, "arange", arange_function, out.dtype).run(engine, (out,), packed)


def download(view: View) -> npt.NDArray[Any]:
    target = np.empty(view.shape, view.dtype.numpy)
    if not view.layout.is_contiguous:
        with recording(None):
            view = copy(view)
    with view.device._engine as engine:
        engine.staging.download(view.storage, view.layout.offset * view.dtype.size, target.reshape(-1).view(np.uint8))
    return target


def _launcher(engine: Engine, name: str, build: Callable[..., ScalarFunction], *dtypes: DType) -> Launcher:
    key = (name, *dtypes)
    if key not in engine.plans:
        engine.plans[key] = Launcher(
            engine, kernel_name(name, *dtypes), build(*dtypes), DEFAULT_POLICY, can_compile(engine)
        )
    launcher: Launcher = engine.plans[key]
    return launcher
