"""64 Chebyshev coefficients at 50 digits, against one quadrature for each."""

import mpmath
import sympy as sp
from timing import Comparison, best_of

import spiketheory as st
from spiketheory.theory.statistics.decomposition import decompose

FUNCTIONS = ("-log(1 - x/2 + 1/4)", "exp(x)", "exp(sin(x))/(4 - x)", "sqrt(3 + x)")
COUNT, DIGITS = 64, 50


def by_quadrature(expr):
    """In the angle θ, with x = 2 cos θ: the integral in x itself loses most of its digits."""
    f = sp.lambdify(sp.Symbol("x", real=True), expr, "mpmath")
    with mpmath.workdps(DIGITS):
        return [
            mpmath.quad(lambda t, ell=ell: f(2 * mpmath.cos(t)) * mpmath.cos(ell * t), [0, mpmath.pi])
            / mpmath.pi
            for ell in range(COUNT)
        ]


def from_scratch(expr):
    """Both sides keep their nodes from one call to the next, and nothing about the function."""
    decompose.cache_clear()
    return st.chebyshev.coefficients(expr, COUNT, DIGITS)


def comparisons():
    for text in FUNCTIONS:
        expr = st.parse(text)
        ours, values = best_of(lambda expr=expr: from_scratch(expr), 10)
        theirs, expected = best_of(lambda expr=expr: by_quadrature(expr), 1)
        assert all(abs(a - b) < 1e-48 for a, b in zip(values, expected, strict=True))
        yield Comparison(f"{COUNT} τ_ℓ of {text}, {DIGITS} digits", "mpmath.quad", ours, theirs, 500)
