"""General powers."""

import mpmath as mp

from ..items import Constant, Item, Polynomial
from ..minimax import Real

_LARGEST_RATIO = 0.3432  # Of 2f / (2 + f), for 1 + f between the square roots of 1/2 and 2.


def _log_tail(degree: int) -> Polynomial:
    def tail(x: Real) -> Real:
        u = mp.sqrt(x)
        return (2 * mp.atanh(u / 2) - u - u**3 / 12) / u**5

    about = "(2 atanh(u/2) - u - u³/12) / u⁵, for x = u². The error is relative to u."
    return Polynomial("pow_log_tail", about, tail, (0, _LARGEST_RATIO**2), degree, weight=lambda x: x**2)


FILES: dict[str, list[Item]] = {
    "half_pow": [
        Polynomial("pow_log2_ratio", "log2(1 + x) / x.", lambda x: mp.log1p(x) / (x * mp.ln2), (-0.2929, 0.4143), 8),
    ],
    "f32_pow": [Constant("POW_TWELFTH", mp.mpf(1) / 12, (24, 24)), _log_tail(2)],
    "f64_pow": [Constant("POW_TWELFTH64", mp.mpf(1) / 12, (53, 53)), _log_tail(6)],
}
