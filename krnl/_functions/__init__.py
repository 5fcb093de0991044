"""The functions that are composed of primitives, each written once.

Shared          operands (taking arguments, filling `out`), table_ops and calls (the functions of ops.yaml)
Making arrays   creation, like, grids, diagonals, random/
Shapes          manipulation, axes, joining, repeating, padding, inspection, dtype_info
Elementwise     elementwise, comparisons, complex_parts
Indexing        keys and masks take a key apart; indexing and indices read; assignment and put write
Statistics      reductions, nan_reductions, cumulative, moments, quantiles and quantile_methods, histograms
Order           sorting, unique, sets
Products        products, einsum and subscripts, which all go through pairing; linalg/, sparse/
Signals         fft, frequencies, sliding, differences, interpolation
Networks        nn, attention, convolution, pooling
Users' kernels  problem and custom (expressions), user_tables, raw (GLSL)
"""
