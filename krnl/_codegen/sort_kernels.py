"""The kernels of sorting. Each serves all dtypes of up to 32 bits, or if `wide` all of 64."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator

from .._base.shader_interface import Needs
from .kernel import KernelSpec, halves

DIGIT_BITS = 8  # As in the shaders.
DIGITS = 1 << DIGIT_BITS
MERGE_ITEMS = 8  # The elements of one invocation. Like the next two, it must be a power of two.
RADIX_ITEMS = 16  # At least 8, so that the plain tier's masks fit where the tile is staged.
SECTION_LANES = 8
SEARCH_ITEMS = 8

BALLOT_NEEDS = Needs(frozenset({"computeFullSubgroups"}), subgroup_operations=frozenset({"basic", "ballot"}))
_ORDER = [*halves("flip"), "mask", "sign", "infinity", "source_packing"]
_RESULTS = ["count", "writes_values", "target_packing", "index_words"]
_PASS = ["rows", "columns", "tiles", "stretch", "stretches", "shift", *halves("last")]

OFFSETS = KernelSpec("sort_offsets", "sort/offsets", 1, ["rows", "tiles", "stretches", "width"])
ORIGINS = KernelSpec("sort_origins", "sort/origins", 3, ["rows", "count", "section", "index_words"])


def _spec(name: str, wide: bool, buffers: int, constants: list[str], **specialization: int) -> KernelSpec:
    values = {
        "wide": wide,
        "items": {"merge": MERGE_ITEMS, "search": SEARCH_ITEMS}.get(name, RADIX_ITEMS),
        "lanes": SECTION_LANES,
    }
    name, template = f"sort_{name}_{64 if wide else 32}", f"sort/{name}"
    return KernelSpec(name, template, buffers, [*_ORDER, *constants], (), {"PACKED": False, **specialization}, values)


@functools.cache
def merge(wide: bool) -> KernelSpec:
    return _spec("merge", wide, 3, ["rows", "columns", "log_padded", *_RESULTS])


@functools.cache
def count(wide: bool) -> KernelSpec:
    return _spec("count", wide, 2, _PASS)


@functools.cache
def distribute(wide: bool, by_ballot: bool) -> KernelSpec:
    spec = _spec("distribute", wide, 4, [*_PASS, *_RESULTS, "earlier_indices"], TEAM=32, HAS_INDICES=False)
    name, needs = (f"{spec.name}_ballot", BALLOT_NEEDS) if by_ballot else (spec.name, spec.needs)
    return dataclasses.replace(spec, name=name, needs=needs, values={**spec.values, "by_ballot": by_ballot})


@functools.cache
def leaders(wide: bool) -> KernelSpec:
    return _spec("leaders", wide, 2, ["rows", "columns", "sections"], SECTION=64)


@functools.cache
def candidates(wide: bool) -> KernelSpec:
    return _spec("candidates", wide, 3, ["rows", "columns", "count", "section", *halves("last")])


@functools.cache
def search(wide: bool) -> KernelSpec:
    return _spec("search", wide, 3, ["columns", "count", "counts_ties", "merges"])


def for_sorting() -> Iterator[KernelSpec]:
    """All but those of `search`."""
    yield from (OFFSETS, ORIGINS)
    for wide in (False, True):
        yield from (make(wide) for make in (merge, count, leaders, candidates))
        yield from (distribute(wide, by_ballot) for by_ballot in (False, True))
