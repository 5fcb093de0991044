"""The kinds of device that the tests open."""

from krnl._runtime import capabilities

# Small enough that small arrays span buffers, staging chunks and rows of the grid.
TINY_LIMITS = capabilities.Limits(binding_bytes=1 << 14, workgroup_count=3)
DRIVERS = ("kompute", "direct")
