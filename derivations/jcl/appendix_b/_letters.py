"""The letters of JCL's Appendix B, and the correlated matrices of its local laws."""

from collections.abc import Callable, Sequence

from sympy import Expr, Identity, MatrixExpr, Ne, S, sqrt, symbols
from sympy.matrices.expressions.matexpr import MatrixElement

import spiketheory as st
from spiketheory import Count
from spiketheory import matrices as rm

from .. import _counting as counting
from .._notation import d, d_minus, d_plus, w4, x

M, N = symbols("M N", integer=True, positive=True)
z, E_q, M_q, w_AB, delta, inner = symbols("z E_q M_q w_AB delta inner", real=True)
V_q, w_A = symbols("V_q w_A", positive=True)
s, s_, sigma = symbols("s sfrak sigma", real=True)  # s(z), 𝔰(z) and σ(z)

outside = [(z < d_minus) | (z > d_plus), Ne(z, 0)]
semicircle, stieltjes = (law.stieltjes.bind(z=z).expr for law in (st.Semicircle(), st.MarchenkoPastur()))
transforms = {s: stieltjes, s_: d * stieltjes + (d - 1) / z, sigma: z * stieltjes + 1}  # with (B.39)

# Independent of (B.39): XᵀX/d is a Wishart matrix of ratio 1/d.
companion = stieltjes.xreplace({d: 1 / d, z: z / d}) / d

entry = MatrixElement  # unlike indexing, it leaves a product as it is written


def without(size: Expr, removed: Sequence[Expr | int]) -> MatrixExpr:
    """The identity matrix with these diagonal entries set to zero."""
    axes = [Identity(size)[:, index] for index in removed]
    return sum((-axis * axis.T for axis in axes), Identity(size))


# B has any noise, and A is an entrywise function of it. Two coefficients give w_A and w_AB all their values.

linear, curved, w3 = symbols("c_1 c_2 w3", real=True)
noise_B = counting.X
noise_A = rm.entrywise(linear * x + curved * (x**2 - 1), noise_B)
correlation = {w_AB: linear + curved * w3, w_A: linear**2 + 2 * linear * curved * w3 + curved**2 * (w4 - 1)}


def correlated(
    name: str, outer: Callable[[MatrixExpr], Expr], left: str, right: str, of_Q: bool = False
) -> Count:
    """A form of left 𝒢 rightᵀ, where each is "A" or "B". `of_Q` takes B for Q, and A/√w_A for X."""
    first, second = ({"A": noise_A, "B": noise_B}[side] for side in (left, right))
    at = correlation | {E_q: correlation[w_AB], V_q: correlation[w_A], delta: S.One, inner: S.One}
    return counting.resolvent_count(
        f"{name}, with A an entrywise quadratic of B",
        lambda n: outer(first * (noise_B.T * noise_B) ** n * second.T),
        at,
        sqrt(V_q) ** [left, right].count("A") if of_Q else S.One,
    )


def along_u(matrix: MatrixExpr) -> Expr:
    return counting.u.T * matrix * counting.u
