"""The central limit theorems that are not JCL's."""

from dataclasses import replace
from itertools import product

from sympy import Dict, Expr, Rational, Symbol, Trace, factorial, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Count
from spiketheory import matrices as rm
from spiketheory.matrices.papers_models import spiked_covariance
from spiketheory.theory import axioms
from spiketheory.theory.symbols import alpha, fisher, g_h, ratio, snr, w4_tilde

from ._any_transform import NAMES, E, covariance, curvature, f, fourth, q, slope, stretch
from ._limit_theorems import limit_claims
from ._series import spectral_moments, t_transform, taylor, w

# A spiked covariance, after any transform of variance 1. It has the limit of a transformed spiked mean, with
# the effective SNR for λF, the spike's share of the trace for λG^H, and E[q⁴] for w̃₄.
SNRS = tuple((1 + each) ** 2 - 1 for each in symbols("gamma_1 gamma_2", positive=True))
gamma = sqrt(1 + snr) - 1
Y = spiked_covariance(SNRS, ratio, noise=rm.ANY)
constants = {
    fisher: axioms.multiplicative_snr(gamma, slope, 1, covariance) / snr,
    g_h: axioms.multiplicative_trace(gamma, stretch, curvature, 1) / snr,
    w4_tilde: fourth,
}
of_mean = axioms.TRANSFORMED_GRAM
tables = (Dict(table).subs(constants) for table in (of_mean.mean, of_mean.variance, of_mean.shift))
any_transform = limit_claims(
    "transformed_covariance",
    "A spiked covariance after any transform",
    axioms.CentralLimit(of_mean.decay.subs(constants), *tables),
    {"two spikes": replace(Y, matrix=rm.entrywise(q, Y.matrix))},
    SNRS,
    degrees=(5, 2),
    names={**NAMES, E(f**2): 1},
)

# The test's own constants, for the transform h + αx. Each of them shows by degree 2.
score_transform = limit_claims(
    "transformed_covariance",
    "A spiked covariance after the transform h + αx",
    st.SpikedCovariance().transformed.test.limit,
    {"one spike": spiked_covariance(SNRS[:1], ratio, noise=rm.ANY).transformed(alpha)},
    SNRS[:1],
    degrees=(2, 1),
    where=[fisher > 1],
)

# Any population. Σ log(z − λ) is a constant less Σ Tr Sᵏ/(k zᵏ), so the axiom's expansion at z = ∞ gives the
# mean of each Tr Sᵏ, and the covariance of each two.
MEANS, COVARIANCES = range(1, 5), list(product((1, 2), repeat=2))
divided, w_2 = Symbol("slope", positive=True), Symbol("w_2")
B = rm.diagonal("D", ratio * rm.N, [1, 2], [Rational(1, 3), Rational(2, 3)]) * rm.iid(
    "X", ratio * rm.N, rm.N, rm.ANY
)
S = B * B.T


def expanded(kernel: Expr, other: Symbol, order: int) -> Expr:
    """A function of the slope between z = 1/w and z′ = 1/other, to this order in each.

    The population eigenvalue whose outlier is z is z/(1 + ratio t) = z Σ a_k wᵏ.
    """
    a = taylor(1 / (1 + ratio * t_transform(spectral_moments(S, 4))), w, 5)
    excess = -sum(a[j + k] * w**j * other**k for j in range(1, 4) for k in range(1, 5 - j))
    return sum(
        kernel.diff(divided, m).subs(divided, 1) / factorial(m) * excess**m for m in range(order + 1)
    ).expand()


def centred(k: int) -> Expr:
    return rm.limit(Trace(S**k) - rm.N * rm.limit(Trace(S**k) / rm.N).expr).expr


def predicted_means(kernel: Expr) -> list[Expr]:
    series = expanded(kernel, w, 2)
    return [series.coeff(w, 0), *(-k * series.coeff(w, k) for k in MEANS)]


def predicted_covariances(kernel: Expr) -> list[Expr]:
    series = expanded(kernel, w_2, 2)
    return [series.coeff(w, 0), *(j * k * series.coeff(w, j).coeff(w_2, k) for j, k in COVARIANCES)]


mean_kernel, covariance_kernel = axioms.population_limit(divided)
population_limit = [
    Claim(
        "axiom:population_limit",
        "Any population: the mean",
        printed=mean_kernel,
        moments=Count("Tr Sᵏ for k ≤ 4", lambda: [0, *map(centred, MEANS)], predicted_means),
    ),
    Claim(
        "axiom:population_limit",
        "Any population: the covariance",
        printed=covariance_kernel,
        moments=Count(
            "Tr Sʲ with Tr Sᵏ for j, k ≤ 2",
            lambda: [0, *(rm.limit(rm.covariance(Trace(S**j), Trace(S**k))) for j, k in COVARIANCES)],
            predicted_covariances,
        ),
    ),
]
