"""JCL Appendix C.4: the optimal function for unequal SNRs.

Each display is a sum over the spikes s, or over the pairs p, q. Its term is entered, which settles every
rank. The optimum is the sum over s of the derived optimal function.
"""

from sympy import Expr, Sum, Symbol, acos, chebyshevt, cos, log, oo, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Tau

from .._notation import (
    d,
    ell,
    far,
    half,
    k,
    omega,
    on_bulk,
    power_series,
    resolvent_function,
    theorem_5_5,
    tilde,
    w4,
    x,
)
from ._resolvents import lines

omega_p, omega_q = symbols("omega_p omega_q", positive=True)
C = Symbol("C", positive=True)
subcritical, both_subcritical = (
    [omega > 0, omega < sqrt(d), w4 > 1],
    [omega_p < sqrt(d), omega_q < sqrt(d), w4 > 1],
)
kurtosis, r, pair = 2 / (w4 - 1) - 1, omega / sqrt(d), omega_p * omega_q / d

optimum = st.formula("spiked_mean.test.function").expr
f, (phi_p, phi_q) = tilde(optimum), (optimum.subs(omega, own) for own in (omega_p, omega_q))

tau_1, tau_ell = symbols("tau_1 tau_ell", real=True)
tail = Symbol("Σℓτ²", nonnegative=True)  # from ℓ = 2

separation = [
    Claim(
        "jcl:C.132",
        "The shift of the mean, for each spike and every f",
        printed=power_series(r, resolvent_function),
        derived=st.lss("spiked_mean", on_bulk(resolvent_function)).mean.expr.diff(k),
        where=[far, *subcritical[:2]],
        uses=["jcl:C.30"],
    ),
    Claim(
        "jcl:C.133",
        "The variance (C.31) regrouped, for every f",
        printed=2 * tail + (w4 - 1) * tau_1**2,
        derived=2 * (tau_1**2 + tail) + (w4 - 3) * tau_1**2,
        uses=["jcl:C.31"],
    ),
    # The shift is Σ a_ℓ τ_ℓ and the variance Σ v_ℓ τ_ℓ², so Cauchy's bound is Σ a_ℓ²/v_ℓ. Each a_ℓ sums over
    # the spikes, so its square sums over the pairs.
    Claim(
        "jcl:C.134",
        "Cauchy's bound on the squared separation, for each pair of spikes",
        printed=pair * (1 / (w4 - 1) - half) - log(1 - pair) / 2,
        derived=pair / (w4 - 1) + Sum(pair**ell / (2 * ell), (ell, 2, oo)),
        where=both_subcritical,
        uses=["jcl:C.132", "jcl:C.133"],
    ),
]

sum_1, sum_ell = symbols("Σω Σω^ℓ", positive=True)

coefficients = [
    Claim(
        "jcl:C.135",
        "Cauchy's inequality is an equality when τ_ℓ is a multiple of a_ℓ/v_ℓ",
        printed=2 * ell * sqrt(d) ** ell * tau_ell / sum_ell,
        let={tau_1: C * sum_1 / sqrt(d) / (w4 - 1), tau_ell: C * sum_ell / sqrt(d) ** ell / (2 * ell)},
        derived=sqrt(d) * (w4 - 1) * tau_1 / sum_1,
        where=[w4 > 1, ell >= 2],
        uses=["jcl:C.134"],
    ),
    Claim(
        "jcl:C.136",
        "The optimum's first coefficient, for each spike",
        printed=2 * C / (sqrt(d) * (w4 - 1)) * omega,
        derived=C * st.chebyshev.tau(f, 1),
        quadrature=C * Tau(f, 1),
        where=subcritical,
        uses=["jcl:C.135"],
    ),
    Claim(
        "jcl:C.136",
        "The others",
        printed=C / (ell * sqrt(d) ** ell) * omega**ell,
        derived=C * st.chebyshev.tau(f, ell),
        quadrature=C * Tau(f, ell),
        where=[*subcritical, ell >= 2],
    ),
]

# The function itself. Its constant c₀ is arbitrary, so each form is matched to the optimum less its τ₀.

