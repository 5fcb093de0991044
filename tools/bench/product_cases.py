"""The products that are measured. A case makes one call from a library's inputs, and knows its arithmetic."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from krnl._base.dtypes import BF16, F16, F32, F64, DType

from .libraries import Library, Run


class Case(NamedTuple):
    group: str  # The line of the summary that it counts toward.
    name: str
    dtype: DType
    flops: int
    prepare: Callable[[Library], Run]

    @property
    def title(self) -> str:
        return f"{self.group} {self.name} {self.dtype}"


def most_elements(shrink: int) -> int:
    """The size of the largest input, when lengths are divided by `shrink`."""
    return max((1 << 27) // shrink**2, (1 << 24) // shrink)


@functools.lru_cache(maxsize=8)  # Neighbouring cases share inputs.
def _operand(library: Library, dtype: DType, stream: int, *shape: int) -> Any:
    return library.random(math.prod(shape), dtype, (-1, 1), stream).reshape(*shape)


def _product(group: str, dtype: DType, m: int, k: int, n: int, order: str = "NN", batch: int = 0) -> Case:
    """In `order`, T marks an operand that is a transposed view. A length of 0 makes its operand a vector."""

    def prepare(library: Library) -> Run:
        def operand(stream: int, *sides: int) -> Any:
            shape = [length for length in (batch, *sides) if length]
            if order[stream] == "T":
                return _operand(library, dtype, stream, *shape[:-2], *sides[::-1]).swapaxes(-1, -2)
            return _operand(library, dtype, stream, *shape)

        a, b = operand(0, m, k), operand(1, k, n)
        return lambda: a @ b

    name = f"{batch} of " * bool(batch) + f"{m or 1}x{k}x{n or 1} {order}"
    return Case(group, name, dtype, 2 * math.prod(length or 1 for length in (batch, m, k, n)), prepare)


def _gram(rows: int, columns: int) -> Case:
    def prepare(library: Library) -> Run:
        a = _operand(library, F32, 0, rows, columns)
        return lambda: a.T @ a

    return Case("a.T @ a, tall", f"{rows}x{columns}", F32, 2 * rows * columns**2, prepare)


def products(shrink: int) -> Iterator[Case]:
    for dtype, side, order in itertools.product((F32, F16, BF16, F64), (4096, 8192), ("NN", "NT", "TN", "TT")):
        yield _product(f"square {dtype}", dtype, side // shrink, side // shrink, side // shrink, order)
    for sides in ((501, 503, 509), (777, 1234, 999), (1001, 1001, 1001), (1531, 2047, 1777), (2999, 2501, 3001)):
        m, k, n = (side // shrink | side & 1 for side in sides)
        yield _product("odd sizes", F32, m, k, n)
    for batch, side in ((1 << 18, 4), (1 << 16, 8), (1 << 15, 16), (1 << 13, 32), (1 << 11, 64), (1 << 9, 128)):
        yield _product("small batched", F32, side, side, side, batch=max(batch // shrink**2, 2))
    for rows, columns in ((4_000_000, 16), (2_000_000, 64), (1_000_000, 128), (200_000, 512)):
        yield _gram(rows // shrink**2, columns)
    long, short = 16384 // shrink, 8192 // shrink
    for dtype, count in itertools.product((F32, F16), (0, 2, 4, 8)):
        yield _product("matrix times vectors", dtype, long, short, count)
        yield _product("matrix times vectors", dtype, count, long, short)
        if count:  # As a linear layer has it.
            yield _product("matrix times vectors", dtype, count, short, long, "NT")


def _attention(group: str, batch: int, heads: int, queries: int, keys: int, size: int) -> Case:
    is_causal = queries > 1

    def prepare(library: Library) -> Run:
        lengths = enumerate((queries, keys, keys))
        q, k, v = (_operand(library, F16, stream, batch, heads, length, size) for stream, length in lengths)
        q = q * 8  # Or every key would weigh about the same.
        return lambda: library.attention(q, k, v, is_causal)

    flops = 4 * batch * heads * queries * keys * size // (1 + is_causal)
    return Case(group, f"{batch}x{heads} heads of {size}, {queries}x{keys}", F16, flops, prepare)


def attention(shrink: int) -> Iterator[Case]:
    heads = max(16 // shrink, 1)
    for (batch, tokens), size in itertools.product(((8, 1000), (4, 2048), (2, 4096), (1, 8000)), (64, 128)):
        yield _attention("causal attention", max(batch // shrink, 1), heads, tokens // shrink, tokens // shrink, size)
    for batch, keys in ((1, 32768), (8, 4096)):
        yield _attention("one query", batch, 2 * heads, 1, keys // shrink**2, 128)


def _convolution(group: str, batch: int, channels: int, side: int, stride: int, groups: int) -> Case:
    filters = channels * (stride if groups == 1 else 1)

    def prepare(library: Library) -> Run:
        x = _operand(library, F16, 0, batch, channels, side, side)
        weight = _operand(library, F16, 1, filters, channels // groups, 3, 3)
        return lambda: library.conv2d(x, weight, stride, groups)

    flops = 2 * batch * filters * (side // stride) ** 2 * 9 * channels // groups
    return Case(group, f"{batch}x{channels}x{side}x{side} to {filters}, stride {stride}", F16, flops, prepare)


def convolution(shrink: int) -> Iterator[Case]:
    batch, narrower = max(64 // shrink**2, 1), min(shrink, 4)
    for channels, side, stride in ((64, 56, 1), (128, 28, 1), (256, 14, 1), (512, 7, 1), (128, 28, 2)):
        yield _convolution("3x3 convolution", batch, channels // narrower, side, stride, 1)
    for channels, side, stride in ((32, 112, 1), (144, 56, 2), (384, 14, 1)):
        yield _convolution("depthwise", batch, channels // narrower, side, stride, channels // narrower)


@functools.lru_cache(maxsize=1)
def _sparse_matrix(rows: int, is_power_law: bool) -> scipy.sparse.csr_array:
    """A square matrix with about 16 elements a row, each from its own stretch of the columns."""
    random = np.random.default_rng(0)
    lengths = np.minimum(4 * (1 + random.pareto(1.3, rows)), rows // 2) if is_power_law else np.full(rows, 16)
    lengths = lengths.astype(np.int32)
    starts = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
    places = np.arange(starts[-1], dtype=np.int32) - starts[:-1].repeat(lengths)
    stretches = (rows // lengths).repeat(lengths)
    columns = places * stretches + random.integers(0, rows, len(places), np.int32) % stretches
    return scipy.sparse.csr_array((random.random(len(places), np.float32) - 0.5, columns, starts), (rows, rows))


def _sparse_product(rows: int, is_power_law: bool, columns: int) -> Case:
    matrix = _sparse_matrix(rows, is_power_law)

    def prepare(library: Library) -> Run:
        s, x = library.sparse(matrix), _operand(library, F32, 0, rows, *[columns] * (columns > 1))
        return lambda: s @ x

    name = f"{rows} {'power-law' if is_power_law else 'uniform'} rows"
    group = "sparse times " + (f"{columns} columns" if columns > 1 else "a vector")
    return Case(group, name, F32, 2 * matrix.nnz * columns, prepare)


def sparse_products(shrink: int) -> Iterator[Case]:
    for is_power_law, columns in itertools.product((False, True), (1, 32)):
        yield _sparse_product((1 << 20) // shrink**2, is_power_law, columns)


FAMILIES = {family.__name__: family for family in (products, attention, convolution, sparse_products)}
