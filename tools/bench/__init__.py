"""Measures krnl's speed through both drivers, beside PyTorch on CUDA or else NumPy and SciPy.

    python -m tools.bench [NAME ...] [--dtypes f32 ...] [--mib 1024] [--json FILE]

A figure is GB/s: each input read once and the output written once, over the median time of a call.
Both sides get the same random inputs and allocate their own outputs, and their results are compared.
"""
