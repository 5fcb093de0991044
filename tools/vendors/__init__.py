"""Compile krnl's kernels with other vendors' compilers, which need no GPU, and report failures, times and spills.

    python -m tools.vendors                       # every target
    python -m tools.vendors adreno --match f64    # some samples on one
    python -m tools.vendors apple --every-op      # also each op of ops.yaml in f64 and c128

Mesa's drivers run on its no-op DRM shims, so pipelines compile and every result is zero. The target `metal`
converts all prebuilt kernels with SPIRV-Cross, as MoltenVK would, and `swiftshader` runs `krnl selftest` on that.
"""
