"""JCL 5: the central limit theorems.

The package takes their means and variances as axioms. So each is held against simulation, and against
`lss` only by quadrature, as a check that both read the theorem alike.
"""

from collections.abc import Callable

from sympy import Abs, Expr, Le, log, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Correction, Experiment, Tau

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
    power_series,
    theorem_5_2,
    theorem_5_3,
    theorem_5_5,
    theorem_5_6,
    tilde,
    w2,
    w4,
    w4t,
    x,
)  # fmt: skip
from ._statistics import bulk_mean, gaussian_claims, marchenko_pastur_mean, semicircle_mean

Theorem = Callable[[Expr], Limit]

f = x**4 / 4 + x**3 / 2 - x**2 / 2 - x / 2  # none of τ_0, ..., τ_4 is zero
omega_1, omega_2 = symbols("omega_1 omega_2", positive=True)


def runs(model: str, snr: str, lower: str, ratio: str = "1") -> tuple[Experiment, Experiment]:
    """Sech noise, with two equal spikes and with two unequal ones."""
    options = {"ratio": ratio, "noise": "sech", "size": 120, "draws": 800}
    unequal = Experiment.spiked(model, [snr, lower], **options)
    unequal.values |= {"omega_1": snr, "omega_2": lower}
    return Experiment.spiked(model, snr, rank=2, **options), unequal


def moment_claims(
    mean_row: str, variance_row: str, model: str, limit: Limit, run: Experiment, where: list[Expr]
) -> list[Claim]:
    derived = st.lss(model, f)
    statistic = run.statistic(f, semicircle_mean(f) if "wigner" in model else marchenko_pastur_mean(f))
    return [
        Claim(
            mean_row,
            "The limiting mean",
            printed=limit.mean(k),
            derived=derived.mean,
            where=where,
            simulation=run.mean(statistic),
        ),
        Claim(
            variance_row,
            "The limiting variance",
            printed=limit.variance,
            derived=derived.variance,
            where=[c for c in where if not c.has(omega)],
            simulation=run.variance(statistic),
        ),
    ]


def unequal_claim(
    row: str,
    model: str,
    printed: Expr,
    run: Experiment,
    where: list[Expr],
    correction: Correction | None = None,
) -> Claim:
    centring = semicircle_mean(f) if "wigner" in model else marchenko_pastur_mean(f)
    return Claim(
        row,
        "The mean with unequal SNRs",
        printed=printed,
        derived=st.lss(model, f, snr=[omega_1, omega_2]).mean,
        where=[condition.subs(omega, own) for condition in where for own in (omega_1, omega_2)],
        simulation=run.mean(run.statistic(f, centring)),
        correction=correction,
    )


def over_spikes(shift: Expr) -> Expr:
    return shift.subs(omega, omega_1) + shift.subs(omega, omega_2)


def optimum_claims(
    row: str, phi: Expr, model: str, theorem: Theorem, where: list[Expr], correction: Correction | None = None
) -> list[Claim]:
    """φ is the derived optimal function, and has the variance of the test."""
    test = st.formula(f"{model}.test.function"), st.formula(f"{model}.test.variance")
    right = correction.changes["printed"] if correction else phi
    return [
        Claim(row, "The optimal function", printed=phi, derived=test[0], correction=correction),
        Claim(
            row,
            "Its variance is that of the test",
            printed=theorem(right).variance,
            derived=test[1],
            where=where,
        ),
    ]


