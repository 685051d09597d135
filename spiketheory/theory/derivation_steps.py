"""The few steps of algebra that the derivations share."""

from collections.abc import Sequence
from typing import Any

import sympy as sp
from flint import fmpq_mpoly_ctx

from spiketheory.arithmetic.program import ordered_symbols
from spiketheory.arithmetic.rationals import as_flint


def solve_linear(equation: sp.Expr, unknown: sp.Symbol) -> sp.Expr:
    """The root of a rational function whose numerator has degree one."""
    slope, constant = numerator(equation, unknown).all_coeffs()
    return sp.factor(-constant / slope)


def off_the_poles(transform: sp.Expr, variable: sp.Symbol) -> list[sp.Basic]:
    """The conditions that keep a variable off the poles of a transform. A sum with a square root has none."""
    factors = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(sp.denom(transform)))
    return [sp.Ne(factor, 0) for factor in factors if factor.has(variable) and factor.is_polynomial(variable)]


def regular_root(quadratic: sp.Poly, radical: sp.Expr | None = None) -> sp.Expr:
    """The root 2c/(−b + √(b² − 4ac)), which has no cancellation for b ≤ 0 and stays finite as a → 0."""
    a, b, c = quadratic.all_coeffs()
    return 2 * c / (-b + (sp.sqrt(sp.factor(b**2 - 4 * a * c)) if radical is None else radical))


def numerator(expr: sp.Expr, unknown: sp.Symbol) -> sp.Poly:
    """The numerator in lowest terms, as a polynomial in `unknown`."""
    return sp.Poly(sp.numer(sp.cancel(expr)), unknown)


def factor_roots(expr: sp.Expr) -> sp.Expr:
    """Factor, with √q as the variable wherever it occurs: 1 + 2√q + q becomes (1 + √q)²."""
    rooted = {power.base for power in expr.atoms(sp.Pow) if power.base.is_Symbol and not power.exp.is_integer}
    roots = {symbol: sp.Dummy(positive=True) for symbol in rooted}
    factored = sp.factor(expr.xreplace({symbol: root**2 for symbol, root in roots.items()}))
    return factored.xreplace({root: sp.sqrt(symbol) for symbol, root in roots.items()})


def at_root(function: sp.Expr, variable: sp.Symbol, square: sp.Expr, sign: int) -> sp.Expr:
    """A rational function at sign × √square, factored in the roots of that square's factors q and 1 − q."""
    roots = {base: sp.Dummy(positive=True) for base, _ in sp.factor_list(sp.cancel(square))[1]}
    signs = {base: 1 if base.is_Symbol else -1 for base in roots}

    def rooted(coefficient: sp.Expr) -> sp.Expr:
        return sp.factor(coefficient).xreplace({base: signs[base] * root**2 for base, root in roots.items()})

    point, value = sign * sp.sqrt(rooted(square)), sp.S.One
    for factor, power in sp.factor(function).as_powers_dict().items():
        value *= sum(rooted(c) * point**k for (k,), c in sp.Poly(factor, variable).terms()) ** power
    return sp.factor(value).xreplace({root: sp.sqrt(signs[base] * base) for base, root in roots.items()})


def shortest(*forms: sp.Expr) -> sp.Expr:
    """Of equal expressions, the one with the fewest operations."""
    return min(forms, key=sp.count_ops)


def by_powers(expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """Collected by powers of `variable`, with factored coefficients. Logarithms stay whole."""
    return sp.collect(sp.expand(expr, log=False), variable, sp.factor)


def degree_bound(expr: sp.Expr) -> int:
    """A bound on the degrees that expanding it would meet, which needs no expansion."""

    def degree(node: sp.Basic) -> int:
        if node.is_Pow and node.exp.is_Rational:
            return degree(node.base) * int(sp.ceiling(abs(node.exp)))
        degrees = list(map(degree, node.args))
        return max(degrees) if node.is_Add else sum(degrees, int(node.is_Symbol))

    return max(map(degree, expr.as_numer_denom()))


def flint_polynomial(expr: sp.Expr, symbols: Sequence[sp.Symbol]) -> Any:
    """The numerator of a rational function, as a FLINT polynomial in `symbols`."""
    terms = sp.Poly(expr.as_numer_denom()[0], *symbols, domain=sp.QQ).terms()
    return fmpq_mpoly_ctx.get(("x", len(symbols))).from_dict({k: as_flint(c) for k, c in terms})


def eliminate(equations: Sequence[sp.Expr], unknowns: Sequence[sp.Symbol] = ()) -> list[sp.Expr]:
    """Irreducible polynomials free of the `unknowns`, of which one vanishes wherever all `equations` do.

    Each unknown, in turn, must be in two of the equations, and no symbol may vanish identically.
    """
    symbols = ordered_symbols(sp.Tuple(*equations))
    polynomials = [flint_polynomial(equation, symbols) for equation in equations]
    for index in map(symbols.index, unknowns):
        first, second = (p / p.term_content() for p in polynomials if p.degrees()[index])
        polynomials = [*(p for p in polynomials if not p.degrees()[index]), first.resultant(second, index)]
    (result,) = polynomials
    return [
        sp.Poly.from_dict({tuple(map(int, k)): int(c) for k, c in factor.terms()}, symbols).as_expr()
        for factor, _ in result.factor()[1]
    ]
