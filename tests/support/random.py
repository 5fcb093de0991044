"""Judging random numbers. Seeds are fixed, so a test that passes once always does."""

import numpy as np
import scipy.stats

UNLIKELY = 1e-4


def philox(seed):
    return np.random.Generator(np.random.Philox(seed))


def assert_follows(drawn, distribution):
    assert scipy.stats.kstest(np.asarray(drawn, float), distribution.cdf).pvalue > UNLIKELY


def assert_counts(counts, chances):
    chances = np.asarray(chances, float)
    assert scipy.stats.chisquare(counts, chances / chances.sum() * np.sum(counts)).pvalue > UNLIKELY
