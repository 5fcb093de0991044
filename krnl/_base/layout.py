"""Layout: where an array's elements are. Pure arithmetic on shapes and strides, all in elements."""

from __future__ import annotations

import contextlib
import functools
import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, SupportsIndex, TypeAlias

import numpy as np

from .traced_numbers import TracedNumber

MAX_AXES = 64  # As in NumPy.
Shape: TypeAlias = tuple[int, ...]
ShapeLike: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
_BASIC_ITEMS = frozenset({int, slice, type(None), type(...), np.int64})


class Layout(NamedTuple):
    shape: Shape
    strides: tuple[int, ...]
    offset: int = 0

    @property
    def is_contiguous(self) -> bool:
        """Whether the elements lie in C order, with no gaps."""
        shape, strides, _ = self
        expected = contiguous(shape).strides
        if strides == expected or 0 in shape:
            return True
        return 1 in shape and all(n == 1 or a == b for n, a, b in zip(shape, strides, expected, strict=True))

    @property
    def extent(self) -> tuple[int, int]:
        """The lowest and the highest element's offset."""
        shape, strides, low = self
        high = low
        for axis, stride in enumerate(strides):
            if (span := (shape[axis] - 1) * stride) < 0:
                low += span
            else:
                high += span
        return low, high

    @property
    def may_repeat_elements(self) -> bool:
        """Whether two indices may share an element: False if each axis steps over all that the finer ones cover."""
        covered = 1
        for stride, length in sorted((abs(s), n) for s, n in zip(self.strides, self.shape, strict=True) if n > 1):
            if stride < covered:
                return True
            covered += stride * (length - 1)
        return False

    def has_vectors(self, axis: int, width: int) -> bool:
        """Whether every line along `axis` consists of whole, aligned vectors of so many elements."""
        shape, strides, offset = self
        others = strides[:axis] + strides[axis + 1 :]
        return strides[axis] == 1 and not any(n % width for n in (shape[axis], offset, *others))

    def shifted(self, distance: int) -> Layout:
        return Layout(self.shape, self.strides, self.offset + distance)

    def followed_by(self, inner: Layout) -> Layout:
        """These axes and then those of `inner`, from this offset."""
        return Layout(self.shape + inner.shape, self.strides + inner.strides, self.offset)

    def axes(self, order: Iterable[int]) -> Layout:
        """Return the layout of these axes, in this order. Any that is left out stays at its first index."""
        order = list(order)
        shape, strides, offset = self
        return Layout(tuple([shape[i] for i in order]), tuple([strides[i] for i in order]), offset)

    def narrow(self, axis: int, start: int, length: int, step: int = 1) -> Layout:
        shape, strides = list(self.shape), list(self.strides)
        shape[axis], strides[axis] = length, strides[axis] * step if length > 1 else strides[axis]
        return Layout(tuple(shape), tuple(strides), self.offset + (start * self.strides[axis] if length else 0))

    def flip(self, axis: int) -> Layout:
        return self.narrow(axis, self.shape[axis] - 1, self.shape[axis], -1)

    def canonical(self) -> Layout:
        """Give stride 0 to axes of length 1, so that layouts of the same elements are equal."""
        if 1 not in self.shape:
            return self
        return self._replace(strides=tuple(s * (n != 1) for n, s in zip(self.shape, self.strides, strict=True)))

    def unbroadcast(self) -> Layout:
        """Give length 1 to the axes that repeat one element."""
        return self._replace(shape=tuple(n if s else min(n, 1) for n, s in zip(self.shape, self.strides, strict=True)))

    def padded(self, rank: int) -> Layout:
        """Add axes of length 1 in front, up to this rank."""
        padding = (1,) * (rank - len(self.shape))
        return Layout(padding + self.shape, padding + self.strides, self.offset)

    def broadcast_to(self, shape: Shape) -> Layout:
        added = len(shape) - len(self.shape)
        if added < 0 or any(own not in (1, wanted) for own, wanted in zip(self.shape, shape[added:], strict=True)):
            raise ValueError(f"the shape {self.shape} cannot be broadcast to {shape}")
        kept = (stride if length != 1 else 0 for length, stride in zip(self.shape, self.strides, strict=True))
        return Layout(shape, (0,) * added + tuple(kept), self.offset)

    def index(self, key: Any) -> Layout:  # type: ignore[override]
        """NumPy's basic indexing."""
        items = key if isinstance(key, tuple) else (key,)
        (lengths, steps, offset), shape, strides, axis = self, [], [], 0
        try:
            for item in items:
                if type(item) is slice:
                    start, stop, step = item.indices(lengths[axis])
                    shape.append(length := len(range(start, stop, step)))
                    strides.append(steps[axis] * step if length > 1 else steps[axis])
                    offset += start * steps[axis] if length else 0
                    axis += 1
                elif item is None:
                    shape.append(1)
                    strides.append(0)
                elif type(item) is int and -lengths[axis] <= item < lengths[axis]:
                    offset += item % lengths[axis] * steps[axis]
                    axis += 1
                else:
                    break
            else:
                if len(shape) + len(lengths) - axis <= MAX_AXES:
                    return Layout((*shape, *lengths[axis:]), (*strides, *steps[axis:]), offset)
        except IndexError:
            pass
        return self.index(self._spelled_out(items))

    def _spelled_out(self, key: Sequence[Any]) -> tuple[Any, ...]:
        """The same key with only slices, None and plain integers; or the error that says what is wrong with it."""
        items = expanded_key([index_item(item) for item in key], self.shape)
        for axis, item in enumerate(item for item in items if item is not None):
            if isinstance(item, int) and not -self.shape[axis] <= item < self.shape[axis]:
                raise IndexError(f"index {item} is out of range for axis {axis}, of length {self.shape[axis]}")
        to_shape([1 for item in items if not isinstance(item, int)])
        return tuple([int(item) if isinstance(item, int) else item for item in items])

    def reshape(self, shape: Shape) -> Layout | None:
        """Lay the same elements out in another shape of the same size, if strides can say that."""
        if 0 in shape:
            return contiguous(shape)
        runs = merge([self])[0]
        lengths, steps = list(runs.shape), list(runs.strides)
        strides = []
        for length in reversed(shape):
            # Each new axis is cut from the fine end of what is left of a run.
            if lengths[-1] == 1 and len(lengths) > 1:
                lengths.pop()
                steps.pop()
            if lengths[-1] % length:
                return None
            strides.append(steps[-1])
            lengths[-1] //= length
            steps[-1] *= length
        return Layout(shape, tuple(reversed(strides)), self.offset)


