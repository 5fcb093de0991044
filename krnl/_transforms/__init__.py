"""Tracing a function into a graph, differentiating that, and planning its kernels."""
