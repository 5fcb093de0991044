"""The hyperbolic functions and their inverses."""

from collections.abc import Callable

import mpmath as mp

from ..items import Constant, Item, Polynomial
from ..minimax import Real

# Of 2(a - b) / (a + b), where a / b is within 2^±0.587: the bits of a float are its logarithm to within 0.087.
_LARGEST_GAP = 0.403


def _log_gap_tail(degree: int) -> Polynomial:
    return Polynomial(
        "log_gap_tail",
        "(2 atanh(u/2) - u) / u³, for x = u². The error is relative to u.",
        lambda x: (2 * mp.atanh(mp.sqrt(x) / 2) - mp.sqrt(x)) / mp.sqrt(x) ** 3,
        (0, _LARGEST_GAP**2),
        degree,
        weight=lambda x: x,
    )


def _near_zero(name: str, function: Callable[[Real], Real]) -> Polynomial:
    return Polynomial(
        f"half_{name}_ratio",
        f"{name}(u) / u, for x = u².",
        lambda x: function(mp.sqrt(x)) / mp.sqrt(x),
        (0, 1 / 16),
        2,
        fixed=[1],
    )


FILES: dict[str, list[Item]] = {
    "half_hyperbolic": [
        Constant("LN_OF_TWO", mp.ln2),
        _near_zero("sinh", mp.sinh),
        _near_zero("tanh", mp.tanh),
        _near_zero("asinh", mp.asinh),
        _near_zero("atanh", mp.atanh),
    ],
    "f32_hyperbolic": [_log_gap_tail(2)],
    "f64_hyperbolic": [_log_gap_tail(6)],
}
