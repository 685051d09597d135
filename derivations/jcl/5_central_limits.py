"""JCL 5: the central limit theorems.

The package takes their means and variances as axioms. So each is held against simulation, and against
`lss` only by quadrature, as a check that both read the theorem alike.
"""

from collections.abc import Callable
from typing import Any

from sympy import Expr, log, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Correction, Experiment, Tau

from . import _errata
from ._notation import (
    F,
    Fd,
    G,
    Limit,
    d,
    half,
    k,
    omega,
    power_series,
    theorem_5_2,
    theorem_5_3,
    theorem_5_5,
    theorem_5_6,
    true_snr,
    w2,
    w4,
    w4t,
    x,
)
from ._statistics import centring_claims, marchenko_pastur_mean, semicircle_mean

Theorem = Callable[[Expr], Limit]

# None of its τ_0, ..., τ_4 is zero. The high ones are small, since their limits set in at far larger sizes.
f = x**4 / 16 + x**3 / 8 + x**2 / 4 + x / 2
f_gram = f.subs(x, (x - 1 - d) / sqrt(d))  # the same on [d−, d+]
omega_1, omega_2 = symbols("omega_1 omega_2", positive=True)


def sample_function(model: str) -> Expr:
    return f if "wigner" in model else f_gram


def sample_statistic(model: str, run: Experiment) -> Any:
    centring = semicircle_mean(f) if "wigner" in model else marchenko_pastur_mean(f_gram)
    return run.statistic(sample_function(model), centring)


def runs(model: str, snr: str, lower: str, ratio: str = "1") -> tuple[Experiment, Experiment]:
    """Sech noise, with two equal spikes and with two unequal ones."""
    options = {"ratio": ratio, "noise": "sech", "size": 160, "draws": 700}
    unequal = Experiment.spiked(model, [snr, lower], **options)
    unequal.values |= {"omega_1": snr, "omega_2": lower}
    return Experiment.spiked(model, snr, rank=2, **options), unequal


def moment_claims(
    mean_row: str, variance_row: str, model: str, limit: Limit, run: Experiment, where: list[Expr]
) -> list[Claim]:
    derived, statistic = st.lss(model, sample_function(model)), sample_statistic(model, run)
    return [
        Claim(
            mean_row,
            "The limiting mean, for a quartic f",
            printed=limit.mean(k),
            derived=derived.mean,
            where=where,
            simulation=run.mean(statistic),
        ),
        Claim(
            variance_row,
            "The limiting variance, for a quartic f",
            printed=limit.variance,
            derived=derived.variance,
            where=[c for c in where if not c.has(omega)],
            simulation=run.variance(statistic),
        ),
    ]


def unequal_claim(
    row: str, model: str, printed: Expr, run: Experiment, where: list[Expr], **more: Any
) -> Claim:
    return Claim(
        row,
        "The mean with two unequal SNRs, for a quartic f",
        printed=printed,
        derived=st.lss(model, sample_function(model), snr=[omega_1, omega_2]).mean,
        where=[condition.subs(omega, own) for condition in where for own in (omega_1, omega_2)],
        simulation=run.mean(sample_statistic(model, run)),
        **more,
    )


def over_spikes(shift: Expr) -> Expr:
    return shift.subs(omega, omega_1) + shift.subs(omega, omega_2)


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

equal, unequal = runs("spiked_wigner", "1/2", "1/8")
limit, subcritical = theorem_5_2(f), [omega > 0, omega < 1, w4 > 1]
phi = (
    log(1 / (1 - sqrt(omega) * x + omega))
    + sqrt(omega) * (2 / w2 - 1) * x
    + omega * (1 / (w4 - 1) - half) * x**2
)

wigner = [
    *moment_claims("jcl:Thm5.2-mean", "jcl:Thm5.2-variance", "spiked_wigner", limit, equal, subcritical),
    *bound_claims("jcl:Thm5.2-optimality", phi, "spiked_wigner", theorem_5_2, subcritical),
    *optimum_claims("jcl:Thm5.2-phi", phi, "spiked_wigner", theorem_5_2, subcritical),
    unequal_claim(
        "jcl:Rem5.4-mean",
        "spiked_wigner",
        limit.null_mean + over_spikes(power_series(sqrt(omega), f)),
        unequal,
        subcritical,
    ),
]

