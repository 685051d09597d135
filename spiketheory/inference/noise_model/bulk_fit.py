"""Does the bulk of the spectrum fit the law of white noise?

Dependent noise widens the bulk, or skews it. The sums of the first Chebyshev polynomials that centring and
scaling leave free show that, and JCL's central limit theorems give their law.
"""

from functools import cache

import numpy as np
from numpy.polynomial.chebyshev import Chebyshev
from scipy.special import chdtri, ndtr

from spiketheory.formulas.formula import Formula
from spiketheory.inference.noise_model.data_theory import MEAN, WIGNER, moments, value
from spiketheory.inference.noise_model.p_values import fluctuation, permuted_noise
from spiketheory.inference.noise_model.symmetric_whitening import SymmetricMatrix
from spiketheory.inference.noise_model.whitening import Whitened
from spiketheory.theory.statistics.standardised import with_equal_norms

LIMIT = 3.0
"""The misfit, in standard deviations, that white noise exceeds about once in 1000."""

GROSS = 30.0
"""A misfit that heavy tails cannot explain."""


def misfit(white: Whitened, rank: int) -> float:
    """By how many standard deviations the spectrum without its top `rank` is wider than white noise's."""
    bulk, constants = white.bulk(rank), moments(white)
    if isinstance(white, SymmetricMatrix):
        x = (bulk.eigenvalues - bulk.eigenvalues.mean()) / bulk.eigenvalues.std()
        sums = {order: 2 * Chebyshev.basis(order)(x / 2).sum() for order in (3, 4)}
        means = {order: value(null_mean(True, white.sides, order), **constants) for order in sums}
        # Either order may exceed the limit, and the means hold to first order in the kurtosis.
        doubt = (constants["w4"] ** 2 + constants["w2"] ** 2) / bulk.size
        return float(max((sums[k] - means[k]) / np.sqrt(2 * k * (1 + doubt)) for k in sums) - 0.25)
    ratio, size = bulk.shape["ratio"], bulk.size
    second = size * np.sum(bulk.eigenvalues**2) / np.sum(bulk.eigenvalues) ** 2
    excess = size * (second - 1 - ratio) / ratio - value(null_mean(False, white.sides, 2), **constants)
    # The sum is one of squared correlations, so with few columns it is skewed, like a χ².
    freedom = max(min(size, size / ratio), 2) ** 2 / 2
    skew = (chdtri(freedom, ndtr(-LIMIT)) - freedom) / np.sqrt(2 * freedom) / LIMIT
    return float(excess / (2 * skew * np.sqrt(1 + (white.scales.w4 - 3) ** 2 * ratio / size / 2)))


def fits(white: Whitened, rank: int, rng: np.random.Generator) -> bool:
    """Whether white noise explains the bulk. Heavy tails widen it too, so permutations have the last word."""
    observed = misfit(white, rank)
    if observed <= LIMIT or observed > GROSS or white.fits_limit:
        return observed <= LIMIT
    return any(misfit(noise, 0) >= observed for noise in permuted_noise(white, rank, 50, rng))


def narrowed_top(white: Whitened, rank: int, bulk_misfit: float) -> float:
    """The weakest of `rank` outliers, less the distance by which this misfit would move the edge.

    To first order, a misfit of z moves it as far as 2z more in the kurtosis would. The higher moments, which
    are too noisy to measure, move it further: 2z² is an allowance for them, set by simulation.
    """
    bulk, z = white.bulk(rank - 1), np.clip(bulk_misfit, 0, LIMIT)
    excess = 2 * z + 2 * z**2
    centre = fluctuation(WIGNER if isinstance(white, SymmetricMatrix) else MEAN, 0).centre
    low, high = (
        value(centre, size=float(bulk.size), w2=2.0, w4=w4, **bulk.shape) for w4 in (3.0, 3 + excess)
    )
    return float(bulk.eigenvalues[0] - (high - low))


@cache
def null_mean(is_symmetric: bool, sides: int, order: int) -> Formula:
    """That of Σ 2 T_order(x/2), centred, for a spectrum scaled to [−2, 2]. Its variance is 2·order."""
    limit = with_equal_norms((WIGNER if is_symmetric else MEAN).test, sides)
    return Formula(limit.mean.get(order, 0) + (order + 1) % 2)
