"""The likelihood ratio test between no spike and one Rademacher spike. No other test has a smaller error."""

import sympy as sp

from spiketheory.theory.axioms import CycleExpansion
from spiketheory.theory.caveats import LIKELIHOOD, Remark
from spiketheory.theory.family import Family, Part, quantity
from spiketheory.theory.symbols import second_fisher


class LikelihoodRatio(Part):
    """Below the threshold the log likelihood ratio is Gaussian, with means ∓variance/2 (Le Cam).

    `proved` says in which range that is a theorem.
    """

    def __init__(self, model: Family, cycles: CycleExpansion, source: str, proved: str):
        super().__init__(model, "likelihood_ratio", source)
        self._cycles, self.needs = cycles, {"": (*LIKELIHOOD, Remark(f"for one Rademacher spike: {proved}"))}
        self.parameters = (*self.parameters, second_fisher)
        self.conditions = (*self.conditions, cycles.weight < 1)

    @property
    def _variance(self) -> sp.Expr:
        weight, short = self._cycles.weight, self._cycles.short
        return -sp.log(1 - weight) / 2 + sum(own - weight**ell / (2 * ell) for ell, own in short.items())

    @quantity()
    def variance(self) -> sp.Expr:
        """The limiting variance of the log likelihood ratio. Its exponential is the ratio's second moment."""
        return self._variance

    @quantity()
    def error(self) -> sp.Expr:
        """The least sum of the type I and type II errors that any test has in the limit."""
        return sp.erfc(sp.sqrt(self._variance / 8))
