"""JCL Appendix A: the tests for the GOE and for sech noise."""

from sympy import Rational, erfc, log, pi, sqrt

import spiketheory as st
from spiketheory import Claim, Correction

from .. import _errata, _statistics
from .._notation import (
    F,
    Fd,
    G,
    d,
    gaussian_tail,
    half,
    k2,
    lam,
    omega,
    quarter,
    theorem_5_2,
    theorem_5_3,
    theorem_5_5,
    theorem_5_6,
    w2,
    w4,
    w4t,
    x,
)
from .._statistics import statistic_claim

# A.1.2 and A.1.4: the GOE.

test = st.SpikedWigner(w2=2, w4=3).test
limit = theorem_5_2(_statistics.wigner).at({w2: 2, w4: 3})
subcritical = [lam > 0, lam < 1]
L, p0, p4 = test.symbols("statistic", "p_lowest", "p_highest")

goe = [
    statistic_claim("jcl:A.5", -log((1 + lam) - sqrt(lam) * x) + lam / 2, test.function, test.centring),
    Claim(
        "jcl:A.1.2-critical-value",
        "The GOE critical value, against rank 1",
        printed=-(k2 + 2) / 2 * log(1 - lam),
        derived=test.critical_value.bind(k1=1),
        quadrature=limit.mean((1 + k2) / 2),
        where=[*subcritical, k2 > 1],
    ),
    Claim(
        "jcl:A.6",
        "The GOE error, against rank 1",
        printed=erfc((k2 - 1) / 4 * sqrt(-log(1 - lam))),
        derived=test.error.bind(k1=1),
        quadrature=limit.error(k2 - 1),
        where=[*subcritical, k2 > 1],
    ),
    statistic_claim("jcl:A.11", -log((1 + lam) - sqrt(lam) * x) + lam / 2, test.function, test.centring),
    Claim(
        "jcl:A.12",
        "The GOE rank estimate",
        printed=-L / log(1 - lam) - half,
        derived=test.rank_estimate,
        quadrature=(L - limit.null_mean) / limit.shift,
        where=subcritical,
    ),
    Claim(
        "jcl:A.13",
        "The rank error for ranks 0 to 4, with the estimate kept within them",
        printed=Rational("0.8") * erfc(quarter * sqrt(-log(1 - lam))),
        derived=test.rank_error.bind(p_lowest="0.2", p_highest="0.2"),
        quadrature=(2 + 3 * 2) * gaussian_tail(limit.shift / (2 * sqrt(limit.variance))) / 5,
        where=subcritical,
    ),
]

general = st.SpikedWigner().test
corrections = (2 / w2 - 1) * lam + (1 / (w4 - 1) - half) * lam**2
bounded_rank = Claim(
    "jcl:A.1.4-general-error",
    "The rank error for ranks 0 to 4, for any noise",
    printed=(1 - (p0 + p4) / 2) * erfc(quarter * sqrt(-log(1 - lam)) + corrections),
    derived=general.rank_error,
    quadrature=(p0 + 2 * (1 - p0 - p4) + p4)
    * gaussian_tail(sqrt(theorem_5_2(_statistics.wigner).variance) / 4),
    where=[*subcritical, w4 > 1, p0 + p4 <= 1],
    correction=Correction(
        (1 - (p0 + p4) / 2) * erfc(quarter * sqrt(-log(1 - lam) + corrections)), _errata.short_root
    ),
    uses=["jcl:4.32"],
)

# A.1.3: sech noise in a Wigner matrix.

sech = st.Noise("sech")
constants = {w2: 1, w4: 5, F: pi**2 / 8, Fd: pi**2 / 8, G: pi**2 / 16, w4t: Rational(3, 2)}
wigner = st.SpikedWigner(w2=1, noise=sech, noise_diagonal=sech)
test, limit = wigner.test, theorem_5_2(_statistics.wigner).at(constants)
sech_test = [
    statistic_claim(
        "jcl:A.8",
        -log((1 + lam) - sqrt(lam) * x) + lam / 2 + sqrt(lam) * x - lam / 4 * (x**2 - 1),
        test.function,
        test.centring,
    ),
    Claim(
        "jcl:A.1.3-critical-value",
        "The critical value for sech noise",
        printed=-(k2 + 2) / 2 * log(1 - lam) + k2 * lam / 2 - (k2 - 3) * lam**2 / 8,
        derived=test.critical_value.bind(k1=1),
        quadrature=limit.mean((1 + k2) / 2),
        where=[*subcritical, k2 > 1],
    ),
    Claim(
        "jcl:A.9",
        "The error for sech noise",
        printed=erfc((k2 - 1) / 4 * sqrt(-log(1 - lam) + lam - lam**2 / 4)),
        derived=test.error.bind(k1=1),
        quadrature=limit.error(k2 - 1),
        where=[*subcritical, k2 > 1],
    ),
]

