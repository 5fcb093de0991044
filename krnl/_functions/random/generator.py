"""Generator: NumPy's methods for random numbers, drawn on a device."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from ..._base.dtypes import I64, DTypeLike, to_dtype
from ..._base.layout import ShapeLike, to_axis
from ..._core.array import Array, wrap
from ..._core.convert import on_device, out_view
from ..._core.device import Device, DeviceLike, resolve
from ..._core.registry import ops
from ..operands import delivered, to_count
from . import choices, distributions, parameters
from .parameters import float_dtype, refuse, result_shape
from .state import GeneratorState


class Generator:
    """A stream of random numbers, whose state is on a device. `krnl.random.default_rng` makes one.

    Its methods are those of `numpy.random.Generator`. Parameters broadcast with each other and to `size`, and a
    single draw is a 0-d Array. Floats may have any `dtype`, and are f64 by default.

    Example:
        >>> krnl.random.default_rng(0).normal([0.0, 10.0], size=(3, 2), dtype="f32").shape
        (3, 2)
    """

    __slots__ = ("__weakref__", "_state")
    _state: GeneratorState

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError("make a Generator with krnl.random.default_rng")

    @property
    def device(self) -> Device:
        """The device that holds the state, and all that is drawn."""
        return self._state.words.device

    def random(self, size: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
        """Draw floats from [0, 1). In f32 and f64 they are those of `np.random.Generator(np.random.Philox(seed))`.

        Args:
            size: The shape of the result, by default ().
            dtype: A float dtype, by default f64.
            out: An array to write the result to, which then gives the shape and the dtype.
        """
        return self._standard("uniform", size, dtype, out)

    def standard_normal(
        self, size: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None
    ) -> Array:
        """Draw from the normal distribution of mean 0 and standard deviation 1.

        Args:
            size, dtype, out: As for `random`.
        """
        return self._standard("normal", size, dtype, out)

    def standard_exponential(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        method: str = "zig",
        out: Array | None = None,
    ) -> Array:
        """Draw from the exponential distribution of mean 1.

        Args:
            size, dtype, out: As for `random`.
            method: NumPy's choice of an algorithm, which changes nothing.
        """
        return self._standard("exponential", size, dtype, out)

    def standard_gamma(
        self, shape: Any, size: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Array | None = None
    ) -> Array:
        """Draw from the gamma distribution of scale 1.

        Args:
            shape, size, dtype: As for `gamma`.
            out: An array to write the result to, which then gives the shape and the dtype.
        """
        size, dtype = self._fitting(out, size, dtype)
        return delivered("standard_gamma", self.gamma(shape, 1.0, size, dtype=dtype), out)

    def uniform(
        self, low: Any = 0.0, high: Any = 1.0, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None
    ) -> Array:
        """Draw floats from [low, high).

        Args:
            low, high: The ends, whose distance must be finite and not negative.
            size: The shape of the result, by default that to which the parameters broadcast.
            dtype: A float dtype, by default f64.
        """
        low, high, chosen = self._parameter(low), self._parameter(high), float_dtype(dtype)
        shape = result_shape(size, low, high)
        parameters.check_range(low, high, chosen.compute)
        return self._state.draw(distributions.uniform, shape, chosen, low, high, uniforms=chosen.compute)

    def normal(
        self, loc: Any = 0.0, scale: Any = 1.0, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None
    ) -> Array:
        """Draw from a normal distribution.

        Args:
            loc: The mean.
            scale: The standard deviation.
            size: The shape of the result, by default that to which the parameters broadcast.
            dtype: A float dtype, by default f64.
        """
        loc, scale = self._parameter(loc), self._not_negative(scale, "scale")
        shape = result_shape(size, loc, scale)
        return self._state.draw(distributions.stretched, shape, float_dtype(dtype), "normal", loc, scale)

    def exponential(self, scale: Any = 1.0, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None) -> Array:
        """Draw from an exponential distribution.

        Args:
            scale: The mean.
            size: The shape of the result, by default that to which the parameters broadcast.
            dtype: A float dtype, by default f64.
        """
        shape = result_shape(size, scale := self._not_negative(scale, "scale"))
        return self._state.draw(distributions.stretched, shape, float_dtype(dtype), "exponential", None, scale)

    def gamma(
        self, shape: Any, scale: Any = 1.0, size: ShapeLike | None = None, *, dtype: DTypeLike | None = None
    ) -> Array:
        """Draw from the gamma distribution of the mean shape·scale.

        Args:
            shape, scale: Its two parameters, which may not be negative.
            size: The shape of the result, by default that to which the parameters broadcast.
            dtype: A float dtype, by default f64.
        """
        k, scale = self._not_negative(shape, "shape"), self._not_negative(scale, "scale")
        return self._state.draw(distributions.gamma, result_shape(size, k, scale), float_dtype(dtype), k, scale)

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: ShapeLike | None = None,
        dtype: DTypeLike = np.int64,
        endpoint: bool = False,
    ) -> Array:
        """Draw integers from [low, high).

        Args:
            low, high: The ends. Given alone, `low` is the upper end, and the lower is 0.
            size: The shape of the result, by default that to which the parameters broadcast.
            dtype: An integer dtype, or bool.
            endpoint: Whether the upper end can be drawn too.
        """
        if (chosen := to_dtype(dtype)).is_inexact:
            raise TypeError(f"integers draws integers or bools, not {chosen.numpy}")
        bounds = [parameters.bound(x, self.device) for x in ((0, low) if high is None else (low, high))]
        if 0 not in (shape := result_shape(size, *bounds)):
            parameters.check_bounds(bounds[0], bounds[1], chosen, bool(endpoint))
        low, high = (parameters.as_u64(x, self.device) for x in bounds)
        return self._state.draw(distributions.integers, shape, chosen, low, high, bool(endpoint))

    def choice(
        self,
        a: Any,
        size: ShapeLike | None = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Array:
        """Draw a sample from a population.

        Args:
            a: An array whose slices are drawn, or an integer for `range(a)`.
            size: The shape of the sample, by default ().
            replace: Whether one can be drawn twice.
            p: The probability of each, by default the same for all.
            axis: The axis along which the slices lie.
            shuffle: NumPy's option, which changes nothing: the order is always random.
        """
        items, population = self._population(a, axis)
        count = math.prod(shape := result_shape(size))
        if count and not 0 < population <= I64.max:
            raise ValueError(f"a must have from 1 to 2^63 - 1 items to draw from, not {population}")
        if count and not replace and count > population:
            raise ValueError(f"without replacement, {count} cannot be drawn from {population} items")
        if p is not None:
            parameters.check_probabilities(p := self._parameter(p), population, 0 if replace else count)
            p = wrap(on_device(p, self.device))
        if count:
            method = choices.with_replacement if replace else choices.without_replacement
            indices = self._state.draw(method, shape, population, p)
        else:
            indices = ops.zeros(shape, "i64", device=self.device)
        return indices if items is None else items.take(indices, axis, mode="clip")

    def permutation(self, x: Any, axis: int = 0) -> Array:
        """Return a copy in a random order.

        Args:
            x: An array whose slices are reordered, or an integer for `range(x)`.
            axis: The axis along which the slices lie.
        """
        items, length = self._population(x, axis)
        order = self._state.draw(choices.permutation, (max(length, 0),))
        return order if items is None else items.take(order, axis, mode="clip")

    def shuffle(self, x: Array, axis: int = 0) -> None:
        """Put an Array's slices into a random order, in place.

        Args:
            x: The array.
            axis: The axis along which the slices lie.
        """
        if not isinstance(x, Array) or not x.ndim:
            raise TypeError("shuffle takes a krnl.Array with at least one axis; for other data, use permutation")
        x[...] = self.permutation(x, axis)

    def spawn(self, n_children: int) -> list[Generator]:
        """Make generators with independent streams, seeded as NumPy's children are.

        Args:
            n_children: How many.
        """
        return list(map(_generator, self._state.spawn(to_count("n_children", n_children))))

    def __getstate__(self) -> dict[str, Any]:
        return self._state.record()

    def __setstate__(self, record: dict[str, Any]) -> None:
        self._state = GeneratorState.from_record(record)

    def __copy__(self) -> Generator:
        return _generator(self._state)  # As in NumPy, the two share a stream.

    def __deepcopy__(self, memo: object) -> Generator:
        return _generator(self._state.copy())

    def __repr__(self) -> str:
        return "krnl.random.Generator(Philox)"

    def _standard(self, distribution: str, size: Any, dtype: DTypeLike | None, out: Array | None) -> Array:
        size, dtype = self._fitting(out, size, dtype)
        shape, chosen = result_shape(size), float_dtype(dtype)
        uniforms = chosen if distribution == "uniform" else None
        values = self._state.draw(distributions.standard, shape, chosen, distribution, uniforms=uniforms)
        return delivered(distribution, values, out)

    def _fitting(self, out: Array | None, size: Any, dtype: DTypeLike | None) -> tuple[Any, DTypeLike | None]:
        """The size and dtype of a draw, which are those of `out` if there is one."""
        if out is None:
            return size, dtype
        target = out_view(out, self.device)
        if dtype is not None and to_dtype(dtype) is not target.dtype:
            raise TypeError(f"out has the dtype {out.dtype}, but dtype= is {to_dtype(dtype).numpy}")
        if size is not None and result_shape(size) != out.shape:
            raise ValueError(f"out has the shape {out.shape}, but size= is {size}")
        return out.shape, out.dtype

    def _parameter(self, value: Any) -> Any:
        return parameters.parameter(value, self.device)

    def _not_negative(self, value: Any, name: str) -> Any:
        refuse(lambda x: x < 0, given := self._parameter(value), message=f"{name} must not be negative")
        return given

    def _population(self, items: Any, axis: int) -> tuple[Array | None, int]:
        """The items, unless they are given as a count, and how many there are."""
        if isinstance(items, int | np.integer):
            return None, operator.index(items)
        array = wrap(on_device(items, self.device))
        if array.ndim:
            return array, array.shape[to_axis(axis, array.ndim)]
        if not array._view.dtype.is_integer:
            raise ValueError(f"the items are an array with an axis, or else an integer, not one {array.dtype}")
        return None, operator.index(array)


def default_rng(seed: Any = None, device: DeviceLike | None = None) -> Generator:
    """Make a Generator of random numbers on a device.

    Args:
        seed: What `np.random.Philox` takes: an int, a sequence of them, a `SeedSequence`, or None for fresh entropy. A
            Generator is returned as it is.
        device: Where the numbers are drawn, by default on `krnl.default_device()`.

    Example:
        >>> rng = krnl.random.default_rng(7)
        >>> rng.random(3).tolist() == np.random.Generator(np.random.Philox(7)).random(3).tolist()
        True
    """
    if isinstance(seed, Generator):
        if device is not None and resolve(device) is not seed.device:
            raise ValueError("this Generator is on another device; make one there from a seed")
        return seed
    if isinstance(seed, np.random.Generator | np.random.BitGenerator | np.random.RandomState):
        raise TypeError("NumPy's generators keep their state on the host; pass a seed, as from their `integers(2**63)`")
    seeds = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
    state = GeneratorState.seeded(seeds, resolve(device))
    return _generator(state if seed is None else state.restarting())


def _generator(state: GeneratorState) -> Generator:
    generator = Generator.__new__(Generator)
    generator._state = state
    return generator
