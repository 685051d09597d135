"""Definite integrals whose closed forms are known, each with the conditions under which it holds."""

from collections import defaultdict
from contextlib import suppress
from itertools import product

import sympy as sp

from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.calculus.integrals.residues import ArcsineIntegral
from spiketheory.proof.calculus.local_form import LocalForm
from spiketheory.proof.calculus.polynomials import coefficients

X = sp.Dummy("x", real=True)


class IntegralTable:
    """Integrals in `X` over one open interval, on one cell."""

    def __init__(self, form: LocalForm, lower: sp.Expr, upper: sp.Expr):
        self.form, self.lower, self.upper = form, lower, upper

    def of(self, f: sp.Expr) -> sp.Expr:
        """The integral of one product."""
        form = self.form
        scale, rest = f.as_independent(X, as_Add=False)
        if form(scale).is_zero() and rest.is_polynomial(X):
            return sp.S.Zero
        if any(not power.exp.is_Integer and power.base == X - self.lower for power in rest.atoms(sp.Pow)):
            with suppress(Undecided):
                return form.by_rule("Euler's integrals", scale * self._euler(rest))
        if rest.atoms(sp.exp):
            name, rule = "reduction to the Gaussian integral", self._exponential
        elif rest.has(sp.besselj):
            name, rule = "Weber's integral", self._weber
        elif self.lower.is_infinite or self.upper.is_infinite:
            name, rule = "Dirichlet's integrals", self._dirichlet
        elif rest.is_polynomial(X):
            name, rule = "the integral of a polynomial", self._polynomial
        else:
            name, rule = "residues", ArcsineIntegral(form, X, self.lower, self.upper).of
        try:
            return form.by_rule(name, scale * rule(rest))
        except Undefined:
            raise Undecided if form.tower.vanishes(form(scale).num) else Undefined from None

    def _polynomial(self, f: sp.Expr) -> sp.Expr:
        terms = enumerate(coefficients(f, X), 1)
        return sp.Add(*(c * (self.upper**n - self.lower**n) / n for n, c in terms))

    def _euler(self, f: sp.Expr) -> sp.Expr:
        """Powers of the distances to the ends, by the beta function, or one and an exponential, by gamma."""
        a, b, rate, scale = sp.S.One, sp.S.One, sp.S.Zero, sp.S.One
        for base, power in (factor.as_base_exp() for factor in sp.Mul.make_args(f)):
            if base == sp.E and self.upper.is_infinite and len(coefficients(power, X)) == 2:
                rate, scale = rate - power.diff(X), scale * sp.exp(power.xreplace({X: self.lower}))
            elif base in (X - self.lower, self.upper - X) and not power.has(X):
                a, b = (a + power, b) if base == X - self.lower else (a, b + power)
            else:
                raise Undecided
        if min(self.form(a).sign(), self.form(rate if self.upper.is_infinite else b).sign()) <= 0:
            raise Undecided
        if self.upper.is_infinite:
            return scale * sp.gamma(a) / rate**a
        return (self.upper - self.lower) ** (a + b - 1) * sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b)

    def _dirichlet(self, f: sp.Expr) -> sp.Expr:
        """Sines and cosines of multiples of x over xⁿ, if that is even and entire, by the residue at 0."""
        waves = {sp.S.Zero: sp.S.One}  # the product of the sines, as the weight of each exp(i a x)/iⁿ
        sines, order = 0, 0
        for base, power in (factor.as_base_exp() for factor in sp.Mul.make_args(f)):
            if not (
                power.is_Integer and (base == X or (isinstance(base, sp.sin | sp.cos) and 0 < power < 12))
            ):
                raise Undecided
            if base == X:
                order = -int(power)
                continue
            if (a := base.args[0] / X).has(X) or not self.form(a).is_real() or len(waves) > 2000:
                raise Undecided
            sines += int(power) * isinstance(base, sp.sin)
            for _ in range(power):
                earlier, waves = waves, defaultdict(lambda: sp.S.Zero)
                for (b, weight), side in product(earlier.items(), (1, -1)):
                    waves[b + side * a] += weight * sp.Rational(side if isinstance(base, sp.sin) else 1, 2)
        if (
            not 0 < order <= sines
            or (sines - order) % 2
            or self.lower not in (0, -sp.oo)
            or self.upper != sp.oo
        ):
            raise Undecided
        total = sp.Add(*(weight * self.form(a).sign() * a ** (order - 1) for a, weight in waves.items()))
        return (
            sp.pi * sp.I ** (order - sines) * total / sp.factorial(order - 1) / (2 if self.lower == 0 else 1)
        )

    def _exponential(self, f: sp.Expr) -> sp.Expr:
        """A polynomial times exp(ax² + bx + c), by reduction to the Gaussian integral."""
        form, factors = self.form, sp.Mul.make_args(f)
        power = sp.Add(*(factor.args[0] for factor in factors if isinstance(factor, sp.exp)))
        left = coefficients(sp.Mul(*(factor for factor in factors if not isinstance(factor, sp.exp))), X)
        c, b, a, *higher = *coefficients(power, X), sp.S.Zero, sp.S.Zero
        if any(coefficient != 0 for coefficient in higher):
            raise Undecided
        if (curvature := form(a).sign()) > 0 or (not curvature and form.tower.vanishes(form(b).num)):
            raise Undecided
        lead, lag = (2 * a, 1) if curvature else (b, 0)
        highest, primitive = left[-1], sp.S.Zero
        for n in range(len(left) - 1, lag - 1, -1):  # take off the derivative of x^m exp(power)
            weight, m = left[n] / lead, n - lag
            primitive += weight * X**m * sp.exp(power)
            left[m] -= weight * b * lag
            left[max(m - 1, 0)] -= weight * m

        def at(end: sp.Expr) -> sp.Expr:
            tail = 1 - sp.sign(end) if end.is_infinite else sp.erfc(sp.sqrt(-a) * (end + b / (2 * a)))
            rest = -left[0] * sp.exp(c - b**2 / (4 * a)) * sp.sqrt(-sp.pi / a) / 2 * tail if lag else 0
            if not end.is_infinite:
                return primitive.xreplace({X: end}) + rest
            if not curvature and form(sp.sign(end) * sp.re(b)).sign() >= 0:
                raise Undecided if form.tower.vanishes(form(highest).num) else Undefined
            return sp.S(rest)

        return at(self.upper) - at(self.lower)

    def _weber(self, f: sp.Expr) -> sp.Expr:
        """x^μ J_ν(ax) on the half-line, which converges for −ν − 1 < μ < 1/2."""
        bessel, rest = f.as_independent(sp.besselj, as_Add=False)[::-1]
        base, power = (X, sp.S.Zero) if rest == 1 else rest.as_base_exp()
        if not isinstance(bessel, sp.besselj) or base != X or (self.lower, self.upper) != (0, sp.oo):
            raise Undecided
        order, rate = bessel.args[0], bessel.args[1] / X
        margins = (rate, order + power + 1, sp.S.Half - power, order - power + 1)
        if any(margin.has(X) or self.form(margin).sign() <= 0 for margin in margins):
            raise Undecided
        return (
            2**power
            * sp.gamma((order + power + 1) / 2)
            / sp.gamma((order - power + 1) / 2)
            / rate ** (power + 1)
        )
