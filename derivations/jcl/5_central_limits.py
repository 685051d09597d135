"""JCL 5: the central limit theorems.

The package takes their means and variances as axioms. So each is held against `lss`, as a check that both
read the theorem alike, and against the exact moments of the matrices themselves.
"""

from collections.abc import Callable
from dataclasses import replace

from sympy import Expr, S, log, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Correction, Tau

from . import _errata
from ._counting import counted_limit, limit_claims
from ._notation import (
    F,
    Fd,
    G,
    Limit,
    d,
    ends,
    half,
    k,
    omega,
    theorem_5_2,
    theorem_5_3,
    theorem_5_5,
    theorem_5_6,
    tilde,
    true_snr,
    w2,
    w4,
    w4t,
    x,
)
from ._statistics import centring_claims

Theorem = Callable[[Expr], Limit]

omega_1, omega_2 = symbols("omega_1 omega_2", positive=True)


def moment_claims(
    mean_row: str, variance_row: str, model: str, theorem: Theorem, where: list[Expr]
) -> list[Claim]:
    without_spikes = [condition for condition in where if not condition.has(omega)]
    return [
        *limit_claims(mean_row, model, "mean", lambda f: theorem(f).mean(k), where),
        *limit_claims(variance_row, model, "variance", lambda f: theorem(f).variance, without_spikes),
    ]


def unequal_claims(
    row: str, model: str, printed: Theorem, where: list[Expr], corrected: Theorem | None = None
) -> list[Claim]:
    """The mean sums over the spikes. Its term is entered for every f, and two unequal spikes are counted."""

    def both(theorem: Theorem) -> list[Claim]:
        def two_spikes(f: Expr) -> Expr:
            limit = theorem(f)
            return limit.null_mean + limit.shift.subs(omega, omega_1) + limit.shift.subs(omega, omega_2)

        counted = counted_limit(model, "mean", two_spikes, [omega_1, omega_2])
        each, _ = limit_claims(row, model, "mean", lambda f: theorem(f).mean(1), where, rank=S.One)
        return [
            Claim(row, "The mean with two unequal SNRs, for a polynomial f", **counted),
            replace(each, title="The null mean and each spike's term, for every f"),
        ]

    if corrected is None:
        return both(printed)
    return [
        replace(wrong, correction=Correction(right.printed, _errata.sign_of_tau_0))
        for wrong, right in zip(both(printed), both(corrected), strict=True)
    ]


def optimum_claims(
    row: str, phi: Expr, model: str, theorem: Theorem, where: list[Expr], correction: Correction | None = None
) -> list[Claim]:
    """φ is the derived optimal function, and has the variance of the test."""
    function, variance, shift = (
        st.formula(f"{model}.test.{name}") for name in ("function", "variance", "mean_shift")
    )
    return [
        Claim(row, "The optimal function", printed=phi, derived=function, correction=correction),
        Claim(
            row,
            "Its variance is that of the test, which is twice the shift",
            printed=variance.expr,
            derived=2 * shift.expr,
            quadrature=theorem(correction.changes["printed"] if correction else phi).variance,
            where=where,
        ),
    ]


def bound_claims(row: str, phi: Expr, model: str, theorem: Theorem, where: list[Expr]) -> list[Claim]:
    """No function separates two ranks better than the test's, and φ attains that bound."""
    shift, variance = (st.formula(f"{model}.test.{name}").expr for name in ("mean_shift", "variance"))
    return [
        Claim(
            row,
            "The test's squared separation is Cauchy and Schwarz's bound over all f",
            printed=shift**2 / variance,
            derived=theorem(x).largest_separation(),
            where=where,
        ),
        Claim(
            row,
            "At φ, Cauchy–Schwarz is an equality: the variance is twice the shift",
            printed=2 * shift,
            derived=variance,
            quadrature=2 * theorem(phi).shift,
            where=where,
        ),
    ]


# Wigner matrices.

subcritical = [omega > 0, omega < 1, w4 > 1]
phi = (
    log(1 / (1 - sqrt(omega) * x + omega))
    + sqrt(omega) * (2 / w2 - 1) * x
    + omega * (1 / (w4 - 1) - half) * x**2
)

wigner = [
    *moment_claims("jcl:Thm5.2-mean", "jcl:Thm5.2-variance", "spiked_wigner", theorem_5_2, subcritical),
    *bound_claims("jcl:Thm5.2-optimality", phi, "spiked_wigner", theorem_5_2, subcritical),
    *optimum_claims("jcl:Thm5.2-phi", phi, "spiked_wigner", theorem_5_2, subcritical),
    *unequal_claims("jcl:Rem5.4-mean", "spiked_wigner", theorem_5_2, subcritical),
]

model = "spiked_wigner.transformed"
subcritical = [omega > 0, omega * F < 1, F >= 1, Fd >= 1, w4t > 1]
logarithm = log(1 / (1 - sqrt(omega * F) * x + omega * F))
linear, quadratic = (2 * sqrt(Fd) / w2 - sqrt(F)) * x, omega * (G / (w4t - 1) - F / 2) * x**2
phi = logarithm + sqrt(omega) * linear + quadratic

transformed_wigner = [
    *moment_claims("jcl:5.1", "jcl:Thm5.3-variance", model, theorem_5_3, subcritical),
    *bound_claims("jcl:Thm5.3-optimality", phi, model, theorem_5_3, subcritical),
    *optimum_claims(
        "jcl:Thm5.3-phi",
        logarithm + linear + quadratic,
        model,
        theorem_5_3,
        subcritical,
        Correction(phi, _errata.optimal_function),
    ),
    *unequal_claims("jcl:Rem5.4-mean-tilde", model, theorem_5_3, subcritical),
]

# Rectangular matrices.

subcritical = [omega > 0, omega < sqrt(d), w4 > 1]
phi = omega / d * (2 / (w4 - 1) - 1) * x - log((1 + d / omega) * (1 + omega) - x)


def remark_5_7(f: Expr) -> Limit:
    null_mean = ends(tilde(f)) + Tau(tilde(f), 0) / 2 + (w4 - 3) * Tau(tilde(f), 2)
    return replace(theorem_5_5(f), null_mean=null_mean)


rectangular = [
    *centring_claims("jcl:5.2", "spiked_mean", theorem_5_5),
    *moment_claims("jcl:Thm5.5-mean", "jcl:Thm5.5-variance", "spiked_mean", theorem_5_5, subcritical),
    *bound_claims("jcl:Thm5.5-optimality", phi, "spiked_mean", theorem_5_5, subcritical),
    *optimum_claims("jcl:Thm5.5-phi", phi, "spiked_mean", theorem_5_5, subcritical),
    *unequal_claims("jcl:Rem5.7-mean", "spiked_mean", remark_5_7, subcritical, corrected=theorem_5_5),
]

model = "spiked_mean.transformed"
subcritical = [omega > 0, omega < sqrt(d) / F, F >= 1, w4t > 1]
printed = 2 * true_snr / d * (G / (w4t - 1) - F / 2) * x - log((d / (omega * F) + 1) * (omega * F + 1) - x)
phi = printed.subs(true_snr, omega)

transformed_rectangular = [
    *centring_claims("jcl:5.3", model, theorem_5_6),
    *moment_claims("jcl:5.4", "jcl:5.5", model, theorem_5_6, subcritical),
    *optimum_claims(
        "jcl:Thm5.6-phi", printed, model, theorem_5_6, subcritical, Correction(phi, _errata.snr_in_function)
    ),
    *unequal_claims("jcl:Rem5.7-mean-tilde", model, theorem_5_6, subcritical),
]
