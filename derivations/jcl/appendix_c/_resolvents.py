"""The letters of JCL's Appendix C: limiting transforms, contours, and resolvents of small matrices.

z is real. An identity on an interval beside the bulk holds everywhere off it, by analytic continuation.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from sympy import (
    Basic,
    BlockMatrix,
    Derivative,
    Expr,
    I,
    Identity,
    Integral,
    Inverse,
    MatrixExpr,
    MatrixSymbol,
    Sum,
    Symbol,
    exp,
    pi,
    sqrt,
    symbols,
)
from sympy.matrices.expressions.matexpr import MatrixElement

import spiketheory as st
from spiketheory import Claim, Tau

from .._notation import d, d_minus, d_plus, ell, far, x, y
from ..appendix_b import _letters as appendix_b

M, N, z = appendix_b.M, appendix_b.N, appendix_b.z
theta = Symbol("theta", positive=True)


def spelled(let: Mapping[Basic, Basic]) -> dict[Basic, Basic]:
    """Shorthand in which each definition may use the earlier ones."""
    known: dict[Basic, Basic] = {}
    for name, meaning in let.items():
        known[name] = meaning.xreplace(known)
    return known


def lines(row: str, title: str, printed: Sequence[Expr], **fields: Any) -> list[Claim]:
    """The lines of one display, each held against the same left side."""
    return [Claim(row, f"{title}: line {n}", printed=line, **fields) for n, line in enumerate(printed, 1)]


# The Stieltjes transforms, on the branches that (B.1) and (B.2) mean. σ is z s + 1.

s, frak_s = appendix_b.s, appendix_b.s_
s_sc, ds_sc, dsigma, dfrak_s = symbols("s_sc s_sc' sigma' sfrak'", real=True)
transforms = appendix_b.transforms | {s_sc: appendix_b.semicircle}
transforms |= {
    slope: transforms[name].diff(z)
    for slope, name in ((ds_sc, s_sc), (dsigma, appendix_b.sigma), (dfrak_s, frak_s))
}
off_semicircle, off_bulk = z**2 > 4, (z < 0) | ((z > 0) & (z < d_minus)) | (z > d_plus)
phi = (z - (1 + d)) / sqrt(d)


ON_AN_INTERVAL = "z is real, and beside the bulk. Analytic continuation gives the rest of the contour."


def trace_shift(model: str) -> Expr:
    """What one spike adds to the trace of the resolvent, as the package derives it."""
    return st.lss(model, 1 / (x - z)).mean.expr.diff(st.symbols.rank)


def by_z(expr: Expr) -> Expr:
    """∂/∂z of an expression in the transforms."""
    return expr.xreplace(transforms).diff(z)


# Contours. Γ is a circle, z = radius · exp(i t). Far from the spectrum, its quadrature is quick.

t = Symbol("t", real=True)
dz = Symbol("z'")


def contour(integrand: Expr) -> Expr:
    """∮ integrand dz, for the shorthand that `circle` gives."""
    return Integral(integrand * dz, (t, 0, 2 * pi))


def circle(radius: int) -> dict[Basic, Basic]:
    """z and the transforms along a circle."""
    turn = radius * exp(I * t)
    return spelled({z: turn, dz: I * turn} | transforms)


def pulled_back(expr: Expr) -> Expr:
    """An integrand in the transforms, after the substitution of √d z + 1 + d for z."""
    return sqrt(d) * expr.xreplace(transforms).xreplace({z: sqrt(d) * z + 1 + d})


def cauchy(kernel: Expr) -> Expr:
    """(1/2πi) ∮ f(z) kernel(z) dz about [−2, 2], for that f. It should be the kernel at y."""
    return (contour(kernel / (y - z)) / (2 * pi * I)).xreplace(circle(30))


mu, mu_0 = symbols("mu mu_0", real=True)  # an eigenvalue at each end of a path
inside_circle = [far, mu**2 < 9, mu_0**2 < 9]


def geometric(series: Sum) -> dict[Basic, Basic]:
    """The exact value of Σ decayˡ τ_ℓ(f) for a resolvent function, whose terms are in a constant ratio."""
    (tau,) = series.atoms(Tau)
    term = series.function.xreplace({tau: st.chebyshev.tau(tau.args[0].expr, ell)})
    ratio = (term.subs(ell, ell + 1) / term).powsimp(combine="exp", force=True)
    return {series: term.subs(ell, 1) / (1 - ratio)}


# Small matrices. Indices start at zero, and `rank` is the paper's k.

rank = Symbol("k", integer=True, positive=True)
a, b, i, j, m, n = symbols("a b i j m n", integer=True, nonnegative=True)
X, Y, G = MatrixSymbol("X", M, N), MatrixSymbol("Y", M, N), MatrixSymbol("G", M, M)


def resolvent(matrix: MatrixExpr) -> MatrixExpr:
    return Inverse(matrix - z * Identity(matrix.rows))


def entry(matrix: MatrixExpr, row: Expr | int = 0, column: Expr | int = 0) -> Expr:
    """One entry of a product, left as it is written. By default the only one, as of ⟨u, G v⟩."""
    return MatrixElement(matrix, row, column)


def total(term: Expr, *ranges: tuple[Symbol, Expr]) -> Expr:
    """The sum over each index, from zero to below its count."""
    return Sum(term, *((index, 0, count - 1) for index, count in ranges))


def linearisation(matrix: MatrixExpr) -> MatrixExpr:
    """(B.33)."""
    return BlockMatrix([[-z * Identity(matrix.rows), matrix], [matrix.T, -Identity(matrix.cols)]])


def entry_derivative(row: str, path: Mapping[Basic, Basic]) -> Claim:
    """The formula that opens both (C.14) and (C.35)."""
    return Claim(
        row,
        "The derivative of the resolvent in one entry",
        printed=-G[a, i] * entry(Y.T * G, j, b) - entry(G * Y, a, j) * G[i, b],
        let=path,
        derived=Derivative(G[a, b], Y[i, j]),
    )
