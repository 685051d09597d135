"""JCL 1: the introduction."""

from sympy import Gt, Identity, Integral, Lt, Symbol, erfc, exp, log, oo, pi, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Correction

from ..likelihood import _finite_size as ratios
from . import _errata, _statistics
from ._notation import F, d, half, k1, k2, lam, quarter, theorem_5_2, theorem_5_5, w2, w4, x

goe_error = Claim(
    "jcl:1.7",
    "The error quoted for the likelihood ratio test is that of the spectral test, for the GOE",
    printed=erfc(quarter * sqrt(-log(1 - lam))),
    derived=st.SpikedWigner(w2=2, w4=3).test.error.bind(k1=0, k2=1),
    quadrature=theorem_5_2(_statistics.wigner).at({w2: 2, w4: 3}).error(),
    where=[lam > 0, lam < 1],
    uses=["jcl:Thm4.2-error"],
)
wishart_error = Claim(
    "jcl:1.8",
    "The same for a Wishart matrix",
    printed=erfc(quarter * sqrt(-log(1 - lam**2 / d))),
    derived=st.SpikedCovariance(w4=3).test.error.bind(k1=0, k2=1),
    quadrature=theorem_5_5(_statistics.rectangular).at({w4: 3}).error(),
    where=[lam > 0, lam < sqrt(d)],
    uses=["jcl:4.8"],
)

likelihood_ratio = [
    Claim(
        spectral.id,
        "It is the error of the likelihood ratio test",
        printed=spectral.printed,
        derived=model.likelihood_ratio.error,
        where=spectral.where,
        simulation=measured,
        special_case="a Rademacher spike",
    )
    for spectral, model, measured in (
        (
            goe_error,
            st.SpikedWigner(w2=2, noise="gaussian", noise_diagonal="gaussian"),
            ratios.wigner_error("gaussian", half, 2),
        ),
        (wishart_error, st.SpikedMean(noise="gaussian"), ratios.wishart_error(quarter, quarter)),
    )
]

t = Symbol("t", real=True)
complementary_error_function = Claim(
    "jcl:1.9",
    "The complementary error function",
    printed=Integral(exp(-(t**2)), (t, x, oo)),
    derived=erfc(x),
    correction=Correction(2 / sqrt(pi) * Integral(exp(-(t**2)), (t, x, oo)), _errata.erfc_factor),
)

M, rank = symbols("M k", integer=True, positive=True)
U, Gamma = st.Frame("U", M, rank), st.Diagonal("Gamma", rank, rank)
root_of_covariance = Claim(
    "jcl:Sec1-Gamma",
    "(I + UΛUᵀ)^½ = I + UΓUᵀ when Λ = 2Γ + Γ²",
    printed=Identity(M) + U * (2 * Gamma + Gamma**2) * U.T,
    derived=(Identity(M) + U * Gamma * U.T) ** 2,
)

additive, multiplicative = (
    model.transformed.effective_snr.exact(snr=lam, fisher=F)
    for model in (st.SpikedMean(), st.SpikedCovariance())
)
additive_is_easier = Claim(
    "jcl:Sec1-additive-beats-mult",
    "The optimal transform gains more in the additive model",
    printed=Gt(additive, multiplicative),
    where=[lam > 0, F > 1],
    uses=["jcl:Thm3.5-lambda-g"],
)

slope = Symbol("∂err/∂k2", real=True)
error_and_gap = Claim(
    "jcl:Sec1-error-monotone",
    "The error as a function of k2 − k1",
    printed=Gt(slope, 0),
    let={slope: st.SpikedWigner().test.error.expr.diff(k2)},
    where=[lam > 0, lam < 1, w4 > 1, k1 < k2],
    correction=Correction(Lt(slope, 0), _errata.error_decreases),
    uses=["jcl:Thm4.2-error"],
)
