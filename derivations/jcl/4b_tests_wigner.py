"""JCL 4: weak detection and rank estimation in Wigner matrices."""

from sympy import erfc, log, sqrt

import spiketheory as st
from spiketheory import Claim, Correction, Experiment

from . import _errata, _statistics
from ._notation import (
    F,
    Fd,
    G,
    gaussian_tail,
    half,
    k,
    k1,
    k2,
    omega,
    quarter,
    theorem_5_2,
    theorem_5_3,
    true_snr,
    w2,
    w4,
    w4t,
    x,
)
from ._statistics import gaussian_claims, statistic_claim

# 4.2: the plain test.

test, limit = st.SpikedWigner().test, theorem_5_2(_statistics.wigner)
subcritical = [omega > 0, omega < 1, w4 > 1]

m0 = -log(1 - omega) / 2 + ((w2 - 1) / (w4 - 1) - half) * omega + (w4 - 3) * omega**2 / 4
V0 = -2 * log(1 - omega) + (4 / w2 - 2) * omega + (2 / (w4 - 1) - 1) * omega**2
mk = m0 + k * (-log(1 - omega) + (2 / w2 - 1) * omega + (1 / (w4 - 1) - half) * omega**2)

null, two = (
    Experiment.spiked("spiked_wigner", "1/4", rank=rank, noise="sech", size=120, draws=1000)
    for rank in (0, 2)
)
L_null, L_two = (run.statistic(_statistics.wigner) for run in (null, two))

plain = [
    statistic_claim("jcl:4.9", _statistics.wigner, test.function, test.centring),
    Claim(
        "jcl:4.10",
        "The null mean",
        printed=m0,
        derived=test.null_mean,
        quadrature=limit.null_mean,
        where=subcritical,
        uses=["jcl:4.9", "jcl:Thm5.2-mean"],
    ),
    Claim(
        "jcl:4.11",
        "The variance",
        printed=V0,
        derived=test.variance,
        quadrature=limit.variance,
        where=subcritical,
        uses=["jcl:4.9", "jcl:Thm5.2-variance"],
    ),
    *gaussian_claims("jcl:4.12", two, _statistics.wigner, mk, V0),
    Claim(
        "jcl:4.12",
        "Its mean",
        printed=mk,
        derived=test.mean,
        simulation=[null.mean(L_null), two.mean(L_two)],
        uses=["jcl:4.13"],
    ),
    Claim(
        "jcl:4.12",
        "Its variance",
        printed=V0,
        derived=test.variance,
        simulation=[null.variance(L_null), two.variance(L_two)],
        uses=["jcl:4.11"],
    ),
    Claim(
        "jcl:4.13",
        "The mean at rank k",
        printed=mk,
        derived=test.mean,
        quadrature=limit.mean(k),
        where=subcritical,
        uses=["jcl:4.10"],
    ),
    Claim(
        "jcl:4.13",
        "Each spike adds half the variance",
        printed=m0 + k * V0 / 2,
        derived=mk,
        where=subcritical,
        uses=["jcl:4.11"],
    ),
    Claim(
        "jcl:Thm4.2-error",
        "The limiting error between two ranks",
        printed=erfc((k2 - k1) / 4 * sqrt(V0 / 2)),
        derived=test.error,
        quadrature=2 * gaussian_tail((k2 - k1) * limit.shift / (2 * sqrt(limit.variance))),
        where=[*subcritical, k1 < k2],
        simulation=(null.above(L_null, mk.subs(k, 1)) + two.below(L_two, mk.subs(k, 1))).at(k1=0, k2=2),
        uses=["jcl:4.13", "jcl:1.9"],
    ),
    Claim(
        "jcl:4.15",
        "The error when w4 = 3",
        printed=erfc((k2 - k1) / 4 * sqrt(-log(1 - omega) + (2 / w2 - 1) * omega)),
        derived=test.error.bind(w4=3),
        quadrature=limit.at({w4: 3}).error(k2 - k1),
        where=[*subcritical[:2], k1 < k2],
        uses=["jcl:Thm4.2-error"],
    ),
]

