"""The normal form with analysis: series, integrals, limits and monotonicity."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache

import sympy as sp
from sympy.series.gruntz import gruntz

from spiketheory.arithmetic.program import ordered_symbols
from spiketheory.proof.algebra.function_form import FunctionForm, is_small
from spiketheory.proof.algebra.generators import Polynomial, Undecided, Undefined
from spiketheory.proof.algebra.signs import ball_sign
from spiketheory.proof.algebra.tower import Element
from spiketheory.proof.calculus.integration import integral
from spiketheory.proof.calculus.summation import series

MOST_DERIVATIVES = 5

_SMOOTH = (sp.log, sp.atan, sp.erfc, sp.exp)


class Analysis(FunctionForm):
    """What the prover computes in."""

    def __init__(self, values: Mapping[sp.Symbol, sp.Expr], *, bold: bool = False, derivatives: int = 0):
        super().__init__(values)
        self.bold, self._derivatives = bold, derivatives
        self.tower.last_resort = self._analytic_sign

    def is_zero(self, value: Element) -> bool:
        """Whether it is proved zero on the cell, by algebra or because a factor is constant."""
        if value.is_zero():
            return True
        if not value.is_real():
            parts = self.parts(value)
            return parts is not None and all(map(self.is_zero, parts))
        return any(self.tower.try_sign(factor) == 0 for factor, _ in value.num.factor()[1])

    def closed_form(self, node: sp.Sum | sp.Integral) -> sp.Expr:
        """A series or an integral on this cell. It raises `Undefined` if that diverges."""
        *inner, (variable, *ends) = node.limits
        if len(ends) != 2:
            raise Undecided
        body = node.func(node.function, *inner) if inner else node.function
        lower, upper = (end.xreplace(self.values) for end in ends)
        if isinstance(node, sp.Integral):
            return integral(self, body, variable, lower, upper)
        index = sp.Dummy("k", integer=True)
        return series(self, body.xreplace({**self.values, variable: index}), index, lower, upper)

    def limit(self, expr: sp.Expr, parameter: sp.Symbol, *, at_zero: bool) -> sp.Expr:
        """The limit of a real function that is smooth in a positive parameter, at 0 or at infinity."""
        near = expr if at_zero else expr.xreplace({parameter: 1 / parameter})
        with suppress(Undecided, Undefined):  # what is built of smooth functions is continuous where defined
            near = Analysis({}, derivatives=MOST_DERIVATIVES)(near).expr()
            value = Analysis({parameter: sp.S.Zero}, derivatives=MOST_DERIVATIVES)(near)
            if value.is_real() and is_smooth(near):
                return value.expr()
        if self.bold and is_smooth(expr):
            return one_sided_limit(expr, parameter, sp.S.Zero if at_zero else sp.oo)
        raise Undecided

    def _convert(self, expr: sp.Expr) -> Element:
        if isinstance(expr, sp.Sum | sp.Integral):
            return self(self.closed_form(expr))
        return super()._convert(expr)

    def _analytic_sign(self, factor: Polynomial) -> int:
        """The sign of a real polynomial in generators that are related in ways unknown to algebra."""
        if not any(g.relation is not None or g.expr.has(*_SMOOTH) for g in self.tower.used(factor)):
            raise Undecided
        expr, pivots = self.tower.expr(factor), list[sp.Expr]()
        if expr.is_number and _vanishes(self, expr):
            return 0
        for equivalent in _inverted(expr) if self._derivatives < MOST_DERIVATIVES else ():
            self._derivatives += 2
            try:
                return self(equivalent).sign()
            except Undecided as undecided:
                pivots += undecided.pivots
            finally:
                self._derivatives -= 2
        found = (
            _monotone_sign(expr, self._derivatives, self.bold) if self._derivatives < MOST_DERIVATIVES else ()
        )
        if isinstance(found, int):
            return found
        raise Undecided(*pivots, *found)


def is_smooth(expr: sp.Expr) -> bool:
    """Whether only roots and the smooth functions of the normal form are applied to its symbols."""
    return all(isinstance(node, _SMOOTH) for node in expr.atoms(sp.Function) if node.free_symbols)


def one_sided_limit(expr: sp.Expr, variable: sp.Symbol, end: sp.Expr) -> sp.Expr:
    """The limit from above, or at infinity, by Gruntz's algorithm."""
    try:
        value = gruntz(expr, variable, end)
    except Exception:  # it gives up with errors of many kinds
        raise Undecided from None
    if value not in (sp.oo, -sp.oo) and value.has(sp.oo, -sp.oo, sp.zoo, sp.nan, sp.AccumBounds, variable):
        raise Undecided
    return value