model = "spiked_wigner.transformed"
equal, unequal = runs(model, "1/2", "1/8")
limit, subcritical = theorem_5_3(f), [omega > 0, omega * F < 1, F >= 1, Fd >= 1, w4t > 1]
logarithm = log(1 / (1 - sqrt(omega * F) * x + omega * F))
linear, quadratic = (2 * sqrt(Fd) / w2 - sqrt(F)) * x, omega * (G / (w4t - 1) - F / 2) * x**2
phi = logarithm + sqrt(omega) * linear + quadratic

transformed_wigner = [
    *moment_claims("jcl:5.1", "jcl:Thm5.3-variance", model, limit, equal, subcritical),
    *bound_claims("jcl:Thm5.3-optimality", phi, model, theorem_5_3, subcritical),
    *optimum_claims(
        "jcl:Thm5.3-phi",
        logarithm + linear + quadratic,
        model,
        theorem_5_3,
        subcritical,
        Correction(phi, _errata.optimal_function),
    ),
    unequal_claim(
        "jcl:Rem5.4-mean-tilde", model, limit.null_mean + over_spikes(limit.shift), unequal, subcritical
    ),
]

# Rectangular matrices.


# A spiked covariance serves for the mean only, since its variance nears the limit too slowly at this size.
equal, unequal = (
    runs("spiked_mean", "2/5", "1/10", "1/2")[0],
    runs("spiked_covariance", "3/10", "1/10", "1/2")[1],
)
limit, subcritical = theorem_5_5(f_gram), [omega > 0, omega < sqrt(d), w4 > 1]
phi = omega / d * (2 / (w4 - 1) - 1) * x - log((1 + d / omega) * (1 + omega) - x)
tau_0, tau_2, f_plus, f_minus, spikes = symbols("tau_0 tau_2 f_plus f_minus spikes", real=True)
shorthand = {
    tau_0: Tau(f, 0),
    tau_2: Tau(f, 2),
    f_plus: f.subs(x, 2),
    f_minus: f.subs(x, -2),
    spikes: over_spikes(power_series(omega / sqrt(d), f)),
}

rectangular = [
    *centring_claims("jcl:5.2", "spiked_mean", theorem_5_5),
    *moment_claims("jcl:Thm5.5-mean", "jcl:Thm5.5-variance", "spiked_mean", limit, equal, subcritical),
    *bound_claims("jcl:Thm5.5-optimality", phi, "spiked_mean", theorem_5_5, subcritical),
    *optimum_claims("jcl:Thm5.5-phi", phi, "spiked_mean", theorem_5_5, subcritical),
    unequal_claim(
        "jcl:Rem5.7-mean",
        "spiked_covariance",
        (f_plus + f_minus) / 4 + tau_0 / 2 + (w4 - 3) * tau_2 + spikes,
        unequal,
        subcritical,
        let=shorthand,
        correction=Correction(
            (f_plus + f_minus) / 4 - tau_0 / 2 + (w4 - 3) * tau_2 + spikes, _errata.sign_of_tau_0
        ),
    ),
]

model = "spiked_mean.transformed"
equal, unequal = runs(model, "2/5", "1/10", "1/2")
limit, subcritical = theorem_5_6(f_gram), [omega > 0, omega < sqrt(d) / F, F >= 1, w4t > 1]
printed = 2 * true_snr / d * (G / (w4t - 1) - F / 2) * x - log((d / (omega * F) + 1) * (omega * F + 1) - x)
phi = printed.subs(true_snr, omega)

transformed_rectangular = [
    *centring_claims("jcl:5.3", model, theorem_5_6),
    *moment_claims("jcl:5.4", "jcl:5.5", model, limit, equal, subcritical),
    *optimum_claims(
        "jcl:Thm5.6-phi", printed, model, theorem_5_6, subcritical, Correction(phi, _errata.snr_in_function)
    ),
    unequal_claim(
        "jcl:Rem5.7-mean-tilde", model, limit.null_mean + over_spikes(limit.shift), unequal, subcritical
    ),
]
