"""Prepared: a kind of call that has been checked and planned, which is all that later calls of that kind need."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._base.dtypes import DType
from .._base.layout import Shape
from .._launch.executor import Executable
from .._launch.plan import KernelPlan, Operand

if TYPE_CHECKING:
    from .primitive import Primitive, Scalars

_REMEMBERED_SCALARS = 32
_PLAIN_TYPES = frozenset({int, type(None)})


@dataclass(eq=False, slots=True)
class Prepared:
    primitive: Primitive[Any]
    params: Any
    operands: Sequence[Operand]  # The inputs, and then the outputs.
    new: Sequence[tuple[Shape, DType, int]]  # The outputs that it allocates, with their bytes.
    plan: KernelPlan = field(default_factory=KernelPlan)
    executable: Executable | None = None  # None if the call has no plan as it stands.
    is_queued: bool = False
    cost: int = 0
    packed: dict[Scalars, bytes] = field(default_factory=dict)

    def pack(self, scalars: Scalars) -> bytes:
        """Pack a call's scalars, quickly if they are numbers that it has had lately."""
        for x in scalars:
            # Floats are remembered too, except -0.0, which as a key would find 0.0.
            if type(x) not in _PLAIN_TYPES and (type(x) is not float or not (x or math.copysign(1, x) > 0)):
                return self.primitive.pack(self.params, scalars)
        if (data := self.packed.get(scalars)) is None:
            if len(self.packed) >= _REMEMBERED_SCALARS:
                self.packed.clear()
            data = self.packed[scalars] = self.primitive.pack(self.params, scalars)
        return data
