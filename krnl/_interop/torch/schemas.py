"""Finding ATen's ops by name, and the in-place and `out=` forms of one another."""

from __future__ import annotations

import functools
from typing import Any

import torch

from .private import Overload, schema

FACTORY_OPTIONS = ("dtype", "layout", "device", "pin_memory")  # An `out` stands for them.


def overloads(name: str) -> list[Overload]:
    """All ops of ATen that have this name."""
    packet: Any = getattr(torch.ops.aten, name, None)
    return [getattr(packet, each) for each in packet.overloads()] if hasattr(packet, "overloads") else []


def named(name: str) -> Overload | None:
    """The op of a name such as "add.Tensor", "relu" or "krnl::attention", if this version of PyTorch has it."""
    namespace, _, rest = name.rpartition("::")
    packet, _, overload = rest.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace or "aten"), packet, None), overload or "default", None)


def name_of(op: Overload) -> str:
    return op.name().removeprefix("aten::")


def out_names(op: Overload) -> list[str]:
    return [x.name for x in schema(op).arguments if x.is_out]


def is_in_place(op: Overload) -> bool:
    first = schema(op).arguments[:1]
    return bool(first) and first[0].is_write and not first[0].is_out


def in_place_form(op: Overload) -> Overload | None:
    name = _packet_name(op).removesuffix("_functional")
    name = f"__i{name[2:]}" if name.startswith("__") else f"{name}_"
    return next((other for other in overloads(name) if is_in_place(other) and _inputs(other) == _inputs(op)), None)


@functools.cache
def functional_form(op: Overload) -> Overload | None:
    """The op that returns what this one writes to its first argument or to `out`."""
    name = _packet_name(op).removesuffix("_")
    for ignored in ((), FACTORY_OPTIONS):
        for other in overloads(name) + overloads(f"{name}_functional"):
            if not schema(other).is_mutable and _inputs(other, ignored) == _inputs(op, ignored):
                return other
    return None


def _packet_name(op: Overload) -> str:
    return name_of(op).partition(".")[0]


def _inputs(op: Overload, ignored: tuple[str, ...] = ()) -> list[Any]:
    return [(str(x.type), x.kwarg_only) for x in schema(op).arguments if not (x.is_out or x.name in ignored)]
