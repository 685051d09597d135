"""The normal form with calculus: it sends each operator to its rules, and finds signs by monotonicity."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache

import sympy as sp

from spiketheory.arithmetic.program import ordered_symbols
from spiketheory.proof.algebra.function_form import is_small
from spiketheory.proof.algebra.generators import Polynomial, Undecided, Undefined
from spiketheory.proof.algebra.signs import ball_sign
from spiketheory.proof.algebra.tower import Element
from spiketheory.proof.calculus.asymptotics import Asymptotics
from spiketheory.proof.calculus.derivatives import slope
from spiketheory.proof.calculus.integrals.integration import integral
from spiketheory.proof.calculus.limits import limit
from spiketheory.proof.calculus.local_form import LocalForm
from spiketheory.proof.calculus.operators import Limit, Slope, unpacked
from spiketheory.proof.calculus.sums.summation import product, series

MOST_DERIVATIVES = 5

_SMOOTH = (sp.log, sp.atan, sp.erfc, sp.exp)


class Analysis(LocalForm):
    """What the prover computes in."""

    def __init__(self, values: Mapping[sp.Symbol, sp.Expr], *, bold: bool = False, derivatives: int = 0):
        super().__init__(values, bold=bold)
        self._derivatives = derivatives
        self._closed: dict[sp.Expr, sp.Expr] = {}
        self.tower.last_resort = self._analytic_sign

    def is_zero(self, value: Element) -> bool:
        """Whether it is proved zero on the cell, by algebra or because a factor is constant."""
        if value.is_zero():
            return True
        if not value.is_real():
            parts = self.parts(value)
            return parts is not None and all(map(self.is_zero, parts))
        return any(self.tower.try_sign(factor) == 0 for factor, _ in value.num.factor()[1])

    def closed_form(self, node: sp.Expr) -> sp.Expr:
        if node not in self._closed:
            try:
                self._closed[node] = self._by_its_rules(node)
            except (TypeError, ValueError, NotImplementedError, sp.PoleError, sp.PolynomialError):
                raise Undecided from None  # SymPy, asked to compare or expand what has no value
        return self._closed[node]

    def branch(self, expr: sp.Expr) -> sp.Expr:
        """A limit may be infinite, and so has to be known before it is compared."""
        return self.closed_form(expr) if isinstance(expr, Limit) else super().branch(expr)

    def _by_its_rules(self, node: sp.Expr) -> sp.Expr:
        if isinstance(node, Slope | Limit):
            return slope(self, node) if isinstance(node, Slope) else limit(self, node)
        if len(node.limits[-1]) != 3:
            raise Undecided
        body, variable, *ends = unpacked(node)
        lower, upper = (end.xreplace(self.values).doit(deep=False) for end in ends)
        if isinstance(node, sp.Integral):
            return integral(self, body, variable, lower, upper)
        k = sp.Dummy("k", integer=True)
        rule = series if isinstance(node, sp.Sum) else product
        return rule(self, body.xreplace({**self.values, variable: k}), k, lower, upper)

    def _analytic_sign(self, factor: Polynomial) -> int:
        """The sign of a real polynomial in generators that are related in ways unknown to algebra."""
        if self.ranging and (x := self.large_variable(expr := self.tower.expr(factor))) is not None:
            return Asymptotics(self, x).sign(expr)
        if self.ranging and (sign := self._sign_of_coefficients(factor)):
            return sign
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
            self.rules["monotonicity"] = None
            return found
        raise Undecided(*pivots, *found)

    def _sign_of_coefficients(self, factor: Polynomial) -> int | None:
        """The sign that all the coefficients share, of a polynomial in the parameter of the newest range."""
        p, coefficients = self(self.ranging[-1].parameter).num, []
        while not factor.is_zero():
            factor, constant = divmod(factor, p)
            coefficients.append(constant)
        signs = {self.tower.try_sign(c) for c in coefficients} - {0} if coefficients[1:] else {None}
        return signs.pop() if len(signs) == 1 else None


def _is_smooth(expr: sp.Expr) -> bool:
    """Whether only roots and the smooth functions of the normal form are applied to its symbols."""
    return all(isinstance(node, _SMOOTH) for node in expr.atoms(sp.Function) if node.free_symbols)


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
    applied = [
        node
        for kind in _SMOOTH
        for node in sorted(expr.atoms(kind), key=sp.default_sort_key)
        if node.free_symbols
    ]
    if not applied or not _is_smooth(expr):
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
            end = _at_end(form, expr, parameter, at_zero=at_zero)
            sign = int(sp.sign(end)) if end.is_infinite else form(end).sign()
            if not rise or sign in (0, rise):
                return sign or rise
    raise Undecided


def _at_end(form: Analysis, expr: sp.Expr, parameter: sp.Symbol, *, at_zero: bool) -> sp.Expr:
    """The limit of a real function that is smooth in a positive parameter, at 0 or at infinity."""
    near = expr if at_zero else expr.xreplace({parameter: 1 / parameter})
    with suppress(Undecided, Undefined):  # what is built of smooth functions is continuous where defined
        near = Analysis({}, derivatives=MOST_DERIVATIVES)(near).expr()
        value = Analysis({parameter: sp.S.Zero}, derivatives=MOST_DERIVATIVES)(near)
        if value.is_real() and _is_smooth(near):
            return value.expr()
    if not form.bold:
        raise Undecided
    far, x = form.far()
    with far.throughout():
        end = Asymptotics(far, x).limit(expr.xreplace({parameter: 1 / x if at_zero else x}))
    if end is sp.zoo:
        raise Undecided
    return end
