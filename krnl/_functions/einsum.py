"""einsum: diagonals are views, labels of one operand are sums, and the rest is products of two arrays at a time."""

from __future__ import annotations

import functools
import sys
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.dtypes import BOOL, DType, DTypeLike, can_cast_same_kind, common_dtype, to_dtype
from .._base.layout import Layout, Shape
from .._core.array import Array, wrap
from .._core.convert import out_view
from .._core.primitive import Spec, check_out
from .._core.shortcuts import with_shortcuts
from .operands import delivered, dense
from .pairing import Labels, converted, paired, promoted
from .subscripts import parse, split_arguments
from .table_ops import BUILTIN


class _Term(NamedTuple):
    """How to bring an operand to distinct labels, each of which another operand or the result has too."""

    merged: tuple[tuple[int, ...], ...]  # For each axis of a view, those of the operand that it runs along.
    lone: tuple[int, ...]  # The axes of that view to sum.


class _Step(NamedTuple):
    """A product of two terms. Its result is appended to them."""

    first: int
    second: int
    labels: tuple[Labels, Labels, Labels]


class _Recipe(NamedTuple):
    terms: list[_Term]
    steps: list[_Step]
    labels: Labels  # Of the last term.
    result: Labels
    shape: Shape


@with_shortcuts
def einsum(*operands: Any, out: Array | None = None, dtype: DTypeLike | None = None, optimize: Any = True) -> Array:
    """Multiply arrays and sum along axes, as labels say.

    Args:
        *operands: Subscripts such as `"ij,jk->ik"`, and then the arrays. Or each array followed by a list of numbers
            that label its axes, and at will a list for the result.
        out: An array to write the result to. Its dtype takes part in promotion.
        dtype: The dtype to convert the operands to, which may not be of a lower kind.
        optimize: How `np.einsum_path` orders the products of three or more arrays: "greedy", "optimal", either with a
            limit on size, or a path that it gave. True and False both mean "greedy".

    Example:
        >>> x = krnl.asarray([[1, 2], [3, 4]])
        >>> krnl.einsum("ii", x).item(), krnl.einsum("ij,kj->ik", x, x).tolist()
        (5, [[5, 11], [11, 25]])
    """
    subscripts, given = split_arguments(operands)
    arrays = dense([*given, out], len(given))
    recipe = _recipe(subscripts, tuple(x.shape for x in arrays), _frozen(optimize))
    target = None if out is None else out_view(out, arrays[0].device)
    final = _result_dtype([x._view.dtype for x in arrays], None if target is None else target.dtype, dtype)
    if target is not None:
        check_out("einsum", Spec(recipe.shape, final), target, "use astype")

    # Halves are rounded once, so all that lies between the operands and the result is in f32.
    between = final.compute if recipe.steps else final
    terms = {at: _prepared(x, recipe.terms[at], final, between) for at, x in enumerate(arrays)}
    for at, (first, second, labels) in enumerate(recipe.steps, len(arrays)):
        a, b = promoted(terms.pop(first), terms.pop(second))
        if not terms and final in (a._view.dtype, a._view.dtype.compute):
            return _product(a, b, labels, final, out)
        terms[at] = _product(a, b, labels, between, None)
    (last,) = terms.values()
    return delivered("einsum", converted(_aligned(last, recipe.labels, recipe.result), final), out)


def _result_dtype(operands: list[DType], out: DType | None, given: DTypeLike | None) -> DType:
    if given is None:
        return common_dtype(operands if out is None else [*operands, out])
    dtype = to_dtype(given)
    for own in operands:
        if not can_cast_same_kind(own, dtype):
            raise TypeError(f"einsum cannot cast {own.numpy} to {dtype.numpy}; use astype")
    return dtype


def _prepared(x: Array, term: _Term, final: DType, between: DType) -> Array:
    if x._view.dtype.compute is not final:  # A product widens halves by itself, with no copy.
        x = converted(x, final)
    shape, strides, offset = x._view.layout
    steps = tuple(sum(strides[axis] for axis in axes) for axes in term.merged)
    x = wrap(x._view.with_layout(Layout(tuple(shape[axes[0]] for axes in term.merged), steps, offset)))
    if not term.lone:
        return x
    return x.any(term.lone) if final is BOOL else x.sum(term.lone, dtype=between.name)


