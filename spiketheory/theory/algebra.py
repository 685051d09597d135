"""The few steps of algebra that the derivations share."""

import sympy as sp


def solve_linear(equation: sp.Expr, unknown: sp.Symbol) -> sp.Expr:
    """The root of a rational function whose numerator has degree one."""
    slope, constant = numerator(equation, unknown).all_coeffs()
    return sp.factor(-constant / slope)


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


def shortest(*forms: sp.Expr) -> sp.Expr:
    """Of equal expressions, the one with the fewest operations."""
    return min(forms, key=sp.count_ops)


def by_powers(expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """Collected by powers of `variable`, with factored coefficients. Logarithms stay whole."""
    return sp.collect(sp.expand(expr, log=False), variable, sp.factor)
