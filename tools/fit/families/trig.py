"""Sine, cosine and tangent."""

from dataclasses import dataclass

import mpmath as mp

from ..items import F32, F64, Constant, Item, Polynomial
from ..minimax import Real

# More than π/4, since the multiple of π/2 is chosen by a rounded product.
_REDUCED = {F32: 0.798, F64: 0.7854}


@dataclass(frozen=True)
class TurnBits:
    """A GLSL function that gives any four words in a row of 1/2π, the turns in a radian."""

    name: str
    count: int

    def glsl(self, precision: int) -> str:
        size = self.count + 3
        with mp.workprec(32 * size + 64):
            bits = int(mp.ldexp(1 / (2 * mp.pi), 32 * (size - 1)))
        words = [f"0x{bits >> 32 * place & 0xFFFFFFFF:08X}u" for place in reversed(range(size))]
        labels = [*(f"case {first}" for first in range(self.count - 1)), "default"]
        return "\n".join(
            [
                "// Four words of 1/2π, highest first. Word 0 is the whole part. This is not an array, which a driver",
                "// may copy to memory in every invocation, whether or not it is read.",
                f"uvec4 {self.name}(int first) {{",
                "    switch (first) {",
                *(f"        {label}: return uvec4({', '.join(words[i : i + 4])});" for i, label in enumerate(labels)),
                "    }",
                "}",
            ]
        )


def _half_pi(name: str, precision: int) -> list[Item]:
    """Three parts, each rounded down: with all of them positive, taking 0 times each from -0 leaves -0."""
    parts: list[Real] = []
    for _ in range(3):
        parts.append(mp.fsub(mp.pi / 2, mp.fsum(parts), prec=precision, rounding="d"))
    return [Constant(f"{name}_{number}", part) for number, part in enumerate(parts, start=1)]


def _odd_tail(name: str, function: str, limit: Real, degree: int) -> Polynomial:
    exact = getattr(mp, function)
    return Polynomial(
        name,
        f"({function} r - r) / r³, for x = r². The error is relative to {function} r.",
        lambda x: (exact(mp.sqrt(x)) / mp.sqrt(x) - 1) / x,
        (0, limit**2),
        degree,
        weight=lambda x: x * mp.sqrt(x) / exact(mp.sqrt(x)),
    )


def _cos_tail(limit: Real, degree: int) -> Polynomial:
    return Polynomial(
        "cos_tail",
        "(cos r - 1 + r²/2) / r⁴, for x = r². The error is relative to cos r.",
        lambda x: (mp.cos(mp.sqrt(x)) - 1 + x / 2) / x**2,
        (0, limit**2),
        degree,
        weight=lambda x: x**2 / mp.cos(mp.sqrt(x)),
    )


FILES: dict[str, list[Item]] = {
    "half_trig": [
        _odd_tail("short_sin_tail", "sin", 2 * _REDUCED[F32], 2),
        _odd_tail("short_tan_tail", "tan", _REDUCED[F32], 3),
    ],
    "f32_trig": [
        Constant("QUADRANTS_PER_RADIAN", 2 / mp.pi),
        *_half_pi("QUADRANT", F32),
        _odd_tail("sin_tail", "sin", _REDUCED[F32], 3),
        _cos_tail(_REDUCED[F32], 2),
        _odd_tail("tan_tail", "tan", _REDUCED[F32], 6),
        TurnBits("turn_bits", 5),
    ],
    "f64_trig": [
        Constant("QUADRANTS_PER_RADIAN64", 2 / mp.pi),
        *_half_pi("QUADRANT64", F64),
        _odd_tail("sin_tail", "sin", _REDUCED[F64], 5),
        _cos_tail(_REDUCED[F64], 5),
        _odd_tail("tan_tail", "tan", _REDUCED[F64], 14),
        TurnBits("turn_bits64", 35),
    ],
}
