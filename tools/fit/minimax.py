"""Polynomials of least maximum error, with coefficients that a float can hold."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import mpmath as mp
import numpy as np
import scipy.optimize

Real: TypeAlias = Any  # An mpmath number.
POINTS = 400  # Even, so that the middle of the interval, often a 0/0, is not among them.


def round_to(value: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +value


def fit(
    function: Callable[[Real], Real],
    interval: tuple[Real, Real],
    degree: int,
    weight: Callable[[Real], Real] | None,
    bits: int,
    fixed: Sequence[Real] = (),
) -> tuple[list[Real], Real]:
    """The coefficients, lowest first, and the greatest |weight * error|. Without a weight, the error is relative.

    The coefficients are rounded one at a time, and the higher ones are fitted again to make up for each.
    """
    low, high = map(mp.mpf, interval)
    nodes = [mp.cos(mp.pi * (k + 0.5) / POINTS) for k in range(POINTS)]
    points = [(low + high) / 2 + (high - low) / 2 * node for node in nodes]
    targets = [function(x) for x in points]
    weights = [abs(weight(x) if weight else 1 / target) for x, target in zip(points, targets, strict=True)]
    chebyshev = np.polynomial.chebyshev.chebvander(np.array(nodes, float), degree)
    monomials = _chebyshev_in_monomials(low, high, degree)
    coefficients = [*map(mp.mpf, fixed), *[mp.mpf(0)] * (degree + 1 - len(fixed))]

    def errors() -> list[Real]:
        values = (mp.fdot(coefficients, row) for row in powers)
        return [w * (target - value) for w, target, value in zip(weights, targets, values, strict=True)]

    powers = [[x**k for k in range(degree + 1)] for x in points]
    for first in range(len(fixed), degree + 1):
        # The free terms are x^first times a Chebyshev series, which keeps the problem well conditioned.
        factors = np.array([float(w * row[first]) for w, row in zip(weights, powers, strict=True)])
        basis = factors[:, None] * chebyshev[:, : degree + 1 - first]
        # Each pass solves in doubles for what the last one left, and so gains many digits.
        for _ in range(4 if first == len(fixed) else 1):
            for step, polynomial in zip(_best_step(basis, errors()), monomials, strict=False):
                for power, term in enumerate(polynomial, start=first):
                    coefficients[power] += step * term
        coefficients[first] = round_to(coefficients[first], bits)
    return coefficients, max(map(abs, errors()))


def _best_step(basis: Any, errors: list[Real]) -> list[Real]:
    """The combination of the basis's columns that leaves the least maximum error: a linear program."""
    scale = max(map(abs, errors)) or mp.mpf(1)
    target = np.array([float(error / scale) for error in errors])
    orthonormal, triangle = np.linalg.qr(basis)
    bound = -np.ones((len(target), 1))
    solution = scipy.optimize.linprog(
        c=[0] * basis.shape[1] + [1],
        A_ub=np.block([[orthonormal, bound], [-orthonormal, bound]]),
        b_ub=np.concatenate([target, -target]),
        bounds=(None, None),
    )
    return [scale * mp.mpf(float(step)) for step in np.linalg.solve(triangle, solution.x[:-1])]


def _chebyshev_in_monomials(low: Real, high: Real, degree: int) -> list[list[Real]]:
    slope, intercept = 2 / (high - low), -(high + low) / (high - low)
    series = [[mp.mpf(1)], [intercept, slope]]
    while len(series) <= degree:
        terms = zip([*series[-1], 0], [0, *series[-1]], [*series[-2], 0, 0], strict=True)
        series.append([2 * (intercept * same + slope * lower) - older for same, lower, older in terms])
    return series
