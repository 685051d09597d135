"""Hypergeometric series. SymPy guesses a closed form, and it counts once it is proved to be the sum."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

import sympy as sp

from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.calculus.asymptotics import Asymptotics
from spiketheory.proof.calculus.local_form import LocalForm
from spiketheory.proof.calculus.polynomials import affine, defined, linear_factors
from spiketheory.proof.calculus.smoothness import analytic_where, substituted

LATEST_START = 200
_T = sp.Dummy("t")

Shifts = tuple[sp.Expr, ...]


@dataclass
class TermRatio:
    """The quotient of consecutive terms, x Π(k + a)/Π(k + b), which holds from the index `start` on."""

    x: sp.Expr = sp.S.One
    above: list[sp.Expr] = field(default_factory=list)
    below: list[sp.Expr] = field(default_factory=list)
    start: int = 1

    @classmethod
    def of(cls, form: LocalForm, term: sp.Expr, k: sp.Symbol, at: Mapping[sp.Symbol, sp.Expr] = {}) -> Self:
        """For a term that is a product of powers, factorials and polynomials, with some
        symbols `at` values.
        """
        ratio = cls()
        for factor in sp.Mul.make_args(term):
            base, power = factor.as_base_exp()
            if base.has(k) and factor.has(*at):
                raise Undecided  # the ratio might not converge uniformly as those symbols move
            if factor.has(k):
                ratio._include(form, base.xreplace(at), power.xreplace(at), k)
        return ratio

    def converges_strictly(self, form: LocalForm) -> bool:
        """Whether the ratio tends to less than 1 in size."""
        if len(self.above) != len(self.below):
            return len(self.above) < len(self.below)
        return form.truth(sp.Lt(sp.Abs(self.x, evaluate=False), 1, evaluate=False))

    def converges(self, form: LocalForm) -> bool:
        """By the ratio test, and on the unit circle by Gauss's."""
        if self.converges_strictly(form):
            return True
        if len(self.above) > len(self.below) or form.truth(
            sp.Gt(sp.Abs(self.x, evaluate=False), 1, evaluate=False)
        ):
            return False
        decay = sum(self.below) - sum(self.above) - int(form.truth(sp.Eq(self.x, 1, evaluate=False)))
        return form(sp.S(decay)).sign() > 0

    def _include(self, form: LocalForm, base: sp.Expr, power: sp.Expr, k: sp.Symbol) -> None:
        """Multiply the term by one more factor."""
        if not base.has(k):
            slope, offset = affine(power, k)
            self.x *= base**slope
            if form.tower.vanishes(form(base).num):
                self._beyond(form, offset / slope)
        elif not power.is_Integer:
            raise Undecided
        elif isinstance(base, sp.binomial) and not base.args[0].has(k) and power > 0:
            slope, offset = affine(base.args[1], k)
            if slope != 1 or not offset.is_Integer:
                raise Undecided
            self._beyond(form, offset)
            self.x *= (-1) ** power
            self._extend([offset - base.args[0]], [offset + 1], power)
        elif isinstance(base, sp.binomial):
            n, m = base.args
            for argument, sign in ((n, 1), (m, -1), (n - m, -1)):
                self._gamma(form, argument + 1, k, sign * power)
        elif isinstance(base, sp.factorial | sp.gamma):
            self._gamma(form, base.args[0] + int(isinstance(base, sp.factorial)), k, power)
        else:
            for root, count in linear_factors(form, base, k)[1]:
                self._beyond(form, -root)
                self._extend([1 - root], [-root], count * power)

    def _gamma(self, form: LocalForm, argument: sp.Expr, k: sp.Symbol, power: sp.Expr) -> None:
        slope, offset = affine(argument, k)
        if not (slope.is_Integer and 0 <= slope <= 12):
            raise Undecided
        if slope:
            self._beyond(form, offset / slope)
        self.x *= slope ** (slope * power)
        self._extend([(offset + j) / slope for j in range(slope)], [], power)

    def _extend(self, above: Iterable[sp.Expr], below: Iterable[sp.Expr], power: sp.Expr) -> None:
        self.above += list(above if power > 0 else below) * abs(int(power))
        self.below += list(below if power > 0 else above) * abs(int(power))

    def _beyond(self, form: LocalForm, offset: sp.Expr) -> None:
        """Start where k + offset is at least 1, and so has no zero left to pass."""
        value = form(offset)
        if value.expr().is_Rational and value.expr() > -LATEST_START:
            self.start = max(self.start, int(sp.ceiling(-value.expr())) + 1)
        elif form(offset + self.start).sign() <= 0:
            raise Undecided
        elif (
            form.tower.try_sign(form(offset + self.start - 1).num) is None
            or form(offset + self.start - 1).sign() < 0
        ):
            self.start += 1


