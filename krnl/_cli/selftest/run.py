"""Running the checks, and printing the report as they go, so that it shows where a driver crashes."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ... import _table
from ..._base import resources
from ..._base.dtypes import DType
from ..._base.errors import KrnlError
from ..._core.device import Device, DeviceLike, resolve
from ..._table.op import Op
from . import answers, complex_numbers, exact, fft, linalg, products, selection, system, ulp

# Each yields its failures.
CHECKS: dict[str, Callable[[], Iterator[str]]] = {
    "assumed arithmetic": exact.assumed_arithmetic,
    "integers": exact.integers,
    "casts": exact.casts,
    "views": exact.views,
    "rows": exact.rows,
    "products": products.dense,
    "attention": products.attention,
    "convolution": products.convolution,
    "sparse products": products.sparse,
    "indexing": selection.indexing,
    "scatter": selection.scatter,
    "order": selection.order,
    "random numbers": selection.random,
    "complex numbers": complex_numbers.check,
    "FFT": fft.transforms,
    "linear algebra": linalg.factorizations,
}

_show = partial(print, flush=True)


def selftest(device: DeviceLike | None = None, answers_file: Path = resources.SELFTEST_ANSWERS) -> list[str]:
    """Check a device, by default the default one, and print a report. Returns the failures."""
    start, book, failures = time.monotonic(), answers.load(answers_file), list[str]()
    with resolve(device) as opened:
        for label, text in system.describe(opened).items():
            _show(f"{label:20}{text}")
        try:
            _show(f"{'f32 subnormals':20}{'flushed, which is allowed' if ulp.flushes_f32() else 'kept'}\n")
            for label, check in CHECKS.items():
                _run(opened, label, check, failures)
            _show("\nThe largest error in ULP")
            for name, op in _table.builtin().items():
                if name in book:
                    _run(opened, name, partial(_within_bounds, op, book[name]), failures)
        except KrnlError as error:
            failures.append(f"the remaining checks did not run: {error}")
    _show(f"\n{len(failures) or 'None'} failed, in {time.monotonic() - start:.0f} s")
    for failure in failures:
        _show(f"FAILED {failure}")
    return failures


def _run(device: Device, label: str, check: Callable[[], Iterator[str]], failures: list[str]) -> None:
    _show(f"{label:20}", end="")
    earlier = len(failures)
    try:
        for failure in check():
            failures.append(failure)
    except KrnlError as error:
        failures.append(f"{label}: {error}")
    _show("FAILED" if len(failures) > earlier else "ok")
    device.synchronize()  # Raises if the device was lost, after which every check would fail.


def _within_bounds(op: Op, by_dtype: dict[DType, list[answers.Answers]]) -> Iterator[str]:
    for dtype, calls in by_dtype.items():
        _show(dtype.name, end=" ")
        results = [ulp.worst_case(op, dtype, call) for call in calls]
        _show(f"{max(result.largest for result in results):<7.2f}", end=" ")
        yield from (f"{op.name} in {dtype.name}: {result}" for result in results if result.share > 1)
