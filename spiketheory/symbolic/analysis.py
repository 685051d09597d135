"""The normal form with analysis: complex roots, inverse functions, series, integrals and monotonicity."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache

import sympy as sp
from sympy.series.gruntz import gruntz

from spiketheory.symbolic.integration import integral
from spiketheory.symbolic.normal_form import NormalForm
from spiketheory.symbolic.program import ordered_symbols
from spiketheory.symbolic.summation import series
from spiketheory.symbolic.tower import Element, Polynomial, Undecided, Undefined, ball_sign

MOST_DERIVATIVES = 5
LARGEST_ARGUMENT = 1000
"""A special function is worked out exactly at rational numbers up to this size."""

_SMOOTH = (sp.log, sp.atan, sp.erfc, sp.exp)
_LOGARITHMIC = {
    sp.asinh: lambda x: sp.log(x + sp.sqrt(x**2 + 1)),
    sp.acosh: lambda x: sp.log(x + sp.sqrt(x + 1) * sp.sqrt(x - 1)),
    sp.atanh: lambda x: (sp.log(1 + x) - sp.log(1 - x)) / 2,
}


class Analysis(NormalForm):
    """What the prover computes in. If `bold`, it also takes steps whose time has no bound."""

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

    def _function(self, expr: sp.Function) -> Element:
        if isinstance(expr, sp.factorial):
            return self._gamma(self(expr.args[0] + 1))
        if isinstance(expr, sp.gamma):
            return self._gamma(self(expr.args[0]))
        if isinstance(expr, sp.binomial):
            return self._binomial(*map(self, expr.args))
        if isinstance(expr, sp.re | sp.im | sp.conjugate | sp.Abs | sp.arg):
            value = self(expr.args[0])
            if (parts := self.parts(value)) and (isinstance(expr, sp.arg) or not value.is_real()):
                return self._of_parts(expr.func, *parts)
        if expr.func in (sp.atan, sp.atan2, sp.asin, sp.acos, *_LOGARITHMIC):
            arguments = [self(argument) for argument in expr.args]
            if all(a.is_real() for a in arguments) and (inverse := self._inverse(expr, *arguments)):
                return inverse
        if isinstance(expr, sp.erfc) and (x := self(expr.args[0])).num.leading_coefficient() < 0:
            return self(sp.Integer(2)) - self._opaque(sp.erfc, -x, real=x.is_real(), sign=x.is_real() or None)
        if isinstance(expr, sp.zeta | sp.polylog | sp.besseli | sp.besselj | sp.besselk | sp.polygamma):
            return self._special(expr)
        return super()._function(expr)

    def _of_parts(self, function: type, x: Element, y: Element) -> Element:
        if function is sp.Abs:
            return self._root(x * x + y * y, 2)
        if function is sp.arg:
            return self._angle(y, x)
        return x if function is sp.re else y if function is sp.im else x - self(sp.I) * y

    def _inverse(self, expr: sp.Function, x: Element, *others: Element) -> Element | None:
        """An inverse function of real numbers, as a logarithm or an arctangent."""
        one = self(sp.S.One)
        if expr.func in _LOGARITHMIC:
            return self(_LOGARITHMIC[expr.func](x.expr()))
        if isinstance(expr, sp.atan | sp.atan2):
            return self._angle(x, *(others or [one]))
        if (one - x * x).sign() < 0:
            return None
        angle = self._angle(x, self._root(one - x * x, 2))
        return angle if isinstance(expr, sp.asin) else self(sp.pi / 2) - angle

    def _angle(self, y: Element, x: Element) -> Element:
        """The argument of x + iy, in (−π, π]."""
        across, up = x.sign(), y.sign()
        if not across and not up:
            raise Undefined
        if not across or not up:
            return self(up * sp.pi / 2 if up else sp.pi * int(across < 0))
        slope = self(sp.Integer(across * up)) * y * x**-1
        known = sp.atan(slope.expr())
        acute = self._opaque(sp.atan, slope, real=True, sign=1) if known.has(sp.atan) else self(known)
        return self(sp.Integer(up)) * (acute if across > 0 else self(sp.pi) - acute)

    def _gamma(self, x: Element) -> Element:
        if _is_small(x.expr()) and not (known := sp.gamma(x.expr())).has(sp.gamma):
            return self(known)
        if not x.is_real() or (x.sign() <= 0 and not _is_small(x.expr())):
            raise Undecided
        for (earlier,), value in self._applied.get(sp.gamma, []):
            if (steps := (x - earlier).expr()).is_Integer and _is_small(steps):
                return value * self(sp.rf(earlier.expr(), steps))
        return self._opaque(sp.gamma, x, real=True, sign=1 if x.sign() > 0 else None)

    def _binomial(self, n: Element, k: Element) -> Element:
        if (count := k.expr()).is_Integer and _is_small(count):
            return self(sp.ff(n.expr(), count) / sp.factorial(count) if count >= 0 else sp.S.Zero)
        one = self(sp.S.One)
        try:
            return self._gamma(n + one) * (self._gamma(k + one) * self._gamma(n - k + one)) ** -1
        except Undefined:  # a pole of the denominator is a zero
            raise Undecided from None

    def _special(self, expr: sp.Function) -> Element:
        arguments = [self(argument) for argument in expr.args]
        order = arguments[0].expr()
        if all(_is_small(argument.expr()) for argument in arguments):
            known = sp.expand_func(expr.func(*(argument.expr() for argument in arguments)))
            if not known.has(expr.func, sp.exp_polar):
                return self(known)
        entire = isinstance(expr, sp.besseli | sp.besselj) and order.is_Integer
        if entire or (
            isinstance(expr, sp.polylog | sp.zeta) and not expr.args[2:] and (order - 1).is_positive
        ):
            return self._opaque(expr.func, *arguments, real=entire and arguments[1].is_real())
        return super()._function(expr)

    def _root(self, value: Element, degree: int) -> Element:
        if value.is_real():
            if degree > 2 and value.sign() < 0:
                return self._turn(sp.Rational(1, degree)) * super()._root(-value, degree)
            return super()._root(value, degree)
        if (parts := self._workable_parts(value)) is None:
            return super()._root(value, degree)
        x, y = parts
        if y.sign() == 0:
            return self._root(x, degree)
        if degree > 2:
            return super()._root(x + self(sp.I) * y, degree)
        half = self(sp.S.Half)
        real = self._root(half * (self._root(x * x + y * y, 2) + x), 2)
        return real + self(sp.I) * half * y * real**-1

    def _log(self, value: Element) -> Element:
        if value.is_real() or (parts := self._workable_parts(value)) is None:
            return super()._log(value)
        x, y = parts
        return self(sp.S.Half) * super()._log(x * x + y * y) + self(sp.I) * self._angle(y, x)

    def _workable_parts(self, value: Element) -> tuple[Element, Element] | None:
        """Roots and logarithms in real terms decide branches, but can swell far beyond the opaque ones."""
        return self.parts(value) if self.bold or value.expr().is_number else None

    def _known_exp(self, multiple: sp.Rational, term: sp.Expr) -> Element | None:
        if term == sp.I * sp.pi and multiple.q <= 120:
            return self._turn(multiple)
        if isinstance(angle := term / sp.I, sp.atan):
            return self._power((1 + sp.I * angle.args[0]) / sp.sqrt(1 + angle.args[0] ** 2), multiple)
        if self.bold and angle.free_symbols and angle.is_real and multiple.q <= 12:
            with suppress(Undecided):
                return self._on_half_circle(self(angle / multiple.q)) ** int(multiple.p)
        return super()._known_exp(multiple, term)

    def _on_half_circle(self, angle: Element) -> Element:
        """exp(i angle) by the tangent of half the angle, which is real and has a sign, if 0 < |angle| < π."""
        one, side = self(sp.S.One), self(sp.Integer(angle.sign()))
        if not angle.sign() or (self(sp.pi) - side * angle).sign() <= 0:
            raise Undecided
        tangent = self._opaque(sp.tan, self(sp.S.Half) * side * angle, real=True, sign=1)
        with suppress(Undecided):
            self.tower.assume(one - tangent, (self(sp.pi / 2) - side * angle).sign())
        return (one + self(sp.I) * side * tangent) ** 2 * (one + tangent * tangent) ** -1

    def _turn(self, fraction: sp.Rational) -> Element:
        """exp(iπ fraction), in square roots or as a power of a root of unity."""
        known = sp.cos(sp.pi * fraction) + sp.I * sp.sin(sp.pi * fraction)
        if not known.has(sp.cos, sp.sin):
            return self(known)
        terms = sp.cyclotomic_poly(2 * fraction.q, polys=True).terms()
        root = self._opaque(
            sp.exp,
            self(sp.I * sp.pi / fraction.q),
            real=False,
            relation=lambda y: sum(int(c) * y**n for (n,), c in terms),
        )
        return root ** int(fraction.p % (2 * fraction.q))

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


def _is_small(value: sp.Expr) -> bool:
    return bool(value.is_Rational and abs(value) <= LARGEST_ARGUMENT)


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
    if all(isinstance(term, sp.log) and n.is_Integer and _is_small(n) for term, n in terms.items()):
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
