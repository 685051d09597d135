"""JCL Appendix C.2: the conclusion of Theorem 5.6.

Its mean and variance are axioms, so `lss` is compared by quadrature alone.
"""

from sympy import Add, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Correction, Experiment, Tau

from .. import _errata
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
from .._statistics import centring_claims, marchenko_pastur_mean
from ._interpolations import f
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

model, g = "spiked_mean.transformed", tilde(f)
options = {"ratio": "1/2", "noise": "sech", "size": 100, "draws": 600}
unspiked, spiked = (Experiment.spiked(model, "1/3", rank=rank, **options) for rank in (0, 1))
limit, centred = st.lss(model, f), spiked.statistic(f, marchenko_pastur_mean(f))
null_mean = ends(g) - Tau(g, 0) / 2 + (w4t - 3) * Tau(g, 2)


theorem = [
    Claim(
        "jcl:C.81",
        "The mean for A, with a quadratic f",
        printed=null_mean,
        derived=limit.mean.expr.subs(k, 0),
        where=[w4t > 1],
        simulation=unspiked.mean(centred),
        uses=["jcl:C.32"],
    ),
    *(
        Claim(
            row,
            f"The variance for {name}, with a quadratic f",
            printed=2 * energy(g) + (w4t - 3) * Tau(g, 1) ** 2,
            derived=limit.variance,
            where=[w4t > 1],
            simulation=run.variance(centred),
            uses=[used],
        )
        for row, name, run, used in (
            ("jcl:C.82", "A", unspiked, "jcl:C.31"),
            ("jcl:C.88", "Ỹ", spiked, "jcl:C.82"),
        )
    ),
    *centring_claims("jcl:C.84", model, theorem_5_6),
    Claim(
        "jcl:C.87",
        "The mean for Ỹ, with a quadratic f",
        printed=null_mean + lam * k / sqrt(d) * (G - F) * Tau(g, 1) + k * power_series(lam * F / sqrt(d), g),
        derived=limit.mean,
        where=[lam * F < sqrt(d), F >= 1, w4t > 1],
        simulation=spiked.mean(centred),
        uses=["jcl:C.81", "jcl:C.85", "jcl:C.86"],
    ),
]