# 4.4: rank estimation.

L, p0 = test.symbols("statistic", "p_lowest")
rank_error = (1 - p0 / 2) * erfc(quarter * sqrt(V0 / 2))
tail = gaussian_tail(sqrt(V0) / 4)

rank_estimation = [
    Claim(
        "jcl:4.31",
        "The real-valued rank estimate",
        printed=2 * (L - m0) / V0,
        derived=test.rank_estimate,
        quadrature=(L - limit.null_mean) / limit.shift,
        where=subcritical,
        uses=["jcl:4.13"],
    ),
    Claim(
        "jcl:4.32",
        "The limiting error of the rank estimate",
        printed=rank_error,
        derived=test.rank_error.bind(p_highest=0),
        quadrature=p0 * tail + (1 - p0) * 2 * tail,
        where=[*subcritical, p0 <= 1],
        uses=["jcl:4.31", "jcl:1.9"],
    ),
]

# 4.3: after the entrywise transform.

test, limit = st.SpikedWigner().transformed.test, theorem_5_3(_statistics.transformed_wigner)
subcritical = [omega > 0, omega * F < 1, F >= 1, Fd >= 1, w4t > 1]

mk = (
    -log(1 - omega * F) / 2
    + ((w2 - 1) * G / (w4t - 1) - F / 2) * omega
    + (w4t - 3) / 4 * (omega * F) ** 2
    + k * (-log(1 - omega * F) + (2 * Fd / w2 - F) * omega + (G**2 / (w4t - 1) - F**2 / 2) * omega**2)
)
V0 = -2 * log(1 - omega * F) + (4 * Fd / w2 - 2 * F) * omega + (2 * G**2 / (w4t - 1) - F**2) * omega**2

null, two = (
    Experiment.spiked("spiked_wigner.transformed", "1/5", rank=rank, noise="sech", size=120, draws=1000)
    for rank in (0, 2)
)
L_null, L_two = (run.statistic(_statistics.transformed_wigner) for run in (null, two))

quadratic = (G / (w4t - 1) - F / 2) * (x**2 - 1)

transformed = [
    statistic_claim(
        "jcl:4.21",
        _statistics.transformed_wigner + true_snr * quadratic - omega * quadratic,
        test.function,
        test.centring,
        correction=Correction(_statistics.transformed_wigner, _errata.snr_in_statistic),
    ),
    *gaussian_claims("jcl:4.22", two, _statistics.transformed_wigner, mk, V0),
    Claim(
        "jcl:4.22",
        "Its mean",
        printed=mk,
        derived=test.mean,
        simulation=[null.mean(L_null), two.mean(L_two)],
        uses=["jcl:4.23"],
    ),
    Claim(
        "jcl:4.22",
        "Its variance",
        printed=V0,
        derived=test.variance,
        simulation=[null.variance(L_null), two.variance(L_two)],
        uses=["jcl:4.24"],
    ),
    Claim(
        "jcl:4.23",
        "The transformed mean at rank k",
        printed=mk,
        derived=test.mean,
        quadrature=limit.mean(k),
        where=subcritical,
        uses=["jcl:4.21", "jcl:5.1"],
    ),
    Claim(
        "jcl:4.24",
        "The transformed variance",
        printed=V0,
        derived=test.variance,
        quadrature=limit.variance,
        where=subcritical,
        uses=["jcl:4.21", "jcl:Thm5.3-variance"],
    ),
    Claim(
        "jcl:Thm4.6-error",
        "The transformed limiting error",
        printed=erfc((k2 - k1) / 4 * sqrt(V0 / 2)),
        derived=test.error,
        quadrature=limit.error(k2 - k1),
        where=[*subcritical, k1 < k2],
        simulation=(null.above(L_null, mk.subs(k, 1)) + two.below(L_two, mk.subs(k, 1))).at(k1=0, k2=2),
        uses=["jcl:4.23", "jcl:4.24", "jcl:1.9"],
    ),
]
