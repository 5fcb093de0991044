"""Calls that between them reach every kind of kernel, at the sizes of real use. Their values do not matter."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse

import krnl
from krnl import _table
from krnl._base.dtypes import C128, F64

Sample = Callable[[], object]
_LONG = 1 << 20


def _on(function: Callable[..., object], dtype: str, *shapes: tuple[int, ...], **keywords: Any) -> Sample:
    return lambda: function(*(krnl.zeros(shape, dtype) for shape in shapes), **keywords)


def _op(name: str, dtype: str) -> Sample:
    op = _table.builtin()[name]
    required = {x.name: 2 for x in op.parameters if op.signature.parameters[x.name].default is inspect.Parameter.empty}
    first, *others = (x.dtype.name if x.dtype else dtype for x in op.inputs)
    # prelu wants an axis of channels.
    return lambda: getattr(krnl, name)(krnl.zeros((1, 4096), first), *(krnl.zeros(4096, x) for x in others), **required)


def _scatter(dtype: str, places: int, reduce: Any) -> None:
    krnl.scatter(krnl.zeros(places, dtype), krnl.zeros(_LONG, "i64"), krnl.zeros(_LONG, dtype), reduce=reduce)


def _gradient(function: Callable[..., Any], *shapes: tuple[int, ...]) -> Sample:
    return _on(krnl.grad(lambda *x: function(*x).sum(), tuple(range(len(shapes)))), "f32", *shapes)


def _sparse(*columns: int) -> object:
    matrix = scipy.sparse.random(2000, 2000, 0.01, "csr", np.float32, 0)
    return krnl.sparse.asarray(matrix) @ krnl.zeros((2000, *columns), "f32")


def of_every_kind() -> dict[str, Sample]:
    square, heads, images = (1024, 1024), [(2, 8, 512, 64)] * 3, (8, 64, 56, 56)
    attention, linalg = krnl.scaled_dot_product_attention, krnl.linalg
    samples = {f"{name} {dtype}": _op(name, dtype) for name in ("gelu", "pow") for dtype in ("bf16", "f32", "f64")}
    samples |= {f"{name} f64": _op(name, "f64") for name in ("add", "divide", "sin", "digamma")}
    samples |= {f"asin {dtype}": _op("asin", dtype) for dtype in ("c64", "c128")}
    samples |= {f"floor_divide {dtype}": _op("floor_divide", dtype) for dtype in ("i8", "i64")}
    for dtype in ("f16", "f32", "f64"):
        for axis, along in enumerate(("columns", "rows")):
            for name in ("sum", "argmax", "cumsum", "softmax"):
                samples[f"{name} of {along} {dtype}"] = _on(getattr(krnl, name), dtype, square, axis=axis)
        samples[f"matmul {dtype}"] = _on(krnl.matmul, dtype, square, square)
        samples[f"matrix times vector {dtype}"] = _on(krnl.matmul, dtype, square, (1024,))
        for name, size in itertools.product(("cumsum", "softmax"), ((60, 77), (255, 8001), (512, 4096), (5001, 3000))):
            samples[f"{name} of columns of {size} {dtype}"] = _on(getattr(krnl, name), dtype, size, axis=0)
    for dtype in ("f16", "f32"):
        samples |= {
            f"broadcast {dtype}": _on(krnl.add, dtype, square, (1024,)),
            f"transpose {dtype}": _on(lambda x: x.T + 1, dtype, (1001, 999)),
            f"slices {dtype}": _on(lambda x: (x[1:, 1:] + 1, x[:, :3] + 1), dtype, square),
            f"concat {dtype}": _on(lambda x: krnl.concat([x, x], axis=1), dtype, (1000, 100)),
            f"long product {dtype}": _on(krnl.matmul, dtype, (64, 65536), (65536, 64)),
            f"attention {dtype}": _on(attention, dtype, *heads, is_causal=True),
            f"decoding {dtype}": _on(attention, dtype, (1, 8, 1, 64), *[(1, 8, 4096, 64)] * 2),
            f"conv2d {dtype}": _on(krnl.conv2d, dtype, images, (64, 64, 3, 3), padding=1),
        }
    for dtype in ("f32", "i64"):
        samples |= {
            f"sort {dtype}": _on(lambda x: (krnl.argsort(x), krnl.sort(x.reshape(-1, 256))), dtype, (_LONG,)),
            f"topk {dtype}": _on(lambda x: krnl.topk(x, 50), dtype, (_LONG,)),
            f"searchsorted {dtype}": _on(krnl.searchsorted, dtype, (4096,), (_LONG,)),
            f"gather {dtype}": _on(lambda x: x[krnl.zeros(_LONG, "i64")], dtype, (4096,)),
            f"mask {dtype}": _on(lambda x: (x[x > 0], x[np.arange(_LONG) % 3 == 0]), dtype, (_LONG,)),
        }
        for places, reduce in ((100, "add"), (_LONG, "add"), (_LONG, "multiply"), (_LONG, None)):
            samples[f"scatter {reduce} to {places} {dtype}"] = partial(_scatter, dtype, places, reduce)
    for dtype in ("f32", "f64"):
        samples[f"fft {dtype}"] = _on(lambda x: (krnl.fft.rfft(x), krnl.fft.fft(x[:2, :1009])), dtype, square)
        for name in ("cholesky", "inv", "det", "qr", "eigh", "svd"):
            for shape in ((1000, 8, 8), (128, 128)):
                samples[f"{name} of {shape} {dtype}"] = _on(getattr(linalg, name), dtype, shape)
    return samples | {
        "matmul bf16": _on(krnl.matmul, "bf16", square, square),
        "depthwise conv2d f32": _gradient(partial(krnl.conv2d, groups=64), images, (64, 1, 3, 3)),
        "pooling f32": _gradient(lambda x: krnl.max_pool2d(x, 2) + krnl.avg_pool2d(x, 2), images),
        "sparse products f32": lambda: (_sparse(), _sparse(32)),
        "random numbers f32": lambda: krnl.random.default_rng(0).standard_normal(_LONG, "f32"),
    }


def of_every_op() -> dict[str, Sample]:
    """In the dtypes that many GPUs compute in software."""
    ops = _table.builtin().items()
    return {f"{name} {x}": _op(name, x.name) for name, op in ops for x in (F64, C128) if x in op.expressions}
