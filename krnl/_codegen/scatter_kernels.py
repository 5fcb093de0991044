"""The kernels of shaders/kernels/scatter/. Each serves all reductions, and all dtypes of a family."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from .._base.dtypes import BF16, BOOL, F16, F64, I64, DType
from .kernel import KernelSpec, halves, strided_constants

RANK = 3  # Of a row of values. The push constants then fit any device.
TILE_LOG2 = 4  # An invocation takes 2^4 sorted entries.
BATCH = {None: 8, "u32": 8, "u64": 4, "f64": 4}  # The entries that an invocation asks for at once.
FIXED_POINT_DIGITS = 13  # Of 24 bits: 277 bits for any f32, and more for the sum of a segment of them.

MODES = ("clip", "count_back", "drop")  # What becomes of an index that is negative, or past the end.
REDUCTIONS = ("last", "add", "multiply", "minimum", "maximum")
_KINDS = ("unsigned", "signed", "float32", "float16", "bfloat16")

_SHARED = {
    "rank": RANK,
    "tile_log2": TILE_LOG2,
    "digits": FIXED_POINT_DIGITS,
    "enums": [list(enumerate(names)) for names in (MODES, REDUCTIONS, _KINDS)],
}
_CONSTANTS = {
    "indices": ["index_stride", "mode", *halves("last"), *halves("first")],
    "values": ["value_stride"],
    "target": [*halves("step"), *halves("base"), "segment_length"],
}
_WORK_ITEMS = ["work_items", "minor", "minor_divider", *strided_constants(["_values", "_target"], range(RANK))]
# For each template: its buffers, its own push constants, and its own specialization constants.
_TEMPLATES: dict[str, tuple[list[str], list[str], dict[str, int]]] = {
    "direct": (["indices", "values", "target"], [*_WORK_ITEMS, "reach"], {"ENTRIES_ARE_MINOR": False}),
    "keys": (["indices", "keys"], [], {}),
    "runs": (
        ["table", "order", "values", "target"],
        [*_WORK_ITEMS, "columns", "first_head", "span"],
        {"ENTRIES_ARE_MINOR": False},
    ),
    "private": (["indices", "values", "parts"], ["tile", "parts", *halves("identity")], {"SLOTS": 1}),
    "join": (["parts", "target"], ["parts", *halves("identity")], {}),
    "atomic": (["indices", "values", "target"], ["tile", "addresses"], {"SLOTS": 2}),
    "fixed_point": (["indices", "values", "digits"], ["tile", "addresses"], {"SLOTS": 2}),
    "round": (["digits", "target"], [], {}),
}
CLEAR = KernelSpec("scatter_clear", "scatter/clear", 1, ["vectors"])


@functools.cache
def scatter_kernel(template: str, family: str | None) -> KernelSpec:
    operands, constants, specialization = _TEMPLATES[template]
    constants = ["entries", "places", *constants, *(name for each in operands for name in _CONSTANTS.get(each, ()))]
    if family:
        specialization = {**specialization, "REDUCE": 0, "KIND": 0, "BITS": 32}
    if "indices" in operands:
        specialization = {**specialization, **index_specialization(I64)}
    values = {"operands": operands, "family": family, "batch": BATCH[family], **_SHARED}
    name = "_".join(["scatter", template, *filter(None, [family])])
    return KernelSpec(name, f"scatter/{template}", len(operands), constants, (), specialization, values)


def family_of(dtype: DType, reduce: str | None) -> str:
    return "u32" if dtype.size <= 4 else "f64" if dtype is F64 and reduce else "u64"


def specialized(dtype: DType, reduce: str | None) -> dict[str, int]:
    """Return the specialization constants of a dtype and a reduction. Those that act alike on bits get the same."""
    if dtype is BOOL and reduce:
        reduce = "maximum" if reduce in ("add", "maximum") else "minimum"
    if dtype.is_float and reduce:
        kind = "float16" if dtype is F16 else "bfloat16" if dtype is BF16 else "float32"
    else:
        kind = "signed" if dtype.kind == "signed" and reduce in ("minimum", "maximum") else "unsigned"
    return {"REDUCE": REDUCTIONS.index(reduce or "last"), "KIND": _KINDS.index(kind), "BITS": min(dtype.bits, 32)}


def index_specialization(dtype: DType) -> dict[str, int]:
    """Return the constants with which shaders/lib/indices.jinja reads this dtype."""
    return {"INDEX_BITS": dtype.bits, "INDEX_IS_SIGNED": dtype.kind == "signed"}


def prebuilt_kernels() -> Iterator[KernelSpec]:
    yield from (
        scatter_kernel("keys", None),
        CLEAR,
        scatter_kernel("fixed_point", "u32"),
        scatter_kernel("round", "u32"),
    )
    for family in ("u32", "u64", "f64"):
        templates = ["direct", "runs", "private", "join", *["atomic"] * (family != "f64")]
        yield from (scatter_kernel(template, family) for template in templates)
