"""Proved bounds on a function over a whole tail, and so on its integral and its sum there."""

from contextlib import suppress
from functools import lru_cache, reduce
from typing import NamedTuple

import sympy as sp
from flint import acb, arb
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Ball
from spiketheory.arithmetic.partial_values import Provided
from spiketheory.errors import PrecisionError
from spiketheory.proof.algebra.generators import Undecided
from spiketheory.proof.calculus.smoothness import analytic_where, derivative

Y = sp.Dummy("y", positive=True)
"""The variable of every tail."""

DEEPEST = 40
_UNIT = arb(0.5, 0.5)
_BOUNDED = {sp.sin: 1, sp.cos: 1, sp.tanh: 1, sp.erf: 1, sp.sign: 1, sp.atan: 2, sp.Si: 2, sp.erfc: 2}
_SIGNS = {"<": (-1,), "<=": (-1,), ">": (1,), ">=": (1,), "==": (), "!=": (-1, 1)}


class Size(NamedTuple):
    """At every point of the tail, the function lies in ``factor * exp(exponent)``, for a
    real exponent in Y.
    """

    factor: Ball
    exponent: sp.Expr = sp.S.Zero


class Tail:
    """Functions of `Y` from `start` on. A method raises `PrecisionError` if it cannot prove its answer."""

    def __init__(self, start: int):
        self._start, self._depth = {Y: sp.Integer(start)}, 0
        self._known: dict[sp.Expr, Size] = {}

    def integral_bound(self, f: sp.Expr) -> arb:
        """A bound on ∫ |f|, and on Σ |f(k)| over the integers after the start.

        Its majorant falls like Y^(−s).
        """
        if f.is_Add:
            with suppress(PrecisionError):
                return sum(map(self.integral_bound, f.args), arb(0))
        factor, exponent = self.size(f)
        if factor.is_zero():
            return arb(0)
        for excess in (sp.S.One, sp.Rational(1, 8), sp.Rational(1, 1000)):
            if self._falls(exponent + (1 + excess) * sp.log(Y)):
                return (abs(factor) * self._at_start(sp.log(Y / excess) + exponent).exp()).abs_upper()
        raise PrecisionError("no integrable bound on a tail was found")

    def vanishes(self, f: sp.Expr) -> bool:
        """Whether f is shown to tend to 0."""
        return self._falls(self.size(f).exponent + sp.log(Y) / 1000)

    def size(self, f: sp.Expr) -> Size:
        """An enclosure over the whole tail, on which f is thereby shown to be defined."""
        if f not in self._known:
            if self._depth > DEEPEST:
                raise _unbounded()
            self._depth += 1
            try:
                found = self._size(f)
            finally:
                self._depth -= 1
            if not found.factor.is_finite():
                raise _unbounded()
            self._known[f] = found
        return self._known[f]

    def _size(self, f: sp.Expr) -> Size:
        if not f.has(Y):
            return Size(balls.constant(f))
        if f == Y or (isinstance(f, sp.log) and _is_iterated_log(f) and self._at_start(f) > 0):
            return Size(arb(1), sp.log(f))
        if isinstance(f, Provided):
            return [self.size(part) for part in f.args][0]  # noqa: RUF015
        if f.is_Add:
            with suppress(PrecisionError):
                if not (total := self._sum([self.size(term) for term in f.args])).factor.contains(0):
                    return total
            if (factored := sp.factor_terms(f)).is_Mul and sum(part.has(Y) for part in factored.args) > 1:
                with suppress(PrecisionError):
                    return self.size(factored)
            with suppress(PrecisionError, Undecided):
                return self._by_taylor(f)
            return self._sum([self.size(term) for term in f.args])
        if f.is_Mul:
            return reduce(
                lambda a, b: Size(a.factor * b.factor, a.exponent + b.exponent), map(self.size, f.args)
            )
        if isinstance(f, sp.exp | sp.Pow):
            return self._exp(f.exp * sp.log(f.base)) if f.exp.has(Y) or not f.exp.is_real else self._power(f)
        if isinstance(f, sp.log):
            return self._log(f.args[0])
        if isinstance(f, sp.Piecewise):
            return self.size(next((value for value, holds in f.args if self._holds(holds)), sp.nan))
        if isinstance(f, sp.Max | sp.Min):
            larger = sp.Gt if isinstance(f, sp.Max) else sp.Lt
            return self.size(
                reduce(lambda a, b: a if self._holds(larger(a, b, evaluate=False)) else b, f.args)
            )
        if isinstance(f, sp.factorial | sp.binomial):
            return self.size(f.rewrite(sp.gamma, deep=False))
        return self._function(f)

    def _function(self, f: sp.Expr) -> Size:
        if not isinstance(f, sp.Function) or any(part.has(Y) for part in f.args[:-1]):
            raise _unbounded()
        factor, exponent = argument = self.size(u := f.args[-1])
        is_real = isinstance(factor, arb)
        if isinstance(f, sp.Abs):
            return Size(abs(factor), exponent)
        if isinstance(f, sp.floor | sp.ceiling) and is_real:
            return self._sum([argument, Size(_UNIT if isinstance(f, sp.ceiling) else -_UNIT)])
        if self._falls(exponent):
            z = sp.Dummy()
            g, span = f.func(*f.args[:-1], z), self._span(argument)
            if exponent.has(Y) and g.xreplace({z: 0}) == 0 and not g.diff(z).has(sp.Derivative):
                return Size(
                    factor * balls.program(g.diff(z), [z])(span), exponent
                )  # by the mean value theorem
            return Size(balls.program(g, [z])(span))
        if isinstance(f, sp.gamma) and (rate := u.diff(Y)).is_positive and not rate.has(Y):
            return self._stirling(rate, sp.expand(u - rate * Y))
        if isinstance(f, sp.erfc) and is_real and factor > 0:
            return Size(_UNIT, -(u**2))
        if isinstance(f, sp.airyai) and is_real and factor > 0:
            return Size(_UNIT, -2 * u ** sp.Rational(3, 2) / 3)
        if is_real and (
            f.func in _BOUNDED or (isinstance(f, sp.besselj) and f.args[0].is_nonnegative and factor > 0)
        ):
            return Size(arb(0, _BOUNDED.get(f.func, 1)))
        if isinstance(f, HyperbolicFunction | sp.asinh | sp.acosh):
            return self.size(f.rewrite(sp.exp if isinstance(f, HyperbolicFunction) else sp.log, deep=False))
        raise _unbounded()

    def _sum(self, sizes: list[Size]) -> Size:
        """In units of the term that grows fastest, against which each other one must fall."""
        sizes = [size for size in sizes if not size.factor.is_zero()] or [Size(arb(0))]
        unit = max((size.exponent for size in sizes), key=lambda e: self._at_start(_log_slope(e)).mid())
        ratios = [Size(size.factor, size.exponent - unit) for size in sizes]
        if not all(self._falls(ratio.exponent) for ratio in ratios):
            raise _unbounded()
        return Size(sum(map(self._span, ratios)), unit)

    def _by_taylor(self, f: sp.Expr) -> Size:
        """Terms that cancel as t = 1/Y tends to 0, by the first derivative in t that does
        not vanish there.
        """
        t, span = sp.Dummy(real=True), _UNIT * self._at_start(1 / Y)
        g = f.xreplace({Y: 1 / t})

        def on_span(expr: sp.Basic) -> Ball:
            return balls.program(expr, [t])(span)

        for order in range(6):
            if not (
                on_span(analytic_where(g, t)) is True
                and isinstance(value := on_span(g), arb)
                and value.is_finite()
            ):
                break
            if g.xreplace({t: 0}) != 0:
                return Size(value / arb.fac_ui(order), -order * sp.log(Y))
            g = derivative(g, t)
        raise _unbounded()

    def _power(self, power: sp.Pow) -> Size:
        factor, exponent = self.size(power.base)
        z = sp.Dummy()
        return Size(balls.program(z**power.exp, [z])(factor), power.exp * exponent)

    def _exp(self, u: sp.Expr) -> Size:
        with suppress(PrecisionError):
            if self._falls((size := self.size(u)).exponent):
                return Size(self._span(size).exp())
        real, turn = sp.expand_mul(u).as_independent(sp.I, as_Add=True) if u.has(sp.I) else (u, sp.S.Zero)
        if not all(isinstance(self.size(part).factor, arb) for part in (real, sp.expand_mul(turn / sp.I))):
            raise _unbounded()
        return Size(arb(1) if turn == 0 else acb(arb(0, 1), arb(0, 1)), real)

    def _log(self, u: sp.Expr) -> Size:
        with suppress(PrecisionError):
            above, below = sp.together(u - 1).as_numer_denom()
            excess = self.size(above.expand() / below)
            if excess.exponent.has(Y) and self._falls(excess.exponent) and abs(self._span(excess)) < 1:
                return Size(excess.factor / (1 + self._span(excess)), excess.exponent)
        factor, exponent = self.size(u)
        if not (isinstance(factor, arb) and factor > 0):
            raise _unbounded()
        return self._sum([Size(factor.log()), self.size(exponent)])

    def _stirling(self, rate: sp.Expr, shift: sp.Expr) -> Size:
        """Γ(rate Y + shift), with an exponent in log Y alone, so that those of a quotient cancel."""
        b, t = balls.constant(shift), _UNIT * self._at_start(shift / (rate * Y))
        if not (isinstance(b, arb) and (least := self._at_start(rate * Y + shift)) > 1):
            raise _unbounded()
        logarithm = (b + (b - 0.5) * t) / (1 + t) - b + _UNIT / (12 * least)
        exponent = sp.expand_mul((rate * Y + shift - sp.S.Half) * (sp.log(rate) + sp.log(Y)) - rate * Y)
        return Size((2 * arb.pi()).sqrt() * logarithm.exp(), exponent)

    def _holds(self, condition: sp.Basic) -> bool:
        if isinstance(condition, sp.And | sp.Or):
            return (all if isinstance(condition, sp.And) else any)(map(self._holds, condition.args))
        if not condition.is_Relational:
            return bool(condition == sp.true)
        gap = self.size(condition.lhs - condition.rhs).factor
        if not isinstance(gap, arb) or gap.contains(0):
            raise _unbounded()
        return (1 if gap > 0 else -1) in _SIGNS[condition.rel_op]

    def _span(self, size: Size) -> Ball:
        """All the values of a function whose exponent falls."""
        return size.factor * self._at_start(size.exponent).exp() * (_UNIT if size.exponent.has(Y) else 1)

    def _falls(self, exponent: sp.Expr) -> bool:
        """Whether it is shown never to rise."""
        if not self._at_start(slope := _log_slope(exponent)) <= 0:
            return False
        with suppress(PrecisionError):
            return bool(self.size(slope).factor <= 0)
        return False

    def _at_start(self, expr: sp.Expr) -> arb:
        return balls.enclosure(expr, self._start).real


@lru_cache(maxsize=4096)
def _log_slope(exponent: sp.Expr) -> sp.Expr:
    """The derivative in log Y."""
    if exponent.has(sp.Piecewise, sp.floor, sp.ceiling, sp.sign, sp.Abs, sp.Max, sp.Min):
        raise _unbounded()
    return sp.expand_mul(Y * exponent.diff(Y))


def _is_iterated_log(f: sp.Expr) -> bool:
    return f == Y or (isinstance(f, sp.log) and _is_iterated_log(f.args[0]))


def _unbounded() -> PrecisionError:
    return PrecisionError("no bound on a tail was found")
