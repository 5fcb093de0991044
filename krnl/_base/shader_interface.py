"""What the runtime must know of a kernel besides its SPIR-V: what it is bound to, and what it needs of a device."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

UNIFORM_BYTES = 16 << 10  # The least that Vulkan lets a uniform buffer hold.
# In the order of Vulkan's bits, and of SPIR-V's capabilities.
SUBGROUP_OPERATIONS = ("basic", "vote", "arithmetic", "ballot", "shuffle", "shuffle_relative", "clustered", "quad")


class Signature(NamedTuple):
    """The layout of a kernel's pipeline."""

    buffers: int
    push_words: int
    has_uniform: bool = False  # Bound after the storage buffers.
    subgroup_size: int = 0  # If set, every subgroup is full and of this size, which needs computeFullSubgroups.


@dataclass(frozen=True)
class Needs:
    """What a kernel needs of the device and the compiler. The default is what all of Vulkan 1.1 has."""

    features: frozenset[str] = frozenset()  # By Vulkan's names, such as "cooperativeMatrix".
    extensions: frozenset[str] = frozenset()  # Those that come with a feature need not be named.
    spirv: tuple[int, int] = (1, 3)
    allows_contraction: bool = False  # Whether the driver may fuse and reorder float arithmetic.
    subgroup_operations: frozenset[str] = frozenset()  # As `Features` names them, such as "arithmetic".
