"""The things that a family can ask for, and their GLSL."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import mpmath as mp
import numpy as np

from .minimax import Real, fit, round_to

mp.mp.prec = 256
F32, F64 = 24, 53  # A precision is its number of significant bits.


class Item(Protocol):
    def glsl(self, precision: int) -> str: ...


def literal(value: Real, precision: int) -> str:
    number = float(round_to(mp.mpf(value), precision))
    return f"F64({number!r})" if precision == F64 else str(np.float32(number))


def type_name(precision: int) -> str:
    return "f64" if precision == F64 else "float"


@dataclass(frozen=True)
class Polynomial:
    """A GLSL function `name(x)` that approximates `function` on `interval`, by Horner's rule."""

    name: str
    about: str
    function: Callable[[Real], Real]
    interval: tuple[Real, Real]
    degree: int
    weight: Callable[[Real], Real] | None = None  # Multiplies the error. The default makes it relative.
    fixed: Sequence[Real] = ()  # The lowest coefficients, where they must be exact.

    def glsl(self, precision: int) -> str:
        coefficients, error = fit(self.function, self.interval, self.degree, self.weight, precision, self.fixed)
        kind, step = type_name(precision), "mad" if precision == F64 else "fma"
        highest, *rest = (literal(coefficient, precision) for coefficient in reversed(coefficients))
        low, high = (mp.nstr(mp.mpf(end), 6) for end in self.interval)
        return "\n".join(
            [
                f"// {self.about}",
                f"// Minimax on [{low}, {high}], to 2^{float(mp.log(error, 2)):.1f}.",
                f"{kind} {self.name}({kind} x) {{",
                f"    {kind} p = {highest};",
                *(f"    p = {step}(p, x, {coefficient});" for coefficient in rest),
                "    return p;",
                "}",
            ]
        )


@dataclass(frozen=True)
class Constant:
    """A GLSL constant. With `parts`, a sum NAME_1 + NAME_2 + ..., of so many bits each."""

    name: str
    value: Real
    parts: Sequence[int] = ()

    def glsl(self, precision: int) -> str:
        lines, rest = [], mp.mpf(self.value)
        for number, bits in enumerate(self.parts or [precision], start=1):
            part = round_to(rest, bits)
            rest -= part
            name = f"{self.name}_{number}" if self.parts else self.name
            lines.append(f"const {type_name(precision)} {name} = {literal(part, precision)};")
        return "\n".join(lines)
