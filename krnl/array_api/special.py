"""krnl's ops under the names of `scipy.special`, where SciPy looks for them when SCIPY_ARRAY_API is set."""

from ._elementwise import _unary

digamma = psi = _unary("digamma")
erf = _unary("erf")
erfc = _unary("erfc")
erfinv = _unary("erfinv")
expit = _unary("expit")
gammaln = _unary("gammaln")
logit = _unary("logit")

__all__ = ["digamma", "erf", "erfc", "erfinv", "expit", "gammaln", "logit", "psi"]