def _vanishes(form: Analysis, number: sp.Expr) -> bool:
    """Whether a number in radicals, or a sum of angles, is zero."""
    if ball_sign(1 - number**2) != 1:
        return False
    terms = number.as_coefficients_dict()
    if all((term == sp.pi or isinstance(term, sp.atan)) and n.is_Rational for term, n in terms.items()):
        scale = sp.ilcm(1, 1, *(n.q for n in terms.values()))
        turn = sp.Mul(*((1 + sp.I * t.args[0]) ** (n * scale) for t, n in terms.items() if t != sp.pi))
        parts = form.parts(form(turn))  # if it is real, the angles add up to a multiple of π
        return bool(parts and parts[1].is_zero() and ball_sign(1 - (scale * number) ** 2) == 1)
    radicals = not number.has(sp.Function, sp.NumberSymbol) and number.is_algebraic
    return bool(form.bold and radicals and sp.minimal_polynomial(number).is_Symbol)


def _inverted(expr: sp.Expr) -> Iterator[sp.Expr]:
    """An expression of the same sign, with its logarithms exponentiated or its one exponential undone."""
    constant, moving = expr.as_independent(sp.log, *expr.free_symbols, as_Add=True)
    terms = moving.as_coefficients_dict()
    if all(isinstance(term, sp.log) and n.is_Integer and is_small(n) for term, n in terms.items()):
        yield sp.Mul(*(term.args[0] ** n for term, n in terms.items())) - sp.exp(-constant)
    constant, moving = expr.as_independent(*expr.free_symbols, as_Add=True)
    scale, power = moving.as_independent(*expr.free_symbols, as_Add=False)
    if isinstance(power, sp.exp) and ball_sign(scale * constant) == -1:
        yield ball_sign(scale) * (power.args[0] - sp.log(-constant / scale))


@lru_cache(maxsize=4096)
def _monotone_sign(expr: sp.Expr, derivatives: int, bold: bool) -> int | tuple[sp.Expr, ...]:
    """The sign for all positive parameters, from a derivative's and an end's. Otherwise, the pivots."""
    applied = [node for kind in _SMOOTH for node in sorted(expr.atoms(kind), key=str) if node.free_symbols]
    if not applied or not is_smooth(expr):
        return ()
    form, pivots = Analysis({}, bold=bold, derivatives=derivatives + 1), list[sp.Expr]()
    parameters = ordered_symbols(applied[0])
    if unsigned := tuple(p for p in parameters if not p.is_positive):
        return unsigned
    # After this division, the derivative has fewer terms in the function.
    without, within = expr.as_independent(applied[0], as_Add=True)
    leading = without if isinstance(applied[0], sp.exp) else within.coeff(applied[0])
    for divisor in dict.fromkeys([leading, sp.S.One] if leading != 0 else [sp.S.One]):
        for parameter in parameters:
            try:
                if form(expr).is_real() and (scale := form(divisor).sign()):
                    return scale * _sign_along(form, expr / divisor, parameter)
            except Undecided as undecided:
                pivots += undecided.pivots
            except Undefined:
                break
    return tuple(pivots)


def _sign_along(form: Analysis, expr: sp.Expr, parameter: sp.Symbol) -> int:
    slope = form(expr.diff(parameter)).sign()
    if slope == 0:
        with suppress(Undecided):
            return form(expr.xreplace({parameter: sp.S.One})).sign()
    for at_zero, rise in ((True, slope), (False, -slope)):
        with suppress(Undecided):
            end = form.limit(expr, parameter, at_zero=at_zero)
            sign = int(sp.sign(end)) if end.is_infinite else form(end).sign()
            if not rise or sign in (0, rise):
                return sign or rise
    raise Undecided
