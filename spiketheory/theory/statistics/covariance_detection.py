"""The test after an entrywise transform for a spiked covariance, which JCL leave open.

Its central limit theorem has no proof. The row ``axiom:transformed_covariance`` confirms the mean and the
variance for polynomials, by counting.
"""

import sympy as sp

from spiketheory.numerics.maximiser import Maximiser
from spiketheory.theory import axioms
from spiketheory.theory.curve import MARCHENKO_PASTUR
from spiketheory.theory.family import Family, quantity
from spiketheory.theory.spikes import entrywise
from spiketheory.theory.statistics.weak_detection import Test
from spiketheory.theory.symbols import alpha, fisher, g_h, snr, w4, w4_tilde, x, x2_h2, x_h3

# Moments of q = h + αx. By parts, E[x³h] = 3, E[x (h²)′] = E[x h³] − F and E[x (x h)′] = E[x²h²] − 1.
STRETCH = (x_h3 - fisher) + 2 * alpha * (x2_h2 - 1) + 2 * alpha**2  # E[x (q²)′]
CURVATURE = 2 * fisher * g_h + alpha * (x_h3 + fisher) + 2 * alpha**2  # E[(q²)″]
FOURTH = (
    fisher**2 * w4_tilde + 4 * alpha * x_h3 + 6 * alpha**2 * x2_h2 + 12 * alpha**3 + alpha**4 * w4
)  # E[q⁴]

_GAMMA = {entrywise.gamma: entrywise.GAMMA}


class MultiplicativeTest(Test):
    """The additive model's transformed test, with the multiplicative one's constants in place of its own."""

    extra = (x_h3, x2_h2)

    def __init__(self, model: Family):
        trace = axioms.multiplicative_trace(entrywise.gamma, STRETCH, CURVATURE, entrywise.VARIANCE)
        per_snr = [
            sp.factor_terms(total / entrywise.gamma).xreplace(_GAMMA) * entrywise.GAMMA / snr
            for total in (entrywise.MULTIPLICATIVE, trace)
        ]
        constants = {fisher: per_snr[0], g_h: per_snr[1], w4_tilde: FOURTH / entrywise.VARIANCE**2}
        source = "beyond JCL: confirmed for polynomials by exact moments"
        super().__init__(model, MARCHENKO_PASTUR, axioms.TRANSFORMED_GRAM, source, constants)
        self.default_alpha = entrywise.optimum()[0].xreplace(_GAMMA)
        self.parameters = (*model.parameters, *(p for p in self.parameters if p not in model.parameters))

    @quantity()
    def best_alpha(self) -> tuple[sp.Basic, ...]:
        """The α that makes the error least, for noise that is not Gaussian. α_g is the best for PCA."""
        separation = self.spelled_out(self._variance).xreplace({alpha: x})
        return Maximiser.of(separation, -1), snr > 0, fisher > 1
