"""What one target made of the kernels."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

SLOW_SECONDS = 2.0


class Compiled(NamedTuple):
    sample: str
    kernel: str
    template: str
    seconds: float = 0
    spills: int = 0
    failure: str = ""


@dataclass
class Report:
    target: str
    kernels: list[Compiled] = field(default_factory=list)

    @property
    def failures(self) -> list[Compiled]:
        return [x for x in self.kernels if x.failure]

    def __str__(self) -> str:
        by_time = sorted(self.kernels, key=lambda x: -x.seconds)
        templates, seconds = len({x.template for x in self.kernels}), sum(x.seconds for x in self.kernels)
        lines = [
            f"{self.target}: {len(self.kernels)} kernels of {templates} kinds in {seconds:.0f} s, "
            f"{len(self.failures) or 'none'} failed"
        ]
        slowest = by_time[:1] + [x for x in by_time[1:] if x.seconds > SLOW_SECONDS]
        rows = [(f"{x.seconds:.1f} s", x, "") for x in slowest if x.seconds]
        rows += [(f"{x.spills} spills", x, "") for x in self.kernels if x.spills]
        rows += [("FAILED", x, f": {x.failure}") for x in self.failures]
        return "\n".join([*lines, *(f"{label:>14}  {x.kernel}, for {x.sample}{why}" for label, x, why in rows)])
