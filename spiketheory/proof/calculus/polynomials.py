"""Polynomials in the variable of a sum or an integral, whose coefficients live on a cell."""

from collections.abc import Callable
from itertools import product, zip_longest

import sympy as sp

from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.algebra.normal_form import NormalForm

HIGHEST_DEGREE = 16
_WAVES = (sp.sin, sp.cos, sp.sinh, sp.cosh)


def by_terms(rule: Callable[[sp.Expr], sp.Expr], expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """A linear rule on the whole, or else on each term. Terms that diverge say nothing: they may cancel."""
    try:
        return rule(expr)
    except Undecided as whole:
        if not whole.pivots and any(f.has(variable) for f in expr.atoms(*_WAVES)):
            expr = sp.expand(
                expr.replace(lambda f: isinstance(f, _WAVES), lambda f: f.rewrite(sp.exp)),
                power_exp=False,
                log=False,
            )
        factors = sp.Mul.make_args(expr)
        sums = [f for f in factors if f.is_Add and not f.is_rational_function(variable)]
        if whole.pivots or not sums:
            raise
    rest = sp.Mul(*(factor for factor in factors if factor != sums[0]))
    try:
        return sp.Add(*(by_terms(rule, rest * part, variable) for part in sums[0].args))
    except Undefined:
        raise Undecided from None


def defined(form: NormalForm, formula: sp.Expr) -> sp.Expr:
    """A closed form, unless it has no value on the cell, which says nothing of what it stands for."""
    try:
        form(formula)
    except Undefined:
        raise Undecided from None
    return formula


def coefficients(expr: sp.Expr, variable: sp.Symbol) -> list[sp.Expr]:
    """Those of a polynomial, from the constant up. Unlike SymPy's `Poly`, it does not expand them."""
    if not expr.has(variable) or expr == variable:
        return [sp.S.Zero, sp.S.One] if expr == variable else [expr]
    if expr.is_Add:
        columns = zip_longest(*(coefficients(term, variable) for term in expr.args), fillvalue=sp.S.Zero)
        return [sp.Add(*column) for column in columns]
    if not (expr.is_Mul or (expr.is_Pow and expr.exp in range(1, HIGHEST_DEGREE))):
        raise Undecided
    found = [sp.S.One]
    for factor in expr.args if expr.is_Mul else [expr.base] * int(expr.exp):
        pairs = list(product(enumerate(found), enumerate(coefficients(factor, variable))))
        if (degree := pairs[-1][0][0] + pairs[-1][1][0]) > HIGHEST_DEGREE:
            raise Undecided
        found = [sp.Add(*(a * b for (i, a), (j, b) in pairs if i + j == n)) for n in range(degree + 1)]
    return found


def linear_factors(
    form: NormalForm, expr: sp.Expr, x: sp.Symbol
) -> tuple[sp.Expr, list[tuple[sp.Expr, int]]]:
    """A rational function that splits by square roots, as c Π(x − root)ⁿ: c, and each root with its n."""
    lead, roots = sp.S.One, list[tuple[sp.Expr, int]]()
    for factor in sp.Mul.make_args(expr):
        base, count = factor.as_base_exp() if factor.has(x) else (factor, sp.S.One)
        if not count.is_Integer:
            raise Undecided
        match coefficients(base, x) if base.is_polynomial(x) else []:
            case [a]:
                found = []
            case [b, a]:
                found = [(-b / a, 1)]
            case [c, b, a]:
                found = [((s * sp.sqrt(form(b**2 - 4 * a * c).expr()) - b) / (2 * a), 1) for s in (1, -1)]
            case _ if base.is_rational_function(x) and (split := sp.factor(base)) != base:
                a, found = linear_factors(form, split, x)
            case _:
                raise Undecided
        defined(form, 1 / a)
        lead, roots = lead * a**count, roots + [(form(root).expr(), n * int(count)) for root, n in found]
    return lead, roots


def affine(expr: sp.Expr, k: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    """The slope and the offset of an expression that is linear in k."""
    offset, *rest = coefficients(expr, k)
    if len(rest) > 1:
        raise Undecided
    return rest[0] if rest else sp.S.Zero, offset
