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
        kind, terms = type_name(precision), [literal(coefficient, precision) for coefficient in reversed(coefficients)]
        low, high = (mp.nstr(mp.mpf(end), 6) for end in self.interval)
        return "\n".join(
            [
                f"// {self.about}",
                f"// Minimax on [{low}, {high}], to 2^{float(mp.log(error, 2)):.1f}.",
                f"{kind} {self.name}({kind} x) {{",
                *(f"    {line}" for line in (_looped if precision == F64 else _written_out)(terms)),
                "}",
            ]
        )


def _written_out(terms: Sequence[str]) -> list[str]:
    return [f"float p = {terms[0]};", *(f"p = fma(p, x, {term});" for term in terms[1:]), "return p;"]


def _looped(terms: Sequence[str]) -> list[str]:
    """Software f64 keeps the loop rolled, so that a driver compiles its step once."""
    return [
        "const f64 terms[] = {",
        *(f"    {', '.join(terms[at : at + 3])}," for at in range(0, len(terms), 3)),
        "};",
        "Horner p = horner_start(terms[0]);",
        "[[unroll]] for (int i = 1; i < terms.length(); i++) p = horner_step(p, x, terms[i]);",
        "return horner_end(p, x);",
    ]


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
