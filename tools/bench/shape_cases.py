"""Cases whose op, dtype, shape, axis and offset are drawn from a seed."""

from __future__ import annotations

import functools
import itertools
import math
import random
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from krnl._base.dtypes import BF16, F32, I64, U8, DType

from .libraries import Library, Run

_ELEMENTS = 10**7, 10**8
_WIDEST = 100_000
_MODEL_WIDTHS = (3, 10, 64, 77, 80, 128, 197, 224, 300, 768, 1000, 1024, 1280, 4096, 11008, 30522, 32000, 50257)
_AXES = (2, 2, 2, 3, 3, 4, 5)
_OFFSETS = (0, 0, 0, 0, 1, 3, 5, 7)
_FLOATS, _ALL = (F32, BF16), (F32, BF16, U8)


class Input(NamedTuple):
    dtype: DType
    shape: tuple[int, ...]
    axis: int
    offset: int  # In elements, from the start of its memory.

    @property
    def length(self) -> int:
        return self.shape[self.axis]

    def on(self, library: Library, stream: int = 0) -> Any:
        interval = (-4, 4) if self.dtype.is_float else (0, 256)
        flat = library.random(self.offset + math.prod(self.shape), self.dtype, interval, stream)
        return flat[self.offset :].reshape(self.shape)

    def resized(self, axis: int, length: int) -> Input:
        return self._replace(shape=(*self.shape[:axis], length, *self.shape[axis + 1 :]))

    def key(self, item: Any) -> tuple[Any, ...]:
        return (*[slice(None)] * self.axis, item)


class Call(NamedTuple):
    name: str
    prepare: Callable[[Library], Run]
    rounds: bool = False  # Otherwise all libraries give the same values.


class Case(NamedTuple):
    family: str
    x: Input
    call: Call

    @property
    def cells(self) -> list[str]:
        shape = "x".join(map(str, self.x.shape)) + f" +{self.x.offset}" * bool(self.x.offset)
        return [self.family, self.call.name, self.x.dtype.name, shape]

    @property
    def title(self) -> str:
        return " ".join(self.cells)


def _log_uniform(rng: random.Random, low: float, high: float) -> int:
    return round(math.exp(rng.uniform(math.log(low), math.log(high))))


def _width(rng: random.Random, most: int) -> int:
    most = max(min(most, _WIDEST), 3)
    return rng.choice([x for x in _MODEL_WIDTHS if x <= most]) if rng.random() < 0.25 else _log_uniform(rng, 2, most)