def _product(a: Array, b: Array, labels: tuple[Labels, Labels, Labels], dtype: DType, out: Array | None) -> Array:
    first, second, result = labels
    if any(label not in result for label in first):
        return paired("einsum", a, b, labels, out, dtype)
    # With nothing to sum, an elementwise kernel is far faster, and fuses.
    a, b = _aligned(converted(a, dtype), first, result), _aligned(converted(b, dtype), second, result)
    return BUILTIN["multiply"](a, b, out=out)


def _aligned(x: Array, labels: Labels, wanted: Labels) -> Array:
    """A view with an axis for each wanted label, of length 1 where the array has none."""
    shape, strides, offset = x._view.layout
    lengths, steps = dict(zip(labels, shape, strict=True)), dict(zip(labels, strides, strict=True))
    layout = Layout(tuple(lengths.get(x, 1) for x in wanted), tuple(steps.get(x, 0) for x in wanted), offset)
    return wrap(x._view.with_layout(layout))


def _frozen(optimize: Any) -> Any:
    return tuple(map(_frozen, optimize)) if isinstance(optimize, list | tuple) else optimize


@functools.lru_cache(maxsize=256)
def _recipe(subscripts: str, shapes: tuple[Shape, ...], optimize: Any) -> _Recipe:
    inputs, result, lengths = parse(subscripts, shapes)
    # An operand that broadcasts along an axis may as well lack it.
    distinct = [
        tuple(dict.fromkeys(label for label, length in zip(own, shape, strict=True) if length != 1))
        for own, shape in zip(inputs, shapes, strict=True)
    ]
    terms, labels = [], []
    for own, kept in zip(inputs, distinct, strict=True):
        lone = [x for x in kept if x not in result and sum(x in other for other in distinct) == 1]
        merged = tuple(tuple(axis for axis, label in enumerate(own) if label == x) for x in kept)
        terms.append(_Term(merged, tuple(map(kept.index, lone))))
        labels.append(tuple(x for x in kept if x not in lone))

    steps, waiting = [], list(range(len(labels)))
    for group in _path(labels, result, lengths, optimize):
        first, *others = [waiting[at] for at in group]
        for second in others:
            waiting = [at for at in waiting if at not in (first, second)]
            needed = set(result).union(*(labels[at] for at in waiting))
            labels.append(_joined(labels[first], labels[second], needed) if waiting else result)
            steps.append(_Step(first, second, (labels[first], labels[second], labels[-1])))
            first = len(labels) - 1
        waiting = [*(at for at in waiting if at != first), first]
    return _Recipe(terms, steps, labels[-1], result, tuple(lengths[label] for label in result))


def _joined(first: Labels, second: Labels, needed: set[Hashable]) -> Labels:
    """The needed labels, in the order in which a product gives them: batch, rows, columns."""
    batch = [label for label in first if label in second]
    return tuple(label for label in dict.fromkeys((*batch, *first, *second)) if label in needed)


def _path(inputs: Sequence[Labels], result: Labels, lengths: Mapping[Hashable, int], optimize: Any) -> list[Shape]:
    """Groups to multiply, by their places among the terms that are left. Each product goes to the end of those."""
    method = "greedy" if optimize is None or isinstance(optimize, bool) else optimize
    # NumPy's own limit on size leaves several arrays to one slow loop, which does not exist here.
    kind, *rest = method if isinstance(method, tuple) and method else (method, sys.maxsize)
    if kind == "einsum_path" and _is_path(rest, len(inputs)):
        return rest
    if kind not in ("greedy", "optimal"):
        raise ValueError(f'optimize is a bool, "greedy", "optimal" or a path for these operands, not {optimize!r}')
    if len(inputs) <= 2:
        return [tuple(range(len(inputs)))]
    numbers = {label: at for at, label in enumerate(dict.fromkeys(label for own in inputs for label in own))}
    arguments: list[Any] = []
    for own in inputs:
        arguments += np.broadcast_to(False, [lengths[label] for label in own]), [numbers[label] for label in own]
    path, _ = np.einsum_path(*arguments, [numbers[x] for x in result if x in numbers], optimize=(kind, *rest))
    return path[1:]


def _is_path(groups: Sequence[Any], count: int) -> bool:
    """Whether they bring that many terms down to one."""
    for group in groups:
        if not (isinstance(group, tuple) and 0 < len(group) == len(set(group) & set(range(count)))):
            return False
        count -= len(group) - 1
    return count == 1
