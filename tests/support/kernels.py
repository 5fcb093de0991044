"""Kernels for the tests of the compiler and its cache."""

from krnl import _table
from krnl._base.dtypes import F32
from krnl._codegen import elementwise, kernel


def op_kernel(name, dtype=F32):
    op = _table.builtin()[name]
    return kernel.elementwise(f"special_{name}", elementwise.op_function(op, op.loop_in(dtype)))
