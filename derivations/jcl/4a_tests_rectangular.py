"""JCL 4: weak detection in rectangular matrices."""

from sympy import Expr, erfc, log, sqrt

import spiketheory as st
from spiketheory import Claim, Correction, Experiment

from . import _errata, _statistics
from ._notation import F, G, d, gaussian_tail, k, omega, quarter, theorem_5_5, theorem_5_6, w4, w4t, x
from ._statistics import (
    ATOM,
    OVER_BULK,
    bulk_shorthand,
    f,
    gaussian_claims,
    statistic_claim,
)

test, limit = st.SpikedMean().test, theorem_5_5(_statistics.rectangular)
subcritical = [omega > 0, omega < sqrt(d), w4 > 1]

# 4.1: rank one.

phi = omega / d * (2 / (w4 - 1) - 1) * x - log((1 + d / omega) * (1 + omega) - x)
optimal_function = Claim(  # Its squared separation is V₀/4, so the last factor of the quadrature is 1.
    "jcl:4.2",
    "The optimal function",
    printed=phi,
    derived=test.function,
    quadrature=phi * (4 * theorem_5_5(phi).shift ** 2 / (theorem_5_5(phi).variance * test.variance.expr)),
)

statistic = [
    Claim(
        "jcl:4.3",
        "The statistic, as an integral and in closed form",
        printed=f - OVER_BULK,
        let=bulk_shorthand(phi),
        derived=_statistics.rectangular,
        where=[*subcritical, x <= (1 + sqrt(d)) ** 2],
        correction=Correction(f - OVER_BULK - ATOM, _errata.atom_at_zero),
        uses=["jcl:4.2"],
    ),
    statistic_claim("jcl:4.3", _statistics.rectangular, test.function, test.centring),
]


def m(lam: Expr | int) -> Expr:
    """(4.5), which JCL state for λ = 0 and λ = ω."""
    return (
        -log(1 - omega**2 / d) / 2
        + omega**2 / (2 * d) * (w4 - 3)
        - log(1 - lam**2 / d)
        + lam**2 / d * (2 / (w4 - 1) - 1)
    )


V0 = -2 * log(1 - omega**2 / d) + 2 * omega**2 / d * (2 / (w4 - 1) - 1)
midpoint = -log(1 - omega**2 / d) + omega**2 / (2 * d) * (2 / (w4 - 1) + w4 - 4)
null, one = (
    Experiment.spiked("spiked_mean", "2/5", rank=rank, ratio="1/2", noise="bimodal", size=100, draws=1000)
    for rank in (0, 1)
)
L_null, L_one = (run.statistic(_statistics.rectangular) for run in (null, one))

rank_one = [
    *gaussian_claims("jcl:4.4", null, _statistics.rectangular, m(0), V0),
    *gaussian_claims("jcl:4.4", one, _statistics.rectangular, m(omega), V0),
    Claim(
        "jcl:4.4",
        "Its mean",
        printed=m(omega),
        derived=test.mean.bind(rank=1),
        simulation=one.mean(L_one),
        uses=["jcl:4.5", "jcl:4.6"],
    ),
    Claim(
        "jcl:4.5",
        "The mean with no spike",
        printed=m(0),
        derived=test.null_mean,
        quadrature=limit.mean(0),
        where=subcritical,
    ),
    Claim(
        "jcl:4.5",
        "The mean with one",
        printed=m(omega),
        derived=test.mean.bind(rank=1),
        quadrature=limit.mean(1),
        where=subcritical,
        uses=["jcl:Thm5.5-mean"],
    ),
    Claim(
        "jcl:4.6",
        "The variance",
        printed=V0,
        derived=test.variance,
        quadrature=limit.variance,
        where=subcritical,
        uses=["jcl:Thm5.5-variance"],
    ),
    Claim(
        "jcl:4.7",
        "The critical value",
        printed=midpoint,
        derived=test.critical_value.bind(k1=0, k2=1),
        quadrature=limit.null_mean + limit.shift / 2,
        where=subcritical,
    ),
    Claim(
        "jcl:4.7",
        "It is the midpoint",
        printed=(m(0) + m(omega)) / 2,
        derived=midpoint,
        where=subcritical,
        uses=["jcl:4.5"],
    ),
    Claim(
        "jcl:4.8",
        "The limiting error",
        printed=erfc(sqrt(V0) / (4 * sqrt(2))),
        derived=test.error.bind(k1=0, k2=1),
        quadrature=2 * gaussian_tail(limit.shift / (2 * sqrt(limit.variance))),
        where=subcritical,
        simulation=null.above(L_null, midpoint) + one.below(L_one, midpoint),
        uses=["jcl:4.6", "jcl:4.7", "jcl:1.9"],
    ),
    Claim(
        "jcl:Sec4.1-gaussian-error",
        "The error for Gaussian noise",
        printed=erfc(quarter * sqrt(-log(1 - omega**2 / d))),
        derived=erfc(sqrt(V0.subs(w4, 3)) / (4 * sqrt(2))),
        quadrature=limit.at({w4: 3}).error(),
        where=subcritical[:2],
        uses=["jcl:4.8"],
    ),
]