@functools.lru_cache(maxsize=256)
def contiguous(shape: Shape) -> Layout:
    strides, stride = [], 1
    for length in reversed(shape):
        strides.append(stride)
        stride *= length
    return Layout(shape, tuple(reversed(strides)))


def merge(layouts: Sequence[Layout]) -> list[Layout]:
    """Merge the axes of layouts of one shape into as few as keep the elements' order, but at least one."""
    shape: list[int] = []
    strides: list[tuple[int, ...]] = []  # For each axis, of each layout.
    for length, *steps in zip(layouts[0].shape, *(layout.strides for layout in layouts), strict=True):
        if length == 1:
            continue
        if shape and strides[-1] == tuple(step * length for step in steps):
            length *= shape.pop()
            strides.pop()
        shape.append(length)
        strides.append(tuple(steps))
    if not shape:
        return [Layout((1,), (1,), layout.offset) for layout in layouts]
    return [Layout(tuple(shape), own, x.offset) for x, own in zip(layouts, zip(*strides, strict=True), strict=True)]


def compose(view: Layout, base: Layout) -> Layout | None:
    """Turn a view of a contiguous copy of `base` into the same view of `base` itself, if strides can say that."""
    (runs,) = merge([base])
    return _moved(view, contiguous(runs.shape), runs)


def decompose(view: Layout, base: Layout) -> Layout | None:
    """The inverse of `compose`, for a `view` of elements of a `base` that repeats none."""
    (runs,) = merge([base])
    return _moved(view, runs, contiguous(runs.shape))


def bounding_box(view: Layout, shape: Shape) -> list[tuple[int, int]]:
    """Return, for each axis of a contiguous array, indices between which all elements of a view of it lie."""
    lines = _along_axes(view, contiguous(shape))
    return [line.extent for line in lines] if lines is not None else [(0, length - 1) for length in shape]


def _moved(view: Layout, source: Layout, target: Layout) -> Layout | None:
    """Where the elements of `view` lie if those of `source` are put at `target`, which has its shape."""
    if (lines := _along_axes(view, source)) is None:
        return None
    steps = zip(*((line.offset, *line.strides) for line in lines), strict=True)
    offset, *strides = (sum(map(operator.mul, each, target.strides)) for each in steps)
    return Layout(view.shape, tuple(strides), target.offset + offset)


