"""Random shapes and views, each made alike in krnl and in NumPy."""

import math

import numpy as np
from hypothesis import strategies as st

import krnl
from tests.support import random_bits

GUARD = 16
# Lengths that fill whole vectors come up often, as they take other paths.
LENGTHS = st.sampled_from([1, 2, 3, 5, 8, 16, 17])


def twins(dtype, shape, seed=0):
    values = random_bits(np.dtype(dtype), shape, seed)
    return krnl.asarray(values), values


def shapes(max_axes):
    return st.lists(LENGTHS, max_size=max_axes).map(tuple)


@st.composite
def placements(draw, shape):
    """How many elements a view of `shape` needs, and a function that cuts it from a vector of them."""
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 1, -1, 2, -3])) for _ in shape]
    margins = [draw(st.sampled_from([0, 0, 1, 16])) for _ in shape]
    start = GUARD + draw(st.sampled_from([0, 0, 1, 2, 3, 16]))
    outer = [shape[axis] * abs(step) + margin for axis, step, margin in zip(order, steps, margins, strict=True)]
    key = tuple(slice(margin, None) for margin in margins), tuple(slice(None, None, step) for step in steps)
    end = start + math.prod(outer)

    def cut(base):
        return base[start:end].reshape(outer)[(*key[0], ...)][(*key[1], ...)].transpose(np.argsort(order).tolist())

    return end + GUARD, cut


def broadcastable(shape):
    kept = st.tuples(*(st.sampled_from([length, length, 1]) for length in shape))
    return st.builds(lambda lengths, dropped: lengths[dropped:], kept, st.sampled_from([0, 0, 0, 1, 2]))
