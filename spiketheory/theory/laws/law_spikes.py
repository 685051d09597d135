"""The formulas of a rank-one spike on a law."""

import sympy as sp

from spiketheory.theory.family import Family, Part, quantity
from spiketheory.theory.laws.base_spectrum import Spectrum
from spiketheory.theory.spikes.rank_one import Kind, Transition, transition
from spiketheory.theory.symbols import strength


class Spike(Part):
    """A rank-one spike of a given `strength` on a law."""

    extra = (strength,)

    def __init__(self, law: Family, curve: Spectrum, kind: Kind):
        super().__init__(law, f"{kind.__name__}_spike", "Benaych-Georges and Nadakuditi")
        self._curve, self._kind = curve, kind

    @property
    def _transition(self) -> Transition:
        return transition(self._curve, self._kind)

    @quantity()
    def threshold(self) -> sp.Expr:
        """The strength above which the spike makes an outlier."""
        return self._transition.threshold

    @quantity()
    def outlier(self) -> sp.Expr:
        """The largest eigenvalue: the upper edge at and below the threshold."""
        return self._transition.outlier

    @quantity()
    def overlap(self) -> sp.Expr:
        """The squared cosine between the top eigenvector and the spike."""
        return self._transition.above(self._transition.overlaps[0])


class RectangularSpike(Spike):
    """B + √strength v wᵀ, for the law of B Bᵀ."""

    @quantity()
    def right_overlap(self) -> sp.Expr:
        """The squared cosine between the top right singular vector and w."""
        return self._transition.above(self._transition.overlaps[1])
