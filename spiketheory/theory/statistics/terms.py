"""A function of x as a sum of polynomials times kernels, with its exponentials multiplied out."""

import math
from collections.abc import Iterator

import sympy as sp

from spiketheory.numerics.functional import x

MOST_WAVES = 256
"""A product of exponentials that expands to more terms is left to the transform."""


def by_kernel(function: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    """The function as Σ polynomial · kernel, by kernel."""
    terms: dict[sp.Expr, sp.Expr] = {}
    for polynomial, kernel in _products(function):
        terms[kernel] = terms.get(kernel, sp.S.Zero) + polynomial
    return {kernel: polynomial for kernel, polynomial in terms.items() if sp.expand(polynomial) != 0}


def _products(expr: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    if expr.is_polynomial(x):
        yield expr, sp.S.One
    elif expr.is_Add:
        for term in expr.args:
            yield from _products(term)
    elif expr.is_Mul and (factor := sp.Mul(*(f for f in expr.args if f.is_polynomial(x)))) != 1:
        kernel = sp.Mul(*(f for f in expr.args if not f.is_polynomial(x)))
        yield from ((factor * polynomial, part) for polynomial, part in _products(kernel))
    elif _wave_count(expr) <= MOST_WAVES:
        for term in sp.Add.make_args(sp.expand(expr.replace(_is_simple_wave, _as_exponentials))):
            waves = [f for f in sp.Mul.make_args(term) if isinstance(f, sp.exp) and f.has(x)]
            rate = sum(wave.args[0].diff(x) for wave in waves)
            yield term.xreplace({wave: wave.subs(x, 0) for wave in waves}), sp.exp(rate * x)
    else:
        yield sp.S.One, expr


def degree_bound(expr: sp.Expr) -> int:
    """A bound on the degree of every polynomial in it, found without expanding."""
    degrees = [degree_bound(argument) for argument in expr.args] or [int(expr == x)]
    if expr.is_Pow and expr.exp.is_Integer:
        return degrees[0] * abs(int(expr.exp))
    return sum(degrees) if expr.is_Mul else max(degrees)


def _wave_count(expr: sp.Expr) -> float:
    """A bound on its terms as a polynomial in exponentials of linear functions, or else infinity."""
    if expr.is_polynomial(x):
        return 1
    if expr.is_Add or expr.is_Mul:
        return (sum if expr.is_Add else math.prod)(map(_wave_count, expr.args))
    if expr.is_Pow and expr.exp.is_Integer and 0 < expr.exp < 10:
        return min(_wave_count(expr.base), 2 * MOST_WAVES) ** int(expr.exp)
    return 2 if _is_simple_wave(expr) else math.inf


def _is_simple_wave(expr: sp.Expr) -> bool:
    if not isinstance(expr, sp.exp | sp.sin | sp.cos | sp.sinh | sp.cosh | sp.Pow) or not expr.has(x):
        return False
    return (
        not (expr.is_Pow and expr.base.has(x))
        and not expr.args[-1].diff(x).has(x)
        and bool(expr.args[-1].is_polynomial(x))
    )


def _as_exponentials(wave: sp.Expr) -> sp.Expr:
    return sp.exp(wave.exp * sp.log(wave.base), evaluate=False) if wave.is_Pow else wave.rewrite(sp.exp)
