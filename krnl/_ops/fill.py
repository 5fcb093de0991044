"""Kernels that write without reading: constants and ranges."""

from __future__ import annotations

from .._codegen.elementwise import arange_function, fill_function, kernel_name
from .._dtypes import unsigned
from .._view import View
from . import parameters
from .launch import Plan


def fill(out: View, bits: int) -> None:
    dtype = unsigned(out.dtype)
    with out.device._engine as engine:
        key = ("fill", dtype)
        if key not in engine.plans:
            engine.plans[key] = Plan(engine, kernel_name(*key), fill_function(dtype))
        engine.plans[key].run(engine, (out,), parameters.pack(bits, dtype))


def arange(out: View, start: float, step: float) -> None:
    """out[i] = start + i * step, in the compute type."""
    dtype = out.dtype.compute
    if dtype.is_integer:
        step = (int(step) - dtype.min) % (1 << dtype.bits) + dtype.min  # A negative step wraps back.
    with out.device._engine as engine:
        key = ("arange", out.dtype)
        if key not in engine.plans:
            engine.plans[key] = Plan(engine, kernel_name(*key), arange_function(out.dtype))
        engine.plans[key].run(engine, (out,), parameters.pack(start, dtype) + parameters.pack(step, dtype))
