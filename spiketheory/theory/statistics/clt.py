"""The limiting law of a linear spectral statistic, and the statistic that best detects a spike."""

import sympy as sp

from spiketheory.theory.axioms import CentralLimit
from spiketheory.theory.statistics.expansion import Expansion


def null_mean(limit: CentralLimit, tau: Expansion) -> sp.Expr:
    """The mean with no spike."""
    return tau.even_sum() + sum(weight * tau[ell] for ell, weight in limit.mean.items())


def mean_shift(limit: CentralLimit, tau: Expansion) -> sp.Expr:
    """What one spike adds to the mean."""
    return tau.geometric_sum(limit.decay) + sum(weight * tau[ell] for ell, weight in limit.shift.items())


def variance(limit: CentralLimit, tau: Expansion) -> sp.Expr:
    """The variance, which no spike changes."""
    return 2 * tau.energy() + sum(weight * tau[ell] ** 2 for ell, weight in limit.variance.items())


def optimal_expansion(limit: CentralLimit) -> Expansion:
    """The τ_ℓ that maximise shift²/variance.

    With shift Σ a_ℓ τ_ℓ and variance Σ v_ℓ τ_ℓ², Cauchy–Schwarz is an equality exactly when τ_ℓ is
    proportional to a_ℓ/v_ℓ. JCL's scale is 2a_ℓ/v_ℓ, which is decayˡ/ℓ wherever there is no correction.
    """
    decay = limit.decay
    head = {
        ell: 2 * (decay**ell + limit.shift.get(ell, 0)) / sp.factor(2 * ell + limit.variance.get(ell, 0))
        - decay**ell / ell
        for ell in {*limit.shift, *limit.variance}
    }
    return Expansion(head, {(decay, -1): sp.S.One})
