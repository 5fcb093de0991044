"""The logarithms."""

from typing import Any

import mpmath as mp
import numpy as np

from ..reference import Reference

# The root, where the exponent changes, and where the halves change their method.
_HARD = (1.0, 0.5**0.5, 2**0.5, 0.875, 1.125, (0.5, 2))


def _logaddexp(x: Any, y: Any) -> Any:
    # Further apart than this, the smaller operand adds far less than the least subnormal.
    return max(x, y) + (mp.log1p(mp.exp(-abs(x - y))) if abs(x - y) < 1000 else 0)


def _logaddexp_operands(random: np.random.Generator, count: int, dtype: np.dtype[Any]) -> list[Any]:
    """Operands so small that the unit is least, ones whose result cancels, and ones at any distance."""
    small = random.uniform(-0.6, 0.1, (2, count // 2))
    share = random.uniform(0, 1, count // 4)
    total = random.choice([-1, 1], share.size) * np.exp2(random.uniform(-10, -1, share.size))
    cancelling = np.log([share, 1 - share]) + total
    first = random.normal(0, 1, count // 4) * np.exp2(random.uniform(-20, 10, count // 4))
    apart = np.stack([first, first - np.exp2(random.uniform(-20, 10, first.size))])
    return list(random.permuted(np.concatenate([small, cancelling, apart], axis=1), axis=0))


REFERENCES = {
    "log": Reference(lambda xp, x: xp.log(x), mp.log, hard=_HARD),
    "log2": Reference(lambda xp, x: xp.log2(x), lambda x: mp.log(x, 2), hard=_HARD),
    "log10": Reference(lambda xp, x: xp.log10(x), mp.log10, hard=[*_HARD, 10.0, 1e10]),
    "log1p": Reference(
        lambda xp, x: xp.log1p(x),
        mp.log1p,
        hard=[1.0, 1 - 0.5**0.5, 2**0.5 - 1, 0.125, 0.5, 2.0**-54, 2.0**24, 2.0**53, (0, 1), (0.4, 0.5)],
    ),
    "log_nz": Reference(lambda xp, x: xp.where(x == 0, 0.0, xp.log(x)), mp.log, hard=_HARD),
    "logaddexp": Reference(
        lambda xp, x, y: xp.logaddexp(x, y),
        _logaddexp,
        hard=[(0, 1), (0, 110), (0, 750)],
        hard_operands=_logaddexp_operands,
    ),
}
