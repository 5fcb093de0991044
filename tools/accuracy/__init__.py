"""Measures the error of ops on the default device, against references that share no code with krnl.

    python -m tools.accuracy [OP ...] [--dtypes f32 ...] [--points N]

Errors are in ULP of the exact value. It prints the worst for each op and dtype, with its input, and
fails if one is over the bound in ops.yaml.
"""
