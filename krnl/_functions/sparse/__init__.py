"""Sparse matrices. krnl.sparse is their public face."""
