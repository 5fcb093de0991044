"""Warnings that a call is right but slow."""

from __future__ import annotations

import math
import sys
import warnings
from collections.abc import Sequence

from .._base.dtypes import F64
from .._base.errors import CompileError
from .device import Device
from .prepared import Prepared
from .view import View

LARGE = 1 << 20  # Elements.

_given: set[str] = set()


def check_software_f64(device: Device, prepared: Prepared, operands: Sequence[View]) -> None:
    """Warn if a call does f64 arithmetic in software on a large array. Who chose the minimal profile expects that."""
    if "f64" in _given or device.profile == "minimal" or prepared.executable is None:
        return
    executor, arrays = device._executor, [*((x.shape, x.dtype) for x in operands), *(x[:2] for x in prepared.new)]
    is_large = any(dtype.real_dtype is F64 and math.prod(shape) >= LARGE for shape, dtype in arrays)
    if is_large and any(x.pipeline in executor.pipelines.with_software_f64 for x in prepared.executable.commands):
        remedy = 'if f32 is precise enough, pass dtype="f32" or use x.astype("f32")'
        if executor.caps.has_uniform_buffers:
            cause = f"{device.name} has no f64 arithmetic"
        else:
            cause, remedy = "a stock Kompute cannot enable f64 arithmetic", f"run `krnl build-kompute`, or {remedy}"
        _warn_once("f64", f"krnl computes f64 in software, which is many times slower, since {cause}; {remedy}.")


def warn_of_plain_tier(error: CompileError) -> None:
    _warn_once("tier", f"krnl uses a slower kernel in place of one that failed. {error}")


def _warn_once(topic: str, message: str) -> None:
    if topic not in _given:
        _given.add(topic)
        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_globals.get("__name__", "").startswith("krnl."):
            level, frame = level + 1, frame.f_back
        warnings.warn(message, RuntimeWarning, stacklevel=level)
