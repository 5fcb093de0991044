"""The inverses of sine, cosine and tangent."""

import mpmath as mp

from ..items import Constant, Item, Polynomial


def _odd_tail(function: str, degree: int) -> Polynomial:
    exact = getattr(mp, function)
    return Polynomial(
        f"{function}_tail",
        f"({function} t - t) / t³, for x = t². The error is relative to {function} t.",
        lambda x: (exact(mp.sqrt(x)) / mp.sqrt(x) - 1) / x,
        (0, 0.250001),  # A little more than 1/4, since f64 chooses its interval by the upper word.
        degree,
        weight=lambda x: x * mp.sqrt(x) / exact(mp.sqrt(x)),
    )


FILES: dict[str, list[Item]] = {
    "half_inverse_trig": [
        # An even degree errs upward at 1, so that the least normal number does not shrink and get flushed.
        Polynomial("angle_over_sine", "θ / sin θ, for x = cos θ.", lambda x: mp.acos(x) / mp.sqrt(1 - x**2), (0, 1), 6),
    ],
    # The first part of π/2 is short enough for its product with 1.5 to be exact.
    "f32_inverse_trig": [Constant("RIGHT_ANGLE", mp.pi / 2, (22, 24)), _odd_tail("asin", 5), _odd_tail("atan", 5)],
    "f64_inverse_trig": [Constant("RIGHT_ANGLE64", mp.pi / 2, (51, 53)), _odd_tail("asin", 12), _odd_tail("atan", 11)],
}
