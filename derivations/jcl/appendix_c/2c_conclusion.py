"""JCL Appendix C.2: the conclusion of Theorem 5.6.

Its mean and variance are axioms, so `lss` is compared by quadrature alone.
"""

from sympy import Add, I, Matrix, Rational, pi, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Correction, Experiment, Tau

from .. import _errata
from .._notation import F, G, d, ends, energy, k, lam, power_series, theorem_5_6, tilde, w4t
from .._statistics import bulk_mean, centring_claims, marchenko_pastur_mean
from ._interpolations import f
from ._resolvents import M, cauchy_function, circle, contour, statistic, trace_of_resolvent

# The split, on two explicit matrices.

A, Y = Matrix([[1, -2, 1], [-2, 0, 3]]) / 3, Matrix([[2, -1, 1], [0, 1, 4]]) / 4
null, whole, centring, g, trace_A, trace_Y = symbols("sum_A sum_Y integral f TrG_A TrG_Y")
explicit = circle(20, f=cauchy_function, TrG_A=trace_of_resolvent(A * A.T), TrG_Y=trace_of_resolvent(Y * Y.T))
explicit |= {null: statistic(A * A.T), whole: statistic(Y * Y.T), M: Rational(2)}
explicit |= {centring: bulk_mean(cauchy_function).subs(d, Rational(2, 3))}

split = [
    Claim(
        "jcl:C.80",
        "The statistic of A, and the change from it",
        printed=Add(null - centring, whole - null, evaluate=False),
        let=explicit,
        derived=whole - M * centring,
        correction=Correction(
            Add(null - M * centring, whole - null, evaluate=False), _errata.missing_dimension
        ),
    ),
    Claim(
        "jcl:C.80",
        "That change as contour integrals",
        printed=(null - M * centring) - (contour(g * trace_Y) - contour(g * trace_A)) / (2 * pi * I),
        let=explicit,
        derived=whole - M * centring,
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
