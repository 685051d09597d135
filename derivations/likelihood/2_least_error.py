"""The least error of any test, against the ratio itself: a sum over every spike of a small matrix."""

from sympy import Rational, Symbol, erfc, sqrt

import spiketheory as st
from spiketheory import Claim

from ._finite_size import mean_error, wigner_error

sigma = Symbol("sigma", positive=True)
wigner, mean = st.SpikedWigner().likelihood_ratio, st.SpikedMean().likelihood_ratio

least_wigner_error = Claim(
    "likelihood:wigner-error",
    "The least error of any test, for a spiked Wigner matrix",
    printed=erfc(sigma / sqrt(8)),
    let={sigma: sqrt(wigner.variance.expr)},
    derived=wigner.error,
    simulation=wigner_error("bimodal", Rational(3, 20), 1),
    uses=["likelihood:wigner-variance"],
)
least_mean_error = Claim(
    "likelihood:mean-error",
    "The same for a spiked mean",
    printed=erfc(sigma / sqrt(8)),
    let={sigma: sqrt(mean.variance.expr)},
    derived=mean.error,
    simulation=mean_error("bimodal", Rational(3, 20), Rational(1)),
    uses=["likelihood:mean-variance"],
)
