"""JCL Appendix C.2: the conclusion of Theorem 5.6."""

from sympy import Add, Expr, S, sqrt, symbols

from spiketheory import Claim, Correction, Tau

from .. import _errata
from .._counting import limit_claims
from .._notation import (
    F,
    G,
    d,
    ends,
    energy,
    k,
    lam,
    power_series,
    resolvent_function,
    theorem_5_6,
    tilde,
    w4t,
    x,
)
from .._statistics import centring_claims
from ._resolvents import M, cauchy, inside_circle, mu, mu_0, z

null, whole, centring = symbols("Σf(μ^A) Σf(μ) ∫fρ", real=True)

split = [
    Claim(
        "jcl:C.80",
        "The statistic of A, and the change from it",
        printed=Add(null - centring, whole - null, evaluate=False),
        derived=whole - M * centring,
        correction=Correction(
            Add(null - M * centring, whole - null, evaluate=False), _errata.missing_dimension
        ),
    ),
    Claim(
        "jcl:C.80",
        "That change as contour integrals, for each eigenvalue and every f",
        printed=-(cauchy(1 / (mu - z)) - cauchy(1 / (mu_0 - z))),
        derived=resolvent_function.subs(x, mu) - resolvent_function.subs(x, mu_0),
        where=inside_circle,
    ),
]

model = "spiked_mean.transformed"


def null_mean(f: Expr) -> Expr:
    return ends(tilde(f)) - Tau(tilde(f), 0) / 2 + (w4t - 3) * Tau(tilde(f), 2)


def variance(f: Expr) -> Expr:
    return 2 * energy(tilde(f)) + (w4t - 3) * Tau(tilde(f), 1) ** 2


def mean(f: Expr) -> Expr:
    g = tilde(f)
    return null_mean(f) + lam * k / sqrt(d) * (G - F) * Tau(g, 1) + k * power_series(lam * F / sqrt(d), g)


subcritical = [lam * F < sqrt(d), F >= 1, w4t > 1]

theorem = [
    *limit_claims("jcl:C.81", model, "mean", null_mean, [w4t > 1], rank=S.Zero, uses=["jcl:C.32"]),
    *limit_claims("jcl:C.82", model, "variance", variance, [w4t > 1], rank=S.Zero, uses=["jcl:C.31"]),
    *centring_claims("jcl:C.84", model, theorem_5_6),
    *limit_claims("jcl:C.87", model, "mean", mean, subcritical, uses=["jcl:C.81", "jcl:C.85", "jcl:C.86"]),
    *limit_claims("jcl:C.88", model, "variance", variance, [w4t > 1], uses=["jcl:C.82"]),
]
