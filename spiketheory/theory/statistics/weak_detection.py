"""JCL's test between two ranks below the threshold, and its rank estimate, for any model with a CLT."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import sympy as sp

from spiketheory.arithmetic.special_function import Special
from spiketheory.formulas.exact import exact_value
from spiketheory.theory.axioms import CentralLimit
from spiketheory.theory.caveats import Hypotheses
from spiketheory.theory.curve import Curve
from spiketheory.theory.derivation_steps import by_powers, factor_roots
from spiketheory.theory.family import Part, quantity
from spiketheory.theory.statistics import clt
from spiketheory.theory.statistics.expansion import Expansion
from spiketheory.theory.symbols import k1, k2, n, p_highest, p_lowest, rank, snr, statistic, u, x

_UNMOVED = ("function", "pole", "centring", "null_mean", "variance")
"""The quantities that do not depend on how a spike moves the statistic."""


class Test(Part):
    """The optimal test from a linear spectral statistic, when each spike has the known, subcritical `snr`.

    The statistic is the sum of `function` over the eigenvalues, less `centring` for each of them.
    """

    __test__ = False  # not one of pytest's

    def __init__(
        self,
        model: Any,
        curve: Curve,
        limit: CentralLimit,
        source: str,
        shorthand: Mapping[sp.Symbol, sp.Expr] | None = None,
    ):
        """`shorthand` gives some symbols of `limit` another meaning, once the derivation is done."""
        super().__init__(model, "test", source)
        self.curve, self._limit, self._shorthand = curve, limit, shorthand or {}
        self.hypotheses: Hypotheses = model.hypotheses
        null = (*self.hypotheses.statistic, *self.hypotheses.test)
        self.needs = {"": (*null, *self.hypotheses.shift)} | dict.fromkeys(_UNMOVED, null)
        tables = (
            {ell: self.spelled_out(c) for ell, c in table.items()}
            for table in (limit.mean, limit.variance, limit.shift)
        )
        self.limit = CentralLimit(self.spelled_out(limit.decay), *tables)
        self.parameters = (*self.parameters, k1, k2)
        # The optimal weights divide by the variances of the low orders.
        weights = (sp.factor(2 * ell + excess).as_coeff_Mul()[1] for ell, excess in limit.variance.items())
        positive = (weight.as_coeff_Add()[1] > -weight.as_coeff_Add()[0] for weight in weights)
        self.conditions = (*self.conditions, *map(self.spelled_out, (limit.decay**2 < 1, *positive)), k1 < k2)

    def spelled_out(self, expr: sp.Basic) -> sp.Basic:
        return expr if isinstance(expr, Special) else expr.xreplace(self._shorthand)

    @cached_property
    def _tau(self) -> Expansion:
        return clt.optimal_expansion(self._limit)

    @cached_property
    def _null_mean(self) -> sp.Expr:
        return by_powers(clt.null_mean(self._limit, self._tau), snr)

    @cached_property
    def _shift(self) -> sp.Expr:
        return by_powers(clt.mean_shift(self._limit, self._tau), snr)

    @cached_property
    def _variance(self) -> sp.Expr:
        return by_powers(clt.variance(self._limit, self._tau), snr)

    @cached_property
    def _miss(self) -> sp.Expr:
        """Half the distance between the means of neighbouring ranks, in units of √(2 variance)."""
        return sp.cancel(self._shift / self._variance) * sp.sqrt(self._variance) / sp.sqrt(8)

    @cached_property
    def _pole(self) -> sp.Expr:
        """The point of the curve where the logarithm of the optimal function diverges."""
        return self._limit.decay * self.curve.at_edge(u)

    @cached_property
    def _pole_location(self) -> sp.Expr:
        return factor_roots(self.curve.z.subs(u, self._pole))

    @cached_property
    def _scale(self) -> sp.Expr:
        """The c of −log(c (pole − x)). JCL take the natural one for Wigner matrices, and 1 for the others."""
        return self._limit.decay if self.curve.aspect is None else sp.S.One

    @cached_property
    def _polynomial(self) -> sp.Poly:
        """Σ 2 head[ℓ] T_ℓ, on the support and without its constant term."""
        lower, upper = self.curve.edges
        scaled = (2 * x - sp.expand(upper + lower)) / sp.expand(upper - lower)
        total = sp.expand(
            sum(2 * value * sp.chebyshevt(ell, scaled) for ell, value in self._tau.head.items())
        )
        return sp.Poly([*map(sp.factor, sp.Poly(total, x).all_coeffs()[:-1]), 0], x, domain="EX")

    @quantity(x)
    def function(self) -> tuple[sp.Basic, ...]:
        """The optimal function φ, which is summed over the eigenvalues."""
        pole = self._pole_location
        distance = sp.cancel(self._scale * pole) if self._scale != 1 else pole
        powers = sum(sp.factor(c) * x**power for (power,), c in self._polynomial.terms())
        return powers - sp.log(distance - self._scale * x), snr > 0, x < pole

    @quantity()
    def pole(self) -> tuple[sp.Basic, ...]:
        """Where φ diverges. An eigenvalue beyond it makes the statistic infinite."""
        return self._pole_location, snr > 0

    @quantity()
    def centring(self) -> tuple[sp.Basic, ...]:
        """The mean of φ under the limiting law, its atom included."""
        moments = (
            sp.factor(c) * exact_value(self.curve.moment, {n: sp.Integer(k)})
            for (k,), c in self._polynomial.terms()
        )
        logarithm = self.curve.potential.subs(u, self._pole) + sp.log(self._scale)
        return sum(moments) - sp.expand_log(logarithm, force=True), snr > 0

    @quantity()
    def null_mean(self) -> sp.Expr:
        """The statistic's limiting mean with no spike."""
        return self._null_mean

    @quantity()
    def mean_shift(self) -> sp.Expr:
        """What each spike adds to the statistic's mean."""
        return self._shift

    @quantity(rank)
    def mean(self) -> sp.Expr:
        """The statistic's limiting mean with `rank` spikes."""
        return self._null_mean + rank * self._shift

    @quantity()
    def variance(self) -> sp.Expr:
        """The statistic's limiting variance, at every rank."""
        return self._variance

    @quantity()
    def critical_value(self) -> sp.Expr:
        """The midpoint of the means at ranks k1 and k2. Above it, the test decides for k2."""
        return self._null_mean + (k1 + k2) / 2 * self._shift

    @quantity()
    def error(self) -> sp.Expr:
        """The limiting sum of the type I and type II errors, between ranks k1 and k2."""
        return sp.erfc((k2 - k1) * self._miss)

    @quantity(statistic)
    def rank_estimate(self) -> tuple[sp.Basic, ...]:
        """The real rank whose mean equals the statistic. The estimate is the nearest allowed integer."""
        return (statistic - self._null_mean) / self._shift, snr > 0

    @quantity(p_lowest, p_highest)
    def rank_error(self) -> tuple[sp.Basic, ...]:
        """The chance of a wrong rank, given the prior chances of the lowest and highest rank allowed.

        At those two ranks the estimate can err in one direction only. With no highest rank, `p_highest` is 0.
        """
        return (1 - (p_lowest + p_highest) / 2) * sp.erfc(self._miss), p_lowest + p_highest <= 1
