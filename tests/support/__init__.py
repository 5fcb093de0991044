"""Data and checks that several test files use. Nothing here comes from krnl."""

import bisect
import contextlib
import functools
import math
import os
import resource
import subprocess
import sys
import textwrap
from pathlib import Path

import ml_dtypes
import numpy as np

ROOT = Path(__file__).parents[2]
BF16 = np.dtype(ml_dtypes.bfloat16)
INTEGERS = [np.dtype(name) for name in ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8")]
FLOATS = [np.dtype("f2"), BF16, np.dtype("f4"), np.dtype("f8")]
NUMERIC = INTEGERS + FLOATS
DTYPES = [np.dtype(bool), *NUMERIC]
COMPLEX = [np.dtype("c8"), np.dtype("c16")]
VALIDATION = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"}
# A recent layer, which `make test-all` brings along with its setting, complains of the older way to ask for this.
if "VK_LAYER_VALIDATE_SYNC" not in os.environ:
    VALIDATION["VK_LAYER_ENABLES"] = "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"


def bits(array):
    return np.asarray(array).view(f"u{array.dtype.itemsize}")


def random_bits(dtype, shape, seed=0):
    """Any values at all, NaN included."""
    random = np.random.default_rng(seed)
    if dtype.kind == "b":
        return np.asarray(random.random(shape) < 0.5)
    unsigned = np.dtype(f"u{dtype.itemsize}")
    return np.asarray(random.integers(0, np.iinfo(unsigned).max, shape, unsigned, endpoint=True)).view(dtype)


def assert_same(got, wanted):
    """The same shape, dtype and bits. Any NaN is as good as another."""
    got, wanted = got.numpy() if hasattr(got, "numpy") else np.asarray(got), np.asarray(wanted)
    assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
    if got.dtype.kind == "c":
        got, wanted = (np.stack([x.real, x.imag], -1) for x in (got, wanted))
    with np.errstate(invalid="ignore"):
        differs = (bits(got) != bits(wanted)) & ~((got != got) & (wanted != wanted))
    at = np.argwhere(differs)[:5].tolist()
    assert not differs.any(), f"{differs.sum()} differ, first at {at}: {got[differs][:5]} != {wanted[differs][:5]}"


@contextlib.contextmanager
def file_size_limit(max_bytes):
    """Writes beyond it fail, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def cut_off_points(size):
    """Sizes short of a file's: in its header, around the ends of buffers, and near its end."""
    near_buffers = (end + step for end in range(4096, size, 4096) for step in (-1, 0, 1))
    points = {*range(0, 200, 9), *near_buffers, *range(size - 200, size, 9), size - 100, size - 1}
    return sorted(point for point in points if 0 <= point < size)


def run_python(code, *, environment=(), python=sys.executable, cwd=ROOT):
    """Run a program that must succeed, and return all that it printed."""
    result = subprocess.run(
        [python, "-c", textwrap.dedent(code)],
        env={**os.environ, **dict(environment)},
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


@functools.cache
def _midpoints(dtype):
    """Between each two neighbouring non-negative halves, with infinity as the next power of two."""
    values = np.arange(bits(np.array(np.inf, dtype)), dtype=np.uint16).view(dtype).astype(np.float64)
    values = np.append(values, 2 * values[-1] - values[-2])
    return ((values[:-1] + values[1:]) / 2).tolist()


def _nearest_half(number, dtype):
    if number != number:
        return 0x7FFF
    midpoints = _midpoints(dtype)
    index = bisect.bisect_left(midpoints, abs(number))  # Python compares ints with floats exactly.
    is_tie = index < len(midpoints) and midpoints[index] == abs(number)
    return index + (is_tie and index % 2) + 0x8000 * (math.copysign(1, number) < 0)


def cast_reference(values, target):
    """The casting rules, by table look-up, Python's integers and C's conversions."""
    with np.errstate(all="ignore"):
        if values.dtype in FLOATS:
            values = values.astype(np.float64)
        if target in FLOATS and target.itemsize == 2:
            return np.array([_nearest_half(number, target) for number in values.tolist()], np.uint16).view(target)
        if target in INTEGERS and values.dtype in FLOATS:
            low, high = np.iinfo(target).min, np.iinfo(target).max
            return np.array([0 if x != x else int(min(max(x, low), high)) for x in values.tolist()], target)
        return values.astype(target)


@functools.cache
def hard_values(dtype):
    """Random values, and those around every power of two and the rounding ties of each float type."""
    if dtype.kind == "b":
        return np.array([False, True, True, False, True])
    if dtype.itemsize == 1:
        return np.arange(256, dtype=np.uint8).view(dtype)
    ties = [(1 << top) + (odd << top >> kept) for top in range(66) for kept in (8, 11, 24, 53) for odd in (0, 1, 3)]
    ties += [(2 << top) - (1 << top >> kept) for top in range(66) for kept in (0, 8, 11, 24, 53)]
    if dtype in INTEGERS:
        near = [sign * (tie + step) % 2**64 for tie in ties for step in (-1, 0, 1) for sign in (1, -1)]
        chosen = np.array(near, np.uint64).astype(dtype)
    else:
        small = [odd * 2.0**least for least in (-25, -134, -150, -1074) for odd in (1, 2, 3, 5, 255, 2047, 2**24 - 1)]
        large = [2.0**127 * (2 - 2.0**-kept) for kept in (0, 8, 24)] + [2.0**128, 1.7e308, math.inf]
        with np.errstate(over="ignore"):
            middle = bits(np.array([0.0, 0.5, 1.5, *ties, *small, *large], np.float64).astype(dtype))
        near = np.concatenate([middle - 1, middle, middle + 1])
        chosen = np.concatenate([near, near ^ near.dtype.type(1 << (8 * dtype.itemsize - 1))]).view(dtype)
    return np.concatenate([np.unique(bits(chosen)).view(dtype), random_bits(dtype, 1000)])