test, limit = wigner.transformed.test, theorem_5_3(_statistics.transformed_wigner).at(constants)
subcritical = [lam > 0, lam < 8 / pi**2]
transformed_sech_test = [
    statistic_claim(
        "jcl:A.1.3-Ltilde",
        -log((1 + pi**2 * lam / 8) - sqrt(pi**2 * lam / 8) * x)
        + pi**2 * lam / 16
        + pi * sqrt(lam) / (2 * sqrt(2)) * x
        + pi**2 * lam / 16 * (x**2 - 1),
        test.function,
        test.centring,
    ),
    Claim(
        "jcl:A.1.3-critical-value-tilde",
        "The transformed critical value",
        printed=-(k2 + 2) / 2 * log(1 - pi**2 * lam / 8) + k2 * pi**2 * lam / 16 - 3 * pi**4 * lam**2 / 512,
        derived=test.critical_value.bind(k1=1),
        quadrature=limit.mean((1 + k2) / 2),
        where=[*subcritical, k2 > 1],
    ),
    Claim(
        "jcl:A.10",
        "The transformed error",
        printed=erfc((k2 - 1) / 4 * sqrt(-log(1 - pi**2 * lam / 8) + pi**2 * lam / 8)),
        derived=test.error.bind(k1=1),
        quadrature=limit.error(k2 - 1),
        where=[*subcritical, k2 > 1],
    ),
]

# A.2.2: sech noise in a rectangular matrix.

test, limit = st.SpikedMean(noise=sech).test, theorem_5_5(_statistics.rectangular).at(constants)
subcritical = [omega > 0, omega < sqrt(d)]
rectangular_test = [
    statistic_claim(
        "jcl:A.20",
        -log((1 + d / omega) * (1 + omega) - x)
        - omega / (2 * d) * (x - 1)
        + (omega / d - log(omega / d) - (1 - d) / d * log(1 + omega)),
        test.function,
        test.centring,
    ),
    Claim(
        "jcl:A.2.2-critical-value",
        "The rectangular critical value",
        printed=-log(1 - omega**2 / d) + 3 * omega**2 / (4 * d),
        derived=test.critical_value.bind(k1=0, k2=1),
        quadrature=limit.mean(half),
        where=subcritical,
    ),
    Claim(
        "jcl:A.2.2-error",
        "The rectangular error",
        printed=erfc(quarter * sqrt(-log(1 - omega**2 / d) - omega**2 / (2 * d))),
        derived=test.error.bind(k1=0, k2=1),
        quadrature=limit.error(),
        where=subcritical,
    ),
]

test, limit = (
    st.SpikedMean(noise=sech).transformed.test,
    theorem_5_6(_statistics.transformed_rectangular).at(constants),
)
subcritical = [omega > 0, omega < 8 * sqrt(d) / pi**2]
transformed_rectangular_test = [
    statistic_claim(
        "jcl:A.21",
        -log((1 + 8 * d / (omega * pi**2)) * (1 + omega * pi**2 / 8) - x)
        + pi**2 * omega / (8 * d) * (x - 1)
        + (omega * pi**2 / (8 * d) - log(omega * pi**2 / (8 * d)) - (1 - d) / d * log(1 + omega * pi**2 / 8)),
        test.function,
        test.centring,
    ),
    Claim(
        "jcl:A.2.2-critical-value-tilde",
        "The transformed rectangular critical value",
        printed=-log(1 - omega**2 * pi**4 / (64 * d)) - 3 * pi**4 * omega**2 / (256 * d),
        derived=test.critical_value.bind(k1=0, k2=1),
        quadrature=limit.mean(half),
        where=subcritical,
    ),
    Claim(
        "jcl:A.2.2-error-tilde",
        "The transformed rectangular error",
        printed=erfc(quarter * sqrt(-log(1 - pi**4 * omega**2 / (64 * d)))),
        derived=test.error.bind(k1=0, k2=1),
        quadrature=limit.error(),
        where=subcritical,
    ),
]