# 4.2: any rank.

m0 = -log(1 - omega**2 / d) / 2 + omega**2 / (2 * d) * (w4 - 3)
mk = m0 + k * (-log(1 - omega**2 / d) + omega**2 / d * (2 / (w4 - 1) - 1))
variance = -2 * log(1 - omega**2 / d) + 2 * omega**2 / d * (2 / (w4 - 1) - 1)
wide = Experiment.spiked("spiked_covariance", "3/5", rank=2, ratio=2, noise="sech", size=300, draws=1000)
L_wide = wide.statistic(_statistics.rectangular)

any_rank = [
    statistic_claim("jcl:4.16", _statistics.rectangular, test.function, test.centring),
    *gaussian_claims("jcl:4.17", wide, _statistics.rectangular, mk, variance),
    Claim(
        "jcl:4.17",
        "Its mean",
        printed=mk,
        derived=st.SpikedCovariance().test.mean,
        simulation=wide.mean(L_wide),
        uses=["jcl:4.18"],
    ),
    Claim(
        "jcl:4.17",
        "Its variance",
        printed=variance,
        derived=st.SpikedCovariance().test.variance,
        simulation=wide.variance(L_wide),
        uses=["jcl:4.19"],
    ),
    Claim(
        "jcl:4.18",
        "The mean at rank k",
        printed=mk,
        derived=test.mean,
        quadrature=limit.mean(k),
        where=subcritical,
        uses=["jcl:Thm5.5-mean"],
    ),
    Claim(
        "jcl:4.19",
        "The variance",
        printed=variance,
        derived=test.variance,
        quadrature=limit.variance,
        where=subcritical,
        uses=["jcl:Thm5.5-variance"],
    ),
    Claim(
        "jcl:4.20",
        "The null mean",
        printed=m0,
        derived=test.null_mean,
        quadrature=limit.null_mean,
        where=subcritical,
        uses=["jcl:Thm5.5-mean"],
    ),
]

# 4.3: after the entrywise transform.

test, limit = st.SpikedMean().transformed.test, theorem_5_6(_statistics.transformed_rectangular)
subcritical = [omega > 0, omega < sqrt(d) / F, F >= 1, w4t > 1]
m0 = -log(1 - omega**2 * F**2 / d) / 2 + omega**2 * F**2 / (2 * d) * (w4t - 3)
mk = m0 + k * (-log(1 - omega**2 * F**2 / d) + 2 * omega**2 / d * (G**2 / (w4t - 1) - F**2 / 2))
variance = 4 * omega**2 / d * (G**2 / (w4t - 1) - F**2 / 2) - 2 * log(1 - omega**2 * F**2 / d)
two = Experiment.spiked(
    "spiked_mean.transformed", "3/10", rank=2, ratio="1/2", noise="sech", size=100, draws=1000
)
L_two = two.statistic(_statistics.transformed_rectangular)

transformed = [
    statistic_claim("jcl:4.26", _statistics.transformed_rectangular, test.function, test.centring),
    *gaussian_claims("jcl:4.27", two, _statistics.transformed_rectangular, mk, variance),
    Claim(
        "jcl:4.27", "Its mean", printed=mk, derived=test.mean, simulation=two.mean(L_two), uses=["jcl:4.29"]
    ),
    Claim(
        "jcl:4.27",
        "Its variance",
        printed=variance,
        derived=test.variance,
        simulation=two.variance(L_two),
        uses=["jcl:4.30"],
    ),
    Claim(
        "jcl:4.28",
        "The transformed null mean",
        printed=m0,
        derived=test.null_mean,
        quadrature=limit.null_mean,
        where=subcritical,
        uses=["jcl:5.4"],
    ),
    Claim(
        "jcl:4.29",
        "The transformed mean at rank k",
        printed=mk,
        derived=test.mean,
        quadrature=limit.mean(k),
        where=subcritical,
        uses=["jcl:5.4"],
    ),
    Claim(
        "jcl:4.30",
        "The transformed variance",
        printed=variance,
        derived=test.variance,
        quadrature=limit.variance,
        where=subcritical,
        uses=["jcl:5.5"],
    ),
]
