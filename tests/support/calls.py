"""Arguments for calls, and the count of their dispatches."""

import numpy as np

import krnl


def normal(*shape, dtype="f4", seed=0):
    return krnl.asarray(np.random.default_rng(seed).normal(size=shape) * 3, dtype)


def counted(function, *arguments):
    stats = krnl.default_device().stats
    before = stats.dispatches
    return function(*arguments), stats.dispatches - before
