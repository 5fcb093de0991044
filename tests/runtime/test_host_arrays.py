"""A large download reuses the memory of one that was dropped, and of no other."""

from collections import deque

import numpy as np

import krnl
from krnl._runtime import host_arrays


def test_memory_is_reused_once_no_view_of_it_is_left(full_device, monkeypatch):
    monkeypatch.setattr(host_arrays, "REUSED_BYTES", range(1000, 1 << 20))
    monkeypatch.setattr(host_arrays, "_spare", deque(maxlen=2))
    x, values = krnl.arange(5000).reshape(50, 100), np.arange(5000).reshape(50, 100)
    first = x.numpy()
    address, part = first.ctypes.data, memoryview(first.T[3:])
    del first
    second = (x + 1).numpy()
    assert second.ctypes.data != address
    assert np.array_equal(part, values.T[3:])
    del part
    third = (x + 2).numpy()
    assert third.ctypes.data == address
    assert third.flags.writeable
    assert np.array_equal([second, third], [values + 1, values + 2])
