"""Sliding windows, under the path that they have in NumPy."""

from ..._functions.sliding import sliding_window_view

__all__ = ["sliding_window_view"]