def normalised_sum(form: LocalForm, ratio: TermRatio) -> sp.Expr:
    """The sum of a convergent series from the index `ratio.start` on, over its term there."""
    above, below = ([form(c + ratio.start).expr() for c in side] for side in (ratio.above, ratio.below))
    for shift in list(above):
        if shift in below:
            above.remove(shift)
            below.remove(shift)
    shifts, x = (tuple(above), tuple(below)), form(ratio.x).expr()
    guess, strictly = _guess(*shifts), ratio.converges_strictly(form)
    if form(x).is_real() and not sp.Tuple(*above, *below).free_symbols:
        reach = sp.oo if len(above) < len(below) else sp.S.One
        proved = _solves_on_axis(guess, *shifts, sp.Integer(form(x).sign()), reach)
    else:
        proved = _solves(form, guess, *shifts, x, sp.S.One)
    if not proved:
        raise Undecided
    if form.truth(
        substituted(analytic_where(guess, _T) if not strictly or not form(x).is_real() else sp.true, {_T: x})
    ):
        with suppress(Undefined):
            form(value := guess.xreplace({_T: x}))
            return value
    near, far = form.far()  # on the circle of convergence, by Abel's theorem
    with near.throughout():
        return defined(form, Asymptotics(near, far).limit(guess.xreplace({_T: x * (1 - 1 / far)})))


@lru_cache(maxsize=256)
def _guess(above: Shifts, below: Shifts) -> sp.Expr:
    if len(above) > 5 or any(c.is_number and not (c.is_Rational and abs(c) < 30) for c in (*above, *below)):
        raise Undecided
    found = sp.hyperexpand(sp.hyper([*above, 1], below, _T)).replace(sp.exp_polar, sp.exp)
    if found.has(sp.hyper, sp.lerchphi, sp.polar_lift, sp.zoo, sp.nan):
        raise Undecided
    return found


@lru_cache(maxsize=256)
def _solves_on_axis(guess: sp.Expr, above: Shifts, below: Shifts, side: sp.Expr, reach: sp.Expr) -> bool:
    """The proof for numeric parameters, which every cell shares."""
    try:
        return _solves(LocalForm({}), guess, above, below, side, reach)
    except Undecided:
        return False


def _solves(
    form: LocalForm, guess: sp.Expr, above: Shifts, below: Shifts, direction: sp.Expr, reach: sp.Expr
) -> bool:
    """Whether the guess is the sum at t = direction * s, for 0 < s < reach.

    With θ = t d/dt, the sum F solves Π(θ + b − 1) F = Π(b − 1) + t Π(θ + a) F. Two solutions differ by one
    that behaves like t^(1 − b) at 0. So if every b is at least 1, only one analytic solution tends to 1
    there.
    """

    def applied(shifts: Iterable[sp.Expr]) -> sp.Expr:
        f = guess
        for shift in shifts:
            f = sp.expand_func(_T * f.diff(_T) + shift * f)
        return f

    if any(form(b - 1).sign() < 0 for b in below):
        return False
    residual = applied(b - 1 for b in below) - sp.Mul(*(b - 1 for b in below)) - _T * applied(above)
    inside, s = form.between(sp.S.Zero, reach)
    near, far = form.far()
    try:
        with inside.throughout():
            along = substituted(guess, {_T: direction * s})
            inside(along)
            if not (
                inside.truth(analytic_where(along, s))
                and inside(residual.xreplace({_T: direction * s})).is_zero()
            ):
                return False
        with near.throughout():
            start = Asymptotics(near, far).limit(guess.xreplace({_T: direction / far}))
    except Undefined:
        return False
    return not start.is_infinite and form(start - 1).is_zero()