T = chebyshevt(ell, x / 2)
from_1, from_2 = (Sum(r**ell / ell * T, (ell, start, oo)) for start in (1, 2))
generating = -log(1 - r * x + r**2) / 2  # (C.140)
tau_0 = st.chebyshev.tau(f, 0)
bracket = r * kurtosis * x - log((d - omega * sqrt(d) * x + omega**2) / d)
in_bulk, below_pole = [*subcritical, x**2 <= 4], [*subcritical, x <= (1 + sqrt(d)) ** 2]
pole = (1 + d / omega) * (1 + omega)
constant = (1 + d) / d * kurtosis * omega + log(omega / d)

function = [
    *lines(
        "jcl:C.139",
        "The optimum as a Chebyshev series, for each spike",
        [2 * C * (2 * r / (w4 - 1) * x / 2 + from_2), 2 * C * (r * kurtosis * x / 2 + from_1)],
        let={from_1: generating, from_2: generating - r * x / 2},
        derived=C * (f - tau_0),
        where=in_bulk,
        uses=["jcl:C.136", "jcl:C.138", "jcl:C.140"],
    ),
    Claim(
        "jcl:C.141",
        "The series summed, for each spike",
        printed=C * bracket,
        derived=C * (f - tau_0),
        quadrature=2 * C * (r * kurtosis * x / 2 + from_1.subs(T, cos(ell * acos(x / 2)))),
        where=in_bulk,
        uses=["jcl:C.139", "jcl:C.140"],
    ),
    Claim(
        "jcl:C.142",
        "In the original variable, for each spike",
        printed=C * (omega / d * kurtosis * x - omega * (1 + d) / d * kurtosis)
        - C * log(omega / d * (pole - x)),
        derived=C * (optimum - tau_0),
        where=below_pole,
        uses=["jcl:C.141"],
    ),
    Claim(
        "jcl:C.144",
        "The optimal function on [−2, 2], for each spike",
        printed=bracket,
        derived=f - tau_0,
        where=in_bulk,
        uses=["jcl:C.141"],
    ),
    Claim(
        "jcl:C.4-c0",
        "The constant that gives (4.2), for each spike",
        printed=constant,
        derived=tau_0,
        quadrature=Tau(f, 0),
        where=subcritical,
        uses=["jcl:C.144"],
    ),
    Claim(
        "jcl:C.145",
        "With it, each spike's term is (4.2)",
        printed=omega / d * kurtosis * x - log(pole - x),
        derived=constant + on_bulk(bracket),
        where=below_pole,
        uses=["jcl:4.2", "jcl:C.144", "jcl:C.4-c0"],
    ),
]


def covariance(variance) -> Expr:
    """Of the statistics of φ_p and φ_q, by polarisation."""
    return (variance(phi_p + phi_q) - variance(phi_p - phi_q)) / 4


pair_term = -log(1 - pair) + pair * kurtosis

moments = [
    Claim(
        "jcl:C.146",
        "Its null mean, for each spike",
        printed=-log(1 - omega**2 / d) / 2 + (w4 - 3) / (2 * d) * omega**2,
        derived=st.formula("spiked_mean.test.null_mean"),
        quadrature=theorem_5_5(optimum).null_mean,
        where=subcritical,
        uses=["jcl:C.145", "jcl:C.32"],
    ),
    Claim(
        "jcl:C.147",
        "What the spike q adds to the mean of φ_p",
        printed=pair_term,
        derived=st.lss("spiked_mean", phi_p).mean.expr.diff(k).subs(omega, omega_q),
        quadrature=power_series(omega_q / sqrt(d), tilde(phi_p)),
        where=both_subcritical,
        uses=["jcl:C.145", "jcl:C.132"],
    ),
    Claim(
        "jcl:C.148",
        "Its variance, for each pair of spikes",
        printed=2 * pair_term,
        derived=covariance(lambda phi: st.lss("spiked_mean", phi).variance.expr),
        quadrature=covariance(lambda phi: theorem_5_5(phi).variance),
        where=both_subcritical,
        uses=["jcl:C.145", "jcl:C.133"],
    ),
]
