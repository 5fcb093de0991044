"""Running passes over arrays on the host, in pieces that fit the device."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from ..._base.layout import Shape
from ..._core.bind import bind
from ..._core.device import Device
from ..._core.view import View, download, upload
from ..._interop.files.stored import Write
from ..._launch.planners.elementwise import DEFAULT_POLICY
from ..._primitives.custom import CUSTOM, CustomParams
from ..._primitives.reduce import reduce, reduced_shape
from ..._runtime.staging import Advance
from .long_rows import reduce_pieces
from .passes import Pass

_PIECE_BYTES = 32 << 20  # Of the inputs and the output together.
_PIECES_IN_MEMORY = 4  # Leaves room for padding, and for gaps in the pool.
_WIDEST_BYTES = 16  # Of an element.


@dataclass
class Streamer:
    device: Device
    arrays: dict[str, npt.NDArray[Any]]  # Each reduction adds its result.
    advance: Advance

    def write(self, each: Pass, write: Write) -> None:
        steps = _steps(each.shape, self._most(each, 0), (), math.prod(each.shape))
        for key in itertools.product(*map(_slices, each.shape, steps)):
            write(download(self._evaluate(each, key)))

    def reduce(self, each: Pass) -> None:
        assert each.reducing
        name, op, axes, values, spec = each.reducing
        count = math.prod(each.shape[axis] for axis in axes)
        # A row's pieces are merged pairwise, so as many states may wait as their count has bits.
        state_bytes = len(op.state) * _WIDEST_BYTES * (count.bit_length() + 2)
        steps = _steps(each.shape, self._most(each, _WIDEST_BYTES), axes, self._piece_bytes // state_bytes)
        cuts = list(map(_slices, each.shape, steps))
        is_split = any(len(cuts[axis]) > 1 for axis in axes)
        result = np.empty(reduced_shape(each.shape, axes, True), spec.dtype.numpy)
        for rows in itertools.product(*([slice(None)] if axis in axes else cut for axis, cut in enumerate(cuts))):
            keys = itertools.product(*(cut if axis in axes else [rows[axis]] for axis, cut in enumerate(cuts)))
            pieces: Iterator[View] = (self._evaluate(each, key) for key in keys)
            if is_split:
                result[rows] = download(reduce_pieces(op, pieces, axes, values))
            else:
                result[rows] = download(reduce(op, next(pieces), axes, True, None, values, None))
        self.arrays[name] = result.reshape(spec.shape)

    @property
    def _piece_bytes(self) -> int:
        return min(_PIECE_BYTES, self.device.memory.limit // _PIECES_IN_MEMORY)

    def _most(self, each: Pass, further_bytes: int) -> int:
        """The elements of a piece."""
        element_bytes = sum(self.arrays[name].itemsize for name in each.inputs) + each.dtype.size + further_bytes
        return self._piece_bytes // element_bytes

    def _evaluate(self, each: Pass, key: tuple[Any, ...]) -> View:
        inputs = [
            upload(self.device, np.broadcast_to(self.arrays[name], each.shape)[(*key, ...)]) for name in each.inputs
        ]
        params = CustomParams(each.function, DEFAULT_POLICY, tuple(each.numbers))
        (piece,) = bind(CUSTOM, self.device, inputs, params, tuple(each.numbers.values()))
        self.advance(piece.size * each.dtype.size)
        return piece


def _steps(shape: Shape, most: int, axes: Collection[int], most_rows: int) -> list[int]:
    """The shape of a piece of `most` elements, and of `most_rows` along all but `axes`.

    Later axes are filled first, so that a piece is a run of the file, and of each row.
    """
    steps: list[int] = []
    for axis, length in reversed(list(enumerate(shape))):
        step = max(min(length, most, most if axis in axes else most_rows), 1)
        most, most_rows = most // step, most_rows if axis in axes else most_rows // step
        steps.insert(0, step)
    return steps if all(shape) else [max(length, 1) for length in shape]


def _slices(length: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, max(length, 1), step)]
