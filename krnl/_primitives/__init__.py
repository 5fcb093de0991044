"""The primitives. Each has a file of its name, which `catalog` loads.

Elementwise     map, copy, fill, arange, bitcast, assemble, custom, draw, stop_gradient
Rows            reduce, scan; their rules are in reduce_gradients and scan_gradients
Indexing        gather, scatter, compact, check_indices, extremes; helped by checked_gather and scatter_plans
Order           sort, search
Products        contract, sparse_product, convolve, pool, attention, attention_gradient; helped by convolve_products
                and attention_blocks
Linear algebra  cholesky, lu, solve, triangular, qr, jacobi, eigh, svd
Others          fft, helped by fft_long; raw, for a user's own GLSL

Several share complex_parts (complex arrays as real ones), recipe (a plan made of others) and samples (test inputs).
"""