def _shape(rng: random.Random, shrink: int) -> tuple[int, ...]:
    """The last axis is drawn first, so that it has the whole range of widths. One other takes what is left."""
    least, most = (count // shrink**2 for count in _ELEMENTS)
    axes = rng.choice(_AXES)
    while True:
        elements, lengths = _log_uniform(rng, least, most), list[int]()
        for later in range(axes - 1, 0, -1):
            lengths.append(_width(rng, elements // math.prod(lengths) >> later))
        last, *others = *lengths, max(elements // math.prod(lengths), 2)
        if least <= last * math.prod(others) <= most:
            return (*rng.sample(others, len(others)), last)


def _call(function: Callable[..., Any], *inputs: Callable[[Library], Any]) -> Callable[[Library], Run]:
    return lambda library: functools.partial(function, library, *(make(library) for make in inputs))


def _reducing(name: str, x: Input) -> Call:
    def prepare(library: Library) -> Run:
        run = library.reducing(name, x.on(library), x.dtype, x.axis)
        assert run, "only a single row can lack one"
        return run

    return Call(f"{name}, axis {x.axis}", prepare, rounds=x.dtype.is_float and "max" not in name)


def _reduction(rng: random.Random, x: Input) -> Call:
    return _reducing(rng.choice(["sum", "sum", "max", "argmax", *["mean", "var"] * x.dtype.is_float]), x)


def _scan(rng: random.Random, x: Input) -> Call:
    # PyTorch scans a column with one thread, so a longer one takes too long to wait for.
    along = x if x.length <= _WIDEST else x._replace(axis=len(x.shape) - 1)
    return _reducing(rng.choice(["cumsum", "cumsum", "cummax"]), along)


def _softmax(rng: random.Random, x: Input) -> Call:
    name = rng.choice(["softmax", "softmax", "log_softmax"])
    return Call(f"{name}, axis {x.axis}", _call(lambda library, a: library.softmax(name, a, x.axis), x.on), True)


def _norm(rng: random.Random, x: Input) -> Call:
    name, count = rng.choice([("layer_norm", 2), ("rms_norm", 1)])
    weight = Input(x.dtype, (x.length, *[1] * (len(x.shape) - 1 - x.axis)), axis=0, offset=0)
    weights = [functools.partial(weight.on, stream=1 + at) for at in range(count)]
    prepare = _call(lambda library, *arrays: getattr(library, name)(*arrays, x.axis), x.on, *weights)
    return Call(f"{name}, axis {x.axis}", prepare, True)


def _transpose(rng: random.Random, x: Input) -> Call:
    axes = rng.choice(list(itertools.permutations(range(len(x.shape))))[1:])
    prepare = _call(lambda library, a: library.copy(library.permute(a, *axes)), x.on)
    return Call(f"transpose {''.join(map(str, axes))}", prepare)


def _slice(rng: random.Random, x: Input) -> Call:
    start = rng.randint(1, max(x.length // 4, 1))
    stop, step = x.length - rng.randint(0, x.length // 4), rng.choice([1, 1, 2, 3])
    key, name = x.key(slice(start, stop, step)), f"{start}:{stop}:{step}, axis {x.axis}"

    def assign(library: Library, target: Any, values: Any) -> Any:
        target[key] = values
        return target

    if rng.random() < 0.5:
        return Call(f"copy {name}", _call(lambda library, a: library.copy(a[key]), x.on))
    values = x.resized(x.axis, len(range(start, stop, step)))
    return Call(f"assign {name}", _call(assign, x.on, functools.partial(values.on, stream=1)))


def _join(rng: random.Random, x: Input) -> Call:
    name, count = rng.choice(["concatenate", "concatenate", "stack"]), rng.randint(2, 4)
    if name == "stack":
        longest = x.shape.index(max(x.shape))
        parts = [x.resized(longest, max(x.shape) // count)] * count
        axis = rng.randint(0, len(x.shape))
    else:
        cuts = sorted(rng.sample(range(1, x.length), min(count, x.length) - 1))
        parts = [x.resized(x.axis, stop - start) for start, stop in itertools.pairwise([0, *cuts, x.length])]
        axis = x.axis
    inputs = [functools.partial(part.on, stream=at) for at, part in enumerate(parts)]
    prepare = _call(lambda library, *arrays: getattr(library.module, name)(arrays, axis), *inputs)
    return Call(f"{name} {len(parts)}, axis {axis}", prepare)


def _gather(rng: random.Random, x: Input) -> Call:
    def indices(length: int, *shape: int) -> Callable[[Library], Any]:
        interval = 0, length * (1 - 2**-20)  # No rounding then reaches the length.
        return lambda library: library.random(math.prod(shape), I64, interval, stream=1).reshape(shape)

    if rng.random() < 0.25:
        prepare = _call(lambda library, *a: library.take_along_axis(*a, x.axis), x.on, indices(x.length, *x.shape))
        return Call(f"take_along_axis, axis {x.axis}", prepare)
    table = rng.choice([x, x._replace(axis=0)])  # The second looks up embeddings.
    prepare = _call(lambda library, a, places: a[table.key(places)], x.on, indices(table.length, table.length))
    return Call(f"x[indices], axis {table.axis}", prepare)


FAMILIES: dict[str, tuple[Callable[[random.Random, Input], Call], tuple[DType, ...]]] = {
    "reductions": (_reduction, _ALL),
    "scans": (_scan, _ALL),
    "softmax": (_softmax, _FLOATS),
    "norms": (_norm, _FLOATS),
    "transposes": (_transpose, _ALL),
    "slices": (_slice, _ALL),
    "joins": (_join, _ALL),
    "gathers": (_gather, _ALL),
}


def drawn(family: str, seed: int, count: int, shrink: int) -> Iterator[Case]:
    """A family's share of so many cases. Each has a generator of its own, so a larger count only adds cases."""
    draw_call, dtypes = FAMILIES[family]
    for number in range(list(FAMILIES).index(family), count, len(FAMILIES)):
        rng = random.Random(f"{seed} {number}")
        dtype, shape = rng.choice(dtypes), _shape(rng, shrink)
        axis = len(shape) - 1 if rng.random() < 0.5 else rng.randrange(len(shape) - 1)
        x = Input(dtype, shape, axis, rng.choice(_OFFSETS))
        yield Case(family, x, draw_call(rng, x))


def most_elements(shrink: int) -> int:
    return _ELEMENTS[1] // shrink**2
