"""The logarithms."""

import mpmath as mp

from ..items import Constant, Item, Polynomial

_LARGEST_RATIO = 0.3432  # Of 2f / (2 + f), for 1 + f between the square roots of 1/2 and 2.

FILES: dict[str, list[Item]] = {
    "half_log": [
        Constant("LN_PER_LOG2", mp.ln2),
        Constant("LOG10_PER_LOG2", mp.log10(2)),
        Polynomial("log2_near_one", "log2(1 + x) / x.", lambda x: mp.log1p(x) / (x * mp.ln2), (-0.125, 0.125), 4),
    ],
    "f32_log": [
        Constant("LOG2_PER_LN", 1 / mp.ln2, (24, 24)),
        Constant("LOG10_PER_LN", 1 / mp.ln10, (24, 24)),
        Polynomial(
            "log_tail",
            "(ln(1 + x) - x + x²/2) / x³. The error is relative to ln(1 + x).",
            lambda x: (mp.log1p(x) - x + x**2 / 2) / x**3,
            (-0.2929, 0.4143),
            8,
            weight=lambda x: x**3 / mp.log1p(x),
        ),
    ],
    "f64_log": [
        Constant("LOG2_PER_LN64", 1 / mp.ln2, (53, 53)),
        Constant("LOG10_PER_LN64", 1 / mp.ln10, (53, 53)),
        Polynomial(
            "log_tail",
            "(2 atanh(u/2) - u) / u³, for x = u². The error is relative to u.",
            lambda x: (2 * mp.atanh(mp.sqrt(x) / 2) - mp.sqrt(x)) / mp.sqrt(x) ** 3,
            (0, _LARGEST_RATIO**2),
            6,
            weight=lambda x: x,
        ),
    ],
}
