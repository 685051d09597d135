"""JCL's four central limit theorems.

The function is a general polynomial, written in its Chebyshev coefficients τ_ℓ. The noise is any noise,
skewed or not, and the diagonal has a density of its own. The two spikes have random signs and unequal SNRs.
"""

from spiketheory import matrices as rm
from spiketheory.matrices.papers_models import spiked_covariance, spiked_mean, spiked_wigner
from spiketheory.theory import axioms
from spiketheory.theory.symbols import ratio

from ._limit_theorems import SNRS, limit_claims

M = spiked_wigner(SNRS, noise=rm.ANY)
MEAN, COVARIANCE = spiked_mean(SNRS, ratio, noise=rm.ANY), spiked_covariance(SNRS, ratio, noise=rm.ANY)

wigner = limit_claims("wigner", "A spiked Wigner matrix", axioms.WIGNER, {"two spikes": M}, degrees=(8, 4))
transformed_wigner = limit_claims(
    "transformed_wigner",
    "A transformed Wigner matrix",
    axioms.TRANSFORMED_WIGNER,
    {"two spikes": M.transformed()},
    degrees=(8, 4),
)
gram = limit_claims(
    "gram",
    "A spiked rectangular matrix",
    axioms.GRAM,
    {"a spiked mean": MEAN, "a spiked covariance": COVARIANCE},
)
transformed_gram = limit_claims(
    "transformed_gram",
    "A transformed rectangular matrix",
    axioms.TRANSFORMED_GRAM,
    {"a spiked mean": MEAN.transformed()},
)
