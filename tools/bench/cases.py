"""What is measured. A case takes a library, a dtype and a count of elements, and prepares one call."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from krnl import _table
from krnl._base.dtypes import DTYPES_BY_NAME, F32, F64, DType
from krnl._table.op import Op
from tools.accuracy.reference import all_references

from .libraries import Library


class Call(NamedTuple):
    run: Callable[[], Any]
    read_bytes: int


ROW_LENGTHS = (16, 256, 4096, 1 << 20, 1 << 28)
_SPARSE_COLUMNS = 1 << 22
Case = Callable[[Library, DType, int], Call | None]


def _op(op: Op, given: dict[str, Any], library: Library, dtype: DType, count: int) -> Call | None:
    function = library.function(op)
    if function is None or dtype not in op.dtypes:
        return None
    inputs = [library.random(count, x.dtype or dtype, op.sample, i) for i, x in enumerate(op.inputs)]
    values = [given.get(parameter.name, parameter.default) for parameter in op.parameters]
    return Call(lambda: function(*inputs, *values), sum(x.nbytes for x in inputs))


def _matrix(library: Library, dtype: DType, count: int) -> Any:
    """Square if the count allows, as for 1 GiB of f32."""
    rows = 1 << (count.bit_length() - 1) // 2
    return library.random(count // rows * rows, dtype).reshape(rows, -1)


def _add_row(library: Library, dtype: DType, count: int) -> Call:
    x = _matrix(library, dtype, count)
    row = library.random(x.shape[1], dtype, stream=1)
    return Call(lambda: x + row, x.nbytes)


def _add_column(library: Library, dtype: DType, count: int) -> Call:
    x = _matrix(library, dtype, count)
    column = library.random(x.shape[0], dtype, stream=1)[:, None]
    return Call(lambda: x + column, x.nbytes)


def _transpose(library: Library, dtype: DType, count: int) -> Call:
    side = 1 << (count.bit_length() - 1) // 2
    x = library.random(side * side, dtype).reshape(side, side)
    return Call(lambda: library.copy(x.T), x.nbytes)


def _images(library: Library, dtype: DType, count: int) -> Any:
    shape = (64, 56, 56) if count >= 1 << 20 else (64, 4, 4)
    return library.random(count // math.prod(shape) * math.prod(shape), dtype).reshape(-1, *shape)


def _nchw_to_nhwc(library: Library, dtype: DType, count: int) -> Call:
    x = library.permute(_images(library, dtype, count), 0, 2, 3, 1)
    return Call(lambda: library.copy(x), x.nbytes)


def _prelu(library: Library, dtype: DType, count: int) -> Call | None:
    function = library.prelu
    if function is None or not dtype.is_float:
        return None
    x, weight = _images(library, dtype, count), library.random(64, dtype, stream=1)
    return Call(lambda: function(x, weight), x.nbytes)


def _negated(key: Any, library: Library, dtype: DType, count: int) -> Call:
    x = _matrix(library, dtype, count)[key] if isinstance(key, tuple) else library.random(count, dtype)[key]
    return Call(lambda: -x, x.nbytes)


def _cast(target: DType, library: Library, dtype: DType, count: int) -> Call | None:
    x = library.random(count, dtype, (0, 100))
    return None if dtype is target or not library.has(target) else Call(lambda: library.cast(x, target), x.nbytes)


def _rows(library: Library, dtype: DType, count: int, length: int) -> Any:
    length = min(length, count)
    return library.random(count // length * length, dtype, (0, 1)).reshape(-1, length)


def _reduce(name: str, length: int, axis: int, library: Library, dtype: DType, count: int) -> Call | None:
    x = _rows(library, dtype, count, length)
    run = library.reducing(name, x, dtype, axis)
    return run and Call(run, x.nbytes)


def _reduction_cases(along_rows: Mapping[str, Sequence[int]], columns: Mapping[str, Sequence[int]]) -> dict[str, Case]:
    cases = {f"{name}_rows_of_{n}": (name, n, 1) for name, lengths in along_rows.items() for n in lengths}
    cases |= {f"{name}_{n}_columns": (name, n, 0) for name, counts in columns.items() for n in counts}
    return {case: functools.partial(_reduce, *arguments) for case, arguments in cases.items()}


@functools.lru_cache(maxsize=1)
def _pattern(is_even: bool, count: int) -> tuple[Any, Any]:
    """The indices and indptr of about `count` entries, in rows of 32 or of lengths that follow a power law."""
    lengths = np.random.default_rng(0).pareto(1.2, count // 16) * 8
    lengths = np.full(count // 32, 32) if is_even else np.minimum(lengths, _SPARSE_COLUMNS).astype(np.int64)
    indptr = np.concatenate([[0], np.cumsum(lengths)])
    indptr = indptr[indptr <= count].astype(np.int32)
    return np.arange(indptr[-1], dtype=np.int32) - np.repeat(indptr[:-1], np.diff(indptr)), indptr


def _sparse_row_sums(is_even: bool, library: Library, dtype: DType, count: int) -> Call | None:
    if dtype not in (F32, F64):
        return None
    indices, indptr = _pattern(is_even, count)
    data = library.random(len(indices), dtype, (0, 1))
    run = library.sparse_row_sums(data, indices, indptr, (len(indptr) - 1, _SPARSE_COLUMNS))
    return run and Call(run, data.nbytes + indptr.nbytes)


# Each is of a library's namespace and some inputs: m stands for a matrix, and r for a row.
FORMULAS: dict[str, tuple[Callable[..., Any], str]] = {
    "chain": (lambda xp, x: xp.sqrt(abs(xp.tanh(xp.sigmoid(2 * x + 1) * x))), "m"),
    "bias_gelu": (lambda xp, x, bias: xp.gelu(x + bias), "mr"),
    "swiglu": (lambda xp, x, gate: x * xp.silu(gate), "mm"),
    "gelu_backward": (lambda xp, x, grad: xp.gelu_backward(grad, x), "mm"),
    "softmax": (lambda xp, x: xp.softmax(x, -1), "m"),
    "layer_norm": (lambda xp, x, weight, bias: xp.layer_norm(x, weight, bias), "mrr"),
}


def _formula(name: str, length: int, library: Library, dtype: DType, count: int) -> Call | None:
    formula, kinds = FORMULAS[name]
    function, length = library.fused(formula), min(length, count)
    if function is None or not dtype.is_float:
        return None
    shapes = [(count // length, length) if kind == "m" else (length,) for kind in kinds]
    inputs = [library.random(math.prod(shape), dtype, stream=at).reshape(shape) for at, shape in enumerate(shapes)]
    return Call(lambda: function(*inputs), sum(x.nbytes for x in inputs))


def _complex(name: str, library: Library, dtype: DType, count: int) -> Call | None:
    """An op on complex numbers whose parts have the dtype."""
    op = _table.builtin()[name]
    function = library.function(op)
    if function is None or dtype not in (F32, F64):
        return None
    parts = [library.random(count // 2, dtype, stream=at) for at in range(2 * len(op.inputs))]
    inputs = [real + 1j * imag for real, imag in zip(parts[::2], parts[1::2], strict=True)]
    return Call(lambda: function(*inputs), sum(x.nbytes for x in inputs))


def _op_cases(arity: Callable[[int], bool]) -> dict[str, Case]:
    references = all_references()
    return {
        name: functools.partial(_op, op, dict(references[name].parameters[0]) if name in references else {})
        for name, op in _table.builtin().items()
        if arity(len(op.inputs)) and name != "conj"  # PyTorch's only sets a flag.
    }


HEADLINE = ("neg", "exp", "gelu")
FAMILIES: dict[str, dict[str, Case]] = {
    "unary": _op_cases(lambda inputs: inputs == 1) | {"prelu": _prelu},
    "binary": {name: case for name, case in _op_cases(lambda inputs: inputs > 1).items() if name != "prelu"},
    "casts": {f"cast_to_{name}": functools.partial(_cast, DTYPES_BY_NAME[name]) for name in ("u8", "bf16", "f32")},
    "views": {
        "add_row": _add_row,
        "add_column": _add_column,
        "transpose": _transpose,
        "nchw_to_nhwc": _nchw_to_nhwc,
        "every_2nd": functools.partial(_negated, slice(None, None, 2)),
        "every_2nd_row_3rd_column": functools.partial(_negated, (slice(None, None, 2), slice(None, None, 3))),
        "odd_offset": functools.partial(_negated, slice(1, None)),
    },
    "reductions": _reduction_cases(
        {"sum": (*ROW_LENGTHS, 1001), "max": ROW_LENGTHS, "var": [4096], "argmax": [4096]}, {"sum": (16, 4096, 1 << 20)}
    ),
    "scans": _reduction_cases({"cumsum": (*ROW_LENGTHS, 1001), "cummax": ROW_LENGTHS}, {"cumsum": [1 << 16]}),
    "fused": {name: functools.partial(_formula, name, 4096) for name in list(FORMULAS)[:4]}
    | {
        f"{name}_rows_of_{n}": functools.partial(_formula, name, n)
        for name in list(FORMULAS)[4:]
        for n in ROW_LENGTHS[:4]
    },
    "complex": {
        f"complex_{name}": functools.partial(_complex, name)
        for name in ("multiply", "divide", "abs", "exp", "log", "sqrt", "tanh")
    },
    "sparse": {
        "sparse_sum_even_rows": functools.partial(_sparse_row_sums, True),
        "sparse_sum_power_law_rows": functools.partial(_sparse_row_sums, False),
    },
}
