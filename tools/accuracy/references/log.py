"""The logarithms."""

import mpmath as mp

from ..reference import Reference

REFERENCES = {
    "log": Reference(lambda xp, x: xp.log(x), mp.log, hard=[1.0, 0.5**0.5, 2**0.5, (0.5, 2)]),
}
