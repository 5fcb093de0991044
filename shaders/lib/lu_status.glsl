// The bits of a matrix's status after an LU factorization, as in krnl/_codegen/solving_kernels.py.
const uint IS_ODD = 1, IS_SINGULAR = 2;
