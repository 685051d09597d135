"""What is taken as given. Every other formula in the package is derived from this file.

The sources are Benaych-Georges and Nadakuditi (BGN; Adv. Math. 227, 2011, and J. Multivar. Anal. 111, 2012),
Jung, Chung and Lee (JCL), and Swain, Ridout and Nemenman (SRN). No proof of these is checked here: the ledger
tests them by simulation.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import sympy as sp

from spiketheory.theory.symbols import (
    fisher,
    fisher_diagonal,
    g_h,
    q_x,
    q_y,
    ratio,
    second_fisher,
    snr,
    u,
    w2,
    w4,
    w4_tilde,
)

# 1. Spectral curves.


@dataclass(frozen=True)
class Parametrisation:
    """A law's Cauchy transform g, as z and t = z g − 1 in a parameter u that vanishes at z = ∞.

    `aspect` is rows / columns, for the law of B Bᵀ with a rectangular B.
    """

    z: sp.Expr
    t: sp.Expr
    aspect: sp.Expr | None = None


SEMICIRCLE = Parametrisation(z=u + 1 / u, t=u**2)
MARCHENKO_PASTUR = Parametrisation(z=(1 + u) * (u + ratio) / u, t=u / ratio, aspect=ratio)
CROSS_COVARIANCE = Parametrisation(z=(1 + u) * (u + q_x) * (u + q_y) / u, t=u / q_x, aspect=q_x / q_y)
WACHTER = Parametrisation(
    z=(u + q_x * (1 - q_y)) * (u + q_y * (1 - q_x)) / u,
    t=u / (q_x * ((1 - q_x) * (1 - q_y) - u)),
    aspect=q_x / q_y,
)


def free_sum(first: sp.Expr, second: sp.Expr, g: sp.Expr) -> sp.Expr:
    """z for A + B, from the z of each at the same g: the R-transforms z − 1/g add (Voiculescu)."""
    return first + second - 1 / g


def free_product(first: sp.Expr, second: sp.Expr, t: sp.Expr) -> sp.Expr:
    """z for A^½ B A^½, from the z of each at the same t: the S-transforms (1 + t)/(t z) multiply."""
    return first * second * t / (1 + t)


# 2. Spikes (BGN). A spike of strength θ makes an outlier where its transform K equals 1/θ, and the squared
# overlap is the residue there, −weight/(θ² dK/dz).


@dataclass(frozen=True)
class SpikeEquation:
    """The transform K and the weight of each overlap, as functions on the curve."""

    transform: sp.Expr
    weights: tuple[sp.Expr, ...]


def additive(law: Parametrisation) -> SpikeEquation:
    """A + θ v vᵀ, with K the Cauchy transform."""
    return SpikeEquation((1 + law.t) / law.z, (sp.S.One,))


def multiplicative(law: Parametrisation) -> SpikeEquation:
    """Σ^½ A Σ^½ for Σ = 1 + θ v vᵀ, with K = t."""
    return SpikeEquation(law.t, ((1 + 1 / law.t) / law.z,))


def rectangular(law: Parametrisation) -> SpikeEquation:
    """B + √θ v wᵀ, with K the D-transform. B Bᵀ and Bᵀ B share their nonzero eigenvalues."""
    left, right = (1 + law.t) / law.z, (1 + law.aspect * law.t) / law.z
    transform = law.z * left * right
    return SpikeEquation(transform, (left / transform, right / transform))


def population(law: Parametrisation) -> SpikeEquation:
    """B Bᵀ when one eigenvalue of its population is θ, with K the Cauchy transform of Bᵀ B (Bai and Yao)."""
    transform = (1 + law.aspect * law.t) / law.z
    return SpikeEquation(transform, (1 / (law.z * transform),))


# 3. Entrywise transforms (JCL B.3, B.4). The transformed matrix is a spiked one with another SNR.


def additive_snr(slope: sp.Expr, variance: sp.Expr) -> sp.Expr:
    """After a transform q with slope E[q′] and variance E[q²]."""
    return snr * slope**2 / variance


def multiplicative_snr(gamma: sp.Expr, slope: sp.Expr, variance: sp.Expr, covariance: sp.Expr) -> sp.Expr:
    """The same for (1 + γ v vᵀ) X, where the covariance E[x q] also enters."""
    return (2 * gamma * slope * covariance + gamma**2 * slope**2) / variance


def multiplicative_trace(gamma: sp.Expr, stretch: sp.Expr, curvature: sp.Expr, variance: sp.Expr) -> sp.Expr:
    """What the spike adds to Tr Ỹ Ỹᵀ, from E[x (q²)′] and E[(q²)″]. It is not in JCL.

    Each entry is stretched by its own share of the spike, and blurred by the other rows' shares.
    """
    return (gamma * stretch + gamma**2 * curvature / 2) / variance


# 4. Two views.


def wishart_sum(g: sp.Expr, size: sp.Expr, terms: Iterable[tuple[sp.Expr, sp.Expr]]) -> sp.Expr:
    """z for a sum of independent Wishart matrices, each with its (degrees of freedom, scale).

    Their R-transforms add. Dimensions, and the trace in g, are in units of the number of samples.
    """
    return size / g + sum(freedom * scale / (1 - scale * g) for freedom, scale in terms)


def block_overlap(overlap: sp.Expr, signal_share: sp.Expr, dimension_share: sp.Expr) -> sp.Expr:
    """One view's overlap from the joint one: the eigenvector's error is isotropic (SRN Appendix A)."""
    return overlap * signal_share / (overlap * signal_share + (1 - overlap) * dimension_share)


def latent_as_additive(amplitude: sp.Expr, q: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """A latent view as an additive one: its squared amplitude, and the factor on its overlap.

    The noise along the latent variable joins the spike, and tilts it away from the planted direction.
    """
    return amplitude**2 + q, amplitude**2 / (amplitude**2 + q)


# 5. Linear spectral statistics (JCL Theorems 5.2, 5.3, 5.5 and 5.6), for a spectrum scaled to [−2, 2].


@dataclass(frozen=True)
class CentralLimit:
    """The Gaussian limit of a centred statistic, in the Chebyshev coefficients τ_ℓ of its function.

    Each is a sum over ℓ ≥ 1, in which the mappings give the corrections at low ℓ::

        null mean        Σ ([ℓ is even] + mean[ℓ]) τ_ℓ
        variance         Σ (2ℓ + variance[ℓ]) τ_ℓ²
        shift per spike  Σ (decay**ℓ + shift[ℓ]) τ_ℓ      for decay < 1
    """

    decay: sp.Expr
    mean: Mapping[int, sp.Expr]
    variance: Mapping[int, sp.Expr]
    shift: Mapping[int, sp.Expr] = field(default_factory=dict)


def wigner_limit(snr: sp.Expr, w4: sp.Expr, shift: Mapping[int, sp.Expr]) -> CentralLimit:
    """Of a spiked Wigner matrix."""
    return CentralLimit(sp.sqrt(snr), {2: w2 - 2, 4: w4 - 3}, {1: w2 - 2, 2: 2 * (w4 - 3)}, shift)


def gram_limit(snr: sp.Expr, w4: sp.Expr, shift: Mapping[int, sp.Expr]) -> CentralLimit:
    """Of Y Yᵀ, for a spiked mean or a spiked covariance."""
    return CentralLimit(snr / sp.sqrt(ratio), {2: w4 - 3}, {1: w4 - 3}, shift)


WIGNER = wigner_limit(snr, w4, {})
GRAM = gram_limit(snr, w4, {})
TRANSFORMED_WIGNER = wigner_limit(
    snr * fisher,
    w4_tilde,
    {1: sp.sqrt(snr * fisher_diagonal) - sp.sqrt(snr * fisher), 2: snr * (g_h - fisher)},
)
TRANSFORMED_GRAM = gram_limit(snr * fisher, w4_tilde, {1: snr * (g_h - fisher) / sp.sqrt(ratio)})


# 6. Linear spectral statistics for any population (Bai and Silverstein; Pan and Zhou for w4 ≠ 3).


def population_limit(slope: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The mean of Σ log(z − λ), centred, and its covariance with the same at z′.

    `slope` is the divided difference between z and z′ of the population eigenvalue 1/K whose outlier is z.
    The mean takes it at z′ = z. For w4 ≠ 3 the population must be diagonal.
    """
    excess = (w4 - 3) * (1 - 1 / slope)
    return -(sp.log(slope) + excess) / 2, 2 * sp.log(slope) + excess


# 7. The log likelihood ratio of one Rademacher spike (Chung, Lee and Lee, for a Wigner matrix).


@dataclass(frozen=True)
class CycleExpansion:
    """Its variance, as a sum over the cycles of the graph whose edges are the entries.

    The cycles of order ℓ add weight**ℓ/(2ℓ). The `short` ones, which are a loop or use an entry twice, add
    their own amounts instead.
    """

    weight: sp.Expr
    short: Mapping[int, sp.Expr]


WIGNER_CYCLES = CycleExpansion(snr * fisher, {1: snr * fisher_diagonal / w2, 2: snr**2 * second_fisher / 8})
MEAN_CYCLES = CycleExpansion((snr * fisher) ** 2 / ratio, {1: snr**2 * second_fisher / (4 * ratio)})