def _along_axes(view: Layout, source: Layout) -> list[Layout] | None:
    """Return each element of `view`'s index along each axis of `source`, if strides can say that."""
    lowest = source.extent[0]
    coarsest_first = sorted(range(len(source.shape)), key=lambda axis: -abs(source.strides[axis]))

    def coordinates(place: int) -> list[int]:
        found, rest = [0] * len(source.shape), place - lowest
        for axis in coarsest_first:
            if source.shape[axis] > 1:
                steps, rest = divmod(rest, abs(source.strides[axis]))
                found[axis] = steps if source.strides[axis] > 0 else source.shape[axis] - 1 - steps
        return found

    first, nexts = coordinates(view.offset), [coordinates(view.offset + step) for step in view.canonical().strides]
    lines = [Layout(view.shape, tuple(at[axis] - start for at in nexts), start) for axis, start in enumerate(first)]
    fits = all(line.extent[0] >= 0 and line.extent[1] < n for line, n in zip(lines, source.shape, strict=True))
    return lines if fits else None


def broadcast_shapes(shapes: Sequence[Shape]) -> Shape:
    result = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, length in enumerate(shape, start=len(result) - len(shape)):
            if length != 1 and result[axis] not in (1, length):
                raise ValueError(f"the shapes {', '.join(map(str, shapes))} cannot be broadcast together")
            result[axis] = result[axis] if length == 1 else length
    return tuple(result)


def to_integers(values: Any, what: str) -> tuple[int, ...]:
    """One integer or a sequence of them, as a tuple."""
    try:
        return tuple(map(operator.index, values if type(values) is not int and np.iterable(values) else [values]))
    except TypeError:
        raise TypeError(f"{what} is an integer or a sequence of them, not {values!r}") from None


def to_shape(shape: Any, size: int | None = None) -> Shape:
    """A checked shape. Given the `size` that it must have, one length may be -1."""
    lengths = given = to_integers(shape, "a shape")
    if size is not None and lengths.count(-1) == 1 and (known := -math.prod(lengths)) > 0:
        lengths = tuple(size // known if length == -1 else length for length in lengths)
    if size is not None and (math.prod(lengths) != size or min(lengths, default=0) < 0):
        raise ValueError(f"{size} elements cannot have the shape {given}")
    if lengths and min(lengths) < 0:
        raise ValueError(f"a shape cannot have a negative length, and {lengths} has")
    if 0 in lengths and math.prod(length or 1 for length in lengths) >= 1 << 63:
        raise ValueError(f"the shape {lengths} is too large, even with no elements")
    if len(lengths) > MAX_AXES:
        raise ValueError(f"an array may have {MAX_AXES} axes, not {len(lengths)}")
    return lengths


def to_axes(axes: Any, count: int) -> tuple[int, ...]:
    """Distinct axes of an array that has `count`, counted from the front. None means all."""
    if axes is None:
        return tuple(range(count))
    if type(axes) is int and -count <= axes < count:
        return (axes % count,)
    if type(axes) is tuple and len({x for x in axes if type(x) is int and 0 <= x < count}) == len(axes):
        return axes
    return np.lib.array_utils.normalize_axis_tuple(tuple(to_integers(axes, "an axis")), count)


def to_axis(axis: Any, count: int) -> int:
    """One axis of an array that has `count`, counted from the front."""
    if type(axis) is not int and (axis is None or np.iterable(axis)):
        raise TypeError(f"axis is one integer, not {axis!r}")
    return to_axes(axis, count)[0]


def is_basic(key: Any) -> bool:
    """Whether a quick look shows that a key holds no array, and so picks a view."""
    return _BASIC_ITEMS.issuperset(map(type, key)) if type(key) is tuple else type(key) in _BASIC_ITEMS


def expanded_key(items: list[Any], shape: Shape) -> list[Any]:
    """Return an index with slices for its `...`, or for the last axes if it has none."""
    unindexed = len(shape) - sum(item is not None and item is not ... for item in items)
    if unindexed < 0:
        raise IndexError(f"too many indices for an array of shape {shape}")
    at, *others = [at for at, item in enumerate(items) if item is ...] or [len(items)]
    if others:
        raise IndexError("an index may have only one `...`")
    return [*items[:at], *[slice(None)] * unindexed, *items[at + 1 :]]


def index_item(item: Any) -> Any:
    if item is None or item is ... or isinstance(item, slice):
        return item
    if not isinstance(item, bool | np.bool_) and getattr(item, "shape", ()) == ():
        with contextlib.suppress(TypeError):
            return operator.index(item)
    if isinstance(item, TracedNumber):
        return operator.index(item)  # Its own refusal says what to do.
    raise IndexError(
        f"only integers, slices, None and `...` can be indices here, and this {type(item).__name__} is none"
    )
