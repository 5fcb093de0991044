"""Kernels for the tests of the compiler and its cache."""

from krnl import _table
from krnl._base.dtypes import F32
from krnl._codegen import elementwise
from krnl._codegen.map_kernels import map_kernel


def op_kernel(name, dtype=F32):
    op = _table.builtin()[name]
    return map_kernel(f"special_{name}", elementwise.op_function(op, op.loop_in(dtype))).kernel
