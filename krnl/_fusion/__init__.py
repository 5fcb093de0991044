"""Tracing Python functions into graphs, differentiating those, and running them as few kernels."""
