"""The variance σ² of the log likelihood ratio.

If log L is Gaussian with no spike, E[L] = 1 makes its mean −σ²/2, and then E[L²] = exp(σ²). That second
moment is an exact finite sum.
"""

from sympy import Rational, log

import spiketheory as st
from spiketheory import Claim
from spiketheory.theory.symbols import fisher as F
from spiketheory.theory.symbols import fisher_diagonal, g_h, ratio, snr, w2, w4_tilde
from spiketheory.theory.symbols import second_fisher as G

from ._finite_size import mean_second_moment, wigner_second_moment

wigner, mean = st.SpikedWigner(), st.SpikedMean()

wigner_variance = Claim(
    "likelihood:wigner-variance",
    "σ² for a spiked Wigner matrix",
    printed=(-log(1 - snr * F) + snr * (2 * fisher_diagonal / w2 - F) + snr**2 * (G / 4 - F**2 / 2)) / 2,
    derived=wigner.likelihood_ratio.variance,
    simulation=[
        wigner_second_moment("bimodal", Rational(1, 5), 1, "bimodal"),
        wigner_second_moment("sech", Rational(1, 2), 3, "bimodal"),
        wigner_second_moment("gumbel", Rational(1, 10), 2, "gaussian"),
    ],
    axioms=["axiom:wigner_cycles"],
)
mean_variance = Claim(
    "likelihood:mean-variance",
    "σ² for a spiked mean",
    printed=-log(1 - snr**2 * F**2 / ratio) / 2 + snr**2 / ratio * (G / 4 - F**2 / 2),
    derived=mean.likelihood_ratio.variance,
    simulation=mean_second_moment("bimodal", Rational(1, 5), Rational(1, 2)),
    axioms=["axiom:mean_cycles"],
)


def _loss(model: st.SpikedWigner | st.SpikedMean) -> object:
    """σ², less the squared distance in standard deviations between the spectral statistic's two means."""
    test = model.transformed.test
    return model.likelihood_ratio.variance.expr - test.mean_shift.expr**2 / test.variance.expr


# g″/g has mean 0, square G, and covariance 2F G^H with h², whose variance is F²(w̃₄ − 1). By Cauchy–Schwarz
# the gap is never negative, and it is 0 exactly when g″/g is affine in h².
gap = G / 4 - g_h**2 / (w4_tilde - 1)
wigner_loss = Claim(
    "likelihood:wigner-loss",
    "What JCL's transformed test loses against the best, for a spiked Wigner matrix",
    printed=snr**2 * gap / 2,
    derived=_loss(wigner),
    where=[snr > 0, snr * F < 1, w4_tilde > 1],
    uses=["likelihood:wigner-variance"],
)
mean_loss = Claim(
    "likelihood:mean-loss",
    "The same for a spiked mean",
    printed=snr**2 * gap / ratio,
    derived=_loss(mean),
    where=[snr > 0, snr**2 * F**2 < ratio, w4_tilde > 1],
    uses=["likelihood:mean-variance"],
)
