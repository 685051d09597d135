"""The moments of one entry, and of functions of it."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache

import sympy as sp

from spiketheory.errors import DomainError, InputError
from spiketheory.matrices.language import EntryLaw, OwnScore, x
from spiketheory.matrices.moments.factors import expanded, is_unexpandable


@dataclass(frozen=True)
class Variate:
    """The standardised variable x behind an entry, which is `scale` × x/√N.

    For `ANY` noise its moments are symbols: w3, w4, … off the diagonal, and on it d3, d4, …, which like w2
    are those of √N times the entry.
    """

    law: EntryLaw
    scale: sp.Expr = sp.S.One
    on_diagonal: bool = False
    conditions: set[sp.Basic] = field(default_factory=set, compare=False)
    """Collects what the noise's parameters must meet, for the moments that were taken."""

    def moment(self, k: int) -> sp.Expr:
        """E[xᵏ]."""
        if k <= 2:
            return sp.Integer(k != 1)
        if self.law.noise is None:
            symbol = sp.Symbol(
                f"{'d' if self.on_diagonal else 'w'}{k}", real=True, positive=k % 2 == 0 or None
            )
            return symbol / self.scale**k if self.scale != 0 else sp.S.Zero
        formula = self.law.noise.moment(k)
        if formula.expr.is_infinite:
            raise DomainError(f"this needs moment {k} of the noise {self.law}, which is infinite")
        self.conditions.update(formula.domain.conditions)
        return formula.expr

    def mean(self, f: sp.Expr) -> sp.Expr:
        """E[f(x)]."""
        terms = expanded(f, x).as_coefficients_dict(x)
        total = sp.Add(*(weight * self._mean_of_product(product) for product, weight in terms.items()))
        return sp.factor(total) if total.is_Add and total.find(is_unexpandable) else total

    def complex_moment(self, plain: int, conjugated: int) -> sp.Expr:
        """E[z**plain z̄**conjugated], for z = (a + ib)/√2 with independent a and b like x."""
        a, b = sp.symbols("a b", cls=sp.Dummy)
        terms = sp.Poly((a + sp.I * b) ** plain * (a - sp.I * b) ** conjugated, a, b).terms()
        total = sp.Add(*(c * self.moment(j) * self.moment(k) for (j, k), c in terms))
        return sp.expand(total / sp.sqrt(2) ** (plain + conjugated))

    def _mean_of_product(self, product: sp.Expr) -> sp.Expr:
        if product.is_polynomial(x):
            return self.moment(int(sp.degree(product, x)))
        if product.has(OwnScore):
            return self._mean_with_score(product)
        return self._integral(product)

    def _mean_with_score(self, product: sp.Expr) -> sp.Expr:
        """For xᵃ times powers of the score h and its derivatives. By parts, E[φ′] = E[φ h]."""
        powers = Counter({f.as_base_exp()[0]: f.as_base_exp()[1] for f in sp.Mul.make_args(product)})
        if any(base != x and not (isinstance(base, OwnScore) and base.args[0] == x) for base in powers):
            raise InputError("a score transform needs noise of variance 1/N, with no factor before it")
        h, order = OwnScore(x, 0), max(int(score.args[1]) for score in product.atoms(OwnScore))
        highest = OwnScore(x, order)
        if powers[highest] == 1 and order == 0:
            return self.mean((product / h).diff(x))
        if powers[highest] == 1:
            below = OwnScore(x, order - 1)
            rest, power = product / highest / below ** powers[below], powers[below] + 1
            return self.mean(below**power * (rest * h - rest.diff(x))) / power
        noise, fisher = self.law.noise, self.law.fisher(self.on_diagonal)
        if product == h**2:
            return fisher
        if noise is None:
            named = {h**4: fisher**2 * sp.Symbol("w4_tilde", positive=True)} | {
                f: sp.Symbol(name, real=True) for f, name in [(x * h**3, "x_h3"), (x**2 * h**2, "x2_h2")]
            }
            return named[product] if product in named and not self.on_diagonal else self._integral(product)
        if product == h**4:
            return fisher**2 * noise.w4_tilde.expr
        return self._integral(product.replace(OwnScore, lambda _, order: noise.score.diff(x, order)))

    def _integral(self, f: sp.Expr) -> sp.Expr:
        parameters = sorted(f.free_symbols - {x}, key=str)
        if self.law.noise is None:
            name = f"E{'d' if self.on_diagonal else ''}[{f}]"
            return sp.Function(name, real=True)(*parameters) if parameters else sp.Symbol(name, real=True)
        if parameters:
            raise InputError(f"the mean of {f} under the noise {self.law} needs a number for {parameters[0]}")
        return _expectation(self.law, f)


@cache
def _expectation(law: EntryLaw, f: sp.Expr) -> sp.Expr:
    assert law.noise is not None
    return law.noise.expectation(f)
