"""The distinct elements of an array, from a sort."""

from __future__ import annotations

from typing import Any, NamedTuple, SupportsIndex

from .._base.errors import CaptureError
from .._base.layout import to_axis
from .._core.array import Array
from .._primitives.sort import unsorted
from .axes import along, moveaxis
from .creation import arange, full, ones, zeros
from .indexing import take
from .manipulation import stack
from .masks import flatnonzero
from .operands import dense_operand, to_count
from .sorting import argsort, sort, topk
from .table_ops import BUILTIN


class UniqueAllResult(NamedTuple):
    """What `unique_all` returns."""

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    """What `unique_counts` returns."""

    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    """What `unique_inverse` returns."""

    values: Array
    inverse_indices: Array


def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: SupportsIndex | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
    size: SupportsIndex | None = None,
    fill_value: Any = 0,
) -> Any:
    """Return the distinct elements in ascending order: alone, or in a tuple with the i64 arrays that are asked for.

    Args:
        ar: An array.
        return_index: Whether to add the index of each one's first occurrence.
        return_inverse: Whether to add, for each element of `ar`, its index among the distinct ones.
        return_counts: Whether to add how often each occurs.
        axis: An axis whose slices are compared whole. By default the array is flattened.
        equal_nan: Whether all NaNs count as one. As in NumPy, slices that hold a NaN are always distinct.
        sorted: NumPy's option, which changes nothing: the result is always sorted.
        size: The number of results, to which they are cut off or padded. Without it, the call waits for the device,
            and cannot be fused or captured.
        fill_value: The padding of the values. Indices and counts are padded with 0.

    Example:
        >>> [x.tolist() for x in krnl.unique([7, 2, 7, 5], return_inverse=True, return_counts=True)]
        [[2, 5, 7], [2, 0, 2, 1], [1, 1, 2]]
    """
    x = dense_operand(ar)
    at = 0 if axis is None else to_axis(axis, x.ndim)
    items = x.ravel() if axis is None else moveaxis(x, at, 0)
    ordered, order = _in_order(items, return_index or return_inverse)
    is_boundary = _boundaries(ordered, equal_nan)
    edges = _edges(is_boundary, size)
    starts = edges[:-1]

    def at_starts(source: Array, padding: Any) -> Array:
        if not len(source):
            return full((starts.size, *source.shape[1:]), padding, source.dtype, x.device)
        found = take(source, starts, 0, mode="clip")
        if size is None:
            return found
        is_real = along(starts < len(source), 0, found.ndim)
        return BUILTIN["where"](is_real, found, full((), padding, found.dtype, x.device))

    results = [moveaxis(at_starts(ordered, fill_value), 0, at)]
    if return_index:
        results.append(at_starts(order, 0))
    if return_inverse:
        inverse = unsorted(is_boundary[:-1].cumsum() - 1, order, len(order))
        results.append(inverse.reshape(x.shape) if axis is None else inverse)
    if return_counts:
        results.append(edges[1:] - starts)
    return tuple(results) if len(results) > 1 else results[0]


def unique_values(x: Any, /, *, size: SupportsIndex | None = None, fill_value: Any = 0) -> Array:
    """Return the distinct elements in ascending order. Each NaN is distinct.

    Args:
        x: An array, which is flattened.
        size, fill_value: As for `unique`.

    Example:
        >>> krnl.unique_values([7, 2, 7]).tolist()
        [2, 7]
    """
    return unique(x, equal_nan=False, size=size, fill_value=fill_value)  # type: ignore[no-any-return]


def unique_counts(x: Any, /, *, size: SupportsIndex | None = None, fill_value: Any = 0) -> UniqueCountsResult:
    """Return the `values` of `unique_values`, and the `counts` of their occurrences.

    Args:
        x: An array, which is flattened.
        size, fill_value: As for `unique`.

    Example:
        >>> krnl.unique_counts([7, 2, 7]).counts.tolist()
        [1, 2]
    """
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False, size=size, fill_value=fill_value))


def unique_inverse(x: Any, /, *, size: SupportsIndex | None = None, fill_value: Any = 0) -> UniqueInverseResult:
    """Return the `values` of `unique_values`, and the `inverse_indices` that make `x` of them again.

    Args:
        x: An array.
        size, fill_value: As for `unique`.

    Example:
        >>> krnl.unique_inverse([7, 2, 7]).inverse_indices.tolist()
        [1, 0, 1]
    """
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False, size=size, fill_value=fill_value))


def unique_all(x: Any, /, *, size: SupportsIndex | None = None, fill_value: Any = 0) -> UniqueAllResult:
    """Return the `values` of `unique_values`, their first `indices`, the `inverse_indices` and the `counts`.

    Args:
        x: An array.
        size, fill_value: As for `unique`.

    Example:
        >>> krnl.unique_all([7, 2, 7]).indices.tolist()
        [1, 0]
    """
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False, size=size, fill_value=fill_value))


def _in_order(items: Array, needs_indices: bool) -> tuple[Array, Array]:
    """The slices along the first axis, sorted, and their indices, which are empty if nothing needs them."""
    if not items.size:
        return items, arange(len(items), device=items.device)
    if items.ndim > 1 or items._view.dtype.is_complex:
        order = argsort(_joint_keys(_real_keys(items.reshape(len(items), -1).T)))
        return take(items, order, 0, mode="clip"), order
    return topk(items, items.size, largest=False) if needs_indices else (sort(items), zeros(0, "i64", items.device))


def _real_keys(keys: Array) -> Array:
    """Rows that order complex keys by their real and then their imaginary parts, with NaN last."""
    if not keys._view.dtype.is_complex:
        return keys
    return stack([BUILTIN["isnan"](keys), keys.real, keys.imag], 1).reshape(-1, keys.shape[1])


def _joint_keys(keys: Array) -> Array:
    """One key that orders as all rows of `keys` do, the first foremost. Each round joins the ranks of two rows."""
    while len(keys) > 1:
        count = keys.shape[1]
        ordered, order = topk(keys, count, largest=False)
        steps = zeros(keys.shape, "i64", keys.device)
        steps[:, 1:] = _differs(ordered[:, :-1], ordered[:, 1:], equal_nan=True)
        ranks = unsorted(steps.cumsum(1), order, count)
        keys = ranks[::2] * count
        keys[: len(ranks) // 2] += ranks[1::2]
    return keys[0]


def _differs(earlier: Array, later: Array, equal_nan: bool) -> Array:
    differs: Array = earlier != later
    return differs & ~BUILTIN["isnan"](earlier) if equal_nan and earlier._view.dtype.is_inexact else differs


def _boundaries(ordered: Array, equal_nan: bool) -> Array:
    """Whether a run of equal slices starts at each one, and a last True for the end."""
    is_boundary = ones(len(ordered) + 1, "bool", ordered.device)
    differs = _differs(ordered[:-1], ordered[1:], equal_nan and ordered.ndim == 1)
    is_boundary[1:-1] = differs if ordered.ndim == 1 else differs.any(tuple(range(1, ordered.ndim)))
    return is_boundary


def _edges(is_boundary: Array, size: SupportsIndex | None) -> Array:
    """Where each run starts, and where the last one ends. Runs that pad to a `size` are empty, and lie at the end."""
    if size is not None:
        return flatnonzero(is_boundary, size=to_count("size", size) + 1, fill_value=is_boundary.size - 1)
    try:
        return flatnonzero(is_boundary)
    except (TypeError, CaptureError) as error:
        message = "the number of distinct elements depends on data; under fuse or capture, use unique with size="
        raise type(error)(message) from None
