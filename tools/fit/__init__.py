"""Fits the polynomials and constants of the math routines, and writes them to shaders/math/*/fits/.

    python -m tools.fit [FAMILY ...]

A family is a module in tools/fit/families/. Its FILES maps a file's name to what goes in it.
"""