def bound_claims(row: str, phi: Expr, model: str, theorem: Theorem, where: list[Expr]) -> list[Claim]:
    """No cubic change to φ separates two ranks better, and φ attains the bound."""
    shift, variance = (st.formula(f"{model}.test.{name}").expr for name in ("mean_shift", "variance"))
    c1, c2, c3 = symbols("c1:4", real=True)
    other = theorem(phi + (c1 * x + c2 * x**2 + c3 * x**3) / 50)
    return [
        Claim(
            row,
            "The bound on the separation",
            printed=Le(Abs(other.shift / sqrt(other.variance)), Abs(shift / sqrt(variance))),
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
        "jcl:Thm5.3-phi", logarithm + linear + quadratic, model, theorem_5_3, subcritical,
        Correction(phi, "The linear term lacks the factor √ω, which (4.21) has."),
    ),
    unequal_claim("jcl:Rem5.4-mean-tilde", model, limit.null_mean + over_spikes(limit.shift), unequal, subcritical),
]  # fmt: skip

# Rectangular matrices.


def centring_claims(row: str, limit: Limit, run: Experiment) -> list[Claim]:
    """With more rows than columns, where the law has an atom."""
    g = x + 2
    whole = sum(c * st.MarchenkoPastur().moment.exact(n=n, ratio=d) for (n,), c in g.as_poly(x).terms())
    return [
        Claim(
            row,
            "The centring, for each eigenvalue",
            printed=bulk_mean(g),
            derived=whole,
            simulation=run.mean(lambda kept: (kept["eigenvalues"] + 2).mean(axis=1)),
            correction=Correction(
                marchenko_pastur_mean(g), "For d > 1 the centring needs the atom at zero, M(1 − 1/d) f(0)."
            ),
        ),
        *gaussian_claims(row, run, x**2 + 1, limit.mean(k), limit.variance, marchenko_pastur_mean(x**2 + 1)),
    ]


wide = {"rank": 1, "ratio": 2, "noise": "sech", "size": 160, "draws": 600}
equal, unequal = runs("spiked_covariance", "2/5", "1/10", "1/2")
limit, subcritical = theorem_5_5(f), [omega > 0, omega < sqrt(d), w4 > 1]
phi = omega / d * (2 / (w4 - 1) - 1) * x - log((1 + d / omega) * (1 + omega) - x)
spikes = (w4 - 3) * Tau(tilde(f), 2) + over_spikes(power_series(omega / sqrt(d), tilde(f)))

rectangular = [
    *centring_claims("jcl:5.2", theorem_5_5(x**2 + 1), Experiment.spiked("spiked_mean", "1/2", **wide)),
    *moment_claims("jcl:Thm5.5-mean", "jcl:Thm5.5-variance", "spiked_covariance", limit, equal, subcritical),
    *bound_claims("jcl:Thm5.5-optimality", phi, "spiked_mean", theorem_5_5, subcritical),
    *optimum_claims("jcl:Thm5.5-phi", phi, "spiked_mean", theorem_5_5, subcritical),
    unequal_claim(
        "jcl:Rem5.7-mean", "spiked_covariance", ends(tilde(f)) + Tau(tilde(f), 0) / 2 + spikes, unequal, subcritical,
        Correction(ends(tilde(f)) - Tau(tilde(f), 0) / 2 + spikes, "τ_0/2 is subtracted, as in Theorem 5.5."),
    ),
]  # fmt: skip

model = "spiked_mean.transformed"
equal, unequal = runs(model, "2/5", "1/10", "1/2")
limit, subcritical = theorem_5_6(f), [omega > 0, omega < sqrt(d) / F, F >= 1, w4t > 1]
phi = 2 * omega / d * (G / (w4t - 1) - F / 2) * x - log((d / (omega * F) + 1) * (omega * F + 1) - x)

transformed_rectangular = [
    *centring_claims("jcl:5.3", theorem_5_6(x**2 + 1), Experiment.spiked(model, "1/2", **wide)),
    *moment_claims("jcl:5.4", "jcl:5.5", model, limit, equal, subcritical),
    *optimum_claims("jcl:Thm5.6-phi", phi, model, theorem_5_6, subcritical),
    unequal_claim(
        "jcl:Rem5.7-mean-tilde", model, limit.null_mean + over_spikes(limit.shift), unequal, subcritical
    ),
]
