"""Limits and signs as a variable tends to +∞, by Gruntz's algorithm.

The expression is expanded in powers of its most rapidly varying part ω, with coefficients that vary more
slowly. Whether a constant coefficient vanishes, and how two exponents compare, is asked of the cell. So an
answer holds for every value of the parameters there, and a value that changes the limit gets a cell of its
own.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from typing import TypeVar

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from spiketheory.proof.algebra.function_form import FunctionForm
from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.algebra.signs import ball_sign
from spiketheory.proof.calculus.expansions import Series, SeriesArithmetic, TooShort, scaled
from spiketheory.proof.calculus.large_arguments import Remainder, at_infinity
from spiketheory.proof.calculus.smoothness import analytic_where, off_cut, real_where, substituted

Answer = TypeVar("Answer")

LENGTHS = (2, 4, 7, 12)
"""How many terms are kept, in turn, until the leading one survives."""

_REWRITTEN: dict[type, Callable[..., sp.Expr]] = {
    sp.tan: lambda u: sp.sin(u) / sp.cos(u),
    sp.cot: lambda u: sp.cos(u) / sp.sin(u),
    sp.sec: lambda u: 1 / sp.cos(u),
    sp.csc: lambda u: 1 / sp.sin(u),
    sp.asinh: lambda u: sp.log(u + sp.sqrt(u**2 + 1)),
    sp.acosh: lambda u: sp.log(u + sp.sqrt(u + 1) * sp.sqrt(u - 1)),
    sp.atanh: lambda u: (sp.log(1 + u) - sp.log(1 - u)) / 2,
    sp.erf: lambda u: 1 - sp.erfc(u),
    sp.factorial: lambda u: sp.gamma(u + 1),
    sp.binomial: lambda n, k: sp.gamma(n + 1) / sp.gamma(k + 1) / sp.gamma(n - k + 1),
}


class Asymptotics:
    """Questions about an expression with no kink, for large values of the positive `variable`."""

    def __init__(self, form: FunctionForm, variable: sp.Symbol):
        self._form, self._x = form, variable
        self._limits: dict[sp.Expr, sp.Expr] = {}
        self._leads: dict[sp.Expr, sp.Expr] = {}

    def limit(self, expr: sp.Expr) -> sp.Expr:
        """The limit. An infinite one is `zoo`, unless its leading term is real."""
        return self._limit(self._prepared(expr))

    def sign(self, expr: sp.Expr) -> int:
        """The sign that the leading term ends up with. It is 0 only if the expression itself ends up 0."""
        return self._constant_sign(self.leading(expr))

    def leading(self, expr: sp.Expr) -> sp.Expr:
        """The constant factor of the leading term, or 0 if the expression ends up 0."""
        return self._lead(self._prepared(expr))

    def _limit(self, expr: sp.Expr) -> sp.Expr:
        def read(series: Series) -> sp.Expr:
            for exponent, coefficient in series.terms:
                if (order := self._constant_sign(exponent)) >= 0:
                    return sp.S.Zero if order else self._limit(coefficient)
                if (lead := self._lead(coefficient)) != 0:
                    return self._constant_sign(lead) * sp.oo if self._is_real(lead) else sp.zoo
            if series.rest is not None and self._constant_sign(series.rest) <= 0:
                raise TooShort
            return sp.S.Zero

        if expr not in self._limits:
            self._limits[expr] = self._from_series(expr, read) if expr.has(self._x) else expr
        return self._limits[expr]

    def _lead(self, expr: sp.Expr) -> sp.Expr:
        def read(series: Series) -> sp.Expr:
            terms = self._from_first_term(series).terms
            return self._lead(terms[0][1]) if terms else sp.S.Zero

        if expr not in self._leads:
            if not expr.has(self._x):
                self._leads[expr] = sp.S.Zero if self._vanishes(expr) else expr
            else:
                self._leads[expr] = sp.S.Zero if sp.expand(expr) == 0 else self._from_series(expr, read)
        return self._leads[expr]

    def _from_series(self, expr: sp.Expr, read: Callable[[Series], Answer]) -> Answer:
        growth = self._fastest(expr)
        for length in LENGTHS:
            with suppress(TooShort):
                return read(self._expanded(expr, growth, SeriesArithmetic(length, self._constant_sign), {}))
        raise Undecided

    def _fastest(self, expr: sp.Expr) -> sp.Expr | None:
        """−log ω for the innermost of the fastest exponentials, or None if none outgrows every power."""
        growth = None
        for node in sp.postorder_traversal(expr):
            if (exponent := self._exponent(node)) is not None:
                ratio = self._limit(exponent / (sp.log(self._x) if growth is None else growth))
                if ratio.is_infinite:
                    if ratio is sp.zoo or not self._form.truth(_real(exponent)):
                        raise Undecided  # it oscillates
                    growth = exponent * sp.sign(ratio)
        return growth

    def _exponent(self, node: sp.Basic) -> sp.Expr | None:
        """The logarithm of an exponential, or of a power whose exponent varies."""
        if isinstance(node, sp.exp | sp.Pow) and node.exp.has(self._x):
            return node.exp * sp.log(node.base)
        return None

    def _expanded(
        self,
        expr: sp.Expr,
        growth: sp.Expr | None,
        arithmetic: SeriesArithmetic,
        known: dict[sp.Expr, Series],
    ) -> Series:
        """The series in ω = exp(−growth).

        With no `growth`, ω is 1/x, and x in a coefficient then means log x.
        """
        if expr in known:
            return known[expr]
        x, of = self._x, partial(self._expanded, growth=growth, arithmetic=arithmetic, known=known)
        log_omega = -(x if growth is None else growth)
        if expr == x and growth is None:
            found = Series(((sp.S.NegativeOne, sp.S.One),))
        elif expr == x or not expr.has(x):
            found = arithmetic.of([(sp.S.Zero, expr)])
        elif expr.is_Add:
            found = arithmetic.sum(map(of, expr.args))
        elif expr.is_Mul:
            found = reduce(arithmetic.product, map(of, expr.args))
        elif (exponent := self._exponent(expr)) is not None:
            constant, small = self._split(of(exponent))
            power = self._limit(constant / log_omega) if constant.has(x) else sp.S.Zero
            rest = sp.exp(sp.expand_mul(constant - power * log_omega))
            found = scaled(arithmetic.composed(lambda n: 1 / sp.factorial(n), small), power, rest)
        elif expr.is_Pow or isinstance(expr, sp.log):
            found = self._power_or_log(expr, of(expr.args[0]), log_omega, arithmetic)
        else:
            found = self._taylor(expr, of(expr.args[-1]), arithmetic)
        known[expr] = found
        return found

    def _power_or_log(
        self, node: sp.Expr, base: Series, log_omega: sp.Expr, arithmetic: SeriesArithmetic
    ) -> Series:
        if node.is_Pow and node.exp.is_Integer and 0 < node.exp < 9:
            return reduce(arithmetic.product, [base] * int(node.exp))
        if not (base := self._from_first_term(base)).terms:
            if not node.is_Pow or self._constant_sign(node.exp) < 0:
                raise Undefined
            return arithmetic.of([(sp.S.Zero, sp.Integer(1 - self._constant_sign(node.exp)))])
        order, first = base.terms[0]
        small = scaled(Series(base.terms[1:], base.rest), -order, 1 / first)
        if not (node.is_Pow and node.exp.is_integer):  # the base must not wind across the cut
            lead = self._lead(first)
            if not (self._form.truth(off_cut(lead)) or self._form.truth(_real(node.args[0]))):
                raise Undecided
        if node.is_Pow:
            binomials = arithmetic.composed(lambda n: sp.ff(node.exp, n) / sp.factorial(n), small)
            return scaled(binomials, order * node.exp, first**node.exp)
        start = sp.log(first) + order * log_omega
        return arithmetic.composed(lambda n: sp.Rational((-1) ** (n + 1), n) if n else start, small)

    def _taylor(self, node: sp.Expr, argument: Series, arithmetic: SeriesArithmetic) -> Series:
        """A function whose argument tends to a point at which it is analytic, or at least
        has an expansion.
        """
        centre, small = self._split(argument)
        function = node.func(*node.args[:-1], _Z)
        if small == Series(()):
            return arithmetic.of([(sp.S.Zero, function.xreplace({_Z: centre}))])
        if isinstance(node, Remainder):
            if self._lead(centre) != 0:
                raise Undecided
            return arithmetic.composed(node.coefficient, small)
        end = {_Z: self._limit(centre)}
        if isinstance(node, sp.polylog) and (node.args[0] - 1).is_positive and centre == 1:
            hoelder = min(node.args[0] - 1, sp.S.One) / 2
            return arithmetic.of(
                [(sp.S.Zero, sp.zeta(node.args[0]))], [hoelder * (small.terms or [(small.rest,)])[0][0]]
            )
        if end[_Z].is_infinite or not self._form.truth(substituted(analytic_where(function, _Z), end)):
            raise Undecided

        def coefficient(n: int) -> sp.Expr:
            value = function.diff(_Z, n).xreplace({_Z: centre}) / sp.factorial(n)
            if value.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.Derivative, sp.Subs):
                raise Undecided
            return value

        may_hide_a_pole = isinstance(node, sp.gamma | sp.zeta | sp.polygamma) and not end[_Z].is_Rational
        if may_hide_a_pole and self._constant_sign(end[_Z] - int(node.func is sp.zeta)) <= 0:
            raise Undecided
        return arithmetic.composed(coefficient, small)

    def _split(self, series: Series) -> tuple[sp.Expr, Series]:
        """The term that is free of ω, and the small rest, of a series that does not grow."""
        orders = [self._constant_sign(exponent) for exponent, _ in series.terms]
        if any(order < 0 and self._lead(c) != 0 for order, (_, c) in zip(orders, series.terms, strict=True)):
            raise Undecided
        if series.rest is not None and self._constant_sign(series.rest) <= 0:
            raise TooShort
        constant = series.terms[orders.index(0)][1] if 0 in orders else sp.S.Zero
        return constant, Series(series.terms[len(orders) - orders.count(1) :], series.rest)

    def _from_first_term(self, series: Series) -> Series:
        """Without the leading terms whose coefficients vanish."""
        for index, (_, coefficient) in enumerate(series.terms):
            if self._lead(coefficient) != 0:
                return Series(series.terms[index:], series.rest)
        if series.rest is not None:
            raise TooShort
        return Series(())

    def _prepared(self, expr: sp.Expr) -> sp.Expr:
        """The same function, in which only exp, log and powers take an argument that grows."""
        if not expr.args or not expr.has(self._x):
            return expr
        if not (expr.is_Add or expr.is_Mul or expr.is_Pow or isinstance(expr, sp.Function)):
            raise Undecided
        expr = expr.func(*map(self._prepared, expr.args))
        if isinstance(expr, HyperbolicFunction):
            return expr.rewrite(sp.exp, deep=False)
        if expr.func in _REWRITTEN:
            return self._prepared(_REWRITTEN[expr.func](*expr.args))
        if not isinstance(expr, sp.Function) or isinstance(expr, sp.exp | sp.log | Remainder):
            return expr
        if any(part.has(self._x) for part in expr.args[:-1]):
            raise Undecided
        end = self._limit(u := expr.args[-1])
        if isinstance(expr, sp.gamma) and end.is_Integer and -20 < end <= 0:
            return sp.gamma(u + 1 - end) / sp.Mul(*(u + n for n in range(1 - end)))
        if isinstance(expr, sp.asin | sp.acos) and end in (1, -1) and self._form.truth(real_where(expr)):
            angle = end * (sp.pi / 2 - sp.asin(sp.sqrt(1 - u**2)))
            return angle if isinstance(expr, sp.asin) else sp.pi / 2 - angle
        if not end.is_infinite:
            return expr
        if end is sp.zoo or not self._form.truth(_real(u)):
            raise Undecided
        return at_infinity(expr, int(sp.sign(end)))

    def _constant_sign(self, constant: sp.Expr) -> int:
        if constant.is_Rational:
            return int(sp.sign(constant))
        if constant.is_infinite or not self._is_real(constant):
            raise Undecided
        if constant.is_number and (sign := ball_sign(constant)):
            return sign
        parts = self._form.parts(self._form(constant))
        if parts is None:
            raise Undecided
        return parts[0].sign()

    def _is_real(self, constant: sp.Expr) -> bool:
        if self._form.truth(real_where(constant)):
            return True
        parts = self._form.parts(self._form(constant))
        return parts is not None and parts[1].is_zero()

    def _vanishes(self, constant: sp.Expr) -> bool:
        if constant.is_Rational or (constant.is_number and ball_sign(sp.Abs(constant, evaluate=False))):
            return bool(constant == 0)
        if constant.is_Mul:
            return any(map(self._vanishes, constant.args))
        return not isinstance(constant, sp.exp) and self._form.truth(sp.Eq(constant, 0, evaluate=False))


_Z = sp.Dummy("z")


def _real(expr: sp.Expr) -> sp.Basic:
    """Where a prepared expression is real. The two asymptotic series are, since their arguments were."""
    return real_where(expr.replace(lambda node: isinstance(node, Remainder), lambda _: sp.S.One))
