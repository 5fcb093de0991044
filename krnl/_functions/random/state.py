"""GeneratorState: a generator's place in its stream, which lives on the device, and the seed of its children."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._base.dtypes import DType
from ..._base.layout import Shape
from ..._core.array import Array, wrap
from ..._core.device import Device, default_device
from ..._core.shortcuts import remembered
from ..._core.view import upload
from ..._primitives.draw import advance
from ..._transforms.trace import current_trace

_SETTINGS = frozenset({DType, str, bool, int, float, np.uint64, type(None)})  # What a shortcut can tell apart.


class GeneratorState:
    """`words` are the five of Generator in shaders/lib/philox.glsl."""

    def __init__(self, seeds: np.random.SeedSequence, words: Array) -> None:
        self.seeds, self.words = seeds, words

    @classmethod
    def seeded(cls, seeds: np.random.SeedSequence, device: Device) -> GeneratorState:
        """The start of the stream of `np.random.Philox(seeds)`."""
        return cls(seeds, wrap(upload(device, np.array([*seeds.generate_state(2, np.uint64), 0, 0, 0], np.uint64))))

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> GeneratorState:
        words = upload(default_device(), np.array(record["words"], np.uint64))
        return cls(np.random.SeedSequence(**record["seeds"]), wrap(words))

    def record(self) -> dict[str, Any]:
        """Python's own values, for pickles. They are stored, so the keys stay as they are."""
        seeds: Any = self.seeds.state
        entropy = np.array(seeds["entropy"], object).tolist()
        return {"seeds": {**seeds, "entropy": entropy}, "words": self._current().tolist()}

    def copy(self) -> GeneratorState:
        """One that goes on by itself. While a function is traced, that is in each of its calls."""
        return GeneratorState(copy.deepcopy(self.seeds), self._current().copy())

    def restarting(self) -> GeneratorState:
        """Return one that a traced function makes anew in each call, as the plain function would."""
        return GeneratorState(self.seeds, self.words.copy()) if current_trace() else self

    def spawn(self, count: int) -> list[GeneratorState]:
        with self.words.device._engine:  # NumPy counts the children with no lock.
            children = self.seeds.spawn(count)
        return [self.seeded(seeds, self.words.device) for seeds in children]

    def draw(
        self, function: Callable[..., Array], shape: Shape, *arguments: Any, uniforms: DType | None = None
    ) -> Array:
        """Call `function(words, shape, *arguments)`, and move on. `uniforms` is the dtype of those that it draws."""
        with self.words.device._engine.lock:  # No other thread may draw in between.
            words, kinds = self._current(), tuple(map(type, arguments))
            call = function, words, shape, arguments, uniforms
            if not _SETTINGS.issuperset(kinds):
                return _drawn(*call)
            signs = [math.copysign(1, x) for x in arguments if type(x) is float]  # The two zeros are equal.
            return remembered((function, shape, uniforms, arguments, kinds, *signs), [words._view], _drawn, *call)

    def _current(self) -> Array:
        trace = current_trace()
        return self.words if trace is None or self.words._view.is_traced else wrap(trace.carry(self.words._view))


def _drawn(
    function: Callable[..., Array], words: Array, shape: Shape, arguments: tuple[Any, ...], uniforms: DType | None
) -> Array:
    with words.device:
        values = function(words, shape, *arguments)
        advance(words, shape, uniforms)
    return values
