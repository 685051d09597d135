"""Moments of a spectrum, and the power series that carry them."""

from collections.abc import Sequence

from sympy import QQ, Expr, MatrixExpr, Symbol, Trace, ring

from spiketheory import DomainError
from spiketheory import matrices as rm

w = Symbol("w")
"""1/z."""


def spectral_moments(matrix: MatrixExpr, highest: int) -> list[Expr]:
    """The limits of Tr Aᵏ over the dimension, from k = 1."""
    return [rm.limit(Trace(matrix**k) / matrix.rows).expr for k in range(1, highest + 1)]


def moments_along(vector: MatrixExpr, matrix: MatrixExpr, highest: int) -> list[Expr]:
    """The limits of uᵀ Aᵏ u, from k = 1: the moments of the spectral measure of u."""
    return [rm.limit(vector.T * matrix**k * vector).expr for k in range(1, highest + 1)]


def t_transform(moments: Sequence[Expr]) -> Expr:
    """t = z g − 1, which is Σ m_k wᵏ."""
    return sum(moment * w**k for k, moment in enumerate(moments, 1))


def taylor(expr: Expr, variable: Symbol, count: int) -> list[Expr]:
    """The first coefficients of a rational function at 0, by long division."""
    polynomials, *_ = ring([variable, *sorted(expr.free_symbols - {variable}, key=str)], QQ)
    try:
        top, bottom = (polynomials.from_expr(side) for side in expr.as_numer_denom())
    except ValueError:
        raise DomainError(f"{expr} is not a rational function") from None
    start = bottom.tail_degree(0)
    if not bottom or (top and top.tail_degree(0) < start):
        raise DomainError(f"{expr} has a pole at {variable} = 0")
    p, q = ([side.coeff_wrt(0, start + k) for k in range(count)] for side in (top, bottom))
    scaled = []  # the k-th coefficient times q₀ᵏ⁺¹
    for k in range(count):
        scaled.append(p[k] * q[0] ** k - sum(q[j] * q[0] ** (j - 1) * scaled[k - j] for j in range(1, k + 1)))
    return [c.as_expr() / q[0].as_expr() ** (k + 1) for k, c in enumerate(scaled)]


def in_powers_of(y: Expr, f: Expr, variable: Symbol, highest: int) -> list[Expr]:
    """The coefficients of y, y², … in f, for two functions that vanish with the variable (Lagrange)."""
    if taylor(f, variable, 1) != [0]:
        raise DomainError(f"{f} does not vanish at {variable} = 0")
    slope, quotient = f.diff(variable).together(), (variable / y).together()
    return [taylor(slope * quotient**k, variable, k)[-1] / k for k in range(1, highest + 1)]
