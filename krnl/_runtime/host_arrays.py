"""New NumPy arrays for downloads. Large ones reuse the memory of those that were dropped.

Memory that is new to the process costs a page fault and a clearing for each page, which takes longer than the bus.
"""

from __future__ import annotations

import contextlib
import math
import mmap
import weakref
from collections import deque
from typing import Any

import numpy as np
import numpy.typing as npt

# The C library reuses smaller blocks itself.
REUSED_BYTES = range(32 << 20, (2 << 30) + 1)
_HUGE_PAGE = 2 << 20

_spare: deque[mmap.mmap] = deque(maxlen=2)  # Any thread may add to it, at any time.


def empty(shape: tuple[int, ...], dtype: np.dtype[Any]) -> npt.NDArray[Any]:
    size = math.prod(shape) * dtype.itemsize
    if size in REUSED_BYTES and hasattr(mmap, "MADV_FREE"):
        with contextlib.suppress(OSError):
            memory = _spare_for(size + _HUGE_PAGE) or _mapped(size + _HUGE_PAGE)
            whole = np.frombuffer(memory, np.uint8)  # Every view of the result keeps this alive.
            weakref.finalize(whole, _keep, memory).atexit = False
            start = -whole.ctypes.data % _HUGE_PAGE
            return whole[start : start + size].view(dtype).reshape(shape)
    return np.empty(shape, dtype)


def _spare_for(size: int) -> mmap.mmap | None:
    with contextlib.suppress(IndexError):  # Another thread took the last.
        for _ in range(len(_spare)):
            if size <= len(memory := _spare.pop()) <= size + size // 4:
                return memory
            _spare.appendleft(memory)
    return None


def _mapped(size: int) -> mmap.mmap:
    memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    with contextlib.suppress(AttributeError, OSError):  # Not every system has huge pages.
        memory.madvise(mmap.MADV_HUGEPAGE)
    return memory


def _keep(memory: mmap.mmap) -> None:
    """Keep memory for the next array, if the system may take its pages back whenever it runs short."""
    with contextlib.suppress(OSError):
        memory.madvise(mmap.MADV_FREE)
        _spare.append(memory)
