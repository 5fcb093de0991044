"""`krnl run`: an expression over files, a piece at a time."""

from __future__ import annotations

import contextlib
import math
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from tqdm import tqdm

from .._base.layout import Shape, broadcast_shapes
from .._core import device as devices
from .._functions.custom import ElementwiseKernel
from .._functions.problem import Problem
from .._interop.files import check_npy_dtype, mapped_npy, writing_npy

_PIECE_BYTES = 32 << 20  # Of the inputs and the output together.
_PIECES_IN_MEMORY = 4  # Leaves room for padding, and for gaps in the pool.


def run(
    expression: str,
    bindings: Sequence[str],
    output: Path,
    *,
    compute: str | None,
    dtype: str | None,
    device: str | None,
    memory_limit: int | None,
    progress: bool | None,
) -> None:
    if output.suffix.lower() != ".npy":
        raise ValueError(f"the output is a .npy file, so end {str(output)!r} in .npy")
    files, numbers = _read_bindings(bindings)
    problem = Problem({name: x.dtype for name, x in files.items()}, compute, dtype, expression, list(numbers))
    check_npy_dtype(problem.output)
    shape = broadcast_shapes([x.shape for x in files.values()])
    inputs = [np.broadcast_to(x, shape) for x in files.values()]

    kernel, opened = ElementwiseKernel(problem), devices.resolve(device)
    if memory_limit is not None:
        opened.memory.limit = memory_limit
    element_bytes = sum(x.itemsize for x in inputs) + problem.output.itemsize
    most = max(min(_PIECE_BYTES, opened.memory.limit // _PIECES_IN_MEMORY) // element_bytes, 1)
    total, is_hidden = math.prod(shape) * problem.output.itemsize, None if progress is None else not progress
    with (
        opened,
        _exiting_when_terminated(),
        writing_npy(output, problem.output, shape) as write,
        tqdm(total=total, desc=output.name, unit="B", unit_scale=True, disable=is_hidden) as bar,
    ):
        for key in _pieces(shape, most):
            bar.update(write(kernel(*[x[key] for x in inputs], **numbers).numpy()))
        del files, inputs  # The output may be one of them, and Windows cannot replace a file that is mapped.


def _read_bindings(bindings: Sequence[str]) -> tuple[dict[str, npt.NDArray[Any]], dict[str, Any]]:
    files: dict[str, npt.NDArray[Any]] = {}
    numbers: dict[str, Any] = {}
    for binding in bindings:
        name, _, value = binding.partition("=")
        if not value:
            raise ValueError(f"an input is NAME=FILE or NAME=NUMBER, as in x=in.npy, and {binding!r} is neither")
        if name in files or name in numbers:
            raise ValueError(f"{name} is given twice; give each name once")
        if (number := _number(value)) is None:
            files[name] = mapped_npy(Path(value).expanduser())
        else:
            numbers[name] = number
    if not files:
        raise ValueError("at least one input must be a file, as in x=in.npy")
    return files, numbers


def _number(text: str) -> complex | None:
    for parse in (int, float, complex):
        with contextlib.suppress(ValueError):
            return parse(text)
    return None


def _pieces(shape: Shape, most: int) -> Iterator[tuple[Any, ...]]:
    """Keys that cover an array in C order, each with at most `most` elements."""
    if math.prod(shape) <= most:
        yield (...,)
        return
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= most)
    step = most // math.prod(shape[axis + 1 :])
    for leading in np.ndindex(shape[:axis]):
        for start in range(0, shape[axis], step):
            yield (*leading, slice(start, start + step))


@contextlib.contextmanager
def _exiting_when_terminated() -> Iterator[None]:
    """Left to itself, SIGTERM would end the process before the partial file is removed."""
    with contextlib.ExitStack() as restoring:
        if threading.current_thread() is threading.main_thread():
            previous = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
            restoring.callback(signal.signal, signal.SIGTERM, previous)
        yield
